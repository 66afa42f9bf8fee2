"""The cache folder holds what regulens can make again. There is one even if home is read-only."""

import atexit
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """Return `REGULENS_CACHE` or the user's cache, or a temporary folder if that is read-only."""
    folder = Path(os.environ.get("REGULENS_CACHE") or user_cache_path("regulens"))
    return folder if _is_writable(folder) else _temporary_folder()


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


@cache
def _temporary_folder() -> Path:
    """Return a folder that is removed when this process ends."""
    folder = tempfile.mkdtemp(prefix="regulens-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
