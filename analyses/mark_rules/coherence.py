"""Expression coherence (EC) is the mean Pearson correlation over all pairs of a set's genes.

With m rows z that are centred and of unit length, it is (‖Σz‖² − m) / (m(m − 1)).
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ...data.errors import InputError, counted, examples
from ...data.genes.matching import Names, match_genes
from ...data.tables.matrices import Matrix
from ..core.work import blocks, child_generator, parallel_map
from ..numerics.kernels import kernel
from ..numerics.sums import add_rows
from .combinations import Combinations
from .summing import squared_sums


@dataclass(frozen=True)
class Profiles:
    """Holds the expression of the study's genes, each centred and scaled to unit length."""

    genes: pd.Index
    conditions: list[str]
    z: np.ndarray  # gene × condition; a gap is 0, and so adds nothing
    notices: tuple[str, ...]


def unit_profiles(marks: Matrix, expression: Matrix, names: Names = None) -> Profiles:
    """Centre and scale the expression of the genes that have marks.

    Genes that are constant, or that lack over half of their values, are left out and counted.
    """
    marked, expressed = marks.values.index, expression.values.index
    matches = match_genes(expressed, marked, names, sides=(expression.name, marks.name))
    has_row = matches.rows >= 0
    genes, rows = marked[has_row], matches.rows[has_row]
    values = expression.values.to_numpy()[rows]
    if values.shape[1] < 3:
        raise InputError(f"{expression.name}: correlations need three or more conditions.")
    is_known = np.isfinite(values)
    known = np.where(is_known, values, 0)
    means = known.sum(axis=1, keepdims=True) / np.maximum(is_known.sum(axis=1, keepdims=True), 1)
    centred = np.where(is_known, known - means, 0)
    lengths = np.linalg.norm(centred, axis=1)
    is_sparse = 2 * is_known.sum(axis=1) < values.shape[1]
    is_flat = ~is_sparse & (lengths <= 1e-12 * np.abs(means[:, 0]))
    kept = ~is_sparse & ~is_flat
    if not kept.any():
        raise InputError(f"{expression.name}: every gene is constant or lacks most of its values.")
    left_out = {
        "with no row in the expression table": marked[~has_row],
        "with expression but no marks": expressed.delete(rows),
        "with over half of their expression values missing": genes[is_sparse],
        "with constant expression": genes[is_flat],
    }
    notices = [matches.notice]
    notices += [
        f"Left out {counted(len(lost), 'gene')} {reason} ({examples(lost)})."
        for reason, lost in left_out.items()
        if len(lost)
    ]
    z = np.ascontiguousarray(centred[kept] / lengths[kept, None], dtype=np.float32)
    return Profiles(genes[kept], list(expression.values), z, (*expression.notices, *notices))


def coherence(combinations: Combinations, profiles: Profiles) -> np.ndarray:
    """Return the EC of each combination."""
    (squares,) = squared_sums(combinations.plan, profiles.z, [np.arange(len(profiles.z))])
    return from_squares(squares, combinations.n_genes)


@kernel
def coherent_rows(squares: np.ndarray, n_genes: np.ndarray, min_ec: float) -> np.ndarray:
    """Return the sets whose EC reaches `min_ec`, from their ‖Σz‖²."""
    rows = np.empty(len(squares), np.int32)
    count = 0
    for row in range(len(squares)):
        rows[count] = row
        count += from_squares(squares[row], n_genes[row]) >= min_ec
    return rows[:count].copy()


@kernel(error_model="numpy")
def from_squares(squares: np.ndarray, n_genes: np.ndarray | int) -> np.ndarray:
    """Return the EC of sets with so many genes, from their ‖Σz‖²."""
    return (squares - n_genes) / (n_genes * (n_genes - 1.0))


def random_coherence(profiles: Profiles, size: int, n_sets: int, seed: int) -> np.ndarray:
    """Return the EC of random sets of `size` genes, in ascending order."""
    if size > len(profiles.genes):
        raise InputError(f"min_genes is {size:,}, but there are {len(profiles.genes):,} genes.")
    jobs = blocks(n_sets, max(200_000 // size, 1))
    parts = parallel_map(partial(_random_sets, profiles.z, size, seed), jobs, "Drawing random sets")
    return np.sort(np.concatenate(parts))


def threshold(random_ec: np.ndarray, min_ec: float | None) -> float:
    """Return `min_ec`, or if it is unset the 95th percentile of the random sets."""
    return float(np.percentile(random_ec, 95)) if min_ec is None else min_ec


def _random_sets(z: np.ndarray, size: int, seed: int, sets: slice) -> np.ndarray:
    """Draw one block of the random sets, and return their EC."""
    random = child_generator(seed, "random sets", sets.start)
    return from_squares(_random_squares(z, random.random((sets.stop - sets.start, size))), size)


@kernel(fastmath=True)
def _random_squares(z: np.ndarray, uniform: np.ndarray) -> np.ndarray:
    """Draw a set of genes with each row of `uniform`, and return its ‖Σz‖²."""
    genes = np.arange(len(z)).astype(np.uint32)
    total = np.empty(z.shape[1], z.dtype)
    squares = np.empty(len(uniform))
    for row in range(len(uniform)):
        for i in range(uniform.shape[1]):  # the first steps of a shuffle draw without replacement
            j = i + int(uniform[row, i] * (len(genes) - i))
            genes[i], genes[j] = genes[j], genes[i]
        total[:] = 0
        add_rows(z, genes[: uniform.shape[1]], total)
        square = np.float32(0)
        for column in range(len(total)):
            square += total[column] * total[column]
        squares[row] = square
    return squares
