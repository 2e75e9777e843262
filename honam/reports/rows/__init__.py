"""The rows that a report is measured on, and their groups."""
