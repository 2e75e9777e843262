"""Metrics, their intervals, and what may be disclosed."""
