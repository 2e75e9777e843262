"""The sealed log: one Merkle tree over the decisions, outcomes, events and versions that the other tables hold."""
