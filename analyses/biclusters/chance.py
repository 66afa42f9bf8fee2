"""What the search finds when each mark is shuffled across the loci."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy import uint64

from ..core.work import blocks, child_generator, parallel_map
from ..numerics.bitsets import pack, unpack
from ..numerics.kernels import kernel
from ..numerics.stats import permutation_p
from .merging import Merged
from .search import Blocks, coherent_loci, holding_sets, members_of, pairs_above
from .similarity import between_marks, with_prior


class Question(NamedTuple):
    signals: np.ndarray
    prior: np.ndarray | None
    pairs: np.ndarray
    beta: float
    min_loci: int
    min_marks: int
    coherence: str


@dataclass(frozen=True)
class Chance:
    expected: pd.Series  # loci, by the marks of each set that was found
    p_corrected: pd.Series
    n_sets: float  # with enough loci, in the mean shuffle
    n_covered: float


def shuffle_marks(question: Question, found: Blocks, permutations: int, seed: int) -> Chance:
    """Sets differ in how many loci chance gives them, so the statistic is (n − mean) / √(mean + 1).

    The mean takes in the real data too, which keeps it exchangeable with the shuffles.
    """
    is_large = found.sizes >= question.min_loci
    wanted = found.marks[is_large]
    job = partial(_shuffles, question, wanted, seed)
    runs = [
        run
        for part in parallel_map(job, blocks(permutations, 2), "Shuffling marks")
        for run in part
    ]
    marks, repeats = np.unique(
        np.concatenate([found.marks, *(run[0] for run in runs)]), return_inverse=True
    )
    sizes = np.concatenate([found.sizes, *(run[1] for run in runs)])
    owner = np.repeat(
        np.arange(permutations + 1), [len(found.marks), *(len(run[0]) for run in runs)]
    )
    mean = (np.bincount(repeats, sizes, len(marks)) / (permutations + 1))[repeats]
    excess, best = (sizes - mean) / np.sqrt(mean + 1), np.full(permutations + 1, -np.inf)
    np.maximum.at(best, owner[sizes >= question.min_loci], excess[sizes >= question.min_loci])
    p_corrected = permutation_p(-excess[: len(is_large)][is_large], -best[1:])
    return Chance(
        pd.Series(np.mean([run[2] for run in runs], axis=0), wanted),
        pd.Series(p_corrected, wanted),
        float((sizes[owner > 0] >= question.min_loci).sum() / permutations),
        float(np.mean([run[3] for run in runs])),
    )


def _shuffles(question: Question, wanted: np.ndarray, seed: int, numbers: slice) -> list[tuple]:
    """For each: the sets that hold, their coherent loci, those of `wanted`, and loci covered."""
    signals, prior, pairs, beta, min_loci, min_marks, coherence = question
    n_marks, _, n_loci = signals.shape
    runs, shuffled = [], np.empty_like(signals)
    for number in range(numbers.start, numbers.stop):
        random = child_generator(seed, "marks", number)
        origin = random.permuted(np.tile(np.arange(n_loci), (n_marks, 1)), axis=1)
        _take_loci(signals, origin, shuffled)
        above = pairs_above(with_prior(between_marks(shuffled), shuffled, prior), beta)
        sets = holding_sets(above, min_loci, min_marks)
        others = wanted[~np.isin(wanted, sets.marks)]  # too small to count, but not to average
        marks = np.append(sets.marks, others)
        held = unpack(np.vstack([sets.loci, _holding(above, others)]), n_loci)
        # Only the loci where some set holds need their pairs moved.
        needed = held.any(axis=0)
        used = unpack(marks[:, None], n_marks).T.astype(np.float32) @ held[:, needed] > 0
        moved = _moved_pairs(pairs, np.ascontiguousarray(origin[:, needed]), pack(used))
        loci = coherent_loci(Blocks(marks, pack(held[:, needed])), moved, coherence)
        sizes, count = Blocks(marks, loci).sizes, len(sets.marks)
        covered = np.bitwise_count(np.bitwise_or.reduce(loci[sizes >= min_loci], axis=0)).sum()
        order = np.argsort(marks)
        of_wanted = sizes[order[marks.searchsorted(wanted, sorter=order)]]
        runs.append((sets.marks, sizes[:count], of_wanted, covered))
    return runs


@kernel
def _take_loci(signals: np.ndarray, origin: np.ndarray, shuffled: np.ndarray) -> None:
    for mark in range(signals.shape[0]):
        for i in range(signals.shape[1]):
            for locus in range(signals.shape[2]):
                shuffled[mark, i, locus] = signals[mark, i, uint64(origin[mark, locus])]


@kernel
def _holding(above: np.ndarray, marks: np.ndarray) -> np.ndarray:
    held, used = ~np.zeros((len(marks), above.shape[2]), np.uint64), np.empty(64, np.int64)
    for row in range(len(marks)):
        for i in range(members_of(marks[row : row + 1], used)):
            for earlier in used[:i]:
                for word in range(above.shape[2]):
                    held[row, word] &= above[used[i], earlier, word]
    return held


@kernel
def _moved_pairs(pairs: np.ndarray, origin: np.ndarray, used: np.ndarray) -> np.ndarray:
    """A shuffle moves signals and changes none, so their pairs are looked up, not computed."""
    moved, loci = (
        np.zeros((*origin.shape, used.shape[1]), np.uint64),
        np.empty(origin.shape[1], np.uint64),
    )
    for mark in range(len(origin)):
        count = members_of(used[mark], loci)
        sources, six, low = origin[mark][loci[:count]].astype(np.uint64), uint64(6), uint64(63)
        for i in range(count):
            row, target = pairs[mark, sources[i]], moved[mark, loci[i]]
            for j in range(count):
                bit = row[sources[j] >> six] >> (sources[j] & low) & uint64(1)
                target[loci[j] >> six] |= bit << (loci[j] & low)
    return moved


def judged(
    described: pd.DataFrame, merged: Merged, chance: Chance | None, max_p: float
) -> pd.DataFrame:
    """A merged bicluster has the expectation of its largest part, and the p of its best."""
    expected, p_corrected = np.full((2, len(described)), np.nan)
    if chance is not None:
        largest = np.unique(merged.owner, return_index=True)[1]
        expected = chance.expected[merged.parts.marks[largest]].to_numpy()
        np.fmin.at(p_corrected, merged.owner, chance.p_corrected[merged.parts.marks].to_numpy())
    return described.assign(
        expected_loci=expected, p_corrected=p_corrected, significant=p_corrected <= max_p
    )
