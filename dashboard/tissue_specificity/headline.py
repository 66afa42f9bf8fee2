"""This module draws what is always on show: the labels, the curves, and the table of scores."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...analyses.tissue_specificity.labels import HOUSEKEEPING, SPECIFIC, UNLABELLED
from ...analyses.tissue_specificity.scoring import performance_table, rates
from ...analyses.tissue_specificity.stages import TissueSpecificitySnapshot
from ..components.chart import Across, Chart, ChartData, Line, Points
from ..components.colours import BLUE, GREEN, GREY, ORANGE, PINK, RED, SKY
from ..components.html import Html, hint, number_text, p_text, table
from ..components.page import columns, stack
from .view import View

KIND_COLOURS = {
    "promoter": BLUE,
    "table": BLUE,
    "body": GREEN,
    "control": GREY,
    "length": SKY,
    "expression": PINK,
}
GROUP_COLOURS = {"specific": ORANGE, "housekeeping": BLUE, "highly expressed": GREY}
MEASURE_TITLES = {"sensitivity": "Sensitivity", "ppv": "PPV", "f_score": "F", "auc": "AUC"}
_MOST_UNLABELLED = 2500  # points in the plot of labels


class HeadlineData(NamedTuple):
    """HeadlineData holds the three plots, and the markup below them."""

    has_atlas: bool
    has_trials: bool
    labels: ChartData
    roc: ChartData
    precision: ChartData
    scores: str
    confusion: str
    model: str


class Headline:
    """Shows the genes' labels, and how well each kind of features predicts them in one class."""

    def __init__(self, on_gene: Callable[[str], object]) -> None:
        self._labels = Chart(
            "Labels", "Entropy H (bits)", "Q in the tissue (bits)", 260, "top_left"
        )
        self._labels.on_pick(self._labels.points, "name", on_gene)
        unit_square = {"x_range": (0, 1), "y_range": (0, 1.02), "tools": ""}
        self._roc = Chart(
            "ROC", "False positive rate", "Sensitivity", 260, "bottom_right", **unit_square
        )
        self._precision = Chart("Precision and recall", "Sensitivity", "PPV", 260, **unit_square)
        self._scores = Html(css_classes=["scores"])
        self._confusion = Html(css_classes=["confusion"])
        self._model = Html(css_classes=["model-in-use"], margin=(0, 0, 8, 0))
        plots = columns(
            (self._labels.pane, 290), (self._roc.pane, 210), (self._precision.pane, 190)
        )
        self.layout = stack(
            plots, columns((self._scores, 480), (self._confusion, 200)), self._model
        )

    @staticmethod
    def compute(snapshot: TissueSpecificitySnapshot, view: View) -> HeadlineData:
        roc = [Line([0, 1], [0, 1], "#8884")]  # the diagonal of chance
        precision = []
        confusion = np.zeros(4)
        for trial in view.trials:
            curve = trial.curve()
            colour = KIND_COLOURS[trial.kind]
            roc.append(Line(curve["false_rate"], curve["sensitivity"], colour, trial.kind))
            precision.append(Line(curve["sensitivity"], curve["ppv"], colour))
            if trial.kind == view.kind:
                confusion = trial.confusion(snapshot.threshold).mean(axis=0)
        true_positives, false_negatives, false_positives, true_negatives = confusion
        sensitivity, ppv, _ = rates(true_positives, false_negatives, false_positives)
        false_rate = false_positives / max(false_positives + true_negatives, 1)
        return HeadlineData(
            bool(snapshot.atlas),
            bool(view.trials),
            ChartData(_label_layers(snapshot)),
            ChartData([*roc, Points(false_rate, sensitivity, RED, size=10)]),
            ChartData([*precision, Points(sensitivity, ppv, RED, size=10)]),
            _performance_html(performance_table(view.trials, snapshot.threshold)),
            _confusion_html(confusion, view.kind),
            _describe_model(snapshot, view),
        )

    def draw(self, data: HeadlineData) -> None:
        self._labels.pane.visible = data.has_atlas
        for part in (self._roc.pane, self._precision.pane, self._scores, self._confusion):
            part.visible = data.has_trials
        self._labels.draw(data.labels)
        self._roc.draw(data.roc)
        self._precision.draw(data.precision)
        self._scores.write(data.scores)
        self._confusion.write(data.confusion)
        self._model.write(data.model)


def _describe_model(snapshot: TissueSpecificitySnapshot, view: View) -> str:
    """Say what the scores are of, if that is a saved model."""
    models = snapshot.saved_models
    if models is None:
        return ""
    text = (
        f"The saved model {snapshot.model.short_name} is in use, on the {models.kind} features of"
        f" {', '.join(models.marks)}."
    )
    if view.trials:
        return hint(
            f"{text} These are its scores on this study's labelled genes. They test it only if it"
            " was trained on other tracks or other genes."
        )
    return hint(f"{text} To see how well it does, label these genes by an atlas or by two lists.")


def _label_layers(snapshot: TissueSpecificitySnapshot) -> list[Points | Across]:
    """Plot the genes by entropy and Q, with a line at the edge of each label's genes."""
    label = snapshot.labelled.label
    names = snapshot.study.table["name"].to_numpy()
    entropy, q = snapshot.measures["entropy"], snapshot.measures["q"]

    def points(rows: np.ndarray, colour: str, legend: str, size: float) -> Points:
        return Points(
            entropy.to_numpy()[rows], q.to_numpy()[rows], colour, legend, names[rows], size
        )

    measured = np.flatnonzero(np.isfinite(q))
    thinned = measured[:: len(measured) // _MOST_UNLABELLED + 1]
    layers: list[Points | Across] = [points(thinned[label[thinned] == UNLABELLED], GREY, "", 2.5)]
    for code, group in ((SPECIFIC, "specific"), (HOUSEKEEPING, "housekeeping")):
        layers.append(points(np.flatnonzero(label == code), GROUP_COLOURS[group], group, 4))
    layers.append(Across(y=q[label == SPECIFIC].max(), colour=ORANGE))
    layers.append(Across(x=entropy[label == HOUSEKEEPING].min(), colour=BLUE))
    return layers


def _confusion_html(confusion: np.ndarray, kind: str) -> str:
    """Lay out the counts TP, FN, FP and TN as a table of two rows."""
    cells = [f"{count:,.0f}" for count in confusion]
    rows = [["Specific", *cells[:2]], ["Housekeeping", *cells[2:]]]
    return table([f"{kind.capitalize()}, a replicate", "Called", "Not"], rows)


def _performance_html(performance: pd.DataFrame) -> str:
    rows = []
    for record in performance.to_dict("records"):
        kind = record["features"]
        cells = [f'<span style="color:{KIND_COLOURS[kind]}">■</span> {kind}']
        for measure in MEASURE_TITLES:
            spread = number_text(record[f"{measure}_sd"])
            cells.append(f"{record[measure]:.2f} <span class='muted'>± {spread}</span>")
        rows.append([*cells, p_text(record["p_baseline"])])
    title = "Saved model" if (performance["model"] == "saved").any() else "Cross-validated"
    return table([f"{title}, ± SD", *MEASURE_TITLES.values(), "p vs baseline"], rows)
