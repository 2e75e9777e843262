"""What the log is proved with: a Merkle tree of salted entries, and signed checkpoints. Nothing here knows of SQL."""
