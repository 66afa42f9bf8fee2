"""This module smooths a control into the background that the ChIP would have without a mark."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from .bins import Bins
from .counts import lacks_data, pooled
from .design import Roles

_READS_IN_WIDEST = 400  # which gives the level to 5%
_FEWEST_IN_WIDEST = 27  # bins
LOWEST_LEVEL = 0.5  # a hole in the control must not make a peak of a few reads
_BEYOND_NOISE = 3  # SDs
_READS_AT_AN_EDGE = 16  # in the window that looks to each side of a bin
_SAMPLED_BINS = 200_000


def background_level(bins: Bins, roles: Roles) -> np.ndarray:
    """Return the background in each bin relative to the mean, which without an input is 1.

    If each sample has its own input, that counts as much as the sample's reads do, so that an
    amplicon in one sample is expected at its right height.
    """
    if not roles.inputs:
        return np.ones(len(bins), np.float32)
    inputs = [_with_gaps_filled(bins.values[:, column]) for column in roles.inputs]
    reads_by_sample: dict[str, float] = {}
    chip = np.zeros(len(bins), np.float32)
    for column in roles.signals:
        sample, _ = bins.columns[column]
        chip += bins.values[:, column]
        reads_by_sample[sample] = reads_by_sample.get(sample, 0) + bins.values[:, column].sum()
    samples = [bins.columns[column][0] for column in roles.inputs]
    weights = np.ones(len(inputs))
    if set(samples) == set(reads_by_sample):
        weights = np.array([reads_by_sample[sample] for sample in samples], float)
        weights /= [values.sum() for values in inputs]
    return _smoothed_control(pooled(inputs, weights), chip, bins.chrom)


def level_error(bins: Bins, roles: Roles) -> float:
    """Return the relative SD that counting leaves in the level, over a window of modest width."""
    depth = sum(bins.values[:, column].mean(dtype=float) for column in roles.inputs)
    return (depth * _FEWEST_IN_WIDEST) ** -0.5 if depth else 0


def _with_gaps_filled(control: np.ndarray) -> np.ndarray:
    """Give a control its mean where it has no data, since it says nothing of such a stretch."""
    is_missing = lacks_data(control)
    return np.where(is_missing, control[~is_missing].mean(), control)


def residuals(bins: Bins, roles: Roles, level: np.ndarray) -> Bins:
    """Set each ChIP against its background, as square roots, whose noise is the same at any depth.

    These are what is decomposed.
    """
    values = np.empty((len(bins), len(roles.signals)), np.float32, order="F")
    for place, column in enumerate(roles.signals):
        reads = bins.values[:, column]
        expected = level * (reads.mean() / level.mean())
        values[:, place] = np.sqrt(reads + 3 / 8) - np.sqrt(expected + 3 / 8)
    return replace(bins, values=values, columns=[bins.columns[i] for i in roles.signals])


def _smoothed_control(control: np.ndarray, chip: np.ndarray, chrom: np.ndarray) -> np.ndarray:
    """Return the background in each bin, relative to the genome's mean.

    It starts as the control's mean over a wide window, and is refined in ever narrower ones. Each
    refinement counts as far as the ChIP follows it along the genome, so noise counts for nothing.
    Where the control departs far beyond its noise, as at an amplicon's edge, it counts in full.
    """
    bounds = np.flatnonzero(np.diff(chrom)) + 1

    def smoothed(values: np.ndarray, width: int) -> np.ndarray:
        return np.concatenate([uniform_filter1d(part, width) for part in np.split(values, bounds)])

    depth = float(control.mean(dtype=float))
    width = _FEWEST_IN_WIDEST
    while width * depth < _READS_IN_WIDEST and width < len(control):
        width *= 3
    level = np.maximum(smoothed(control, width), np.float32(0.05 * depth))
    chip = chip * np.float32(depth / chip.mean(dtype=float))
    sample = slice(None, None, len(control) // _SAMPLED_BINS + 1)
    while width > 1:
        width //= 3
        # The window's reads, and those that the level so far would give. One read steadies both.
        expected = smoothed(level, width) * width + 1
        found = smoothed(control, width) * width + 1
        departure = np.log(found / expected)
        z_squared = _z_squared(found, expected)
        noise = max(float(np.median(z_squared[sample])) / 0.455, 1)  # the median of χ²₁
        certainty = 1 - _BEYOND_NOISE**2 * noise / np.maximum(z_squared, 1e-6)

        followed = np.log((smoothed(chip, width)[sample] * width + 1) / expected[sample])
        is_doubtful = certainty[sample] <= 0
        (variance, covariance), _ = np.cov(departure[sample][is_doubtful], followed[is_doubtful])
        trust = float(np.clip(covariance / max(variance, 1e-12), 0, 1))
        level *= np.exp(departure * np.maximum(certainty, trust))

    # A shallow control cannot place an edge, so the higher side's level holds on both sides of it.
    width = min(int(_READS_AT_AN_EDGE / depth), len(control)) | 1
    if width > 1:
        higher = np.maximum(maximum_filter1d(smoothed(control, width), width), level)
        is_at_edge = _z_squared(higher * width, level * width) > (_BEYOND_NOISE + 1) ** 2
        level = np.where(is_at_edge, higher, level)
    return np.maximum(level / depth, LOWEST_LEVEL)


def _z_squared(found: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Return the square of how many SDs lie between two counts."""
    return 4 * (np.sqrt(found) - np.sqrt(expected)) ** 2
