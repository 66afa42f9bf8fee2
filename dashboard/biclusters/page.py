"""This module lays out the biclusters page, and redraws it when a setting or a choice changes."""

from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import param

from ...analyses.biclusters.analysis import Biclusters
from ...analyses.biclusters.merging import as_bed
from ...analyses.biclusters.stages import BiclustersSnapshot
from ...analyses.core.track_analysis import BAM_SETTINGS
from ...data.export.text import to_bed, to_tsv
from ..components.downloads import download
from ..components.fields import explained, field_note, slider_note
from ..components.frame import Needs
from ..components.html import Html, heading
from ..components.page import Page, Stages, card, columns
from ..components.result_table import ResultTable, Rows
from . import figures, selection, sweeps, values
from .compare import Compare
from .coverage import Coverage, CoverageData
from .selected import Selected, Signals
from .table import COLUMNS, TIPS, control_text, table_note

_FOLDED = {
    "Loci and tracks": ("marks", "conditions", "min_tss_distance", "anchor"),
    "Window and scaling": ("upstream", "downstream", "bin_size", "normalise"),
    "Statistics": ("permutations", "max_p", "decoys", "label", "expression_column", "seed"),
    "Settings for BAM files": BAM_SETTINGS,
}
_WORDS = {
    "coherence": {"any": "At least one of the marks", "all": "Every one of the marks"},
    "anchor": {"summit": "The summit or centre", "tss": "The 5′ end (TSS)"},
    "normalise": {"sigmoid": "With a sigmoid", "none": "Not at all"},
}
_GRID_TAB = "Results at other likenesses"
_PRIOR_NOTE = "Marks that mass spectrometry has seen on one histone tail count as more alike"
_NO_PRIOR_NOTE = "This needs a list of such pairs. Add a Prior under Inputs."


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
            list(COLUMNS),
            choose,
            8,
            COLUMNS,
            widths=dict.fromkeys(list(COLUMNS)[1:5], "11%"),
            formats={"coverage": "0.0%", "expected_loci": "0,0.0"},
            tips=TIPS,
            extras=[*self._beds, members],
        )
        self._figures: dict[str, Any] = {
            _GRID_TAB: sweeps.Grid(analysis, partial(setattr, self, "measure")),
            "Marks that co-occur": figures.SideBySide(
                figures.MarkShares(figures.HEIGHT), figures.MarkPairs(figures.HEIGHT)
            ),
            "Known pairs": figures.Prior(figures.PRIOR_HEIGHT),
            "Overlap with annotation": sweeps.Enrichment(analysis, choose),
            "Expression of nearby genes": values.Values(partial(setattr, self, "variable")),
            "Mean profiles": values.Profiles(
                partial(setattr, self, "track"), partial(setattr, self, "mark")
            ),
            "Compare two runs": Compare(analysis, self.status),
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
                field_note("In how many of a bicluster's marks its loci must reach α"),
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
            "both_sweeps": view.figure == "Overlap with annotation"
            and snapshot.first_label is not None,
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
            control_text(table.loc[table["bicluster"] == name]),
            Rows(table, table_note(snapshot), name, hidden_columns),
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
