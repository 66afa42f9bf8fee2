"""This module finds genes that are copies of another, so that each family is counted once.

Reads that map to several genes, or a probe that they share, give one measurement many times. Tests
would take each as new evidence, and the family as a co-expressed group.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy import uint64

from ...data.errors import counted, examples
from ...data.tables.matrices import Matrix
from ..numerics.kernels import kernel
from .coherence import Profiles

MARK_DISTANCE = 0.04  # the root mean square difference of two copies' ranks, as shares of all genes
MIN_CORRELATION = 0.8
_MOST_BY_CHANCE = 0.005  # the share of genes that may pass for copies by chance
_RARE_VALUE = 0.1  # a value in a larger share of the rows, such as 0, tells nothing
_SAMPLED_SHIFTS = 20
_NARROWINGS = 6


def repeated_rows(levels: Matrix) -> np.ndarray:
    """Tell which genes have exactly the levels of an earlier one, where chance cannot explain it.

    It can in a table of calls or of low counts, whose rows have only common values.
    """
    table = levels.values
    is_repeated = pd.Index(_row_hashes(table.to_numpy(float).view(np.uint64))).duplicated()
    if not is_repeated.any():
        return is_repeated
    distinct, repeats = table.loc[~is_repeated], table.loc[is_repeated]
    chance = np.full(len(repeats), float(len(distinct)))  # that any other row has these values
    for mark in table:
        among_all, among_distinct = (
            repeats[mark].map(rows[mark].value_counts() / len(rows)) for rows in (table, distinct)
        )
        is_rare = (among_all <= _RARE_VALUE) & (among_distinct <= _RARE_VALUE)
        chance *= among_distinct.where(is_rare, 1).to_numpy()
    is_copy = is_repeated.copy()
    is_copy[is_repeated] = chance <= _MOST_BY_CHANCE
    return is_copy


@kernel
def _row_hashes(words: np.ndarray) -> np.ndarray:
    """Hash each row to 64 bits, which takes a twentieth of the time that pandas needs for it."""
    hashes = np.zeros(len(words), np.uint64)
    for row in range(len(words)):
        for word in words[row]:
            mixed = (hashes[row] ^ word ^ (word >> uint64(32))) * uint64(0x9E3779B97F4A7C15)
            hashes[row] = mixed ^ (mixed >> uint64(29))
    return hashes


def copies_notices(copies: pd.Index) -> tuple[str, ...]:
    """Say how many genes are not counted, if there are any."""
    if copies.empty:
        return ()
    return (
        f"Found {counted(len(copies), 'gene')} that nearly or wholly repeat the values of another"
        f" ({examples(copies)}). Counts and tests take each family once, and lists of genes keep"
        " all of it.",
    )


def without_copies(profiles: Profiles, levels: Matrix) -> Profiles:
    """Keep one gene of each family with the same marks, or nearly the same marks and expression."""
    table = levels.values.loc[profiles.genes]
    ranks = table.rank(pct=True).fillna(0.5).to_numpy(np.float32)
    is_copy = repeated_rows(replace(levels, values=table)) | _near_copies(ranks, profiles.z)
    notices = (*profiles.notices, *copies_notices(profiles.genes[is_copy]))
    return Profiles(profiles.genes[~is_copy], profiles.conditions, profiles.z[~is_copy], notices)


def _near_copies(ranks: np.ndarray, z: np.ndarray) -> np.ndarray:
    """Tell which genes are like another in both marks and expression, sparing one of a family."""
    is_copy = np.zeros(len(z), bool)
    if bounds := _telling_bounds(ranks, z):
        order = np.argsort(ranks[:, 0], kind="stable")
        is_copy[order] = _like_earlier(np.ascontiguousarray(ranks[order].T), z[order], *bounds)
    return is_copy


def _telling_bounds(ranks: np.ndarray, z: np.ndarray) -> tuple[float, float] | None:
    """Return the squared distance of ranks and the correlation that make two genes copies.

    With few marks and few conditions, unrelated genes are that alike. The bounds are then narrowed
    until hardly any are, and if that fails there are none.
    """
    n_genes, n_marks = ranks.shape
    random = np.random.default_rng(0)  # which genes are copies must not depend on `seed`
    order = random.permutation(n_genes)
    ranks, z = ranks[order], z[order]
    shifts = range(1, min(_SAMPLED_SHIFTS + 1, n_genes))
    if not shifts:
        return None
    squares = np.array([np.square(ranks - np.roll(ranks, by, 0)).sum(axis=1) for by in shifts])
    correlations = np.array([np.vecdot(z, np.roll(z, by, 0)) for by in shifts])
    for step in range(_NARROWINGS):
        most_square = n_marks * MARK_DISTANCE**2 / 2**step
        least_correlation = 1 - (1 - MIN_CORRELATION) / 2**step
        is_near, is_correlated = squares <= most_square, correlations >= least_correlation
        # Pairs that are both are left out, or a large family would pass for chance.
        chance = np.mean(is_near & ~is_correlated) * np.mean(is_correlated & ~is_near)
        if chance * n_genes < _MOST_BY_CHANCE * np.mean(~is_near & ~is_correlated):
            return most_square, least_correlation
    return None


@kernel
def _like_earlier(
    ranks: np.ndarray, z: np.ndarray, most_square: float, least_correlation: float
) -> np.ndarray:
    """Tell which genes are copies of an earlier one. `ranks` is mark × gene, sorted by mark 0."""
    is_copy = np.zeros(len(z), np.bool_)
    squares = np.empty(len(z), np.float32)
    start = 0  # of the genes that are near enough in the first mark
    for gene in range(len(z)):
        while (ranks[0, gene] - ranks[0, start]) ** 2 > most_square:
            start += 1
        squares[start:gene] = 0
        for mark in range(len(ranks)):
            rank = ranks[mark, gene]
            for other in range(uint64(start), uint64(gene)):
                squares[other] += (ranks[mark, other] - rank) ** 2
        for other in range(uint64(start), uint64(gene)):
            if squares[other] <= most_square:
                correlation = 0.0
                for condition in range(z.shape[1]):
                    correlation += z[gene, condition] * z[other, condition]
                if correlation >= least_correlation:
                    is_copy[gene] = True
                    break
    return is_copy
