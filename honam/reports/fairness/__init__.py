"""How a model treats the groups of each protected column."""
