"""Step 1: built-in data sets and users' tables, read and checked."""
