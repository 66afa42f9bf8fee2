"""The bins × columns matrix, from tracks or from a ready table."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...data.errors import InputError, counted, unknown_name
from ...data.genes.nearest import overlapping
from ...data.intervals.windows import tiles
from ...data.limits import MAX_SIGNAL
from ...data.source import Source
from ...data.tables.table import read_table
from ...data.tracks.sheet import is_control
from ..core.track_set import TrackSet, read_means
from ..core.work import blocks
from .design import Design, build_design, track_columns

DEFAULT_BIN = 1000
MAX_VALUES = 600_000_000


@dataclass(frozen=True)
class Bins:
    """By chromosome and start."""

    chroms: pd.Index
    chrom: np.ndarray
    start: np.ndarray
    end: np.ndarray
    values: np.ndarray  # bin × column
    columns: list[tuple[str, str]]  # sample and condition
    is_placed: bool = True  # false if the rows came without coordinates
    notices: tuple[str, ...] = ()

    @cached_property
    def size(self) -> int:
        return int(np.median((self.end - self.start)[:10_000]))

    def take(self, rows: np.ndarray) -> "Bins":
        return replace(
            self,
            **{name: getattr(self, name)[rows] for name in ("chrom", "start", "end", "values")},
        )

    def groups(self, size: int) -> np.ndarray:
        """The first row of each wider bin."""
        is_new = (np.diff(self.start // size) != 0) | (np.diff(self.chrom) != 0)
        return np.append(0, np.flatnonzero(is_new) + 1)

    def widened(self, size: int) -> "Bins":
        if size == self.size:
            return self
        first, lengths = self.groups(size), (self.end - self.start).astype(np.float32)
        values = np.empty((len(first), len(self.columns)), np.float32, order="F")
        for column, own in enumerate(self.values.T):
            values[:, column] = np.add.reduceat(own * lengths, first) / np.add.reduceat(
                lengths, first
            )
        end = np.maximum.reduceat(self.end, first)
        return replace(
            self, chrom=self.chrom[first], start=self.start[first], end=end, values=values
        )


def read_bins(source: Source | None) -> Bins | None:
    """Columns of chrom, start, end and samples; or an array, bin × sample or × condition too."""
    if source is None:
        return None
    if isinstance(source.value, np.ndarray):
        array = source.value
        if array.ndim not in (2, 3) or not array.size or not np.isfinite(array).all():
            raise source.error(
                "expected finite numbers, as bin × sample or bin × sample × condition."
            )
        columns = [(str(s), str(c)) for s in range(array.shape[1]) for c in range(array[0, 0].size)]
        return _unplaced(array.reshape(len(array), -1), columns)
    table = read_table(source)
    chrom, start, end = (
        table.find(*names) for names in (("chrom", "chr"), ("start",), ("end", "stop"))
    )
    keys = (
        {chrom, start, end}
        if chrom is not None
        else {table.find("bin", "region", "id", "index", "")}
    )
    used = [column for column in range(len(table.header)) if column not in keys]
    values = table.numbers(used)
    table.refuse((np.abs(values) > MAX_SIGNAL).any(axis=1), "a value is too large.")
    values = values.astype(np.float32)
    table.refuse(~np.isfinite(values).all(axis=1), "a value is missing. Write 0 for no signal.")
    columns = [
        (name.partition(":")[0], name.partition(":")[2])
        for name in map(table.header.__getitem__, used)
    ]
    if chrom is not None:
        names, bounds = (
            table.text(chrom),
            table.positions([table.require("start"), table.require("end", "stop")]),
        )
    else:
        ids = pd.Series(table.text(key) if (key := keys.pop()) is not None else [""], dtype="str")
        places = ids.str.extract(r"^(.+)[:_](\d+)[-_](\d+)$")
        if places.isna().any(axis=None):
            return _unplaced(values, columns)
        names, bounds = places[0].to_numpy(), places[[1, 2]].to_numpy(float)
    table.refuse(
        ~((bounds[:, 0] >= 0) & (bounds[:, 1] > bounds[:, 0])), "the end must be after the start."
    )
    codes, chroms = pd.factorize(names)
    bins = Bins(
        pd.Index(chroms),
        codes,
        bounds[:, 0].astype(int),
        bounds[:, 1].astype(int),
        values,
        columns,
        True,
        table.notices,
    )
    return bins.take(np.lexsort((bins.start, codes)))


def _unplaced(values: np.ndarray, columns: list[tuple[str, str]]) -> Bins:
    rows = np.arange(len(values))
    return Bins(
        pd.Index(["rows"]),
        np.zeros(len(rows), np.int32),
        rows,
        rows + 1,
        values,
        columns,
        False,
        ("The rows have no coordinates: `start` is a row's number, from 0.",),
    )


def finest_bins(
    table: Bins | None,
    tracks: TrackSet | None,
    conditions: list[str],
    control: str | None,
    bin_size: int | None,
) -> Bins:
    if (table is None) == (tracks is None):
        raise InputError("Region selection needs either 'tracks' or a ready 'signal'.")
    if tracks is None:
        return _from_table(
            table, [*conditions, *filter(None, [control])] * bool(conditions), bin_size
        )
    columns = track_columns(tracks)
    build_design(columns, control)  # a fault in the sheet is told before any track is read
    windows = tiles(tracks.reach, bin_size or DEFAULT_BIN)
    if windows.first[-1] * len(columns) > MAX_VALUES:
        raise InputError(
            f"{windows.first[-1]:,} bins × {len(columns)} tracks are past the limit of"
            f" {MAX_VALUES:,} values. Raise bin_size."
        )
    notices = (*tracks.notices, *tracks.matching("The chromosome sizes", list(tracks.reach)))
    means, values = (
        read_means(tracks, windows),
        np.empty((windows.first[-1], len(columns)), np.float32, order="F"),
    )
    for column in reversed(range(len(columns))):
        values[:, column] = means.pop()
    chroms, (_, start, end) = pd.Index(list(tracks.reach)), windows.bins()
    return Bins(
        chroms,
        np.repeat(np.arange(len(chroms), dtype=np.int32), windows.n_bins),
        start,
        end,
        values,
        columns,
        True,
        notices,
    )


def _from_table(table: Bins | None, conditions: list[str], bin_size: int | None) -> Bins:
    assert table is not None
    known = [condition for _, condition in table.columns]
    for name in conditions:
        if name not in known:
            raise unknown_name("condition", name, known)
    if conditions:
        kept = np.flatnonzero(np.isin(known, conditions))
        table = replace(
            table, values=table.values[:, kept], columns=[table.columns[i] for i in kept]
        )
    if bin_size is None or not table.is_placed:
        return table
    if bin_size % table.size:
        raise InputError(f"bin_size must be a multiple of the table's bins of {table.size:,} bp.")
    return table.widened(bin_size)


def without_blacklist(bins: Bins, blacklist: pd.DataFrame | None) -> Bins:
    if blacklist is None:
        return bins
    is_listed = overlapping(bins.chroms, bins.chrom, bins.start, bins.end, blacklist)
    return _without(bins, is_listed, "in the blacklist")


def without_empty(bins: Bins) -> Bins:
    is_empty = np.concatenate(
        [~bins.values[rows].any(axis=1) for rows in blocks(len(bins.start), 1 << 14)]
    )
    return _without(bins, is_empty, "with no signal in any track")


def _without(bins: Bins, is_dropped: np.ndarray, reason: str) -> Bins:
    if (~is_dropped).sum() < 100:
        raise InputError(
            f"A fit needs 100 bins, and {(~is_dropped).sum()} are left without those {reason}."
        )
    if not is_dropped.any():
        return bins
    notice = f"Left out {counted(int(is_dropped.sum()), 'bin')} {reason}."
    return replace(bins.take(~is_dropped), notices=(*bins.notices, notice))


def over_control(bins: Bins, control: str | None, is_on: bool) -> Bins:
    """(1 + x / mean) / (1 + control / mean): depth cancels, and no control is ever 0."""
    if not is_on:
        return bins
    design = build_design(bins.columns, control)
    if len(design.conditions) < 2 or not (control or is_control(design.control or "")):
        raise InputError(
            "divide_by_control needs a `control` condition, with a track for each sample."
        )
    treated = [
        (sample, condition) for sample, condition in bins.columns if condition != design.control
    ]

    def scaled(sample: str, condition: str | None) -> np.ndarray:
        values = bins.values[:, bins.columns.index((sample, str(condition)))]
        return 1 + values / np.float32(values.mean(dtype=float) or 1)

    ratios = np.array([scaled(*pair) / scaled(pair[0], design.control) for pair in treated]).T
    return replace(bins, values=ratios, columns=treated)


def design_of(bins: Bins, control: str | None, is_divided: bool) -> Design:
    return build_design(bins.columns, None if is_divided else control)
