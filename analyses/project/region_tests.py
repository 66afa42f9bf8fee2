"""This module tests the nearest genes of some regions against circular shifts of those regions.

A gene with empty surroundings is nearest to more of the genome, and neighbours are hit together.
The hypergeometric test and that of Kolmogorov and Smirnov would take both for a finding.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ...data.genes.matching import Matches
from ...data.genes.nearest import nearest_genes
from ...data.intervals.windows import chromosome_key
from ..core.work import blocks
from ..numerics.bitsets import pack
from ..numerics.shifts import Terms, shifted_counts, shifted_enrichment

SHIFTS = 5000
_FDR = 0.05  # a p that could pass this if there were more shifts gets them
_QUANTILES = np.linspace(0, 1, 41)[1:]  # at which a trait's distributions are compared
_TRAITS_AT_ONCE = 50
_EVEN_PLACES = 300_000  # which is one in 10 kb of a human genome


class ShiftedRegions:
    """Holds the places that some regions are shifted over, each with its nearest gene.

    The places are the `candidates` that the regions were picked from, or else an even grid.
    `match` finds the genes' ids in the universe. A place whose gene is not in it is left out.
    """

    def __init__(
        self,
        regions: pd.DataFrame,
        candidates: pd.DataFrame | None,
        transcripts: pd.DataFrame,
        match: Callable[[list[str]], Matches],
    ) -> None:
        own = _centres(regions)
        others = _grid(transcripts, own) if candidates is None else _centres(candidates)
        places = pd.concat([own.assign(is_own=True), others.assign(is_own=False)])
        places = places.drop_duplicates(["chrom", "position"]).sort_values(["chrom", "position"])
        nearest = nearest_genes(transcripts, places["chrom"], places["position"])["gene"]
        word, words = pd.factorize(nearest)
        matches = match(words.tolist())
        is_kept = np.isin(word, matches.word)
        word = word[is_kept]
        self._chroms = pd.factorize(places["chrom"][is_kept])[0]
        self._own_rows = np.flatnonzero(places["is_own"][is_kept])

        first = np.flatnonzero(np.diff(word, prepend=-1) | np.diff(self._chroms, prepend=-1))
        chrom = self._chroms[first]
        origin = self._chroms.searchsorted(chrom)
        last = np.append(first[1:], len(word))
        runs = {"word": word[first], "chrom": chrom, "first": first - origin, "last": last - origin}
        genes = pd.DataFrame({"gene": matches.gene, "word": matches.word})
        self._spans = genes.merge(pd.DataFrame(runs)).drop(columns="word").to_numpy(np.int64)

    def p_values(self, is_member: np.ndarray, is_counted: np.ndarray, seed: int) -> np.ndarray:
        """Return the p of each row of term × gene, among the universe's genes that are counted."""
        names = [str(number) for number in range(len(is_member))]
        spans = self._spans[is_counted[self._spans[:, 0]]]
        terms = Terms(names, pack(is_member), int(is_counted.sum()), spans, ())
        table = shifted_enrichment(terms, self._chroms, self._own_rows, SHIFTS, _FDR, seed)
        return table.set_index("term")["p_value"][names].to_numpy()

    def trait_p_values(self, values: pd.DataFrame, seed: int) -> np.ndarray:
        """Return the p of each column of a table with a row for each gene of the universe."""
        p_values = []
        for columns in blocks(values.shape[1], _TRAITS_AT_ONCE):
            traits = values.iloc[:, columns]
            cuts = traits.quantile(_QUANTILES, interpolation="lower").to_numpy().T
            is_below = traits.to_numpy().T[:, None] <= cuts[:, :, None]  # trait × cut × gene
            members = pack(is_below.reshape(-1, len(traits)))
            counts = shifted_counts(
                self._spans, members, self._chroms, self._own_rows, SHIFTS, seed
            )
            p_values += map(_distance_p, np.split(counts, len(cuts), axis=1))
        return np.array(p_values)


def _distance_p(n_below: np.ndarray) -> float:
    """Return how often a shift's distribution lies as far from their mean as the first row's does.

    `n_below` is shift × cut, and counts the hit genes up to each cut. The distance is Kolmogorov's.
    """
    n_hit = n_below[:, -1:]
    if not n_hit[0]:
        return np.nan
    usual_shares = n_below.sum(axis=0) / n_hit.sum()
    distances = (np.abs(n_below - n_hit * usual_shares) / np.sqrt(np.maximum(n_hit, 1))).max(axis=1)
    return float((distances >= distances[0] - 1e-9).mean())


def _centres(regions: pd.DataFrame) -> pd.DataFrame:
    regions = regions.dropna(subset=["chrom", "start", "end"])
    centres = (regions["start"] + regions["end"]) // 2
    return pd.DataFrame({"chrom": _keys(regions["chrom"]), "position": centres.astype(int)})


def _keys(chroms: pd.Series) -> pd.Series:
    return chroms.map({chrom: chromosome_key(chrom) for chrom in chroms.unique()}).astype(str)


def _grid(transcripts: pd.DataFrame, centres: pd.DataFrame) -> pd.DataFrame:
    """Space places evenly over each chromosome, up to its last gene or region."""
    ends = pd.DataFrame({"chrom": _keys(transcripts["chrom"]), "position": transcripts["end"]})
    sizes = pd.concat([ends, centres]).groupby("chrom")["position"].max()
    step = sizes.sum() // _EVEN_PLACES + 1
    positions = [np.arange(0, size, step) for size in sizes]
    chroms = sizes.index.repeat(list(map(len, positions)))
    return pd.DataFrame({"chrom": chroms, "position": np.concatenate(positions)})
