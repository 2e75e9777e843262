"""From rows to predictions, contributions and reasons, for any kind of model."""
