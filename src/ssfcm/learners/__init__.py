"""Step 3: linear maps learned from labels or pairs. Arrays in, arrays out."""
