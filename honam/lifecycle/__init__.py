"""The rules that each operation is carried out by, on the database, for a `Registry` and for a server alike."""

# Each registers its operations with `carry_out`.
from honam.lifecycle import (  # noqa: F401
    alerts,
    approvals,
    audit,
    combine,
    decisions,
    keys,
    outcomes,
    promote,
    proofs,
    protection,
    publish,
    reading,
    recourse,
    register,
    rollouts,
)
