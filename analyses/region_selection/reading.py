"""This module reads the bins × columns matrix, from tracks or from a ready signal."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...data.budget import reserve_memory
from ...data.errors import InputError, unknown_name
from ...data.intervals.windows import tiles
from ...data.limits import MAX_SIGNAL
from ...data.source import Source
from ...data.tables.columns import Table
from ...data.tables.roles import signal_roles
from ..core.track_set import USUAL_BIN, TrackSet, read_means
from .bins import Bins
from .design import conditions_with_control, control_in_use, track_columns

MAX_VALUES = 600_000_000


def read_bins(source: Source | None) -> Bins | None:
    """Read a ready signal.

    It is a table with chrom, start, end and a column for each sample, or else an array of
    bin × sample or bin × sample × condition.
    """
    if source is None:
        return None
    if isinstance(source.value, np.ndarray):
        return _bins_from_array(source.value, source)
    return _bins_from_table(signal_roles(source))


def _bins_from_array(array: np.ndarray, source: Source) -> Bins:
    if array.ndim not in (2, 3) or not array.size or not np.isfinite(array).all():
        raise source.error("expected finite numbers, as bin × sample or bin × sample × condition.")
    n_conditions = array.shape[2] if array.ndim == 3 else 1
    columns = [
        (str(sample), str(condition))
        for sample in range(array.shape[1])
        for condition in range(n_conditions)
    ]
    return _unplaced_bins(array.reshape(len(array), -1), columns)


def _bins_from_table(table: Table) -> Bins:
    """Read a table whose coordinates are in three columns, in ids like chr1:0-1000, or absent."""
    values, columns = _read_values(table)
    if "chrom" in table.roles:
        chrom_names = table.text(table.column("chrom"))
        start, end = table.bounds()
    else:
        if "id" not in table.roles:
            return _unplaced_bins(values, columns)
        ids = pd.Series(table.text(table.column("id")), dtype="str")
        places = ids.str.extract(r"^(.+)[:_](\d+)[-_](\d+)$")
        if places.isna().any(axis=None):
            return _unplaced_bins(values, columns)
        chrom_names = places[0].to_numpy()
        start, end = places[[1, 2]].to_numpy(float).T
    table.refuse(~((start >= 0) & (end > start)), "the end must be after the start.")
    chrom, chroms = pd.factorize(chrom_names)
    start, end = start.astype(int), end.astype(int)
    bins = Bins(pd.Index(chroms), chrom, start, end, values, columns, notices=table.notices)
    return bins.take(np.lexsort((start, chrom)))


def _read_values(table: Table) -> tuple[np.ndarray, list[tuple[str, str]]]:
    """Return the values, and the sample and condition of each of their columns.

    A column is called `sample:condition`, or just by its sample.
    """
    value_columns = table.columns("value")
    if not value_columns:
        raise table.role_error("no column holds a sample's signal.", table.header[-1], "value")
    values = table.numbers(value_columns)
    table.refuse((np.abs(values) > MAX_SIGNAL).any(axis=1), "a value is too large.")
    values = values.astype(np.float32, order="C")
    table.refuse(~np.isfinite(values).all(axis=1), "a value is missing. Write 0 for no signal.")
    names = [table.header[column].partition(":") for column in value_columns]
    return values, [(sample, condition) for sample, _, condition in names]


def _unplaced_bins(values: np.ndarray, columns: list[tuple[str, str]]) -> Bins:
    """Make bins of rows that have no coordinates, by laying them along one made-up chromosome."""
    rows = np.arange(len(values))
    return Bins(
        chroms=pd.Index(["rows"]),
        chrom=np.zeros(len(rows), np.int32),
        start=rows,
        end=rows + 1,
        values=values,
        columns=columns,
        is_placed=False,
        notices=("The rows have no coordinates: `start` is a row's number, from 0.",),
    )


def finest_bins(
    signal: Bins | None,
    tracks: TrackSet | None,
    conditions: list[str],
    control: str | None,
    bin_size: int | None,
) -> Bins:
    """Return the bins of the tracks or of the ready signal, at `bin_size` if that is set."""
    if tracks is not None and signal is None:
        return _bins_from_tracks(tracks, control, bin_size or USUAL_BIN)
    if signal is not None and tracks is None:
        picked = _pick_conditions(signal, conditions_with_control(conditions, control))
        return _at_bin_size(picked, bin_size)
    raise InputError("Region selection needs either 'tracks' or a ready 'signal'.")


def _bins_from_tracks(tracks: TrackSet, control: str | None, bin_size: int) -> Bins:
    """Tile the chromosomes, and read each track's mean in each tile."""
    columns = track_columns(tracks)
    control_in_use(columns, control)  # raises for a fault in the sheet before any track is read
    windows = tiles(tracks.reach, bin_size)
    n_bins = windows.first[-1]
    if n_bins * len(columns) > MAX_VALUES:
        raise InputError(
            f"{n_bins:,} bins × {len(columns)} tracks are past the limit of"
            f" {MAX_VALUES:,} values. Raise bin_size."
        )
    reserve_memory(n_bins * (4 * len(columns) + 40))  # float32 values, and each bin's coordinates
    chroms = list(tracks.reach)
    notices = (*tracks.notices, *tracks.matching("The chromosome sizes", chroms))
    means = read_means(tracks, windows)
    values = np.empty((n_bins, len(columns)), np.float32, order="F")
    for column in reversed(range(len(columns))):
        values[:, column] = means.pop()  # frees each track as soon as it is copied
    chrom = np.repeat(np.arange(len(chroms), dtype=np.int32), windows.n_bins)
    _, start, end = windows.bins()
    return Bins(pd.Index(chroms), chrom, start, end, values, columns, notices=notices)


def _pick_conditions(signal: Bins, conditions: list[str]) -> Bins:
    """Keep the columns of these conditions, or all if none is named."""
    if not conditions:
        return signal
    known = [condition for _, condition in signal.columns]
    for name in conditions:
        if name not in known:
            raise unknown_name("condition", name, known)
    kept = np.flatnonzero(np.isin(known, conditions))
    return replace(signal, values=signal.values[:, kept], columns=[signal.columns[i] for i in kept])


def _at_bin_size(signal: Bins, bin_size: int | None) -> Bins:
    if bin_size is None or not signal.is_placed:
        return signal
    if bin_size % signal.size:
        raise InputError(f"bin_size must be a multiple of the table's bins of {signal.size:,} bp.")
    return signal.widened(bin_size)
