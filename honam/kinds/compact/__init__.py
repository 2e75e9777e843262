"""The compact HONAM: main effects and a short list of interactions, each stored as an explicit table."""
