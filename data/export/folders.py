"""Where regulens may write what it can make again, even if home is read-only."""

import atexit
import os
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """`REGULENS_CACHE`, or the user's cache. If that is read-only, a folder for this run."""
    folder = Path(os.environ.get("REGULENS_CACHE") or user_cache_path("regulens"))
    return folder if _is_writable(folder) else _passing_folder()


def find_room_for_compiled_code() -> None:
    """numba refuses to load a cached kernel's module if it can write nowhere."""
    beside_source = Path(__file__).parents[2] / "analyses" / "__pycache__"
    if "NUMBA_CACHE_DIR" not in os.environ and not _is_writable(beside_source):
        os.environ["NUMBA_CACHE_DIR"] = str(cache_folder() / "numba")
        if "numba" in sys.modules:
            sys.modules["numba"].core.config.reload_config()


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


@cache
def _passing_folder() -> Path:
    folder = tempfile.mkdtemp(prefix="regulens-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
