"""Step 2: folds, labelled rows and pairs, the same for every method."""
