"""This module goes through the chromosomes of a genome, which is FASTA or 2bit."""

import os
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

from ..source import Source
from .fasta import fasta_records

_TWO_BIT = (b"\x43\x27\x41\x1a", b"\x1a\x41\x27\x43")  # in either byte order
_DAMAGED = "the 2bit file is truncated or damaged."


class _TwoBitChromosome:
    """A _TwoBitChromosome can be sliced like a text, and reads only what is asked for."""

    def __init__(self, genome: Source, bases: Any) -> None:
        self._genome, self._bases = genome, bases

    def __len__(self) -> int:
        return len(self._bases)

    def __getitem__(self, part: slice) -> str:
        try:
            return str(self._bases[part])
        except (ValueError, RuntimeError) as error:
            raise self._genome.error(_DAMAGED) from error


type Chromosome = str | _TwoBitChromosome


def chromosomes(genome: Source) -> Iterator[tuple[str, Chromosome]]:
    """Yield each chromosome's name and bases. Those of one are good until the next is asked for."""
    if genome.path is None or not is_two_bit(genome):
        for _line, name, bases in fasta_records(genome, genome.blocks()):
            yield name, bases
        return
    from Bio.SeqIO.TwoBitIO import TwoBitIterator

    with genome.path.open("rb") as file:
        try:
            _check_records(file)
            records = list(TwoBitIterator(file))
        except (ValueError, OSError, struct.error, MemoryError) as error:
            raise genome.error(f"{_DAMAGED} If it is packed with gzip, unpack it.") from error
        for record in records:
            yield str(record.id), _TwoBitChromosome(genome, record.seq)


def _check_records(file: BinaryIO) -> None:
    """Raise a ValueError unless a 2bit file holds all that its index states, and rewind it.

    Biopython would make room for any stated count, and again for each name that points to it.
    """
    order = "<" if file.read(4) == _TWO_BIT[0] else ">"

    def number(kind: str = "I") -> int:
        return struct.unpack(order + kind, file.read(struct.calcsize(kind)))[0]

    _version, n_records, _reserved = number(), number(), number()
    offsets = []
    for _ in range(n_records):
        file.seek(number("B"), os.SEEK_CUR)  # past the name
        offsets.append(number())
    end = file.tell()
    for offset in sorted(offsets):
        if offset < end:
            raise ValueError("Two records overlap.")
        file.seek(offset)
        n_bases = number()
        for _blocks in ("of N", "masked"):
            file.seek(8 * number(), os.SEEK_CUR)
        end = file.tell() + 4 + (n_bases + 3) // 4
    if end > file.seek(0, os.SEEK_END):
        raise ValueError("The last record is cut short.")
    file.seek(0)


def is_two_bit(genome: Source) -> bool:
    return genome.path is not None and genome.head() in _TWO_BIT
