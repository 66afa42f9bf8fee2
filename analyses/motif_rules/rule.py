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
# A strand is the gene's own or the other. Or it goes by the rule, which may then be read along
# either strand of the sequence.
PLUS, MINUS, FORWARD, REVERSE = "+", "-", "fwd", "rev"
STRANDS = (PLUS, MINUS, FORWARD, REVERSE)
_EXAMPLE = "pha-4[0:200] > cnd-1 -> ASE"


@dataclass(frozen=True)
class Condition:
    """A Condition asks for a site of a motif, anywhere or in a window, on any strand or one."""

    motif: str
    window: Window | None = None
    strand: str | None = None

    def __str__(self) -> str:
        return quote(self.motif) + _bracket(self.window, self.strand)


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
    def is_ordered(self) -> bool:
        return any(link.ordered for link in self.links)

    @property
    def reads_either_way(self) -> bool:
        """Tell whether its strands, and with them its order, go by the rule and not by the gene."""
        return any(condition.strand in (FORWARD, REVERSE) for condition in self.conditions)

    @property
    def is_arranged(self) -> bool:
        """Tell whether it has a gap or a strand."""
        has_strand = any(condition.strand for condition in self.conditions)
        return has_strand or any(link.gap for link in self.links)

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
        """Return the rule without its windows and gaps."""
        conditions = tuple(replace(condition, window=None) for condition in self.conditions)
        return Rule(conditions, tuple(Link(link.ordered) for link in self.links), self.cell_type)

    def unarranged(self) -> "Rule":
        """Return the rule without its gaps, strands and order."""
        conditions = tuple(replace(condition, strand=None) for condition in self.conditions)
        return Rule(conditions, (Link(),) * len(self.links), self.cell_type)

    def with_strand(self, position: int, strand: str | None) -> "Rule":
        condition = replace(self.conditions[position], strand=strand)
        return replace(self, conditions=_put(self.conditions, position, condition))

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
        """Tell whether it has the form of a plain mined rule: no range or strand, one link."""
        return not self.bounds and not self.is_arranged and len(list(groupby(self.links))) <= 1


def parse_rule(library: Library, study: Study, text: str) -> Rule:
    """Read a rule's text, and check its motifs and its cell type against the study."""
    names, signs, consequent = split_rule(text, _EXAMPLE)
    _check_size(len(names))
    conditions = tuple(_condition(library, name) for name in names)
    links = tuple(Link(sign.text == ">", _range(sign.bracket)) for sign in signs)
    if consequent.bracket is not None:
        raise InputError("A cell type takes no window. If brackets are part of its name, quote it.")
    cell_type = None
    if consequent.text != EVERY or consequent.is_quoted:
        cell_type = study.cell_types[study.column(consequent.text)]
    rule = Rule(conditions, links, cell_type)
    if study.are_peaks:
        return _for_peaks(rule)
    if rule.reads_either_way and any(each.strand in (PLUS, MINUS) for each in conditions):
        raise InputError(
            "Give strands either by the gene, as + and -, or by each other, as fwd and rev."
        )
    return rule


def _for_peaks(rule: Rule) -> Rule:
    """A peak has no direction, so strands go by the rule, and an order by its first motif."""
    by_rule = {PLUS: FORWARD, MINUS: REVERSE}
    for position, condition in enumerate(rule.conditions):
        if condition.strand in by_rule:
            rule = rule.with_strand(position, by_rule[condition.strand])
    if rule.is_ordered and not rule.reads_either_way:
        return rule.with_strand([link.ordered for link in rule.links].index(True), FORWARD)
    return rule


def _condition(library: Library, word: Word) -> Condition:
    """Read a motif with its bracket, which holds a strand, a window, or both with a comma."""
    strand, window = None, word.bracket
    first, comma, rest = (word.bracket or "").partition(",")
    if first.strip() in STRANDS:
        strand, window = first.strip(), rest if comma else None
    return Condition(library.label(word.text), _range(window), strand)


def _range(text: str | None) -> Window | None:
    if text is None:
        return None
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*:\s*([0-9]{1,9})\s*", text)
    if match is None or int(match[1]) > int(match[2]):
        raise InputError(
            f"'[{text}]' is no range. Write two whole numbers, the smaller first: [0:200]. A"
            " motif's strand goes before them: [+] or [+,0:200]."
        )
    return int(match[1]), int(match[2])


def _check_size(motifs: int) -> None:
    if motifs > MAX_TYPED_MOTIFS:
        raise InputError(f"A rule may have up to {MAX_TYPED_MOTIFS} motifs, not {motifs}.")


def _bracket(limits: Window | None, strand: str | None = None) -> str:
    parts = [strand] if strand else []
    if limits is not None:
        parts.append(f"{limits[0]}:{limits[1]}")
    return f"[{','.join(parts)}]" if parts else ""


def _put(items: tuple, position: int, item: object) -> tuple:
    return (*items[:position], item, *items[position + 1 :])
