"""The figures of an analysis, each drawn from a result alone."""
