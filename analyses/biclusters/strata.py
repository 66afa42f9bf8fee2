"""This module says which loci may stand in for each other when marks are shuffled.

Deep loci show every mark's shape clearly, and loci that overlap show the same signal twice. A
shuffle that undid either would take it for a pattern.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .tensor import Tensor

# A place keeps its own signal in one of this many shuffles, so smaller strata would cost power.
_PLACES_IN_STRATUM = 10


@dataclass(frozen=True)
class Strata:
    """Holds the loci in places, which move as a whole, and the places in strata.

    A place is one locus, or several that overlap. Those of a stratum have as many loci as each
    other, and are alike in depth.
    """

    loci: np.ndarray  # place after place, and stratum after stratum
    sizes: np.ndarray  # the number of loci in each place
    stratum: np.ndarray  # of each place, ascending
    depth: np.ndarray  # of each place, as a rank

    @property
    def starts(self) -> np.ndarray:
        """Return where each place starts in `loci`."""
        return np.cumsum(self.sizes) - self.sizes

    @property
    def distinct_loci(self) -> np.ndarray:
        """Return one locus of each place, from the shallowest to the deepest."""
        return self.loci[self.starts][np.argsort(self.depth)]

    def draw(self, random: np.random.Generator, n_marks: int) -> np.ndarray:
        """Return the locus that each signal comes from in one shuffle, as mark × locus."""
        sources = np.argsort(self.stratum + random.random((n_marks, len(self.stratum))), axis=1)
        steps = np.repeat(self.starts[sources] - self.starts, self.sizes, axis=1)
        origin = np.empty_like(steps)
        origin[:, self.loci] = self.loci[np.arange(len(self.loci)) + steps]
        return origin


def stratify(tensor: Tensor) -> Strata:
    """Join the loci that overlap into places, and sort the places into strata."""
    place, along = _places(tensor)
    sizes = np.bincount(place)
    levels = pd.DataFrame(np.nansum(tensor.raw, axis=2)).groupby(place).mean()
    depth = _depth_ranks(levels)
    order = np.lexsort((depth, sizes))
    stratum = np.empty(len(order), int)
    for size in np.unique(sizes):
        rows = np.flatnonzero(sizes[order] == size)
        n_strata = max(len(rows) // _PLACES_IN_STRATUM, 1)
        stratum[rows] = rows[0] + np.arange(len(rows)) * n_strata // len(rows)
    loci = np.lexsort((along, np.argsort(order)[place]))
    return Strata(loci, sizes[order], stratum, depth[order])


def _depth_ranks(levels: pd.DataFrame) -> np.ndarray:
    """Rank the rows of place × mark by the lower quartile of their marks' ranks.

    Depth raises all marks. A total would also rise with a peak in just two of them, and would so
    explain away the very pattern that is looked for.
    """
    ranks = levels.rank().to_numpy()
    quartile = np.quantile(ranks, 0.25, axis=1, method="lower")
    return np.argsort(np.lexsort((ranks.mean(axis=1), quartile)))


def _places(tensor: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """Return each locus's place, and where it lies along its chromosome.

    A place has the loci that share over half of their window with its first. Without coordinates,
    it has those with the same signal.
    """
    if "chrom" not in tensor.loci:
        place = pd.factorize(pd.Series([profiles.tobytes() for profiles in tensor.raw]))[0]
        return place, np.arange(len(place))
    chroms, summits = pd.factorize(tensor.loci["chrom"])[0], tensor.loci["summit"].to_numpy()
    reach = tensor.window / 2
    place = np.empty(len(summits), int)
    count, first = 0, None
    for locus in np.lexsort((summits, chroms)):
        if (
            first is None
            or chroms[locus] != chroms[first]
            or summits[locus] >= summits[first] + reach
        ):
            count, first = count + 1, locus
        place[locus] = count - 1
    return place, summits
