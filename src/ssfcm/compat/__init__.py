"""All that the files of an earlier release need. It is applied once, when such a file is loaded."""
