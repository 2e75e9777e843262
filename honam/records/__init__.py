"""Plain values: what a registry says about its contents, and what the reports return. None does any I/O."""
