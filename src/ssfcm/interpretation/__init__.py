"""What the clusters of an analysis mean: markers, gene sets, associations and time courses."""
