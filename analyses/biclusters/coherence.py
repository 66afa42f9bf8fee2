"""This module reduces the loci of each set of marks to a maximal set whose pairs all cohere.

A set's pairs are first copied to a square matrix of bits. To pick a bit from each of many rows is
slow, so 64 rows at a time are transposed, which turns each wanted column into one word.
"""

import numpy as np
from numpy import uint64

from ...data.errors import InputError
from ..numerics.bitsets import count_shared, members_of, pack, unpack
from ..numerics.kernels import WITHOUT_ALLOCATION, kernel
from ..numerics.vectors import aligned_zeros, load, prefetch, repeated, store, where_above
from .pairs import WORDS_PER_READ as _WORDS
from .pairs import Pairs

MAX_HELD = 1 << 16  # a rank has 16 bits for the locus
_COLUMNS = 64 * _WORDS  # that are transposed together
_LOWEST_RANK = -(1 << 31)
_FIRST_BITS = pack(np.tri(_COLUMNS + 1, _COLUMNS, -1, bool))  # row n has its first n bits set
# What each byte of failures adds to the ranks of its eight loci.
_RANK_STEPS = -(unpack(np.arange(256, dtype=np.uint64)[:, None], 8).astype(np.int32) << 16)


def coherent_loci(
    marks: np.ndarray, held: np.ndarray, pairs: Pairs, coherence: str, origin: np.ndarray | None
) -> np.ndarray:
    """Return a maximal set of coherent loci among those that each set holds at, as set × word.

    After a shuffle, `origin` has the locus that each signal came from, as mark × locus. A shuffle
    moves signals and changes none, so their pairs are looked up, not computed.
    """
    most_loci = int(np.bitwise_count(held).sum(axis=1).max(initial=0))
    if most_loci > MAX_HELD:
        raise InputError(
            f"A set of marks holds at {most_loci:,} loci; the limit is {MAX_HELD:,}. Raise beta, or"
            " keep the strongest loci."
        )
    if origin is None:
        origin = np.tile(np.arange(len(pairs.first) - 1), (len(pairs.words), 1))
    block = aligned_zeros((64, _WORDS), np.uint64)
    return _search(marks, held, *pairs, origin, coherence == "all", most_loci, block)


@kernel(inline="always")
def _set_bit(bits: np.ndarray, position: int) -> None:
    bits[position >> 6] |= uint64(1) << uint64(position & 63)


@kernel
def _search(
    marks: np.ndarray,
    held: np.ndarray,
    triangles: np.ndarray,
    first: np.ndarray,
    origin: np.ndarray,
    needs_all: bool,
    most_loci: int,
    block: np.ndarray,
) -> np.ndarray:
    """Find which pairs of each set's loci fail to cohere, and keep loci among which none does."""
    kept = np.zeros(held.shape, np.uint64)
    room = np.empty(most_loci * (most_loci // 64 + 1) + _WORDS, np.uint64)
    loci, starts, lengths, columns, used = np.empty((5, max(most_loci, 64)), np.int64)
    place = np.empty(origin.shape[1], np.int64)  # of each column, in the square
    is_column = np.empty(held.shape[1], np.uint64)
    # One mark is enough to make a pair fail or, unless all are needed, to make it cohere. The
    # square gathers the pairs that any mark has settled in this way.
    flip = ~uint64(0) if needs_all else uint64(0)
    for row in range(len(marks)):
        count = members_of(held[row], loci)
        width = -(-count // 64)
        room[: count * width] = 0
        square = room[: count * width].reshape(count, width)
        for mark in used[: members_of(marks[row : row + 1], used)]:
            is_column[:] = 0
            for i in range(count):
                source = origin[mark, loci[i]]
                starts[i] = mark * triangles.shape[1] + first[source]
                lengths[i], place[source] = source, i
                _set_bit(is_column, source)
            members_of(is_column, columns)
            _add_transposed(triangles, starts, lengths, flip, columns, place, block, square)
        # Each pair is on one side of the diagonal so far, and is now copied to the other.
        for i in range(count):
            starts[i], lengths[i], columns[i], place[i] = i * width, count, i, i
        _add_transposed(room, starts, lengths, uint64(0), columns, place, block, square)
        if not needs_all:
            for i in range(count):
                _set_bit(square[i], i)
                for word in range(width):
                    square[i, word] = ~square[i, word]
        for i in columns[: members_of(_remove_and_add_back(square), columns)]:
            _set_bit(kept[row], loci[i])
    return kept


@kernel(**WITHOUT_ALLOCATION)
def _add_transposed(
    words: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    flip: np.uint64,
    columns: np.ndarray,
    place: np.ndarray,
    block: np.ndarray,
    square: np.ndarray,
) -> None:
    """Set bit i of the square's row `place[column]`, wherever row i of `words` has that column.

    Row i has `lengths[i]` bits from the word `starts[i]` on, which `flip` may invert. `columns` is
    ascending, and `block` is working space.
    """
    count = len(square)
    for group in range(square.shape[1]):
        n_rows = min(count - 64 * group, 64)
        longest = 0
        for i in range(64 * group, 64 * group + n_rows):
            longest = max(longest, lengths[i])
        done = 0
        while done < count and columns[done] < longest:
            left_edge = columns[done] & -64
            for row in range(64):
                i = uint64(64 * group + min(row, n_rows - 1))
                n_bits = min(max(lengths[i] - left_edge, 0), _COLUMNS) if row < n_rows else 0
                at = starts[i] + (min(left_edge, lengths[i]) >> 6)
                prefetch(words, at + 2 * _WORDS)
                bits = load(words, at, _WORDS) ^ repeated(flip, _WORDS)
                store(block, row * _WORDS, bits & load(_FIRST_BITS, n_bits * _WORDS, _WORDS))
            _transpose(block)
            while done < count and columns[done] < left_edge + _COLUMNS:
                column = columns[done] - left_edge
                word = block[uint64(column & 63), uint64(column >> 6)]
                square[uint64(place[uint64(columns[done])]), uint64(group)] |= word
                done += 1


@kernel(inline="always")
def _transpose(block: np.ndarray) -> None:
    """Transpose each word's 64 × 64 bits, by swapping two quarters of ever smaller squares."""
    span = 32
    mask = uint64(0xFFFFFFFF)
    while span:
        shift = repeated(uint64(span), _WORDS)
        for pair in range(32):
            row = pair + (pair & -span)  # the rows whose number lacks the bit `span`
            upper_at, lower_at = row * _WORDS, (row + span) * _WORDS
            upper, lower = load(block, upper_at, _WORDS), load(block, lower_at, _WORDS)
            swapped = ((upper >> shift) ^ lower) & repeated(mask, _WORDS)
            store(block, upper_at, upper ^ (swapped << shift))
            store(block, lower_at, lower ^ swapped)
        span //= 2
        mask ^= mask << uint64(span)


@kernel
def _remove_and_add_back(fails: np.ndarray) -> np.ndarray:
    """Remove the locus with most failures until none fails, then add back those that fit.

    Returns the loci that are kept, as a bitset.
    """
    count, width = fails.shape
    kept = np.zeros(width, np.uint64)
    for i in range(count):
        _set_bit(kept, i)
    # Failures in the high half and the locus in the low, so that one maximum finds both.
    rank = np.full(64 * width, _LOWEST_RANK, np.int32)
    highest = _LOWEST_RANK
    for i in range(count):
        rank[i] = _LOWEST_RANK + (count_shared(fails[i], kept) << 16 | i)
        highest = max(highest, rank[i])
    removed = np.empty(count, np.int64)
    lanes = np.empty(8, np.int32)
    n_removed = 0
    while (highest - _LOWEST_RANK) >> 16:
        worst = removed[n_removed] = highest & 0xFFFF
        n_removed += 1
        rank[worst] = _LOWEST_RANK
        kept[worst >> 6] ^= uint64(1) << uint64(worst & 63)
        best = repeated(np.int32(_LOWEST_RANK), 8)
        for word in range(uint64(width)):
            relieved = fails[uint64(worst), word] & kept[word]
            for byte in range(8):
                at = 64 * np.int64(word) + 8 * byte
                steps = np.int64(relieved >> uint64(8 * byte) & uint64(255))
                ranks = load(rank, at, 8) + load(_RANK_STEPS, 8 * steps, 8)
                store(rank, at, ranks)
                best = where_above(ranks, best, ranks, best)
        store(lanes, 0, best)
        highest = _LOWEST_RANK
        for lane in range(8):
            highest = max(highest, lanes[lane])
    for i in removed[:n_removed][::-1]:
        if not count_shared(fails[i], kept):
            _set_bit(kept, i)
    return kept
