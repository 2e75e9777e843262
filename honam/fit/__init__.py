"""Training: the recipes, and the scikit-learn estimators around them."""
