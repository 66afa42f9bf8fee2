"""These figures show how far apart two neighbouring motifs of a rule lie."""

from typing import Any, NamedTuple

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.models import NumeralTickFormatter

from ...analyses.motif_rules.site_index import Window
from ...analyses.motif_rules.spacing import MAX_GAP
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ..components.colours import BLUE, GREY, ORANGE
from ..components.figure import Figure, finished
from ..components.frame import Needs
from .selection import selected_range, selected_rule
from .tapped_figure import TappedFigure

_BINS = 40  # roughly the most that the histogram of all gaps has
_FILLED = {"color": BLUE, "alpha": 0.75, "line_width": 0}
# The others lie in front as outlines, since the group's taller bars would hide them.
_OUTLINED = {"color": GREY, "fill_alpha": 0.25, "line_color": GREY}


class GapData(NamedTuple):
    """GapData holds the gaps at one link of a rule, and the range that the rule sets there."""

    link: int
    gaps: pd.DataFrame
    chosen: Window | None
    pair: str  # such as "pha-4 and cnd-1"
    group: str
    row: str  # the word for a gene
    others: str


def gap_data(snapshot: MotifRulesSnapshot, view: Any) -> GapData | Needs:
    rule = selected_rule(snapshot, view, as_pair=True)
    if rule is None or not rule.links:
        return Needs("This view needs a rule with two motifs. Add a motif to the selected rule.")
    link = min(selected_range(view, rule).position, len(rule.links) - 1)
    pair = " and ".join(rule.motifs[link : link + 2])
    gaps, chosen = snapshot.gaps(rule, link), rule.links[link].gap
    study = snapshot.study
    return GapData(link, gaps, chosen, pair, str(rule.cell_type), study.words.row, study.others)


class AllGaps(Figure[GapData]):
    """Shows the gaps over the whole length of the sequences, with the chosen range shaded."""

    help = (
        "The gaps in the sequences that fit the rest of the rule. Each sequence weighs the same,"
        " however many gaps it has. The rule's own range is shaded."
    )

    compute = staticmethod(gap_data)

    @staticmethod
    def plot(record: GapData) -> Any:
        span = int(record.gaps["gap"].to_numpy().max(initial=0)) + 1
        round_widths = [width for width in (1, 2, 5, 10, 20, 50) if span <= _BINS * width]
        width = round_widths[0] if round_widths else span // _BINS
        gaps_in_gene = record.gaps.groupby("gene")["gap"].transform("size").to_numpy()
        edges = np.arange(0, span + width, width) - 0.5
        title = f"Gaps between {record.pair} in {record.group}"
        return _histograms(record, edges, 1 / gaps_in_gene, title, "Share of the gaps")


class CloseGaps(TappedFigure[GapData]):
    """Shows the short gaps with a bar for every base, as far as mining or the rule goes."""

    help = (
        "Of the sequences with both motifs, each bar is the share that a rule with just that gap"
        " would keep. Click to give the rule that gap."
    )

    compute = staticmethod(gap_data)

    @staticmethod
    def plot(record: GapData) -> Any:
        longest = MAX_GAP
        if record.chosen:
            widest = int(record.gaps["gap"].to_numpy().max(initial=0))
            longest = max(longest, min(record.chosen[1], widest))
        edges = np.arange(longest + 2) - 0.5
        title = f"Short gaps between {record.pair} in {record.group}"
        weights = np.ones(len(record.gaps))
        return _histograms(record, edges, weights, title, f"Share of {record.row}s")


def _histograms(record: GapData, edges: np.ndarray, weights: np.ndarray, title: str, y: str) -> Any:
    """Return the histograms of the group and of the others, each over its number of genes."""
    layers = []
    highest = 0.0
    for label, is_in_group, look in (
        (f"In {record.group}", True, _FILLED),
        (record.others, False, _OUTLINED),
    ):
        is_own = (record.gaps["expressed"] == is_in_group).to_numpy()
        side = record.gaps.loc[is_own]
        sums, _ = np.histogram(side["gap"], edges, weights=weights[is_own])
        shares = sums / max(side["gene"].nunique(), 1)
        highest = max(highest, shares.max())
        histogram = hv.Histogram((edges, shares), kdims="gap", vdims="share", label=label)
        layers.append(histogram.opts(**look))
    ends = (record.chosen[0] - 0.5, record.chosen[1] + 0.5) if record.chosen else (0, 0)
    shade = hv.VSpan(*ends).opts(color=ORANGE, alpha=0.2, line_width=0, level="underlay")
    return finished(
        [*layers, shade],
        title,
        "Gap (bp)",
        y,
        xlim=(edges[0], edges[-1]),
        ylim=(0, 1.05 * highest or 1),
        yformatter=NumeralTickFormatter(format="0[.]0%"),
    )
