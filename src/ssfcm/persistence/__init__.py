"""Versioned files, and the upgrades from each stored format to the next."""
