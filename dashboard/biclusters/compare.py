"""This module compares the present result with kept ones, such as those of other cell types."""

from functools import partial
from itertools import count, cycle
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
import panel_material_ui as mui

from ...analyses.biclusters.analysis import Biclusters
from ...analyses.biclusters.context import by_state
from ...analyses.biclusters.stages import BiclustersSnapshot
from ..components.buttons import button
from ..components.colours import GREY, OKABE_ITO
from ..components.fields import FIELD
from ..components.figure import Figure, finished
from ..components.frame import Needs
from ..components.html import number_text
from ..components.live import OnDemandJobs
from ..components.page import row, stack
from ..components.status import Status
from .figures import HEIGHT, SideBySide

_Result = tuple[pd.Series, pd.Series]  # the coverage and the expression, by set of marks
_Pairs = dict[str, pd.DataFrame]  # for each kept result, the columns `now` and `kept`


class CoverageCompared(Figure[_Pairs]):
    """Shows the coverage of each set of marks, in the present result and in each kept one."""

    help = "Each dot is a set of marks. One on the diagonal covers as many loci in both results."

    @staticmethod
    def compute(snapshot: BiclustersSnapshot, view: Any) -> _Pairs | Needs:
        coverage, _ = _present_result(snapshot)
        pairs = {
            name: 100 * pd.DataFrame({"now": coverage, "kept": kept}).fillna(0)
            for name, kept in snapshot.other_results.items()
        }
        return _with_rows(pairs) or Needs(
            "This view needs another result. Keep this one, and then change the tracks, the loci"
            " or the settings. Or add an Earlier result under Inputs."
        )

    @staticmethod
    def plot(record: _Pairs) -> Any:
        top = max(both.to_numpy().max() for both in record.values())
        diagonal = hv.Curve([(0, 0), (top, top)], "now", "kept").opts(color=GREY, line_width=1)
        title = "Loci that each set of marks covers, in two results"
        x, y = "Share of the loci now (%)", "Share in the kept result (%)"
        return finished([diagonal, *_points(record)], title, x, y, padding=0.05)


class ExpressionCompared(Figure[_Pairs]):
    """Shows the expression near each set of marks, in the present result and in each kept one."""

    help = "Each dot is a set of marks that both results have, at the median of its nearest genes."

    @staticmethod
    def compute(snapshot: BiclustersSnapshot, view: Any) -> _Pairs | Needs:
        pairs = {
            name: pd.DataFrame(
                {"now": snapshot.state_expression, "kept": pd.Series(kept, dtype=float)}
            ).dropna()
            for name in snapshot.other_results
            if (kept := snapshot.kept_expression.get(name))
        }
        return _with_rows(pairs) or Needs(
            "This view needs Expression and Gene models, both now and in a kept result."
        )

    @staticmethod
    def plot(record: _Pairs) -> Any:
        title = "Expression near each set of marks, in two results"
        x, y = "Median expression now (z)", "Median in the kept result (z)"
        return finished(_points(record), title, x, y)


class Compare:
    """Keeps results by name, and plots their coverage and expression against the present ones."""

    def __init__(self, analysis: Biclusters, status: Status) -> None:
        self._analysis = analysis
        self._keeping = OnDemandJobs(status)
        self._figures = SideBySide(CoverageCompared(HEIGHT), ExpressionCompared(HEIGHT))
        self._name = mui.TextInput(label="Keep this result as", placeholder="a name", **FIELD)
        clear = button("Forget all", lambda: analysis.update(kept={}, kept_expression={}))
        top = row(self._name, button("Keep", self._keep), clear)
        self.layout = stack(top, self._figures.layout)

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

    def compute(self, snapshot: BiclustersSnapshot, view: Any) -> list[Any]:
        return self._figures.compute(snapshot, view)

    def draw(self, records: list[Any]) -> None:
        self._figures.draw(records)


def _present_result(snapshot: BiclustersSnapshot) -> _Result:
    return by_state(snapshot.described.set_index("marks")["coverage"]), snapshot.state_expression


def _with_rows(pairs: _Pairs) -> _Pairs:
    return {name: both for name, both in pairs.items() if len(both)}


def _points(pairs: _Pairs) -> list[Any]:
    """Return a layer of points for each kept result, labelled with its correlation."""
    layers = []
    for (name, both), colour in zip(pairs.items(), cycle(OKABE_ITO), strict=False):
        with np.errstate(invalid="ignore", divide="ignore"):
            r = np.corrcoef(both.T)[0, 1] if len(both) > 2 else np.nan
        table = both.rename_axis("marks").reset_index()
        points = hv.Points(table, ["now", "kept"], "marks", label=f"{name} (r = {number_text(r)})")
        layers.append(points.opts(color=colour, size=9, alpha=0.7, hover_tooltips=[("", "@marks")]))
    return layers
