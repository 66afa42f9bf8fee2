"""This module keeps the similarities between loci, so that a new alpha needs no new comparison.

Each similarity is a byte, which is its level. Where there is no room for all, the highest are kept,
since a pair below alpha needs no more than a bit to say so.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from ..numerics.bitsets import popcount
from ..numerics.kernels import WITHOUT_ALLOCATION, kernel

_SAMPLE_STEP = 61  # a prime, so that the sample does not fall in step with the rows


class KeptLevels(NamedTuple):
    """Holds the levels of a run of pairs, as far as they reach `lowest`."""

    lowest: int
    levels: np.ndarray
    is_kept: np.ndarray | None  # a bit for each pair, or None if all are kept

    def reaching(self, level: int) -> np.ndarray:
        """Return a bit for each pair, set if it reaches this level, which is `lowest` or more."""
        if self.is_kept is None:
            return as_words(self.levels >= level)
        bits = np.zeros(len(self.levels) // 64 + 2, np.uint64)  # `_spread` reads one word ahead
        packed = np.packbits(self.levels >= level, bitorder="little")
        bits.view(np.uint8)[: len(packed)] = packed
        spread = np.empty_like(self.is_kept)
        _spread(bits, self.is_kept, _SPREAD_BYTES, spread)
        return spread


def as_words(is_set: np.ndarray) -> np.ndarray:
    """Pack booleans, whose number is a multiple of 64."""
    return np.packbits(is_set, bitorder="little").view(np.uint64)


def keep_highest(levels: np.ndarray, bytes_per_pair: float) -> KeptLevels:
    """Keep as many of the highest levels as there is room for."""
    if bytes_per_pair >= 1:
        return KeptLevels(0, levels, None)
    kept_share = bytes_per_pair - 1 / 8  # each pair also has its bit
    lowest = int(np.quantile(levels[::_SAMPLE_STEP], 1 - kept_share)) + 1
    is_kept = levels >= lowest
    kept = np.empty(np.count_nonzero(is_kept) + 1, np.uint8)
    _copy_from(levels, lowest, kept)
    return KeptLevels(lowest, kept[:-1], as_words(is_kept))


@kernel(**WITHOUT_ALLOCATION)
def _copy_from(levels: np.ndarray, lowest: int, kept: np.ndarray) -> None:
    """Fill `kept` with the levels from `lowest` up. It has one spare place, to save a branch."""
    count = uint64(0)
    for level in levels:
        kept[count] = level
        count += uint64(level >= lowest)


def _spread_bytes() -> np.ndarray:
    """Tabulate `_spread` for one byte, as places × bits."""
    places, bits = np.ogrid[:256, :256]
    table = np.zeros((256, 256), int)
    for place in range(8):
        n_before = np.bitwise_count(places & (1 << place) - 1)
        table |= ((bits >> n_before & 1) << place) & places
    return table.astype(np.uint8)


_SPREAD_BYTES = _spread_bytes()


@kernel(**WITHOUT_ALLOCATION)
def _spread(bits: np.ndarray, places: np.ndarray, table: np.ndarray, spread: np.ndarray) -> None:
    """Fill `spread` with the `bits` in turn, at the bits that are set in `places`."""
    one, n_used = uint64(1), uint64(0)
    for word in range(len(places)):
        at, shift = n_used >> uint64(6), n_used & uint64(63)
        next_bits = bits[at] >> shift | bits[at + one] << one << (uint64(63) - shift)
        result = uint64(0)
        for byte in range(8):
            own_places = places[word] >> uint64(8 * byte) & uint64(255)
            n_bits = uint64(popcount(own_places))
            own_bits = next_bits & ((one << n_bits) - one)  # so most of the table is never read
            result |= uint64(table[own_places, own_bits]) << uint64(8 * byte)
            next_bits >>= n_bits
        spread[word] = result
        n_used += uint64(popcount(places[word]))
