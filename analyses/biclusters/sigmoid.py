"""This module normalises signals by the paper's sigmoid, with a scale for each mark."""

from functools import partial

import numpy as np

from ...data.cache import load_array, store_array
from ...data.intervals.windows import tiles
from ..core.track_set import TrackSet, is_worth_processes, means_by_mark
from ..core.work import parallel_map
from .tensor import DEFAULT_BIN, Tensor


def normalised(tensor: Tensor, scales: np.ndarray | None) -> np.ndarray:
    """Return 1 / (1 + exp(−(x − median) / SD)) of each value, or without scales the value itself.

    As a tanh, it cannot overflow.
    """
    if scales is None:
        return tensor.raw
    median, spread = scales.T.astype(np.float32)[:, :, None]
    return (1 + np.tanh((tensor.raw - median) / spread / 2)) / 2


def sigmoid_scales(tensor: Tensor, tracks: TrackSet | None, bin_size: int | None) -> np.ndarray:
    """Return mark × (median, SD) of the non-zero bins of the whole track, or of the table.

    A whole track is slow to read, so its scale is kept on disk.
    """
    if tracks is None:
        return np.array([_scale(tensor.raw[:, mark]) for mark in range(len(tensor.marks))])
    size = bin_size or DEFAULT_BIN
    tracks_of = {mark: tracks.pick("mark", [mark]) for mark in tensor.marks}
    keys = {mark: _cache_key(tracks_of[mark], size) for mark in tensor.marks}
    scales = {mark: load_array(key) for mark, key in keys.items()}
    if missing := [mark for mark, scale in scales.items() if scale is None]:
        is_long = is_worth_processes(tracks.pick("mark", missing), tiles(tracks.reach, size))
        jobs = [tracks_of[mark] for mark in missing]
        computed = parallel_map(partial(_track_scale, size), jobs, "Scaling whole tracks", is_long)
        for mark, scale in zip(missing, computed, strict=True):
            scales[mark] = scale
            store_array(keys[mark], scale)
    return np.array(list(scales.values()))


def _cache_key(tracks: TrackSet, bin_size: int) -> tuple:
    checksums = [track.source.checksum for track in tracks.tracks]
    return ("scale", bin_size, sorted(tracks.reach.items()), checksums)


def _track_scale(bin_size: int, tracks: TrackSet) -> np.ndarray:
    (means,) = means_by_mark(tracks, tiles(tracks.reach, bin_size), is_cached=False).values()
    return _scale(means)


def _scale(values: np.ndarray) -> np.ndarray:
    """Return the median and SD of the values that are neither 0 nor missing."""
    values = values[np.abs(values) > 0].astype(float)
    if not len(values):
        return np.array([0, 1])
    return np.array([np.median(values), values.std() or 1])
