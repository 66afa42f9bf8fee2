"""This module defines a motif rule as a value, with its text and the edits that refine it."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from itertools import groupby

from ...data.errors import InputError
from ...data.motifs.sites import MAX_DISTANCE
from ..rules.text import EVERY, Word, quote, split_rule
from .library import Library
from .site_index import Window
from .study import Study

MAX_TYPED_MOTIFS = 6
ANYWHERE = (0, MAX_DISTANCE)
_EXAMPLE = "pha-4[0:200] > cnd-1 -> ASE"


@dataclass(frozen=True)
class Condition:
    """A Condition asks for a site of a motif, anywhere or in a window."""

    motif: str
    window: Window | None = None

    def __str__(self) -> str:
        return quote(self.motif) + _bracket(self.window)


@dataclass(frozen=True)
class Link:
    """A Link puts a condition farther from the SoT than the next, or `gap` bases from it."""

    ordered: bool = False
    gap: Window | None = None

    def __str__(self) -> str:
        return f" {'>' if self.ordered else '&'}{_bracket(self.gap)} "


@dataclass(frozen=True)
class Bound:
    """A Bound names one of a rule's ranges: the window of a condition, or the gap of a link."""

    position: int
    is_gap: bool = False


@dataclass(frozen=True)
class Rule:
    """A Rule says that genes with some sites in their promoters are expressed in a cell type."""

    conditions: tuple[Condition, ...]
    links: tuple[Link, ...]
    cell_type: str | None  # None stands for each one in turn

    def __str__(self) -> str:
        return f"{self.antecedent} -> {self.consequent}"

    @property
    def antecedent(self) -> str:
        links = ("", *self.links)
        return "".join(f"{link}{each}" for link, each in zip(links, self.conditions, strict=True))

    @property
    def consequent(self) -> str:
        return EVERY if self.cell_type is None else quote(self.cell_type)

    @property
    def motifs(self) -> list[str]:
        return [condition.motif for condition in self.conditions]

    @property
    def kind(self) -> tuple[int, bool]:
        """Return the number of motifs, and whether any of them are in order."""
        return len(self.conditions), any(link.ordered for link in self.links)

    @property
    def bounds(self) -> list[Bound]:
        """Return the windows and gaps that are set."""
        windows = [Bound(i) for i, each in enumerate(self.conditions) if each.window]
        return windows + [Bound(i, True) for i, link in enumerate(self.links) if link.gap]

    @property
    def identity(self) -> Hashable:
        """Return a value that is the same whatever the order of the motifs around a plain `&`."""
        chains = [[str(self.conditions[0])]]
        for link, condition in zip(self.links, self.conditions[1:], strict=True):
            if link == Link():
                chains.append([str(condition)])
            else:
                chains[-1] += [str(link), str(condition)]
        either_way = [min(c, c[::-1]) if all("&" in s for s in c[1::2]) else c for c in chains]
        return tuple(sorted(map(tuple, either_way))), self.cell_type

    def range_of(self, bound: Bound) -> Window | None:
        if bound.is_gap:
            return self.links[bound.position].gap
        return self.conditions[bound.position].window

    def with_range(self, bound: Bound, limits: Window | None) -> "Rule":
        i = bound.position
        if bound.is_gap:
            return replace(self, links=_put(self.links, i, replace(self.links[i], gap=limits)))
        condition = replace(self.conditions[i], window=limits)
        return replace(self, conditions=_put(self.conditions, i, condition))

    def unbounded(self) -> "Rule":
        conditions = tuple(map(Condition, self.motifs))
        return Rule(conditions, tuple(Link(link.ordered) for link in self.links), self.cell_type)

    def against(self, cell_type: str | None) -> "Rule":
        return replace(self, cell_type=cell_type)

    def with_order(self, link: int, ordered: bool) -> "Rule":
        return replace(
            self, links=_put(self.links, link, replace(self.links[link], ordered=ordered))
        )

    def swapped(self, link: int) -> "Rule":
        """Return the rule with the conditions on the two sides of this link exchanged."""
        pair = self.conditions[link : link + 2][::-1]
        return replace(self, conditions=self.conditions[:link] + pair + self.conditions[link + 2 :])

    def with_motif(self, motif: str) -> "Rule":
        _check_size(len(self.conditions) + 1)
        return Rule((*self.conditions, Condition(motif)), (*self.links, Link()), self.cell_type)

    def without(self, position: int) -> "Rule":
        """Remove a condition. Its neighbours stay in order if it lay in order between them."""
        around = self.links[max(position - 1, 0) : position + 1]
        bridge = (Link(all(link.ordered for link in around)),) if len(around) == 2 else ()
        links = self.links[: max(position - 1, 0)] + bridge + self.links[position + 1 :]
        conditions = self.conditions[:position] + self.conditions[position + 1 :]
        return Rule(conditions, links, self.cell_type)

    def is_minable(self) -> bool:
        """Tell whether it has the form of a mined rule: no ranges, and one kind of link."""
        return not self.bounds and len(list(groupby(self.links))) <= 1


def parse_rule(library: Library, study: Study, text: str) -> Rule:
    """Read a rule's text, and check its motifs and its cell type against the study."""
    names, signs, consequent = split_rule(text, _EXAMPLE)
    _check_size(len(names))
    conditions = tuple(Condition(library.label(name.text), _range(name)) for name in names)
    links = tuple(Link(sign.text == ">", _range(sign)) for sign in signs)
    if consequent.bracket is not None:
        raise InputError("A cell type takes no window. If brackets are part of its name, quote it.")
    if consequent.text == EVERY and not consequent.is_quoted:
        return Rule(conditions, links, None)
    return Rule(conditions, links, study.cell_types[study.column(consequent.text)])


def _range(word: Word) -> Window | None:
    if word.bracket is None:
        return None
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*:\s*([0-9]{1,9})\s*", word.bracket)
    if match is None or int(match[1]) > int(match[2]):
        raise InputError(
            f"'[{word.bracket}]' is no range. Write two whole numbers, the smaller first: [0:200]."
        )
    return int(match[1]), int(match[2])


def _check_size(motifs: int) -> None:
    if motifs > MAX_TYPED_MOTIFS:
        raise InputError(f"A rule may have up to {MAX_TYPED_MOTIFS} motifs, not {motifs}.")


def _bracket(limits: Window | None) -> str:
    return "" if limits is None else f"[{limits[0]}:{limits[1]}]"


def _put(items: tuple, position: int, item: object) -> tuple:
    return (*items[:position], item, *items[position + 1 :])
