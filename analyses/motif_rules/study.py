"""The genes of a study, and the cell types that express them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...data.errors import InputError, counted, examples, unknown_name
from ...data.genes.names import match_genes, read_names
from ...data.motifs.sites import GivenSites
from ...data.sequences.fasta import Promoters
from ...data.source import Source
from ...data.tables.matrices import Matrix, common_genes
from ..core.links import PREFIX


@dataclass(frozen=True)
class Study:
    genes: pd.Index
    cell_types: list[str]  # all of the table's: a typed rule may name any
    expressed: np.ndarray  # gene × cell type
    mined: np.ndarray  # the columns that are consequents of mined rules
    notices: tuple[str, ...]

    @cached_property
    def n_expressing(self) -> np.ndarray:
        return self.expressed.sum(axis=0)

    @property
    def consequents(self) -> list[str]:
        return [self.cell_types[column] for column in self.mined]

    def column(self, cell_type: str) -> int:
        if cell_type not in self.cell_types:
            raise unknown_name("cell type", cell_type, self.cell_types)
        return self.cell_types.index(cell_type)

    def keep(self, kept: np.ndarray, reason: str, setting: str) -> "Study":
        if not kept.any():
            raise InputError(f"No gene is left: all are {reason}. Change {setting}.")
        if kept.all():
            return self
        notice = f"Left out {counted(int((~kept).sum()), 'gene')} {reason} ({setting})."
        notices = (*self.notices, notice)
        return replace(
            self, genes=self.genes[kept], expressed=self.expressed[kept], notices=notices
        )


def build_study(
    expression: Matrix,
    promoters: Promoters | None,
    given: GivenSites | None,
    min_expression: float,
    max_cell_types: int | None,
) -> Study:
    values = expression.values
    name, genes = (given.name, given.sites.genes) if given else _named_genes(promoters)
    is_shared = values.index.isin(common_genes(name, genes, expression.name, values.index))
    notices = _left_out(genes[~genes.isin(values.index)], "with no row in the expression table")
    if given is None:
        notices += _left_out(values.index[~is_shared], "with no promoter")
        values = values.loc[is_shared]
    matrix = values.to_numpy()
    expressed = matrix if matrix.dtype == bool else matrix > min_expression
    columns = np.arange(values.shape[1])
    study = Study(values.index, list(values.columns), expressed, columns, tuple(notices))
    if max_cell_types is None:
        return study
    count = expressed.sum(axis=1)
    reason = f"expressed in no cell type or in more than {max_cell_types}"
    return study.keep((count >= 1) & (count <= max_cell_types), reason, "max_cell_types")


def filter_by_e_value(
    study: Study, log_combined_p: Callable[[], np.ndarray], is_on: bool, max_e_value: float
) -> Study:
    if not is_on:
        return study
    kept = log_combined_p() + np.log(len(study.genes)) <= np.log(max_e_value)
    return study.keep(kept, f"above the E-value {max_e_value:g} in MAST's filter", "max_e_value")


def pick_consequents(study: Study, cell_types: list[str]) -> Study:
    columns = [study.column(name) for name in dict.fromkeys(cell_types)]
    return replace(study, mined=np.array(columns)) if columns else study


def with_sets(study: Study, source: Source | None, names: dict[str, str]) -> Study:
    """Each set of genes, given by id or by name, becomes one more consequent."""
    if source is None:
        return study
    sets = (
        source.value
        if isinstance(source.value, dict)
        else {source.short_name.removeprefix(PREFIX): read_names(source)}
    )
    known, notices = study.genes.map(lambda gene: names.get(gene, gene)), list(study.notices)
    columns = []
    for name, genes in sets.items():
        if name in study.cell_types or isinstance(genes, pd.DataFrame):
            raise source.error(
                f"'{name}' must be a set of genes, under a name that no cell type has."
            )
        is_listed, lost = match_genes(map(str, genes), study.genes, known)
        columns.append(is_listed)
        notices += _left_out(pd.Index(lost), f"of '{name}' from outside the study")
    mined = np.append(study.mined, np.arange(len(sets)) + len(study.cell_types))
    expressed = np.column_stack([study.expressed, *columns])
    return Study(study.genes, [*study.cell_types, *sets], expressed, mined, tuple(notices))


def _named_genes(promoters: Promoters | None) -> tuple[str, pd.Index]:
    if promoters is None:
        raise InputError("Motif rules need 'promoters', a 'genome' with 'genes', or 'sites'.")
    return promoters.name, promoters.genes


def _left_out(genes: pd.Index, reason: str) -> list[str]:
    return [f"Left out {counted(len(genes), 'gene')} {reason} ({examples(genes)})."][: len(genes)]
