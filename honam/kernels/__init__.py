"""What every kind of model shares: the compiler, SIMD, knot search, ranking and devices."""
