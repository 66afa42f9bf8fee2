"""The windows over which a track is averaged."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

MAX_POSITION = 1 << 36


def chromosome_key(name: str) -> str:
    """The same for `1` and `chr1`, and for `MT` and `chrM`."""
    key = name.lower().removeprefix("chromosome_").removeprefix("chr")
    return "m" if key in ("mt", "mtdna", "mito") else key


@dataclass(frozen=True)
class Windows:
    """Runs of equal bins. Their means come as one flat array, run after run, left to right."""

    chroms: tuple[str, ...]
    sizes: np.ndarray  # of each chromosome; -1 where it is not known
    chrom: np.ndarray  # this and the rest are by run
    start: np.ndarray
    bin_size: np.ndarray
    n_bins: np.ndarray

    @cached_property
    def first(self) -> np.ndarray:
        return np.append(0, np.cumsum(self.n_bins))

    @cached_property
    def digest(self) -> str:
        parts = (self.sizes, self.chrom, self.start, self.bin_size, self.n_bins)
        numbers = np.concatenate(parts).astype(np.int64).tobytes()
        return hashlib.sha256("\n".join(self.chroms).encode() + numbers).hexdigest()

    @cached_property
    def segments(self) -> tuple[dict[str, int], np.ndarray, np.ndarray, np.ndarray]:
        """All bins on one line: where chromosomes begin, the edges, and each bin's two of them."""
        keys = list(map(chromosome_key, self.chroms))
        origins = {key: number * 2 * MAX_POSITION for number, key in enumerate(keys)}
        chrom, start, end = self.bins()
        origin = np.array([origins[key] for key in keys])[chrom]
        start, end = start + origin, end + origin
        edges = np.sort(np.concatenate([start, end, [-1, 1 << 62]]))
        edges = edges[np.append(True, edges[1:] != edges[:-1])]
        return origins, edges, edges.searchsorted(start), edges.searchsorted(end)

    def bins(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each bin's chromosome, start and end, cut to the chromosome. One outside it is empty."""
        chrom, size = np.repeat(self.chrom, self.n_bins), np.repeat(self.bin_size, self.n_bins)
        start = np.repeat(self.start - self.first[:-1] * self.bin_size, self.n_bins)
        start += np.arange(len(start)) * size
        limit = np.where(self.sizes < 0, np.iinfo(np.int64).max, self.sizes)[chrom]
        return chrom, np.clip(start, 0, limit), np.clip(start + size, 0, limit)


def runs(
    chrom: Sequence[str] | np.ndarray,
    start: object,
    bin_size: object,
    n_bins: object,
    sizes: Mapping[str, int],
) -> Windows:
    places: dict[str, int] = {}
    codes = np.array([places.setdefault(str(name), len(places)) for name in chrom], np.int64)
    chroms = np.array(list(places))
    by_key = {chromosome_key(name): size for name, size in sizes.items()}
    known = np.array([by_key.get(chromosome_key(name), -1) for name in chroms], np.int64)
    columns = (
        np.broadcast_to(np.asarray(c, np.int64), codes.shape) for c in (start, bin_size, n_bins)
    )
    return Windows(tuple(chroms.tolist()), known, codes, *columns)


def tiles(sizes: Mapping[str, int], bin_size: int) -> Windows:
    """In the order of `sizes`. A chromosome's last tile is shorter."""
    return runs(list(sizes), 0, bin_size, [-(-size // bin_size) for size in sizes.values()], sizes)


def around(
    chrom: np.ndarray,
    anchor: np.ndarray,
    is_minus: np.ndarray,
    upstream: int,
    bin_size: int,
    n_bins: int,
    sizes: Mapping[str, int],
) -> Windows:
    """The anchor's own base is the first one downstream. Use `oriented` on the means."""
    start = np.where(is_minus, anchor + 1 + upstream - n_bins * bin_size, anchor - upstream)
    return runs(chrom, start, bin_size, n_bins, sizes)


def oriented(means: np.ndarray, is_minus: np.ndarray) -> np.ndarray:
    """Anchor × bin, from upstream to downstream."""
    rows = means.reshape(len(is_minus), -1)
    return np.where(is_minus[:, None], rows[:, ::-1], rows)
