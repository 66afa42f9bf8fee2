"""The base of every analysis: settings, the stages that follow from them, and result tables."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from copy import copy
from itertools import chain
from typing import Any, ClassVar, Self

import pandas as pd
import param

from ...data.errors import InputError, unknown_name
from ...data.export.text import to_tsv
from ...data.source import Source
from .links import Link
from .settings import checked
from .stages import Query, Stage


class Analysis(param.Parameterized):
    """Subclasses declare their settings as params and their work as stages."""

    key: ClassVar[str]  # its table in a project file, and its folder among the results
    title: ClassVar[str]
    tables: ClassVar[tuple[str, ...]]
    shuffled: ClassVar[str]  # what `shuffle` does, in a few words
    # What a switch sets besides itself. Values that are given with it win.
    presets: ClassVar[dict[str, dict[str, Any]]] = {}
    # For the settings whose choices only the data can tell: how to list them.
    offers: ClassVar[dict[str, Callable[[Any], Any]]] = {}
    set_kinds: ClassVar[tuple[str, ...]] = ("genes",)
    stages: ClassVar[dict[str, Stage[Any] | Query[Any]]] = {}
    declared: ClassVar[dict[str, Any]] = {}

    seed = param.Integer(0, bounds=(0, None), label="Seed", doc="Fixes every random draw.")
    shuffle = param.Boolean(
        False,
        label="Shuffle the data",
        doc="Breaks the link under study, to show what chance gives.",
    )

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        own = vars(cls).items()
        stages: dict[str, Any] = {n: v for n, v in own if isinstance(v, Stage | Query)}
        cls.stages = cls.stages | stages
        settings = {n: v for n, v in own if isinstance(v, param.Parameter) and n != "name"}
        cls.declared = cls.declared | settings | {n: vars(Analysis)[n] for n in ("seed", "shuffle")}

    def __init__(self, **settings: Any) -> None:
        defaults = {name: copy(declared.default) for name, declared in self.declared.items()}
        super().__init__(**defaults | self._complete(settings))
        self._before_switch: dict[str, dict[str, Any]] = {}
        self.latest: dict[object, tuple[Hashable, Any]] = {}

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.declared:
            value = checked(self.declared[name], value)
            if name in self.presets and hasattr(self, "latest") and value != getattr(self, name):
                with param.parameterized.batch_call_watchers(self):
                    super().__setattr__(name, value)
                    self.param.update(self._switched(name, value))
                return
        elif name[0] != "_" and name != "latest" and not hasattr(type(self), name):
            raise unknown_name("setting", name, self.declared)
        super().__setattr__(name, value)

    def update(self, **settings: Any) -> None:
        """Change several settings at once. If one is refused, none changes."""
        type(self)(**settings)
        self.param.update(self._complete(settings))

    def give(self, **inputs: Source | None) -> list[str]:
        """Set these inputs, and unset those that they displace. Returns the names of those."""
        displaces = (self.declared[name].displaces for name, new in inputs.items() if new)
        displaced = [name for name in chain(*displaces) if name in self.inputs.keys() - inputs]
        self.update(**dict.fromkeys(displaced) | inputs)
        return displaced

    def _complete(self, settings: dict[str, Any]) -> dict[str, Any]:
        complete = {}
        for name, value in settings.items():
            if name not in self.declared:
                raise unknown_name("setting", name, self.declared)
            if name in self.presets:
                complete |= {name: value} | self._preset(name, value)
        return {n: checked(self.declared[n], v) for n, v in (complete | settings).items()}

    def _switched(self, switch: str, is_on: bool) -> dict[str, Any]:
        """Switching off brings back what was set before, if that is known."""
        if is_on:
            self._before_switch[switch] = {
                name: self.setting(name) for name in self.presets[switch]
            }
        earlier = None if is_on else self._before_switch.pop(switch, None)
        return earlier or self._preset(switch, is_on)

    def _preset(self, switch: str, is_on: bool) -> dict[str, Any]:
        preset = self.presets[switch].items()
        return {n: copy(value if is_on else self.declared[n].default) for n, value in preset}

    def setting(self, name: str) -> Any:
        """What was set, even where reading the attribute gives a table."""
        return param.Parameter.__get__(self.declared[name], self, type(self))

    @property
    def settings(self) -> dict[str, Any]:
        return {name: self.setting(name) for name in self.declared}

    @property
    def inputs(self) -> dict[str, Source]:
        return {name: value for name, value in self.settings.items() if isinstance(value, Source)}

    def differing(self, other: "Analysis") -> dict[str, Any]:
        """The settings that `other.update` needs, to come to this one's."""
        trial, own = other.copy(), self.settings
        switches = {name: own[name] for name in self.presets if own[name] != other.setting(name)}
        trial.update(**switches)
        return switches | {n: v for n, v in own.items() if v != trial.setting(n)}

    @classmethod
    def behind(cls, *names: str) -> set[str]:
        """The settings that these stages depend on."""
        settings, seen, waiting = set(), set(), list(names)
        while waiting:
            name = waiting.pop()
            if name not in cls.stages:
                settings.add(name)
            elif name not in seen:
                seen.add(name)
                waiting += cls.stages[name].dependencies
        return settings

    def knows(self, stage: str, *arguments: Hashable) -> bool:
        """Whether this stage's result, for the present settings, is at hand."""
        return self.stages[stage].is_known(self, *arguments)

    def copy(self) -> Self:
        """The same settings in an object of its own. Inputs and results are shared, not copied."""
        twin = type(self)(**self.settings)
        twin.latest = dict(self.latest)
        return twin

    def snapshot(self) -> Self:
        """A copy to compute on while the settings move. This object keeps what it computes."""
        twin = self.copy()
        twin.latest = self.latest
        return twin

    def choices(self) -> dict[str, list[str]]:
        """As far as the inputs can be read, since a choice may be the way out of a fault."""
        found = {}
        for name, listing in self.offers.items():
            with suppress(InputError):
                found[name] = list(listing(self))
        return found

    def report(self) -> list[str]:
        """What `regulens check` says."""
        return [*self.check(), *(f"note: {notice}" for notice in self.notices)]

    def check(self) -> list[str]:
        """Read every input, and say how large it is and how it matches the others."""
        raise NotImplementedError

    @property
    def notices(self) -> list[str]:
        """What was dropped, merged or assumed on the way from the inputs."""
        raise NotImplementedError

    @property
    def funnel(self) -> str:
        """One line on what the settings let through."""
        raise NotImplementedError

    @property
    def shuffles(self) -> list[str]:
        """What is shuffled, here or in an analysis that this one has a set from."""
        links = (each for each in self.inputs.values() if isinstance(each, Link))
        earlier = [f"the data behind {link.name}" for link in links if link.is_shuffled]
        return [self.shuffled] * self.shuffle + earlier

    @property
    def headline(self) -> str:
        return f"SHUFFLED ({'; '.join(self.shuffles)}): " * bool(self.shuffles) + self.funnel

    @property
    def advice(self) -> str:
        """If the result is empty: which setting emptied it, and what value brings rows back."""
        raise NotImplementedError

    def picked(self, pick: str | None) -> pd.DataFrame:
        """For a set: one result's members, or all results'.

        The columns are `gene` where genes are known, and `chrom start end name` where places are.
        """
        raise NotImplementedError

    @property
    def universe(self) -> dict[str, str]:
        """The genes that `picked` could have given, with their names."""
        raise NotImplementedError

    def files(self) -> dict[str, str]:
        """The text of each result file, by its name."""
        return {f"{name}.tsv": to_tsv(getattr(self, name)) for name in self.tables}


def required(source: Source | None, name: str) -> Source:
    if source is None:
        raise InputError(f"The input '{name}' is not set.")
    return source
