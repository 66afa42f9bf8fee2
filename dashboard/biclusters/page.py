"""This module lays out the biclusters page, and redraws it when a setting or a choice changes."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import param

from ...analyses.biclusters.analysis import Biclusters
from ...analyses.biclusters.merging import as_bed, has_locus, has_mark
from ...analyses.biclusters.stages import BiclustersSnapshot
from ...data.export.text import to_bed, to_tsv
from ..components.colours import mark_colours
from ..components.downloads import download
from ..components.html import Html, heading, p_text
from ..components.live import Job, Updates
from ..components.page import Page, columns, stack
from ..components.result_table import ResultTable
from . import figures, sweeps
from .compare import Compare
from .coverage import Coverage
from .selected import Selected

_FOLDED = {
    "Loci and tracks": ("marks", "conditions", "min_tss_distance", "anchor"),
    "Signal": ("upstream", "downstream", "bin_size", "normalise"),
    "Statistics": ("permutations", "max_p", "decoys", "label", "expression_column", "seed"),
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


class BiclustersPage(Page[Biclusters]):
    """Shows the biclusters as bars and a table, with the selected one's signals and context."""

    bicluster = param.String("", doc="Empty, or one that is gone, follows the largest.")
    figure = param.String()
    measure = param.String("count")
    variable = param.String("")
    track = param.String("")
    mark = param.String("", doc="Splits the biclusters into those with it and those without.")

    def __init__(self, analysis: Biclusters) -> None:
        super().__init__(analysis)
        # Downloads give what is on show, which is the analysis itself until the first drawing.
        self._shown: Biclusters | BiclustersSnapshot = analysis
        self._shown_bicluster = ""
        choose = partial(setattr, self, "bicluster")
        self._coverage = Coverage(choose, 325)
        self._selected = Selected()
        self._control = Html(css_classes=["verdict"])
        members = download("Members", "members.tsv", lambda: to_tsv(self._shown.members))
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
            "Compare": Compare(analysis),
        }
        self._lay_out()
        live = self.follow(
            self._plan, ["bicluster", "figure", "measure", "variable", "track", "mark"]
        )
        self._shuffling = self.background("chance", live)
        self._sweeping = self.background("sweep", live)
        self._sweeping_both = self.background("both_sweeps", live)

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
        members = self._shown.members
        if only_chosen:
            members = members.loc[members["bicluster"] == self._shown_bicluster]
        regions = as_bed(members)
        return "" if regions is None else to_bed(regions)

    def _plan(self) -> Job:
        return partial(self._updates, self.analysis.snapshot(), self.looking_at())

    def _updates(self, snapshot: BiclustersSnapshot, view: Any) -> Updates:
        """Compute everything that the page shows, and yield the updates that draw it."""
        shows_enrichment = view.figure == "Enrichment" and snapshot.first_label is not None
        yield from self._shuffling.updates(snapshot, snapshot.needs_shuffles)
        yield from self._sweeping.updates(snapshot, view.figure == "α × β")
        yield from self._sweeping_both.updates(snapshot, shows_enrichment)
        yield from self.summary(snapshot)
        tensor = snapshot.tensor
        table = snapshot.biclusters_so_far()
        yield partial(setattr, self._prior, "disabled", snapshot.prior is None)
        for bed in self._beds:
            yield partial(setattr, bed, "visible", "chrom" in tensor.loci)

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
        yield partial(setattr, self, "_shown", snapshot)
        yield partial(setattr, self, "_shown_bicluster", name)
        yield partial(self._coverage.show, table, marks, tensor.marks, colours, name)
        note = "A merged bicluster is not strictly coherent." if table["merged"].any() else ""
        if snapshot.control is not None:
            note = f"A significant bicluster beats the control too. {note}"
        yield partial(self._control.write, _control_text(table.loc[table["bicluster"] == name]))
        yield partial(self._table.show, table, note)
        yield partial(self._table.mark, name)
        yield from self._selected.updates(snapshot, name, chosen_loci, chosen_marks, colours)
        yield from self._figure_updates(snapshot, view, colours)

    def _figure_updates(
        self, snapshot: BiclustersSnapshot, view: Any, colours: list[str]
    ) -> Updates:
        """Draw the figure whose tab is open."""
        figure = self._figures[view.figure]
        if view.figure == "α × β":
            return figure.updates(snapshot, view.measure)
        if view.figure == "Marks":
            return figure.updates(snapshot, colours)
        if view.figure == "Values":
            return figure.updates(snapshot, view.variable)
        if view.figure == "Profiles":
            return figure.updates(snapshot, view.track, view.mark)
        return figure.updates(snapshot)
