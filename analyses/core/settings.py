"""The kinds of setting that param lacks, and settings to and from a project file's values."""

import math
import os
import re
import tomllib
from pathlib import Path
from typing import Any

import numpy as np
import param

from ...data.errors import InputError, unknown_name
from ...data.source import Source, expanded
from ...data.tracks.sheet import Find, TrackSource
from .links import Link, is_link

SETS_OF_GENES = "sets of genes"  # what an input takes if it takes any number


class Input(param.Parameter):
    """A path or an object in memory. It is held as a `Source`.

    `takes` is the kind of set that it accepts. `displaces` are the settings that are unset when a
    set or a file takes its place on a page, because they stand in for it or describe the old one.
    """

    __slots__ = ("displaces", "not_a_path", "takes")

    def __init__(
        self,
        *,
        not_a_path: re.Pattern[str] | None = None,
        takes: str = "",
        displaces: tuple[str, ...] = (),
        **details: Any,
    ) -> None:
        super().__init__(default=None, **details)
        self.not_a_path, self.takes, self.displaces = not_a_path, takes, displaces

    def held(self, value: Any, folder: Path = Path(), find: Find | None = None) -> Source | None:
        if value is None or isinstance(value, Source):
            return value
        if not is_link(value):
            return self._source(value, folder, find)
        if not self.takes:
            raise InputError(f"{self.name} cannot be a set.")
        return Link(value)

    def _source(self, value: Any, folder: Path, find: Find | None) -> Source:
        if not isinstance(value, str | os.PathLike):
            return Source(value, f"the given {self.name}")
        path = folder / expanded(value)
        is_word = isinstance(value, str) and self.not_a_path and self.not_a_path.fullmatch(value)
        if is_word and (find or not path.exists()):
            return Source(value, str(value))
        return Source(find(path) if find else path)

    def __set__(self, obj: Any, val: Any) -> None:
        super().__set__(obj, self.held(val))


class TrackInput(Input):
    def _source(self, value: Any, folder: Path, find: Find | None) -> Source:
        if isinstance(value, str | os.PathLike):
            return TrackSource(folder / expanded(value), find=find)
        return TrackSource(value, folder=folder, find=find)


class FilesInput(Input):
    """One file, a list of them, or a glob."""

    def _source(self, value: Any, folder: Path, find: Find | None) -> Source:
        if isinstance(value, str | os.PathLike | list | tuple):
            paths = value if isinstance(value, list | tuple) else [value]
            return TrackSource(paths, f"the {self.name}", folder, find)
        return super()._source(value, folder, find)


class _AlsoTable(param.Dynamic):
    """A setting that shares its name with a result: reading it gives the stage `<name>_table`.

    `Dynamic` is the base because param then reads the stored value for its own purposes.
    """

    def __get__(self, obj: Any, objtype: Any = None) -> Any:
        if obj is None:
            return super().__get__(obj, objtype)
        return getattr(obj, f"{self.name}_table")


class InputAndTable(Input, _AlsoTable):
    pass


class RulesAndTable(_AlsoTable):
    """Set as a list of rule texts, or as a table with a `rule` column."""

    def __init__(self, **details: Any) -> None:
        super().__init__(default=(), **details)

    def __set__(self, obj: Any, val: Any) -> None:
        rules = [val] if isinstance(val, str) else val["rule"] if hasattr(val, "columns") else val
        if not np.iterable(rules) or not all(isinstance(rule, str) for rule in rules):
            raise ValueError(f"{self.name} must be a list of rules as text.")
        super().__set__(obj, tuple(rules))


def checked(parameter: Any, value: Any) -> Any:
    """The value in the form that the parameter holds, or an error in a user's words."""
    name = parameter.name
    if isinstance(parameter, Input | _AlsoTable) or (value is None and parameter.allow_None):
        return value
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(parameter, param.Selector):
        if value not in parameter.objects:
            raise unknown_name(f"choice of {name}", str(value), parameter.objects)
    elif isinstance(parameter, param.Boolean):
        _expect(isinstance(value, bool), name, "true or false", value)
    elif isinstance(parameter, param.String):
        value = str(value)
    elif isinstance(parameter, param.Dict):
        _expect(isinstance(value, dict), name, "a table", value)
    elif isinstance(parameter, param.Range):
        is_pair = isinstance(value, list | tuple) and len(value) == 2
        _expect(is_pair, name, "a pair such as [0, 200]", value)
        value = tuple(_number(parameter, end, whole=True) for end in value or ())
        _expect(value[0] <= value[1], name, "a pair with the smaller number first", list(value))
    elif isinstance(parameter, param.Number):
        value = _number(parameter, value, whole=isinstance(parameter, param.Integer))
    elif isinstance(parameter, param.List):
        value = [value] if isinstance(value, str) else value
        _expect(np.iterable(value) and not isinstance(value, dict), name, "a list", value)
        if parameter.item_type is str:
            return list(map(str, value))  # clusters are often named by numbers
        value = list(value)
        _expect(all(isinstance(v, int | float) for v in value), name, "a list of numbers", value)
    return value


def from_text(declared: Any, text: str) -> Any:
    """A TOML value, where quotes and a list's brackets may be left out."""
    if text.strip().lower() in ("", "none") and declared is not None and declared.default is None:
        return None
    is_list = isinstance(declared, param.List | param.Range)
    for spelling in (text, f"[{text}]") if is_list else (text,):
        try:
            value = tomllib.loads(f"value = {spelling}")["value"]
        except tomllib.TOMLDecodeError:
            continue
        if not is_list or isinstance(value, list):
            return value
    return [word.strip() for word in text.strip("[]").split(",")] if is_list else text


def _number(parameter: Any, value: Any, whole: bool) -> Any:
    is_number = isinstance(value, int | float | np.number) and not isinstance(value, bool)
    _expect(is_number and math.isfinite(value), parameter.name, "a number", value)
    _expect(not whole or value == int(value), parameter.name, "a whole number", value)
    low, high = parameter.bounds or (None, None)
    with_low, with_high = parameter.inclusive_bounds
    if low is not None:
        wanted = f"{'at least' if with_low else 'above'} {low:,}"
        _expect(value > low or (with_low and value == low), parameter.name, wanted, value)
    if high is not None:
        wanted = f"{'at most' if with_high else 'below'} {high:,}"
        _expect(value < high or (with_high and value == high), parameter.name, wanted, value)
    return int(value) if whole else value


def _expect(holds: bool, name: str, wanted: str, value: Any) -> None:
    if not holds:
        raise InputError(f"{name} must be {wanted}, not {value!r}.")
