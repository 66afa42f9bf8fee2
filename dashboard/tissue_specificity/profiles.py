"""These parts show one mark around the genes' starts, and along their exons and introns."""

from collections.abc import Callable
from typing import Any, NamedTuple

import holoviews as hv
import numpy as np
import pandas as pd
import panel_material_ui as mui

from ...analyses.numerics.stats import SMALLEST_P
from ...analyses.tissue_specificity.features import CENTRES, NUCLEOSOMES
from ...analyses.tissue_specificity.stages import TissueSpecificitySnapshot
from ...analyses.tissue_specificity.tables import CORRELATIONS
from ..components.fields import FIELD, Field, Menu
from ..components.figure import Figure, finished
from ..components.frame import Needs
from ..components.html import Html, hint, with_floored_q
from ..components.layers import boxes, named_rows
from ..components.page import stack
from ..components.result_table import ResultTable, Rows
from .view import View
from .words import GROUP_COLOURS, SHORT_POSITIONS

_LENGTHS = {
    "all": "All genes",
    "short": "The shortest third",
    "medium": "The middle third",
    "long": "The longest third",
}
_GROUP_TIP = (
    "The genes. The highly expressed are the most expressed of those that are not specific."
)
_PARTS = {"exons": "Exons", "introns": "Introns", "gene": "Whole gene"}


def _mark_menu(marks: list[str], view: View) -> Menu:
    """Offer these marks. Unless the visitor chose one, the model's leading mark is chosen."""
    wanted = [view.mark, *view.marks_by_gain.index]
    return Menu.of_one(marks, next((mark for mark in wanted if mark in marks), ""))


class _Profile(NamedTuple):
    """_Profile holds each group's mean and SD, by position."""

    groups: dict[str, pd.DataFrame]
    positions: list[str]
    title: str


class Profile(Figure[_Profile]):
    """Shows one mark's mean profile in each group of genes."""

    help = (
        "A line is the mean over a group's genes, and its band is one standard deviation. A level"
        " from tracks is in units of the mark's mean around all genes' starts. The highly expressed"
        " genes are the most expressed of those that are not specific."
    )

    @staticmethod
    def compute(snapshot: TissueSpecificitySnapshot, view: Any) -> _Profile | Needs:
        view = View.of(snapshot, view)
        profiles = snapshot.profiles(view.promoter_class)
        if not profiles.groups:
            return Needs("This view needs specific or housekeeping genes, from an atlas or lists.")
        mark = _mark_menu(profiles.marks, view).chosen
        groups = {group: profiles.summary(group, mark) for group in profiles.groups}
        return _Profile(groups, profiles.positions, view.titled(f"Mean profile of {mark}"))

    @staticmethod
    def plot(record: _Profile) -> Any:
        is_promoter = record.positions == NUCLEOSOMES
        x = CENTRES if is_promoter else np.arange(len(record.positions))
        bands, lines = [], []
        for group, levels in record.groups.items():
            colour, mean, name = GROUP_COLOURS[group], levels["mean"], group.capitalize()
            spread = (x, mean.to_numpy(), levels["sd"].fillna(0).to_numpy())
            if is_promoter:
                bands.append(hv.Spread(spread).opts(color=colour, alpha=0.13, line_width=0))
                lines.append(hv.Curve((x, mean), label=name).opts(color=colour, line_width=2.5))
            else:  # these positions have no order, and the groups stand side by side
                beside = x + 0.12 * (len(lines) - 1)
                bands.append(hv.ErrorBars((beside, *spread[1:])).opts(line_color=colour))
                lines.append(hv.Scatter((beside, mean), label=name).opts(color=colour, size=8))
        if is_promoter:
            x_name, options = "Distance from the transcription start site (bp)", {}
        else:
            x_name = ""
            names = [SHORT_POSITIONS.get(name, name) for name in record.positions]
            options = {"xticks": list(enumerate(names)), "xrotation": 25}
            options["xlim"] = (-0.5, len(x) - 0.5)
        return finished([*bands, *lines], record.title, x_name, "Level of the mark", **options)


class Correlations:
    """Shows the menu of marks, above the chosen mark's correlations with the others."""

    def __init__(self, on_mark: Callable[[str], object]) -> None:
        self._mark = Field(mui.Select(label="Mark", **FIELD), on_mark)
        self._table = ResultTable(
            "correlations",
            ["mark", "other_mark", "group", "n_genes", "r"],
            rows=6,
            titles={"n_genes": "Genes", "r": "Correlation"},
            widths={"group": "27%"},
            tips={**CORRELATIONS.columns, "group": _GROUP_TIP},
        )
        self.layout = stack(self._mark.widget, self._table.layout)

    @staticmethod
    def compute(snapshot: TissueSpecificitySnapshot, view: View) -> tuple[Menu, Rows]:
        marks = _mark_menu(snapshot.profiles(view.promoter_class).marks, view)
        pairs = view.rows_of_class(snapshot.correlations)
        pairs = pairs.loc[(pairs[["mark", "other_mark"]] == marks.chosen).any(axis=1)]
        return marks, Rows(pairs, "How alike two marks' profiles are.")

    def draw(self, record: tuple[Menu, Rows]) -> None:
        marks, correlations = record
        self._mark.draw(marks)
        self._table.draw(correlations)


class GeneBodies(Figure[pd.DataFrame]):
    """Shows one track's signal in the exons and introns of specific and housekeeping genes."""

    help = (
        "A box holds the middle half of the genes, and its whiskers run from the 5th to the 95th"
        " percentile. Each q tests the specific genes against the housekeeping genes below them."
    )

    @staticmethod
    def compute(snapshot: TissueSpecificitySnapshot, view: Any) -> pd.DataFrame | Needs:
        view = View.of(snapshot, view)
        if not view.is_ready("body_contrast"):
            return Needs("The tracks are being read along the genes.")
        contrast = snapshot.body_contrast
        track = _mark_menu(contrast["track"].unique().tolist(), view).chosen
        rows = contrast.loc[(contrast["track"] == track) & (contrast["length"] == view.length)]
        if rows.empty:
            return Needs("This view needs tracks, and both specific and housekeeping genes.")
        return rows

    @staticmethod
    def plot(record: pd.DataFrame) -> Any:
        names = []
        for row in with_floored_q(record).to_dict("records"):
            relation = "<" if row["q_value"] <= SMALLEST_P else "="
            name = f"{_PARTS[row['part']]}, {row['group']}"
            names.append(
                f"{name} (q {relation} {row['q_value']:.1g})"
                if row["group"] == "specific"
                else name
            )
        first = record.iloc[0]
        genes = "genes" if first["length"] == "all" else f"{first['length']} genes"
        title = (
            f"{first['track']} along {genes}{' of equal expression' if first['matched'] else ''}"
        )
        layers = boxes(names, record, [GROUP_COLOURS[group] for group in record["group"]])
        return finished(layers, title, "Mean signal, in the track's units", "", **named_rows(names))


class BodyMenus:
    """Shows the menus of the track and of the genes' length."""

    def __init__(
        self, on_mark: Callable[[str], object], on_length: Callable[[str], object]
    ) -> None:
        self._track = Field(mui.Select(label="Track", **FIELD), on_mark)
        lengths = {words: length for length, words in _LENGTHS.items()}
        self._length = Field(mui.Select(label="Gene length", options=lengths, **FIELD), on_length)
        note = hint(
            "Marks near a gene's start fill more of a short gene than of a long one. To rule that"
            " out, compare genes of like length. Both classes of promoter are pooled here."
        )
        self.layout = stack(self._track.widget, self._length.widget, Html(html=note, margin=4))

    @staticmethod
    def compute(snapshot: TissueSpecificitySnapshot, view: View) -> tuple[Menu | None, str]:
        if not view.is_ready("body_contrast"):
            return None, view.length
        return _mark_menu(snapshot.body_contrast["track"].unique().tolist(), view), view.length

    def draw(self, record: tuple[Menu | None, str]) -> None:
        tracks, length = record
        if tracks is not None:
            self._track.draw(tracks)
        self._length.show(value=length)
