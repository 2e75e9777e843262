"""The default recipe: bagged members, stopped and weighted by out-of-fold loss."""
