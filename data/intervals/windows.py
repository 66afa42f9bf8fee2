"""This module defines the windows over which a track is averaged."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

MAX_POSITION = 1 << 36


def chromosome_key(name: str) -> str:
    """Return a key that is the same for `1` and `chr1`, and for `MT` and `chrM`."""
    key = name.lower().removeprefix("chromosome_").removeprefix("chr")
    return "m" if key in ("mt", "mtdna", "mito") else key


@dataclass(frozen=True)
class Windows:
    """Windows are runs of equal bins.

    Their means come as one flat array, run after run, left to right.
    """

    chroms: tuple[str, ...]
    sizes: np.ndarray  # of each chromosome; -1 where it is not known
    chrom: np.ndarray  # this and the rest are by run
    start: np.ndarray
    bin_size: np.ndarray
    n_bins: np.ndarray

    @cached_property
    def first(self) -> np.ndarray:
        """Return the index of each run's first bin, followed by the total number of bins."""
        return np.append(0, np.cumsum(self.n_bins))

    @cached_property
    def digest(self) -> str:
        """Return a checksum of the windows, under which their means can be cached."""
        parts = (self.sizes, self.chrom, self.start, self.bin_size, self.n_bins)
        numbers = np.concatenate(parts).astype(np.int64).tobytes()
        return hashlib.sha256("\n".join(self.chroms).encode() + numbers).hexdigest()

    @cached_property
    def origins(self) -> dict[str, int]:
        """Lay the chromosomes far apart on one axis, and return where each begins, by its key."""
        keys = map(chromosome_key, self.chroms)
        return {key: number * 2 * MAX_POSITION for number, key in enumerate(keys)}

    @cached_property
    def _run_origins(self) -> np.ndarray:
        origins = [self.origins[chromosome_key(name)] for name in self.chroms]
        return np.array(origins, np.int64)[self.chrom]

    @cached_property
    def _limits(self) -> np.ndarray:
        """Return for each run where its chromosome ends."""
        return np.where(self.sizes < 0, MAX_POSITION, self.sizes)[self.chrom]

    def bins_at(self, places: np.ndarray) -> np.ndarray:
        """List the bins that hold these places, which are sorted and on the axis of `origins`.

        A bin is listed once for each place in it.
        """
        left = self._run_origins + self.start
        low, high = places.searchsorted([left, left + self.n_bins * self.bin_size])
        run = np.repeat(np.arange(len(left)), high - low)
        inside = places[np.arange(len(run)) + (high - np.cumsum(high - low))[run]]
        return self.first[run] + (inside - left[run]) // self.bin_size[run]

    @cached_property
    def segments(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the sorted distinct edges of all bins on the axis of `origins`.

        The indices of each bin's left and right edge among them follow.
        """
        n_edges = self.n_bins + 1
        first_edge = np.cumsum(n_edges) - n_edges
        places = np.arange(n_edges.sum())  # worked on in place, since there may be very many
        places *= np.repeat(self.bin_size, n_edges)
        places += np.repeat(self.start - first_edge * self.bin_size, n_edges)
        places.clip(0, np.repeat(self._limits, n_edges), out=places)
        places += np.repeat(self._run_origins, n_edges)
        edges = np.append(places, [-1, 1 << 62])
        edges.sort()
        edges = edges[np.append(True, edges[1:] != edges[:-1])]
        indices = edges.searchsorted(places).astype(np.int32)
        return edges, np.delete(indices, first_edge + self.n_bins), np.delete(indices, first_edge)

    def bins(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each bin's chromosome, start and end, cut to the chromosome.

        A bin outside its chromosome is empty.
        """
        chrom = np.repeat(self.chrom, self.n_bins)
        size = np.repeat(self.bin_size, self.n_bins)
        start = np.repeat(self.start - self.first[:-1] * self.bin_size, self.n_bins)
        start += np.arange(len(start)) * size
        limit = np.repeat(self._limits, self.n_bins)
        return chrom, np.clip(start, 0, limit), np.clip(start + size, 0, limit)

    def widths(self) -> np.ndarray:
        """Return the width of each of the `bins`, in a tenth of the memory that those take."""
        widths = np.repeat(self.bin_size.astype(np.float32), self.n_bins)
        limit = self._limits
        is_cut = (self.start < 0) | (self.start + self.n_bins * self.bin_size > limit)
        for run in np.flatnonzero(is_cut):
            edges = self.start[run] + self.bin_size[run] * np.arange(self.n_bins[run] + 1)
            widths[self.first[run] : self.first[run + 1]] = np.diff(edges.clip(0, limit[run]))
        return widths


def runs(
    chrom: Sequence[str] | np.ndarray,
    start: object,
    bin_size: object,
    n_bins: object,
    sizes: Mapping[str, int],
) -> Windows:
    """Build Windows with one run of bins for each entry of `chrom`.

    `start`, `bin_size` and `n_bins` are each one number for all runs, or one for each run.
    """
    codes, chroms = pd.factorize(np.asarray(chrom, str))
    size_by_key = {chromosome_key(name): size for name, size in sizes.items()}
    chrom_sizes = np.array([size_by_key.get(chromosome_key(name), -1) for name in chroms], np.int64)

    def for_each_run(value: object) -> np.ndarray:
        return np.broadcast_to(np.asarray(value, np.int64), codes.shape)

    return Windows(
        tuple(chroms.tolist()),
        chrom_sizes,
        codes,
        for_each_run(start),
        for_each_run(bin_size),
        for_each_run(n_bins),
    )


def tiles(sizes: Mapping[str, int], bin_size: int) -> Windows:
    """Cover the chromosomes with bins, in the order of `sizes`. The last of each is shorter."""
    n_bins = [-(-size // bin_size) for size in sizes.values()]  # rounded up
    return runs(list(sizes), 0, bin_size, n_bins, sizes)


def around(
    chrom: np.ndarray,
    anchor: np.ndarray,
    is_minus: np.ndarray,
    upstream: int,
    bin_size: int,
    n_bins: int,
    sizes: Mapping[str, int],
) -> Windows:
    """Build a run of bins around each anchor, from `upstream` bases before it on its strand.

    The anchor's own base is the first one downstream. Use `oriented` on the means.
    """
    start = np.where(is_minus, anchor + 1 + upstream - n_bins * bin_size, anchor - upstream)
    return runs(chrom, start, bin_size, n_bins, sizes)


def oriented(means: np.ndarray, is_minus: np.ndarray) -> np.ndarray:
    """Reshape the means to anchor × bin, with each row running from upstream to downstream."""
    rows = means.reshape(len(is_minus), -1)
    return np.where(is_minus[:, None], rows[:, ::-1], rows)
