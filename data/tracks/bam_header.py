"""This module measures the header of a BAM file, which htslib would read whatever its size."""

import gzip
import os
import struct
import zlib
from pathlib import Path

from ..errors import InputError

MAX_CHROMOSOMES = 1_000_000
MAX_HEADER_BYTES = 100_000_000


def check_header(path: Path, name: str) -> None:
    """Refuse a header that is past a limit, and raise a ValueError for one that is damaged."""
    with gzip.open(path) as file:

        def number() -> int:
            return struct.unpack("<I", file.read(4))[0]

        def skip_text() -> None:
            size = number()
            if file.tell() + size > MAX_HEADER_BYTES:
                raise InputError(
                    f"{name}: the header is past the limit of {MAX_HEADER_BYTES / 1e6:g} MB."
                )
            file.seek(size, os.SEEK_CUR)

        try:
            _magic = number()
            skip_text()
            n_chromosomes = number()
            if n_chromosomes > MAX_CHROMOSOMES:
                raise InputError(
                    f"{name}: states {n_chromosomes:,} chromosomes, past the limit of"
                    f" {MAX_CHROMOSOMES:,}."
                )
            for _ in range(n_chromosomes):
                skip_text()  # its name
                _length = number()
        except (EOFError, zlib.error, struct.error) as error:
            raise ValueError("The header is cut short.") from error
