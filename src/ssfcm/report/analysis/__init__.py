"""The figures and page of an analysis."""
