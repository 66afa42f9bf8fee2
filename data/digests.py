"""This module takes the SHA-256 of a file, and remembers that of a large one between runs."""

import hashlib
import io
import os
import time

from .cache import cached_json

_MIN_REMEMBERED_BYTES = 64 << 20
# A file system's clock moves in steps of up to two seconds. A second write within one step would
# leave the stamp as it was, so the stamp of a younger file proves nothing.
_MIN_AGE_SECONDS = 2


def file_stamp(file: io.BufferedReader) -> tuple[int, ...]:
    """Return what is different after any write to a file, even one that restores its time."""
    status = os.fstat(file.fileno())
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def file_digest(file: io.BufferedReader) -> str:
    """Return the SHA-256 of a file that is open at its start.

    A large file is not read again while its path and its stamp stay the same.
    """

    def read() -> str:
        return hashlib.file_digest(file, "sha256").hexdigest()

    key = ("digest", os.path.realpath(file.name), file_stamp(file))
    status = os.fstat(file.fileno())
    age = time.time() - status.st_ctime
    if status.st_size < _MIN_REMEMBERED_BYTES or age < _MIN_AGE_SECONDS:
        return read()
    return cached_json(key, read)
