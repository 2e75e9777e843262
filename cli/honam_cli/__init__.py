"""The `honam` command. Heavy modules are imported inside each command, so that the others start quickly."""
