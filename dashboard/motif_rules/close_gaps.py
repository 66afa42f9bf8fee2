"""`CloseGaps` shows the short gaps between two motifs, with a bar for every single base."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from bokeh.models import NumeralTickFormatter

from ...analyses.motif_rules.site_index import Window
from ...analyses.motif_rules.spacing import MAX_GAP
from ..components.chart import Across, Chart, Columns, Layer
from ..components.colours import BLUE, GREY, ORANGE


def gap_layers(gaps: pd.DataFrame, chosen: Window | None) -> list[Layer]:
    """Return the share of each side's pairs that has each gap, as far as mining or the rule goes.

    A gene counts at each of its gaps, so a bar is the share that a rule with that gap would keep.
    """
    longest = MAX_GAP
    if chosen:
        longest = max(longest, min(chosen[1], int(gaps["gap"].to_numpy().max(initial=0))))
    edges = np.arange(longest + 2) - 0.5
    layers: list[Layer] = []
    for label, is_in_group, colour in (("Background", False, GREY), ("Group", True, BLUE)):
        side = gaps.loc[gaps["expressed"] == is_in_group]
        shares = np.histogram(side["gap"], edges)[0] / max(side["gene"].nunique(), 1)
        layers.append(Columns(edges, shares, colour, label))
    if chosen:
        ends = np.minimum([chosen[0] - 0.5, chosen[1] + 0.5], edges[-1])
        layers += [Across(x=end, colour=ORANGE) for end in ends]
    return layers


class CloseGaps(Chart):
    """A chart of `gap_layers`. A click calls `on_pick` with the range of just that gap."""

    def __init__(self, on_pick: Callable[[Window], object]) -> None:
        title = "Short gaps, base by base; click to set one"
        super().__init__(title, "Gap (bp)", "Share with the gap", 200, tools="")
        self.figure.yaxis.formatter = NumeralTickFormatter(format="0[.]0%")

        def tapped(x: float, _y: float) -> None:
            gap = max(round(x), 0)
            on_pick((gap, gap))

        self.on_tap(tapped)
