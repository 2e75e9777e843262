"""Offline jobs: read a table, split, fit, evaluate and register; and batch scoring."""
