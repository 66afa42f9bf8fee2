"""This module takes exact means from bigWig files.

It imports little, because worker processes load it.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import batched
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
_RECORDS_PER_BATCH = 200_000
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
    with _open_bigwig(bigwig) as reader:
        chrom_by_key = {
            chromosome_key(name): (name, size) for name, size in reader.chroms().items()
        }
        file_chroms = [chrom_by_key.get(chromosome_key(name)) for name in windows.chroms]

        def fill(name: str, start: int, end: int, offset: int, count: int) -> None:
            found = reader.values(
                name, start, end, bins=count, exact=True, uncovered=0, fillna=None
            )
            if np.isnan(found).any():  # one such base makes NaN of its whole bin
                bases = reader.values(name, start, end, fillna=0)
                with np.errstate(invalid="ignore"):  # inf − inf, which is refused below
                    found = bases.reshape(count, -1).mean(axis=1)
            means[offset : offset + count] = found

        columns = (windows.chrom, windows.start, windows.bin_size, windows.n_bins, windows.first)
        order = np.lexsort((windows.start, windows.chrom))  # neighbours share the reader's blocks
        is_left = np.ones(len(order), bool)
        chrom_starts = windows.chrom[order].searchsorted(np.arange(len(file_chroms) + 1))
        for number, file_chrom in enumerate(file_chroms):
            if file_chrom is not None and file_chrom[1] <= _MAX_QUERY:
                own = slice(chrom_starts[number], chrom_starts[number + 1])
                is_left[own] = ~_fill_clusters(reader, *file_chrom, windows, order[own], means)
        order = order[is_left]
        runs = zip(*(column[order].tolist() for column in columns), strict=True)
        for chrom, start, size, count, offset in runs:
            file_chrom = file_chroms[chrom]
            if file_chrom is None or size <= 0 or file_chrom[1] > _MAX_QUERY:
                continue
            name, length = file_chrom
            # The bins from `first` up to `last` lie wholly on the chromosome.
            first = max(-(start // size), 0)
            last = min((length - start) // size, count)
            bins_per_call = max(_BASES_PER_CALL // size, 1)
            for i in range(first, last, bins_per_call):
                n_read = min(bins_per_call, last - i)
                fill(name, start + i * size, start + (i + n_read) * size, offset + i, n_read)
            for i in {first - 1, last}:  # the bins that an end of the chromosome cuts
                if 0 <= i < count:
                    left, right = max(start + i * size, 0), min(start + (i + 1) * size, length)
                    if left < right:
                        fill(name, left, right, offset + i, 1)

        for number, file_chrom in enumerate(file_chroms):
            if file_chrom is not None and file_chrom[1] > _MAX_QUERY:
                name, length = file_chrom
                bin_chroms, *edges = windows.bins()
                left, right = (np.minimum(edge[bin_chroms == number], length) for edge in edges)
                means[bin_chroms == number] = _streamed_means(reader.records(name), left, right)
    _refuse_infinite(bigwig, windows, means)
    return means


def _fill_clusters(
    reader: Any, name: str, length: int, windows: Windows, runs: np.ndarray, means: np.ndarray
) -> np.ndarray:
    """Read each cluster of short runs that touch in one call, and tell which runs were read.

    `runs` are those of one chromosome, from left to right.
    """
    start, size, count = windows.start[runs], windows.bin_size[runs], windows.n_bins[runs]
    reach = np.maximum.accumulate(start + size * count)
    firsts = np.flatnonzero(start > np.append(-np.inf, reach[:-1]))
    n_runs = np.diff(firsts, append=len(runs))
    left, right = start[firsts], reach[firsts + n_runs - 1]
    is_worth = right - left < np.minimum((n_runs - 1) * _BASES_WORTH_A_CALL, _BASES_PER_CALL)
    is_worth &= (left >= 0) & (right < length)
    is_read = np.repeat(is_worth, n_runs) & (size > 0)
    count = np.where(is_read, count, 0)
    first_bin = np.append(0, np.cumsum(count))
    run = np.repeat(np.arange(len(runs)), count)
    place = np.arange(len(run)) - first_bin[run]
    offset = (start - np.repeat(left, n_runs))[run] + place * size[run]
    edges = np.column_stack([offset, offset + size[run]])
    sums = np.empty(len(run))
    clusters = np.column_stack([left, right, first_bin[firsts], first_bin[firsts + n_runs]])
    with np.errstate(invalid="ignore"):  # inf − inf, which the caller refuses
        for begin, end, low, high in clusters[is_worth].tolist():
            # The base past the end lets the last bin's right edge be an index.
            bases = reader.values(name, begin, end + 1, fillna=0)
            sums[low:high] = np.add.reduceat(bases, edges[low:high].ravel())[::2]
    means[windows.first[runs[run]] + place] = sums / size[run]
    return is_read


def _streamed_means(records: Iterator[Any], left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Average a whole chromosome's records between these edges, by their running integral."""
    sums = np.zeros(len(left))
    for batch in batched(records, _RECORDS_PER_BATCH, strict=False):
        start, end, value = np.array(batch).T
        with np.errstate(invalid="ignore"):  # inf − inf, which the caller refuses
            after = np.cumsum(np.where(np.isnan(value), 0, value) * (end - start))
            positions = np.column_stack([start, end]).ravel()
            integral = np.column_stack([np.append(0, after[:-1]), after]).ravel()
            sums += np.interp(right, positions, integral) - np.interp(left, positions, integral)
    return sums / np.maximum(right - left, 1)


def _refuse_infinite(bigwig: BigWig, windows: Windows, means: np.ndarray) -> None:
    if not np.isfinite(means).all():
        chrom, start, end = (column[np.isfinite(means).argmin()] for column in windows.bins())
        raise InputError(
            f"{bigwig.name}: a value in {windows.chroms[chrom]}:{start}-{end} is infinite. If the"
            " track is a ratio or a log, make it again with a pseudocount."
        )
