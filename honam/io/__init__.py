"""Writing files: atomically, as tables, and as audit exports."""
