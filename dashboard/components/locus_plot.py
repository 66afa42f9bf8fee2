"""`LocusPlot` draws one place in the genome, with its tracks, shaded spans and genes."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd
from bokeh.models import NumeralTickFormatter, Range1d

from .colours import GREY, TEAL
from .plot import TEXT_COLOUR, Plot, put, source

_GENE_ROWS = 3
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
    is_grey: Any  # by track
    shaded: pd.DataFrame  # with the columns start, end and colour
    title: str
    scale: str = ""  # the range of the heights, which is written on each track
    exons: pd.DataFrame | None = None  # with a start, an end, and a `gene` as a place in `genes`


class LocusPlot(Plot):
    """Plots tracks above genes. Each track is one unit high, and the genes lie below 0."""

    def __init__(self, height: int) -> None:
        ranges = {"x_range": Range1d(start=0, end=1), "y_range": Range1d(start=-1, end=1)}
        super().__init__("", "Position (kb)", "", height, tools="", **ranges)
        plot = self.figure
        plot.grid.visible = False
        plot.xaxis.formatter = NumeralTickFormatter(format="0,0[.][0]")
        self._shaded = source("left", "right", "colour")
        plot.vstrip(
            "left", "right", color="colour", fill_alpha=0.17, line_width=0, source=self._shaded
        )
        self._tracks = source("left", "right", "top", "bottom", "colour")
        plot.quad(
            "left", "right", "top", "bottom", color="colour", line_width=0, source=self._tracks
        )
        self._scales = source("x", "y", "text")
        self._exons = source("left", "right", "y")
        plot.segment("left", "y", "right", "y", color=TEXT_COLOUR, line_width=7, source=self._exons)
        self._genes = source("left", "right", "y", "name", "middle")
        genes = plot.segment(
            "left", "y", "right", "y", color=GREY, line_width=2, source=self._genes
        )
        text_style = {
            "text_font_size": "10px",
            "text_color": TEXT_COLOUR,
            "text_baseline": "top",
            "text_align": "center",
        }
        plot.text("middle", "y", "name", y_offset=4, source=self._genes, **text_style)
        text_style["text_align"] = "left"
        plot.text("x", "y", "text", x_offset=3, source=self._scales, **text_style)
        self.hover(genes, [("", "@name")])

    def draw(self, data: LocusData) -> None:
        locus, is_grey, shaded, title, scale, exons = data
        plot = self.figure
        n_tracks = locus.heights.shape[1]
        plot.title.text = title
        plot.x_range.update(start=locus.span[0] / 1000, end=locus.span[1] / 1000)
        plot.y_range.update(start=-_gene_row_height(locus) * (_GENE_ROWS + 0.4), end=n_tracks)
        self._show_tracks(locus, is_grey)
        spans = {"left": shaded["start"] / 1000, "right": shaded["end"] / 1000}
        put(self._shaded, spans | {"colour": shaded["colour"]})
        self._show_genes(locus)
        self._show_scale(locus, scale)
        if exons is not None:
            self._show_exons(locus, exons)
        labels = {n_tracks - i - 0.5: label[:16] for i, label in enumerate(locus.labels)}
        self.label_ticks(plot.yaxis[0], labels)

    def _show_scale(self, locus: Place, text: str) -> None:
        """Write the range of the heights at the top left of each track."""
        tops = np.arange(len(locus.labels)) + _TRACK_HEIGHT
        left = np.full(len(tops), locus.span[0] / 1000)
        put(self._scales, {"x": left, "y": tops, "text": [text] * len(tops)})

    def _show_exons(self, locus: Place, exons: pd.DataFrame) -> None:
        least = (locus.span[1] - locus.span[0]) / 800  # about a pixel, so that none vanishes
        right = np.maximum(exons["end"], exons["start"] + least)
        y = _gene_y(locus, exons["gene"].to_numpy())
        put(self._exons, {"left": exons["start"] / 1000, "right": right / 1000, "y": y})

    def _show_tracks(self, locus: Place, is_grey: Any) -> None:
        """Draw a bar for each bin of each track, with the first track at the top."""
        n_bins, n_tracks = locus.heights.shape
        bottom = np.repeat(np.arange(n_tracks)[::-1], n_bins)
        bars = {
            "left": np.tile(locus.start / 1000, n_tracks),
            "right": np.tile(locus.end / 1000, n_tracks),
            "bottom": bottom,
            "top": bottom + _TRACK_HEIGHT * locus.heights.T.ravel(),
            "colour": np.repeat(np.where(is_grey, GREY, TEAL), n_bins),
        }
        put(self._tracks, bars)

    def _show_genes(self, locus: Place) -> None:
        """Draw the genes, which take turns among the rows so that neighbours do not overlap."""
        genes = locus.genes
        left = genes["start"].clip(*locus.span).to_numpy(float) / 1000
        right = genes["end"].clip(*locus.span).to_numpy(float) / 1000
        names = [
            f"{name} →" if strand == "+" else f"← {name}"
            for name, strand in zip(genes["name"], genes["strand"], strict=True)
        ]
        y = _gene_y(locus, np.arange(len(genes)))
        middle = (left + right) / 2
        put(self._genes, {"left": left, "right": right, "y": y, "name": names, "middle": middle})


def _gene_row_height(locus: Place) -> float:
    return 0.11 * (len(locus.labels) + 0.5)


def _gene_y(locus: Place, places: np.ndarray) -> np.ndarray:
    """Return the heights at which the genes at these places in `locus.genes` are drawn."""
    return -_gene_row_height(locus) * (places % _GENE_ROWS + 0.3)
