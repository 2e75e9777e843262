"""The tables and pictures of the HONAM paper and the NIT supplement: `python -m benchmarks.papers`."""
