"""This module imports the large parts of regulens, which a command needs only some of."""

import gc
import sys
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
