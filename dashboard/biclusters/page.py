"""The biclusters page."""

from functools import partial
from typing import Any

import numpy as np
import param

from ...analyses.biclusters.analysis import Biclusters
from ...analyses.biclusters.merging import as_bed, has_locus, has_mark
from ...analyses.biclusters.stages import BiclustersSnapshot
from ...data.export.text import to_bed, to_tsv
from ..components.colours import mark_colours
from ..components.downloads import download
from ..components.html import heading
from ..components.live import Job, Updates
from ..components.page import Page, columns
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


class BiclustersPage(Page[Biclusters]):
    bicluster = param.String("", doc="Empty, or one that is gone, follows the largest.")
    figure = param.String()
    measure = param.String("count")
    variable = param.String("")
    track = param.String("")
    mark = param.String("", doc="Splits the biclusters into those with it and those without.")

    def __init__(self, analysis: Biclusters) -> None:
        super().__init__(analysis)
        choose, self._shown = partial(setattr, self, "bicluster"), ("", analysis)
        self._coverage, self._selected = Coverage(choose, 325), Selected()
        members = download("Members", "members.tsv", lambda: to_tsv(self._shown[1].members))
        self._beds = [
            download("BED", "members.bed", partial(self._bed, False), visible=False),
            download("Its BED", "bicluster.bed", partial(self._bed, True), visible=False),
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
        controls = self.controls
        self._prior = controls.field("use_prior")
        self.sidebar.extend(
            [
                heading("Similarity"),
                *map(controls.slider, ("alpha", "beta")),
                controls.field("coherence"),
                self._prior,
                heading("Smallest bicluster"),
                *map(controls.slider, ("min_loci", "min_marks", "merge_overlap")),
                controls.folded(_FOLDED),
            ]
        )
        tabs = self.tabs("figure", {name: each.layout for name, each in self._figures.items()})
        self.main.extend(
            [
                columns((self._coverage.pane, 380), (self._selected.layout, 340)),
                columns((self._table.layout, 540), (tabs, 490)),
            ]
        )
        live = self.follow(
            self._plan, ["bicluster", "figure", "measure", "variable", "track", "mark"]
        )
        self._slow = {
            name: self.background(name, live) for name in ("chance", "sweep", "both_sweeps")
        }

    @property
    def pick(self) -> str:
        return self._shown[0]

    def _bed(self, only_chosen: bool) -> str:
        name, members = self._shown[0], self._shown[1].members
        regions = as_bed(members.loc[members["bicluster"] == name] if only_chosen else members)
        return "" if regions is None else to_bed(regions)

    def _plan(self) -> Job:
        return partial(self._updates, self.analysis.snapshot(), self.looking_at())

    def _updates(self, snapshot: BiclustersSnapshot, view: Any) -> Updates:
        is_labelled = view.figure == "Enrichment" and snapshot.labelled is not None
        wanted = (snapshot.needs_shuffles, view.figure == "α × β", is_labelled)
        for background, is_wanted in zip(self._slow.values(), wanted, strict=True):
            yield from background.updates(snapshot, is_wanted)
        yield from self.summary(snapshot)
        tensor, table = snapshot.tensor, snapshot.biclusters_so_far()
        yield partial(setattr, self._prior, "disabled", snapshot.prior is None)
        for bed in self._beds:
            yield partial(setattr, bed, "visible", "chrom" in tensor.loci)

        colours, marks = mark_colours(tensor.marks), has_mark(snapshot.merged, tensor)
        row = np.argmax(np.append(table["bicluster"] == view.bicluster, False))
        name = table["bicluster"].iloc[row] if len(table) else ""
        yield partial(setattr, self, "_shown", (name, snapshot))
        yield partial(self._coverage.show, table, marks, tensor.marks, colours, name)
        yield partial(
            self._table.show,
            table,
            "A merged bicluster is not strictly coherent." * table["merged"].any().item(),
        )
        yield partial(self._table.mark, name)
        members: Any = (
            has_locus(snapshot.merged, tensor)[row : row + 1].any(axis=0),
            marks[row : row + 1].any(axis=0),
        )
        yield from self._selected.updates(snapshot, name, members[0], members[1], colours)

        arguments = {
            "α × β": view.measure,
            "Enrichment": is_labelled and snapshot.is_computed("both_sweeps"),
            "Values": view.variable,
            "Profiles": (view.track, view.mark),
        }
        yield from self._figures[view.figure].updates(snapshot, arguments.get(view.figure, colours))
