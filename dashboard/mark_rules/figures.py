"""This module draws the figures of the rules, and of how their combinations were chosen."""

from typing import Any, NamedTuple

import holoviews as hv
import numpy as np
import pandas as pd

from ...analyses.mark_rules.binding import BOUND, COHERENT, INCOHERENT, N1, N2
from ...analyses.mark_rules.stages import MarkRulesSnapshot
from ..components.colours import AMOUNT, BLUE, GREEN, GREY, HIGH, LOW, ORANGE, RED
from ..components.figure import Figure, finished
from ..components.frame import Needs
from ..components.layers import bars, named_rows
from ..components.rule_scatter import RuleScatter
from .selection import shown_rules
from .tables import KINDS
from .wording import state_names

NEEDS_COMBINATIONS = Needs(
    "This view needs expression, and “Look for rules among” set to co-expressed combinations."
)
_MOST_MARKS = 13
_MOST_STATES = 24
_MOST_WINDOWS = 1000
_KIND_COLOURS = {INCOHERENT: GREY, BOUND: ORANGE, N2: GREEN, N1: BLUE, COHERENT: BLUE}


class _Scattered(NamedTuple):
    """_Scattered holds the rules, the one to ring, and the word for what the support counts."""

    rules: pd.DataFrame
    marked: pd.DataFrame | None
    rows: str


class Strength(RuleScatter):
    """Shows each rule by its support and its confidence."""

    @staticmethod
    def compute(snapshot: MarkRulesSnapshot, view: Any) -> _Scattered | Needs:
        shown = shown_rules(snapshot, view)
        if shown.lack:
            return Needs(shown.lack)
        rules = shown.rules.fillna({"significant": False})
        return _Scattered(rules, shown.measures, snapshot.transactions)

    def draw(self, record: _Scattered | Needs) -> None:  # type: ignore[override]
        if isinstance(record, Needs):
            self.show(record)
            return
        self.figure.xaxis.axis_label = f"Support ({record.rows})"
        super().draw(record.rules, record.marked)
        self.show(self.figure)


class MarkShares(Figure[pd.DataFrame]):
    """Shows the share of the rules that name each mark as high, and as low."""

    help = "A long bar is a mark that many of the rules in the table name, on either side."

    @staticmethod
    def compute(snapshot: MarkRulesSnapshot, view: Any) -> pd.DataFrame | Needs:
        shown = shown_rules(snapshot, view)
        if shown.lack:
            return Needs(shown.lack)
        marks = snapshot.all_states.marks
        counts = np.bincount(shown.items[shown.items >= 0], minlength=2 * len(marks))
        percents = 100 * counts.reshape(-1, 2) / len(shown.items)
        order = np.argsort(-percents.sum(axis=1), kind="stable")
        return pd.DataFrame(percents, marks, ["High", "Low"]).iloc[order]

    @staticmethod
    def plot(record: pd.DataFrame) -> Any:
        title = "Marks that the rules name"
        if len(record) > _MOST_MARKS:
            title += f" (the commonest {_MOST_MARKS} of {len(record)})"
        drawn = record[:_MOST_MARKS]
        rows = np.arange(len(drawn))
        layers = []
        for level, colour, start in (("High", HIGH, 0.0), ("Low", LOW, drawn["High"])):
            table = drawn.assign(x0=start, y0=rows - 0.35, x1=start + drawn[level], y1=rows + 0.35)
            part = hv.Rectangles(table, ["x0", "y0", "x1", "y1"], [level], label=level)
            tooltips = [(level, f"@{level}{{0.0}}%")]
            layers.append(part.opts(color=colour, line_width=0, hover_tooltips=tooltips))
        options = named_rows(list(drawn.index))
        return finished(layers, title, "Share of the rules (%)", "", xlim=(0, None), **options)


class Outcomes(Figure[dict[str, int]]):
    """Shows how many combinations are kept, and why the others are not."""

    help = (
        "A combination is a set of high and low marks that enough genes have. It is kept if those"
        " genes are co-expressed, unless an ordinary transcription factor binds them and could"
        " explain that. Wang et al. (2010) call the two kept kinds N2 and N1."
    )

    @staticmethod
    def compute(snapshot: MarkRulesSnapshot, view: Any) -> dict[str, int] | Needs:
        selection = snapshot.source.selection
        if selection is None:
            return NEEDS_COMBINATIONS
        kinds = (INCOHERENT, BOUND, N2, N1) if selection.binding else (INCOHERENT, COHERENT)
        return {kind: selection.count(kind) for kind in kinds}

    @staticmethod
    def plot(record: dict[str, int]) -> Any:
        names = [f"{KINDS[kind]} ({count:,})" for kind, count in record.items()]
        layer = bars(names, list(record.values()), [_KIND_COLOURS[kind] for kind in record])
        title = "What becomes of the combinations"
        return finished([layer], title, "Combinations", "", **named_rows(names))


class _Coherences(NamedTuple):
    """_Coherences holds two histograms of coherence, in percent, and the threshold."""

    edges: np.ndarray
    of_random_sets: np.ndarray
    of_combinations: np.ndarray
    threshold: float
    share_passing: float  # of the random sets


class Coherence(Figure[_Coherences]):
    """Shows the coherence of the combinations against that of random sets of genes."""

    help = (
        "Coherence is the mean correlation in expression over all pairs of a set's genes. The"
        " combinations to the right of the line count as co-expressed. Each random set is as large"
        " as the smallest combination may be."
    )

    @staticmethod
    def compute(snapshot: MarkRulesSnapshot, view: Any) -> _Coherences | Needs:
        selection = snapshot.source.selection
        if selection is None:
            return NEEDS_COMBINATIONS
        random_ec = snapshot.random_ec
        span = (selection.ec.min(initial=random_ec[0]), selection.ec.max(initial=random_ec[-1]))
        (of_random_sets, edges), (of_combinations, _) = (
            np.histogram(ec, 60, span) for ec in (random_ec, selection.ec)
        )
        return _Coherences(
            edges,
            100 * of_random_sets / len(random_ec),
            100 * of_combinations / max(len(selection.ec), 1),
            selection.min_ec,
            float(np.mean(random_ec >= selection.min_ec)),
        )

    @staticmethod
    def plot(record: _Coherences) -> Any:
        layers = [
            hv.Histogram((record.edges, shares), label=label).opts(
                color=colour, alpha=0.65, line_width=0
            )
            for shares, colour, label in (
                (record.of_random_sets, GREY, "Random sets of genes"),
                (record.of_combinations, BLUE, "Combinations"),
            )
        ]
        top = max(record.of_random_sets.max(), record.of_combinations.max())
        line = hv.Curve([(record.threshold, 0), (record.threshold, top)], label="Threshold")
        layers.append(line.opts(color=RED, line_width=1.5, line_dash="dashed"))
        title = (
            f"Coherence of the combinations\n{record.share_passing:.1%} of random sets reach the"
            f" threshold of {record.threshold:.3f}"
        )
        return finished(layers, title, "Coherence of expression (mean r)", "Share of the sets (%)")


class _Windows(NamedTuple):
    """_Windows holds each state's share in windows of combinations, by rising coherence."""

    shares: np.ndarray  # state × window
    names: list[str]
    n_states: int
    ec: np.ndarray  # of every window, drawn or not


class ByCoherence(Figure[_Windows]):
    """Shows each state's share among the kept combinations, from low coherence to high."""

    help = (
        "The kept combinations are ranked by coherence, and taken ten at a time. A row that darkens"
        " to the right is a mark that goes with strong co-expression."
    )

    @staticmethod
    def compute(snapshot: MarkRulesSnapshot, view: Any) -> _Windows | Needs:
        if snapshot.source.selection is None:
            return NEEDS_COMBINATIONS
        shares, ec = snapshot.states_by_coherence
        if not len(ec):
            return Needs("This view needs a kept combination. Lower “Coherence”.")
        items = np.sort(np.argsort(-shares.mean(axis=1), kind="stable")[:_MOST_STATES])
        items = items[np.argsort(items % 2, kind="stable")]  # the high states first
        names = state_names(snapshot.all_states)
        drawn = shares[items, :: max(len(ec) // _MOST_WINDOWS, 1)]
        return _Windows(drawn, [names[item] for item in items], len(names), ec)

    @staticmethod
    def plot(record: _Windows) -> Any:
        shares, names, n_states, ec = record
        title = "Marks in the kept combinations, by coherence"
        if len(names) < n_states:
            title += f" (the commonest {len(names)} of {n_states} states)"
        bounds = (0, -0.5, len(ec), len(names) - 0.5)
        image = hv.Image(100 * shares[::-1], vdims=["share"], bounds=bounds).opts(
            cmap=list(AMOUNT), clim=(0, 100), colorbar=True, clabel="Share of ten combinations (%)"
        )
        x = f"Rank by coherence, from {ec[0]:.2f} to {ec[-1]:.2f}"
        return finished([image], title, x, "", show_grid=False, **named_rows(names))
