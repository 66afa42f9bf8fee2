"""The tabs. Each takes the analysis, what is being looked at, and the replicates so far."""

from collections.abc import Callable
from functools import partial
from html import escape
from typing import Any

import numpy as np
import pandas as pd
import panel_material_ui as mui

from ...analyses.tissue_specificity.ablation import REPLICATES
from ...analyses.tissue_specificity.analysis import TissueSpecificity
from ...analyses.tissue_specificity.features import CENTRES, NUCLEOSOMES
from ...analyses.tissue_specificity.scoring import importance_table
from ...analyses.tissue_specificity.stages import TissueSpecificitySnapshot
from ..components.bars import Bars
from ..components.boxes import Boxes
from ..components.chart import Chart, Line
from ..components.colours import AMOUNT, BLUE, GREY, SKY, mark_colours
from ..components.controls import FIELD, Field
from ..components.downloads import download
from ..components.grid_map import GridMap
from ..components.html import Html, hint, number_text, p_text, table
from ..components.image_plot import ImagePlot
from ..components.live import Updates
from ..components.page import stack
from ..components.result_table import ResultTable
from .headline import GROUP_COLOURS

_BAND, _GAP, _MOST_TISSUES = 60, 4, 60
_MOST_ALONE = 12


def _own(rows: pd.DataFrame, view: Any) -> pd.DataFrame:
    return rows.loc[rows["promoter_class"] == view.promoter_class]


class Importance:
    def __init__(self, on_mark: Callable[[str], object]) -> None:
        self._bars = Bars("The top feature", "Models", 150)
        self._map = GridMap(
            "Share of the gain",
            "Nucleosome or part",
            "",
            "",
            240,
            lambda cell: on_mark(cell.partition(" at ")[0]),
            AMOUNT,
        )
        self.layout = stack(self._bars.pane, self._map.pane)

    def updates(self, snapshot: TissueSpecificitySnapshot, view: Any) -> Updates:
        trial = [each for each in view.trials if each.kind == view.kind]
        found = importance_table(trial)
        tops = found.groupby("mark")["n_top"].sum().nlargest(5)
        marks = list(found.groupby("mark")["gain"].sum().nlargest(14).index)
        cells = found.rename(columns={"position": "x", "mark": "y", "gain": "value"})
        cells = cells.assign(id=cells["y"].astype(str) + " at " + cells["x"].astype(str)).loc[
            cells["y"].isin(marks)
        ]
        positions = list(dict.fromkeys(trial[0].positions)) if trial else []
        highest = float(found["gain"].to_numpy().max(initial=0.01))
        return [
            partial(
                self._bars.show,
                list(tops.index),
                tops.to_numpy(float),
                mark_colours(list(tops.index)),
            ),
            partial(self._map.show, cells, positions, marks, 0, highest),
        ]


class Profiles:
    def __init__(self, on_mark: Callable[[str], object]) -> None:
        self._mark = Field(mui.Select(label="Mark", **FIELD), on_mark)
        self._chart = Chart("", "From the TSS (bp), or the feature's number", "Level, scaled", 270)
        shown = ["mark", "other_mark", "group", "n_genes", "r"]
        self._table = ResultTable(
            "correlations", shown, rows=6, titles={"n_genes": "Genes", "r": "Median r"}
        )
        self.layout = stack(self._mark.widget, self._chart.pane, self._table.layout)

    def updates(self, snapshot: TissueSpecificitySnapshot, view: Any) -> Updates:
        profiles, lines = snapshot.profiles(view.promoter_class), []
        mark = view.mark if view.mark in profiles.marks else profiles.marks[0]
        is_promoter = profiles.positions == NUCLEOSOMES
        x = CENTRES if is_promoter else np.arange(len(profiles.positions))
        for place, group in enumerate(profiles.groups):
            mean, sd = profiles.summary(group, mark).to_numpy().T
            at, colour = x + (place - 1) * (30 if is_promoter else 0.1), GROUP_COLOURS[group]
            bars = np.column_stack([mean - sd, mean + sd, mean * np.nan])  # NaN lifts the pen
            lines += [
                Line(np.repeat(at, 3), bars.ravel(), f"{colour}55"),
                Line(x, mean, colour, group),
            ]
        pairs = _own(snapshot.correlations, view)
        pairs = pairs.loc[(pairs[["mark", "other_mark"]] == mark).any(axis=1)]
        return [
            partial(self._mark.show, options=profiles.marks, value=mark),
            partial(self._chart.show, lines, f"{mark}: mean ± SD over the genes"),
            partial(self._table.show, pairs, "Between two marks' profiles in each gene."),
        ]


class Level:
    def __init__(self) -> None:
        self._boxes = Boxes("", "Entropy H (bits); lower is more specific", 170)
        self._note = Html()
        title = "Expression in each tissue, over the gene's highest"
        self._tissues = ImagePlot(title, "", "", "Level", AMOUNT, 320)
        self._tissues.figure.xaxis.major_label_orientation = np.pi / 2
        self.layout = stack(self._boxes.pane, self._note, self._tissues.pane)

    def updates(self, snapshot: TissueSpecificitySnapshot, view: Any) -> Updates:
        found = snapshot.entropy_contrast
        p = p_text(found["p_value"].iloc[0]) if len(found) else "–"
        note = hint(
            "The 'expression' row above is a model of the level alone. 'Match on"
            " expression' takes the level away."
        )
        colours = [GROUP_COLOURS["specific"], GREY][: len(found)]
        return [
            partial(
                self._boxes.show,
                found["group"].tolist(),
                found,
                colours,
                "Among the genes with no label",
            ),
            partial(self._note.write, f"<p>Rank-sum p <b>{p}</b></p>{note}"),
            *self._tissue_updates(snapshot.tissue_levels),
        ]

    def _tissue_updates(self, groups: dict[str, pd.DataFrame]) -> Updates:
        """Each group is a band of the same height, with its most specific genes on top."""
        plot, band = self._tissues, _BAND + _GAP
        yield partial(setattr, plot.pane, "visible", bool(groups))
        if not groups:
            return
        tissues = list(next(iter(groups.values())))
        image = np.full((len(groups), band, len(tissues)), np.nan)
        for rows, own in zip(image, groups.values(), strict=True):
            rows[:_BAND] = own.iloc[np.arange(_BAND) * len(own) // _BAND]
        names = [f"{name} ({len(own):,})" for name, own in groups.items()][::-1]
        step = -(-len(tissues) // _MOST_TISSUES)
        size = "11px" if len(tissues) <= 30 else "8px"
        yield partial(plot.show, image.reshape(-1, len(tissues)), (0, 1))
        yield partial(setattr, plot.figure.xaxis[0], "major_label_text_font_size", size)
        yield partial(
            plot.label_ticks,
            plot.figure.xaxis[0],
            {i + 0.5: tissues[i][:18] for i in range(0, len(tissues), step)},
        )
        yield partial(
            plot.label_ticks,
            plot.figure.yaxis[0],
            {band * (i + 0.5): name for i, name in enumerate(names)},
        )


class Ablation:
    stage = "ablated"

    def __init__(self) -> None:
        self._bars = Bars(f"AUC without these marks, in {REPLICATES} replicates", "AUC", 380)
        self.layout = self._bars.pane

    def updates(self, snapshot: TissueSpecificitySnapshot, view: Any) -> Updates:
        rows = (
            _own(snapshot.ablation, view).to_dict("records")
            if snapshot.is_computed(self.stage)
            else []
        )
        alone = [row for row in rows if row["n_dropped"] == 1]  # the strongest come first
        rows = [row for row in rows if row not in alone[_MOST_ALONE:]]
        dropped = [
            f"the top {row['n_dropped']}" if row["n_dropped"] > 1 else row["dropped"]
            for row in rows
        ]
        names = [
            f"{name or 'none'} ({row['auc']:.2f})" for name, row in zip(dropped, rows, strict=True)
        ]
        colours = [(GREY, SKY, BLUE)[min(row["n_dropped"], 2)] for row in rows]
        return [partial(self._bars.show, names, np.array([row["auc"] for row in rows]), colours)]


class Along:
    stage = "body_contrast"

    def __init__(self, on_mark: Callable[[str], object]) -> None:
        self._track = Field(mui.Select(label="Track", **FIELD), on_mark)
        self._boxes = Boxes("", "Mean signal, 5th to 95th percentile", 440)
        self.layout = stack(self._track.widget, self._boxes.pane)

    def updates(self, snapshot: TissueSpecificitySnapshot, view: Any) -> Updates:
        if not snapshot.is_computed(self.stage):
            return [
                partial(
                    self._boxes.show,
                    [],
                    pd.DataFrame(columns=["low", "q1", "median", "q3", "high"]),
                    [],
                    "Reading…",
                )
            ]
        tracks = snapshot.body_contrast["track"].unique().tolist()
        track = view.mark if view.mark in tracks else next(iter(tracks), None)
        rows = snapshot.body_contrast.loc[snapshot.body_contrast["track"] == track]
        names = [
            f"{row['part']}, {row['length']}"
            + (f" (q {row['q_value']:.1g})" if row["group"] == "specific" else " (h)")
            for row in rows.to_dict("records")
        ]
        title = "Specific (orange) and housekeeping, by gene length"
        return [
            partial(self._track.show, options=tracks, value=track),
            partial(
                self._boxes.show,
                names,
                rows,
                [GROUP_COLOURS[group] for group in rows["group"]],
                title,
            ),
        ]


class Transfer:
    stage = "transfer_performance"

    def __init__(self, analysis: TissueSpecificity) -> None:
        self._scores = Html(css_classes=["transfer"])
        save = download("Model", "models.json", lambda: analysis.snapshot().models.to_json())
        self._table = ResultTable(
            "transfer", ["name", "label", "score", "predicted"], extras=[save]
        )
        self.layout = stack(self._scores, self._table.layout)

    def updates(self, snapshot: TissueSpecificitySnapshot, view: Any) -> Updates:
        if not snapshot.is_computed(self.stage):
            return [partial(self._scores.write, hint("Applying the model…")), self._table.outdate]
        rows = [
            [
                f"{row['promoter_class']}, {row['features']}",
                *(number_text(row[name]) for name in ("sensitivity", "ppv", "f_score", "auc")),
            ]
            for row in snapshot.transfer_performance.to_dict("records")
        ]
        scores = table(
            [escape(f"In {snapshot.transfer_tissue}"), "Sensitivity", "PPV", "F", "AUC"], rows
        )
        note = "" if len(snapshot.transfer) else "Set transfer_tracks or transfer_genes."
        return [
            partial(self._scores.write, scores if rows else ""),
            partial(self._table.show, snapshot.transfer, note),
        ]
