"""`DensityPlot` sets how densely a motif's sites lie in a group against the background."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from bokeh.models import BasicTicker, Range1d

from ...analyses.motif_rules.rule import MINUS, PLUS, Rule
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ..components.plot import Plot, put, source

LEFT_BORDER = 84  # pixels; the same in the plot of sites, so that the two line up
_BINS = 25
_LEAST_COVERED = 0.1  # of a side's sequences; where fewer reach, one site would be a spike
_STRAND_SIGNS = {PLUS: 1, MINUS: -1}


def on_wanted_strand(rule: Rule, sites: pd.DataFrame) -> np.ndarray:
    """Mark the sites that are not on the wrong strand of the gene for their place in the rule."""
    signs = np.array([_STRAND_SIGNS.get(each.strand or "", 0) for each in rule.conditions])
    wanted = signs[sites["condition"].to_numpy()]
    return (wanted == 0) | (wanted == sites["strand"].to_numpy())


def site_density(
    distances: np.ndarray, n_places: np.ndarray, edges: np.ndarray, n_sides: int
) -> np.ndarray:
    """Return the sites per kb in each bin, counting only the sequence that reaches the bin.

    `n_places` says how many places each sequence has for a site. A distance stands for `n_sides`
    of them: one in a promoter, and two in a peak.
    """
    places_up_to = np.array([np.minimum(n_places, n_sides * edge).sum() for edge in edges])
    n_in_bin = np.diff(places_up_to).astype(float)
    n_in_bin[n_in_bin <= _LEAST_COVERED * n_in_bin[0]] = np.nan
    return 1000 * np.histogram(distances, edges)[0] / n_in_bin


def _lengths(snapshot: MotifRulesSnapshot) -> np.ndarray:
    """Return the length of each sequence of the study. One that is not known counts as whole."""
    genes, sequences = snapshot.study.genes, snapshot.sequences
    if sequences is None:
        return np.full(len(genes), snapshot.reach)
    rows = sequences.genes.get_indexer(genes)
    return np.where(rows < 0, snapshot.reach, sequences.lengths[rows])


class Densities(NamedTuple):
    """Densities holds a line for each motif, in the group and in the background."""

    middles: np.ndarray  # of the bins
    in_group: list[np.ndarray]
    in_others: list[np.ndarray]
    colours: list[str]
    title: str


class DensityPlot(Plot):
    """A plot with a solid line for each motif in the group, and a dashed one in the background."""

    def __init__(self, x_range: Range1d, height: int) -> None:
        ranges = {"x_range": x_range, "y_range": Range1d(start=0, end=1)}
        super().__init__("Site density", "", "Sites per kb", height, tools="", **ranges)
        self.figure.min_border_left = LEFT_BORDER
        self.figure.yaxis.ticker = BasicTicker(desired_num_ticks=3)
        self.figure.ygrid.visible = False
        self._group = source("xs", "ys", "colour")
        self._others = source("xs", "ys", "colour")
        draw = partial(self.figure.multi_line, "xs", "ys", color="colour")
        draw(source=self._group, line_width=2)
        draw(source=self._others, line_width=1.3, line_dash=[4, 3])

    @staticmethod
    def compute(
        snapshot: MotifRulesSnapshot, rule: Rule, looks: Sequence[tuple[str, str]]
    ) -> Densities:
        """Count all sites of the rule's motifs, whatever its ranges."""
        sites = snapshot.rule_sites(rule)
        in_group, lengths = snapshot.evaluator.expressed(rule), _lengths(snapshot)
        is_wanted = on_wanted_strand(rule, sites)
        site_is_in_group = in_group[sites["gene"].to_numpy()]
        step = -(-snapshot.reach // _BINS) or 1
        edges = np.arange(0, snapshot.reach + step, step)
        middles = ((edges[:-1] + edges[1:]) / 2).astype(np.float32)
        n_sides = 2 if snapshot.study.are_peaks else 1
        lines: dict[bool, list[np.ndarray]] = {True: [], False: []}
        for position, label in enumerate(rule.motifs):
            motif = snapshot.motif_library.motif(label)
            n_places = np.maximum(lengths - (motif.width - 1 if motif else 0), 0)
            is_own = is_wanted & (sites["condition"].to_numpy() == position)
            for side, densities in lines.items():
                distances = sites["start"].to_numpy()[is_own & (site_is_in_group == side)]
                density = site_density(distances, n_places[in_group == side], edges, n_sides)
                densities.append(density.astype(np.float32))
        title = f"Site density in {rule.cell_type} (solid) and in the background (dashed)"
        return Densities(middles, lines[True], lines[False], [colour for colour, _ in looks], title)

    def draw(self, data: Densities) -> None:
        shared = {"xs": [data.middles] * len(data.colours), "colour": data.colours}
        put(self._group, shared | {"ys": data.in_group})
        put(self._others, shared | {"ys": data.in_others})
        highest = float(np.nanmax([data.in_group, data.in_others], initial=0))
        self.figure.y_range.end = 1.08 * highest or 1
        self.figure.title.text = data.title
