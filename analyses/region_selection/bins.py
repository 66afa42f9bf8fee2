"""This module holds the bins × columns matrix, and the steps that filter and rescale it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...data.errors import InputError, counted
from ...data.genes.nearest import overlapping
from ...data.tracks.sheet import is_control
from ..core.work import blocks, child_generator
from .design import Design, build_design

_FEWEST_BINS = 100
_BLOCK_ROWS = 1 << 14


@dataclass(frozen=True)
class Bins:
    """Holds each column's signal in each bin. The bins are sorted by chromosome and start."""

    chroms: pd.Index
    chrom: np.ndarray  # each bin's place in `chroms`
    start: np.ndarray
    end: np.ndarray
    values: np.ndarray  # bin × column
    columns: list[tuple[str, str]]  # sample and condition
    is_placed: bool = True  # false if the rows came without coordinates
    notices: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.start)

    @cached_property
    def size(self) -> int:
        """Return the width of a typical bin, in bp."""
        return int(np.median((self.end - self.start)[:10_000]))

    @property
    def starts_stretch(self) -> np.ndarray:
        """Tell for each bin whether it lacks a neighbour right before it."""
        return np.append(True, (np.diff(self.chrom) != 0) | (self.start[1:] > self.end[:-1]))

    def take(self, rows: np.ndarray) -> "Bins":
        return replace(
            self,
            chrom=self.chrom[rows],
            start=self.start[rows],
            end=self.end[rows],
            values=self.values[rows],
        )

    def first_rows(self, size: int) -> np.ndarray:
        """Return the first row of each wider bin, if the bins were widened to this size."""
        is_new = (np.diff(self.start // size) != 0) | (np.diff(self.chrom) != 0)
        return np.append(0, np.flatnonzero(is_new) + 1)

    def widened(self, size: int) -> "Bins":
        """Merge the bins into wider ones, whose values are means weighted by length."""
        if size == self.size:
            return self
        first = self.first_rows(size)
        lengths = (self.end - self.start).astype(np.float32)
        merged_lengths = np.add.reduceat(lengths, first)
        values = np.empty((len(first), len(self.columns)), np.float32, order="F")
        for column, signal in enumerate(self.values.T):
            values[:, column] = np.add.reduceat(signal * lengths, first) / merged_lengths
        end = np.maximum.reduceat(self.end, first)
        return replace(
            self, chrom=self.chrom[first], start=self.start[first], end=end, values=values
        )


def without_blacklist(bins: Bins, blacklist: pd.DataFrame | None) -> Bins:
    if blacklist is None:
        return bins
    is_listed = overlapping(bins.chroms, bins.chrom, bins.start, bins.end, blacklist)
    return without(bins, is_listed, "in the blacklist")


def without_empty(bins: Bins) -> Bins:
    is_empty = np.concatenate(
        [~bins.values[rows].any(axis=1) for rows in blocks(len(bins), _BLOCK_ROWS)]
    )
    return without(bins, is_empty, "with no signal in any track")


def without(bins: Bins, is_dropped: np.ndarray, reason: str) -> Bins:
    """Drop these bins, with a notice that gives the reason. Raise if too few are left."""
    n_dropped = int(is_dropped.sum())
    n_left = len(bins) - n_dropped
    if n_left < _FEWEST_BINS:
        raise InputError(
            f"A fit needs {_FEWEST_BINS} bins, and {n_left} are left without those {reason}."
        )
    if not n_dropped:
        return bins
    notice = f"Left out {counted(n_dropped, 'bin')} {reason}."
    return replace(bins.take(~is_dropped), notices=(*bins.notices, notice))


def shuffled(bins: Bins, shuffle: bool, seed: int) -> Bins:
    """If `shuffle` is set, move each track's bins to random places, one track at a time."""
    if not shuffle:
        return bins
    values = child_generator(seed, "shuffle").permuted(bins.values, axis=0)
    return replace(bins, values=np.asfortranarray(values))


def divided_by_control(bins: Bins, control: str | None, divide_by_control: bool) -> Bins:
    """If `divide_by_control` is set, replace each track by its ratio to its sample's control.

    The ratio is (1 + x / mean) / (1 + control / mean), so depth cancels and no control is ever 0.
    """
    if not divide_by_control:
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

    ratios = [
        scaled(sample, condition) / scaled(sample, design.control) for sample, condition in treated
    ]
    return replace(bins, values=np.array(ratios).T, columns=treated)


def design_of(bins: Bins, control: str | None, is_divided: bool) -> Design:
    """Return the design of the bins' columns. Once they are divided by it, no control is left."""
    return build_design(bins.columns, None if is_divided else control)
