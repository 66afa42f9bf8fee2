"""This module keeps the results that all analyses of a process share, within a bound in bytes."""

import sys
from collections.abc import Callable, Hashable, Iterator
from dataclasses import is_dataclass
from operator import itemgetter
from threading import Condition
from typing import Any

import numpy as np
import pandas as pd
from cachetools import LRUCache, cached

from ...data.budget import keep_result, release_memory

_BYTES_PER_TEXT = 60
_BYTES_PER_KEY = 2000  # so that countless tiny results cannot pile up


class Memory:
    """Keeps the results that were used most recently, up to `max_bytes` in all.

    If two threads ask for the same result, one computes it and the other waits.
    """

    def __init__(self, max_bytes: int) -> None:
        self._results: Any = LRUCache(max_bytes, getsizeof=itemgetter(1))
        self._lock = Condition()
        remember = cached(self._results, key=lambda key, _compute: key, condition=self._lock)
        self._recall = remember(_compute_with_size)

    @property
    def used_bytes(self) -> int:
        return self._results.currsize

    def recall[Result](self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Return the result that is kept under this key, or else compute it and keep it."""
        release_memory()
        result, _size = self._recall(key, compute)
        return result

    def holds(self, key: Hashable) -> bool:
        return key in self._results

    def clear(self) -> None:
        with self._lock:
            self._results.clear()


def _compute_with_size[Result](_key: Hashable, compute: Callable[[], Result]) -> tuple[Result, int]:
    """Compute a result, make it safe to share, and estimate its size in bytes."""
    result, size = compute(), _BYTES_PER_KEY
    for part in _parts(result):
        if isinstance(part, np.ndarray):
            part.flags.writeable = False
        elif callable(part):
            # A function can reach anything, such as the analysis that first asked for this.
            raise TypeError(f"A shared result must be plain data, but this one holds {part!r}.")
        size += _estimate_bytes(part)
    keep_result(size)
    return result, size


def _parts(value: Any) -> Iterator[Any]:
    """Yield the arrays, tables and other objects that a result is made of."""
    if is_dataclass(value):
        items = tuple(vars(value).values())
    elif isinstance(value, dict):
        items = list(value.values())
    else:
        items = value
    if not isinstance(items, list | tuple):
        yield value
    elif isinstance(items, list) and items and isinstance(items[0], str):
        yield items  # a long list of names is not worth walking through
    else:
        for item in items:
            yield from _parts(item)


def _estimate_bytes(part: Any) -> int:
    if isinstance(part, np.ndarray | pd.Index):
        if part.dtype.kind == "O":
            return part.nbytes + _BYTES_PER_TEXT * part.size
        return part.nbytes
    if isinstance(part, pd.DataFrame):
        n_text_columns = sum(dtype.kind == "O" for dtype in part.dtypes)
        return len(part) * (8 * part.shape[1] + _BYTES_PER_TEXT * n_text_columns)
    if isinstance(part, list):
        return _BYTES_PER_TEXT * len(part)
    return sys.getsizeof(part)


MEMORY = Memory(256 << 20)
