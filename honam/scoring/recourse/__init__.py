"""The cheapest changes to a row that would turn an unfavourable decision into a favourable one."""
