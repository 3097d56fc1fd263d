"""Sessions: how they start, what they remember and what they promise."""
