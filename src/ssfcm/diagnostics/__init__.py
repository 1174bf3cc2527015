"""What can be said of any fuzzy clustering, from arrays alone."""
