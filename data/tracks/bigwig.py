"""This module takes exact means from bigWig files.

It imports little, because worker processes load it.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pybigtools

from ..errors import InputError
from ..intervals.windows import Windows, chromosome_key

MAGIC = b"\x26\xfc\x8f\x88"
NO_SIGNAL = "holds no signal: it reads as 0 at every base."
_BASES_PER_CALL = 4_000_000  # pybigtools holds the GIL, so a long call would freeze the pages
_BASES_WORTH_A_CALL = 2000  # reading so many one by one takes as long as a call does
_BYTES_WORTH_A_RUN = 40  # of the file, which take as long to read whole as one run of bins does
_RECORDS_PER_BATCH = 1_000_000
_MAX_QUERY = 2**31 - 1  # pybigtools takes positions as 32-bit integers with a sign
_SUFFIXES = (".bw", ".bigwig", ".bigWig")  # the only ones under which pybigtools opens a path
_INDEX_OFFSET = slice(24, 32)  # in the header; libBigWig leaves it 0 if there is no record


class BigWig(NamedTuple):
    """A BigWig holds a file's path, and the display name that messages use for it."""

    path: Path
    name: str


@contextmanager
def _open_bigwig(bigwig: BigWig) -> Iterator[Any]:
    """Open a bigWig file, whatever its suffix, and report any failure as damage to the file."""
    path, name = bigwig
    try:
        with ExitStack() as stack:
            file = stack.enter_context(path.open("rb"))
            has_bigwig_suffix = path.suffix in _SUFFIXES
            yield stack.enter_context(pybigtools.open(str(path) if has_bigwig_suffix else file))
    except (KeyboardInterrupt, InputError):
        raise
    except BaseException as error:  # a panic in Rust is no `Exception`
        cause = str(error).replace(str(path), name)
        raise InputError(f"{name}: the bigWig file is truncated or damaged ({cause}).") from error


def chromosome_sizes(bigwig: BigWig) -> dict[str, int]:
    """Return the size of each chromosome, and raise if the file is cut short or has no signal."""
    with _open_bigwig(bigwig) as reader, bigwig.path.open("rb") as file:
        # A writer ends the file with its magic number, or else with the last zoom level's index.
        file.seek(-4, 2)
        if file.read() != MAGIC:
            raise InputError(f"{bigwig.name}: the bigWig file is truncated: its end is missing.")
        file.seek(0)
        has_records = any(file.read(64)[_INDEX_OFFSET])
        sizes = reader.chroms()
        values = (value for chrom in sizes for _, _, value in reader.records(chrom))
        if not (has_records and any(abs(value) > 0 for value in values)):
            raise InputError(f"{bigwig.name}: {NO_SIGNAL}")
        return sizes


def bigwig_means(bigwig: BigWig, windows: Windows) -> np.ndarray:
    """Return the mean in each bin. A base that is NaN, or outside a chromosome, counts as 0."""
    means = np.zeros(windows.first[-1], np.float32)
    order = np.lexsort((windows.start, windows.chrom))  # neighbours share the reader's blocks
    order = order[windows.bin_size[order] > 0]
    by_chrom = np.split(order, windows.chrom[order].searchsorted(range(1, len(windows.chroms))))
    is_small = bigwig.path.stat().st_size < len(order) * _BYTES_WORTH_A_RUN
    # inf − inf gives NaN, which is refused below.
    with _open_bigwig(bigwig) as reader, np.errstate(invalid="ignore"):
        known = {chromosome_key(name): (name, size) for name, size in reader.chroms().items()}
        chromosomes = {}
        for number, chrom in enumerate(windows.chroms):
            if chromosome_key(chrom) in known:
                name, length = known[chromosome_key(chrom)]
                chromosomes[number] = _Chromosome(reader, name, length, windows, means)
                chromosomes[number].fill(by_chrom[number], is_small)
        spoilt = np.flatnonzero(~np.isfinite(means))
        for run in np.unique(windows.first.searchsorted(spoilt, "right") - 1):
            chromosomes[windows.chrom[run]].mend(run)
    _refuse_infinite(bigwig, windows, means)
    return means


class _Chromosome(NamedTuple):
    """A _Chromosome fills in the `means` of its runs of bins, which come from left to right."""

    reader: Any
    name: str
    length: int
    windows: Windows
    means: np.ndarray

    def fill(self, runs: np.ndarray, is_small: bool) -> None:
        """Read these runs in the quickest way. A small file is read whole."""
        if self.length > _MAX_QUERY:
            self._stream(runs)
            return
        left = self.windows.start[runs]
        right = left + self.windows.bin_size[runs] * self.windows.n_bins[runs]
        is_plain = (left >= 0) & (left < right) & (right < self.length)
        is_plain &= right - left <= _BASES_PER_CALL
        plain = runs[is_plain]
        if is_small and len(plain):
            self._stream(plain)
        else:
            self._read_each(self._read_clusters(plain))
        for run in runs[~is_plain]:
            self._read_with_care(run)

    def mend(self, run: int) -> None:
        """Read a run again, since in the quick ways one NaN or infinite base spoils others."""
        if self.length <= _MAX_QUERY:
            self._read_with_care(run)

    def _bins(self, runs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each bin's place in `means`, its run's place among these, and its start."""
        windows = self.windows
        counts = windows.n_bins[runs]
        owners = np.repeat(np.arange(len(runs)), counts)
        within = np.arange(len(owners)) - np.repeat(np.cumsum(counts) - counts, counts)
        starts = windows.start[runs][owners] + within * windows.bin_size[runs][owners]
        return windows.first[runs][owners] + within, owners, starts

    def _stream(self, runs: np.ndarray) -> None:
        """Average all of the chromosome's records, by their running integral."""
        places, owners, left = self._bins(runs)
        right = left + self.windows.bin_size[runs][owners]
        left, right = left.clip(0, self.length), right.clip(0, self.length)
        sums = np.zeros(len(left))
        numbers = chain.from_iterable(self.reader.records(self.name))
        while len(batch := np.fromiter(islice(numbers, 3 * _RECORDS_PER_BATCH), float)):
            start, end, value = batch.reshape(-1, 3).T
            after = np.cumsum(np.where(np.isnan(value), 0, value) * (end - start))
            positions = np.column_stack([start, end]).ravel()
            integral = np.column_stack([np.append(0, after[:-1]), after]).ravel()
            sums += np.interp(right, positions, integral) - np.interp(left, positions, integral)
        self.means[places] = sums / np.maximum(right - left, 1)

    def _read_clusters(self, runs: np.ndarray) -> np.ndarray:
        """Read each cluster of short runs that touch in one call, and return the other runs."""
        windows = self.windows
        start, size = windows.start[runs], windows.bin_size[runs]
        reach = np.maximum.accumulate(start + size * windows.n_bins[runs])
        firsts = np.flatnonzero(start > np.append(-np.inf, reach[:-1]))
        n_runs = np.diff(firsts, append=len(runs))
        left, right = start[firsts], reach[firsts + n_runs - 1]
        is_worth = right - left < np.minimum((n_runs - 1) * _BASES_WORTH_A_CALL, _BASES_PER_CALL)
        is_read = np.repeat(is_worth, n_runs)
        left, right, n_runs = left[is_worth], right[is_worth], n_runs[is_worth]
        places, owners, starts = self._bins(runs[is_read])
        sizes = size[is_read][owners]
        offsets = starts - np.repeat(left, n_runs)[owners]
        edges = np.column_stack([offsets, offsets + sizes])
        bounds = owners.searchsorted(np.append(0, np.cumsum(n_runs)))
        sums = np.empty(len(places))
        for begin, end, low, high in np.column_stack(
            [left, right, bounds[:-1], bounds[1:]]
        ).tolist():
            # The base past the end lets the last bin's right edge be an index.
            bases = self.reader.values(self.name, begin, end + 1, fillna=0)
            sums[low:high] = np.add.reduceat(bases, edges[low:high].ravel())[::2]
        self.means[places] = sums / sizes
        return runs[~is_read]

    def _read_each(self, runs: np.ndarray) -> None:
        windows = self.windows
        columns = (windows.start, windows.bin_size, windows.n_bins, windows.first)
        for start, size, count, first in np.column_stack([each[runs] for each in columns]).tolist():
            self.means[first : first + count] = self._bin_means(start, start + size * count, count)

    def _bin_means(self, start: int, end: int, count: int) -> np.ndarray:
        return self.reader.values(
            self.name, start, end, bins=count, exact=True, uncovered=0, fillna=None
        )

    def _read_with_care(self, run: int) -> None:
        """Read a run that may be very long, cross an end of the chromosome, or hold NaN."""
        windows = self.windows
        columns = (windows.start, windows.bin_size, windows.n_bins, windows.first)
        start, size, count, offset = (int(column[run]) for column in columns)

        def fill(left: int, right: int, first: int, n_bins: int) -> None:
            found = self._bin_means(left, right, n_bins)
            if np.isnan(found).any():  # one such base makes NaN of its whole bin
                bases = self.reader.values(self.name, left, right, fillna=0)
                found = bases.reshape(n_bins, -1).mean(axis=1)
            self.means[offset + first : offset + first + n_bins] = found

        # The bins from `first` up to `last` lie wholly on the chromosome.
        first = max(-(start // size), 0)
        last = min((self.length - start) // size, count)
        bins_per_call = max(_BASES_PER_CALL // size, 1)
        for i in range(first, last, bins_per_call):
            n_read = min(bins_per_call, last - i)
            fill(start + i * size, start + (i + n_read) * size, i, n_read)
        for i in {first - 1, last}:  # the bins that an end of the chromosome cuts
            left, right = max(start + i * size, 0), min(start + (i + 1) * size, self.length)
            if 0 <= i < count and left < right:
                fill(left, right, i, 1)


def _refuse_infinite(bigwig: BigWig, windows: Windows, means: np.ndarray) -> None:
    if not np.isfinite(means).all():
        chrom, start, end = (column[np.isfinite(means).argmin()] for column in windows.bins())
        raise InputError(
            f"{bigwig.name}: a value in {windows.chroms[chrom]}:{start}-{end} is infinite. If the"
            " track is a ratio or a log, make it again with a pseudocount."
        )
