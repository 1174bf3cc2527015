"""Clustering a user's own table, for the command line and the workflow alike."""
