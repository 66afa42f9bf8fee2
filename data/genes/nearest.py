"""This module finds the genes near positions, and the spans that overlap intervals."""

import numpy as np
import pandas as pd

from ..errors import InputError, examples
from ..intervals.windows import MAX_POSITION, chromosome_key


def on_one_line(chrom: object, position: object, chroms: pd.Index) -> np.ndarray:
    """Map positions to one axis, on which the chromosomes lie end to end and far apart.

    `chroms` holds chromosome keys. A position on any other chromosome comes out negative.
    """
    codes, names = pd.factorize(pd.Series(chrom))
    chrom_index = chroms.get_indexer(pd.Index(map(chromosome_key, names)))[codes]
    return chrom_index * 4 * MAX_POSITION + np.asarray(position, np.int64)


def shared_chromosomes(transcripts: pd.DataFrame, chrom: object, noun: str = "genes") -> pd.Index:
    """Return the keys of the genes' chromosomes, and raise if none of `chrom` is among them."""
    gene_chroms = transcripts["chrom"].unique()
    region_chroms = pd.unique(pd.Series(chrom))
    keys = pd.Index(map(chromosome_key, gene_chroms)).unique()
    if len(region_chroms) and not keys.isin(list(map(chromosome_key, region_chroms))).any():
        raise InputError(
            f"The {noun} (on {examples(gene_chroms)}) and the regions"
            f" (on {examples(region_chroms)}) have no chromosome in common."
        )
    return keys


def start_sites(transcripts: pd.DataFrame) -> np.ndarray:
    """Return the position of each transcript's first base, its TSS."""
    return np.where(transcripts["strand"] == "+", transcripts["start"], transcripts["end"] - 1)


def nearest_genes(transcripts: pd.DataFrame, chrom: object, position: object) -> pd.DataFrame:
    """Return the gene, name and distance of the TSS nearest to each position.

    They are missing on a chromosome with no gene.
    """
    keys = shared_chromosomes(transcripts, chrom)
    starts = on_one_line(transcripts["chrom"], start_sites(transcripts), keys)
    order = np.argsort(starts, kind="stable")
    targets = on_one_line(chrom, position, keys)
    after = np.minimum(starts[order].searchsorted(targets), len(order) - 1)
    left, right = order[np.maximum(after - 1, 0)], order[after]
    rows = np.where(np.abs(starts[left] - targets) <= np.abs(starts[right] - targets), left, right)
    nearest = transcripts.iloc[rows][["gene", "name"]].reset_index(drop=True)
    nearest["distance"] = np.abs(starts[rows] - targets)
    return nearest.where(nearest["distance"] < MAX_POSITION)


def nearest_to_centres(transcripts: pd.DataFrame, regions: pd.DataFrame) -> pd.Series:
    """Return the gene whose TSS is nearest to the centre of each region."""
    centres = (regions["start"] + regions["end"]) // 2
    return nearest_genes(transcripts, regions["chrom"], centres)["gene"]


def overlapping(
    chroms: pd.Index, chrom: np.ndarray, start: np.ndarray, end: np.ndarray, intervals: pd.DataFrame
) -> np.ndarray:
    """Mark each span that shares a base with any of the intervals. `chrom` indexes `chroms`."""
    keys = shared_chromosomes(intervals, chroms, "intervals")
    interval_starts = np.sort(on_one_line(intervals["chrom"], intervals["start"], keys))
    interval_ends = np.sort(on_one_line(intervals["chrom"], intervals["end"], keys))
    origin = on_one_line(chroms, 0, keys)[chrom]
    n_started_before_end = interval_starts.searchsorted(origin + end)
    n_ended_before_start = interval_ends.searchsorted(origin + start, "right")
    return n_started_before_end > n_ended_before_start
