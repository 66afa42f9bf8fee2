"""The analyses share these statistics, bitsets and building blocks of compiled kernels."""
