"""A stage is a pure function whose result is remembered by what it depends on.

It is declared on a subclass of `Snapshot`, with a function and the names of the settings and
stages that are its arguments. Its key is made from the function and the keys of those arguments,
so two snapshots share a result exactly where they agree on every setting that leads to it.
"""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from threading import Lock
from typing import TYPE_CHECKING, Any, ClassVar
from weakref import WeakValueDictionary

import pandas as pd

from ...data.source import Source
from .memory import MEMORY

if TYPE_CHECKING:
    from .snapshot import Snapshot


class BaseStage:
    """A BaseStage calls a function of a snapshot's settings and stages, or recalls its result."""

    def __init__(self, function: Callable[..., Any], *dependencies: str) -> None:
        self.function = function
        self.dependencies = dependencies

    def key(self, snapshot: "Snapshot") -> Hashable:
        """Return what identifies this stage's result under the snapshot's settings."""
        return _Key((self.function, *map(snapshot.key_of, self.dependencies)))

    def compute(self, snapshot: "Snapshot", *arguments: Hashable) -> Any:
        """Call the function, whatever is remembered of its own result."""
        return self.function(*(getattr(snapshot, name) for name in self.dependencies), *arguments)

    def recall(self, snapshot: "Snapshot", *arguments: Hashable) -> Any:
        """Return the result, which is computed only if it is not remembered."""
        key = (self.key(snapshot), arguments)
        # The analysis holds its latest results too, so that what is on show survives even if it
        # is pushed out of the shared memory or is too large for it.
        latest_key, result = snapshot.latest_results.get(self, (None, None))
        if latest_key != key:
            result = MEMORY.recall(key, partial(self.compute, snapshot, *arguments))
            snapshot.latest_results[self] = (key, result)
        if isinstance(result, pd.DataFrame):
            return result.copy(deep=False)  # pandas copies the data if the caller edits them
        return result

    def is_computed(self, snapshot: "Snapshot", *arguments: Hashable) -> bool:
        key = (self.key(snapshot), arguments)
        latest_key, _result = snapshot.latest_results.get(self, (None, None))
        return latest_key == key or MEMORY.holds(key)


class Stage[Result](BaseStage):
    """A Stage is an attribute of a snapshot that is computed when it is first read."""

    def __init__(self, function: Callable[..., Result], *dependencies: str) -> None:
        super().__init__(function, *dependencies)

    def __get__(self, snapshot: "Snapshot | None", owner: type) -> Result:
        if snapshot is None:
            return self  # type: ignore[return-value]
        return self.recall(snapshot)


class Bundle[Result](Stage[Result]):
    """A Bundle only puts its arguments together, and is made anew each time it is read.

    It is the only kind whose result may hold a `Query`, because it is never shared.
    """

    def recall(self, snapshot: "Snapshot", *arguments: Hashable) -> Any:
        return self.compute(snapshot)


class Value[Result](Bundle[Result]):
    """A Value is its own key. While this small result stays the same, so do the later stages."""

    def key(self, snapshot: "Snapshot") -> Hashable:
        return self.compute(snapshot)


class Choice[Result](Stage[Result]):
    """A Choice is one of several stages, picked by a setting or a `Value`. Only that one runs."""

    def __init__(self, setting: str, **stages: str) -> None:
        self.dependencies = (setting, *stages.values())
        self._setting = setting
        self._stages = stages

    def _chosen(self, snapshot: "Snapshot") -> str:
        return self._stages[getattr(snapshot, self._setting)]

    def key(self, snapshot: "Snapshot") -> Hashable:
        return snapshot.key_of(self._chosen(snapshot))

    def recall(self, snapshot: "Snapshot", *arguments: Hashable) -> Any:
        return getattr(snapshot, self._chosen(snapshot))

    def is_computed(self, snapshot: "Snapshot", *arguments: Hashable) -> bool:
        return snapshot.is_computed(self._chosen(snapshot), *arguments)


class Query[Result](BaseStage):
    """A Query takes further arguments, such as a rule. Reading it gives a function."""

    def __init__(self, function: Callable[..., Result], *dependencies: str) -> None:
        super().__init__(function, *dependencies)

    def __get__(self, snapshot: "Snapshot | None", owner: type) -> Callable[..., Result]:
        if snapshot is None:
            return self  # type: ignore[return-value]
        return partial(self.recall, snapshot)


class Parts[Result](Query[Result]):
    """Parts is a query with few arguments, whose results the analysis holds all together.

    Work that goes from part to part then never finds an earlier one gone from the shared memory.
    """

    def recall(self, snapshot: "Snapshot", *arguments: Hashable) -> Any:
        key = self.key(snapshot)
        latest_key, held = snapshot.latest_results.get(self, (None, {}))
        if latest_key != key:
            held = {}
            snapshot.latest_results[self] = (key, held)
        if arguments not in held:
            compute = partial(self.compute, snapshot, *arguments)
            held[arguments] = MEMORY.recall((key, arguments), compute)
        return held[arguments]

    def is_computed(self, snapshot: "Snapshot", *arguments: Hashable) -> bool:
        key = self.key(snapshot)
        latest_key, held = snapshot.latest_results.get(self, (None, {}))
        return (latest_key == key and arguments in held) or MEMORY.holds((key, arguments))


def setting_key(value: Any) -> Hashable:
    """Return what identifies a setting's value in the key of a stage."""
    if isinstance(value, Source):
        # Results hold an input's name and paths, in their notices and their tracks.
        return (value.checksum, value.name, setting_key(value.corrections), *value.files)
    if isinstance(value, Mapping):
        return tuple((key, setting_key(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(setting_key, value))
    return value


class _Key:
    """Stands for a tuple, with one object for all equal tuples.

    Keys nest as deeply as stages do. This way each level is hashed and compared only once.
    """

    __slots__ = ("__weakref__",)
    _by_parts: ClassVar["WeakValueDictionary[tuple[Hashable, ...], _Key]"] = WeakValueDictionary()
    _lock = Lock()

    def __new__(cls, parts: tuple[Hashable, ...]) -> "_Key":
        with cls._lock:
            return cls._by_parts.setdefault(parts, super().__new__(cls))
