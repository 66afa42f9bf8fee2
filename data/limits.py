"""These limits bound an input that is held in memory. Tracks and genomes are read in blocks."""

from .errors import InputError

MAX_UNPACKED_BYTES = 1 << 30
MAX_CELLS = 100_000_000
MAX_INTERVALS = 5_000_000
MAX_SIGNAL = 3.4e38  # means are kept as float32


def check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(f"is past the limit of {MAX_UNPACKED_BYTES / 2**30:g} GiB when unpacked.")


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise InputError(f"has {count:,} cells, past the limit of {MAX_CELLS:,}.")
