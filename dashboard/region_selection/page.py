"""This module lays out the region selection page, and keeps it in step with the settings."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import panel_material_ui as mui
import param

from ...analyses.core.track_analysis import BAM_SETTINGS
from ...analyses.region_selection.analysis import RegionSelection
from ...analyses.region_selection.layout import Locus, find_place, locus_at
from ...analyses.region_selection.stages import RegionSelectionSnapshot
from ...data.errors import InputError
from ..components.colours import BLUE, ORANGE
from ..components.downloads import download
from ..components.fields import FIELD, Field
from ..components.html import heading
from ..components.locus_plot import LocusData, LocusPlot
from ..components.page import Page, Stages, columns, stack
from ..components.result_table import ResultTable, Rows
from . import figures
from .genome_plot import GenomeData, GenomePlot

_TRACK_SETTINGS = ("mark", "control", "conditions", "bin_size")
_FOLDED = {
    "Genes and gene sets": ("direction", "shifts", "enrichment_fdr", "seed"),
    "BAM files": BAM_SETTINGS,
}
# For each tab, the stage that gives its table. The second group is computed in the background.
_SELECTION_TABS = {"Domains": "ranked_domains", "Regions": "regions", "Genes": "genes_table"}
_ENRICHMENT_TABS = {"Enrichment": "enrichment", "Peaks' enrichment": "peak_enrichment"}
_COLUMN_TITLES = {
    "n_bins": "Bins",
    "fold_enrichment": "Fold change",
    "n_selected": "Selected",
    "n_genes": "Genes",
    "p_fisher": "p Fisher",
}
_TABLE_ROWS = 9
_MOST_SHADED_BINS = 600


class Record(NamedTuple):
    """A record holds all that the page of region selection draws."""

    sigma: float
    is_as_in_paper: bool
    automatic_control: str  # empty if the visitor chose one
    place_fault: str
    locus: LocusData
    genome: GenomeData
    table: Rows | None  # this and `figure` are those of the open tabs
    figure: Any


class RegionSelectionPage(Page[RegionSelection]):
    """Shows the scores along the genome, the tracks at one place, and tabs of tables and plots."""

    place = param.String("", doc="A gene or a position. Empty follows the strongest domain.")
    span: Any = param.Parameter(None, doc="The zoom, in Mb.")
    listing = param.String(doc="The open tab of tables.")
    figure = param.String(doc="The open tab of figures.")

    def __init__(self, analysis: RegionSelection) -> None:
        super().__init__(analysis, list(_ENRICHMENT_TABS.values()))
        self._genome = GenomePlot(partial(setattr, self, "span"), self._go_to_position, 190)
        self._locus = LocusPlot(310)
        search_box = mui.TextInput(
            label="Go to a gene or position", placeholder="chr1:20,000-60,000", **FIELD
        )
        self._search = Field(search_box, self._go_to)
        self._tables = self._make_tables()
        self._figures: dict[str, Any] = {
            "Fit": figures.Fit(),
            "Vectors": figures.Vectors(analysis),
            "Checks": figures.Checks(),
        }
        controls = self.controls
        self._paper_settings = stack(
            controls.optional_slider("sigma"), controls.field("divide_by_control")
        )
        self.sidebar.extend(
            [
                heading("Selection"),
                controls.slider("fdr"),
                controls.field("as_in_paper"),
                self._paper_settings,
                self._search.widget,
                heading("Tracks"),
                *map(controls.field, _TRACK_SETTINGS),
                controls.folded(_FOLDED),
            ]
        )
        table_tabs = self.tabs("listing", {name: tab.layout for name, tab in self._tables.items()})
        figure_tabs = self.tabs("figure", {name: tab.layout for name, tab in self._figures.items()})
        tabs = columns((table_tabs, 500), (figure_tabs, 520))
        self.main.append(stack(self._genome.pane, self._locus.pane, tabs))

    def _make_tables(self) -> dict[str, ResultTable]:
        """Make the table of each tab, by the tab's title."""
        make_table = partial(ResultTable, rows=_TABLE_ROWS, titles=_COLUMN_TITLES)
        tables = {
            "Domains": make_table(
                "domains",
                ["domain", "score", "fold_enrichment", "q_value", "genes"],
                self._go_to,
                extras=[
                    self._download("BED", "domains.bed"),
                    self._download("narrowPeak", "domains.narrowPeak"),
                    self._download("broadPeak", "domains.broadPeak"),
                    self._download("bedGraph", "scores.bedGraph"),
                ],
            ),
            "Regions": make_table(
                "regions",
                ["chrom", "start", "end", "score", "q_value"],
                extras=[self._download("BED", "regions.bed")],
            ),
            "Genes": make_table(
                "genes",
                ["name", "chrom", "n_bins", "score"],
                self._go_to,
                extras=[self._download("List", "genes.txt")],
            ),
        }
        for tab, stage in _ENRICHMENT_TABS.items():
            tables[tab] = make_table(
                stage, ["term", "n_genes", "n_selected", "p_fisher", "q_value"]
            )
        return tables

    def _download(self, label: str, file_name: str) -> Any:
        return download(label, file_name, lambda: self.shown.export(file_name))

    def _go_to(self, place: str) -> None:
        self.place = place

    def _go_to_position(self, x: float) -> None:
        self.place = self.shown.genome_axis.place_at(x)

    @property
    def pick(self) -> str:
        return "enriched"

    def wanted_stages(self, snapshot: RegionSelectionSnapshot, view: Any) -> Stages:
        return {stage: () for tab, stage in _ENRICHMENT_TABS.items() if tab == view.listing}

    def compute(self, snapshot: RegionSelectionSnapshot, view: Any) -> Record:
        bins, genes = snapshot.bins, snapshot.placed_genes
        fault = ""
        try:
            place = find_place(bins, genes, view.place or _default_place(snapshot))
        except InputError as error:
            fault = str(error)
            place = find_place(bins, genes, _default_place(snapshot))
        locus = locus_at(bins, snapshot.used_control, genes, snapshot.transcripts, place)
        title = f"{locus.place}; selected bins are shaded"
        scale = f"0–{locus.top:,.3g} × mean"
        middle = snapshot.genome_axis.origins[place.chrom] + (place.start + place.end) / 2 / 1e6
        return Record(
            snapshot.used_sigma,
            snapshot.method == "paper",
            (snapshot.used_control or "none") if snapshot.control is None else "",
            fault,
            LocusData(
                locus, locus.is_control, _shading(snapshot, locus), title, scale, locus.exons
            ),
            self._genome.compute(snapshot, view.span, middle),
            _listed(snapshot, view),
            self._figures[view.figure].compute(snapshot),
        )

    def draw(self, record: Record) -> None:
        self.controls.show_unset("sigma", record.sigma)
        self._paper_settings.visible = record.is_as_in_paper
        if record.automatic_control:
            self.controls.show_automatic("control", record.automatic_control)
        fault = record.place_fault
        self._search.show(value=self.place, error_state=bool(fault), helper_text=fault)
        self._locus.draw(record.locus)
        self._genome.draw(record.genome)
        self._tables[self.listing].draw(record.table)
        self._figures[self.figure].draw(record.figure)


def _listed(snapshot: RegionSelectionSnapshot, view: Any) -> Rows | None:
    """Return the table whose tab is open, or None if it is still to be computed."""
    if view.listing in _SELECTION_TABS:
        table = getattr(snapshot, _SELECTION_TABS[view.listing])
        return Rows(table, marked=view.place or _default_place(snapshot))
    stage = _ENRICHMENT_TABS[view.listing]
    if not snapshot.is_computed(stage):
        return None
    return Rows(getattr(snapshot, stage), _enrichment_note(snapshot, stage))


def _default_place(snapshot: RegionSelectionSnapshot) -> str:
    """Return the strongest domain, or the first bin if nothing is selected."""
    domains = snapshot.ranked_domains
    if domains.empty:
        return snapshot.genome_axis.place_at(0)
    return domains["domain"].iloc[0]


def _shading(snapshot: RegionSelectionSnapshot, locus: Locus) -> pd.DataFrame:
    """Return the selected bins in a locus, or their domains if they are many, with colours."""
    first, last = snapshot.selected.rows.searchsorted([locus.rows.start, locus.rows.stop])
    if last - first < _MOST_SHADED_BINS:
        shaded = snapshot.regions.iloc[first:last]
    else:
        domains = snapshot.ranked_domains
        left, right = locus.span
        is_in_span = (domains["end"] > left) & (domains["start"] < right)
        shaded = domains.loc[is_in_span & (domains["chrom"] == locus.chrom)]
    return shaded.assign(colour=np.where(shaded["direction"] == "enriched", BLUE, ORANGE))


def _enrichment_note(snapshot: RegionSelectionSnapshot, stage: str) -> str:
    """Count the significant terms in a sentence, or say which input the test lacks."""
    if snapshot.terms is None:
        return "Set `genes` and `gene_sets` to test the selected genes."
    if stage == "peak_enrichment" and snapshot.peaks is None:
        return "Set `peaks` to test another caller's genes in the same way."
    enriched = getattr(snapshot, stage).query("significant")
    return (
        f"{len(enriched):,} terms beat circular shifts; {enriched['names_mark'].sum():,} name"
        f" {snapshot.target_mark or 'the mark'}."
    )
