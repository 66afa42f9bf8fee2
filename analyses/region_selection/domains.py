"""This module merges the selected bins into domains, and lays those out as BED and peak files."""

import numpy as np
import pandas as pd

from ...data.export.text import bed_score
from ..numerics.stats import SMALLEST_P
from .bins import Bins
from .calling import Fit
from .genes import names_in_spans
from .null import Null
from .selection import Selected, directions


def domains_table(
    bins: Bins, selected: Selected, background: Fit | Null, genes: pd.DataFrame
) -> pd.DataFrame:
    """Merge adjacent bins of one direction. Each run has the figures of its strongest bin."""
    rows = selected.rows
    first, n_bins = selected.runs(bins)
    first_rows, last_rows = rows[first], rows[first + n_bins - 1]
    is_enriched = selected.is_enriched[first]
    signs = np.where(is_enriched, 1, -1)
    strength = np.abs(selected.signed_score)
    highest = np.maximum.reduceat(strength, first)
    at_top = np.flatnonzero(strength == np.repeat(highest, n_bins))
    top_rows = rows[at_top[at_top.searchsorted(first)]]
    fold = np.full(len(first), np.nan)
    if isinstance(background, Fit):
        reads = np.add.reduceat(background.reads[rows], first, dtype=float)
        control = np.add.reduceat(background.control[rows], first, dtype=float)
        pseudocount = 0.5 if background.is_contrast else 0  # a condition may have no read there
        fold = (reads + pseudocount) / (control + pseudocount)
    domains = pd.DataFrame(
        {
            "chrom": bins.chroms[bins.chrom[first_rows]],
            "start": bins.start[first_rows],
            "end": bins.end[last_rows],
            "n_bins": n_bins,
            "score": highest * signs,
            "q_value": np.minimum.reduceat(selected.q_value, first),
            "direction": directions(is_enriched),
            "summit": _summits(bins, background, top_rows, signs),
            "fold_enrichment": fold,
            "genes": names_in_spans(genes, first_rows, last_rows),
        }
    )
    names = domains["chrom"] + ":" + domains["start"].astype(str) + "-" + domains["end"].astype(str)
    domains.insert(0, "domain", names)
    return domains


def _summits(bins: Bins, background: Fit | Null, rows: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """Place a summit within each of these bins, by its slices or else by its neighbours."""
    if isinstance(background, Fit) and background.summit_share is not None:
        shares = background.summit_share[background.rows.searchsorted(rows)]
    else:
        shares = _centres_of_mass(bins, background, rows, signs)
    start, end = bins.start[rows], bins.end[rows]
    return np.clip(start + (shares * (end - start)).astype(int), start, end - 1)


def _centres_of_mass(
    bins: Bins, background: Fit | Null, rows: np.ndarray, signs: np.ndarray
) -> np.ndarray:
    """Return how far along each of these bins it and its neighbours balance."""
    start, end = bins.start[rows], bins.end[rows]

    def mass(places: np.ndarray) -> np.ndarray:
        return np.maximum(signs * (background.scores[places] - background.centre), 0) ** 2

    before, after = np.maximum(rows - 1, 0), np.minimum(rows + 1, len(bins) - 1)
    left = np.where(bins.end[before] == start, mass(before), 0)
    right = np.where(bins.start[after] == end, mass(after), 0)
    return 0.5 + (right - left) / (left + mass(rows) + right + 1e-12)


def as_bed(table: pd.DataFrame) -> pd.DataFrame:
    """Return the six BED columns of regions or domains, with the direction as the name."""
    score = bed_score(table["q_value"])
    return table[["chrom", "start", "end", "direction"]].assign(score=score, strand=".")


def as_broad_peak(domains: pd.DataFrame) -> pd.DataFrame:
    """Return ENCODE's nine columns. The signal is the fold enrichment, or else the score."""
    return as_bed(domains).assign(
        signal=domains["fold_enrichment"].fillna(domains["score"]).round(3),
        p_value=-1,
        q_value=np.log10(1 / domains["q_value"].clip(lower=SMALLEST_P)).round(3),
    )


def as_narrow_peak(domains: pd.DataFrame) -> pd.DataFrame:
    return as_broad_peak(domains).assign(summit=domains["summit"] - domains["start"])
