"""This module lays out the biclusters page, and redraws it when a setting or a choice changes."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import param

from ...analyses.biclusters.analysis import Biclusters
from ...analyses.biclusters.merging import as_bed, has_locus, has_mark
from ...analyses.biclusters.stages import BiclustersSnapshot
from ...analyses.core.track_analysis import BAM_SETTINGS
from ...data.export.text import to_bed, to_tsv
from ..components.colours import mark_colours
from ..components.downloads import download
from ..components.html import Html, heading, p_text
from ..components.page import Page, Stages, columns, stack
from ..components.result_table import ResultTable, Rows
from . import figures, sweeps
from .compare import Compare
from .coverage import Coverage, CoverageData
from .selected import Selected, Signals

_FOLDED = {
    "Loci and tracks": ("marks", "conditions", "min_tss_distance", "anchor"),
    "Signal": ("upstream", "downstream", "bin_size", "normalise"),
    "Statistics": ("permutations", "max_p", "decoys", "label", "expression_column", "seed"),
    "BAM files": BAM_SETTINGS,
}
_COLUMNS = ("bicluster", "n_loci", "expected_loci", "p_corrected", "merged", "significant")
_TITLES = {"n_loci": "Loci", "expected_loci": "Chance", "p_corrected": "p corr."}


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


class Record(NamedTuple):
    """A record holds all that the page of biclusters draws."""

    has_prior: bool
    has_places: bool
    coverage: CoverageData
    signals: Signals
    control: str  # markup
    table: Rows
    figure: Any  # that of the open tab


class BiclustersPage(Page[Biclusters]):
    """Shows the biclusters as bars and a table, with the selected one's signals and context."""

    bicluster = param.String("", doc="Empty, or one that is gone, follows the largest.")
    figure = param.String()
    measure = param.String("count")
    variable = param.String("")
    track = param.String("")
    mark = param.String("", doc="Splits the biclusters into those with it and those without.")

    def __init__(self, analysis: Biclusters) -> None:
        super().__init__(analysis, ["chance", "sweep", "both_sweeps"])
        self._shown_bicluster = ""
        choose = partial(setattr, self, "bicluster")
        self._coverage = Coverage(choose, 325)
        self._selected = Selected()
        self._control = Html(css_classes=["verdict"])
        members = download("Members", "members.tsv", lambda: to_tsv(self.shown.members))
        self._beds = [
            download("BED", "members.bed", partial(self._bed, only_chosen=False), visible=False),
            download(
                "Its BED", "bicluster.bed", partial(self._bed, only_chosen=True), visible=False
            ),
        ]
        self._table = ResultTable(
            "biclusters", _COLUMNS, choose, 13, _TITLES, extras=[*self._beds, members]
        )
        self._figures: dict[str, Any] = {
            "α × β": sweeps.Grid(analysis, partial(setattr, self, "measure")),
            "Marks": figures.Marks(),
            "Prior": figures.Prior(),
            "Enrichment": sweeps.Enrichment(analysis, choose),
            "Values": figures.Values(partial(setattr, self, "variable")),
            "Profiles": figures.Profiles(
                partial(setattr, self, "track"), partial(setattr, self, "mark")
            ),
            "Compare": Compare(analysis, self.status),
        }
        self._lay_out()

    def _lay_out(self) -> None:
        controls = self.controls
        self._prior = controls.field("use_prior")
        self.sidebar.extend(
            [
                heading("Similarity"),
                controls.slider("alpha"),
                controls.slider("beta"),
                controls.field("coherence"),
                self._prior,
                heading("Smallest bicluster"),
                controls.slider("min_loci"),
                controls.slider("min_marks"),
                controls.slider("merge_overlap"),
                controls.folded(_FOLDED),
            ]
        )
        tabs = self.tabs("figure", {name: tab.layout for name, tab in self._figures.items()})
        self.main.extend(
            [
                columns((self._coverage.pane, 380), (self._selected.layout, 340)),
                columns((stack(self._control, self._table.layout), 540), (tabs, 490)),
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

    def wanted_stages(self, snapshot: BiclustersSnapshot, view: Any) -> Stages:
        is_wanted = {
            "chance": snapshot.needs_shuffles,
            "sweep": view.figure == "α × β",
            "both_sweeps": view.figure == "Enrichment" and snapshot.first_label is not None,
        }
        return {stage: () for stage in is_wanted if is_wanted[stage]}

    def compute(self, snapshot: BiclustersSnapshot, view: Any) -> Record:
        tensor = snapshot.tensor
        table = snapshot.biclusters_so_far()
        colours = mark_colours(tensor.marks)
        marks = has_mark(snapshot.merged, tensor)
        if len(table):
            row = np.argmax(table["bicluster"] == view.bicluster)  # the largest, if none matches
            name = table["bicluster"].iloc[row]
            chosen_loci = has_locus(snapshot.merged, tensor)[row]
            chosen_marks = marks[row]
        else:
            name = ""
            chosen_loci = np.zeros(len(tensor.loci), dtype=bool)
            chosen_marks = np.zeros(len(tensor.marks), dtype=bool)
        note = "A merged bicluster is not strictly coherent." if table["merged"].any() else ""
        if snapshot.control is not None:
            note = f"A significant bicluster beats the control too. {note}"
        return Record(
            snapshot.prior is not None,
            "chrom" in tensor.loci,
            CoverageData(table, marks, tensor.marks, colours, name),
            self._selected.compute(snapshot, name, chosen_loci, chosen_marks, colours),
            _control_text(table.loc[table["bicluster"] == name]),
            Rows(table, note, name),
            self._figures[view.figure].compute(snapshot, view),
        )

    def draw(self, record: Record) -> None:
        self._shown_bicluster = record.coverage.chosen
        self._prior.disabled = not record.has_prior
        for bed in self._beds:
            bed.visible = record.has_places
        self._coverage.draw(record.coverage)
        self._selected.draw(record.signals)
        self._control.write(record.control)
        self._table.draw(record.table)
        self._figures[self.figure].draw(record.figure)
