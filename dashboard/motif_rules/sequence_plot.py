"""`SequencePlot` has a row for each gene and a dot for each site, as the paper's Figure 3."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from bokeh.events import SelectionGeometry
from bokeh.models import BoxSelectTool, Range1d, Span

from ...analyses.motif_rules.rule import Rule
from ...analyses.motif_rules.site_index import Window
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...analyses.motif_rules.study import Study
from ..components.colours import GREY, SHAPES
from ..components.frame import Needs
from ..components.plot import Plot, put, source
from .density_plot import LEFT_BORDER, TITLE_OFFSET, distance_axis, on_wanted_strand
from .selection import NEEDS_RULE, looks_of, selected_rule

MAX_GENES = 3000
_LONGEST_NAME = 10  # characters, which fit in the left border


class SiteData(NamedTuple):
    """SiteData holds a rule's genes and sites. `windows` and `looks` are by motif."""

    genes: pd.DataFrame
    sites: pd.DataFrame
    rule: Rule
    windows: Sequence[Window | None]
    looks: Sequence[tuple[str, str]]
    study: Study
    reach: int


class SequencePlot(Plot):
    """A plot of the sites of a rule's motifs, with the expressing genes above the others.

    Dragging a box over it calls `on_box` with that window.
    """

    help = (
        "Each row is a sequence that has the motifs, with the group above the line, and each dot is"
        " a site. Faint sites are outside the rule. Drag across the plot to set a window."
    )

    def __init__(self, on_box: Callable[[Window], object] | None = None, height: int = 300) -> None:
        ranges = {"x_range": Range1d(start=0, end=1000), "y_range": Range1d(start=-1, end=1)}
        super().__init__("Sites", "", "", height, tools="xbox_zoom,reset", **ranges)
        self.figure.min_border_left = LEFT_BORDER
        self.figure.title.offset = TITLE_OFFSET
        self._reach = 0
        self._ends = (0, 0)
        self._windows = source("left", "right", "colour")
        shade = {"fill_color": "colour", "fill_alpha": 0.14, "line_color": "colour"}
        self.figure.vstrip("left", "right", source=self._windows, **shade)
        self.figure.add_layout(Span(location=0, dimension="width", line_color=GREY, line_width=2))
        self.figure.ygrid.visible = False
        self.figure.yaxis.major_tick_line_alpha = 0
        box = BoxSelectTool(dimensions="width", renderers=[], description="Set the window")
        self.figure.add_tools(box)
        self.figure.toolbar.active_drag = box

        def dragged(event: Any) -> None:
            if on_box and event.final and event.geometry["type"] == "rect":
                ends = np.clip([event.geometry["x0"], event.geometry["x1"]], 0, self._reach)
                on_box((round(ends.min()), round(ends.max())))

        self.figure.on_event(SelectionGeometry, dragged)
        self._sites = source("start", "row", "shape", "colour", "name", "motif", "p_value", "alpha")
        dots = self.figure.scatter(
            "start",
            "row",
            marker="shape",
            color="colour",
            alpha="alpha",
            size=5,
            line_width=0,
            source=self._sites,
        )
        tips = [("", "@name"), ("Motif", "@motif"), ("bp", "@start"), ("p", "@p_value")]
        self.hover(dots, tips)

    @staticmethod
    def compute(snapshot: MotifRulesSnapshot, view: Any) -> SiteData | Needs:
        rule = selected_rule(snapshot, view)
        if rule is None:
            return NEEDS_RULE
        windows = [condition.window or snapshot.window for condition in rule.conditions]
        genes, sites = snapshot.rule_genes(rule), snapshot.rule_sites(rule)
        looks = looks_of(view, rule)
        return SiteData(genes, sites, rule, windows, looks, snapshot.study, snapshot.reach)

    def draw(self, data: SiteData | Needs) -> None:
        """Draw the sites and the windows. Of over `MAX_GENES`, an even sample is drawn."""
        if isinstance(data, Needs):
            self.show(data)
            return
        self.show(self.figure)
        genes, sites, rule, windows, looks, study, reach = data
        step = max(math.ceil(len(genes) / MAX_GENES), 1)
        self.figure.yaxis.axis_label = f"One in {step} is drawn" if step > 1 else ""
        motifs = rule.motifs
        shape_of = {motif: shape for motif, (_, shape) in zip(motifs, looks, strict=True)}
        legend = ", ".join(f"{SHAPES[shape]} {motif}" for motif, shape in shape_of.items())
        title = f"{study.words.row.capitalize()}s with a site of {legend}"
        group = str(rule.cell_type)
        if len(group) > _LONGEST_NAME:
            title, group = f"{title}, in {group}", "the group"
        self.figure.title.text = title
        expressed = genes["expressed"].to_numpy()
        self._fit_distances(study, reach)
        self._fit_rows(int(expressed.sum()), int((~expressed).sum()), group)

        row_of_gene = np.where(expressed, np.cumsum(expressed), -np.cumsum(~expressed))
        gene_of_site = genes.index.get_indexer(pd.Index(sites["gene"]))
        is_drawn = (gene_of_site >= 0) & (gene_of_site % step == 0)
        # From here on, each array has a value for each site that is drawn.
        gene = gene_of_site[is_drawn]
        condition = sites["condition"].to_numpy()[is_drawn]
        start = sites["start"].to_numpy()[is_drawn]
        near, far = np.array([window or (0, reach) for window in windows])[condition].T
        is_in_rule = genes["fits"].to_numpy()[gene] & (start >= near) & (start <= far)
        is_in_rule &= on_wanted_strand(rule, sites)[is_drawn]
        colours, shapes = np.array(looks, dtype=object)[condition].T
        dots = {
            "start": start,
            "row": row_of_gene[gene],
            "shape": shapes,
            "colour": colours,
            "name": genes["name"].to_numpy()[gene],
            "motif": np.array(motifs, dtype=object)[condition],
            "p_value": sites["p_value"].to_numpy()[is_drawn],
            "alpha": np.where(is_in_rule, 0.9, 0.22).astype(np.float32),
        }
        put(self._sites, dots)
        self._shade_windows(windows, looks)

    def _shade_windows(
        self, windows: Sequence[Window | None], looks: Sequence[tuple[str, str]]
    ) -> None:
        strips: dict[str, list[Any]] = {"left": [], "right": [], "colour": []}
        for window, (colour, _) in zip(windows, looks, strict=True):
            if window:
                strips["left"].append(window[0])
                strips["right"].append(window[1])
                strips["colour"].append(colour)
        put(self._windows, strips)

    def _fit_distances(self, study: Study, reach: int) -> None:
        """Lay promoters out with upstream on the left. A zoom is kept while the reach stays."""
        self._reach = reach
        self.figure.xaxis.axis_label, end = distance_axis(study, reach)
        left, right = (0, end) if study.are_peaks else (end, 0)
        if (left, right) != self._ends:
            self._ends = (left, right)
            self.figure.x_range.update(start=left, end=right, reset_start=left, reset_end=right)

    def _fit_rows(self, n_expressing: int, n_others: int, group: str) -> None:
        margin = 1 + 0.02 * (n_expressing + n_others)
        low, high = -n_others - margin, n_expressing + margin
        self.figure.y_range.update(start=low, end=high, reset_start=low, reset_end=high)
        labels = {
            high / 2: f"{n_expressing:,} in\n{group}",
            low / 2: f"{n_others:,}\nothers",
        }
        self.label_ticks(self.figure.yaxis[0], labels)
