"""These figures show how the method in use tells signal from background."""

from typing import Any, NamedTuple

import holoviews as hv
import numpy as np
import pandas as pd

from ...analyses.region_selection.cells import LOG_FOLDS
from ...analyses.region_selection.null import N_CELLS
from ...analyses.region_selection.stages import RegionSelectionSnapshot
from ...analyses.region_selection.states import BACKGROUND, HIGH, LOW
from ..components.colours import BLUE, GREY, ORANGE, RED, SKY
from ..components.figure import Figure, finished
from ..components.frame import TEXT_COLOUR, Needs
from ..components.page import stack

_HEIGHT = 240
_MOST_BINS_COUNTED = 300_000
_FOLD_AXIS = "Fold change over the background (log₂)"
_COLOURS = {"Background": GREY, "Enriched": BLUE, "Depleted": ORANGE, "Few reads": SKY}
_NEEDS_MODEL = Needs("This view needs the model along the genome, with `as_in_paper` off.")
_NEEDS_PAPER = Needs("This view needs the paper's test, which `as_in_paper` turns on.")


def _root_ticks(highest: float, pattern: str) -> list[tuple[float, str]]:
    """Return ticks at round values, for an axis on which square roots are drawn."""
    rounded = {float(f"{highest * share:.1g}") for share in (0, 0.04, 0.2, 0.5, 0.95)}
    return [(value**0.5, format(value, pattern)) for value in sorted(rounded)]


class _Histograms(NamedTuple):
    """_Histograms holds the edges of the cells, and the counts in them by the kind of bin."""

    edges: np.ndarray
    counts: dict[str, np.ndarray]


class FoldChanges(Figure[_Histograms]):
    """Shows the fold change of all bins, and of those that are selected."""

    help = (
        "The hump around 0 is the background. A bin is judged with its neighbours, so a weak bin"
        " inside a domain can be selected while a stronger one on its own is not. The heights are"
        " on a square-root scale, so that rare bins show."
    )

    @staticmethod
    def compute(snapshot: RegionSelectionSnapshot, view: Any) -> _Histograms | Needs:
        if snapshot.method == "paper":
            return _NEEDS_MODEL
        fit = snapshot.fit
        stride = len(fit.reads) // _MOST_BINS_COUNTED + 1
        folds = np.log2((fit.reads[::stride] + 0.5) / (fit.expected[::stride] + 0.5))
        all_counts, edges = np.histogram(folds, 40)
        counts = {"All bins": all_counts * stride}
        for direction in ("enriched", "depleted") if fit.is_contrast else ("enriched",):
            rows = snapshot.selected.rows_in_direction(direction)
            counted, _ = np.histogram(folds[rows[rows % stride == 0] // stride], edges)
            counts[direction.capitalize()] = counted * stride
        return _Histograms(edges, counts)

    @staticmethod
    def plot(record: _Histograms) -> Any:
        layers = [
            hv.Histogram((record.edges, np.sqrt(counts)), label=name).opts(
                fill_color=_COLOURS.get(name, GREY), line_alpha=0
            )
            for name, counts in record.counts.items()
        ]
        ticks = _root_ticks(record.counts["All bins"].max(), ",.0f")
        y = "Bins (square-root scale)"
        return finished(layers, "Fold change of the bins", _FOLD_AXIS, y, yticks=ticks)


class States(Figure[pd.DataFrame]):
    """Shows the levels of signal that the model has fitted."""

    help = (
        "The model divides the genome among these states, and each curve is the range of true fold"
        " changes in one of them. The less the enriched state overlaps the background, the surer"
        " the calls. The heights are on a square-root scale."
    )

    @staticmethod
    def compute(snapshot: RegionSelectionSnapshot, view: Any) -> pd.DataFrame | Needs:
        """Return each state's share of all bins per unit of log₂ fold change, by that fold."""
        if snapshot.method == "paper":
            return _NEEDS_MODEL
        fit = snapshot.fit
        x = (LOG_FOLDS - fit.model.centre) / np.log(2)
        shares = fit.model.priors * fit.model.shares
        curves = {"Background": shares[:, BACKGROUND].sum(axis=1)}
        if not fit.why_empty:
            curves["Enriched"] = shares[:, HIGH]
            curves["Depleted" if fit.is_contrast else "Few reads"] = shares[:, LOW]
        densities = pd.DataFrame(curves, index=x).div(np.gradient(x), axis=0)
        return densities.loc[shares.sum(axis=1) > 1e-6]

    @staticmethod
    def plot(record: pd.DataFrame) -> Any:
        layers = [
            hv.Curve((record.index, np.sqrt(density)), label=str(name)).opts(
                color=_COLOURS[str(name)], line_width=2
            )
            for name, density in record.items()
        ]
        ticks = _root_ticks(record.to_numpy().max(), "g")
        y = "Density (square-root scale)"
        return finished(layers, "States of the fitted model", _FOLD_AXIS, y, yticks=ticks)


class PValues(Figure[np.ndarray]):
    """Shows the paper's histogram of 1 − P, which is flat where the background is Gaussian."""

    help = (
        "If σ is right, the background's bins spread evenly, and only true signal piles up at the"
        " right end. A slope up to the right means that σ is too small and noise is called. A slope"
        " down means that it is too large."
    )

    @staticmethod
    def compute(snapshot: RegionSelectionSnapshot, view: Any) -> np.ndarray | Needs:
        if snapshot.method != "paper":
            return _NEEDS_PAPER
        return snapshot.null.histogram(snapshot.used_sigma)

    @staticmethod
    def plot(record: np.ndarray) -> Any:
        even = record.mean()
        limit = 1.3 * max(record[:-1].max(), even)  # the last cell would dwarf the rest
        cells = hv.Histogram((np.linspace(0, 1, N_CELLS + 1), record), label="Observed")
        level = hv.Curve([(0, even), (1, even)], label="Expected of noise alone")
        remark = f"The last bar reaches {record[-1]:,}" if record[-1] > limit else ""
        layers = [
            cells.opts(fill_color=BLUE, line_color=BLUE),
            level.opts(color=RED, line_dash="dashed", line_width=1.5),
            hv.Text(0.98, 0.92 * limit, remark, halign="right").opts(
                text_font_size="11px", text_color=TEXT_COLOUR
            ),
        ]
        x = "1 − p (signal lies at the right end)"
        return finished(layers, "The p-values of the bins", x, "Bins", ylim=(0, limit))


class _Search(NamedTuple):
    """_Search holds how uneven the histogram is at each σ, and the best σ and that in use."""

    sigmas: np.ndarray
    unevenness: np.ndarray
    best: float
    used: float


class Sigma(Figure[_Search]):
    """Shows the curve whose minimum sets σ."""

    help = (
        "Each σ gives a histogram of p-values, and the curve is the standard deviation of its bars."
        " The automatic σ is that at which they are most even."
    )

    @staticmethod
    def compute(snapshot: RegionSelectionSnapshot, view: Any) -> _Search | Needs:
        if snapshot.method != "paper":
            return _NEEDS_PAPER
        null, used = snapshot.null, snapshot.used_sigma
        is_shown = null.sigmas > 0.2 * min(used, null.sigma)
        is_shown &= null.sigmas < 5 * max(used, null.sigma)
        unevenness = np.maximum(null.objective[is_shown], 0.1)
        return _Search(null.sigmas[is_shown], unevenness, null.sigma, used)

    @staticmethod
    def plot(record: _Search) -> Any:
        heights = np.log10(record.unevenness)
        used = np.log10(record.used)
        curve = hv.Curve((np.log10(record.sigmas), heights), label="Each σ that was tried")
        line = hv.Curve([(used, heights.min()), (used, heights.max())], label="σ in use")
        layers = [
            curve.opts(color=BLUE, line_width=2),
            line.opts(color=RED, line_dash="dashed", line_width=1.5),
        ]
        return finished(
            layers,
            f"The p-values are most even at σ = {record.best:.3g}",
            "σ of the background",
            "Unevenness (bins)",
            xticks=_log_ticks(np.append(record.sigmas, record.used)),
            yticks=_log_ticks(record.unevenness),
        )


def _log_ticks(values: np.ndarray) -> list[tuple[float, str]]:
    """Return a few round ticks for an axis of log₁₀. Those of Bokeh's own log axis crowd."""
    low, high = np.log10([values.min(), values.max()])
    steps = (1, 2, 5) if high - low < 2 else (1,)
    ticks = [step * 10.0**power for power in range(int(low) - 1, int(high) + 2) for step in steps]
    return [(float(np.log10(tick)), f"{tick:,g}") for tick in ticks]


class FitTab:
    """Shows the two figures of the method in use."""

    def __init__(self) -> None:
        self._figures: dict[str, list[Any]] = {
            "model": [FoldChanges(_HEIGHT), States(_HEIGHT)],
            "paper": [PValues(_HEIGHT), Sigma(_HEIGHT)],
        }
        self.layout = stack(*(each.layout for pair in self._figures.values() for each in pair))
        self.layout.styles = {"gap": "14px"}

    def compute(self, snapshot: RegionSelectionSnapshot, view: Any) -> tuple[str, list[Any]]:
        figures = self._figures[snapshot.method]
        return snapshot.method, [figure.compute(snapshot, view) for figure in figures]

    def draw(self, record: tuple[str, list[Any]]) -> None:
        used_method, records = record
        for method, figures in self._figures.items():
            for figure in figures:
                figure.layout.visible = method == used_method
        for figure, own_record in zip(self._figures[used_method], records, strict=True):
            figure.draw(own_record)
