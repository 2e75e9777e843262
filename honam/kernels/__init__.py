"""The same sums twice: compiled by Numba for the CPU, and in torch for CUDA."""
