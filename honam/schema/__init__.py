"""Column types, and the one set of rules that turns any input into table positions."""
