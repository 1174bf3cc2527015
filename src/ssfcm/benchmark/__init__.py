"""Studies: the five steps, tests and ranks."""
