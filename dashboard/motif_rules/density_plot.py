"""`DensityPlot` sets how densely a motif's sites lie in a group against the background."""

from typing import Any, NamedTuple

import holoviews as hv
import numpy as np
import pandas as pd

from ...analyses.motif_rules.rule import MINUS, PLUS, Rule
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...analyses.motif_rules.study import Study
from ..components.figure import Figure, finished
from ..components.frame import Needs
from .selection import NEEDS_RULE, looks_of, selected_rule

LEFT_BORDER = 72  # pixels; the same in the plot of sites, so that the two line up
TITLE_OFFSET = 4 - LEFT_BORDER  # a title starts over that border, so that a long one fits
_BINS = 25
_LEAST_COVERED = 0.1  # of a side's sequences; where fewer reach, one site would be a spike
_WORTH_CUTTING = 0.8  # of an axis; one that is filled this far is left whole
_STRAND_SIGNS = {PLUS: 1, MINUS: -1}


def on_wanted_strand(rule: Rule, sites: pd.DataFrame) -> np.ndarray:
    """Mark the sites that are not on the wrong strand of the gene for their place in the rule."""
    signs = np.array([_STRAND_SIGNS.get(each.strand or "", 0) for each in rule.conditions])
    wanted = signs[sites["condition"].to_numpy()]
    return (wanted == 0) | (wanted == sites["strand"].to_numpy())


def distance_axis(study: Study, reach: int) -> tuple[str, int]:
    """Return the name and the far end of an axis. A few wide peaks would leave most of it empty."""
    if study.peak_widths is None:
        return f"Distance upstream of the {study.words.origin} (bp)", reach
    label = f"Distance from the {study.words.origin} (bp)"
    end = int(np.quantile(study.peak_widths, 0.99, method="higher")) // 2
    if end > _WORTH_CUTTING * reach:
        return label, reach
    return f"{label}; 1% of peaks are wider", end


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
    middles = (edges[:-1] + edges[1:]) / 2
    n_in_bin[n_sides * middles > n_places.max(initial=0)] = np.nan  # its few places are noisy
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
    labels: list[str]  # of each line of the group, and last of the background
    title: str
    axis: str
    end: int  # of the axis
    is_upstream: bool


class DensityPlot(Figure[Densities]):
    """Shows a solid line for each motif in the group, and a dashed one in the background."""

    help = (
        "How many sites lie at each distance, whatever the rule's windows. A bump that the dashed"
        " line lacks suggests that position matters."
    )

    @staticmethod
    def compute(snapshot: MotifRulesSnapshot, view: Any) -> Densities | Needs:
        rule, study = selected_rule(snapshot, view), snapshot.study
        if rule is None:
            return NEEDS_RULE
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
        labels = rule.motifs if rule.links else [f"In {rule.cell_type}"]
        motifs = " and ".join(dict.fromkeys(rule.motifs))
        return Densities(
            middles,
            lines[True],
            lines[False],
            [colour for colour, _ in looks_of(view, rule)],
            [*labels, study.others],
            f"Site density of {motifs} in {rule.cell_type}",
            *distance_axis(study, snapshot.reach),
            not study.are_peaks,
        )

    @staticmethod
    def plot(record: Densities) -> Any:
        *labels, others = record.labels
        layers = []
        for densities, colour, label in zip(record.in_group, record.colours, labels, strict=True):
            curve = hv.Curve((record.middles, densities), "distance", "density", label=label)
            layers.append(curve.opts(color=colour, line_width=2))
        for densities, colour in zip(record.in_others, record.colours, strict=True):
            curve = hv.Curve((record.middles, densities), "distance", "density", label=others)
            layers.append(curve.opts(color=colour, line_width=1.3, line_dash="dashed"))
        highest = float(np.nanmax([record.in_group, record.in_others], initial=0))
        return finished(
            layers,
            record.title,
            record.axis,
            "Sites per kb",
            xlim=(0, record.end),
            ylim=(0, 1.08 * highest or 1),
            yticks=3,
            invert_xaxis=record.is_upstream,
            backend_opts={"plot.min_border_left": LEFT_BORDER, "plot.title.offset": TITLE_OFFSET},
        )
