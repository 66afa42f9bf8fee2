"""`RuleScatter` plots rules by their support and their confidence."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from bokeh.models import NoOverlap, NumeralTickFormatter

from .colours import BLUE, GREY, RED
from .plot import Plot, put, source

MAX_POINTS = 5000
_TITLE = "Rules by support and confidence"


class RuleScatter(Plot):
    """A RuleScatter draws a point for each rule. `rows` is the word for what the support counts."""

    help = (
        "Each dot is a rule, and a larger dot has a higher lift. The Support slider cuts from the"
        " left, and the Confidence slider from below. Click a dot to select its rule."
    )

    def __init__(
        self, rows: str = "genes", on_pick: Callable[[str], object] | None = None, height: int = 300
    ) -> None:
        super().__init__(_TITLE, f"Support ({rows})", "Confidence", height, x_axis_type="log")
        self.figure.y_range.update(range_padding=0.2, default_span=0.2)
        mantissas = (1, 1.5, 2, 3, 5, 7)
        ticks = sorted({int(mantissa * 10**power) for power in range(7) for mantissa in mantissas})
        self.figure.xaxis[0].update(ticker=ticks, formatter=NumeralTickFormatter(format="0,0"))
        self.figure.xaxis.major_label_policy = NoOverlap(min_distance=8)
        self.figure.xgrid.ticker = ticks
        self._points = source("rule", "n_both", "confidence", "lift", "p_value", "colour", "size")
        self._marked = source("n_both", "confidence")
        points = self.figure.scatter(
            "n_both", "confidence", size="size", color="colour", alpha=0.7, source=self._points
        )
        points.glyph.line_color = None
        ring = {"size": 19, "fill_color": None, "line_color": RED, "line_width": 2.5}
        self.figure.scatter("n_both", "confidence", source=self._marked, **ring)
        keys = {
            "Significant": {"color": BLUE},
            "Not significant": {"color": GREY},
            "Selected": ring | {"line_width": 1.5},
        }
        self.add_key_of_marks(keys)
        tips = [("", "@rule"), (rows, "@n_both"), ("lift", "@lift{0.00}"), ("p", "@p_value")]
        self.hover(points, tips)
        if on_pick:
            self.on_pick(points, "rule", on_pick)

    def draw(self, rules: pd.DataFrame, marked: pd.DataFrame | None) -> None:
        """Draw the first `MAX_POINTS` of the rules, which come with the smallest p first.

        Each of the `marked` gets a ring, unless its support of 0 is off the log axis.
        """
        extent = f" (the strongest {MAX_POINTS:,})" if len(rules) > MAX_POINTS else ""
        self.figure.title.text = _TITLE + extent
        rules = rules.iloc[:MAX_POINTS].iloc[::-1]  # so that the best are drawn on top
        columns = {
            name: rules[name] for name in ("rule", "n_both", "confidence", "lift", "p_value")
        }
        colour = np.where(rules["significant"], BLUE, GREY)
        size = np.clip(5 * np.sqrt(rules["lift"]), 4, 14)
        put(self._points, columns | {"colour": colour, "size": size})
        ringed = rules.iloc[:0] if marked is None else marked.loc[marked["n_both"] > 0]
        put(self._marked, {name: ringed[name] for name in ("n_both", "confidence")})
