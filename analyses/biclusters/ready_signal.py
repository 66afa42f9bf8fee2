"""This module reads a ready signal, which stands in for loci and tracks."""

import numpy as np
import pandas as pd

from ...data.errors import counted
from ...data.limits import MAX_SIGNAL
from ...data.source import Source
from ...data.tables.cells import parse_number
from ...data.tables.roles import signal_roles
from .tensor import Tensor

_PLACE = r"^(?P<chrom>.+):(?P<start>\d+)-(?P<end>\d+)$"


def read_signal(source: Source | None) -> Tensor | None:
    """Read a ready signal, which is either an array or a table."""
    if source is None:
        return None
    if isinstance(source.value, np.ndarray):
        return _from_array(source, source.value)
    return _from_table(source)


def _from_array(source: Source, values: np.ndarray) -> Tensor:
    """Take an array of locus × mark × position, and number each axis from 0."""
    if values.ndim != 3 or not values.size or np.isinf(values).any():
        raise source.error("expected finite numbers, as locus × mark × position.")
    n_loci, n_marks, n_bins = values.shape
    loci = pd.DataFrame({"locus": np.arange(n_loci).astype(str)})
    marks = [str(mark) for mark in range(n_marks)]
    return Tensor(loci, marks, np.arange(n_bins), values.astype(np.float32))


def _from_table(source: Source) -> Tensor:
    """Read rows of a locus, a mark and a value for each position."""
    table = signal_roles(source)
    locus_column = table.require("locus", "region", "id")
    mark_column = table.require("mark")
    columns = [i for i in table.columns("value") if i not in (locus_column, mark_column)]
    locus_of_row, loci = pd.factorize(table.text(locus_column))
    mark_of_row, marks = pd.factorize(table.text(mark_column))
    is_repeated = pd.Index(locus_of_row * len(marks) + mark_of_row).duplicated()
    table.refuse(is_repeated, "this locus and mark occur twice.")
    values = table.numbers(columns)
    table.refuse((np.abs(values) > MAX_SIGNAL).any(axis=1), "a value is infinite or too large.")
    raw = np.zeros((len(loci), len(marks), len(columns)), np.float32)
    raw[locus_of_row, mark_of_row] = values
    positions = _positions([table.header[column] for column in columns])
    notices = list(table.notices)
    if lacking := len(loci) * len(marks) - len(locus_of_row):
        notices.append(
            f"{counted(lacking, 'pair')} of locus and mark have no row, and so no signal."
        )
    loci = _with_coordinates(pd.DataFrame({"locus": loci}))
    return Tensor(loci, list(marks), positions, raw, tuple(notices))


def _positions(headers: list[str]) -> np.ndarray:
    """Return the bins' centres if the headers are evenly spaced starts, or else their numbers."""
    starts = np.array([parse_number(header) for header in headers], float)
    steps = np.unique(np.diff(starts))
    if len(steps) == 1 and steps[0] > 1:
        return starts + steps[0] / 2
    return np.arange(len(headers))


def _with_coordinates(loci: pd.DataFrame) -> pd.DataFrame:
    """Add the loci's coordinates, if all of them are named as chrom:start-end."""
    places = loci["locus"].str.extract(_PLACE)
    if not places.notna().all(axis=None):
        return loci
    loci = loci.join(places.astype({"start": int, "end": int}))
    return loci.assign(strand=".", summit=(loci["start"] + loci["end"]) // 2)
