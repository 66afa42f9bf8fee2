"""This module draws rules as a graph of the states that they name."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from bokeh.models import Range1d

from ...analyses.mark_rules.stages import MarkRulesSnapshot
from ..components.colours import GREEN, GREY, HIGH, LOW
from ..components.frame import TEXT_COLOUR, Needs
from ..components.plot import Plot, put, source
from .selection import shown_rules
from .wording import state_names

_TITLE = "Marks that predict one another"
_MOST_EDGES = 80
_MOST_STATES = 24  # with more, only those that have an arrow are drawn
_CURVE_COLUMNS = ("x0", "y0", "x1", "y1", "cx", "cy")


class GraphData(NamedTuple):
    """GraphData holds the rules to draw, and the one to highlight."""

    items: np.ndarray  # rule × place, with the consequent first
    labels: Sequence[str]  # as they are typed in a rule
    names: Sequence[str]  # in words
    chosen: Sequence[int]  # like a row of `items`


class RuleGraph(Plot):
    """Shows states around a circle, with an arrow from each antecedent state to its consequent."""

    help = (
        "An arrow leads from each mark on a rule's left side to the mark that the rule predicts."
        " Thicker arrows and larger dots are in more rules. Click a dot to list only its rules."
    )

    def __init__(self, on_pick: Callable[[str], object] | None = None, height: int = 300) -> None:
        ranges = {
            "x_range": Range1d(start=-1.55, end=1.55),
            "y_range": Range1d(start=-1.25, end=1.25),
        }
        super().__init__(_TITLE, "", "", height, tools="", **ranges)
        plot = self.figure
        plot.axis.visible = plot.grid.visible = False
        self._edges = source(*_CURVE_COLUMNS, "tip_x", "tip_y", "angle", "width", "colour", "alpha")
        curve = {"line_width": "width", "line_color": "colour", "line_alpha": "alpha"}
        plot.quadratic(*_CURVE_COLUMNS, source=self._edges, **curve)
        tip = {"marker": "triangle", "angle": "angle", "size": 7, "color": "colour"}
        plot.scatter("tip_x", "tip_y", alpha="alpha", line_width=0, source=self._edges, **tip)
        self._nodes = source(
            "x", "y", "state", "name", "rules", "size", "colour", "side", "shift", "rise"
        )
        nodes = plot.scatter("x", "y", size="size", color="colour", source=self._nodes)
        text = {"text_font_size": "11px", "text_color": TEXT_COLOUR, "text_baseline": "middle"}
        placed = {"text_align": "side", "x_offset": "shift", "y_offset": "rise"}
        plot.text("x", "y", "name", source=self._nodes, **text, **placed)
        self.add_key(
            {"High mark": HIGH, "Low mark": LOW, "The selected rule": GREEN, "Other rules": GREY}
        )
        self.hover(nodes, [("", "@name"), ("Rules", "@rules")])
        if on_pick:
            self.on_pick(nodes, "state", on_pick)

    @staticmethod
    def compute(snapshot: MarkRulesSnapshot, view: Any) -> GraphData | Needs:
        shown = shown_rules(snapshot, view)
        if shown.lack:
            return Needs(shown.lack)
        states = snapshot.all_states
        return GraphData(shown.items, states.labels, state_names(states), shown.chosen[::-1])

    def draw(self, data: GraphData | Needs) -> None:
        if isinstance(data, Needs):
            self.show(data)
            return
        self.show(self.figure)
        items, labels, _, chosen = data
        weights = np.zeros((len(labels) + 1, len(labels)), int)  # the last row takes the padding
        np.add.at(weights, (items[:, 1:], items[:, :1]), 1)
        is_chosen = np.zeros(weights.shape, dtype=bool)
        is_chosen[list(chosen[1:]), list(chosen[:1])] = True
        weights, is_chosen = weights[:-1], is_chosen[:-1]
        # The chosen rule's arrows outrank all others, so they are always drawn, and on top.
        rank = np.where(is_chosen, weights + weights.max() + 1, weights).ravel()
        edges = np.argsort(rank, kind="stable")[-_MOST_EDGES:]
        tail, head = np.divmod(edges[rank[edges] > 0], len(labels))
        title = _TITLE
        if (n_edges := np.count_nonzero(rank)) > _MOST_EDGES:
            title += f" (the {_MOST_EDGES} commonest of {n_edges:,} arrows)"
        self.figure.title.text = title

        shown = np.arange(len(labels)) if len(labels) <= _MOST_STATES else np.union1d(tail, head)
        turn = 2 * np.pi * (np.arange(len(shown)) + 0.5) / max(len(shown), 1)
        places: Any = np.zeros(len(labels), complex)  # x + iy
        places[shown] = np.sin(turn) + 1j * np.cos(turn)
        shares = weights[tail, head] / max(weights.max(), 1)
        self._show_edges(places[tail], places[head], shares, is_chosen[tail, head])
        n_rules = np.bincount(items[items >= 0], minlength=len(labels))
        self._show_nodes(shown, data, places[shown], n_rules[shown])

    def _show_edges(self, start: Any, end: Any, shares: np.ndarray, is_chosen: np.ndarray) -> None:
        """Draw a quadratic curve between each pair of points, with its tip 85% of the way along."""
        bend = 0.25 * (start + end) + 0.12j * (end - start)  # opposite arrows bend apart
        tip = 0.15**2 * start + 2 * 0.15 * 0.85 * bend + 0.85**2 * end
        heading = 0.15 * (bend - start) + 0.85 * (end - bend)
        angle = np.arctan2(heading.imag, 2 * heading.real)  # the plot is twice as wide
        put(
            self._edges,
            {
                "x0": start.real,
                "y0": start.imag,
                "x1": end.real,
                "y1": end.imag,
                "cx": bend.real,
                "cy": bend.imag,
                "tip_x": tip.real,
                "tip_y": tip.imag,
                "angle": angle - np.pi / 2,
                "width": np.maximum(4 * shares, np.where(is_chosen, 2, 1)),
                "colour": np.where(is_chosen, GREEN, GREY),
                "alpha": np.where(is_chosen, 1, 0.4),
            },
        )

    def _show_nodes(
        self, items: np.ndarray, data: GraphData, places: Any, n_rules: np.ndarray
    ) -> None:
        """Draw a dot for each state, with its name outside the circle."""
        x, y = places.real, places.imag
        is_at_pole = np.abs(y) > 0.95  # there, a name goes above or below its dot
        put(
            self._nodes,
            {
                "x": x,
                "y": y,
                "state": [data.labels[item] for item in items.tolist()],
                "name": [data.names[item] for item in items.tolist()],
                "rules": n_rules,
                "size": 6 + 10 * np.sqrt(n_rules / max(n_rules.max(initial=0), 1)),
                "colour": np.where(items % 2, LOW, HIGH),
                "side": np.where(x > 0, "left", "right"),
                "shift": np.where(is_at_pole, -14, 10) * np.sign(x),
                "rise": np.where(is_at_pole, -13, 0) * np.sign(y),
            },
        )
