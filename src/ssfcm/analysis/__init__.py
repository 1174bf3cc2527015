"""One table: the verdict, markers, survival and comparisons, as a Result."""
