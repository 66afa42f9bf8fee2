"""These limits bound an input that is held in memory. Tracks and genomes are read in blocks."""

import re

from .budget import reserve_memory
from .errors import InputError

MAX_UNPACKED_BYTES = 1 << 30
MAX_CELLS = 100_000_000
MAX_INTERVALS = 5_000_000
MAX_SIGNAL = 3.4e38  # means are kept as float32
MAX_LINES = 50_000_000
MAX_BLANK_LINES = 2_000_000

_BYTES_PER_CELL = 40  # while a table is read
_COPIES_WHILE_READ = 4  # the bytes, the text, and what is made of them
_SAMPLE_BYTES = 1 << 14
_HAS_CONTENT = re.compile(rb"(?![\s\0]*+[#!;]).*?[\w\x80-\xff]")


def check_unpacked(size: int) -> None:
    """Refuse an input of too many bytes. On a server, also wait for the memory to read it."""
    if size > MAX_UNPACKED_BYTES:
        raise InputError(f"is past the limit of {MAX_UNPACKED_BYTES / 2**30:g} GiB when unpacked.")
    reserve_memory(_COPIES_WHILE_READ * size)


def check_cells(count: int) -> None:
    """Refuse a table of too many cells. On a server, also wait for the memory to read it."""
    if count > MAX_CELLS:
        raise InputError(f"has {count:,} cells, past the limit of {MAX_CELLS:,}.")
    reserve_memory(_BYTES_PER_CELL * count)


class LineCounter:
    """A LineCounter is shown the blocks of a text file, and refuses one with too many lines.

    Readers pass over blank lines and comments one by one, and gzip can hold a billion of them in
    a megabyte. They are counted in the blocks whose opening lines are nearly all of that kind.
    """

    def __init__(self, max_lines: int | None = None) -> None:
        self._max_lines = max_lines
        self._n_lines = 0
        self._n_blank = 0

    def count(self, block: bytes) -> None:
        opening = block[:_SAMPLE_BYTES].splitlines()
        is_blank = len(opening) > 10 * len(list(filter(_HAS_CONTENT.match, opening)))
        if not is_blank and self._max_lines is None:
            return
        n_lines = block.count(b"\n") or block.count(b"\r")
        self._n_lines += n_lines
        if is_blank:
            self._n_blank += n_lines
        if self._n_blank > MAX_BLANK_LINES:
            raise InputError(f"is past the limit of {MAX_BLANK_LINES:,} blank lines and comments.")
        if self._max_lines is not None and self._n_lines > self._max_lines:
            raise InputError(f"is past the limit of {self._max_lines:,} lines.")
