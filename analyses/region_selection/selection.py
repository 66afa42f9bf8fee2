"""This module selects bins at the FDR, by either method, and tabulates them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .bins import Bins
from .calling import Fit, q_values
from .null import Null

DIRECTIONS = pd.Index(["depleted", "enriched"])


@dataclass(frozen=True)
class Selected:
    """Holds the rows of the selected bins, and the statistics of each."""

    rows: np.ndarray  # ascending
    is_enriched: np.ndarray
    score: np.ndarray  # (u − centre) / σ
    p_value: np.ndarray
    q_value: np.ndarray

    @property
    def signed_score(self) -> np.ndarray:
        """Return the scores with their direction's sign, which a dip within a domain may lack."""
        return np.where(
            self.is_enriched, np.maximum(self.score, 1e-9), np.minimum(self.score, -1e-9)
        )

    def where(self, is_kept: np.ndarray) -> "Selected":
        return Selected(*(values[is_kept] for values in vars(self).values()))

    def in_direction(self, direction: str) -> "Selected":
        """Return the bins that are `enriched`, or `depleted`, or of `both` kinds."""
        if direction == "both":
            return self
        return self.where(self.is_enriched == (direction == "enriched"))

    def rows_in_direction(self, direction: str) -> np.ndarray:
        return self.in_direction(direction).rows

    def runs(self, bins: Bins) -> tuple[np.ndarray, np.ndarray]:
        """Return the first place and the length of each run of adjacent bins of one direction."""
        chrom, start, end = bins.chrom[self.rows], bins.start[self.rows], bins.end[self.rows]
        starts_run = np.ones(len(self.rows), bool)
        starts_run[1:] = (np.diff(chrom) != 0) | (start[1:] > end[:-1]) | np.diff(self.is_enriched)
        first = np.flatnonzero(starts_run)
        return first, np.diff(first, append=len(self.rows))


def select_by_model(bins: Bins, fit: Fit, fdr: float) -> Selected:
    """Select bins at this FDR, and then keep their domains at the same FDR.

    Without the second step, the sure bins of long domains would pay for many false short ones.
    """
    passed = np.flatnonzero(fit.q_value <= fdr)
    rows = fit.rows[passed]
    score = (fit.scores[rows] - fit.centre) / fit.sigma
    selected = Selected(
        rows, fit.is_enriched[passed], score, fit.local_fdr[passed], fit.q_value[passed]
    )
    first, n_bins = selected.runs(bins)
    # A domain is false only if all of its bins are, which is no likelier than that its surest is.
    is_kept = q_values(np.minimum.reduceat(selected.p_value, first)) <= fdr
    return selected.where(np.repeat(is_kept, n_bins))


def select_as_in_paper(null: Null, sigma: float, fdr: float) -> Selected:
    """Select the bins that are far enough from the background's centre for this FDR."""
    count = null.n_selected(sigma, fdr)
    # A key holds a bin's row above its rank, because a sort is much faster than an argsort.
    keys = np.sort(null.farthest_rows(count) << 32 | np.arange(count))
    rows = keys >> 32
    rank = keys & 0xFFFFFFFF
    p, q = null.significance(sigma, count)
    score = (null.scores[rows] - null.centre) / sigma
    return Selected(rows, score > 0, score, p[rank], q[rank])


def directions(is_enriched: np.ndarray) -> pd.Index:
    return DIRECTIONS[is_enriched.view(np.int8)]


def regions_table(bins: Bins, selected: Selected) -> pd.DataFrame:
    """Tabulate the selected bins, by chromosome and start."""
    rows = selected.rows
    return pd.DataFrame(
        {
            "chrom": bins.chroms[bins.chrom[rows]],
            "start": bins.start[rows],
            "end": bins.end[rows],
            "score": selected.score,
            "p_value": selected.p_value,
            "q_value": selected.q_value,
            "direction": directions(selected.is_enriched),
        },
        copy=False,
    )


def strongest_first(table: pd.DataFrame) -> pd.DataFrame:
    return table.iloc[np.argsort(-table["score"].abs(), kind="stable")]


def score_track(bins: Bins, null: Null | Fit, sigma: float) -> pd.DataFrame:
    """Return the score of every bin, in the columns of a bedGraph."""
    score = np.round((null.scores - null.centre) / sigma, 3)
    return pd.DataFrame(
        {"chrom": bins.chroms[bins.chrom], "start": bins.start, "end": bins.end, "score": score}
    )
