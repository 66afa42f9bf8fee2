"""The present result against kept ones, such as those of other cell types."""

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


class Compare:
    def __init__(self, analysis: Biclusters) -> None:
        self._analysis = analysis
        self._now: dict[str, dict[str, float]] = {"kept": {}, "kept_expression": {}}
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
        analysis.update(**{n: analysis.setting(n) | {name: own} for n, own in self._now.items()})

    def updates(self, snapshot: BiclustersSnapshot, colours: list[str]) -> Updates:
        now = by_state(snapshot.described.set_index("marks")["coverage"])
        levels, kept = snapshot.state_expression, snapshot.kept_expression
        coverage = {
            n: pd.concat([now, own], axis=1).fillna(0) for n, own in snapshot.others.items()
        }
        expression = {
            name: pd.concat([levels, pd.Series(kept.get(name, {}), dtype=float)], axis=1).dropna()
            for name in coverage
        }
        top = max([0.01, *(both.to_numpy().max(initial=0) for both in coverage.values())])
        title = "Each set of marks" if coverage else _INVITATION
        near_genes = _points(expression)
        return [
            partial(self._now.update, kept=now.to_dict(), kept_expression=levels.to_dict()),
            partial(
                self._coverage.show, [Line([0, top], [0, top], SKY), *_points(coverage)], title
            ),
            partial(setattr, self._expression.pane, "visible", bool(near_genes)),
            partial(self._expression.show, near_genes, "The nearest genes of sets that both have"),
        ]


_INVITATION = "Keep a result, then change the tracks, loci or settings"


def _points(pairs: Mapping[str, pd.DataFrame]) -> list[Any]:
    layers = []
    for number, (name, both) in enumerate(pairs.items()):
        with np.errstate(invalid="ignore", divide="ignore"):
            r = np.corrcoef(both.T)[0, 1] if len(both) > 2 else np.nan
        look = (OKABE_ITO[number % len(OKABE_ITO)], f"{name} (r = {number_text(r)})", both.index, 9)
        layers += [Points(both.iloc[:, 0], both.iloc[:, 1], *look)] * bool(len(both))
    return layers
