"""What every layer uses: errors, array types, moments and side information."""
