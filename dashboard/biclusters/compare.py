"""This module compares the present result with kept ones, such as those of other cell types."""

from collections.abc import Mapping
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
import panel_material_ui as mui
from bokeh.models import DataRange1d

from ...analyses.biclusters.analysis import Biclusters
from ...analyses.biclusters.context import by_state
from ...analyses.biclusters.stages import BiclustersSnapshot
from ..components.buttons import button
from ..components.chart import Chart, ChartData, Line, Points
from ..components.colours import OKABE_ITO, SKY
from ..components.fields import FIELD
from ..components.html import number_text
from ..components.live import OnDemandJobs
from ..components.page import row, stack
from ..components.status import Status
from .figures import HEIGHT

_INVITATION = "Keep a result, then change the tracks, loci or settings"
_Result = tuple[pd.Series, pd.Series]  # the coverage and the expression, by set of marks


class Compare:
    """Keeps results by name, and plots their coverage and expression against the present ones."""

    def __init__(self, analysis: Biclusters, status: Status) -> None:
        self._analysis = analysis
        self._keeping = OnDemandJobs(status)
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
        """Keep the result of the present settings, which may be ahead of what is drawn."""
        compute = partial(_present_result, self._analysis.snapshot())
        self._keeping.run(compute, partial(self._add, self._name.value.strip()))

    def _add(self, wanted: str, result: _Result) -> None:
        """Add a result under the wanted name, or under a free one. It never replaces another."""
        analysis = self._analysis
        kept = analysis.setting("kept")
        coverage, expression = (part.to_dict() for part in result)
        if kept.get(wanted or next(reversed(kept), "")) == coverage:
            self._name.helper_text = "This result is kept already."
            return
        name = wanted
        if not wanted or wanted in kept:
            numbered = (f"{wanted or 'Result'} {number}" for number in count(2 if wanted else 1))
            name = next(each for each in numbered if each not in kept)
        self._name.helper_text = f"Kept as {name}."
        analysis.update(
            kept=kept | {name: coverage},
            kept_expression=analysis.setting("kept_expression") | {name: expression},
        )

    @staticmethod
    def compute(snapshot: BiclustersSnapshot, view: Any) -> tuple[ChartData, ChartData]:
        coverage, expression = _present_result(snapshot)
        coverage_pairs, expression_pairs = {}, {}
        for name, kept_coverage in snapshot.other_results.items():
            kept_expression = pd.Series(snapshot.kept_expression.get(name, {}), dtype=float)
            coverage_pairs[name] = pd.concat([coverage, kept_coverage], axis=1).fillna(0)
            expression_pairs[name] = pd.concat([expression, kept_expression], axis=1).dropna()
        top = max([0.01, *(both.to_numpy().max(initial=0) for both in coverage_pairs.values())])
        diagonal = Line([0, top], [0, top], SKY)
        title = "Each set of marks" if coverage_pairs else _INVITATION
        near_genes = ChartData(
            _points(expression_pairs), "The nearest genes of sets that both have"
        )
        return ChartData([diagonal, *_points(coverage_pairs)], title), near_genes

    def draw(self, record: tuple[ChartData, ChartData]) -> None:
        coverage, near_genes = record
        self._coverage.draw(coverage)
        self._expression.pane.visible = bool(near_genes.layers)
        self._expression.draw(near_genes)


def _present_result(snapshot: BiclustersSnapshot) -> _Result:
    return by_state(snapshot.described.set_index("marks")["coverage"]), snapshot.state_expression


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
