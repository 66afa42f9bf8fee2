"""This module draws random sets from the genes of each side of a rule, and scores their EC.

A draw is a shuffle of the side's genes, of which each size takes the first so many. A set of over
half of the genes is drawn as those that it leaves out.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import uint64

from ..core.work import blocks
from ..numerics.bitsets import members_of
from ..numerics.kernels import WITHOUT_ALLOCATION, kernel
from ..numerics.vectors import aligned_zeros, lane_sum, load, repeated, store
from .combinations import Combinations
from .itemsets import intersect

SCORE_STEP, N_STEPS = 0.01, 10_000  # of the scores' histogram, whose first step takes all below 0
LEAST_VARIANCE = 1e-10  # an SD is taken to be no less than the rounding of EC
_LANES = 16


class Draws(NamedTuple):
    """Holds some sides, the smallest first, and the sizes of the sets to draw from each."""

    items: np.ndarray  # side × place, padded
    first: np.ndarray  # where each side's sizes start, and then where the last one's end
    sizes: np.ndarray
    n_drawn: np.ndarray  # for each size, the genes in the set or left out; ascending in a side

    def part(self, start: int, end: int) -> "Draws":
        own = slice(self.first[start], self.first[end])
        first = self.first[start : end + 1] - own.start
        return Draws(self.items[start:end], first, self.sizes[own], self.n_drawn[own])


def plan_draws(
    combinations: Combinations, sides: np.ndarray, sizes: np.ndarray
) -> tuple[Draws, np.ndarray]:
    """List each pair of a side and a size once, and return where each of those given is listed."""
    n_genes = combinations.n_genes
    rank = np.argsort(np.argsort(n_genes, kind="stable"))
    n_drawn = np.minimum(sizes, n_genes[sides] - sizes)
    keys = rank[sides] << 32 | n_drawn << 1 | (n_drawn < sizes)
    _, listed, place = np.unique(keys, return_index=True, return_inverse=True)
    first = np.flatnonzero(np.diff(sides[listed], prepend=-1, append=-1))
    items = combinations.items[sides[listed[first[:-1]]]]
    return Draws(items, first, sizes[listed], n_drawn[listed]), place


def in_blocks(z: np.ndarray) -> np.ndarray:
    """Cut gene × condition profiles into whole vectors, as block × gene × lane."""
    parts = blocks(z.shape[1], _LANES)
    vectors = aligned_zeros((len(parts), len(z), _LANES), np.float32)
    for block, part in zip(vectors, parts, strict=True):
        block[:, : part.stop - part.start] = z[:, part]
    return vectors


def score_random_sets(
    draws: Draws, bits: np.ndarray, z: np.ndarray, n_draws: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and variance of EC at each size, and a histogram of the sets' own scores.

    `z` is from `in_blocks`, and `bits` has each item's genes.
    """
    most_genes = intersect(bits, draws.items[-1], np.empty(bits.shape[1], np.uint64))
    room = aligned_zeros((most_genes, _LANES), np.float32)
    return _score_sides(draws, bits, z, n_draws, random, room)


@kernel
def _score_sides(
    draws: Draws,
    bits: np.ndarray,
    z: np.ndarray,
    n_draws: int,
    random: np.random.Generator,
    room: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Draw and score the sets of each side in turn. `room` holds one block of a side's profiles.

    Random numbers for every draw would cost more than its sum does. So the sides share their
    shuffles, which grow as the sides do, and each side's list of genes starts at a random place.
    """
    moments = np.empty((len(draws.sizes), 2))
    counts = np.zeros(N_STEPS, np.int64)
    gene_bits = np.empty(bits.shape[1], np.uint64)
    genes = np.empty(2 * len(room), np.int64)
    shuffles = np.zeros((-(-n_draws // 4) * 4, len(room)), np.uint32)  # as places in `room`
    steps = np.empty(n_draws, np.int32)
    n_shuffled = 0
    for side in range(len(draws.items)):
        intersect(bits, draws.items[side], gene_bits)
        n_genes = members_of(gene_bits, genes)
        turn = int(random.random() * n_genes)
        for i in range(turn):
            genes[n_genes + i] = genes[i]
        own_genes = genes[turn : turn + n_genes]
        for draw in range(n_draws):
            for i in range(n_shuffled, n_genes):
                j = int(random.random() * (i + 1))
                shuffles[draw, i] = shuffles[draw, j]
                shuffles[draw, j] = i * _LANES
        n_shuffled = n_genes
        start, end = draws.first[side], draws.first[side + 1]
        sizes, n_drawn = draws.sizes[start:end], draws.n_drawn[start:end]
        squares = np.zeros((len(sizes), len(shuffles)), np.float32)
        for block in range(len(z)):
            _add_squares(z[block], own_genes, shuffles, sizes, n_drawn, room, squares)
        for i in range(len(sizes)):
            mean, variance = _score(squares[i], sizes[i], steps)
            moments[start + i, 0], moments[start + i, 1] = mean, variance
            for step in steps:
                counts[uint64(step)] += 1
    return moments, counts


@kernel(**WITHOUT_ALLOCATION)
def _add_squares(
    z: np.ndarray,
    genes: np.ndarray,
    shuffles: np.ndarray,
    sizes: np.ndarray,
    n_drawn: np.ndarray,
    room: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Add one block's part of ‖Σz‖² to `squares`, which is size × draw, four draws at a time."""
    zero = total = repeated(np.float32(0), _LANES)
    for i in range(len(genes)):
        profile = load(z, genes[i] * _LANES, _LANES)
        store(room, i * _LANES, profile)
        total = total + profile
    for draw in range(0, len(shuffles), 4):
        first, second, third, fourth = (
            uint64(draw),
            uint64(draw + 1),
            uint64(draw + 2),
            uint64(draw + 3),
        )
        a = b = c = d = zero
        n_added = uint64(0)
        for size in range(uint64(len(sizes))):
            for i in range(n_added, uint64(n_drawn[size])):
                a = a + load(room, shuffles[first, i], _LANES)
                b = b + load(room, shuffles[second, i], _LANES)
                c = c + load(room, shuffles[third, i], _LANES)
                d = d + load(room, shuffles[fourth, i], _LANES)
            n_added = uint64(n_drawn[size])
            whole = total if n_drawn[size] < sizes[size] else zero
            squares[size, first] += lane_sum((a - whole) * (a - whole))
            squares[size, second] += lane_sum((b - whole) * (b - whole))
            squares[size, third] += lane_sum((c - whole) * (c - whole))
            squares[size, fourth] += lane_sum((d - whole) * (d - whole))


@kernel(fastmath=True, error_model="numpy", **WITHOUT_ALLOCATION)
def _score(squares: np.ndarray, size: int, steps: np.ndarray) -> tuple[float, float]:
    """Fill `steps` with the steps of the sets' scores, and return the mean and variance of EC."""
    n_draws = len(steps)
    scale = 1 / (size * (size - 1.0))
    mean = spread = 0.0
    for draw in range(n_draws):
        mean += squares[draw]
    mean /= n_draws
    for draw in range(n_draws):
        spread += (squares[draw] - mean) ** 2
    variance = spread * scale**2 / (n_draws - 1)
    # A random set is scored among the others, as a real one is, and not among itself.
    for draw in range(n_draws):
        apart = (squares[draw] - mean) * scale * n_draws / (n_draws - 1)
        of_others = (variance - apart**2 / n_draws) * (n_draws - 1) / (n_draws - 2)
        score = apart / math.sqrt(max(of_others, LEAST_VARIANCE))
        steps[draw] = np.int32(min(max(score / SCORE_STEP, 0), N_STEPS - 1))
    return (mean - size) * scale, variance
