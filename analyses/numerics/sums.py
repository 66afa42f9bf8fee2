"""A kernel sums chosen rows of a matrix without copying them."""

import numpy as np

from .kernels import kernel


@kernel(fastmath=True)
def add_rows(values: np.ndarray, rows: np.ndarray, total: np.ndarray) -> None:
    """Add these rows of `values` to `total`. They are taken four at a time, to touch it less."""
    count, width = np.uint64(len(rows)), np.uint64(len(total))
    for group in range(len(rows) // 4):
        a, b, c, d = rows[4 * group], rows[4 * group + 1], rows[4 * group + 2], rows[4 * group + 3]
        for column in range(width):
            total[column] += (values[a, column] + values[b, column]) + (
                values[c, column] + values[d, column]
            )
    for i in range(count - count % np.uint64(4), count):
        for column in range(width):
            total[column] += values[rows[i], column]
