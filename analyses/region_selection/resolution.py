"""Choosing the bin size: wide enough for sparse counts and for weak, broad domains."""

from dataclasses import replace
from functools import partial

import numpy as np

from ...data.errors import InputError
from ..core.work import parallel_map
from .bins import Bins, design_of, without_empty
from .decomposition import choose, decompose, project
from .null import fit_null

FACTORS = (1, 2, 5, 10, 25, 50, 100)
# Reads in a typical bin, over all tracks. Below the first the fit breaks, and from the second the
# counts are near enough to Gaussian for the stated FDR.
FEWEST_READS, ENOUGH_READS = 12, 30
_FDR = 0.01


def typical_reads(bins: Bins) -> float:
    """Told from how often values are tied, as if they were Poisson, so that units do not matter."""
    values = bins.values[:: len(bins.start) // 50_000 + 1]
    values = values[values.any(axis=1)]
    if not len(values):
        return 0
    commonest = np.array(
        [np.unique(column, return_counts=True)[1].max() for column in values.T]
    ) / len(values)
    return float(
        np.where(commonest > 1 / np.e, -np.log(commonest), 1 / (2 * np.pi * commonest**2)).sum()
    )


def at_resolution(finest: Bins, bin_size: int | None, control: str | None) -> Bins:
    sizes = [finest.size * factor for factor in FACTORS if len(finest.start) >= 300 * factor] or [
        finest.size
    ]
    is_free = bin_size is None and finest.is_placed
    reads = typical_reads(finest)
    size = finest.size
    if reads < (ENOUGH_READS if is_free else FEWEST_READS):
        decompose(finest, design_of(finest, control, False))  # a constant track has its own message
        by_size = {each: typical_reads(finest.widened(each)) for each in sizes if finest.is_placed}
        sound = [
            each
            for least in (ENOUGH_READS, FEWEST_READS)
            for each, found in by_size.items()
            if found >= least
        ]
        if not (sound and is_free):
            remedy = (
                f"Set bin_size to {sound[0]}, or leave it unset."
                if sound
                else "Use wider bins or deeper tracks of reads, not peaks."
            )
            raise InputError(
                "The counts are too sparse and tied for a Gaussian fit: a typical bin has"
                f" about {reads:.1f} reads in all. {remedy}"
            )
        size = sound[0]
    if not is_free:
        return without_empty(finest)
    broad = _for_broad_domains(
        without_empty(finest), control, [each for each in sizes if each >= size]
    )
    why = (
        "the signal is in weak, broad domains"
        if broad > size
        else "narrower ones hold too few reads"
    )
    notices = (f"The bins are widened to {broad:,} bp, because {why}.",) * (broad > finest.size)
    return without_empty(replace(finest.widened(broad), notices=finest.notices + notices))


def _for_broad_domains(bins: Bins, control: str | None, sizes: list[int]) -> int:
    """The narrowest size whose selection holds nearly as much signal as any does.

    Sizes stop at half the distance over which the autocorrelation halves, or peaks would smear.
    """
    design = design_of(bins, control, False)
    found = decompose(bins, design)
    scores = project(bins, design, found, choose(found, design, None, None, None))
    widest = _correlation_length(scores) * bins.size / 2
    sizes = sizes[:1] + [size for size in sizes[1:] if size <= widest]
    if len(sizes) == 1:
        return sizes[0]
    groups = [bins.groups(size) for size in sizes]
    held = parallel_map(partial(_signal_held, scores), groups, "Choosing the bin size")
    return sizes[int(np.argmax(np.array(held) >= 0.93 * max(held)))]


def _signal_held(scores: np.ndarray, first: np.ndarray) -> float:
    """By the selection among wider bins, which start at the bins `first`."""
    counts = np.diff(first, append=len(scores))
    null = fit_null(np.add.reduceat(scores, first) / counts)
    rows = null.by_distance[len(first) - null.n_selected(null.sigma, _FDR) :]
    return float(np.abs(null.scores[rows] - null.centre) @ counts[rows])


def _correlation_length(scores: np.ndarray) -> int:
    """In bins. It is measured from lag 2, which a narrow peak's neighbours do not reach."""
    clipped = np.clip(scores, *np.percentile(scores[:: len(scores) // 50_000 + 1], [1, 99]))
    clipped -= clipped.mean()

    def correlation(lag: int) -> float:
        return float(clipped[lag:] @ clipped[:-lag] / (clipped @ clipped))

    near = correlation(2)
    if near < 4 / np.sqrt(len(scores)):
        return 0
    lags = [lag for lag in (3, 4, 6, 10, 15, 20, 30, 50, 75, 100, 200) if lag < len(scores)]
    return next((lag for lag in lags if correlation(lag) < near / 2), lags[-1])
