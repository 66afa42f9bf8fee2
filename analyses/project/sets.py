"""This module keeps named sets of genes or regions, which one analysis hands to another."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import Any

import pandas as pd

from ...data.errors import InputError, counted, unknown_name
from ...data.export.shuffled import marked_if
from ...data.export.text import to_bed, to_list
from ..core.analysis import Analysis
from ..core.changes import replace_inputs
from ..core.links import PREFIX, Link
from ..core.settings import SETS_OF_GENES
from ..core.snapshot import Snapshot

KINDS = ("genes", "regions")
_KEYS = ("from", "kind", "pick", "genes", "regions", "universe")
_REGION = r"(?P<chrom>.+):(?P<start>\d{1,12})-(?P<end>\d{1,12})"
Members = list[str] | pd.DataFrame  # gene ids, or a table of chrom, start, end and name


@dataclass(frozen=True)
class Definition:
    """A Definition says what a set holds: a `fixed` list, or else a live result.

    `origin` is the key of the analysis that the set came from. `pick` names one of its results,
    such as a rule, and without it the set is made of all of them.
    """

    origin: str | None = None
    kind: str = "genes"
    pick: str | None = None
    fixed: tuple[str, ...] | None = None

    @classmethod
    def from_table(cls, table: Any) -> "Definition":
        """Read and check a set's table in a project file."""
        if not isinstance(table, Mapping) or len({"from", *KINDS} & set(table)) != 1:
            raise InputError("a set has either 'from', 'genes' or 'regions'.")
        for key in table:
            if key not in _KEYS:
                raise unknown_name("key", key, _KEYS)
        if "from" in table:
            kind = table.get("kind", "genes")
            if kind not in KINDS:
                raise unknown_name("kind of set", str(kind), KINDS)
            pick = table.get("pick")
            return cls(str(table["from"]), kind, None if pick is None else str(pick))
        kind = "genes" if "genes" in table else "regions"
        if not isinstance(table[kind], list):
            raise InputError(f"'{kind}' must be a list.")
        fixed = tuple(dict.fromkeys(map(str, table[kind])))
        if kind == "regions":
            for region in fixed:
                if not re.fullmatch(_REGION, region):
                    raise InputError(f"'{region}' is no region such as chr1:1000-2000.")
        origin = table.get("universe")
        return cls(str(origin) if origin else None, kind, None, fixed)

    def to_table(self) -> dict[str, Any]:
        """Return the set's table in a project file."""
        table: dict[str, Any]
        if self.fixed is None:
            table = {"from": self.origin, "kind": self.kind}
            if self.pick:
                table["pick"] = self.pick
        else:
            table = {self.kind: list(self.fixed)}
            if self.origin:
                table["universe"] = self.origin
        return table

    def frozen(self, members: Members) -> "Definition":
        """Return a fixed set of these members that has the same origin and kind."""
        if not isinstance(members, list):
            members = [f"{chrom}:{start}-{end}" for chrom, start, end, _ in members.to_numpy()]
        return Definition(self.origin, self.kind, None, tuple(dict.fromkeys(members)))

    def size(self, members: Members) -> str:
        """Count the members in words, as in '12 genes'."""
        return counted(len(members), self.kind.removesuffix("s"))

    def described(self, analyses: Mapping[str, Analysis]) -> str:
        """Say in a sentence where the set comes from, and whether it is live."""
        if self.origin is None or self.origin not in analyses:
            return "A fixed list."
        title = analyses[self.origin].title
        if not self.live_origin:
            return f"Fixed, from {title}."
        if self.pick:
            return f"Live, from {title}: {self.pick}."
        return f"Live, from {title}."

    @property
    def live_origin(self) -> str | None:
        """Return the key of the analysis that the set follows, or None if the set is fixed."""
        return self.origin if self.fixed is None else None


class Sets:
    """Sets holds a project's sets, and keeps the links to them up to date.

    When an analysis changes, those that use its sets get the new ones.
    """

    def __init__(
        self, analyses: Mapping[str, Analysis], definitions: Mapping[str, Definition]
    ) -> None:
        self._analyses = analyses
        self.definitions = dict(definitions)
        self.on_change: list[Callable[[], object]] = []  # called when a set is added or removed
        # The links that this object last gave to each analysis, by the names of their settings.
        self._given_links: dict[str, dict[str, Link]] = {}
        for name in self.definitions:
            self._definition(name)  # refuses a set from an analysis that the project lacks
        for key in self._dependencies({}):
            self._renew_links(key)
        for key, analysis in analyses.items():
            analysis.param.watch(partial(self._changed, key), list(analysis.declared))

    def __getitem__(self, name: str) -> Members:
        """Return a set's members: gene ids, or a table of chrom, start, end and name."""
        return self._reader(name)()

    def define(self, name: str, definition: Definition) -> None:
        """Add a set under a name that is not taken."""
        if not re.fullmatch(r"\w[\w .+-]*", name):
            raise InputError("A set's name has letters, digits, spaces and any of _ . + -")
        if name in self.definitions:
            raise InputError(f"There is a set called '{name}' already. Choose another name.")
        self.definitions[name] = definition
        self._notify()

    def remove(self, name: str) -> None:
        """Remove a set, unless an analysis uses it."""
        for analysis in self._analyses.values():
            for setting, source in analysis.inputs.items():
                if isinstance(source, Link) and name in source.names:
                    raise InputError(f"'{name}' is in use as {setting} of {analysis.title}.")
        del self.definitions[name]
        self._notify()

    def hand_over(self, name: str, key: str, setting: str) -> list[str]:
        """Make the set an input of an analysis, and return the inputs that it displaced.

        An input that takes many sets keeps those that it has.
        """
        analysis = self._analyses[key]
        if analysis.declared[setting].takes == SETS_OF_GENES:
            linked_names = getattr(analysis.setting(setting), "names", [])
            others = [PREFIX + other for other in linked_names if other != name]
            link = Link([*others, PREFIX + name])
        else:
            link = Link(PREFIX + name)
        self._dependencies({key: {setting: link}})  # refuses a circle
        return replace_inputs(analysis, **{setting: link})

    def files(self, keys: Iterable[str]) -> dict[str, str]:
        """Return the text of the sets that a run of these analyses writes, by file name.

        They are the fixed sets, and the live sets of these analyses and of those that they use.
        """
        origins: set[str | None] = {None, *keys}
        for key, used in reversed(self._dependencies({}).items()):
            if key in origins:
                origins |= used
        names = [
            name
            for name, definition in self.definitions.items()
            if definition.live_origin in origins
        ]
        file_names = list(map(self.file_name, names))
        if len({file_name.casefold() for file_name in file_names}) < len(file_names):
            raise InputError(
                f"Two sets would be saved under one name, among {', '.join(file_names)}."
            )
        files = {}
        for name, file_name in zip(names, file_names, strict=True):
            files |= marked_if(self.is_shuffled(name), {file_name: self.text(name)})
        return files

    def is_shuffled(self, name: str) -> bool:
        """Tell whether the set follows an analysis that works on shuffled data."""
        origin = self._definition(name).live_origin
        return origin is not None and bool(self._analyses[origin].snapshot().shuffles)

    def file_name(self, name: str) -> str:
        suffix = "txt" if self.definitions[name].kind == "genes" else "bed"
        return re.sub(r"[^\w+-]", "_", name) + f".{suffix}"

    def text(self, name: str) -> str:
        """Return the content of a set's file: a gene on each line, or BED."""
        set_members = self[name]
        return to_list(set_members) if isinstance(set_members, list) else to_bed(set_members)

    def _notify(self) -> None:
        for listener in self.on_change:
            listener()

    def _definition(self, name: str) -> Definition:
        """Return a set's definition, or raise an error if it or its analysis is unknown."""
        if name not in self.definitions:
            raise unknown_name("set", name, self.definitions)
        origin = self.definitions[name].live_origin
        if origin is not None and origin not in self._analyses:
            raise unknown_name(f"analysis, for the set '{name}', called", origin, self._analyses)
        return self.definitions[name]

    def _reader(self, name: str) -> Callable[[], Members]:
        """Return a function that gives the set's members under the present settings."""
        definition = self._definition(name)
        if definition.live_origin is None:
            return partial(_fixed_members, definition)
        snapshot = self._analyses[definition.live_origin].snapshot()
        return partial(members, name, snapshot, definition)

    def _changed(self, key: str, *events: Any) -> None:
        """Renew the links that depend on a changed analysis. Their own change passes it on."""
        try:
            dependencies = self._dependencies({})
        except InputError:
            # A link to an unknown set, or in a circle, is refused like any other bad value.
            self._analyses[key].update(**{event.name: event.old for event in events})
            raise
        if self._links(key) != self._given_links[key]:
            self._renew_links(key)  # the user has set a link, which reads nothing yet
        for other, origins in dependencies.items():
            if key in origins:
                self._renew_links(other)

    def _links(self, key: str) -> dict[str, Link]:
        inputs = self._analyses[key].inputs
        return {name: source for name, source in inputs.items() if isinstance(source, Link)}

    def _dependencies(self, new_links: Mapping[str, Mapping[str, Link]]) -> dict[str, set[str]]:
        """Map each analysis to those whose sets it uses, in an order that has those first.

        `new_links` count as if they were set already. A circle is refused.
        """
        used = {}
        for key in self._analyses:
            links = {**self._links(key), **new_links.get(key, {})}
            names = [name for link in links.values() for name in link.names]
            origins = (self._definition(name).live_origin for name in names)
            used[key] = {origin for origin in origins if origin}
        try:
            return {key: used[key] for key in TopologicalSorter(used).static_order()}
        except CycleError as error:
            raise InputError(f"The sets go in a circle: {' → '.join(error.args[1])}.") from error

    def _renew_links(self, key: str) -> None:
        """Make this analysis's links read the sets as they are now."""
        links = {name: self._renewed(link) for name, link in self._links(key).items()}
        self._given_links[key] = links
        self._analyses[key].update(**links)

    def _renewed(self, link: Link) -> Link:
        readers = {name: self._reader(name) for name in link.names}
        return Link(link.reference, readers, any(map(self.is_shuffled, link.names)))


def _fixed_members(definition: Definition) -> Members:
    names = list(definition.fixed or ())
    if definition.kind == "genes":
        return names
    regions = pd.Series(names, dtype="str").str.extract(_REGION)
    return regions.astype({"start": int, "end": int}).assign(name=names)


def members(name: str, snapshot: Snapshot, definition: Definition) -> Members:
    """Compute a live set's members from a snapshot of its analysis. Errors name the set."""
    try:
        picked = snapshot.picked(definition.pick)
    except InputError as error:
        raise InputError(f"In the set '{name}': {error}") from error
    if definition.kind == "genes":
        if "gene" not in picked:
            raise InputError(
                f"The set '{name}' needs 'genes' in {definition.origin}, to find the nearest."
            )
        return picked["gene"].dropna().unique().tolist()
    if "chrom" not in picked:
        raise InputError(
            f"The set '{name}' cannot be regions: {definition.origin} has no coordinates for it."
        )
    regions = picked[["chrom", "start", "end", "name"]].dropna()
    return regions.drop_duplicates("name", ignore_index=True).astype({"start": int, "end": int})
