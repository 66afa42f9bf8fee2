"""This module decides which genes are called specific, and why a high score may be withheld.

A model has seen only expressed genes, of two labels. It gives any other gene a score too, and a
silent gene's is often high, since housekeeping genes have the most of many marks. So is that
of many a gene that is neither specific nor housekeeping, which only an atlas can tell.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from .features import Features
from .genes import Genes
from .labels import LABELS, UNLABELLED, Labels
from .models import Models, log_odds, signal

NOT_EXPRESSED = "not expressed"
NO_SIGNAL = "no signal"
OUT_OF_RANGE = "out of range"
LOOKS_SILENT = "looks silent"
AS_HIGH_ELSEWHERE = "as high elsewhere"
_LEAST_FOLD = 2
# Each reason, as the end of a sentence about a gene.
REASONS = {
    NOT_EXPRESSED: "below `min_expression` in the atlas",
    NO_SIGNAL: "without signal in the model's marks",
    OUT_OF_RANGE: "far weaker or stronger than any training gene",
    LOOKS_SILENT: "of unknown expression, and marked like a silent gene",
    AS_HIGH_ELSEWHERE: "not twice as high here as in the atlas's other tissues",
}


def find_doubts(models: Models, genes: Genes, features: Features) -> np.ndarray:
    """Say for each gene how its marks are unlike the training genes', or "" if they are not."""
    doubts = np.full(len(genes.table), "", object)
    for model, rows in models.with_rows(genes):
        signals = signal(model.stumps, features, rows)
        lowest, highest = model.signal_range or (0, np.inf)
        doubts[rows[log_odds(model.silence, features, rows) > 0]] = LOOKS_SILENT
        doubts[rows[(signals < lowest) | (signals > highest)]] = OUT_OF_RANGE
        doubts[rows[signals == 0]] = NO_SIGNAL
    return doubts


def study_doubts(
    models: Models, genes: Genes, features_of: Callable[[str], Features]
) -> np.ndarray:
    return find_doubts(models, genes, features_of(models.kind))


def called_by_marks(genes: pd.DataFrame) -> pd.Series:
    """Mark the calls before the other tissues have a say, so that those can judge them fairly."""
    return genes["predicted"] | (genes["withheld"] == AS_HIGH_ELSEWHERE)


def gene_table(
    genes: Genes,
    measures: pd.DataFrame,
    labels: Labels,
    scores: np.ndarray,
    doubts: np.ndarray,
    threshold: float,
    min_expression: float,
) -> pd.DataFrame:
    """Tabulate each gene's label, score and call, with the predicted genes first."""
    expression = measures["expression"].to_numpy()
    is_labelled = labels.label != UNLABELLED
    reasons = doubts.copy()
    reasons[(doubts == LOOKS_SILENT) & (is_labelled | ~np.isnan(expression))] = ""
    reasons[(expression < min_expression) & ~is_labelled] = NOT_EXPRESSED
    reasons[(measures["fold"].to_numpy() < _LEAST_FOLD) & (reasons == "")] = AS_HIGH_ELSEWHERE
    is_high = scores >= threshold
    table = genes.table[["gene", "name", "promoter_class"]].join(measures)
    table = table.assign(
        label=LABELS[labels.label],
        score=scores,
        predicted=is_high & (reasons == ""),
        withheld=np.where(is_high, reasons, ""),
    )
    return table.sort_values(["predicted", "score"], ascending=False, kind="stable")
