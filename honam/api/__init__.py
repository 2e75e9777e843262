"""The one API. Each operation is declared once, beside the method that `Registry` and `Client` both inherit."""
