"""From rows to predictions, contributions, reasons and recourse, for any kind of model."""
