"""This module has the base of every analysis, whose result tables follow its settings."""

import inspect
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import param
from param.parameterized import ParameterizedMetaclass, batch_call_watchers

from ...data.errors import unknown_name
from ...data.source import Source
from ...data.tables.table import reading_tables_once
from . import documentation
from .corrections import describe_roles
from .frozen import frozen
from .settings import AlsoTable, Input, checked
from .snapshot import LatestResults, Snapshot
from .tables import Table


class _AnalysisType(ParameterizedMetaclass):
    """Collects a class's settings and tables, and makes its signature and help from them."""

    def __init__(cls: Any, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> None:
        written = namespace.get("__doc__") or ""
        settings, tables = {}, {}
        for attribute, value in namespace.items():
            if isinstance(value, param.Parameter):
                settings[attribute] = value
            if isinstance(value, Table):
                tables[attribute] = value
            if isinstance(value, AlsoTable):
                tables[attribute] = value.table
        super().__init__(name, bases, namespace)
        cls.declared = settings | {n: s for n, s in cls.declared.items() if n not in settings}
        cls.tables = cls.tables | tables
        cls.question = " ".join(written.partition("\n\n")[0].split())
        cls.__doc__ = documentation.class_docstring(written, cls.declared, cls.tables)

    @property
    def __signature__(cls: Any) -> inspect.Signature:  # type: ignore[override]
        return documentation.signature(cls.declared)


class Analysis[OwnSnapshot: Snapshot](param.Parameterized, metaclass=_AnalysisType):
    """Holds the settings of one analysis, and gives its result tables as attributes.

    A subclass declares each setting as a param and each result as a `Table`. The computing is
    done by its `Snapshot` class.
    """

    key: ClassVar[str]  # its table in a project file, and its folder among the results
    title: ClassVar[str]
    question: ClassVar[str]  # the first paragraph of its docstring
    declared: ClassVar[dict[str, Any]] = {}  # each setting's param, by its name
    tables: ClassVar[dict[str, Table]] = {}
    _snapshot_type: ClassVar[type[Any]]
    # For each switch such as `as_in_paper`, the values that it gives to other settings.
    _presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}

    seed = param.Integer(0, bounds=(0, None), label="Seed", doc="Fixes every random draw.")
    shuffle = param.Boolean(
        False,
        label="Shuffle the data",
        doc="Breaks the link under study, to show what chance gives.",
    )

    def __init__(self, **settings: Any) -> None:
        super().__init__(name=type(self).__name__)
        self._latest_results: LatestResults = {}
        self._before_presets: dict[str, Any] = {}
        self._store({name: frozen(setting.default) for name, setting in self.declared.items()})
        self.update(**settings)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.declared:
            self.update(**{name: value})
        elif name.startswith("_") or name == "name" or name in self.tables:
            super().__setattr__(name, value)  # a table refuses this itself
        elif hasattr(type(self), name):
            raise AttributeError(f"'{name}' is not a setting, so it cannot be assigned to.")
        else:
            raise unknown_name("setting", name, self.declared)

    def update(self, **settings: Any) -> None:
        """Change several settings at once. If one of them is refused, none changes.

        A switch such as `as_in_paper` changes other settings too, except those that are given
        with it. Switching it off brings back the values that it replaced.
        """
        for name in settings:
            if name not in self.declared:
                raise unknown_name("setting", name, self.declared)
        given = {name: checked(self.declared[name], value) for name, value in settings.items()}
        implied = {}
        for switch, preset in self._presets.items():
            if switch in given and given[switch] != self.setting(switch):
                implied |= self._apply_preset(preset) if given[switch] else self._undo(preset)
        self._store(implied | given)

    def _apply_preset(self, preset: Mapping[str, Any]) -> dict[str, Any]:
        """Return the values that switching on gives, and note those that they replace."""
        self._before_presets |= {name: self.setting(name) for name in preset}
        return {name: frozen(value) for name, value in preset.items()}

    def _undo(self, preset: Mapping[str, Any]) -> dict[str, Any]:
        """Return the values that switching off gives. One that the user has changed stays."""
        return {
            name: self._before_presets.get(name, frozen(self.declared[name].default))
            for name, value in preset.items()
            if self.setting(name) == value
        }

    def _store(self, settings: Mapping[str, Any]) -> None:
        """Set checked values. Watchers are called once all of them are in place."""
        with batch_call_watchers(self):
            for name, value in settings.items():
                super().__setattr__(name, value)

    def setting(self, name: str) -> Any:
        """Return a setting's value, even where the attribute of that name reads as a table."""
        if name not in self.declared:
            raise unknown_name("setting", name, self.declared)
        return param.Parameter.__get__(self.declared[name], self, type(self))

    @property
    def settings(self) -> dict[str, Any]:
        """Return the value of every setting, by its name."""
        return {name: self.setting(name) for name in self.declared}

    @property
    def inputs(self) -> dict[str, Source]:
        """Return the files and objects that were given as inputs, by their settings' names."""
        names = (name for name, setting in self.declared.items() if isinstance(setting, Input))
        return {name: source for name in names if (source := self.setting(name)) is not None}

    @property
    def funnel(self) -> str:
        """Say in one line how much each step lets through, from the inputs to the result."""
        return self.snapshot().funnel(wait=True)

    @property
    def notices(self) -> list[str]:
        """List what was dropped, merged or assumed on the way from the inputs."""
        return self.snapshot().notices

    @property
    def advice(self) -> str:
        """Say which setting emptied the result, if it is empty, and what brings rows back."""
        return self.snapshot().advice

    def check(self) -> list[str]:
        """Read every input, and return the lines that `regulens check` prints about them."""
        snapshot = self.snapshot()
        with reading_tables_once():
            lines = list(snapshot.describe_inputs())
            for name, source in self.inputs.items():
                if table := self.declared[name].table_with_roles(source):
                    lines.append(describe_roles(table))
            return [*lines, *(f"note: {notice}" for notice in snapshot.notices)]

    def copy(self) -> Self:
        """Return an independent analysis with the same settings. Nothing is computed again."""
        twin = type(self)()
        twin.__setstate__((self.settings, self._before_presets))
        twin._latest_results.update(self._latest_results)
        return twin

    def snapshot(self) -> OwnSnapshot:
        """Return the present settings as an object that never changes, to compute on.

        The dashboard is built on it. Its attributes are the intermediate stages, which are not
        part of the public interface.
        """
        return self._snapshot_type(self.settings, self._latest_results)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the settings and the inputs, but neither results nor watchers."""
        return type(self), (), (self.settings, self._before_presets)

    def __setstate__(self, state: Any) -> None:
        settings, before_presets = state
        self._store(settings)
        self._before_presets = dict(before_presets)

    def _changed_settings(self) -> dict[str, Any]:
        settings = self.settings.items()
        return {name: value for name, value in settings if value != self.declared[name].default}

    def __repr__(self) -> str:
        changed = self._changed_settings().items()
        arguments = ", ".join(f"{name}={documentation.short_text(v)}" for name, v in changed)
        return f"{type(self).__name__}({arguments})"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        changed = self._changed_settings()
        return documentation.html_summary(self.title, self.question, changed, self.tables)
