"""The region selection page."""

from functools import partial
from typing import Any

import numpy as np
import panel_material_ui as mui
import param

from ...analyses.region_selection.analysis import RegionSelection
from ...analyses.region_selection.layout import find_place, locus_at
from ...analyses.region_selection.stages import RegionSelectionSnapshot
from ...data.errors import InputError
from ..components.colours import BLUE, ORANGE
from ..components.controls import FIELD, Field
from ..components.downloads import download
from ..components.html import heading
from ..components.live import Job, Updates
from ..components.locus_plot import LocusPlot
from ..components.page import Page, columns, stack
from ..components.result_table import ResultTable
from . import figures
from .genome_plot import GenomePlot

_FOLDED = {"Gene sets": ("direction", "shifts", "enrichment_fdr", "seed")}
_TERMS = {"Enrichment": "enrichment", "Peaks' enrichment": "peak_enrichment"}


class RegionSelectionPage(Page[RegionSelection]):
    place = param.String("", doc="A gene or a position. Empty follows the strongest domain.")
    span: Any = param.Parameter(None, doc="The zoom, in Mb.")
    listing = param.String()
    figure = param.String()

    def __init__(self, analysis: RegionSelection) -> None:
        super().__init__(analysis)
        go_to, self._shown = partial(setattr, self, "place"), analysis.snapshot()
        self._genome = GenomePlot(
            partial(setattr, self, "span"), lambda x: go_to(self._shown.line.place_at(x)), 190
        )
        self._locus = LocusPlot(270)
        self._search = Field(
            mui.TextInput(
                label="Go to a gene or position", placeholder="chr1:20,000-60,000", **FIELD
            ),
            go_to,
        )

        def files(*pairs: tuple[str, str]) -> list[Any]:
            return [
                download(label, name, lambda name=name: self._shown.export(name))
                for label, name in pairs
            ]

        beds = files(("BED", "domains.bed"), ("bedGraph", "scores.bedGraph"))
        titles = {
            "n_bins": "Bins",
            "n_selected": "Selected",
            "n_genes": "Genes",
            "p_fisher": "p Fisher",
        }
        self._tables = {
            "Domains": ResultTable(
                "domains", ["domain", "n_bins", "score", "q_value"], go_to, 9, titles, extras=beds
            ),
            "Regions": ResultTable(
                "regions",
                ["chrom", "start", "end", "score", "q_value"],
                None,
                9,
                None,
                extras=files(("BED", "regions.bed")),
            ),
            "Genes": ResultTable(
                "genes",
                ["name", "chrom", "n_bins", "score"],
                go_to,
                9,
                titles,
                extras=files(("List", "genes.txt")),
            ),
        }
        shown = ["term", "n_genes", "n_selected", "p_fisher", "q_value"]
        for tab, stage in _TERMS.items():
            self._tables[tab] = ResultTable(stage, shown, None, 9, titles)
        self._figures: dict[str, Any] = {
            "Fit": figures.Fit(),
            "Vectors": figures.Vectors(analysis),
            "Checks": figures.Checks(),
        }
        controls = self.controls
        self.sidebar.extend(
            [
                heading("Selection"),
                controls.slider("fdr"),
                controls.optional_slider("sigma"),
                self._search.widget,
                heading("Tracks"),
                *map(
                    controls.field,
                    ("mark", "control", "conditions", "divide_by_control", "bin_size"),
                ),
                controls.folded(_FOLDED),
            ]
        )
        tables = self.tabs("listing", {name: each.layout for name, each in self._tables.items()})
        drawn = self.tabs("figure", {name: each.layout for name, each in self._figures.items()})
        self.main.append(
            stack(self._genome.pane, self._locus.pane, columns((tables, 500), (drawn, 520)))
        )
        live = self.follow(self._plan, ["place", "span", "listing", "figure"])
        self._shifting = {tab: self.background(stage, live) for tab, stage in _TERMS.items()}

    @property
    def pick(self) -> str:
        return "enriched"

    def _plan(self) -> Job:
        return partial(self._updates, self.analysis.snapshot(), self.looking_at())

    def _updates(self, snapshot: RegionSelectionSnapshot, view: Any) -> Updates:
        for tab, background in self._shifting.items():
            yield from background.updates(snapshot, view.listing == tab)
        yield from self.summary(snapshot)
        yield partial(setattr, self, "_shown", snapshot)
        yield partial(self.controls.show_unset, "sigma", snapshot.used_sigma)

        domains, bins, fault = snapshot.ranked_domains, snapshot.bins, ""
        strongest = domains["domain"].iloc[0] if len(domains) else snapshot.line.place_at(0)
        try:
            place = find_place(bins, snapshot.placed_genes, view.place or strongest)
        except InputError as error:
            place, fault = find_place(bins, snapshot.placed_genes, strongest), str(error)
        locus, regions = (
            locus_at(bins, snapshot.design, snapshot.placed_genes, *place),
            snapshot.regions,
        )
        first, last = snapshot.selected.rows.searchsorted([locus.rows.start, locus.rows.stop])
        yield partial(
            self._search.show, value=view.place, error_state=bool(fault), helper_text=fault
        )
        shaded = regions.iloc[first:last] if last - first < 600 else _within(domains, locus)
        shaded = shaded.assign(colour=np.where(shaded["direction"] == "enriched", BLUE, ORANGE))
        title = f"{locus.place}; selected bins are shaded"
        yield partial(self._locus.show, locus, locus.is_control, shaded, title)
        yield from self._genome.updates(
            snapshot, view.span, snapshot.line.origins[place[0]] + np.mean(place[1:]) / 1e6
        )
        yield from self._figures[view.figure].updates(snapshot)

        table = self._tables[view.listing]
        if view.listing not in _TERMS:
            rows = {"Domains": domains, "Regions": regions}.get(view.listing)
            yield partial(table.show, snapshot.genes_table if rows is None else rows)
            yield partial(table.mark, view.place or strongest)
        elif snapshot.is_computed(stage := _TERMS[view.listing]):
            yield partial(table.show, getattr(snapshot, stage), _enrichment_note(snapshot, stage))
        else:
            yield table.outdate


def _within(domains: Any, locus: Any) -> Any:
    is_here = (domains["end"] > locus.span[0]) & (domains["start"] < locus.span[1])
    return domains.loc[is_here & (domains["chrom"] == locus.chrom)]


def _enrichment_note(snapshot: RegionSelectionSnapshot, stage: str) -> str:
    if snapshot.terms is None:
        return "Set `genes` and `gene_sets` to test the selected genes."
    if stage == "peak_enrichment" and snapshot.peaks is None:
        return "Set `peaks` to test another caller's genes in the same way."
    enriched = getattr(snapshot, stage).query("significant")
    return (
        f"{len(enriched):,} terms beat circular shifts; {enriched['names_mark'].sum():,} name"
        f" {snapshot.target_mark or 'the mark'}."
    )
