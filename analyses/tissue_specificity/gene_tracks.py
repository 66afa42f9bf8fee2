"""One gene's tracks: the paper's Figure 3B."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.genes.nearest import overlapping
from ...data.intervals.windows import runs
from ..core.track_set import TrackSet, means_by_mark
from .genes import Genes

ISLANDS = "CpG islands"
_BINS, _LEAST_MARGIN = 300, 3200  # the margin takes in the promoter's nucleosomes


@dataclass(frozen=True)
class GeneTracks:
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
        """Each track over its own highest bin."""
        values = np.maximum(self.means.to_numpy(float), 0)
        return values / np.where(values.any(axis=0), values.max(axis=0), 1)


def gene_tracks(
    genes: Genes,
    tracks: TrackSet | None,
    extra: TrackSet | None,
    islands: pd.DataFrame | None,
    row: int,
) -> GeneTracks | None:
    if tracks is None:
        return None
    table, gene = genes.table, genes.table.iloc[row]
    margin = max((gene["end"] - gene["start"]) // 10, _LEAST_MARGIN)
    left = max(gene["start"] - margin, 0)
    width = -(-(gene["end"] + margin - left) // _BINS)
    windows = runs([gene["chrom"]], left, width, _BINS, tracks.sizes)
    (_, start, end), means = windows.bins(), {}
    for own in filter(None, (tracks, extra)):
        for mark, values in means_by_mark(own, windows, is_cached=False).items():
            means[f"{mark} (extra)" if mark in means else mark] = np.nan_to_num(values)
    if islands is not None:
        chroms = pd.Index(table["chrom"].unique())  # all of them, since this one may have no island
        codes = np.full(_BINS, chroms.get_loc(gene["chrom"]))
        means[ISLANDS] = overlapping(chroms, codes, start, end, islands)
    is_near = (table["chrom"] == gene["chrom"]) & (table["end"] > left) & (table["start"] < end[-1])
    return GeneTracks(
        gene["chrom"],
        (int(left), int(end[-1])),
        start,
        end,
        pd.DataFrame(means, dtype=float),
        table.loc[is_near, ["name", "start", "end", "strand"]],
        pd.DataFrame(np.reshape(gene["exons"], (-1, 2)), columns=["start", "end"]),
    )
