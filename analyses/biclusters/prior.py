"""This module reads the prior, which says how often two marks are seen on one histone tail."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.errors import counted, examples
from ...data.source import Source
from ...data.tables.cells import parse_number
from ...data.tables.matrices import read_matrix
from .tensor import Tensor

_SEPARATOR = re.compile(r'[\s,;"]+')


@dataclass(frozen=True)
class Prior:
    """Holds the prior between the marks of one study."""

    matrix: np.ndarray | None  # mark × mark, in the tensor's order; None without a prior
    notices: tuple[str, ...] = ()


def read_prior(source: Source | None) -> pd.DataFrame | None:
    """Read a list with one combination a line, or a square matrix. The largest count becomes 1."""
    if source is None:
        return None
    rows = _words_by_line(source)
    has_numbers = any(parse_number(word) is not None for row in rows for word in row)
    if rows and not has_numbers:
        return _from_combinations(source, rows)
    return _from_matrix(source)


def _words_by_line(source: Source) -> list[list[str]]:
    """Split a file or a list into words, without its comments. Other objects have no lines."""
    if isinstance(source.value, list | tuple):
        lines = [entry if isinstance(entry, str) else " ".join(entry) for entry in source.value]
    elif source.path and not source.holds_frame:
        lines = source.text().split("\n")
    else:
        return []
    return [
        [word for word in _SEPARATOR.split(line) if word]
        for line in lines
        if not line.startswith("#")
    ]


def _from_combinations(source: Source, combinations: list[list[str]]) -> pd.DataFrame:
    """Count the combinations that have each pair of marks, relative to the commonest pair."""
    marks = pd.Index(sorted({mark for combination in combinations for mark in combination}))
    has_mark = np.array([marks.isin(combination) for combination in combinations], float)
    counts = _without_diagonal(pd.DataFrame(has_mark.T @ has_mark, marks, marks))
    if not counts.any(axis=None):
        raise source.error("no line has two marks. Put spaces or commas between them.")
    return counts / counts.max(axis=None)


def _from_matrix(source: Source) -> pd.DataFrame:
    """Read a square matrix, make it symmetric, and scale it down if it exceeds 1."""
    matrix = read_matrix(source, "mark").values.fillna(0)
    if set(matrix.index) != set(matrix.columns) or (matrix < 0).any(axis=None):
        raise source.error("expected the same marks as rows and columns, and no value below 0.")
    matrix = _without_diagonal(matrix.loc[matrix.columns])
    return np.maximum(matrix, matrix.T) / max(matrix.max(axis=None), 1)


def _without_diagonal(matrix: pd.DataFrame) -> pd.DataFrame:
    return matrix.mask(np.eye(len(matrix), dtype=bool), 0)


def prior_for(table: pd.DataFrame | None, tensor: Tensor) -> Prior:
    """Pick out the tensor's marks, in any letter case. A mark that the prior lacks gets 0."""
    if table is None:
        return Prior(None)
    row_of = {name.casefold(): row for row, name in enumerate(table.index)}
    rows = np.array([row_of.get(mark.casefold(), -1) for mark in tensor.marks])
    matrix = np.pad(table.to_numpy(), (0, 1))[np.ix_(rows, rows)]  # -1 picks the padding of zeros
    unknown = np.array(tensor.marks)[rows < 0]
    if not len(unknown):
        return Prior(matrix)
    notice = f"The prior lacks {counted(len(unknown), 'mark')} ({examples(unknown)})."
    return Prior(matrix, (notice,))


def clustered(table: pd.DataFrame, study_marks: list[str], max_marks: int = 27) -> pd.DataFrame:
    """Return the prior between this study's marks and the commonest others, in clustered order.

    The clustering is by complete linkage on Pearson's r.
    """
    from scipy.cluster.hierarchy import leaves_list, linkage  # slow to import

    in_study = table.index.str.casefold().isin([mark.casefold() for mark in study_marks])
    rows = np.lexsort((-table.sum().to_numpy(), ~in_study))[:max_marks]
    table = table.iloc[rows, rows]
    distance = 1 - table.corr().fillna(0).to_numpy()[np.triu_indices(len(table), 1)]
    order = leaves_list(linkage(np.maximum(distance, 0), "complete"))
    return table.iloc[order, order]
