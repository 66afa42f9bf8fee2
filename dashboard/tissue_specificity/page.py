"""This module lays out the tissue specificity page, and keeps it in step with the settings."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import panel_material_ui as mui
import param

from ...analyses.tissue_specificity.analysis import TissueSpecificity
from ...analyses.tissue_specificity.features import BASELINES
from ...analyses.tissue_specificity.scoring import importance_table, performance_table
from ...analyses.tissue_specificity.stages import TissueSpecificitySnapshot
from ...data.export.text import to_tsv
from ..components.controls import FIELD, Field
from ..components.downloads import download
from ..components.html import Html, heading, hint
from ..components.live import Job, Updates
from ..components.page import Page, columns, stack
from ..components.result_table import ResultTable
from . import figures
from .headline import Headline
from .view import View, describe_calls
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
}
_COLUMNS = ("name", "label", "entropy", "expression", "score", "predicted", "withheld")


class TissueSpecificityPage(Page[TissueSpecificity]):
    """Shows the labels, the performance and the predictions, while the replicates stream in."""

    promoter_class = param.String("")
    kind = param.String("", doc="The features behind the confusion matrix and the importance.")
    mark = param.String("")
    gene = param.String("", doc="The name or id of the gene that is explained.")
    figure = param.String(doc="The open tab of figures.")

    def __init__(self, analysis: TissueSpecificity) -> None:
        super().__init__(analysis)
        # For each download, a function that makes its table from the replicates on show.
        self._table_makers: dict[str, Callable[[], pd.DataFrame]] = {}
        downloads = [
            download(name.capitalize(), f"{name}.tsv", partial(self._table_text, name))
            for name in ("performance", "importance")
        ]
        downloads.append(download("Model", "models.json", lambda: self._shown.model_text()))
        self._shown = analysis.snapshot()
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
            "Transfer": figures.Transfer(),
        }
        self._class_field = Field(
            mui.Select(label="Promoters", **FIELD), partial(setattr, self, "promoter_class")
        )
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
        tabs = self.tabs("figure", {name: tab.layout for name, tab in self._figures.items()})
        genes = stack(self._table.layout, self._calls)
        self.main.extend([self._headline.layout, columns((genes, 540), (tabs, 520))])
        live = self.follow(self._plan, ["promoter_class", "kind", "mark", "gene", "figure"])
        self._replicates_job = self.background("wave", live)
        self._gene_tracks_job = self.background("gene_tracks", live)
        self._figure_jobs = {
            name: self.background(tab.stage, live)
            for name, tab in self._figures.items()
            if hasattr(tab, "stage")
        }

    def _table_text(self, name: str) -> str:
        return to_tsv(self._table_makers[name]())

    def _explain_gene(self, gene: str) -> None:
        self.param.update(gene=gene, figure="Why")

    def _show_profile(self, mark: str) -> None:
        self.param.update(mark=mark, figure="Profiles")

    @property
    def pick(self) -> str:
        return self._class_field.widget.value or ""

    def _plan(self) -> Job:
        return partial(self._updates, self.analysis.snapshot(), self.looking_at())

    def _updates(self, snapshot: TissueSpecificitySnapshot, chosen: Any) -> Updates:
        """Compute all that is in sight, and yield the changes that draw it.

        `chosen` has the values of this page's params.
        """
        for name, background in self._figure_jobs.items():
            yield from background.updates(snapshot, chosen.figure == name)
        snapshot.check_labels()  # so that such a fault shows before the tracks are read
        trials, next_wave = snapshot.trials_so_far()
        yield from self._replicates_job.updates(snapshot, next_wave is not None, next_wave)
        yield from self.summary(snapshot)

        classes = [cohort.name for cohort in snapshot.cohorts.usable] or snapshot.study.classes
        kinds = [kind for kind in snapshot.kinds if kind not in BASELINES]
        promoter_class = chosen.promoter_class if chosen.promoter_class in classes else classes[0]
        view = View(
            promoter_class=promoter_class,
            kind=chosen.kind if chosen.kind in kinds else kinds[0],
            mark=chosen.mark,
            gene=chosen.gene,
            trials=[trial for trial in trials if trial.cohort.name == promoter_class],
            predictions=snapshot.predictions_from(trials),
        )
        yield partial(self._class_field.show, options=classes, value=view.promoter_class)
        yield partial(self._kind_field.show, options=kinds, value=view.kind)

        gene_row = view.gene_row
        needs_tracks = chosen.figure == "Why" and gene_row is not None
        yield from self._gene_tracks_job.updates(snapshot, needs_tracks, gene_row)
        yield partial(self._mark_sets.write, hint(_describe_mark_sets(snapshot.mark_sets)))
        table_makers = {
            "performance": partial(performance_table, trials, snapshot.threshold),
            "importance": partial(importance_table, trials, snapshot.saved_models),
        }
        yield partial(setattr, self, "_table_makers", table_makers)
        yield partial(setattr, self, "_shown", snapshot)
        yield partial(self._calls.write, hint(describe_calls(view.predictions)))
        yield from self._headline.updates(snapshot, view)
        yield partial(self._table.show, view.predictions, "Click a gene to see why.")
        yield partial(self._table.mark, view.gene)
        yield from self._figures[chosen.figure].updates(snapshot, view)


def _describe_mark_sets(mark_sets: pd.DataFrame) -> str:
    """List each set's marks in a sentence, those with the most variance first."""
    marks_by_set = mark_sets.sort_values("variance", ascending=False).groupby("set")["mark"]
    return " ".join(f"Set {name}: {', '.join(marks)}." for name, marks in marks_by_set)
