"""`LocusPlot` draws one place in the genome, with its tracks, shaded spans and genes."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd
from bokeh.models import NoOverlap, NumeralTickFormatter, Range1d

from .colours import GREY
from .frame import TEXT_COLOUR
from .plot import Plot, put, source

_GENE_ROWS = 3
_LETTERS_ACROSS = 60  # of genes' names, in the narrowest plot that a page gives
_LONGEST_LABEL = 24
_TRACK_HEIGHT = 0.92


class Place(Protocol):
    """A place holds the binned tracks and the genes of one span of a chromosome."""

    @property
    def span(self) -> tuple[int, int]: ...
    @property
    def start(self) -> np.ndarray: ...  # this and `end` are by bin
    @property
    def end(self) -> np.ndarray: ...
    @property
    def heights(self) -> np.ndarray: ...  # bin × track, from 0 to 1
    @property
    def labels(self) -> Sequence[str]: ...
    @property
    def genes(self) -> pd.DataFrame: ...


class LocusData(NamedTuple):
    """LocusData holds a place, and what is drawn over it."""

    locus: Place
    colours: Sequence[str]  # by track
    shaded: pd.DataFrame  # with the columns start, end and colour
    title: str
    scale: str  # what the heights stand for, which names the y axis
    exons: pd.DataFrame | None = None  # with a start, an end, and a `gene` as a place in `genes`
    remark: str = ""  # written below the genes


class LocusPlot(Plot):
    """Plots tracks above genes. Each track is one unit high, and the genes lie below 0."""

    def __init__(self, height: int) -> None:
        ranges = {"x_range": Range1d(start=0, end=1), "y_range": Range1d(start=-1, end=1)}
        super().__init__("Tracks", "Position (kb)", "Signal", height, tools="", **ranges)
        plot = self.figure
        plot.grid.visible = False
        plot.xaxis.formatter = NumeralTickFormatter(format="0,0[.][0]")
        plot.xaxis.major_label_policy = NoOverlap(min_distance=6)
        self._shaded = source("left", "right", "colour")
        plot.vstrip(
            "left", "right", color="colour", fill_alpha=0.17, line_width=0, source=self._shaded
        )
        self._tracks = source("left", "right", "top", "bottom", "colour")
        plot.quad(
            "left", "right", "top", "bottom", color="colour", line_width=0.5, source=self._tracks
        )
        self._remark = source("x", "y", "text")
        self._exons = source("left", "right", "y")
        plot.segment("left", "y", "right", "y", color=TEXT_COLOUR, line_width=7, source=self._exons)
        self._genes = source("left", "right", "y", "name", "label", "middle")
        genes = plot.segment(
            "left", "y", "right", "y", color=GREY, line_width=2, source=self._genes
        )
        text_style = {
            "text_font_size": "10px",
            "text_color": TEXT_COLOUR,
            "text_baseline": "top",
            "text_align": "center",
        }
        plot.text("middle", "y", "label", y_offset=4, source=self._genes, **text_style)
        plot.text("x", "y", "text", source=self._remark, **text_style)
        self.hover(genes, [("", "@name")])

    def draw(self, data: LocusData) -> None:
        locus = data.locus
        plot = self.figure
        n_tracks = locus.heights.shape[1]
        plot.title.text = data.title
        plot.yaxis.axis_label = data.scale
        plot.x_range.update(start=locus.span[0] / 1000, end=locus.span[1] / 1000)
        self._show_tracks(locus, data.colours)
        spans = {"left": data.shaded["start"] / 1000, "right": data.shaded["end"] / 1000}
        put(self._shaded, spans | {"colour": data.shaded["colour"]})
        genes = lay_out_genes(locus.genes, locus.span)
        y = -_gene_row_height(locus) * (genes["row"].to_numpy() + 0.6)
        put(self._genes, dict(genes.drop(columns="row").items()) | {"y": y})
        if data.exons is not None:
            self._show_exons(locus, data.exons, y)
        remark = data.remark
        if n_unnamed := (genes["label"] == "").sum():
            remark = f"There is no room to name {n_unnamed} of these {len(genes)} genes."
        self._show_remark(locus, remark)
        rise = min(0.06 * n_tracks, 0.5)  # a tall track has its name near its baseline
        labels = {i + rise: _shortened(label) for i, label in enumerate(reversed(locus.labels))}
        self.label_ticks(plot.yaxis[0], labels)

    def _show_remark(self, locus: Place, text: str) -> None:
        """Write a sentence below the genes, and make the plot reach as far down as it needs."""
        row_height = _gene_row_height(locus)
        y = -row_height * (_GENE_ROWS + 0.6)
        bottom = y - 0.8 * row_height if text else y
        self.figure.y_range.update(start=bottom, end=len(locus.labels))
        put(self._remark, {"x": [sum(locus.span) / 2000], "y": [y], "text": [text]})

    def _show_exons(self, locus: Place, exons: pd.DataFrame, y_of_gene: np.ndarray) -> None:
        least = (locus.span[1] - locus.span[0]) / 500  # about a pixel, so that none vanishes
        right = np.maximum(exons["end"], exons["start"] + least)
        y = y_of_gene[exons["gene"].to_numpy()]
        put(self._exons, {"left": exons["start"] / 1000, "right": right / 1000, "y": y})

    def _show_tracks(self, locus: Place, colours: Sequence[str]) -> None:
        """Draw a bar for each bin of each track, with the first track at the top."""
        n_bins, n_tracks = locus.heights.shape
        bottom = np.repeat(np.arange(n_tracks)[::-1], n_bins)
        bars = {
            "left": np.tile(locus.start / 1000, n_tracks),
            "right": np.tile(locus.end / 1000, n_tracks),
            "bottom": bottom,
            "top": bottom + _TRACK_HEIGHT * locus.heights.T.ravel(),
            "colour": np.repeat(colours, n_bins),
        }
        put(self._tracks, bars)


def lay_out_genes(genes: pd.DataFrame, span: tuple[int, int]) -> pd.DataFrame:
    """Give each gene its place in kb, a row, and a label unless that would touch another."""
    left = genes["start"].clip(*span).to_numpy(float) / 1000
    right = genes["end"].clip(*span).to_numpy(float) / 1000
    first, last = span[0] / 1000, span[1] / 1000
    names = [
        f"{name} →" if strand == "+" else f"← {name}"
        for name, strand in zip(genes["name"], genes["strand"], strict=True)
    ]
    half = (np.array([len(name) for name in names]) + 1) * (last - first) / _LETTERS_ACROSS / 2
    middle = np.clip((left + right) / 2, first + half, last - half)
    rows, labels = np.zeros(len(genes), int), [""] * len(genes)
    line_ends, label_ends = np.full((2, _GENE_ROWS), -np.inf)
    for gene in np.argsort(left, kind="stable"):
        fits_label = label_ends <= middle[gene] - half[gene]
        fits_line = line_ends < left[gene]
        fitting = np.flatnonzero(fits_label & fits_line)
        row = rows[gene] = fitting[0] if len(fitting) else line_ends.argmin()
        line_ends[row] = max(line_ends[row], right[gene])
        if fits_label[row]:
            labels[gene] = names[gene]
            label_ends[row] = middle[gene] + half[gene]
    places = {"left": left, "right": right, "middle": middle, "row": rows}
    return pd.DataFrame(places | {"name": names, "label": labels})


def _gene_row_height(locus: Place) -> float:
    return 0.085 * (len(locus.labels) + 0.5)


def _shortened(label: str) -> str:
    """Cut a long label in its middle, since replicates often differ only at the end."""
    if len(label) <= _LONGEST_LABEL:
        return label
    half = _LONGEST_LABEL // 2
    return f"{label[: half - 1]}…{label[-half:]}"
