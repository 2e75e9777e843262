"""How a model has done on rows with outcomes."""
