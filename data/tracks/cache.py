"""Arrays on disk, under the checksums of what they were made from."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from ..export.folders import cache_folder

MAX_BYTES = 2 << 30
_VERSION = 2  # raise it when the same key would now give other values


def cached_array(key: object, compute: Callable[[], np.ndarray]) -> np.ndarray:
    values = load_array(key)
    if values is None:
        store_array(key, values := compute())
    return values


def load_array(key: object) -> np.ndarray | None:
    """None if it is absent or damaged, which the archive's own checksum tells."""
    path = _entry(key)
    try:
        with path.open("rb") as file, np.load(file) as archive:
            # numpy stops where a damaged shape tells it to, which is short of the checksum.
            if archive.zip.testzip() is not None:
                return None
            values = archive["values"]
        os.utime(path)
    except Exception:  # damage has many forms, and the entry can be made again
        return None
    return values


def store_array(key: object, values: np.ndarray) -> None:
    """The entries that were used longest ago make room. A full disk only costs the entry."""
    path = _entry(key)
    with suppress(OSError), tempfile.TemporaryDirectory(dir=path.parent) as folder:
        np.savez(draft := Path(folder) / path.name, values=values)
        draft.replace(path)
        entries = sorted(
            ((p.stat(), p) for p in path.parent.glob("*.npz")), key=lambda e: -e[0].st_mtime
        )
        for used, (_, entry) in zip(
            np.cumsum([e[0].st_size for e in entries]), entries, strict=True
        ):
            if used > MAX_BYTES:
                entry.unlink()


def _entry(key: object) -> Path:
    return cache_folder() / f"{hashlib.sha256(repr((_VERSION, key)).encode()).hexdigest()[:32]}.npz"
