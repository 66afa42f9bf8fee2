"""This module holds the genes of a study, and the cell types that express them."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.errors import InputError, counted, examples, unknown_name
from ...data.genes.matching import match_genes
from ...data.genes.names import read_names
from ...data.motifs.sites import GivenSites
from ...data.sequences.fasta import Promoters
from ...data.source import Source
from ...data.tables.matrices import Matrix
from ..core.links import PREFIX

_MANY_CELL_TYPES = 6
_LEAST_SPREAD = 1.2  # the variance of breadth, over what independent cell types would give


class Words(NamedTuple):
    """Words holds what the things of a study are called, in messages and on the page."""

    row: str
    sequence: str
    group: str
    origin: str  # what distances are measured from
    broad: str  # the consequent of a motif that goes with breadth itself


GENE_WORDS = Words("gene", "promoter", "cell type", "gene start", "broad expression")
GROUP_WORDS = Words("gene", "promoter", "group", "gene start", "many groups")
PEAK_WORDS = Words("peak", "peak", "group", "peak centre", "many groups")


@dataclass(frozen=True)
class Study:
    """A Study holds the genes that have both a promoter and a row of expression."""

    genes: pd.Index
    cell_types: list[str]  # all of the table's: a typed rule may name any
    expressed: np.ndarray  # gene × cell type
    mined: np.ndarray  # the columns that are consequents of mined rules
    breadth: np.ndarray  # for each gene, how many of the table's cell types express it
    notices: tuple[str, ...]
    broad_column: int | None = None  # set if the tests hold breadth equal
    peak_widths: np.ndarray | None = None  # set if the genes are peaks
    background: str = "the expression table's other genes"  # what each group is compared with
    words: Words = GENE_WORDS
    has_ungrouped_background: bool = (
        False  # whether the genes in no group are there to compare with
    )
    controls: str = ""  # what the genes in no group are called, if regulens made them

    @property
    def size_text(self) -> str:
        """Say how many genes or peaks there are, with any controls counted apart."""
        if not self.controls:
            return counted(len(self.genes), self.words.row)
        n_given = int(np.count_nonzero(self.breadth))
        return (
            f"{counted(n_given, self.words.row)} and {len(self.genes) - n_given:,} {self.controls}"
        )

    @property
    def others(self) -> str:
        """Name those outside a group, as a legend would."""
        return self.controls.capitalize() or f"Other {self.words.row}s"

    @property
    def are_peaks(self) -> bool:
        return self.peak_widths is not None

    @cached_property
    def n_expressing(self) -> np.ndarray:
        return self.expressed.sum(axis=0)

    @property
    def consequents(self) -> list[str]:
        return [self.cell_types[column] for column in self.mined]

    def column(self, cell_type: str) -> int:
        if cell_type not in self.cell_types:
            raise unknown_name(self.words.group, cell_type, self.cell_types)
        return self.cell_types.index(cell_type)

    def keep(self, kept: np.ndarray, reason: str, setting: str) -> "Study":
        """Return the study with only some genes, and a notice on why the others are left out."""
        if not kept.any():
            raise InputError(f"No {self.words.row} is left: all are {reason}. Change {setting}.")
        if kept.all():
            return self
        notice = f"Left out {counted(int((~kept).sum()), self.words.row)} {reason} ({setting})."
        notices = (*self.notices, notice)
        return replace(
            self,
            genes=self.genes[kept],
            expressed=self.expressed[kept],
            breadth=self.breadth[kept],
            peak_widths=None if self.peak_widths is None else self.peak_widths[kept],
            notices=notices,
        )


@dataclass(frozen=True)
class GeneOrder:
    """A GeneOrder holds a study's genes without their labels, so that sites outlive a cut-off."""

    digest: bytes
    genes: pd.Index = field(compare=False)
    peak_widths: np.ndarray | None = field(compare=False)

    @classmethod
    def of(cls, study: Study) -> "GeneOrder":
        digest = hashlib.sha256("\0".join(study.genes.tolist()).encode())
        if study.peak_widths is not None:
            digest.update(study.peak_widths.tobytes())
        return cls(digest.digest(), study.genes, study.peak_widths)


def refuse_without_background(study: Study) -> None:
    """Raise an error if the study has one group, and no gene outside it."""
    if len(study.mined) == 1 and study.n_expressing[study.mined[0]] == len(study.genes):
        raise InputError(
            f"Every gene of the study is in '{study.consequents[0]}', so there is nothing to"
            " compare it with. Give the promoters of other genes too, and the list as 'groups'."
        )


def build_study(
    expression: Matrix,
    promoters: Promoters | None,
    given: GivenSites | None,
    min_expression: float,
    names: dict[str, str],
) -> Study:
    """Match the rows of the expression table to the promoters, or to the given sites."""
    values = expression.values
    name, genes = named_genes(promoters, given)
    matches = match_genes(values.index, genes, names, sides=(expression.name, name))
    rows, shared = matches.shared_rows()
    notices = [matches.notice]
    notices += _left_out(genes[matches.rows < 0], "with no row in the expression table")
    if given is None:
        notices += _left_out(values.index.delete(rows), "with no promoter")
        values = values.iloc[rows].set_axis(shared)
    else:  # a gene that the sites do not name has no site, and stays
        ids = values.index.to_numpy(copy=True)
        ids[rows] = shared
        values = values.set_axis(pd.Index(ids, dtype="str"))
    matrix = values.to_numpy()
    expressed = matrix if matrix.dtype == bool else matrix > min_expression
    columns = np.arange(values.shape[1])
    breadth = expressed.sum(axis=1)
    return Study(values.index, list(values.columns), expressed, columns, breadth, tuple(notices))


def limit_breadth(study: Study, max_cell_types: int | None) -> Study:
    """Keep only the genes that are in one cell type up to this many, if that is set."""
    if max_cell_types is None:
        return study
    breadth = study.breadth
    if study.has_ungrouped_background:
        reason = f"in more than {counted(max_cell_types, study.words.group)}"
        return study.keep(breadth <= max_cell_types, reason, "max_cell_types")
    reason = f"expressed in no {study.words.group} or in more than {max_cell_types}"
    return study.keep((breadth >= 1) & (breadth <= max_cell_types), reason, "max_cell_types")


def filter_by_e_value(
    study: Study, log_combined_p: Callable[[], np.ndarray], is_on: bool, max_e_value: float
) -> Study:
    """Apply MAST's sequence filter, which keeps the promoters with many strong sites."""
    if not is_on:
        return study
    kept = log_combined_p() + np.log(len(study.genes)) <= np.log(max_e_value)
    return study.keep(kept, f"above the E-value {max_e_value:g} in MAST's filter", "max_e_value")


def with_broad_expression(study: Study, confounders: frozenset[str]) -> Study:
    """If breadth is to be held equal, add the broader half of the genes as one more consequent."""
    words = study.words
    if (
        "breadth" not in confounders
        or words.broad in study.cell_types
        or not _breadth_varies(study)
    ):
        return study
    n_by_breadth = np.bincount(study.breadth)
    most_for_narrow = np.abs(np.cumsum(n_by_breadth[:-1]) - len(study.genes) / 2).argmin()
    most_for_narrow = int(max(most_for_narrow, study.breadth.min()))
    column = len(study.cell_types)
    notice = (
        f"'{words.broad}' stands for the {words.row}s in more than"
        f" {counted(most_for_narrow, words.group)}."
    )
    return replace(
        study,
        cell_types=[*study.cell_types, words.broad],
        expressed=np.column_stack([study.expressed, study.breadth > most_for_narrow]),
        mined=np.append(study.mined, column),
        notices=(*study.notices, notice),
        broad_column=column,
    )


def _breadth_varies(study: Study) -> bool:
    """Tell whether there are many cell types, and they overlap more than chance would have them.

    Otherwise breadth is no trait of a gene. It only tells the members of a group from the
    background, which is the very comparison that is wanted.
    """
    shares = study.expressed.mean(axis=0)
    by_chance = (shares * (1 - shares)).sum()
    least_spread = max(_LEAST_SPREAD, 1 + 4 * np.sqrt(2 / len(study.genes)))  # 4 standard errors
    is_many = len(study.cell_types) >= _MANY_CELL_TYPES
    return is_many and bool(study.breadth.var() > least_spread * by_chance)


def pick_consequents(study: Study, cell_types: list[str]) -> Study:
    """Mine only these cell types, or all of them if none is named."""
    columns = [study.column(name) for name in dict.fromkeys(cell_types)]
    return replace(study, mined=np.array(columns)) if columns else study


def with_sets(study: Study, source: Source | None, names: dict[str, str]) -> Study:
    """Add each set of genes, given by id or by name, as one more consequent."""
    if source is None:
        return study
    sets = source.value
    if not isinstance(sets, dict):
        sets = {source.short_name.removeprefix(PREFIX): read_names(source)}
    notices = list(study.notices)
    columns = []
    for name, genes in sets.items():
        if name in study.cell_types or isinstance(genes, pd.DataFrame):
            raise source.error(
                f"'{name}' must be a set of genes, under a name that no cell type has."
            )
        matches = match_genes(genes, study.genes, names, sides=(f"'{name}'", "the study"))
        columns.append(matches.is_listed)
        notices.append(matches.notice)
    mined = np.append(study.mined, np.arange(len(sets)) + len(study.cell_types))
    expressed = np.column_stack([study.expressed, *columns])
    cell_types = [*study.cell_types, *sets]
    return replace(
        study, cell_types=cell_types, expressed=expressed, mined=mined, notices=tuple(notices)
    )


def named_genes(promoters: Promoters | None, given: GivenSites | None) -> tuple[str, pd.Index]:
    """Return the genes that have a promoter or a given site, after the name of their input."""
    if given is not None:
        return given.name, given.sites.genes
    if promoters is None:
        raise InputError("Motif rules need 'promoters', a 'genome' with 'genes', or 'sites'.")
    return promoters.name, promoters.genes


def _left_out(genes: pd.Index, reason: str) -> list[str]:
    """Return the notice that these genes are left out, or no notice if there are none."""
    if genes.empty:
        return []
    return [f"Left out {counted(len(genes), 'gene')} {reason} ({examples(genes)})."]
