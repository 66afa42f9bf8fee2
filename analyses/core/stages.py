"""Stages: pure functions whose results are remembered by the values that they depend on."""

import sys
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import is_dataclass
from threading import Lock
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd

from ...data.source import Source

if TYPE_CHECKING:
    from .analysis import Analysis

Result = TypeVar("Result")


class Memory:
    """Recent results, shared by all analyses of a process and bounded in bytes."""

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        self.used_bytes = 0
        self._results: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._computing: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
        self._lock = Lock()

    def recall(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        with self._lock:
            turn = self._computing.setdefault(key, Lock())
        with turn:  # a second visitor waits for the first one's result
            with self._lock:
                if key in self._results:
                    self._results.move_to_end(key)
                    return self._results[key][0]
            result = compute()
            self._keep(key, result, _size(result) + 2000)  # keys weigh something too
            return result

    def _keep(self, key: Hashable, result: Any, size: int) -> None:
        if size > self.max_bytes:
            return
        with self._lock:
            self._results[key] = (result, size)
            self.used_bytes += size
            while self.used_bytes > self.max_bytes:
                self.used_bytes -= self._results.popitem(last=False)[1][1]

    def holds(self, key: Hashable) -> bool:
        return key in self._results

    def clear(self) -> None:
        with self._lock:
            self._results.clear()
            self.used_bytes = 0


MEMORY = Memory(256 << 20)


class _Remembered:
    def __init__(self, function: Callable[..., Any], *dependencies: str) -> None:
        """`dependencies` name the settings and stages that are the function's arguments."""
        self.function = function
        self.dependencies = dependencies

    def key(self, analysis: "Analysis", known: dict[str, Hashable]) -> Hashable:
        for name in self.dependencies:
            if name not in known:
                stage = analysis.stages.get(name)
                known[name] = (
                    stage.key(analysis, known) if stage else _frozen(analysis.setting(name))
                )
        return _Key((self.function, *(known[name] for name in self.dependencies)))

    def recall(self, analysis: "Analysis", *more: Hashable) -> Any:
        def compute() -> Any:
            return self.function(*(_argument(analysis, name) for name in self.dependencies), *more)

        key = (self.key(analysis, {}), more)
        # Held by the analysis too, so that what is on show outlives its place in the memory.
        latest = analysis.latest.get(self)
        if latest is None or latest[0] != key:
            latest = analysis.latest[self] = (key, MEMORY.recall(key, compute))
        return latest[1]

    def is_known(self, analysis: "Analysis", *more: Hashable) -> bool:
        key = (self.key(analysis, {}), more)
        return analysis.latest.get(self, (None,))[0] == key or MEMORY.holds(key)


def _argument(analysis: "Analysis", name: str) -> Any:
    return getattr(analysis, name) if name in analysis.stages else analysis.setting(name)


class Stage(_Remembered, Generic[Result]):
    """An attribute of an analysis that is computed when it is first asked for."""

    def __init__(self, function: Callable[..., Result], *dependencies: str) -> None:
        super().__init__(function, *dependencies)

    def __get__(self, analysis: "Analysis | None", owner: type) -> Result:
        return self if analysis is None else _own_copy(self.recall(analysis))  # type: ignore

    def __set__(self, analysis: "Analysis", value: object) -> None:
        raise AttributeError("This is a result, and follows from the settings.")


class Value(Stage[Result]):
    """A small result that stands for itself: while it stays the same, so do the stages after it."""

    def key(self, analysis: "Analysis", known: dict[str, Hashable]) -> Hashable:
        return self.__get__(analysis, type(analysis))  # type: ignore[return-value]

    def recall(self, analysis: "Analysis", *more: Hashable) -> Any:
        return self.function(*(_argument(analysis, name) for name in self.dependencies))


class Choice(Stage[Result]):
    """One of several stages, picked by a setting. The others are neither needed nor computed."""

    def __init__(self, setting: str, **stages: str) -> None:
        self.dependencies = (setting, *stages.values())
        self._stages = stages

    def _chosen(self, analysis: "Analysis") -> Any:
        return analysis.stages[self._stages[analysis.setting(self.dependencies[0])]]

    def key(self, analysis: "Analysis", known: dict[str, Hashable]) -> Hashable:
        return self._chosen(analysis).key(analysis, known)

    def recall(self, analysis: "Analysis", *more: Hashable) -> Any:
        return self._chosen(analysis).recall(analysis)


class Query(_Remembered, Generic[Result]):
    """A stage with further arguments, such as a rule. It is computed only when called."""

    def __init__(self, function: Callable[..., Result], *dependencies: str) -> None:
        super().__init__(function, *dependencies)

    def __get__(self, analysis: "Analysis | None", owner: type) -> Callable[..., Result]:
        if analysis is None:
            return self  # type: ignore
        return lambda *more: _own_copy(self.recall(analysis, *more))


class _Key:
    """A tuple that is hashed and compared once, however many stages stand on it."""

    __slots__ = ("__weakref__",)
    _by_parts: ClassVar["WeakValueDictionary[tuple[Hashable, ...], _Key]"] = WeakValueDictionary()
    _lock = Lock()

    def __new__(cls, parts: tuple[Hashable, ...]) -> "_Key":
        with cls._lock:
            return cls._by_parts.setdefault(parts, super().__new__(cls))


def _own_copy(result: Any) -> Any:
    """pandas copies on write, so this costs nothing until the caller edits the table."""
    return result.copy(deep=False) if isinstance(result, pd.DataFrame) else result


def _frozen(value: Any) -> Hashable:
    if isinstance(value, Source):
        return (value.checksum, value.name, *value.files)  # results hold its name and its paths
    if isinstance(value, Mapping):
        return tuple((key, _frozen(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(_frozen, value))
    return value


def _size(value: Any) -> int:
    """Bytes, roughly. Text in a table is taken as 60 bytes a cell."""
    if isinstance(value, np.ndarray | pd.Index):
        return value.nbytes + 60 * value.size * (value.dtype.kind == "O")
    if isinstance(value, pd.DataFrame):
        return len(value) * sum(68 if dtype.kind == "O" else 8 for dtype in value.dtypes)
    if is_dataclass(value):
        return sum(map(_size, vars(value).values()))
    if isinstance(value, dict):
        return 200 * len(value)
    if isinstance(value, list | tuple):
        return sum(map(_size, value))
    return sys.getsizeof(value)
