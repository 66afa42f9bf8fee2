"""Hot loops are compiled by the `kernel` decorator, and kept on disk between runs.

numba's own `cache=True` is not used, because of three faults that it has as of 0.68:

- It looks only at the kernel's own file. It keeps old code when a function, an intrinsic or a
  constant from another file changes (listed under "Caching limitations" in its manual).
- It has no checksum, so a damaged file raises an error or is run as machine code.
- It raises an error if the disk is full, or if it finds no folder that it can write.

Its replacement relies on these internals of numba: `Dispatcher._cache` and the interface of
`NullCache`, `CompileResult._reduce` and `_rebuild`, `serialize.dumps`, a codegen's `magic_tuple`
and a library's `has_dynamic_globals`. `WITHOUT_ALLOCATION` uses the option `_nrt`.
"""

import hashlib
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba import extending
from numba.core import config, serialize, sigutils
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult

from ...data.errors import InputError
from ...data.export.folders import cache_folder
from ...data.export.text import write_files
from .fingerprints import fingerprint, record_source

_VERSIONS = (sys.version, numba.__version__, llvmlite.__version__, np.__version__)
# These options are for a kernel that makes no array. numba then keeps no count of references, which
# in a loop that passes arrays to inlined functions costs more than the loop's own work.
WITHOUT_ALLOCATION: dict[str, Any] = {"_nrt": False}
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function on its first call, to run without the GIL, and keep the code on disk.

    Write `@kernel`, or `@kernel(fastmath=True)` with any options of `numba.njit`. A kernel is
    compiled once more for each constant integer that another passes to it, which `np.int64` avoids.
    """
    if function is None:
        return partial(kernel, **options)
    record_source(function)
    # No kernel is passed around as a value, so none needs the wrapper that numba compiles for that.
    options = {"nogil": True, "no_cfunc_wrapper": True, **options}
    dispatcher: Any = numba.njit(**options)(function)
    dispatcher._cache = KernelCache(dispatcher)
    return dispatcher


def is_compiled(dispatcher: Any) -> bool:
    """Tell whether a kernel is likely to be loaded from disk, without knowing its arguments."""
    return dispatcher._cache.has_file()


def intrinsic(typer: Callable[..., Any]) -> Any:
    """Make a numba intrinsic. The kernels that use it are compiled again when its file changes."""
    record_source(typer)
    return extending.intrinsic(prefer_literal=True)(typer)


class KernelCache(NullCache):
    """A KernelCache keeps a kernel's machine code, in one file for each signature and platform.

    A file holds a checksum and then the pickled code. The checksum covers the kernel's fingerprint
    too, so a stale file fails it as a damaged one does. Either is compiled and written again.
    """

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Return the compiled kernel for a signature, or None if it must be compiled."""
        _initialise(target_context)
        name, expected = self._name_and_fingerprint(sig, target_context.codegen())
        if expected is None:
            return None
        for folder in self._folders():
            try:
                content = (folder / name).read_bytes()
            except OSError:
                continue
            checksum, code = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
            if checksum == _checksum(expected, code):
                return CompileResult._rebuild(target_context, *pickle.loads(code))
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        """Write a compiled kernel to the first folder that takes it, if there is one."""
        name, current = self._name_and_fingerprint(sig, cres.codegen)
        holds_addresses = cres.library.has_dynamic_globals  # which are valid in this process only
        if current is None or holds_addresses or cres.lifted:
            return
        code = serialize.dumps(cres._reduce())
        for folder in self._folders():
            with suppress(OSError, InputError):
                write_files({folder / name: _checksum(current, code) + code})
                return

    def has_file(self) -> bool:
        """Tell whether the kernel was kept for any signature, since its source was last written."""
        written = Path(self._dispatcher.py_func.__code__.co_filename).stat().st_mtime
        files = (path for folder in self._folders() for path in folder.glob(f"{self._stem}.*"))
        return any(path.stat().st_mtime >= written for path in files)

    @property
    def _stem(self) -> str:
        function = self._dispatcher.py_func
        return f"{Path(function.__code__.co_filename).stem}.{function.__name__}"

    def _name_and_fingerprint(self, signature: Any, codegen: Any) -> tuple[str, bytes | None]:
        """Return the name of the file for a signature, and the fingerprint that it must have."""
        function = self._dispatcher.py_func
        arguments, result = sigutils.normalize_signature(signature)
        platform = (_VERSIONS, codegen.magic_tuple(), getattr(config, "BOUNDSCHECK", None))
        key = repr((function.__module__, function.__qualname__, arguments, result, platform))
        name = f"{self._stem}.{_short_hash(key)}.kernel"
        return name, fingerprint(self._dispatcher, arguments, key)

    def _folders(self) -> Iterator[Path]:
        """Yield `NUMBA_CACHE_DIR` if it is set or else `__pycache__`, and then the user's cache."""
        source_folder = Path(self._dispatcher.py_func.__code__.co_filename).parent
        subfolder = _short_hash(str(source_folder))  # so that two installations can share a cache
        chosen = getattr(config, "CACHE_DIR", "")
        yield Path(chosen, subfolder) if chosen else source_folder / "__pycache__"
        with suppress(OSError):  # there may not even be a folder for temporary files
            yield cache_folder() / "kernels" / subfolder


@cache
def _initialise(target_context: Any) -> None:
    """Start numba's runtime, which loaded code links to. Once in a process is enough."""
    target_context.refresh()


def _checksum(kernel_fingerprint: bytes, code: bytes) -> bytes:
    return hashlib.sha256(kernel_fingerprint + code).digest()


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]
