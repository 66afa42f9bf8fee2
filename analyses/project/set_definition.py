"""This module says what a set holds, and computes its members."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ...data.errors import InputError, counted, unknown_name
from ..core.analysis import Analysis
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


def fixed_members(definition: Definition) -> Members:
    """Return the members of a fixed set."""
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
