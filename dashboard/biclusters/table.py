"""This module words the table of biclusters, for the page and for a report."""

import pandas as pd

from ...analyses.biclusters.stages import BiclustersSnapshot
from ...analyses.biclusters.tables import BICLUSTERS
from ..components.html import p_text
from ..components.report_table import leading_table
from .selection import strongest_first

COLUMNS = {
    "bicluster": "Bicluster (its marks)",
    "n_loci": "Loci",
    "coverage": "Share of all loci",
    "expected_loci": "Loci by chance",
    "p_corrected": "Corrected p",
    "significant": "Significant",
    "merged": "Merged",
}
TIPS = {
    **BICLUSTERS.columns,
    "bicluster": "The marks whose signals have one shape. A repeated name is numbered.",
    "expected_loci": "The mean number of loci that these marks get when each mark is shuffled among"
    " loci of like depth. A merged bicluster has that of its largest part.",
    "p_corrected": "How often any set of marks in a shuffle is as far above its expected size.",
    "significant": "Whether it is larger than chance gives, and beats any control track.",
    "merged": "Whether it was made from overlapping biclusters, so its loci may be less alike.",
}


def control_text(chosen: pd.DataFrame) -> str:
    """Say in HTML what the control explains of the bicluster in this row, if there are both."""
    if "p_control" not in chosen or chosen.empty:
        return ""
    share, p = chosen.iloc[0][["control_share", "p_control"]]
    text = f"The p that they agree more than the control explains is <b>{p_text(p)}</b>."
    if pd.isna(share):
        return f"<p>{text}</p>"
    return (
        f"<p>The control alone explains up to <b>{share:.0%}</b> of what the selected marks share."
        f" {text}</p>"
    )


def table_note(snapshot: BiclustersSnapshot) -> str:
    sentences = ["Click a row to see its signal."]
    if n_shuffles := snapshot.permutations:
        sentences.append(
            f"With {n_shuffles:,} shuffles, the least p is {1 / (n_shuffles + 1):.2g}."
        )
    if snapshot.control is not None:
        sentences.append("A significant bicluster beats the control too.")
    return " ".join(sentences)


def reported_biclusters(snapshot: BiclustersSnapshot) -> str:
    """Write the strongest biclusters for a report."""
    rows = strongest_first(snapshot.biclusters)
    patterns = {"coverage": ".1%", "expected_loci": ",.1f"}
    return leading_table(
        "Biclusters, from the farthest above chance", rows, COLUMNS, TIPS, patterns
    )
