"""This module keeps results on disk, under the checksums of what they were made from."""

import hashlib
import json
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from .export.folders import cache_folder

MAX_BYTES = 2 << 30
_VERSION = 5  # raise it when the same key would now give other values


def cached_array(key: object, compute: Callable[[], np.ndarray]) -> np.ndarray:
    """Return the array that is stored under `key`, computing and storing it if need be."""
    values = load_array(key)
    if values is None:
        values = compute()
        store_array(key, values)
    return values


def cached_json(key: object, compute: Callable[[], Any]) -> Any:
    """Do as `cached_array` does, for data that JSON can hold."""
    text = cached_array(key, lambda: np.frombuffer(json.dumps(compute()).encode(), np.uint8))
    return json.loads(text.tobytes())


def load_array(key: object) -> np.ndarray | None:
    """Return a stored array, or None if it is absent or its archive's checksum shows damage."""
    path = _entry_path(key)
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
    """Store an array, making room for it if need be. A full disk only costs the entry."""
    path = _entry_path(key)
    with suppress(OSError), tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / path.name
        np.savez(draft, values=values)
        draft.replace(path)
        _evict_oldest(path.parent)


def _evict_oldest(folder: Path) -> None:
    """Delete the entries that were used longest ago, so that the rest fit in `MAX_BYTES`."""
    stats = {path: path.stat() for path in folder.glob("*.npz")}
    total_bytes = 0
    for path in sorted(stats, key=lambda path: stats[path].st_mtime, reverse=True):
        total_bytes += stats[path].st_size
        if total_bytes > MAX_BYTES:
            path.unlink()


def _entry_path(key: object) -> Path:
    digest = hashlib.sha256(repr((_VERSION, key)).encode()).hexdigest()
    return cache_folder() / f"{digest[:32]}.npz"
