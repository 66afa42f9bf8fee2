"""These figures show how the tracks are combined into one score. A click combines them anew."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import holoviews as hv
import numpy as np
import pandas as pd

from ...analyses.region_selection.analysis import RegionSelection
from ...analyses.region_selection.stages import RegionSelectionSnapshot
from ..components.buttons import button
from ..components.colours import DIVERGING, GREEN
from ..components.figure import Figure, finished
from ..components.frame import Needs
from ..components.html import Html, empty_view, hint
from ..components.layers import heat_map, named_cells
from ..components.page import row, stack

_MOST_VECTORS = 8
_CORE_CORNER = (_MOST_VECTORS, 4, 3)
_VECTOR_SETTINGS = ("sample_vector", "condition_vector", "region_vector")
_NEEDS_CONDITIONS = Needs("This view needs samples that each have several conditions.")


class _Map(NamedTuple):
    """A _Map holds a matrix, each cell's id, and the outline of the cells that are in use."""

    matrix: pd.DataFrame
    ids: pd.DataFrame
    outline: tuple[float, float, float, float]
    title: str


def _plot_map(record: _Map, value: str, limit: float, x: str, y: str) -> Any:
    cells = heat_map(record.matrix, value, DIVERGING, (-limit, limit), record.ids)
    outline = hv.Rectangles([record.outline]).opts(fill_alpha=0, line_color=GREEN, line_width=3)
    options = named_cells(record.matrix) | {"xrotation": 0}
    return finished([cells, outline], record.title, x, y, **options)


def _loadings(loadings: np.ndarray, names: list[str], chosen: int, kind: str) -> _Map:
    """Lay out the first vectors, at least as far as the chosen one."""
    n_shown = min(max(_MOST_VECTORS, chosen + 1), loadings.shape[1])
    vectors = [str(number) for number in range(1, n_shown + 1)]
    ids = [[f"{name} in vector {vector}" for vector in vectors] for name in names]
    title = f"Weight of each {kind}"
    if n_shown < loadings.shape[1]:
        title += f", in {n_shown} of {loadings.shape[1]} vectors"
    outline = (chosen - 0.48, -0.5, chosen + 0.48, len(names) - 0.5)
    return _Map(
        pd.DataFrame(loadings[:, :n_shown], names, vectors), pd.DataFrame(ids), outline, title
    )


class SampleWeights(Figure[_Map]):
    """Shows each sample's weight in each sample vector."""

    help = (
        "Each column, or vector, is one way to add up the samples. One of a single colour is what"
        " they share, and one of two colours is how they differ. The outlined one gives the"
        " scores. Click another to use that."
    )

    @staticmethod
    def compute(snapshot: RegionSelectionSnapshot, view: Any) -> _Map | Needs:
        names, chosen = snapshot.design.samples, snapshot.component.sample
        if len(names) == 1:
            return Needs("This view needs several samples, and the study has one.")
        return _loadings(snapshot.decomposed.samples, names, chosen, "sample")

    @staticmethod
    def plot(record: _Map) -> Any:
        return _plot_map(record, "Weight", 1, "Sample vector", "")


class ConditionWeights(Figure[_Map]):
    """Shows each condition's weight in each condition vector."""

    help = (
        "Each column is one way to add up the conditions. The outlined one gives the scores. Click"
        " another to use that."
    )

    @staticmethod
    def compute(snapshot: RegionSelectionSnapshot, view: Any) -> _Map | Needs:
        names, chosen = snapshot.design.conditions, snapshot.component.condition
        if len(names) == 1:
            return _NEEDS_CONDITIONS
        return _loadings(snapshot.decomposed.conditions, names, chosen, "condition")

    @staticmethod
    def plot(record: _Map) -> Any:
        return _plot_map(record, "Weight", 1, "Condition vector", "")


class Core(Figure[_Map]):
    """Shows the first corner of the core tensor."""

    help = (
        "A region vector is a pattern along the genome. A dark cell ties one to a pair of sample"
        " and condition vectors, and the paper calls its value G. The outlined cell gives the"
        " scores. Click another to use that."
    )

    @staticmethod
    def compute(snapshot: RegionSelectionSnapshot, view: Any) -> _Map | Needs:
        if len(snapshot.design.conditions) == 1:
            return _NEEDS_CONDITIONS
        chosen, whole = snapshot.component, snapshot.decomposed.core
        reach = np.maximum(
            _CORE_CORNER, np.add((chosen.region, chosen.sample, chosen.condition), 1)
        )
        core = whole[: reach[0], : reach[1], : reach[2]]
        regions = [str(number + 1) for number in range(len(core))]
        pairs = [
            f"{sample + 1},{condition + 1}" for sample, condition in np.ndindex(core.shape[1:])
        ]
        ids = [
            [f"sample, condition and region vector {pair},{region}" for pair in pairs]
            for region in regions
        ]
        x, y = chosen.sample * core.shape[2] + chosen.condition, chosen.region
        return _Map(
            pd.DataFrame(core.reshape(len(core), -1), regions, pairs),
            pd.DataFrame(ids),
            (x - 0.48, y - 0.48, x + 0.48, y + 0.48),
            f"Links between the {'' if core.size == whole.size else 'first '}vectors",
        )

    @staticmethod
    def plot(record: _Map) -> Any:
        limit = float(np.abs(record.matrix.to_numpy()).max())
        return _plot_map(record, "G", limit, "Sample vector, condition vector", "Region vector")


class WeightsTab:
    """Shows the weights, with the reason for those in use."""

    def __init__(self, analysis: RegionSelection) -> None:
        self._analysis = analysis
        self._figures: list[Any] = [
            SampleWeights(300, partial(self._choose, ["sample_vector"])),
            ConditionWeights(150, partial(self._choose, ["condition_vector"])),
            Core(220, partial(self._choose, _VECTOR_SETTINGS)),
        ]
        self._reason = Html(css_classes=["reason"], align="center")
        self._auto = button("Auto", lambda: analysis.update(**dict.fromkeys(_VECTOR_SETTINGS)))
        top = row(self._reason, self._auto)
        self.layout = stack(top, *(figure.layout for figure in self._figures))

    def _choose(self, settings: Sequence[str], cell_id: str) -> None:
        """Set the vectors whose numbers end a cell's id, as in '… vector 1,2,3'.

        The region vector is unset unless it is among them, so that it follows the others.
        """
        numbers = [int(number) for number in cell_id.rpartition("vector")[2].split(",")]
        chosen = dict(zip(settings, numbers, strict=True))
        self._analysis.update(**({"region_vector": None} | chosen))

    def compute(self, snapshot: RegionSelectionSnapshot, view: Any) -> tuple[str, bool, list[Any]]:
        if len(snapshot.design.labels) == 1:
            lack = "This view needs several tracks to weigh, and there is one besides any input."
            reason = empty_view(lack)
        else:
            reason = hint(f"The outlined weights give the scores. {snapshot.component.reason}")
        is_by_hand = any(snapshot.settings[name] is not None for name in _VECTOR_SETTINGS)
        return reason, is_by_hand, [figure.compute(snapshot, view) for figure in self._figures]

    def draw(self, record: tuple[str, bool, list[Any]]) -> None:
        reason, is_by_hand, records = record
        self._reason.write(reason)
        self._auto.visible = is_by_hand
        for figure, own_record in zip(self._figures, records, strict=True):
            figure.layout.visible = not isinstance(own_record, Needs)
            figure.draw(own_record)
