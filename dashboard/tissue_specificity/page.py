"""This module lays out the tissue specificity page, and keeps it in step with the settings."""

from functools import partial
from typing import Any, NamedTuple

import pandas as pd
import panel_material_ui as mui
import param

from ...analyses.core.track_analysis import BAM_SETTINGS
from ...analyses.tissue_specificity.analysis import TissueSpecificity
from ...analyses.tissue_specificity.features import BASELINES
from ...analyses.tissue_specificity.scoring import Trial, importance_table, performance_table
from ...analyses.tissue_specificity.stages import TissueSpecificitySnapshot
from ...data.export.text import to_tsv
from ..components.downloads import download
from ..components.fields import FIELD, Field, Menu
from ..components.html import Html, heading, hint
from ..components.page import Page, Stages, columns, stack
from ..components.result_table import ResultTable, Rows
from . import figures
from .headline import Headline, HeadlineData
from .transfer import Transfer
from .view import View, describe_calls, gene_row
from .why import Why

_FOLDED = {
    "Cut-offs": ("max_q", "min_entropy"),
    "Marks and transfer": (
        "features",
        "marks",
        "conditions",
        "transfer_conditions",
        "transfer_tissue",
    ),
    "Training": ("rounds", "shrinkage", "folds", "replicates", "seed"),
    "BAM files": BAM_SETTINGS,
}
_COLUMNS = ("name", "label", "entropy", "expression", "score", "predicted", "withheld")
_FIGURE_STAGES = [
    tab.stage for tab in (figures.Ablation, figures.Level, figures.AlongGenes, Transfer)
]
# For each slider, the settings that take its place. Of several that are set, the first counts.
_REPLACED_BY = {
    "n_specific": {"specific_genes": "the list", "max_q": "Largest Q"},
    "n_housekeeping": {"housekeeping_genes": "the list", "min_entropy": "Least entropy"},
}


class Record(NamedTuple):
    """A record holds all that the page of tissue specificity draws."""

    classes: Menu
    kinds: Menu
    mark_sets: str
    trials: tuple[Trial, ...]  # the replicates so far
    of_kind: TissueSpecificitySnapshot  # the one behind the table
    headline: HeadlineData
    table: Rows
    calls: str
    figure: Any  # that of the open tab


class TissueSpecificityPage(Page[TissueSpecificity]):
    """Shows the labels, the performance and the predictions, while the replicates stream in."""

    promoter_class = param.String("")
    kind = param.String("", doc="The features behind the table, Why and the importance.")
    mark = param.String("")
    gene = param.String("", doc="The name or id of the gene that is explained.")
    figure = param.String(doc="The open tab of figures.")

    def __init__(self, analysis: TissueSpecificity) -> None:
        super().__init__(analysis, ["wave", "gene_tracks", *_FIGURE_STAGES])
        self._trials: tuple[Trial, ...] = ()
        self._of_kind = self.shown
        downloads = [
            download("Performance", "performance.tsv", self._performance_text),
            download("Importance", "importance.tsv", self._importance_text),
            download("Model", "models.json", lambda: self._of_kind.model_text()),
        ]
        self._headline = Headline(self._explain_gene)
        self._table = ResultTable("predictions", _COLUMNS, self._explain_gene, 12, extras=downloads)
        self._calls = Html(css_classes=["calls"])
        set_mark = partial(setattr, self, "mark")
        self._figures: dict[str, Any] = {
            "Importance": figures.Importance(self._show_profile),
            "Profiles": figures.Profiles(set_mark),
            "Why": Why(),
            "Ablation": figures.Ablation(),
            "Level": figures.Level(),
            "Along genes": figures.AlongGenes(set_mark),
            "Transfer": Transfer(lambda: self.shown.model_text(is_transfer=True)),
        }
        self._class_field = Field(mui.Select(label="Promoters", **FIELD), self._choose_class)
        self._kind_field = Field(
            mui.Select(label="Features", **FIELD), partial(setattr, self, "kind")
        )
        self._mark_sets = Html(css_classes=["mark-sets"], margin=(0, 6))
        controls = self.controls
        self.sidebar.extend(
            [
                heading("Labels"),
                controls.field("tissue"),
                controls.slider("n_specific"),
                controls.slider("n_housekeeping"),
                controls.slider("min_expression"),
                controls.field("match_expression"),
                heading("Model"),
                controls.slider("threshold"),
                controls.field("mark_set"),
                self._mark_sets,
                controls.field("exclude"),
                heading("Show"),
                self._class_field.widget,
                self._kind_field.widget,
                controls.folded(_FOLDED),
            ]
        )
        for name, replacements in _REPLACED_BY.items():
            controls.disable_while_set(name, replacements)
        tabs = self.tabs("figure", {name: tab.layout for name, tab in self._figures.items()})
        genes = stack(self._table.layout, self._calls)
        self.main.extend([self._headline.layout, columns((genes, 540), (tabs, 520))])

    def _performance_text(self) -> str:
        return to_tsv(performance_table(self._trials, self.shown.threshold))

    def _importance_text(self) -> str:
        return to_tsv(importance_table(self._trials, self.shown.saved_models))

    def _choose_class(self, promoter_class: str) -> None:
        self.param.update(promoter_class=promoter_class, gene="")

    def _explain_gene(self, gene: str) -> None:
        self.param.update(gene=gene, figure="Why")

    def _show_profile(self, mark: str) -> None:
        self.param.update(mark=mark, figure="Profiles")

    @property
    def pick(self) -> str:
        return self._class_field.widget.value or ""

    def wanted_stages(self, snapshot: TissueSpecificitySnapshot, view: Any) -> Stages:
        snapshot.check_labels()  # so that such a fault shows before the tracks are read
        stages: dict[str, tuple[Any, ...]] = {}
        _, next_wave = snapshot.trials_so_far()
        if next_wave is not None:
            stages["wave"] = (next_wave,)
        if stage := getattr(self._figures[view.figure], "stage", None):
            stages[stage] = ()
        if view.figure == "Why" and (row := gene_row(snapshot, view.gene)) is not None:
            stages["gene_tracks"] = (row,)
        return stages

    def compute(self, snapshot: TissueSpecificitySnapshot, view: Any) -> Record:
        trials, _ = snapshot.trials_so_far()
        row = gene_row(snapshot, view.gene)
        # The page turns to the class of the chosen gene, so that Why and the rest agree.
        wanted = view.promoter_class if row is None else snapshot.study.table["promoter_class"][row]
        usable = [cohort.name for cohort in snapshot.cohorts.usable]
        classes = Menu.of_one(usable or snapshot.study.classes, wanted)
        kinds = Menu.of_one([kind for kind in snapshot.kinds if kind not in BASELINES], view.kind)
        of_kind = snapshot
        if kinds.chosen != snapshot.main_kind:
            of_kind = snapshot.with_settings(features=(kinds.chosen,))
        shown = View(
            promoter_class=classes.chosen,
            kind=kinds.chosen,
            mark=view.mark,
            gene_row=row,
            of_kind=of_kind,
            trials=[trial for trial in trials if trial.cohort.name == classes.chosen],
            predictions=of_kind.predictions_from(trials),
        )
        table, calls = _listed_genes(snapshot, shown, view.gene)
        return Record(
            classes,
            kinds,
            _describe_mark_sets(snapshot.mark_sets),
            trials,
            of_kind,
            self._headline.compute(snapshot, shown),
            table,
            calls,
            self._figures[view.figure].compute(snapshot, shown),
        )

    def draw(self, record: Record) -> None:
        self._trials = record.trials
        self._of_kind = record.of_kind
        self._class_field.draw(record.classes)
        self._kind_field.draw(record.kinds)
        self._mark_sets.write(hint(record.mark_sets))
        self._headline.draw(record.headline)
        self._table.draw(record.table)
        self._calls.write(hint(record.calls))
        self._figures[self.figure].draw(record.figure)


def _listed_genes(snapshot: TissueSpecificitySnapshot, view: View, gene: str) -> tuple[Rows, str]:
    """Return the table of the genes in the class on show, and a text on what it holds."""
    genes = view.predictions
    is_in_class = (genes["promoter_class"] == view.promoter_class).to_numpy()
    text = f"Click a gene to see why. Of all genes, {describe_calls(genes)}"
    if not is_in_class.all():
        text += f" Only {view.promoter_class} promoters are listed; a search finds the others too."
    if view.kind != snapshot.main_kind:
        text += (
            f" These scores come from the {view.kind} features. The count at the top, sets and"
            f" saved results use the {snapshot.main_kind} features."
        )
    return Rows(genes, marked=gene, is_listed=is_in_class), text


def _describe_mark_sets(mark_sets: pd.DataFrame) -> str:
    """List each set's marks in a sentence, those with the most variance first."""
    marks_by_set = mark_sets.sort_values("variance", ascending=False).groupby("set")["mark"]
    return " ".join(f"Set {name}: {', '.join(marks)}." for name, marks in marks_by_set)
