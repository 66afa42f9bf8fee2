"""The plots that are always on show: the labels, the curves, and the kinds of features."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from ...analyses.tissue_specificity.labels import HOUSEKEEPING, SPECIFIC, UNLABELLED
from ...analyses.tissue_specificity.scoring import Trial, rates
from ...analyses.tissue_specificity.stages import TissueSpecificitySnapshot
from ..components.chart import Across, Chart, Line, Points
from ..components.colours import BLUE, GREEN, GREY, ORANGE, PINK, RED
from ..components.html import Html, number_text, table
from ..components.live import Updates
from ..components.page import columns, stack

KIND_COLOURS = {"promoter": BLUE, "table": BLUE, "body": GREEN, "control": GREY, "expression": PINK}
GROUP_COLOURS = {"specific": ORANGE, "housekeeping": BLUE, "highly expressed": GREY}
_MOST_OTHERS = 2500


class Headline:
    def __init__(self, on_gene: Callable[[str], object]) -> None:
        self._labels = Chart(
            "Labels", "Entropy H (bits)", "Q in the tissue (bits)", 260, "top_left"
        )
        self._labels.on_pick(self._labels.points, "name", on_gene)
        unit = {"x_range": (0, 1), "y_range": (0, 1.02), "tools": ""}
        self._roc = Chart("ROC", "False positive rate", "Sensitivity", 260, "bottom_right", **unit)
        self._precision = Chart("Precision and recall", "Sensitivity", "PPV", 260, **unit)
        self._scores, self._confusion = (
            Html(css_classes=["scores"]),
            Html(css_classes=["confusion"]),
        )
        plots = columns(
            (self._labels.pane, 290), (self._roc.pane, 210), (self._precision.pane, 190)
        )
        self.layout = stack(plots, columns((self._scores, 480), (self._confusion, 200)))

    def updates(
        self,
        snapshot: TissueSpecificitySnapshot,
        trials: Sequence[Trial],
        kind: str,
        performance: pd.DataFrame,
    ) -> Updates:
        """`trials` and `performance` are those of one promoter class."""
        yield partial(self._labels.show, _label_layers(snapshot))
        roc, precision = [Line([0, 1], [0, 1], "#8884")], []
        counts = np.zeros(4)
        for trial in trials:
            curve, colour = trial.curve(), KIND_COLOURS[trial.kind]
            roc.append(Line(curve["false_rate"], curve["sensitivity"], colour, trial.kind))
            precision.append(Line(curve["sensitivity"], curve["ppv"], colour))
            counts = (
                trial.confusion(snapshot.threshold).mean(axis=0) if trial.kind == kind else counts
            )
        sensitivity, ppv, _ = rates(*counts[:3])
        false_rate = counts[2] / max(counts[2:].sum(), 1)
        yield partial(self._roc.show, [*roc, Points(false_rate, sensitivity, RED, size=10)])
        yield partial(self._precision.show, [*precision, Points(sensitivity, ppv, RED, size=10)])
        cells = [f"{count:,.0f}" for count in counts]
        rows = [["Specific", *cells[:2]], ["Housekeeping", *cells[2:]]]
        yield partial(
            self._confusion.write,
            table([f"{kind.capitalize()}, a replicate", "Called", "Not"], rows),
        )
        yield partial(self._scores.write, _scores(performance))


def _label_layers(snapshot: TissueSpecificitySnapshot) -> list:
    measures, label, names = (
        snapshot.measures,
        snapshot.labelled.label,
        snapshot.study.table["name"].to_numpy(),
    )
    x, y, layers = measures["entropy"].to_numpy(), measures["q"].to_numpy(), []
    others = np.flatnonzero(np.isfinite(y))
    others = others[:: len(others) // _MOST_OTHERS + 1]
    for rows, name in (
        (others[label[others] == UNLABELLED], ""),
        (np.flatnonzero(label == SPECIFIC), "specific"),
        (np.flatnonzero(label == HOUSEKEEPING), "housekeeping"),
    ):
        layers.append(
            Points(
                x[rows],
                y[rows],
                GROUP_COLOURS.get(name, GREY),
                name,
                names[rows],
                4 if name else 2.5,
            )
        )
    layers.append(Across(y=measures["q"][label == SPECIFIC].max(), colour=ORANGE))
    return [*layers, Across(x=measures["entropy"][label == HOUSEKEEPING].min(), colour=BLUE)]


def _scores(performance: pd.DataFrame) -> str:
    measures = {"sensitivity": "Sensitivity", "ppv": "PPV", "f_score": "F", "auc": "AUC"}
    rows = [
        [
            f'<span style="color:{KIND_COLOURS[row["features"]]}">■</span> {row["features"]}',
            *(
                f"{row[name]:.2f} <span class='muted'>± {number_text(row[f'{name}_sd'])}</span>"
                for name in measures
            ),
        ]
        for row in performance.to_dict("records")
    ]
    return table(["Mean ± SD", *measures.values()], rows)
