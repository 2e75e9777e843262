"""The rules that each operation is carried out by, on the database, for a `Registry` and for a server alike."""

# Each registers its operations with `carry_out`.
from honam.lifecycle import audit, decisions, keys, outcomes, promote, proofs, publish, reading, register  # noqa: F401
