"""The width of the vectors in `simd.py`."""

LANES = 16
