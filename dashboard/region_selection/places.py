"""This module finds the place that the visitor looks at, and plots the tracks there."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import panel_material_ui as mui

from ...analyses.region_selection.layout import Locus, Place, find_place, locus_at
from ...analyses.region_selection.stages import RegionSelectionSnapshot
from ..components.colours import BLUE, GREY, ORANGE, TEAL, mark_colour
from ..components.fields import FIELD, Field
from ..components.locus_plot import LocusData, LocusPlot
from ..components.page import stack

PLOT_HEIGHT = 440
_MOST_SHADED_BINS = 600


def strongest_place(snapshot: RegionSelectionSnapshot) -> str:
    """Return the strongest domain, or the first bin if nothing is selected."""
    domains = snapshot.ranked_domains
    if domains.empty:
        return snapshot.genome_axis.place_at(0)
    return domains["domain"].iloc[0]


def chosen_place(snapshot: RegionSelectionSnapshot, view: Any) -> Place:
    """Return the view's place, or the strongest domain if it has none."""
    text = view.place.strip() or strongest_place(snapshot)
    return find_place(snapshot.bins, snapshot.placed_genes, text)


class Tracks(LocusPlot):
    """Plots each track around one place, with the selected bins and the genes."""

    help = (
        "Each row is one track, divided by its mean over the genome. All rows have one scale, and"
        " controls are grey. The selected bins are shaded, and the genes lie below with their"
        " exons. Point at a gene to see its name."
    )

    def __init__(self) -> None:
        super().__init__(PLOT_HEIGHT)
        self._key = self.add_key({"Enriched": f"{BLUE}44", "Depleted": f"{ORANGE}44"})

    @staticmethod
    def compute(snapshot: RegionSelectionSnapshot, view: Any) -> LocusData:
        bins, place = snapshot.bins, chosen_place(snapshot, view)
        genes = (snapshot.placed_genes, snapshot.transcripts)
        locus = locus_at(bins, snapshot.used_control, *genes, place)
        tracks = snapshot.target_mark or "Tracks"
        if len(locus.labels) < len(bins.columns):
            tracks = f"{len(locus.labels)} of {len(bins.columns)} tracks"
        remark = ""
        if locus.n_genes > len(locus.genes):
            remark = f"The {locus.n_genes:,} genes here are too many to draw."
        colour = mark_colour(snapshot.target_mark) if snapshot.target_mark else TEAL
        return LocusData(
            locus,
            [GREY if is_control else colour for is_control in locus.is_control],
            _shading(snapshot, locus),
            f"{tracks} at {locus.place}",
            f"{snapshot.target_mark or 'Signal'}, from 0 to {locus.top:,.3g} × the track's mean",
            locus.exons,
            remark,
        )

    def draw(self, data: LocusData) -> None:
        super().draw(data)
        self._key["Depleted"].visible = bool((data.shaded["colour"] == ORANGE).any())


class TracksTab:
    """Shows the tracks below the box in which a place is typed."""

    compute = staticmethod(Tracks.compute)

    def __init__(self, on_place: Callable[[str], object]) -> None:
        box = mui.TextInput(
            label="Go to a gene, a chromosome or a position",
            placeholder="A gene, chr1, chr1:20,000-60,000 or a BED line",
            **FIELD,
        )
        self.search = Field(box, on_place)
        self._plot = Tracks()
        self.layout = stack(box, self._plot.layout)

    def draw(self, record: LocusData) -> None:
        self._plot.draw(record)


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
