"""These parts show how well each model tells specific from housekeeping genes."""

from typing import Any, NamedTuple

import holoviews as hv
import numpy as np
import pandas as pd

from ...analyses.tissue_specificity.scoring import performance_table, rates
from ...analyses.tissue_specificity.stages import TissueSpecificitySnapshot
from ...analyses.tissue_specificity.tables import PERFORMANCE
from ..components.colours import GREY, RED
from ..components.figure import Figure, finished
from ..components.frame import LEGEND, Needs
from ..components.html import card_title, hint, number_text, p_text, table, tipped
from ..components.plot import Plot, put, source
from ..components.report_table import leading_table
from .tab import HEIGHT, Words
from .view import View
from .words import CLASSES, KIND_COLOURS, KINDS, MEASURES

_NO_TEST = Needs("This view needs enough specific and housekeeping genes, from an atlas or lists.")
_CUT_OFF = "At the score cut-off"
_FOUND = "Specific genes found (sensitivity)"
_SCORES_TITLE = "How well each model tells the two kinds of genes apart"
_MODEL_MEANING = "What the model is given to tell the genes apart."
_P_TITLE = "p against the control"
_P_MEANING = (
    "The one-sided p that the AUC is above that of the marks 50 kb away. The gene body must beat"
    " gene length too."
)


class Curves(NamedTuple):
    """Curves holds each kind of features' curve, and the rates at the score cut-off."""

    by_kind: dict[str, pd.DataFrame]
    sensitivity: float
    false_rate: float
    ppv: float
    title: str


def _confusion(snapshot: TissueSpecificitySnapshot, view: View) -> np.ndarray:
    """Return the chosen model's mean counts TP, FN, FP and TN."""
    (trial,) = [trial for trial in view.trials if trial.kind == view.kind]
    return trial.confusion(snapshot.threshold).mean(axis=0)


def _curves(snapshot: TissueSpecificitySnapshot, view: View, title: str) -> Curves | Needs:
    if not view.trials:
        return _NO_TEST
    true_positives, false_negatives, false_positives, true_negatives = _confusion(snapshot, view)
    sensitivity, ppv, _ = rates(true_positives, false_negatives, false_positives)
    false_rate = false_positives / max(false_positives + true_negatives, 1)
    by_kind = {trial.kind: trial.curve() for trial in view.trials}
    return Curves(by_kind, float(sensitivity), false_rate, float(ppv), view.titled(title))


class Roc(Plot):
    """Plots each model's ROC curve, with a dot that follows the score cut-off."""

    help = (
        "Each curve is one model, tested on genes that it never saw, as the score cut-off goes from"
        " 1 down to 0. A good model bends to the top left, and guessing follows the dashed"
        " diagonal. The AUC is the area under the curve."
    )

    def __init__(self) -> None:
        x = "Housekeeping genes wrongly called (share)"
        super().__init__(
            "ROC curves", x, _FOUND, HEIGHT, x_range=(0, 1), y_range=(0, 1.02), tools=""
        )
        plot = self.figure
        plot.line([0, 1], [0, 1], color=GREY, line_dash="dashed", alpha=0.6)
        self._lines = source("xs", "ys", "colour", "width")
        plot.multi_line("xs", "ys", color="colour", line_width="width", source=self._lines)
        self._dot = source("x", "y")
        plot.scatter("x", "y", size=11, color=RED, line_color="white", source=self._dot)
        colours = {KINDS[kind]: colour for kind, colour in KIND_COLOURS.items()}
        self._key = self.add_key(colours | {_CUT_OFF: RED}, "right")
        plot.legend.update(padding=10, margin=6)

    @staticmethod
    def compute(snapshot: TissueSpecificitySnapshot, view: Any) -> Curves | Needs:
        return _curves(snapshot, View.of(snapshot, view), "ROC curves")

    def draw(self, record: Curves | Needs) -> None:
        if isinstance(record, Needs):
            self.show(record)
            return
        curves = record.by_kind
        self.figure.title.text = record.title
        lines = {
            "xs": [curve["false_rate"].to_numpy(np.float32) for curve in curves.values()],
            "ys": [curve["sensitivity"].to_numpy(np.float32) for curve in curves.values()],
            "colour": [KIND_COLOURS[kind] for kind in curves],
            "width": [2.5 if kind in ("promoter", "body", "table") else 1.5 for kind in curves],
        }
        put(self._lines, lines)
        put(self._dot, {"x": [record.false_rate], "y": [record.sensitivity]})
        for kind, label in KINDS.items():
            self._key[label].visible = kind in curves
        self.show(self.figure)


class Scores(Words):
    """Tabulates each model's performance, and says what the measures mean."""

    @staticmethod
    def compute(snapshot: TissueSpecificitySnapshot, view: View) -> str:
        if not view.trials:
            return _describe_model(snapshot, view)
        rows = []
        for record in performance_table(view.trials, snapshot.threshold).to_dict("records"):
            kind = record["features"]
            cells = [f'<span style="color:{KIND_COLOURS[kind]}">■</span> {KINDS[kind]}']
            for measure in MEASURES:
                spread = number_text(record[f"{measure}_sd"])
                cells.append(f"{record[measure]:.2f} <span class='muted'>± {spread}</span>")
            is_control = kind in ("control", "length", "expression")
            p = (
                "<span class='muted'>a control</span>"
                if is_control
                else p_text(record["p_baseline"])
            )
            rows.append([*cells, p])
        header = [
            tipped("Model", _MODEL_MEANING),
            *(tipped(title, PERFORMANCE.columns[name]) for name, title in MEASURES.items()),
            tipped(_P_TITLE, _P_MEANING),
        ]
        return (
            card_title(_SCORES_TITLE)
            + table(header, rows, "keyed")
            + "<p><b>AUC</b> is the chance that a specific gene scores above a housekeeping gene."
            "<br><b>Sensitivity</b> is the share of the specific genes that reach the cut-off."
            "<br><b>PPV</b>, the positive predictive value, is the share of the genes that reach it"
            " which are specific, when both kinds are equally common.</p>"
            + _describe_model(snapshot, view)
        )


def reported_performance(snapshot: TissueSpecificitySnapshot) -> str:
    """Write each model's performance for a report."""
    rows = snapshot.performance
    rows = rows.assign(
        features=rows["features"].map(KINDS), promoter_class=rows["promoter_class"].map(CLASSES)
    )
    titles = {"features": "Model", "promoter_class": "Promoter", **MEASURES, "p_baseline": _P_TITLE}
    meanings = dict(PERFORMANCE.columns) | {
        "features": _MODEL_MEANING,
        "promoter_class": "The class of promoter that the model is for.",
        "p_baseline": _P_MEANING,
    }
    return leading_table(_SCORES_TITLE, rows, titles, meanings, dict.fromkeys(MEASURES, ".2f"))


def _describe_model(snapshot: TissueSpecificitySnapshot, view: View) -> str:
    """Say which marks the model uses, and on which genes it was tested."""
    models = snapshot.saved_models
    if models is None:
        if not view.trials:
            return ""
        return hint(
            "Each number is a mean ± SD over repeated tests on genes left out of training."
            f" The models use {', '.join(snapshot.used_marks)}."
        )
    text = (
        f"The saved model {snapshot.model.short_name} is in use. It takes"
        f" {KINDS[models.kind].lower()}: {', '.join(models.marks)}."
    )
    if view.trials:
        return hint(
            f"{text} These are its scores on this study's labelled genes. They test it only if it"
            " was trained on other tracks or other genes."
        )
    return hint(f"{text} To see how well it does, label these genes by an atlas or by two lists.")


class Precision(Figure[Curves]):
    """Plots the share of right calls against the share of the specific genes that are found."""

    help = (
        "A higher score cut-off moves the dot to the left: fewer specific genes are found, and more"
        " of the calls are right. Guessing gives a PPV of 0.5."
    )

    @staticmethod
    def compute(snapshot: TissueSpecificitySnapshot, view: Any) -> Curves | Needs:
        return _curves(snapshot, View.of(snapshot, view), "Precision and recall")

    @staticmethod
    def plot(record: Curves) -> Any:
        layers = [
            hv.Curve(curve, "sensitivity", "ppv", label=KINDS[kind]).opts(
                color=KIND_COLOURS[kind], line_width=2
            )
            for kind, curve in record.by_kind.items()
        ]
        dot = hv.Scatter([(record.sensitivity, record.ppv)], "sensitivity", "ppv", label=_CUT_OFF)
        return finished(
            [*layers, dot.opts(color=RED, size=10)],
            record.title,
            _FOUND,
            "Calls that are right (PPV)",
            xlim=(0, 1.04),  # which keeps the curves clear of the legend
            ylim=(0, 1.02),
            legend_position="right",
            legend_opts=LEGEND | {"orientation": "vertical", "spacing": 3, "padding": 12},
        )


class Confusion(Words):
    """Counts the right and the wrong calls at the score cut-off."""

    @staticmethod
    def compute(snapshot: TissueSpecificitySnapshot, view: View) -> str:
        if not view.trials:
            return ""
        cells = [f"{count:,.0f}" for count in _confusion(snapshot, view)]
        header = [
            tipped("The gene is", "The gene's label, from the atlas or from a list."),
            tipped("Called specific", "Genes whose score reaches the cut-off."),
            tipped("Not called", "Genes whose score is below the cut-off."),
        ]
        return (
            card_title(f"Calls at a score cut-off of {snapshot.threshold:g}")
            + table(header, [["Specific", *cells[:2]], ["Housekeeping", *cells[2:]]])
            + hint(
                f"These are the mean counts in one test of the model of {KINDS[view.kind].lower()},"
                " on equal numbers of both kinds of genes."
            )
        )
