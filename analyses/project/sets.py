"""This module keeps named sets of genes or regions, which one analysis hands to another."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from graphlib import CycleError, TopologicalSorter
from itertools import chain, count
from typing import Any

from ...data.errors import InputError, unknown_name
from ...data.export.shuffled import marked_if
from ...data.export.text import to_bed, to_list
from ...data.genes.names import read_names
from ...data.source import Source
from ..core.analysis import Analysis
from ..core.changes import replace_inputs
from ..core.links import PREFIX, Link
from ..core.settings import SETS_OF_GENES, FilesInput, Input
from .set_definition import Definition, Members, fixed_members, members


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

    def uses(self, name: str) -> list[tuple[str, str]]:
        """List the inputs that take this set, each as an analysis's key and the input's name."""
        return [
            (key, setting)
            for key in self._analyses
            for setting, link in self._links(key).items()
            if name in link.names
        ]

    def upstream(self, key: str) -> list[str]:
        """List the analyses whose live sets this one uses, directly or through others."""
        found = {key}
        for other, used in reversed(self._dependencies({}).items()):
            if other in found:
                found |= used
        return [other for other in self._analyses if other in found - {key}]

    def remove(self, name: str) -> None:
        """Remove a set, and take it out of the inputs that use it."""
        for key, setting in self.uses(name):
            self.withdraw(name, key, setting)
        del self.definitions[name]
        self._notify()

    def withdraw(self, name: str, key: str, setting: str) -> None:
        """Take a set out of an input, which keeps any other sets that it has."""
        others = [PREFIX + other for other in self._links(key)[setting].names if other != name]
        self._analyses[key].update(**{setting: Link(others) if others else None})

    def hand_over(self, name: str, key: str, setting: str) -> list[str]:
        """Make the set an input of an analysis, and return the inputs that it displaced.

        An input that takes many sets keeps those that it has. Lists that it was given directly
        become fixed sets, so that they can stay beside the new one.
        """
        analysis = self._analyses[key]
        declared, earlier = analysis.declared[setting], analysis.setting(setting)
        self._dependencies({key: {setting: Link(PREFIX + name)}})  # refuses a circle
        kept = []
        if declared.takes == SETS_OF_GENES:
            if isinstance(earlier, Link):
                kept = earlier.names
            else:
                lists = _gene_lists(declared, earlier)
                kept = [self._adopt(*named_genes) for named_genes in lists.items()]
            link = Link([PREFIX + each for each in dict.fromkeys([*kept, name])])
        else:
            link = Link(PREFIX + name)
        displaced = replace_inputs(analysis, **{setting: link})
        if earlier is not None and not kept and getattr(earlier, "names", None) != [name]:
            displaced.append(setting)
        return displaced

    def _adopt(self, name: str, genes: Iterable[str]) -> str:
        """Add a list as a fixed set, and return its name, which is numbered if it is taken."""
        definition = Definition(fixed=tuple(dict.fromkeys(genes)))
        names = chain([name], (f"{name} {number}" for number in count(2)))
        name = next(each for each in names if self.definitions.get(each, definition) == definition)
        self.restore(name, definition)
        return name

    def restore(self, name: str, definition: Definition) -> None:
        """Add a set whose name may be any text, as in a project file, but must not be taken."""
        if self.definitions.setdefault(name, definition) != definition:
            raise InputError(f"There is another set called '{name}' now. Remove that one first.")
        self._notify()

    def files(self, keys: Iterable[str]) -> dict[str, str]:
        """Return the text of the sets that a run of these analyses writes, by file name.

        They are the fixed sets, and the live sets of these analyses and of those that they use.
        """
        origins = {None, *(origin for key in keys for origin in (key, *self.upstream(key)))}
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
            return partial(fixed_members, definition)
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


def _gene_lists(declared: Input, source: Source | None) -> Mapping[str, list[str]]:
    """Return the named lists of genes that an input consists of.

    Files of groups give none, since they may hold tests whose cut-offs can still move.
    """
    if source is not None and isinstance(source.value, Mapping):
        return source.value
    if source is None or isinstance(declared, FilesInput):
        return {}
    return {source.short_name: read_names(source)}
