"""Users' files, DataFrames and AnnData objects, read into a Dataset."""
