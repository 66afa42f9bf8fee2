"""This module takes exact means from bigWig files.

It imports little, because worker processes load it.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pybigtools

from ..errors import InputError
from ..intervals.windows import Windows, chromosome_key

MAGIC = b"\x26\xfc\x8f\x88"
_BASES_PER_CALL = 4_000_000  # pybigtools holds the GIL, so a long call would freeze the pages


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
            has_bigwig_suffix = path.suffix.lower() in (".bw", ".bigwig")
            yield stack.enter_context(pybigtools.open(str(path) if has_bigwig_suffix else file))
    except (KeyboardInterrupt, InputError):
        raise
    except BaseException as error:  # a panic in Rust is no `Exception`
        cause = str(error).replace(str(path), name)
        raise InputError(f"{name}: the bigWig file is truncated or damaged ({cause}).") from error


def chromosome_sizes(bigwig: BigWig) -> dict[str, int]:
    """Return the size of each chromosome, and raise if the file's end is missing."""
    with _open_bigwig(bigwig) as reader, bigwig.path.open("rb") as file:
        # A writer ends the file with its magic number, or else with the last zoom level's index.
        file.seek(-4, 2)
        if file.read() != MAGIC:
            raise InputError(f"{bigwig.name}: the bigWig file is truncated: its end is missing.")
        return reader.chroms()


def bigwig_means(bigwig: BigWig, windows: Windows) -> np.ndarray:
    """Return the mean in each bin. Bins outside a chromosome are left at 0."""
    means = np.zeros(windows.first[-1], np.float32)
    with _open_bigwig(bigwig) as reader:
        chrom_by_key = {
            chromosome_key(name): (name, size) for name, size in reader.chroms().items()
        }
        file_chroms = [chrom_by_key.get(chromosome_key(name)) for name in windows.chroms]

        def fill(name: str, start: int, end: int, offset: int, count: int) -> None:
            options = {"exact": True, "uncovered": 0, "fillna": 0}
            means[offset : offset + count] = reader.values(name, start, end, bins=count, **options)

        columns = (windows.chrom, windows.start, windows.bin_size, windows.n_bins, windows.first)
        order = np.lexsort((windows.start, windows.chrom))  # neighbours share the reader's blocks
        runs = zip(*(column[order].tolist() for column in columns), strict=True)
        for chrom, start, size, count, offset in runs:
            file_chrom = file_chroms[chrom]
            if file_chrom is None or size <= 0:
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
    return means
