"""This module reads the tracks around one gene, for the paper's Figure 3B."""

from dataclasses import dataclass
from math import ceil

import numpy as np
import pandas as pd

from ...data.genes.nearest import overlapping
from ...data.intervals.windows import runs
from ..core.track_set import TrackSet, means_by_mark
from .genes import Genes

ISLANDS = "CpG islands"
_BINS = 300
_SMALLEST_MARGIN = 3200  # bp, which takes in the promoter's nucleosomes


@dataclass(frozen=True)
class GeneTracks:
    """Holds the tracks around one gene, with its exons and its neighbours, ready to be drawn."""

    chrom: str
    span: tuple[int, int]
    start: np.ndarray  # this and `end` are by bin
    end: np.ndarray
    means: pd.DataFrame  # bin × track
    genes: pd.DataFrame  # those in sight
    exons: pd.DataFrame

    @property
    def labels(self) -> list[str]:
        return list(self.means)

    @property
    def heights(self) -> np.ndarray:
        """Return the means as bin × track, with each track divided by its own highest bin."""
        values = np.maximum(self.means.to_numpy(float), 0)
        return values / np.where(values.any(axis=0), values.max(axis=0), 1)


def gene_tracks(
    genes: Genes,
    tracks: TrackSet | None,
    extra_tracks: TrackSet | None,
    islands: pd.DataFrame | None,
    row: int,
) -> GeneTracks | None:
    """Read the tracks and CpG islands along the gene in this row, with a margin on each side."""
    if tracks is None:
        return None
    table = genes.table
    gene = table.iloc[row]
    margin = max((gene["end"] - gene["start"]) // 10, _SMALLEST_MARGIN)
    left = max(gene["start"] - margin, 0)
    bin_width = ceil((gene["end"] + margin - left) / _BINS)
    windows = runs([gene["chrom"]], left, bin_width, _BINS, tracks.sizes)
    _, start, end = windows.bins()
    means = {}
    for track_set in filter(None, (tracks, extra_tracks)):
        for mark, values in means_by_mark(track_set, windows, is_cached=False).items():
            label = f"{mark} (extra)" if mark in means else mark
            means[label] = np.nan_to_num(values)
    if islands is not None:
        chroms = pd.Index(table["chrom"].unique())  # all of them, since this one may have no island
        codes = np.full(_BINS, chroms.get_loc(gene["chrom"]))
        means[ISLANDS] = overlapping(chroms, codes, start, end, islands)
    is_near = (table["chrom"] == gene["chrom"]) & (table["end"] > left) & (table["start"] < end[-1])
    return GeneTracks(
        chrom=gene["chrom"],
        span=(int(left), int(end[-1])),
        start=start,
        end=end,
        means=pd.DataFrame(means, dtype=float),
        genes=table.loc[is_near, ["name", "start", "end", "strand"]],
        exons=pd.DataFrame(np.reshape(gene["exons"], (-1, 2)), columns=["start", "end"]),
    )
