"""The default recipe: bagged estimators, with early stopping and blending by out-of-fold loss."""
