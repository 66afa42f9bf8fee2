"""A set of rows is kept as 64-bit words, with one bit for each row."""

from typing import Any

import numpy as np
from numba import types

from .kernels import intrinsic, kernel


def pack(members: np.ndarray) -> np.ndarray:
    """Pack set × row booleans into set × word."""
    padded = np.zeros((len(members), -(-members.shape[1] // 64) * 64), dtype=bool)
    padded[:, : members.shape[1]] = members
    return np.packbits(padded, axis=1, bitorder="little").view(np.uint64)


def unpack(words: np.ndarray, rows: int) -> np.ndarray:
    """Unpack set × word into set × row booleans."""
    bytes_ = np.ascontiguousarray(words).view(np.uint8)
    return np.unpackbits(bytes_, axis=-1, count=rows, bitorder="little").view(bool)


@intrinsic
def popcount(_context: Any, _word: Any) -> Any:
    """Count the bits that are set in a 64-bit word."""
    return types.int64(types.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


@kernel(inline="always")
def lowest_bit(word: Any) -> int:
    """Return the position of the lowest bit that is set, or 64 if none is."""
    return popcount((word - np.uint64(1)) & ~word)


@kernel(inline="always")
def count_shared(one: np.ndarray, other: np.ndarray) -> int:
    """Count the rows that are in both sets."""
    count = 0
    for i in range(len(one)):
        count += popcount(one[i] & other[i])
    return count


@kernel
def members_of(bits: np.ndarray, members: np.ndarray) -> int:
    """Fill `members` with the positions of the bits that are set, and count them."""
    count = 0
    for word in range(len(bits)):
        left = bits[word]
        while left:
            members[count] = 64 * word + lowest_bit(left)
            left &= left - np.uint64(1)
            count += 1
    return count
