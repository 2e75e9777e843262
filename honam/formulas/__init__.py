"""Formulas that derive a feature from a row's columns. Nothing here runs a user's text as code."""
