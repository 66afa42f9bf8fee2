"""How often two marks are seen on one histone tail."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.errors import counted, examples
from ...data.source import Source
from ...data.tables.matrices import read_matrix
from ...data.tables.table import parse_number
from .tensor import Tensor

_SEPARATOR = re.compile(r'[\s,;"]+')


@dataclass(frozen=True)
class Prior:
    matrix: np.ndarray | None  # for the tensor's marks
    notices: tuple[str, ...] = ()


def read_prior(source: Source | None) -> pd.DataFrame | None:
    """A list with one combination a line, or a square matrix. The largest count becomes 1."""
    if source is None:
        return None
    if isinstance(source.value, list | tuple):
        lines = [each if isinstance(each, str) else " ".join(each) for each in source.value]
    else:
        lines = source.text().split("\n") if source.path else []
    rows = [[*filter(None, _SEPARATOR.split(line))] for line in lines if not line.startswith("#")]
    if rows and not any(parse_number(word) is not None for row in rows for word in row):
        marks = pd.Index(sorted({word for row in rows for word in row}))
        has_mark = np.array([marks.isin(row) for row in rows], float)
        counts = pd.DataFrame(has_mark.T @ has_mark, marks, marks).mask(
            np.eye(len(marks), dtype=bool), 0
        )
        if not counts.any(axis=None):
            raise source.error("no line has two marks. Put spaces or commas between them.")
        return counts / counts.max(axis=None)
    matrix = read_matrix(source, "mark").values.fillna(0)
    if set(matrix.index) != set(matrix.columns) or (matrix < 0).any(axis=None):
        raise source.error("expected the same marks as rows and columns, and no value below 0.")
    matrix = matrix.loc[matrix.columns].mask(np.eye(len(matrix), dtype=bool), 0)
    return np.maximum(matrix, matrix.T) / max(matrix.max(axis=None), 1)


def prior_for(table: pd.DataFrame | None, tensor: Tensor) -> Prior:
    """Letter case is ignored. A mark that the prior lacks gets 0."""
    if table is None:
        return Prior(None)
    rows = {name.casefold(): row for row, name in enumerate(table.index)}
    at = np.array([rows.get(mark.casefold(), -1) for mark in tensor.marks])
    unknown = np.array(tensor.marks)[at < 0]
    notice = f"The prior lacks {counted(len(unknown), 'mark')} ({examples(unknown)})."
    return Prior(np.pad(table.to_numpy(), (0, 1))[np.ix_(at, at)], (notice,) * bool(len(unknown)))


def clustered(table: pd.DataFrame, own_marks: list[str], most: int = 27) -> pd.DataFrame:
    """This study's marks and the commonest others, by complete linkage on Pearson's r."""
    from scipy.cluster.hierarchy import leaves_list, linkage  # slow to import

    is_own = table.index.str.casefold().isin([mark.casefold() for mark in own_marks])
    rows = np.lexsort((-table.sum().to_numpy(), ~is_own))[:most]
    table = table.iloc[rows, rows]
    distance = 1 - table.corr().fillna(0).to_numpy()[np.triu_indices(len(table), 1)]
    order = leaves_list(linkage(np.maximum(distance, 0), "complete"))
    return table.iloc[order, order]
