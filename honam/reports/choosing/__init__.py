"""Which cutoff, and which mask."""
