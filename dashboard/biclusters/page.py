"""This module lays out the biclusters page, and redraws it when a setting or a choice changes."""

from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import pandas as pd
import param

from ...analyses.biclusters.analysis import Biclusters
from ...analyses.biclusters.merging import as_bed
from ...analyses.biclusters.stages import BiclustersSnapshot
from ...analyses.biclusters.tables import BICLUSTERS
from ...analyses.core.track_analysis import BAM_SETTINGS
from ...data.export.text import to_bed, to_tsv
from ..components.downloads import download
from ..components.fields import explained, field_note, slider_note
from ..components.frame import Needs
from ..components.html import Html, heading, p_text
from ..components.page import Page, Stages, card, columns
from ..components.result_table import ResultTable, Rows
from . import figures, selection, sweeps, values
from .compare import Compare
from .coverage import Coverage, CoverageData
from .selected import Selected, Signals

_FOLDED = {
    "Loci and tracks": ("marks", "conditions", "min_tss_distance", "anchor"),
    "Signal": ("upstream", "downstream", "bin_size", "normalise"),
    "Statistics": ("permutations", "max_p", "decoys", "label", "expression_column", "seed"),
    "BAM files": BAM_SETTINGS,
}
_WORDS = {
    "coherence": {"any": "At least one of the marks", "all": "Every one of the marks"},
    "anchor": {"summit": "The summit or centre", "tss": "The 5′ end (TSS)"},
    "normalise": {"sigmoid": "With a sigmoid", "none": "Not at all"},
}
_COLUMNS = {
    "bicluster": "Bicluster (its marks)",
    "n_loci": "Loci",
    "coverage": "Share of all loci",
    "expected_loci": "Loci by chance",
    "p_corrected": "Corrected p",
    "significant": "Significant",
    "merged": "Merged",
}
_TIPS = {
    **BICLUSTERS.columns,
    "expected_loci": "The mean number of loci that these marks get when each mark is shuffled among"
    " loci of like depth. A merged bicluster has that of its largest part.",
    "p_corrected": "How often any set of marks in a shuffle is as far above its expected size.",
    "significant": "Whether it is larger than chance gives, and beats any control track.",
    "merged": "Whether it was made from overlapping biclusters, so its loci may be less alike.",
}
_GRID_TAB = "Other thresholds"
_PRIOR_NOTE = "Marks that mass spectrometry has seen on one histone tail count as more alike"
_NO_PRIOR_NOTE = "This needs a list of such pairs. Add a Prior under Inputs."


def _control_text(chosen: pd.DataFrame) -> str:
    """Say in HTML what the control explains of the bicluster in this row, if there are both."""
    if "p_control" not in chosen or chosen.empty:
        return ""
    share, p = chosen.iloc[0][["control_share", "p_control"]]
    text = f"The p that they agree more than the control explains is <b>{p_text(p)}</b>."
    if pd.isna(share):
        return f"<p>{text}</p>"
    return (
        f"<p>The control alone explains up to <b>{share:.0%}</b> of what the selected marks share."
        f" {text}</p>"
    )


def _table_note(snapshot: BiclustersSnapshot) -> str:
    sentences = ["Click a row to see its signal."]
    if n_shuffles := snapshot.permutations:
        sentences.append(
            f"With {n_shuffles:,} shuffles, the least p is {1 / (n_shuffles + 1):.2g}."
        )
    if snapshot.control is not None:
        sentences.append("A significant bicluster beats the control too.")
    return " ".join(sentences)


class Record(NamedTuple):
    """A record holds all that the page of biclusters draws."""

    has_prior: bool
    has_places: bool
    coverage: CoverageData | Needs
    signals: Signals | Needs
    control: str  # markup
    table: Rows
    figure: Any  # that of the open tab


class BiclustersPage(Page[Biclusters]):
    """Shows the biclusters as bars and a table, with the selected one's signals and context."""

    bicluster = param.String("", doc="Empty, or one that is gone, follows the strongest.")
    figure = param.String()
    measure = param.String("count")
    variable = param.String("")
    track = param.String("")
    mark = param.String("", doc="Splits the biclusters into those with it and those without.")

    summary = staticmethod(selection.summary)

    def __init__(self, analysis: Biclusters) -> None:
        super().__init__(analysis, ["chance", "sweep", "both_sweeps"])
        self._shown_bicluster = ""
        choose = partial(setattr, self, "bicluster")
        self._coverage = Coverage(choose)
        self._selected = Selected()
        self._control = Html(css_classes=["verdict"])
        members = download("Member loci as TSV", "members.tsv", lambda: to_tsv(self.shown.members))
        self._beds = [
            download(label, name, partial(self._bed, only_chosen), visible=False)
            for label, name, only_chosen in (
                ("Selected loci as BED", "bicluster.bed", True),
                ("Member loci as BED", "members.bed", False),
            )
        ]
        self._table = ResultTable(
            "biclusters",
            list(_COLUMNS),
            choose,
            8,
            _COLUMNS,
            widths=dict.fromkeys(list(_COLUMNS)[1:5], "11%"),
            formats={"coverage": "0.0%", "expected_loci": "0,0.0"},
            tips=_TIPS,
            extras=[*self._beds, members],
        )
        self._figures: dict[str, Any] = {
            _GRID_TAB: sweeps.Grid(analysis, partial(setattr, self, "measure")),
            "Marks": figures.SideBySide(
                figures.MarkShares(figures.HEIGHT), figures.MarkPairs(figures.HEIGHT)
            ),
            "Known pairs": figures.Prior(figures.PRIOR_HEIGHT),
            "Enrichment": sweeps.Enrichment(analysis, choose),
            "Values": values.Values(partial(setattr, self, "variable")),
            "Profiles": values.Profiles(
                partial(setattr, self, "track"), partial(setattr, self, "mark")
            ),
            "Compare": Compare(analysis, self.status),
        }
        self._lay_out()

    def _lay_out(self) -> None:
        controls = self.controls
        controls.words |= _WORDS
        self._prior = controls.field("use_prior")
        self._prior_note = field_note("")
        self.sidebar.extend(
            [
                heading("How alike the signals must be"),
                explained(
                    controls.slider("alpha"),
                    "The least correlation of one mark's shape between two loci",
                ),
                explained(
                    controls.slider("beta"),
                    "The least correlation of two marks' shapes at one locus",
                ),
                controls.field("coherence"),
                self._prior,
                self._prior_note,
                heading("Size of a bicluster"),
                explained(controls.slider("min_loci"), "Biclusters with fewer loci are dropped"),
                explained(controls.slider("min_marks"), "Biclusters with fewer marks are dropped"),
                explained(
                    controls.slider("merge_overlap"),
                    "Biclusters that share this much of their loci and marks become one",
                ),
                controls.folded(_FOLDED),
            ]
        )
        tabs = self.tabs("figure", {name: tab.layout for name, tab in self._figures.items()})
        self.main.extend(
            [
                columns(
                    (card(self._coverage.layout, name="sizes"), 420),
                    (card(self._selected.layout, name="signals"), 500),
                ),
                card(self._control, self._table.layout, name="table"),
                card(tabs, name="context"),
            ]
        )

    @property
    def pick(self) -> str:
        return self._shown_bicluster

    def _bed(self, only_chosen: bool) -> str:
        """Write the members of all biclusters on show, or of the chosen one, as BED."""
        members = self.shown.members
        if only_chosen:
            members = members.loc[members["bicluster"] == self._shown_bicluster]
        regions = as_bed(members)
        return "" if regions is None else to_bed(regions)

    def looking_at(self) -> Any:
        view = super().looking_at()
        view.last_bicluster = self._shown_bicluster
        return view

    def wanted_stages(self, snapshot: BiclustersSnapshot, view: Any) -> Stages:
        is_wanted = {
            "chance": snapshot.needs_shuffles,
            "sweep": view.figure == _GRID_TAB,
            "both_sweeps": view.figure == "Enrichment" and snapshot.first_label is not None,
        }
        return {stage: () for stage in is_wanted if is_wanted[stage]}

    def compute(self, snapshot: BiclustersSnapshot, view: Any) -> Record:
        table, name = shown = selection.shown_biclusters(snapshot, view)
        view = SimpleNamespace(**vars(view), shown=shown)
        hidden_columns = [] if table["merged"].any() else ["merged"]
        return Record(
            snapshot.prior is not None,
            "chrom" in snapshot.tensor.loci,
            Coverage.compute(snapshot, view),
            Selected.compute(snapshot, view),
            _control_text(table.loc[table["bicluster"] == name]),
            Rows(table, _table_note(snapshot), name, hidden_columns),
            self._figures[view.figure].compute(snapshot, view),
        )

    def draw(self, record: Record) -> None:
        self._shown_bicluster = record.table.marked
        self._prior.disabled = not record.has_prior
        self._prior_note.write(slider_note(_PRIOR_NOTE if record.has_prior else _NO_PRIOR_NOTE))
        for bed in self._beds:
            bed.visible = record.has_places
        self._coverage.draw(record.coverage)
        self._selected.draw(record.signals)
        self._control.write(record.control)
        self._table.draw(record.table)
        self._figures[self.figure].draw(record.figure)
