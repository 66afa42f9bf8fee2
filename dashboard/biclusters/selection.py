"""This module finds the bicluster that a view shows, and says what was found."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...analyses.biclusters.stages import BiclustersSnapshot
from ...data.errors import counted, unknown_name
from ..components.frame import Needs

NEEDS_BICLUSTER = Needs("This view needs a bicluster, and none reaches the present thresholds.")


class Shown(NamedTuple):
    """Shown holds the table of biclusters, and the name of the selected one if there is any."""

    table: pd.DataFrame
    name: str


def strongest_first(table: pd.DataFrame) -> pd.DataFrame:
    """Put the significant biclusters first, then order by p, and then by the loci beyond chance.

    Before the test, the largest stays first.
    """
    beyond_chance = (table["n_loci"] - table["expected_loci"]).to_numpy()
    is_significant = table["significant"].fillna(False).to_numpy(bool)
    return table.iloc[np.lexsort((-beyond_chance, table["p_corrected"], ~is_significant))]


def strongest(table: pd.DataFrame) -> pd.Series:
    return strongest_first(table).iloc[0]


def shown_biclusters(snapshot: BiclustersSnapshot, view: Any) -> Shown:
    """Return what a view shows. The page works that out once, for all of its figures."""
    if hasattr(view, "shown"):
        return view.shown
    table = snapshot.biclusters_so_far(view.wait)
    names = table["bicluster"].tolist()
    if view.bicluster in names:
        return Shown(table, view.bicluster)
    if view.bicluster and view.wait:
        raise unknown_name("bicluster", view.bicluster, names)
    if table.empty:
        return Shown(table, "")
    # Until the test is in, the last one stays, so that the plots do not flicker under a slider.
    last = getattr(view, "last_bicluster", "")
    if last in names and table["p_corrected"].isna().all():
        return Shown(table, last)
    return Shown(table, strongest(table)["bicluster"])


def summary(snapshot: BiclustersSnapshot) -> str:
    """Say how many biclusters are significant, and what the strongest of those is."""
    table = snapshot.biclusters_so_far()
    if table.empty:
        return "No marks share a shape at enough loci, at the present thresholds."
    found = (
        f"{counted(len(table), 'bicluster')} (marks whose signals have one shape at a set of loci)"
    )
    best = strongest(table)
    example = (
        f"{best['marks'].replace(',', ' + ')}, at {best['n_loci']:,} of"
        f" {len(snapshot.tensor.loci):,} loci"
    )
    if table["significant"].isna().all():
        state = "has not finished" if snapshot.permutations else "is turned off"
        return (
            f"The search found {found}, and the largest is {example}."
            f" The test against chance {state}."
        )
    n_significant = table["significant"].sum()
    if not n_significant:
        cause = "chance" if snapshot.control is None else "chance or the control"
        return f"The search found {found}, but none is significant: {cause} could give as much."
    if not best["merged"]:  # for a merged one, what chance gives is known only of its parts
        example += f", where chance gives {best['expected_loci']:,.1f}"
    verb = "is" if n_significant == 1 else "are"
    return (
        f"{n_significant:,} of {found} {verb} significant. The farthest above chance is {example}."
    )
