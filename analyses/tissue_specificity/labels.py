"""Specific and housekeeping genes, by Shannon entropy (Schug et al. 2005)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.errors import InputError, counted, examples, unknown_name
from ...data.genes.names import match_genes, read_names
from ...data.source import Source
from .genes import Genes, Levels

SPECIFIC, HOUSEKEEPING, UNLABELLED = 1, 0, -1
LABELS = np.array(["housekeeping", "specific", ""], dtype=object)


def entropies(genes: Genes, levels: Levels | None, tissue: str | None) -> pd.DataFrame:
    """H = −Σ p log2 p over the tissues, and Q = H − log2 p of this one. NaN without an atlas."""
    if levels is None:
        return pd.DataFrame(np.nan, genes.table.index, ["expression", "entropy", "q"])
    if tissue is None:
        raise InputError(f"Set 'tissue' to one of the atlas's: {examples(levels.values, 8)}")
    if tissue not in levels.values:
        raise unknown_name("tissue", tissue, levels.values)
    shares = levels.values.div(levels.values.sum(axis=1), axis=0)
    logs = np.log2(shares.where(shares > 0))
    entropy = -(shares * logs).sum(axis=1, min_count=1)
    return pd.DataFrame(
        {"expression": levels.values[tissue], "entropy": entropy, "q": entropy - logs[tissue]}
    )


@dataclass(frozen=True)
class Labels:
    label: np.ndarray
    notices: tuple[str, ...]


def label_genes(
    genes: Genes,
    measures: pd.DataFrame,
    min_expression: float,
    n_specific: int,
    n_housekeeping: int,
    max_q: float | None,
    min_entropy: float | None,
    specific: list[str],
    housekeeping: list[str],
) -> Labels:
    label, notices = np.full(len(measures), UNLABELLED, np.int8), []

    def listed(names: list[str]) -> np.ndarray:
        is_listed, lost = match_genes(names, genes.table["gene"], genes.table["name"])
        if lost:
            notices.append(
                f"No gene matches {counted(len(lost), 'listed name')} ({examples(lost)})."
            )
        return is_listed

    def lowest(values: pd.Series, count: int, limit: float | None) -> np.ndarray:
        values = values.where(
            (measures["expression"] >= min_expression)
            & measures["q"].notna()
            & (label == UNLABELLED)
        )
        return (
            values.rank(method="first") <= count if limit is None else values <= limit
        ).to_numpy()

    is_specific, is_housekeeping = listed(specific), listed(housekeeping)
    if (both := is_specific & is_housekeeping).any():
        raise InputError(
            f"Both lists have {examples(genes.table['name'][both])}. Keep each in one."
        )
    label[is_specific], label[is_housekeeping] = SPECIFIC, HOUSEKEEPING
    if not specific:
        label[lowest(measures["q"], n_specific, max_q)] = SPECIFIC
    if not housekeeping:
        label[
            lowest(
                -measures["entropy"], n_housekeeping, None if min_entropy is None else -min_entropy
            )
        ] = HOUSEKEEPING
    return Labels(label, tuple(notices))


def read_list(source: Source | None) -> list[str]:
    """No list means labels from the atlas, which an empty one must not pass for."""
    names = read_names(source)
    if source is not None and not names:
        raise source.error("holds no gene.")
    return names
