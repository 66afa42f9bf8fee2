"""This module tests gene sets among the genes of the selected bins."""

import re

import numpy as np
import pandas as pd

from ..numerics.shifts import Terms, place_terms, shifted_enrichment
from .bins import Bins
from .tables import ENRICHMENT


def match_terms(
    gene_sets: dict[str, list[str]] | None, genes: pd.DataFrame, bins: Bins
) -> Terms | None:
    """Match the gene sets to the genes.

    The universe is the genes that overlap a bin and are in some set.
    """
    if gene_sets is None:
        return None
    return place_terms(gene_sets, genes, bins.chrom, sides=("'gene_sets'", "'genes'"))


def enrichment_table(
    terms: Terms | None,
    bins: Bins,
    tested_rows: np.ndarray | None,
    mark: str,
    shifts: int,
    fdr: float,
    seed: int,
) -> pd.DataFrame:
    """Test each gene set among the genes that overlap the bins of `tested_rows`."""
    if terms is None or tested_rows is None:
        return pd.DataFrame(columns=list(ENRICHMENT.columns))
    table = shifted_enrichment(terms, bins.chrom, tested_rows, shifts, fdr, seed)
    table["names_mark"] = _names_mark(table["term"].tolist(), mark)
    return table[list(ENRICHMENT.columns)]


def _names_mark(terms: list[str], mark: str) -> list[bool]:
    """Tell for each term whether it has the mark's name, with no letter or digit after it."""
    pattern = re.compile(rf"{re.escape(mark)}(?![0-9a-z])", re.IGNORECASE)
    return [bool(mark and pattern.search(term)) for term in terms]
