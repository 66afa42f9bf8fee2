"""This module tells from the sizes of their chromosomes whether files are of one assembly."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..errors import InputError
from ..intervals.windows import chromosome_key

_MAX_OVERHANG = 10_000  # how many bp a text track's reads may run past a chromosome's end


class StatedSize(NamedTuple):
    """A StatedSize holds a chromosome's name and size, as the first file to state them does."""

    chrom: str
    size: int
    file: str


def agreed_sizes(stated: Iterable[tuple[str, Mapping[str, int]]]) -> dict[str, StatedSize]:
    """Collect the sizes that these files state, by chromosome key. Raise if two files disagree."""
    known: dict[str, StatedSize] = {}
    for file, sizes in stated:
        for chrom, size in sizes.items():
            first = known.setdefault(chromosome_key(chrom), StatedSize(chrom, size, file))
            if size != first.size:
                raise _assembly_error(chrom, first, f"has {size:,} in {file}")
    return known


def refuse_overhang(file: str, ends: Mapping[str, int], known: Mapping[str, StatedSize]) -> None:
    """Raise if a text track runs far past the end of a chromosome whose size is known."""
    for chrom, end in ends.items():
        stated = known.get(chromosome_key(chrom))
        if stated is not None and end > stated.size + _MAX_OVERHANG:
            raise _assembly_error(chrom, stated, f"reaches {end:,} in {file}")


def _assembly_error(chrom: str, stated: StatedSize, conflict: str) -> InputError:
    return InputError(
        f"The assemblies differ: {chrom} has {stated.size:,} bp in {stated.file}, but {conflict}."
    )
