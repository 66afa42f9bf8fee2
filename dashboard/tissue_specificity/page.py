"""The tissue specificity page."""

from functools import partial
from typing import Any

import panel_material_ui as mui
import param

from ...analyses.tissue_specificity.analysis import TissueSpecificity
from ...analyses.tissue_specificity.scoring import importance_table, performance_table
from ...analyses.tissue_specificity.stages import TissueSpecificitySnapshot
from ...data.export.text import to_tsv
from ..components.controls import FIELD, Field
from ..components.downloads import download
from ..components.html import Html, heading, hint
from ..components.live import Job, Updates
from ..components.page import Page, columns
from ..components.result_table import ResultTable
from . import figures
from .headline import Headline
from .why import Why, gene_row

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
_COLUMNS = ("name", "label", "entropy", "expression", "score", "predicted")


class TissueSpecificityPage(Page[TissueSpecificity]):
    promoter_class = param.String("")
    kind = param.String("", doc="The features behind the confusion matrix and the importance.")
    mark = param.String("")
    gene = param.String("")
    figure = param.String()

    def __init__(self, analysis: TissueSpecificity) -> None:
        super().__init__(analysis)

        def explain(gene: str) -> None:
            self.param.update(gene=gene, figure="Why")

        set_mark, self._so_far = partial(setattr, self, "mark"), {}
        self._headline = Headline(explain)
        files = [
            download(
                name.capitalize(), f"{name}.tsv", lambda name=name: to_tsv(self._so_far[name]())
            )
            for name in ("performance", "importance")
        ]
        self._table = ResultTable("predictions", _COLUMNS, explain, 12, extras=files)
        self._figures: dict[str, Any] = {
            "Importance": figures.Importance(
                lambda mark: self.param.update(mark=mark, figure="Profiles")
            ),
            "Profiles": figures.Profiles(set_mark),
            "Why": Why(),
            "Ablation": figures.Ablation(),
            "Level": figures.Level(),
            "Along genes": figures.Along(set_mark),
            "Transfer": figures.Transfer(analysis),
        }
        self._choices = {
            name: Field(mui.Select(label=label, **FIELD), partial(setattr, self, name))
            for name, label in (("promoter_class", "Promoters"), ("kind", "Features"))
        }
        self._sets = Html(css_classes=["mark-sets"], margin=(0, 6))
        controls = self.controls
        self.sidebar.extend(
            [
                heading("Labels"),
                controls.field("tissue"),
                *map(controls.slider, ("n_specific", "n_housekeeping", "min_expression")),
                controls.field("match_expression"),
                heading("Model"),
                controls.slider("threshold"),
                controls.field("mark_set"),
                self._sets,
                controls.field("exclude"),
                heading("Show"),
                *(field.widget for field in self._choices.values()),
                controls.folded(_FOLDED),
            ]
        )
        tabs = self.tabs("figure", {name: each.layout for name, each in self._figures.items()})
        self.main.extend([self._headline.layout, columns((self._table.layout, 470), (tabs, 560))])
        live = self.follow(self._plan, ["promoter_class", "kind", "mark", "gene", "figure"])
        self._replicating = self.background("wave", live)
        self._reading = self.background("gene_tracks", live)
        self._slow = {
            name: self.background(each.stage, live)
            for name, each in self._figures.items()
            if hasattr(each, "stage")
        }

    @property
    def pick(self) -> str:
        return self._choices["promoter_class"].widget.value or ""

    def _plan(self) -> Job:
        return partial(self._updates, self.analysis.snapshot(), self.looking_at())

    def _updates(self, snapshot: TissueSpecificitySnapshot, view: Any) -> Updates:
        for name, background in self._slow.items():
            yield from background.updates(snapshot, view.figure == name)
        _ = snapshot.notices  # a fault in the labels is told before the tracks are read
        trials, next_wave = snapshot.trials_so_far()
        yield from self._replicating.updates(snapshot, next_wave is not None, next_wave)
        yield from self.summary(snapshot)
        classes = [cohort.name for cohort in snapshot.cohorts.usable] or snapshot.study.classes
        for name, options in (
            ("promoter_class", classes),
            ("kind", [k for k in snapshot.kinds if k != "expression"]),
        ):
            setattr(
                view, name, getattr(view, name) if getattr(view, name) in options else options[0]
            )
            yield partial(self._choices[name].show, options=options, value=getattr(view, name))
        view.trials = [trial for trial in trials if trial.cohort.name == view.promoter_class]
        view.predictions = snapshot.predictions_from(trials)
        row = gene_row(view)
        yield from self._reading.updates(snapshot, view.figure == "Why" and row is not None, row)
        sets = snapshot.mark_sets.sort_values("variance", ascending=False).groupby("set")["mark"]
        listed = " ".join(f"Set {name}: {', '.join(marks)}." for name, marks in sets)
        yield partial(self._sets.write, hint(listed))
        tables = {
            "performance": partial(performance_table, trials, snapshot.threshold),
            "importance": partial(importance_table, trials),
        }
        yield partial(setattr, self, "_so_far", tables)
        yield from self._headline.updates(
            snapshot, view.trials, view.kind, performance_table(view.trials, snapshot.threshold)
        )
        yield partial(self._table.show, view.predictions, "Click a gene to see why.")
        yield partial(self._table.mark, view.gene)
        yield from self._figures[view.figure].updates(snapshot, view)
