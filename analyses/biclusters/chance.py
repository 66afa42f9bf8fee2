"""This module repeats the search with each mark shuffled among like loci, to test biclusters."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy import uint64

from ..core.work import blocks, child_generator, parallel_map
from ..numerics.kernels import kernel
from ..numerics.stats import permutation_p, verdicts
from .coherence import coherent_loci
from .control import Control
from .merging import Merged
from .pairs import Pairs
from .search import Blocks, holding_sets, loci_holding, pairs_above
from .similarity import between_marks, with_prior
from .strata import Strata


class SearchInputs(NamedTuple):
    """Holds the data and the settings that a search on shuffled marks needs."""

    signals: np.ndarray
    strata: Strata
    prior: np.ndarray | None
    pairs: Pairs
    beta: float
    min_loci: int
    min_marks: int
    coherence: str


@dataclass(frozen=True)
class Chance:
    """Holds what the shuffles say about each set of marks that was found, and about the whole."""

    expected: pd.Series  # the mean number of loci, by the bit mask of a set's marks
    p_corrected: pd.Series
    n_covered: float  # the loci in any set that has enough of them, in the mean shuffle


class _Run(NamedTuple):
    """Holds what the search finds in one shuffle."""

    marks: np.ndarray  # of each set that holds
    sizes: np.ndarray  # the number of coherent loci in each of those sets
    wanted_sizes: np.ndarray  # the same for each set that was found in the real data
    n_covered: int


def shuffle_marks(inputs: SearchInputs, observed: Blocks, permutations: int, seed: int) -> Chance:
    """Compare the size of each observed set with the best set of each shuffle.

    Sets differ in how many loci chance gives them, so the statistic is (n − mean) / √(mean + 1).
    The mean takes in the real data too, which keeps it exchangeable with the shuffles.
    """
    is_wanted = observed.sizes >= inputs.min_loci
    wanted = observed.marks[is_wanted]
    job = partial(_shuffles, inputs, wanted, seed)
    parts = parallel_map(job, blocks(permutations, 2), "Shuffling marks")
    runs = [run for part in parts for run in part]

    # The sets of all runs lie end to end. Run 0 is the real data.
    marks_by_run = [observed.marks, *(run.marks for run in runs)]
    sizes = np.concatenate([observed.sizes, *(run.sizes for run in runs)])
    run_of = np.repeat(np.arange(permutations + 1), [len(marks) for marks in marks_by_run])
    distinct, set_of = np.unique(np.concatenate(marks_by_run), return_inverse=True)
    mean = (np.bincount(set_of, sizes, len(distinct)) / (permutations + 1))[set_of]
    excess = (sizes - mean) / np.sqrt(mean + 1)
    is_large = sizes >= inputs.min_loci
    best = np.full(permutations + 1, -np.inf)
    np.maximum.at(best, run_of[is_large], excess[is_large])
    p_corrected = permutation_p(-excess[run_of == 0][is_wanted], -best[1:])
    return Chance(
        expected=pd.Series(np.mean([run.wanted_sizes for run in runs], axis=0), wanted),
        p_corrected=pd.Series(p_corrected, wanted),
        n_covered=float(np.mean([run.n_covered for run in runs])),
    )


def _shuffles(inputs: SearchInputs, wanted: np.ndarray, seed: int, numbers: slice) -> list[_Run]:
    """Search the shuffles with these numbers. The sets in `wanted` are measured in every one."""
    signals, strata, prior, pairs, beta, min_loci, min_marks, coherence = inputs
    shuffled = np.empty_like(signals)
    runs = []
    for number in range(numbers.start, numbers.stop):
        origin = strata.draw(child_generator(seed, "marks", number), len(signals))
        _take_loci(signals, origin, shuffled)
        above = pairs_above(with_prior(between_marks(shuffled), shuffled, prior), beta)
        sets = holding_sets(above, min_loci, min_marks)
        others = wanted[~np.isin(wanted, sets.marks)]  # too small to count, but not to average
        marks = np.append(sets.marks, others)
        held = np.vstack([sets.loci, loci_holding(above, others)])
        coherent = Blocks(marks, coherent_loci(marks, held, pairs, coherence, origin))
        sizes = coherent.sizes
        order = np.argsort(marks)
        wanted_sizes = sizes[order[marks.searchsorted(wanted, sorter=order)]]
        n_covered = coherent.take(sizes >= min_loci).n_covered
        runs.append(_Run(sets.marks, sizes[: len(sets.marks)], wanted_sizes, n_covered))
    return runs


@kernel
def _take_loci(signals: np.ndarray, origin: np.ndarray, shuffled: np.ndarray) -> None:
    """Fill `shuffled` with each mark's signals from the loci in `origin` (mark × locus)."""
    for mark in range(signals.shape[0]):
        for i in range(signals.shape[1]):
            for locus in range(signals.shape[2]):
                shuffled[mark, i, locus] = signals[mark, i, uint64(origin[mark, locus])]


def judged(
    described: pd.DataFrame,
    merged: Merged,
    chance: Chance | None,
    control: Control | None,
    max_p: float,
) -> pd.DataFrame:
    """Add the tests against the shuffles and against any control to the table of biclusters.

    A merged bicluster has the expectation of its largest part, and the p of its best.
    """
    expected, p_corrected = np.full((2, len(described)), np.nan)
    if chance is not None:
        largest = np.unique(merged.owner, return_index=True)[1]
        expected = chance.expected[merged.parts.marks[largest]].to_numpy()
        np.fmin.at(p_corrected, merged.owner, chance.p_corrected[merged.parts.marks].to_numpy())
    table = described.assign(expected_loci=expected, p_corrected=p_corrected)
    passes = p_corrected <= max_p
    if control is not None:
        share, p_control = control.of_sets(merged.blocks.marks)
        table = table.assign(control_share=share, p_control=p_control)
        passes &= p_control <= max_p
    return table.assign(significant=verdicts(passes, p_corrected))
