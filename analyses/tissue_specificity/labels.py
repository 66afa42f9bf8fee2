"""This module labels genes specific or housekeeping, by Shannon entropy (Schug et al. 2005)."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.errors import InputError, examples, unknown_name
from ...data.genes.matching import match_genes
from ...data.genes.names import names_by_id, read_names
from ...data.source import Source
from ..core.work import child_generator
from .genes import Genes, Levels

SPECIFIC, HOUSEKEEPING, UNLABELLED = 1, 0, -1
LABELS = np.array(["housekeeping", "specific", ""], dtype=object)  # indexed by those three


def entropies(genes: Genes, levels: Levels | None, tissue: str | None) -> pd.DataFrame:
    """Return each gene's expression in the tissue, its entropy H, its Q and its fold.

    With p a tissue's share of the gene's expression, H = −Σ p log2 p over the tissues, and
    Q = H − log2 p of this one. The fold is its level here over its mean in the other tissues. All
    are NaN without an atlas.
    """
    if levels is None:
        return pd.DataFrame(np.nan, genes.table.index, ["expression", "entropy", "q", "fold"])
    if tissue is None:
        raise InputError(f"Set 'tissue' to one of the atlas's: {examples(levels.values, 8)}")
    if tissue not in levels.values:
        raise unknown_name("tissue", tissue, levels.values)
    shares = levels.values.div(levels.values.sum(axis=1), axis=0)
    logs = np.log2(shares.where(shares > 0))
    entropy = -(shares * logs).sum(axis=1, min_count=1)
    level = levels.values[tissue]
    fold = level / levels.values.drop(columns=tissue).mean(axis=1)
    return pd.DataFrame(
        {"expression": level, "entropy": entropy, "q": entropy - logs[tissue], "fold": fold}
    )


class CutOffs(NamedTuple):
    """Holds the settings that decide which genes the atlas labels."""

    min_expression: float
    n_specific: int
    n_housekeeping: int
    max_q: float | None  # in place of `n_specific`
    min_entropy: float | None  # in place of `n_housekeeping`


@dataclass(frozen=True)
class Labels:
    """Holds each gene's label, which is `SPECIFIC`, `HOUSEKEEPING` or `UNLABELLED`."""

    label: np.ndarray
    notices: tuple[str, ...]

    @property
    def n_specific(self) -> int:
        return int((self.label == SPECIFIC).sum())

    @property
    def n_housekeeping(self) -> int:
        return int((self.label == HOUSEKEEPING).sum())


def no_labels(genes: Genes) -> Labels:
    return Labels(np.full(len(genes.table), UNLABELLED), ())


def label_genes(
    genes: Genes,
    measures: pd.DataFrame,
    cut_offs: CutOffs,
    specific_names: list[str],
    housekeeping_names: list[str],
) -> Labels:
    """Label the genes that are listed. A class without a list is chosen by Q or by entropy."""
    is_specific, specific_notices = _match_list("specific_genes", specific_names, genes)
    is_housekeeping, housekeeping_notices = _match_list(
        "housekeeping_genes", housekeeping_names, genes
    )
    is_in_both = is_specific & is_housekeeping
    if is_in_both.any():
        raise InputError(
            f"Both lists have {examples(genes.table['name'][is_in_both])}. Keep each in one."
        )
    label = np.full(len(measures), UNLABELLED, np.int8)
    label[is_specific] = SPECIFIC
    label[is_housekeeping] = HOUSEKEEPING
    is_expressed = (measures["expression"] >= cut_offs.min_expression) & measures["q"].notna()
    if not specific_names:
        q = measures["q"].where(is_expressed & (label == UNLABELLED))
        if cut_offs.max_q is None:
            is_chosen = q.rank(method="first") <= cut_offs.n_specific
        else:
            is_chosen = q <= cut_offs.max_q
        label[is_chosen.to_numpy()] = SPECIFIC
    if not housekeeping_names:
        entropy = measures["entropy"].where(is_expressed & (label == UNLABELLED))
        if cut_offs.min_entropy is None:
            is_chosen = (-entropy).rank(method="first") <= cut_offs.n_housekeeping
        else:
            is_chosen = entropy >= cut_offs.min_entropy
        label[is_chosen.to_numpy()] = HOUSEKEEPING
    return Labels(label, (*specific_notices, *housekeeping_notices))


def _match_list(setting: str, words: list[str], genes: Genes) -> tuple[np.ndarray, list[str]]:
    """Tell for each gene whether it is listed, with a notice if there is a list."""
    table = genes.table
    if not words:
        return np.zeros(len(table), bool), []
    matches = match_genes(words, table["gene"], names_by_id(table), sides=(setting, "the genes"))
    return matches.is_listed, [matches.notice]


def shuffled(labels: Labels, shuffle: bool, seed: int) -> Labels:
    """If `shuffle` is set, permute the labels among the labelled genes."""
    if not shuffle:
        return labels
    label = labels.label.copy()
    is_labelled = label != UNLABELLED
    label[is_labelled] = child_generator(seed, "shuffle").permutation(label[is_labelled])
    return replace(labels, label=label)


def read_list(source: Source | None) -> list[str]:
    """Read a list of genes. An empty one is refused, since no list means labels from the atlas."""
    names = read_names(source)
    if source is not None and not names:
        raise source.error("holds no gene.")
    return names
