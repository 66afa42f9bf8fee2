"""Named sets of genes or regions, which one analysis hands to another."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import Any

import pandas as pd

from ...data.errors import InputError, counted, unknown_name
from ...data.export.text import to_bed, to_list
from ..core.analysis import Analysis
from ..core.changes import replace_inputs
from ..core.links import PREFIX, Link
from ..core.settings import SETS_OF_GENES
from ..core.snapshot import Snapshot

KINDS = ("genes", "regions")
_KEYS = ("from", "kind", "pick", "genes", "regions", "universe")
_PLACE = r"(?P<chrom>.+):(?P<start>\d{1,12})-(?P<end>\d{1,12})"
Members = list[str] | pd.DataFrame


@dataclass(frozen=True)
class Definition:
    """A `fixed` list, or a live link to a result. `origin` is the analysis that it came from."""

    origin: str | None = None
    kind: str = "genes"
    pick: str | None = None
    fixed: tuple[str, ...] | None = None

    @classmethod
    def from_table(cls, table: Any) -> "Definition":
        if not isinstance(table, Mapping) or len({"from", *KINDS} & {*table}) != 1:
            raise InputError("a set has either 'from', 'genes' or 'regions'.")
        for key in table:
            if key not in _KEYS:
                raise unknown_name("key", key, _KEYS)
        if "from" in table:
            kind, pick = table.get("kind", "genes"), table.get("pick")
            if kind not in KINDS:
                raise unknown_name("kind of set", str(kind), KINDS)
            return cls(str(table["from"]), kind, None if pick is None else str(pick))
        kind, origin = "genes" if "genes" in table else "regions", table.get("universe")
        if not isinstance(table[kind], list):
            raise InputError(f"'{kind}' must be a list.")
        fixed = tuple(dict.fromkeys(map(str, table[kind])))
        for place in fixed if kind == "regions" else ():
            if not re.fullmatch(_PLACE, place):
                raise InputError(f"'{place}' is no region such as chr1:1000-2000.")
        return cls(origin and str(origin), kind, None, fixed)

    def to_table(self) -> dict[str, Any]:
        if self.fixed is not None:
            return {self.kind: list(self.fixed)} | (
                {"universe": self.origin} if self.origin else {}
            )
        return {"from": self.origin, "kind": self.kind} | ({"pick": self.pick} if self.pick else {})

    def frozen(self, members: Members) -> "Definition":
        if not isinstance(members, list):
            members = [f"{chrom}:{start}-{end}" for chrom, start, end, _ in members.to_numpy()]
        return Definition(self.origin, self.kind, None, tuple(dict.fromkeys(members)))

    def size(self, members: Members) -> str:
        return counted(len(members), self.kind.removesuffix("s"))

    def described(self, analyses: Mapping[str, Analysis]) -> str:
        if self.origin is None or self.origin not in analyses:
            return "A fixed list."
        title, picked = analyses[self.origin].title, f": {self.pick}" * bool(self.pick)
        return f"Live, from {title}{picked}." if self.live_origin else f"Fixed, from {title}."

    @property
    def live_origin(self) -> str | None:
        return self.origin if self.fixed is None else None


class Sets:
    """A project's sets. When an analysis changes, those that use its sets get the new ones."""

    def __init__(
        self, analyses: Mapping[str, Analysis], definitions: Mapping[str, Definition]
    ) -> None:
        self._analyses, self.definitions = analyses, dict(definitions)
        self.on_change: list[Callable[[], object]] = []
        # The links that this object last gave to each analysis, by the names of their settings.
        self._given_links: dict[str, dict[str, Link]] = {}
        for name in self.definitions:
            self._definition(name)  # refuses a set from an analysis that the project lacks
        for key in self._order({}):
            self._renew_links(key)
        for key, analysis in analyses.items():
            analysis.param.watch(partial(self._changed, key), list(analysis.declared))

    def __getitem__(self, name: str) -> Members:
        """Gene ids, or a table of chrom, start, end and name."""
        return self._reader(name)()

    def define(self, name: str, definition: Definition) -> None:
        if not re.fullmatch(r"\w[\w .+-]*", name):
            raise InputError("A set's name has letters, digits, spaces and any of _ . + -")
        if name in self.definitions:
            raise InputError(f"There is a set called '{name}' already. Choose another name.")
        self.definitions[name] = definition
        self._tell()

    def remove(self, name: str) -> None:
        for analysis in self._analyses.values():
            for setting, source in analysis.inputs.items():
                if isinstance(source, Link) and name in source.names:
                    raise InputError(f"'{name}' is in use as {setting} of {analysis.title}.")
        del self.definitions[name]
        self._tell()

    def hand_over(self, name: str, key: str, setting: str) -> list[str]:
        """Make the set this input of this analysis. Returns the inputs that it displaced."""
        analysis, link = self._analyses[key], PREFIX + name
        old, declared = analysis.setting(setting), analysis.declared[setting]
        spelling: str | list[str] = link
        if declared.takes == SETS_OF_GENES:
            spelling = [PREFIX + each for each in getattr(old, "names", []) if each != name] + [
                link
            ]
        new = Link(spelling)
        self._order({key: {setting: new}})
        return replace_inputs(analysis, **{setting: new})

    def files(self, keys: Iterable[str]) -> dict[str, str]:
        """The fixed sets, and the live ones of these analyses and of those that they stand on."""
        origins: set[str | None] = {None, *keys}
        for key, needs in reversed(self._order({}).items()):
            origins |= needs if key in origins else set()
        sets = [name for name, each in self.definitions.items() if each.live_origin in origins]
        names = list(map(self.file_name, sets))
        if len({name.casefold() for name in names}) < len(names):
            raise InputError(f"Two sets would be saved under one name, among {', '.join(names)}.")
        return dict(zip(names, map(self.text, sets), strict=True))

    def is_shuffled(self, name: str) -> bool:
        origin = self._definition(name).live_origin
        return origin is not None and bool(self._analyses[origin].snapshot().shuffles)

    def file_name(self, name: str) -> str:
        suffix = "txt" if self.definitions[name].kind == "genes" else "bed"
        return re.sub(r"[^\w+-]", "_", name) + f".{suffix}"

    def text(self, name: str) -> str:
        found = self[name]
        return to_list(found) if isinstance(found, list) else to_bed(found)

    def _tell(self) -> None:
        for listener in self.on_change:
            listener()

    def _definition(self, name: str) -> Definition:
        if name not in self.definitions:
            raise unknown_name("set", name, self.definitions)
        found = self.definitions[name]
        if found.live_origin is not None and found.origin not in self._analyses:
            raise unknown_name(
                f"analysis, for the set '{name}', called", found.live_origin, self._analyses
            )
        return found

    def _reader(self, name: str) -> Callable[[], Members]:
        found = self._definition(name)
        if found.live_origin is None:
            return partial(_fixed_members, found)
        return partial(members, name, self._analyses[found.live_origin].snapshot(), found)

    def _changed(self, key: str, *events: Any) -> None:
        """Renew the links that stand on a changed analysis. Their own change passes it on."""
        try:
            needs = self._order({})
        except InputError:
            # A link to an unknown set, or in a circle, is refused like any other bad value.
            self._analyses[key].update(**{event.name: event.old for event in events})
            raise
        if self._links(key) != self._given_links[key]:
            self._renew_links(key)  # the user has set a link, which reads nothing yet
        for other, origins in needs.items():
            if key in origins:
                self._renew_links(other)

    def _links(self, key: str) -> dict[str, Link]:
        return {n: s for n, s in self._analyses[key].inputs.items() if isinstance(s, Link)}

    def _order(self, more: Mapping[str, Mapping[str, Link]]) -> dict[str, set[str]]:
        """Each analysis, after those that it needs and with them, if it had `more` links."""
        needs = {
            key: {
                origin
                for link in {**self._links(key), **more.get(key, {})}.values()
                for name in link.names
                if (origin := self._definition(name).live_origin)
            }
            for key in self._analyses
        }
        try:
            return {key: needs[key] for key in TopologicalSorter(needs).static_order()}
        except CycleError as error:
            raise InputError(f"The sets go in a circle: {' → '.join(error.args[1])}.") from error

    def _renew_links(self, key: str) -> None:
        """Make this analysis's links read the sets as they are now."""
        links = {name: self._fresh(old) for name, old in self._links(key).items()}
        self._given_links[key] = links
        self._analyses[key].update(**links)

    def _fresh(self, link: Link) -> Link:
        readers = {name: self._reader(name) for name in link.names}
        return Link(link.spelling, readers, any(map(self.is_shuffled, link.names)))


def _fixed_members(definition: Definition) -> Members:
    names = list(definition.fixed or ())
    if definition.kind == "genes":
        return names
    places = pd.Series(names, dtype="str").str.extract(_PLACE)
    return places.astype({"start": int, "end": int}).assign(name=names)


def members(name: str, snapshot: Snapshot, definition: Definition) -> Members:
    try:
        found = snapshot.picked(definition.pick)
    except InputError as error:
        raise InputError(f"In the set '{name}': {error}") from error
    if definition.kind == "genes":
        if "gene" not in found:
            raise InputError(
                f"The set '{name}' needs 'genes' in {definition.origin}, to find the nearest."
            )
        return found["gene"].dropna().unique().tolist()
    if "chrom" not in found:
        raise InputError(
            f"The set '{name}' cannot be regions: {definition.origin} has no coordinates for it."
        )
    regions = (
        found[["chrom", "start", "end", "name"]].dropna().drop_duplicates("name", ignore_index=True)
    )
    return regions.astype({"start": int, "end": int})
