"""This module draws the signals of the selected bicluster."""

import math
from typing import Any, NamedTuple

import numpy as np
from bokeh.models import BasicTicker, ColorBar, LinearColorMapper, Range1d

from ...analyses.biclusters.merging import has_locus, has_mark
from ...analyses.biclusters.stages import BiclustersSnapshot
from ..components.colours import AMOUNT, BLUE, GREY, mark_colour
from ..components.frame import Needs
from ..components.plot import Plot, put, source
from .coverage import SELECTED
from .selection import NEEDS_BICLUSTER, shown_biclusters

_MOST_MARKS = 12
_MOST_ROWS = 300
_GAP = 2  # bins between one mark and the next
_MEANS_BOTTOM, _MEANS_TOP = 1.14, 1.64  # the heat map lies between y = 0 and 1
_MOST_LEVEL_LETTERS = 50  # with more along the axis, the names of the marks are slanted


class Signals(NamedTuple):
    """Signals holds one bicluster's signal in each mark, with its own marks first."""

    title: str
    marks: list[str]
    n_own_marks: int
    profiles: np.ndarray  # locus × mark × bin, of some or all of its loci
    n_loci: int
    means: np.ndarray  # mark × bin
    other_means: np.ndarray  # the same at the other loci, or NaN if there are none
    span: str
    scale: str  # what the colours stand for


class Selected(Plot):
    """Shows a heat map of each mark at one bicluster's loci, below their mean and the others'."""

    help = (
        "Each block is a mark, and each row is one of the selected bicluster's loci, in order of"
        " the first mark's peak. The shaded marks are the bicluster's own, which rise and fall"
        " together along each row. The curves are means."
    )

    def __init__(self, height: int = 360) -> None:
        ranges = {"x_range": Range1d(start=0, end=1), "y_range": Range1d(start=0, end=1.7)}
        super().__init__("", "", "", height, tools="", **ranges)
        plot = self.figure
        plot.grid.visible = False
        self._shade = source("right")
        plot.quad(0, "right", 2, 1, color=SELECTED, line_width=0, source=self._shade)
        self._strips = source("left", "right", "colour")
        plot.quad("left", "right", 1.05, 1.01, color="colour", line_width=0, source=self._strips)
        self._image = source("image", "width")
        self._mapper = LinearColorMapper(palette=AMOUNT, low=0, high=1, nan_color="#8880")
        image = plot.image("image", 0, 0, "width", 1, color_mapper=self._mapper, source=self._image)
        self._means = source("x", "own", "others")
        plot.line("x", "others", color=GREY, line_width=1.5, source=self._means)
        plot.line("x", "own", color=BLUE, line_width=2, source=self._means)
        bar = ColorBar(color_mapper=self._mapper, title="Signal", width=9, padding=4)
        bar.update(title_text_font_style="normal", title_text_font_size="11px", title_standoff=8)
        bar.update(ticker=BasicTicker(desired_num_ticks=4), background_fill_alpha=0)
        plot.add_layout(bar, "right")
        self._bar = bar
        self.add_key(
            {"The bicluster's marks": SELECTED, "Mean at its loci": BLUE, "Mean elsewhere": GREY}
        )
        self.hover(image, [("Signal", "@image{0.00}")])

    @staticmethod
    def compute(snapshot: BiclustersSnapshot, view: Any) -> Signals | Needs:
        table, name = shown_biclusters(snapshot, view)
        if not name:
            return NEEDS_BICLUSTER
        tensor, values = snapshot.tensor, snapshot.normalised
        row = table["bicluster"].tolist().index(name)
        is_own_locus = has_locus(snapshot.merged, tensor)[row]
        is_own_mark = has_mark(snapshot.merged, tensor)[row]
        marks = np.argsort(~is_own_mark, kind="stable")[:_MOST_MARKS]
        title = f"Signal of {name}"
        if len(marks) < len(tensor.marks):
            title += f" ({len(marks)} of {len(tensor.marks)} marks)"
        profiles = values[is_own_locus][:, marks]
        others = np.nan_to_num(values[~is_own_locus][:, marks])
        peaks = np.nan_to_num(profiles[:, 0]).argmax(axis=1)
        rows = np.argsort(peaks, kind="stable")[:: math.ceil(len(profiles) / _MOST_ROWS)]
        return Signals(
            title,
            [tensor.marks[mark] for mark in marks.tolist()],
            int(is_own_mark[marks].sum()),
            profiles[rows],
            len(profiles),
            np.nan_to_num(profiles).mean(axis=0),
            others.mean(axis=0) if len(others) else np.full(profiles.shape[1:], np.nan),
            _span(tensor.positions),
            "Normalised signal" if snapshot.normalise == "sigmoid" else "Signal",
        )

    def draw(self, signals: Signals | Needs) -> None:
        if isinstance(signals, Needs):
            self.show(signals)
            return
        plot = self.figure
        self.show(plot)
        plot.title.text = signals.title
        self._bar.title = signals.scale
        n_rows, n_marks, n_bins = signals.profiles.shape
        step = n_bins + _GAP
        width = n_marks * step - _GAP
        plot.x_range.end = width
        low, high = np.nanpercentile(signals.profiles, [2, 99]).tolist()
        self._mapper.update(low=low, high=high)
        image = np.ascontiguousarray(_side_by_side(signals.profiles)[::-1], np.float32)
        put(self._image, {"image": [image], "width": [width]})
        put(self._shade, {"right": [signals.n_own_marks * step - _GAP]})
        lefts = np.arange(n_marks) * step
        colours = list(map(mark_colour, signals.marks))
        put(self._strips, {"left": lefts, "right": lefts + n_bins, "colour": colours})

        means = _side_by_side(np.stack([signals.means, signals.other_means]))
        least, most = np.nanmin(means), np.nanmax(means)
        scale = (_MEANS_TOP - _MEANS_BOTTOM) / ((most - least) or 1)
        own, others = _MEANS_BOTTOM + (means - least) * scale
        put(self._means, {"x": np.arange(width) + 0.5, "own": own, "others": others})

        loci = f"{signals.n_loci:,} loci\n(rows)"
        if n_rows < signals.n_loci:
            loci = f"{n_rows} of\n{loci}"
        labels = {0.5: loci, _MEANS_BOTTOM: f"{least:.2g}", _MEANS_TOP: f"{most:.2g}"}
        self.label_ticks(plot.yaxis[0], labels)
        middles = (lefts + n_bins / 2).tolist()
        self.label_ticks(plot.xaxis[0], dict(zip(middles, signals.marks, strict=True)))
        is_crowded = n_marks * max(map(len, signals.marks)) > _MOST_LEVEL_LETTERS
        plot.xaxis[0].update(
            axis_label=signals.span, major_label_orientation=0.5 if is_crowded else 0
        )


def _side_by_side(profiles: np.ndarray) -> np.ndarray:
    """Turn row × mark × bin into rows in which the marks lie side by side, with gaps between."""
    padded = np.pad(profiles, ((0, 0), (0, 0), (0, _GAP)), constant_values=np.nan)
    return padded.reshape(len(profiles), -1)[:, :-_GAP]


def _span(positions: np.ndarray) -> str:
    """Say which bases the bins cover, unless they are only numbered."""
    half_bin = (positions[1] - positions[0]) / 2
    if half_bin > 0.5:
        start, end = positions[0] - half_bin, positions[-1] + half_bin
        return f"Each mark from {start:+,.0f} to {end:+,.0f} bp of the locus".replace("-", "−")
    return f"Each mark over its {len(positions)} bins"
