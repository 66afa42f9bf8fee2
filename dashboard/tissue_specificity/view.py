"""This module holds what the visitor is looking at, in the form that the page's plots take."""

from dataclasses import dataclass

import pandas as pd

from ...analyses.tissue_specificity.calls import REASONS
from ...analyses.tissue_specificity.scoring import Trial
from ...analyses.tissue_specificity.stages import TissueSpecificitySnapshot


@dataclass(frozen=True)
class View:
    """A View holds the visitor's choices for one drawing, and the results that exist so far."""

    promoter_class: str
    kind: str  # of features
    mark: str
    gene_row: int | None
    of_kind: TissueSpecificitySnapshot  # one whose predictions come from this kind of features
    trials: list[Trial]  # those of this promoter class
    predictions: pd.DataFrame  # indexed by the genes' rows

    def rows_of_class(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.loc[table["promoter_class"] == self.promoter_class]


def gene_row(snapshot: TissueSpecificitySnapshot, gene: str) -> int | None:
    """Return the row of a gene, which may be given by its name or its id."""
    if not gene:
        return None
    genes = snapshot.study.table
    rows = genes.index[(genes[["name", "gene"]] == gene).any(axis=1)]
    return int(rows[0]) if len(rows) else None


def describe_calls(genes: pd.DataFrame) -> str:
    """Say how many genes are predicted, and why others with as high a score are not."""
    text = f"{genes['predicted'].sum():,} predicted."
    counts = genes["withheld"].value_counts()
    reasons = [f"{counts[name]:,} {words}" for name, words in REASONS.items() if name in counts]
    if reasons:
        text += f" Withheld despite their score: {'; '.join(reasons)}."
    return text
