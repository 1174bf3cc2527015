"""The figures of an analysis, each drawn from the findings alone."""
