"""Statistics, bitsets and the building blocks of compiled kernels."""
