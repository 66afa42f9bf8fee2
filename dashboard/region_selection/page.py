"""This module lays out the region selection page, and keeps it in step with the settings."""

from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import param

from ...analyses.core.track_analysis import BAM_SETTINGS
from ...analyses.region_selection.analysis import RegionSelection
from ...analyses.region_selection.stages import RegionSelectionSnapshot
from ...data.errors import InputError
from ..components.downloads import download
from ..components.fields import explained, field_note
from ..components.frame import Needs
from ..components.html import heading
from ..components.page import Page, Stages, card, columns, stack
from .checks import ChecksTab
from .fit import FitTab
from .genome_plot import GenomeData, GenomePlot
from .listings import ENRICHMENT_STAGES, HEIGHT, Listed, lack_of, listed, make_listings
from .places import TracksTab, chosen_place
from .summary import summary
from .weights import WeightsTab

_FOLDED = {
    "Settings for gene sets": ("direction", "shifts", "enrichment_fdr", "seed"),
    "Settings for BAM files": BAM_SETTINGS,
}
_DIRECTIONS = {"enriched": "Enriched bins", "depleted": "Depleted bins", "both": "Both kinds"}
_PAPER_NOTE = (
    "Off, a bin is judged with its neighbours. On, it is tested alone, to repeat the results of"
    " Algorithms 16:401 (2023)."
)


class Record(NamedTuple):
    """A record holds all that the page of region selection draws."""

    sigma: float
    is_as_in_paper: bool
    automatic: dict[str, str]  # the analysis's own choices, for the controls that are unset
    place_fault: str
    idle_tabs: list[str]  # which these inputs leave nothing to show in
    genome: GenomeData
    listed: Listed | Needs  # this and `figure` are those of the open tabs
    figure: Any


def _idle_tabs(snapshot: RegionSelectionSnapshot) -> list[str]:
    idle = []
    if len(snapshot.design.labels) == 1:
        idle.append("Weight of each track")
    if snapshot.peaks is None or snapshot.gene_sets is None:
        idle.append("The same for a peak file")
    return idle


class RegionSelectionPage(Page[RegionSelection]):
    """Shows the scores along the genome, above the domains and the tracks at one of them."""

    place = param.String("", doc="A gene or a position. Empty follows the strongest domain.")
    span: Any = param.Parameter(None, doc="The zoom, in Mb.")
    listing = param.String(doc="The open tab of tables.")
    figure = param.String(doc="The open tab of figures.")

    summary = staticmethod(summary)

    def __init__(self, analysis: RegionSelection) -> None:
        super().__init__(analysis, list(ENRICHMENT_STAGES.values()))
        self._genome = GenomePlot(partial(setattr, self, "span"), self._go_to_position, 175)
        self._tracks = TracksTab(partial(setattr, self, "place"))
        self._listings = make_listings(self._go_to, self._download)
        self._figures: dict[str, Any] = {
            "Tracks": self._tracks,
            "Signal histogram": FitTab(),
            "Weight of each track": WeightsTab(analysis),
            "Quality": ChecksTab(),
        }
        for tab in self._figures.values():
            tab.layout.min_height = HEIGHT  # so that the two cards end together
        self._fill_sidebar()
        tables = self.tabs("listing", {name: tab.layout for name, tab in self._listings.items()})
        figures = self.tabs("figure", {name: tab.layout for name, tab in self._figures.items()})
        self.main.extend(
            [
                card(self._genome.layout, name="genome"),
                columns((card(tables, name="tables"), 520), (card(figures, name="figures"), 430)),
            ]
        )

    def _fill_sidebar(self) -> None:
        controls = self.controls
        controls.words["direction"] = _DIRECTIONS
        self._paper_settings = stack(
            explained(
                controls.optional_slider("sigma"),
                "The size of the noise. A smaller one selects more.",
            ),
            controls.field("divide_by_control"),
        )
        self.sidebar.extend(
            [
                heading("Selection"),
                explained(
                    controls.slider("fdr"),
                    "False discovery rate: the share of the enriched bins that may be wrong",
                ),
                controls.field("as_in_paper"),
                field_note(_PAPER_NOTE),
                self._paper_settings,
                heading("Tracks"),
                controls.field("mark"),
                controls.field("control"),
                field_note("If there is none, each track is compared with its own background."),
                controls.field("conditions", placeholder="All", always_notched=True),
                field_note("The tracks of the mark in these conditions are combined."),
                controls.field("bin_size"),
                field_note("The genome is cut into bins of this width, and each gets a score."),
                controls.folded(_FOLDED),
            ]
        )

    def _download(self, label: str, file_name: str) -> Any:
        return download(label, file_name, lambda: self.shown.export(file_name))

    def _go_to(self, place: str) -> None:
        self.param.update(place=place, figure="Tracks")

    def _go_to_position(self, x: float) -> None:
        self._go_to(self.shown.genome_axis.place_at(x))

    @property
    def pick(self) -> str:
        return "enriched"

    def wanted_stages(self, snapshot: RegionSelectionSnapshot, view: Any) -> Stages:
        stage = ENRICHMENT_STAGES.get(view.listing)
        return {stage: ()} if stage and not lack_of(snapshot, stage) else {}

    def compute(self, snapshot: RegionSelectionSnapshot, view: Any) -> Record:
        fault = ""
        try:
            chosen_place(snapshot, view)
        except InputError as error:
            fault = str(error)
            view = SimpleNamespace(**vars(view) | {"place": ""})
        automatic = {
            "control": snapshot.used_control or "none",
            "mark": snapshot.target_mark,
            "bin_size": f"{snapshot.bins.size:,}" if snapshot.bins.is_placed else "",
        }
        return Record(
            snapshot.used_sigma,
            snapshot.method == "paper",
            {
                name: choice
                for name, choice in automatic.items()
                if choice and snapshot.settings[name] is None
            },
            fault,
            _idle_tabs(snapshot),
            self._genome.compute(snapshot, view),
            listed(snapshot, view),
            self._figures[view.figure].compute(snapshot, view),
        )

    def draw(self, record: Record) -> None:
        self.controls.show_unset("sigma", record.sigma)
        self._paper_settings.visible = record.is_as_in_paper
        for name, choice in record.automatic.items():
            self.controls.show_automatic(name, choice)
        fault = record.place_fault
        self._tracks.search.show(value=self.place, error_state=bool(fault), helper_text=fault)
        self.hide_tabs("listing", record.idle_tabs)
        self.hide_tabs("figure", record.idle_tabs)
        self._genome.draw(record.genome)
        self._listings[self.listing].draw(record.listed)
        self._figures[self.figure].draw(record.figure)
