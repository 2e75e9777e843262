"""Expert corrections to a compact model. `operations` says what can be asked for, and `apply` carries it out."""
