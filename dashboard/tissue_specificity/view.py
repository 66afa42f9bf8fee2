"""This module works out what the visitor is looking at, in the form that the figures take."""

from functools import cached_property
from typing import Any

import pandas as pd

from ...analyses.tissue_specificity.features import BASELINES
from ...analyses.tissue_specificity.genes import PROMOTERS
from ...analyses.tissue_specificity.scoring import importance_table
from ...analyses.tissue_specificity.stages import TissueSpecificitySnapshot
from ..components.fields import Menu


class View:
    """A View holds the visitor's choices for one drawing, and the results that exist so far."""

    def __init__(self, snapshot: TissueSpecificitySnapshot, params: Any) -> None:
        self._snapshot = snapshot
        self._wait: bool = params.wait
        self.mark: str = params.mark
        self.length: str = params.length
        self._chosen_row = _gene_row(snapshot, params.gene)
        self.has_gene = self._chosen_row is not None
        # The page turns to the class of the chosen gene, so that all of its parts agree.
        wanted = params.promoter_class
        if self._chosen_row is not None:
            wanted = snapshot.study.table["promoter_class"][self._chosen_row]
        usable = [cohort.name for cohort in snapshot.cohorts.usable]
        self.classes = Menu.of_one(usable or snapshot.study.classes, wanted)
        self.kinds = Menu.of_one([k for k in snapshot.kinds if k not in BASELINES], params.kind)
        self.promoter_class: str = self.classes.chosen
        self.kind: str = self.kinds.chosen
        self.all_trials = snapshot.trials if params.wait else snapshot.trials_so_far()[0]
        self.trials = [each for each in self.all_trials if each.cohort.name == self.promoter_class]

    @classmethod
    def of(cls, snapshot: TissueSpecificitySnapshot, view: Any) -> "View":
        """Return the View for the page's params, unless `view` is one already."""
        return view if isinstance(view, cls) else cls(snapshot, view)

    @cached_property
    def of_kind(self) -> TissueSpecificitySnapshot:
        """Return a snapshot whose predictions come from the chosen kind of features."""
        if self.kind == self._snapshot.main_kind:
            return self._snapshot
        return self._snapshot.with_settings(features=(self.kind,))

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Return the predictions, indexed by the genes' rows."""
        return self.of_kind.predictions_from(self.all_trials)

    @cached_property
    def importance(self) -> pd.DataFrame:
        """Return the importance of the features in the chosen class and kind."""
        trials = [trial for trial in self.trials if trial.kind == self.kind]
        table = importance_table(trials, self._snapshot.saved_models)
        return table.loc[table["promoter_class"].isin([self.promoter_class, "all"])]

    @property
    def marks_by_gain(self) -> pd.Series:
        return self.importance.groupby("mark")["gain"].sum().sort_values(ascending=False)

    @property
    def gene_row(self) -> int:
        """Return the row of the chosen gene, or else of the first one that is listed."""
        if self._chosen_row is not None:
            return self._chosen_row
        return int(self.rows_of_class(self.predictions).index[0])

    def is_ready(self, stage: str, *arguments: Any) -> bool:
        """Tell whether a slow stage may be read."""
        return self._wait or self._snapshot.is_computed(stage, *arguments)

    def rows_of_class(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.loc[table["promoter_class"] == self.promoter_class]

    def titled(self, title: str) -> str:
        """Add the class of promoters to a title, if there are several."""
        if self.promoter_class == "all":
            return title
        return f"{title}, for {PROMOTERS[self.promoter_class]}"


def _gene_row(snapshot: TissueSpecificitySnapshot, gene: str) -> int | None:
    """Return the row of a gene, which may be given by its name or its id."""
    if not gene:
        return None
    genes = snapshot.study.table
    rows = genes.index[(genes[["name", "gene"]] == gene).any(axis=1)]
    return int(rows[0]) if len(rows) else None
