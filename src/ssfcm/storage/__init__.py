"""Files that are whole or absent, and archives that carry a format version."""
