"""Draws, folds, the held-out loop, scores, and calls for any clusterer."""
