"""This module finds the genes that share their signal, which a fold must not part."""

import numpy as np
import pandas as pd

from ...data.genes.nearest import on_one_line
from ...data.intervals.windows import chromosome_key
from .features import AFTER_FIRST_EXON, CONTROL_DISTANCE, PROMOTER, first_exon_and_intron

_EITHER_SIDE = 1000  # bp, so that opposite genes count as one promoter if their starts are close


def footprints(genes: pd.DataFrame) -> pd.DataFrame:
    """Return the span of each gene's promoter and body features."""
    first_exon, _ = first_exon_and_intron(genes)
    length = (genes["end"] - genes["start"]).to_numpy()
    reach = np.maximum(np.maximum(length, first_exon + AFTER_FIRST_EXON), PROMOTER[1])
    return _spans(genes, -_EITHER_SIDE, reach)


def linked_groups(genes: pd.DataFrame) -> np.ndarray:
    """Give one number to each chain of these genes that are identical or whose windows overlap.

    The windows of every kind of features count, so that all kinds can have the same folds.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    if genes.empty:
        return np.zeros(0, int)
    groupings = [genes["original"].to_numpy()]
    if "tss" in genes:
        controls = _spans(genes, PROMOTER[0] - CONTROL_DISTANCE, PROMOTER[1] - CONTROL_DISTANCE)
        groupings += [_chains(footprints(genes)), _chains(controls)]
    firsts = []  # for each grouping, the first gene of each gene's group
    for grouping in groupings:
        _, first, group = np.unique(grouping, return_index=True, return_inverse=True)
        firsts.append(first[group])
    own = np.tile(np.arange(len(genes)), len(firsts))
    links = coo_array((np.ones(len(own)), (own, np.concatenate(firsts))), (len(genes),) * 2)
    return connected_components(links, directed=False)[1]


def _spans(genes: pd.DataFrame, first: int, last: int | np.ndarray) -> pd.DataFrame:
    """Return the spans between two distances downstream of each TSS."""
    tss = genes["tss"].to_numpy()
    is_minus = (genes["strand"] == "-").to_numpy()
    start = np.where(is_minus, tss + 1 - last, tss + first)
    chrom = genes["chrom"].to_numpy()
    return pd.DataFrame({"chrom": chrom, "start": start, "end": start + last - first})


def _chains(spans: pd.DataFrame) -> np.ndarray:
    """Give one number to each chain of overlapping spans."""
    chroms = pd.Index(map(chromosome_key, spans["chrom"].unique())).unique()
    start, end = (on_one_line(spans["chrom"], spans[side], chroms) for side in ("start", "end"))
    order = np.argsort(start, kind="stable")
    is_new = start[order][1:] >= np.maximum.accumulate(end[order])[:-1]
    chains = np.zeros(len(spans), int)
    chains[order[1:]] = np.cumsum(is_new)
    return chains
