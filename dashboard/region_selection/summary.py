"""This module says in plain sentences what region selection has found."""

import pandas as pd

from ...analyses.region_selection.stages import RegionSelectionSnapshot
from ...data.errors import counted

_MOST_NAMED_GENES = 2


def summary(snapshot: RegionSelectionSnapshot) -> str:
    """Say how many domains there are and how much they cover, and which is the strongest."""
    subject = snapshot.target_mark or "The signal"
    control = snapshot.design.control
    domains, bins = snapshot.ranked_domains, snapshot.bins
    fdr = f"at a false discovery rate of {100 * snapshot.fdr:g}%"
    if domains.empty:
        return f"{subject} stands out nowhere from {control or 'the background'}, {fdr}."
    n_enriched = int((domains["direction"] == "enriched").sum())
    found = f"{subject} is enriched{f' over {control}' if control else ''}"
    found += f" in {counted(n_enriched, 'domain')}"
    if n_enriched < len(domains):
        found += f" and depleted in {len(domains) - n_enriched:,}"
    share = float(f"{100 * len(snapshot.selected.rows) / len(bins):.2g}")
    whole = f"{_length_text(len(bins) * bins.size)} analysed" if bins.is_placed else "rows"
    found += f", covering {share:g}% of the {whole}."
    against = control or "an average place in the genome"
    if snapshot.method == "model" and snapshot.fit.is_against_input:
        against = "the input"
    return f"{found} {_strongest(domains.iloc[0], against)}"


def _length_text(bases: int) -> str:
    if bases < 1e6:
        return f"{bases / 1e3:,.0f} kb"
    return f"{bases / 1e6:,.{1 if bases < 1e7 else 0}f} Mb"


def _strongest(domain: pd.Series, against: str) -> str:
    genes = domain["genes"].split(",") if domain["genes"] else []
    place = " and ".join(genes) if 0 < len(genes) <= _MOST_NAMED_GENES else domain["domain"]
    fold = domain["fold_enrichment"]
    if pd.isna(fold):
        return f"The top score is at {place}."
    times = f"{fold:,.0f}" if fold >= 10 else f"{fold:.2g}"
    return f"The top-scoring one, at {place}, has {times} times the reads of {against}."
