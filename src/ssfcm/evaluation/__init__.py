"""Step 5: scores and significance tests."""
