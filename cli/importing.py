"""This module imports the large parts of regulens, which a command needs only some of."""

import gc
import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType


def import_for_good(name: str) -> ModuleType:
    """Import a module, named relative to this package, without collecting garbage meanwhile.

    Modules live for good, and searching them for garbage makes an import a third slower.
    """
    n_modules = len(sys.modules)
    gc.disable()
    try:
        return import_module(name, __package__)
    finally:
        if len(sys.modules) > n_modules:
            gc.freeze()
        gc.enable()


@contextmanager
def importing_meanwhile(name: str) -> Iterator[Future[ModuleType]]:
    """Import a module in another thread, while the block runs.

    The plotting libraries take seconds, and much of an analysis runs without the GIL.
    """
    with ThreadPoolExecutor(1) as thread:
        yield thread.submit(import_for_good, name)
