"""A kernel's fingerprint is a hash of everything that numba compiles into it.

That is the kernel itself, the kernels and intrinsics that it reaches through its globals, their
files, and the values of the constants that they read.
"""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from enum import EnumMeta
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, NoneType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numba import types
from numba.extending import is_jitted

# These are not looked into, since their versions stand for them.
_LIBRARIES = {"llvmlite", "numba", "numpy", *sys.stdlib_module_names}
_LITERALS = (NoneType, int, float, str, bytes)
_source_digests: dict[str, str] = {}  # by module
_descriptions_seen: WeakKeyDictionary[FunctionType, set[str]] = WeakKeyDictionary()


def record_source(function: Callable[..., Any]) -> None:
    """Hash a function's file. Call this on import: later, the file may hold other code."""
    with suppress(OSError):  # code that was typed at a prompt has only its bytecode
        source = Path(function.__code__.co_filename).read_bytes()
        _source_digests[function.__module__] = hashlib.sha256(source).hexdigest()


def fingerprint(dispatcher: Any, arguments: tuple[Any, ...], salt: str) -> bytes | None:
    """Return a hash of a kernel with all that it reaches, its argument types and `salt`.

    Return None if a global that it reads has changed in this process. numba freezes globals when
    it compiles, so there is then no telling which value a compiled callee holds.
    """
    reached: list[FunctionType] = []
    parts = [salt, _describe((dispatcher, arguments), (), reached)]
    for function in reached:  # the list grows as callees are found
        description = _describe_function(function, reached)
        seen = _descriptions_seen.setdefault(function, set())
        seen.add(description)
        if len(seen) > 1:
            return None
        parts.append(description)
    return hashlib.sha256(repr(parts).encode()).digest()


def _describe_function(function: FunctionType, reached: list[FunctionType]) -> str:
    """Describe a function's file, its code and the values that it reads.

    The bytecode is included in case the file changed between being imported and being hashed.
    """
    names = _names_in(function.__code__)
    used_globals = [function.__globals__[name] for name in names if name in function.__globals__]
    closure = [cell.cell_contents for cell in function.__closure__ or ()]
    source = _source_digests.get(function.__module__)
    facts = (source, function.__code__, function.__defaults__, used_globals, closure)
    return _describe(facts, names, reached)


@cache
def _names_in(code: CodeType) -> tuple[str, ...]:
    """Return the names of the globals and attributes that code uses, in inner functions too."""
    names = set(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names.update(_names_in(constant))
    return tuple(sorted(names))


@cache
def _code_digest(code: CodeType) -> str:
    description = _describe((code.co_code, code.co_consts, code.co_names), (), [])
    return hashlib.sha256(description.encode()).hexdigest()


def _describe(value: Any, names: tuple[str, ...], reached: list[FunctionType]) -> str:
    """Return text that changes with a value, and is the same in every process.

    A function is only named, and added to `reached`. Of a module, the attributes among `names`
    are described.
    """

    def describe_all(*parts: Any) -> str:
        return "(" + ", ".join([_describe(part, names, reached) for part in parts]) + ")"

    if isinstance(value, _LITERALS):
        return repr(value)
    if isinstance(value, tuple | list):
        return describe_all(getattr(value, "_fields", None), *value)
    if isinstance(value, frozenset):
        return repr(sorted(map(repr, value)))
    if isinstance(value, np.ndarray | np.generic):
        return repr((value.dtype, value.shape, hashlib.sha256(value.tobytes()).hexdigest()))
    if isinstance(value, CodeType):
        return _code_digest(value)
    if isinstance(value, ModuleType):
        return _describe_module(value, names, reached)
    if isinstance(value, types.Tuple | types.UniTuple | types.NamedTuple | types.NamedUniTuple):
        return describe_all(getattr(value, "fields", None), *value.types)
    if isinstance(value, types.Type):  # the file of a type of our own defines its operators
        return describe_all(str(value), _source_digests.get(type(value).__module__))
    if isinstance(value, EnumMeta):
        return repr(value.__members__)
    if isinstance(value, type):
        return describe_all(repr(value), getattr(value, "_fields", None))
    if is_jitted(value):
        return describe_all(repr(sorted(value.targetoptions.items())), value.py_func)
    if isinstance(value, FunctionType):
        if not _is_library(value.__module__) and value not in reached:
            reached.append(value)
        return f"{value.__module__}.{value.__qualname__}"
    if hasattr(value, "__wrapped__"):  # an intrinsic
        return describe_all(value.__wrapped__)
    return repr(value)


def _describe_module(
    module: ModuleType, names: tuple[str, ...], reached: list[FunctionType]
) -> str:
    if _is_library(module.__name__):
        return module.__name__
    attributes = []
    for name in names:
        if name in vars(module):
            other_names = tuple(other for other in names if other != name)  # imports can be cyclic
            attributes.append(_describe(vars(module)[name], other_names, reached))
    return repr(attributes)


def _is_library(module_name: str) -> bool:
    return module_name.partition(".")[0] in _LIBRARIES
