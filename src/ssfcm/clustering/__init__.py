"""Step 4: the clusterers. Arrays in, arrays out."""
