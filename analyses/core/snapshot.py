"""A snapshot holds an analysis's settings at one moment, and computes everything from them."""

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd

from ...data.errors import InputError
from ...data.export.shuffled import MARK
from ...data.source import Source
from .frozen import FrozenDict
from .links import Link
from .stages import BaseStage, setting_key

LatestResults = dict[BaseStage, tuple[Hashable, Any]]


class Snapshot:
    """Holds settings that cannot change, as attributes, and computes the stages that follow.

    Every computation runs on a snapshot and none can reach the live analysis, so a result always
    belongs to the settings that it is remembered under. Each analysis has a subclass, which
    declares its stages and fills in the methods that raise `NotImplementedError` here.
    """

    shuffle_effect: ClassVar[str]  # what the setting `shuffle` shuffles, in a few words
    set_kinds: ClassVar[tuple[str, ...]] = ("genes",)  # the kinds of set that `picked` can give
    extra_file_names: ClassVar[tuple[str, ...]] = ()  # all that `extra_files` can give
    # For each setting whose choices only the data can tell, a function that lists them.
    choice_lists: ClassVar[Mapping[str, Callable[[Any], Any]]] = {}
    stages: ClassVar[dict[str, BaseStage]] = {}

    settings: Mapping[str, Any]
    latest_results: LatestResults
    _keys: dict[str, Hashable]

    def __init_subclass__(cls) -> None:
        declared = {
            name: stage for name, stage in vars(cls).items() if isinstance(stage, BaseStage)
        }
        cls.stages = cls.stages | declared

    def __init__(
        self, settings: Mapping[str, Any], latest_results: LatestResults | None = None
    ) -> None:
        """Fix the settings. The analysis shares `latest_results`, to keep what is computed here."""
        if latest_results is None:
            latest_results = {}
        vars(self).update(settings)
        vars(self).update(settings=FrozenDict(settings), latest_results=latest_results, _keys={})

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"A snapshot cannot be changed. Set '{name}' on the analysis.")

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """The settings are attributes too."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.settings,)

    def with_settings(self, **changes: Any) -> Self:
        """Return a snapshot that differs in these settings, whose values are not checked."""
        return type(self)({**self.settings, **changes}, dict(self.latest_results))

    @property
    def inputs(self) -> dict[str, Source]:
        return {name: value for name, value in self.settings.items() if isinstance(value, Source)}

    @classmethod
    def settings_used_by(cls, *names: str) -> set[str]:
        """Return the names of all the settings that these stages depend on."""
        settings, visited, waiting = set(), set(), list(names)
        while waiting:
            name = waiting.pop()
            if name not in cls.stages:
                settings.add(name)
            elif name not in visited:
                visited.add(name)
                waiting += cls.stages[name].dependencies
        return settings

    def key_of(self, name: str) -> Hashable:
        """Return what identifies the value of this setting, or the result of this stage."""
        if name not in self._keys:
            if name in self.stages:
                self._keys[name] = self.stages[name].key(self)
            else:
                self._keys[name] = setting_key(self.settings[name])
        return self._keys[name]

    def is_computed(self, stage: str, *arguments: Hashable) -> bool:
        """Tell whether this stage's result can be read without computing it."""
        return self.stages[stage].is_computed(self, *arguments)

    def choices(self) -> dict[str, list[str]]:
        """List the choices of each setting in `choice_lists`, as far as the inputs can be read.

        A fault is passed over, since one of the other choices may be the way out of it.
        """
        choices = {}
        for name, list_choices in self.choice_lists.items():
            with suppress(InputError):
                choices[name] = list(list_choices(self))
        return choices

    @property
    def shuffles(self) -> list[str]:
        """Say what is shuffled, both here and in any analysis that this one takes a set from."""
        shuffled = []
        if self.shuffle:
            shuffled.append(self.shuffle_effect)
        for source in self.inputs.values():
            if isinstance(source, Link) and source.is_shuffled:
                shuffled.append(f"the data behind {source.name}")
        return shuffled

    def headline(self, wait: bool) -> str:
        """Return the funnel, with a warning in front of it if any data are shuffled."""
        if self.shuffles:
            return f"{MARK} ({'; '.join(self.shuffles)}): {self.funnel(wait)}"
        return self.funnel(wait)

    def funnel(self, wait: bool) -> str:
        """Say in one line what the settings let through.

        Without `wait`, slow tests that have not run yet are reported as such and not started.
        """
        raise NotImplementedError

    def describe_inputs(self) -> list[str]:
        """Read every input, and say how large it is and how it matches the others."""
        raise NotImplementedError

    @property
    def notices(self) -> list[str]:
        """Say what was dropped, merged or assumed on the way from the inputs."""
        raise NotImplementedError

    @property
    def advice(self) -> str:
        """If the result is empty, say which setting emptied it and what brings rows back."""
        raise NotImplementedError

    def picked(self, pick: str | None) -> pd.DataFrame:
        """Return the members of a set: those of one result, or without `pick` of all results.

        The columns are `gene` where genes are known, and `chrom start end name` where places are.
        """
        raise NotImplementedError

    @property
    def universe(self) -> dict[str, str]:
        """Return the genes that `picked` could have given, each with its name."""
        raise NotImplementedError

    @property
    def possible_regions(self) -> pd.DataFrame | None:
        """Return the regions that `picked` could have given, or None if they could lie anywhere."""
        return None

    def extra_files(self) -> dict[str, str]:
        """Return the text of each result file that is not a table, by the file's name."""
        return {}
