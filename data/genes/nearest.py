"""Genes near positions."""

import numpy as np
import pandas as pd

from ..errors import InputError, examples
from ..intervals.windows import MAX_POSITION, chromosome_key


def on_one_line(chrom: object, position: object, chroms: pd.Index) -> np.ndarray:
    """Positions on these chromosome keys laid end to end, far apart. Any other is negative."""
    codes, names = pd.factorize(pd.Series(chrom))
    numbers = chroms.get_indexer(pd.Index(map(chromosome_key, names)))[codes]
    return numbers * 4 * MAX_POSITION + np.asarray(position, np.int64)


def shared_chromosomes(transcripts: pd.DataFrame, chrom: object, noun: str = "genes") -> pd.Index:
    """The keys of the genes' chromosomes, if any of `chrom` is among them."""
    own, others = transcripts["chrom"].unique(), pd.unique(pd.Series(chrom))
    keys = pd.Index(map(chromosome_key, own)).unique()
    if len(others) and not keys.isin(list(map(chromosome_key, others))).any():
        raise InputError(
            f"The {noun} (on {examples(own)}) and the regions (on {examples(others)}) have no"
            " chromosome in common."
        )
    return keys


def start_sites(transcripts: pd.DataFrame) -> np.ndarray:
    return np.where(transcripts["strand"] == "+", transcripts["start"], transcripts["end"] - 1)


def nearest_genes(transcripts: pd.DataFrame, chrom: object, position: object) -> pd.DataFrame:
    """The gene, name and distance of the nearest TSS. Missing on a chromosome with no gene."""
    keys = shared_chromosomes(transcripts, chrom)
    starts = on_one_line(transcripts["chrom"], start_sites(transcripts), keys)
    order, wanted = np.argsort(starts, kind="stable"), on_one_line(chrom, position, keys)
    after = np.minimum(starts[order].searchsorted(wanted), len(order) - 1)
    left, right = order[np.maximum(after - 1, 0)], order[after]
    rows = np.where(np.abs(starts[left] - wanted) <= np.abs(starts[right] - wanted), left, right)
    nearest = transcripts.iloc[rows][["gene", "name"]].reset_index(drop=True)
    nearest["distance"] = np.abs(starts[rows] - wanted)
    return nearest.where(nearest["distance"] < MAX_POSITION)


def nearest_to_centres(transcripts: pd.DataFrame, regions: pd.DataFrame) -> pd.Series:
    centres = (regions["start"] + regions["end"]) // 2
    return nearest_genes(transcripts, regions["chrom"], centres)["gene"]


def overlapping(
    chroms: pd.Index, chrom: np.ndarray, start: np.ndarray, end: np.ndarray, intervals: pd.DataFrame
) -> np.ndarray:
    """Whether each span shares a base with any of the intervals. `chrom` indexes `chroms`."""
    keys = shared_chromosomes(intervals, chroms, "intervals")
    left, right = (
        np.sort(on_one_line(intervals["chrom"], intervals[e], keys)) for e in ("start", "end")
    )
    origin = on_one_line(chroms, 0, keys)[chrom]
    return left.searchsorted(origin + end) > right.searchsorted(origin + start, "right")
