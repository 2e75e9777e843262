"""The kinds of model. `interface` says what one must supply, and each folder holds one kind."""
