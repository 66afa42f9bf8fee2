"""`WindowMap` shows the −log p of every window on the search's grid."""

from typing import Any, NamedTuple

import holoviews as hv
import numpy as np

from ...analyses.motif_rules.rule import Bound, Rule
from ...analyses.motif_rules.site_index import Window
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...analyses.motif_rules.window_search import Search
from ..components.colours import RED, STRENGTH
from ..components.figure import finished
from ..components.frame import Needs
from .draft import bound_name
from .selection import NEEDS_RULE, selected_range, selected_rule
from .tapped_figure import TappedFigure


class Searched(NamedTuple):
    """Searched holds the search for one range of a rule, and the limits that the rule has."""

    search: Search
    name: str  # such as "Window of elm"
    group: str
    chosen: Window | None


def search_arguments(rule: Rule, focus: Bound) -> tuple[Rule, Bound]:
    """Return what the slow stage `search` takes, to find the best limits of this range."""
    return rule.with_range(focus, None), focus


class WindowMap(TappedFigure[Searched]):
    """Shows a heat map of windows, by their near end and their far end."""

    help = (
        "Each point is a range that was tried, and a darker one makes the rule stronger. Click to"
        " give the rule that range."
    )

    @staticmethod
    def compute(snapshot: MotifRulesSnapshot, view: Any) -> Searched | Needs:
        rule = selected_rule(snapshot, view)
        if rule is None:
            return NEEDS_RULE
        focus = selected_range(view, rule)
        arguments = search_arguments(rule, focus)
        if not view.wait and not snapshot.is_computed("search", *arguments):
            return Needs("This view needs the search of all ranges, which has not ended yet.")
        search = snapshot.search(*arguments)
        return Searched(search, bound_name(rule, focus), str(rule.cell_type), rule.range_of(focus))

    @staticmethod
    def plot(record: Searched) -> Any:
        search = record.search
        strength = (np.abs(search.log_p.T) / np.log(10)).astype(np.float32)
        half_step = float(search.edges[1]) / 2  # each pixel is centred on its edge
        low, high = -half_step, float(search.edges[-1]) + half_step
        image = hv.Image(strength[::-1], vdims="strength", bounds=(low, low, high, high)).opts(
            cmap=list(STRENGTH),
            clim=(0, max(float(np.nanmax(strength, initial=0)), 2)),
            colorbar=True,
            clabel="−log₁₀ p",
            hover_tooltips=[("Range", "$x{0} to $y{0}"), ("−log₁₀ p", "@image{0.0}")],
        )
        outline = {"size": 11, "fill_color": None, "line_color": RED, "line_width": 2}
        marks = [
            hv.Points([window or (np.nan, np.nan)], label=label).opts(marker=marker, **outline)
            for window, label, marker in (
                (search.best, "Best", "x"),
                (record.chosen, "The rule's own", "circle"),
            )
        ]
        return finished(
            [image, *marks],
            f"{record.name} in {record.group}: every range that was tried",
            "From (bp)",
            "To (bp)",
            xlim=(low, high),
            ylim=(low, high),
        )
