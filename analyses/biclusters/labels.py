"""This module finds which loci have a label, and tests each bicluster's enrichment in it."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.errors import InputError, unknown_name
from ...data.genes.matching import Matches, match_genes
from ...data.genes.names import names_by_id
from ...data.genes.nearest import overlapping, shared_chromosomes
from ...data.intervals.reader import checked_opening, read_intervals
from ...data.source import Source
from ...data.tables.table import read_table
from ..numerics.stats import benjamini_hochberg, p_values
from .search import Blocks
from .tensor import Tensor

OVERLAP = "any overlap"
_BED_NAME = re.compile(r"(\.bed|peak)(\.gz)?$", re.IGNORECASE)


@dataclass(frozen=True)
class Labelled:
    """Holds the label that is tested for, the other choices, and whether each locus has it."""

    label: str
    choices: list[str]
    has_label: np.ndarray
    notices: tuple[str, ...] = ()

    def enrichment(self, blocks: Blocks) -> tuple[np.ndarray, np.ndarray]:
        """Return each block's number of loci with the label, and its hypergeometric p."""
        count = blocks.sizes_among(self.has_label)
        return count, p_values(len(self.has_label), blocks.sizes, self.has_label.sum(), count)


def label_loci(source: Source | None, label: str | None, tensor: Tensor) -> Labelled | None:
    """Label the loci from a table of locus and label, or from a BED that they overlap."""
    if source is None:
        return None
    if _holds_intervals(source):
        return _by_overlap(source, label, tensor)
    table = read_table(source)
    if len(table.header) < 2:
        raise source.error("expected a column of loci and one of labels.", table.header_line)
    names = pd.Index(table.text(0))
    labels = table.text(table.find("label") or 1)
    matches = match_loci(source, names.unique(), tensor)
    choices = list(dict.fromkeys(labels))
    label = _chosen(label, choices)
    with_label = np.unique(pd.factorize(names)[0][labels == label])  # a locus may have several
    return Labelled(label, choices, np.isin(matches.rows, with_label), (matches.notice,))


def _chosen(label: str | None, choices: list[str]) -> str:
    """Return the label if it is one of the choices, or the first choice if it is unset."""
    if label is not None and label not in choices:
        raise unknown_name("label", label, choices)
    return str(label or choices[0])


def _holds_intervals(source: Source) -> bool:
    """Tell a BED from a table of loci and labels, which may have coordinates too."""
    try:
        header = checked_opening(source).header
    except InputError:
        if _BED_NAME.search(source.name):  # so that the fault is reported as a BED's
            raise
        return False
    return "label" not in map(str.casefold, header)


def _by_overlap(source: Source, label: str | None, tensor: Tensor) -> Labelled:
    """Label the loci that share a base with an interval.

    Names that recur, such as a segmentation's states, are labels of their own.
    """
    loci = tensor.placed("A BED as 'labels'")
    intervals = read_intervals(source)
    names = intervals["name"]
    choices = [OVERLAP, *names[names.duplicated() & (names != ".")].unique()]
    label = _chosen(label, choices)
    shared_chromosomes(intervals, loci["chrom"], "labels")
    with_label = intervals if label == OVERLAP else intervals.loc[names == label]
    # The label's chromosomes are numbered too, since it may lie on none of the loci's.
    codes, chroms = pd.factorize(pd.concat([loci["chrom"], with_label["chrom"]]))
    start, end = (loci[side].to_numpy(int) for side in ("start", "end"))
    has_label = overlapping(chroms, codes[: len(loci)], start, end, with_label)
    return Labelled(label, choices, has_label)


def match_loci(source: Source, words: pd.Index, tensor: Tensor) -> Matches:
    """Match a table's rows to the loci. A locus that is a gene also goes by that gene's name."""
    loci = tensor.loci
    names = names_by_id(loci) if "gene" in loci else {}
    return match_genes(words, loci["locus"], names, sides=(source.name, "the loci"), noun="locus")


def enrichment_table(
    described: pd.DataFrame, searches: list[tuple[Blocks, Labelled]]
) -> pd.DataFrame:
    """Test each bicluster for each of these labels, given its loci in that label's search."""
    columns = ["bicluster", "n_loci", "label", "n_label", "p_value", "q_value"]
    tables = []
    for blocks, labelled in searches:
        count, p = labelled.enrichment(blocks)
        values = (blocks.sizes, labelled.label, count, p, benjamini_hochberg(p))
        tables.append(
            pd.DataFrame(dict(zip(columns, (described["bicluster"], *values), strict=True)))
        )
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)
