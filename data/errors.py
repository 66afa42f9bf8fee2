"""This module defines the one error that users see, and the phrases that its messages share."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice


class InputError(ValueError):
    """An InputError reports a fault in a file or a setting: where, why and what to change."""


def examples(names: Iterable[object], most: int = 3) -> str:
    """Join the first few names for a message, and end with "…" if there are more."""
    shown = [str(name) for name in islice(names, most + 1)]
    if len(shown) > most:
        shown[most] = "…"
    return ", ".join(shown)


def counted(count: int, noun: str) -> str:
    """Return the count with its noun in the right number, as in '1 gene' or '2,955 genes'."""
    plural = "loci" if noun == "locus" else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """Return an error for a name that is not among `known`, which suggests the nearest one."""
    by_folded = {other.casefold(): other for other in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    if nearest:
        hint = f"Did you mean '{by_folded[nearest[0]]}'?"
    else:
        hint = f"There are: {examples(by_folded.values(), 8)}"
    return InputError(f"There is no {kind} '{name}'. {hint}")
