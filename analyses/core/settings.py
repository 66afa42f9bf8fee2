"""This module adds the kinds of setting that param lacks, and checks the values that users give."""

import math
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import param

from ...data.errors import InputError, unknown_name
from ...data.source import FileFinder, Source, expanded
from ...data.tables.columns import Table as TableWithRoles
from ...data.toml_text import parse_toml
from ...data.tracks.sheet import TrackSource
from .corrections import corrected, has_corrections
from .frozen import frozen
from .links import Link, is_link
from .tables import Table

SETS_OF_GENES = "sets of genes"  # the `takes` of an input that accepts any number of sets


class Input(param.Parameter):
    """An Input is a setting that takes a path or an object in memory, and holds it as a `Source`.

    Parameters
    ----------
    not_a_path
        Matches the texts that are values in themselves, such as `jaspar:nematodes`.
    takes
        The kind of set that it accepts, if any.
    displaces
        The inputs that a page unsets when this one is given, because they stand in for it or
        describe the one that it replaces.
    roles
        If it takes a table, the function that reads that with the role of each column. It gives
        None for a file of another format.
    """

    __slots__ = ("displaces", "not_a_path", "roles", "takes")

    def __init__(
        self,
        *,
        not_a_path: re.Pattern[str] | None = None,
        takes: str = "",
        displaces: tuple[str, ...] = (),
        roles: Callable[[Source], TableWithRoles | None] | None = None,
        **details: Any,
    ) -> None:
        super().__init__(default=None, **details)
        self.not_a_path = not_a_path
        self.takes = takes
        self.displaces = displaces
        self.roles = roles

    def to_source(
        self, value: Any, folder: Path = Path(), finder: FileFinder | None = None
    ) -> Source | None:
        """Wrap what a user gave as a `Source`.

        A relative path starts from `folder`. With a `finder`, only the files that it allows are
        read, and they go by the names that it gives them.
        """
        if value is None or isinstance(value, Source):
            return value
        if self.roles and has_corrections(value):
            corrections = {key: item for key, item in value.items() if key != "file"}
            # One file is meant, even where the input takes many.
            return corrected(Input._source(self, value["file"], folder, finder), corrections)
        if not is_link(value):
            return self._source(value, folder, finder)
        if not self.takes:
            raise InputError(f"{self.name} cannot be a set.")
        return Link(value)

    def table_with_roles(self, source: Source | None) -> TableWithRoles | None:
        """Read an input with the role of each column, or return None if it is not one table."""
        source = only_file(source)
        if self.roles is None or source is None or isinstance(source, Link):
            return None
        return None if isinstance(source.value, np.ndarray) else self.roles(source)

    def _source(self, value: Any, folder: Path, finder: FileFinder | None) -> Source:
        if not isinstance(value, str | os.PathLike):
            return Source(value, f"the given {self.name}")
        path = folder / expanded(value)
        is_word = isinstance(value, str) and self.not_a_path and self.not_a_path.fullmatch(value)
        # A file of that name comes first, but a finder's user may not learn which files exist.
        if is_word and (finder or not path.exists()):
            return Source(value, str(value))
        if finder is None:
            return Source(path)
        path = finder.find(path)
        return Source(path, finder.display_name(path))


class TrackInput(Input):
    """A TrackInput takes signal tracks: a sample sheet, a list of files, or a glob."""

    def _source(self, value: Any, folder: Path, finder: FileFinder | None) -> Source:
        if isinstance(value, str | os.PathLike):
            return TrackSource(folder / expanded(value), finder=finder)
        return TrackSource(value, folder=folder, finder=finder)


class FilesInput(Input):
    """A FilesInput takes one file, a list of files, or a glob."""

    def _source(self, value: Any, folder: Path, finder: FileFinder | None) -> Source:
        if isinstance(value, str | os.PathLike | list | tuple):
            paths = value if isinstance(value, list | tuple) else [value]
            return TrackSource(paths, f"the {self.name}", folder, finder)
        return super()._source(value, folder, finder)


class AlsoTable(param.Dynamic):
    """An AlsoTable is a setting that shares its name with a result table, and reads as that table.

    `Dynamic` is the base because param then reads the stored value for its own purposes.
    """

    __slots__ = ()
    table: Any  # the `Table`, in a slot of each subclass, since two bases cannot both add slots

    def __get__(self, obj: Any, objtype: Any = None) -> Any:
        return self.table.__get__(obj, objtype)


class InputAndTable(Input, AlsoTable):
    """An InputAndTable is an input whose name, when it is read, gives a result table."""

    __slots__ = ("table",)

    def __init__(self, table: Table, **details: Any) -> None:
        super().__init__(**details)
        self.table = table


class Rules(AlsoTable):
    """A Rules setting takes texts, or a table with a `rule` column, and reads as a table."""

    __slots__ = ("table",)

    def __init__(self, table: Table, **details: Any) -> None:
        super().__init__(default=(), **details)
        self.table = table


def required[Given](source: Given | None, name: str) -> Given:
    """Return the input, or raise an error that names it if it is not set."""
    if source is None:
        raise InputError(f"The input '{name}' is not set.")
    return source


def only_file(source: Source | None) -> Source | None:
    """Return the input, or the file in a list of one. A longer list gives None."""
    if not isinstance(source, TrackSource):
        return source
    return source.tracks[0].source if len(source.tracks) == 1 else None


def checked(parameter: Any, value: Any) -> Any:
    """Return the value in the form that the setting holds, or raise an error in a user's words."""
    name = parameter.name
    if isinstance(parameter, Input):
        return parameter.to_source(value)
    if isinstance(parameter, Rules):
        return _rule_texts(name, value)
    if value is None and parameter.allow_None:
        return value
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(parameter, param.ListSelector):
        value = [_choice(parameter, each) for each in dict.fromkeys(map(str, _items(name, value)))]
    elif isinstance(parameter, param.Selector):
        value = _choice(parameter, value)
    elif isinstance(parameter, param.Boolean):
        _expect(isinstance(value, bool), name, "true or false", value)
    elif isinstance(parameter, param.String):
        value = str(value)
    elif isinstance(parameter, param.Dict):
        _expect(isinstance(value, dict), name, "a table", value)
    elif isinstance(parameter, param.Range):
        value = _pair(parameter, value)
    elif isinstance(parameter, param.Number):
        value = _number(parameter, value, whole=isinstance(parameter, param.Integer))
    elif isinstance(parameter, param.List):
        value = _list(parameter, value)
    return frozen(value)


def from_text(declared: Any, text: str) -> Any:
    """Read a setting's value as TOML, in which quotes and a list's brackets may be left out."""
    can_be_unset = declared is not None and declared.default is None
    if can_be_unset and text.strip().lower() in ("", "none"):
        return None
    if not isinstance(declared, param.List | param.ListSelector | param.Range):
        return _toml_value(text)
    for attempt in (text, f"[{text}]"):
        value = _toml_value(attempt)
        if isinstance(value, list):
            return value
    return [word.strip() for word in text.strip("[]").split(",")]


def _toml_value(text: str) -> Any:
    """Return the value that this TOML stands for, or the text itself if it is not TOML."""
    try:
        return parse_toml(f"value = {text}")["value"]
    except InputError:
        return text


def _rule_texts(name: str, value: Any) -> tuple[str, ...]:
    """Return the rules in one text, a list of texts, or a table's `rule` column."""
    if isinstance(value, str):
        return (value,)
    if isinstance(value, pd.DataFrame):
        value = value.get("rule")
    rules = tuple(value) if np.iterable(value) else (value,)
    if not all(isinstance(rule, str) for rule in rules):
        raise InputError(f"{name} must be a list of rules as text. To add one rule, use `pin`.")
    return rules


def _pair(parameter: Any, value: Any) -> tuple[int, int]:
    """Check a range: two whole numbers within the bounds, with the smaller first."""
    is_pair = isinstance(value, list | tuple) and len(value) == 2
    _expect(is_pair, parameter.name, "a pair such as [0, 200]", value)
    low, high = (_number(parameter, end, whole=True) for end in value)
    _expect(low <= high, parameter.name, "a pair with the smaller number first", [low, high])
    return low, high


def _choice(parameter: Any, value: Any) -> Any:
    if value not in parameter.objects:
        raise unknown_name(f"choice of {parameter.name}", str(value), parameter.objects)
    return value


def _items(name: str, value: Any) -> list[Any]:
    """Return the items of a list. A single name stands for a list of one."""
    if isinstance(value, str):
        return [value]
    _expect(np.iterable(value) and not isinstance(value, dict), name, "a list", value)
    return list(value)


def _list(parameter: Any, value: Any) -> list[Any]:
    """Check a list of names or of numbers."""
    value = _items(parameter.name, value)
    if parameter.item_type is str:
        return list(map(str, value))  # clusters are often named by numbers
    numbers = list(value)
    are_numbers = all(isinstance(number, int | float) for number in numbers)
    _expect(are_numbers, parameter.name, "a list of numbers", numbers)
    return numbers


def _number(parameter: Any, value: Any, whole: bool) -> Any:
    """Check that a value is a finite number within the setting's bounds."""
    is_number = isinstance(value, int | float | np.number) and not isinstance(value, bool)
    _expect(is_number and math.isfinite(value), parameter.name, "a number", value)
    _expect(not whole or value == int(value), parameter.name, "a whole number", value)
    low, high = parameter.bounds or (None, None)
    includes_low, includes_high = parameter.inclusive_bounds
    if low is not None:
        wanted = f"{'at least' if includes_low else 'above'} {low:,}"
        _expect(value > low or (includes_low and value == low), parameter.name, wanted, value)
    if high is not None:
        wanted = f"{'at most' if includes_high else 'below'} {high:,}"
        _expect(value < high or (includes_high and value == high), parameter.name, wanted, value)
    return int(value) if whole else value


def _expect(is_valid: bool, name: str, wanted: str, value: Any) -> None:
    if not is_valid:
        raise InputError(f"{name} must be {wanted}, not {value!r}.")
