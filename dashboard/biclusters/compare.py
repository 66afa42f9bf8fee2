"""This module compares the present result with kept ones, such as those of other cell types."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import panel_material_ui as mui
from bokeh.models import DataRange1d

from ...analyses.biclusters.analysis import Biclusters
from ...analyses.biclusters.context import by_state
from ...analyses.biclusters.stages import BiclustersSnapshot
from ..components.buttons import button
from ..components.chart import Chart, Line, Points
from ..components.colours import OKABE_ITO, SKY
from ..components.controls import FIELD
from ..components.html import number_text
from ..components.live import Updates
from ..components.page import row, stack
from .figures import HEIGHT

_INVITATION = "Keep a result, then change the tracks, loci or settings"


class Compare:
    """Keeps results by name, and plots their coverage and expression against the present ones."""

    def __init__(self, analysis: Biclusters) -> None:
        self._analysis = analysis
        # The result on show, by set of marks, which is what the button keeps.
        self._shown_coverage: dict[str, float] = {}
        self._shown_expression: dict[str, float] = {}
        self._coverage = Chart(
            "", "Coverage now", "Coverage in the kept result", HEIGHT, legend="top_left"
        )
        ranges: Any = {axis: DataRange1d(range_padding=0.15) for axis in ("x_range", "y_range")}
        self._expression = Chart(
            "", "Median expression now (z)", "In the kept result", 240, legend="top_left", **ranges
        )
        self._name = mui.TextInput(label="Keep this result as", placeholder="a name", **FIELD)
        clear = button("Forget all", lambda: analysis.update(kept={}, kept_expression={}))
        top = row(self._name, button("Keep", self._keep), clear)
        self.layout = stack(top, self._coverage.pane, self._expression.pane)

    def _keep(self) -> None:
        analysis = self._analysis
        name = self._name.value or f"Result {len(analysis.kept) + 1}"
        analysis.update(
            kept=analysis.setting("kept") | {name: self._shown_coverage},
            kept_expression=analysis.setting("kept_expression") | {name: self._shown_expression},
        )

    def updates(self, snapshot: BiclustersSnapshot) -> Updates:
        coverage = by_state(snapshot.described.set_index("marks")["coverage"])
        expression = snapshot.state_expression
        coverage_pairs, expression_pairs = {}, {}
        for name, kept_coverage in snapshot.other_results.items():
            kept_expression = pd.Series(snapshot.kept_expression.get(name, {}), dtype=float)
            coverage_pairs[name] = pd.concat([coverage, kept_coverage], axis=1).fillna(0)
            expression_pairs[name] = pd.concat([expression, kept_expression], axis=1).dropna()
        top = max([0.01, *(both.to_numpy().max(initial=0) for both in coverage_pairs.values())])
        diagonal = Line([0, top], [0, top], SKY)
        title = "Each set of marks" if coverage_pairs else _INVITATION
        near_genes = _points(expression_pairs)
        return [
            partial(setattr, self, "_shown_coverage", coverage.to_dict()),
            partial(setattr, self, "_shown_expression", expression.to_dict()),
            partial(self._coverage.show, [diagonal, *_points(coverage_pairs)], title),
            partial(setattr, self._expression.pane, "visible", bool(near_genes)),
            partial(self._expression.show, near_genes, "The nearest genes of sets that both have"),
        ]


def _points(pairs: Mapping[str, pd.DataFrame]) -> list[Points]:
    """Return points for each kept result, from its two columns: the present and the kept values."""
    layers = []
    for number, (name, both) in enumerate(pairs.items()):
        if not len(both):
            continue
        with np.errstate(invalid="ignore", divide="ignore"):
            r = np.corrcoef(both.T)[0, 1] if len(both) > 2 else np.nan
        colour = OKABE_ITO[number % len(OKABE_ITO)]
        label = f"{name} (r = {number_text(r)})"
        layers.append(Points(both.iloc[:, 0], both.iloc[:, 1], colour, label, both.index, size=9))
    return layers
