"""The five steps of a study, which compares methods on data with known classes."""
