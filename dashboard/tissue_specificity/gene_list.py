"""This module lists genes with their scores, for the study and for another cell type."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from ...analyses.tissue_specificity.genes import PROMOTERS
from ...analyses.tissue_specificity.stages import TissueSpecificitySnapshot
from ...analyses.tissue_specificity.tables import PREDICTIONS
from ...data.errors import counted
from ..components.html import Html, hint
from ..components.page import stack
from ..components.result_table import ResultTable, Rows
from .view import View
from .words import CLASSES, KINDS, WITHHELD

_COLUMNS = (
    "name",
    "score",
    "predicted",
    "label",
    "promoter_class",
    "expression",
    "entropy",
    "withheld",
)
_TITLES = {
    "name": "Gene",
    "predicted": "Predicted specific",
    "label": "Trained as",
    "promoter_class": "Promoter",
    "entropy": "Entropy (low is specific)",
    "withheld": "Why not predicted",
}
_TIPS = {
    "predicted": "Whether the score reaches the cut-off, with no reason to doubt it.",
    "label": "What the atlas or a list calls the gene. It is empty for all the other genes.",
    "promoter_class": "Whether a CpG island lies from 2 kb before to 500 bp after the start.",
    "expression": "The gene's level in the tissue, if the atlas has the gene.",
    "withheld": "Why a gene that reaches the cut-off is not predicted. It is not expressed, or has"
    " no signal, or its signal is out of the training genes' range, or its expression is unknown"
    " and its marks look silent, or the atlas does not have it twice as high here as elsewhere.",
}


def gene_table(
    name: str,
    meanings: Mapping[str, str],
    on_gene: Callable[[str], object] | None,
    extras: Sequence[Any],
) -> ResultTable:
    """Make a table of genes, for the record that `gene_rows` gives."""
    tips = dict(meanings) | _TIPS
    return ResultTable(name, _COLUMNS, on_gene, 12, _TITLES, tips=tips, extras=extras)


def gene_rows(genes: pd.DataFrame, **options: Any) -> Rows:
    """Return the rows of these genes, less the columns that say nothing."""
    hidden = [name for name in ("expression", "entropy") if genes[name].isna().all()]
    if (genes["withheld"] == "").all():
        hidden.append("withheld")
    classes = genes["promoter_class"].map(CLASSES)
    if (classes == CLASSES["all"]).all():
        hidden.append("promoter_class")
    return Rows(genes, hidden_columns=hidden, derived={"promoter_class": classes}, **options)


def describe_calls(genes: pd.DataFrame) -> str:
    """Say how many genes are predicted, and why others with as high a score are not."""
    text = f"The model predicts {counted(int(genes['predicted'].sum()), 'specific gene')} in all"
    counts = genes["withheld"].value_counts().drop("", errors="ignore")
    if counts.empty:
        return f"{text}."
    reasons = "; ".join(f"{count:,} {WITHHELD[str(reason)]}" for reason, count in counts.items())
    return f"{text}. It passes over {counts.sum():,} whose high score is in doubt: {reasons}."


class GeneList:
    """Shows the genes of the class on show, below a count of the predicted ones."""

    stage = ""

    def __init__(self, on_gene: Callable[[str], object], downloads: Sequence[Any]) -> None:
        self._calls = Html(css_classes=["calls"])
        self._table = gene_table("predictions", PREDICTIONS.columns, on_gene, downloads)
        self.layout = stack(self._calls, self._table.layout)

    @staticmethod
    def compute(snapshot: TissueSpecificitySnapshot, view: View) -> tuple[str, Rows]:
        genes = view.predictions
        is_in_class = (genes["promoter_class"] == view.promoter_class).to_numpy()
        text = f"{describe_calls(genes)} Click a gene to see why."
        if view.kind != snapshot.main_kind:
            text += (
                f" These scores come from {KINDS[view.kind].lower()}. The summary, sets and saved"
                f" results use {KINDS[snapshot.main_kind].lower()}."
            )
        note = ""
        if not is_in_class.all():
            note = f"Only {PROMOTERS[view.promoter_class]} are listed. A search finds the others."
        marked = snapshot.study.table["name"][view.gene_row] if view.has_gene else ""
        return text, gene_rows(genes, note=note, marked=marked, is_listed=is_in_class)

    def draw(self, record: tuple[str, Rows]) -> None:
        text, rows = record
        self._calls.write(hint(text))
        self._table.draw(rows)
