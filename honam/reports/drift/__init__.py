"""How far rows have moved from those of training."""
