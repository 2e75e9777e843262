"""The dense HONAM, in which every set of features up to the model's order interacts."""
