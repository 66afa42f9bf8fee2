"""This module has lists and dicts that cannot be changed in place, for the values of settings.

A setting that changed in place would tell none of its watchers, and they would go stale. These
are still lists and dicts, so they compare, print and save like any other.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NoReturn


def _refuse(*_arguments: object, **_named: object) -> NoReturn:
    raise TypeError(
        "A setting cannot be changed in place. Assign a new value to it, as in"
        " `analysis.marks += ['H3K4me3']`."
    )


class FrozenList(list):
    """A list for which `+=` makes a new list, and every change in place is refused."""

    append = extend = insert = remove = pop = clear = sort = reverse = _refuse  # type: ignore
    __setitem__ = __delitem__ = __imul__ = _refuse  # type: ignore

    def __iadd__(self, more: Iterable[Any]) -> list[Any]:  # type: ignore[override]
        return [*self, *more]

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenList, (list(self),)


class FrozenDict(dict):
    """A dict for which `|=` makes a new dict, and every change in place is refused."""

    update = setdefault = pop = popitem = clear = _refuse  # type: ignore
    __setitem__ = __delitem__ = _refuse  # type: ignore

    def __ior__(self, more: Mapping[Any, Any]) -> dict[Any, Any]:  # type: ignore[override]
        return {**self, **more}

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


def frozen(value: Any) -> Any:
    """Return the value with each list and dict in it replaced by a frozen copy."""
    if isinstance(value, dict):
        return FrozenDict({key: frozen(item) for key, item in value.items()})
    if isinstance(value, list):
        return FrozenList(map(frozen, value))
    return value
