"""This tab compares the selection with another caller's peaks, and with mixture models."""

from typing import Any

import pandas as pd

from ...analyses.region_selection.stages import RegionSelectionSnapshot
from ...analyses.region_selection.tables import AGREEMENT, MIXTURE
from ..components.html import Html, card_title, hint, table, tipped


class ChecksTab:
    """Shows how the selection agrees with two other ways to find the signal."""

    def __init__(self) -> None:
        self.layout = Html(css_classes=["checks"])

    @staticmethod
    def compute(snapshot: RegionSelectionSnapshot, view: Any) -> str:
        return (
            card_title("Agreement with another caller's peaks")
            + _agreement_html(snapshot.agreement)
            + "<br>"
            + card_title("Selected bins in clusters of the scores")
            + _mixture_html(snapshot.mixture)
        )

    def draw(self, html: str) -> None:
        self.layout.write(html)


def _agreement_html(agreement: pd.DataFrame) -> str:
    if agreement.empty:
        return hint(
            "This check needs another caller's peaks, as from MACS2. Add them under Inputs."
        )
    (record,) = agreement.to_dict("records")
    counts = [f"{record[name]:,}" for name in ("n_enriched", "n_in_peaks", "n_both")]
    shares = [record[name] for name in ("precision", "recall")]
    percentages = ["–" if pd.isna(share) else f"{share:.0%}" for share in shares]
    titles = ["Enriched", "In peaks", "Both", "Precision", "Recall"]
    header = map(tipped, titles, AGREEMENT.columns.values())
    return table(["", *header], [["Bins", *counts, *percentages]]) + hint(
        "Precision is the share of the enriched bins that overlap a peak. Recall is the share of"
        " the peaks' bins that are enriched."
    )


def _mixture_html(mixture: pd.DataFrame) -> str:
    rows = []
    for n_gaussians, clusters in mixture.groupby("n_gaussians"):
        cells = [str(n_gaussians), f"{clusters['bic'].iloc[0]:,.0f}"]
        for n_selected, n_other in zip(clusters["n_selected"], clusters["n_other"], strict=True):
            n_bins = n_selected + n_other
            share = f"{n_selected / n_bins:.0%}" if n_bins else "–"
            cells.append(tipped(share, f"{n_selected:,} of {n_bins:,} bins are selected."))
        rows.append(cells)
    meaning = "The share of this cluster's bins that are selected. Clusters ascend by their score."
    header = [
        tipped("Clusters", MIXTURE.columns["n_gaussians"]),
        tipped("Fit (BIC)", MIXTURE.columns["bic"]),
        *(tipped(title, meaning) for title in ("Lowest", "2nd", "3rd", "4th")),
    ]
    return table(header, rows) + hint(
        "The scores are split into 1 to 4 clusters, without regard to the selection. Each cell is"
        " the share of a cluster that is selected, which should be greatest in the highest."
    )
