"""This module lays out the tissue specificity page, and keeps it in step with the settings."""

from functools import partial
from typing import Any, NamedTuple

import panel_material_ui as mui
import param

from ...analyses.core.track_analysis import BAM_SETTINGS
from ...analyses.tissue_specificity.analysis import TissueSpecificity
from ...analyses.tissue_specificity.scoring import Trial, importance_table, performance_table
from ...analyses.tissue_specificity.stages import TissueSpecificitySnapshot
from ...data.export.text import to_tsv
from ..components.downloads import download
from ..components.fields import FIELD, Field, Menu, explained, field_note
from ..components.html import heading
from ..components.page import Page, Stages, card
from . import accuracy, expression, marks, profiles, why
from .gene_list import GeneList
from .summary import summary
from .tab import HEIGHT, Tab
from .transfer import Transfer
from .view import View
from .words import CLASSES, KINDS

_FOLDED = {
    "Cut-offs for training genes": ("max_q", "min_entropy"),
    "Marks and tracks": ("features", "marks", "mark_set", "conditions"),
    "Another cell type": ("transfer_conditions", "transfer_tissue"),
    "Training": ("rounds", "shrinkage", "folds", "replicates", "seed"),
    "Settings for BAM files": BAM_SETTINGS,
}
_SLOW_STAGES = ("wave", "gene_tracks", "ablated", "by_chance", "body_contrast", Transfer.stage)
_ONE_GENE = "One gene"
_MARK_SETS = {"all": "All marks", "I": "The most variable (I)", "II": "The least variable (II)"}
_SLIDER_NOTES = {
    "n_specific": "How many to take, of those most confined to this tissue.",
    "n_housekeeping": "How many to take, of those most even over all tissues.",
    "min_expression": "In this tissue, in the atlas's units. A gene below it is passed over.",
    "threshold": "Genes that score this much are predicted to be specific.",
}
# For each slider, the settings that take its place. Of several that are set, the first counts.
_REPLACED_BY = {
    "n_specific": {"specific_genes": "the list", "max_q": "Largest Q"},
    "n_housekeeping": {"housekeeping_genes": "the list", "min_entropy": "Least entropy"},
}


class Record(NamedTuple):
    """A record holds all that the page of tissue specificity draws."""

    classes: Menu
    kinds: Menu
    trials: tuple[Trial, ...]  # the replicates so far
    of_kind: TissueSpecificitySnapshot  # the one behind the table
    figure: Any  # this and `listing` are those of the open tabs
    listing: Any


class TissueSpecificityPage(Page[TissueSpecificity]):
    """Shows one view of the models above the genes' scores, while the replicates stream in."""

    promoter_class = param.String("", doc="Empty means the first class that has a model.")
    kind = param.String("", doc="The features behind the table, one gene's score and the marks.")
    mark = param.String("", doc="Empty means the mark that the model relies on most.")
    length = param.Selector(objects=["all", "short", "medium", "long"], doc="Of the gene bodies.")
    gene = param.String("", doc="The name or id of the gene that is explained.")
    figure = param.String(doc="The open tab of figures.")
    listing = param.String(doc="The open tab of tables.")

    summary = staticmethod(summary)

    def __init__(self, analysis: TissueSpecificity) -> None:
        super().__init__(analysis, _SLOW_STAGES)
        self._trials: tuple[Trial, ...] = ()
        self._of_kind = self.shown
        downloads = [
            download("Performance", "performance.tsv", self._performance_text),
            download("Importance", "importance.tsv", self._importance_text),
            download("Model", "models.json", lambda: self._of_kind.model_text()),
        ]
        self._figures = self._make_figures()
        self._listings: dict[str, Any] = {
            "Genes and their scores": GeneList(self._explain_gene, downloads),
            "Predict in another cell type": Transfer(
                lambda: self.shown.model_text(is_transfer=True)
            ),
        }
        self._fill_sidebar()
        figures = self.tabs("figure", {name: tab.layout for name, tab in self._figures.items()})
        tables = self.tabs("listing", {name: tab.layout for name, tab in self._listings.items()})
        self.main.extend([card(figures, name="figures"), card(tables, name="genes")])

    def _make_figures(self) -> dict[str, Tab]:
        set_mark = partial(setattr, self, "mark")
        return {
            "Accuracy": Tab((accuracy.Roc(), 440), (accuracy.Scores("scores"), 470)),
            "Wrong calls": Tab(
                (accuracy.Precision(HEIGHT), 560), (accuracy.Confusion("confusion"), 320)
            ),
            "Key marks": Tab(
                (marks.MarkShares(HEIGHT, self._show_profile), 340),
                (marks.Positions(HEIGHT, self._show_profile_of_cell), 560),
            ),
            "Mark profiles": Tab(
                (profiles.Profile(HEIGHT), 480), (profiles.Correlations(set_mark), 440)
            ),
            "AUC without each mark": Tab(
                (marks.LeftOut(HEIGHT), 600), (marks.LeftOutWords("left-out"), 260), stage="ablated"
            ),
            "Marks along genes": Tab(
                (profiles.GeneBodies(HEIGHT), 640),
                (profiles.BodyMenus(set_mark, partial(setattr, self, "length")), 220),
                stage="body_contrast",
            ),
            "Training genes": Tab(
                (expression.Labels(HEIGHT, self._explain_gene), 600),
                (expression.LabelWords("labels"), 260),
            ),
            "Calls in other tissues": Tab(
                (expression.EntropyTest(), 400),
                (expression.Tissues(HEIGHT), 520),
                stage="by_chance",
            ),
            _ONE_GENE: Tab((why.GeneTracks(), 440), (why.Why("why"), 480)),
        }

    def _fill_sidebar(self) -> None:
        controls = self.controls
        controls.words |= {"mark_set": _MARK_SETS, "features": KINDS}
        self._class_field = Field(mui.Select(label="Promoters", **FIELD), self._choose_class)
        self._kind_field = Field(mui.Select(label="Model", **FIELD), partial(setattr, self, "kind"))
        *training, cut_off = (
            explained(controls.slider(name), note) for name, note in _SLIDER_NOTES.items()
        )
        self.sidebar.extend(
            [
                heading("Genes to learn from"),
                controls.field("tissue"),
                *training,
                controls.field("match_expression"),
                field_note("If on, both kinds of genes are taken at equal levels."),
                heading("Prediction"),
                cut_off,
                controls.field("exclude", placeholder="None", always_notched=True),
                heading("Model to show"),
                self._class_field.widget,
                self._kind_field.widget,
                field_note("Each kind of promoter has its own models."),
                controls.folded(_FOLDED),
            ]
        )
        for name, replacements in _REPLACED_BY.items():
            controls.disable_while_set(name, replacements)

    def _performance_text(self) -> str:
        return to_tsv(performance_table(self._trials, self.shown.threshold))

    def _importance_text(self) -> str:
        return to_tsv(importance_table(self._trials, self.shown.saved_models))

    def _choose_class(self, promoter_class: str) -> None:
        self.param.update(promoter_class=promoter_class, gene="")

    def _explain_gene(self, gene: str) -> None:
        self.param.update(gene=gene, figure=_ONE_GENE)

    def _show_profile(self, mark: str) -> None:
        self.param.update(mark=mark, figure="Mark profiles")

    def _show_profile_of_cell(self, cell_id: str) -> None:
        mark, _, _position = cell_id.rpartition(" at ")
        self._show_profile(mark)

    @property
    def pick(self) -> str:
        return self._class_field.widget.value or ""

    def wanted_stages(self, snapshot: TissueSpecificitySnapshot, view: Any) -> Stages:
        snapshot.check_labels()  # so that such a fault shows before the tracks are read
        stages: dict[str, tuple[Any, ...]] = {}
        _, next_wave = snapshot.trials_so_far()
        if next_wave is not None:
            stages["wave"] = (next_wave,)
        for tab in (self._figures[view.figure], self._listings[view.listing]):
            if tab.stage:
                stages[tab.stage] = ()
        if view.figure == _ONE_GENE:
            stages["gene_tracks"] = (View(snapshot, view).gene_row,)
        return stages

    def compute(self, snapshot: TissueSpecificitySnapshot, view: Any) -> Record:
        shown = View(snapshot, view)
        return Record(
            shown.classes,
            shown.kinds,
            shown.all_trials,
            shown.of_kind,
            self._figures[view.figure].compute(snapshot, shown),
            self._listings[view.listing].compute(snapshot, shown),
        )

    def draw(self, record: Record) -> None:
        self._trials = record.trials
        self._of_kind = record.of_kind
        for field, menu, words in (
            (self._class_field, record.classes, CLASSES),
            (self._kind_field, record.kinds, KINDS),
        ):
            field.show(options={words[name]: name for name in menu.options}, value=menu.chosen)
        self._figures[self.figure].draw(record.figure)
        self._listings[self.listing].draw(record.listing)
