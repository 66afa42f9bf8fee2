"""This module leaves the duplicates out of a BED file of reads."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from ..cache import cached_json
from ..intervals.reader import Block, interval_blocks
from ..source import Source

_MOST_AT_A_PLACE = 2  # one for each strand, which a track's rows need not give


def count_duplicates(source: Source) -> int:
    """Count the rows that `unique_reads` leaves out, which is none if the rows have values."""

    def count() -> int:
        blocks = interval_blocks(source)
        first = next(blocks)
        if first.table is None or "value" in first.table.roles:
            return 0
        return sum(n_dropped for _, n_dropped in _by_chromosome(chain([first], blocks)))

    return cached_json(("duplicates", source.checksum), count)


def unique_reads(source: Source) -> Iterator[Block]:
    """Yield each chromosome's reads, without those that repeat a start and an end too often."""
    return (block for block, _ in _by_chromosome(interval_blocks(source)))


def _by_chromosome(blocks: Iterator[Block]) -> Iterator[tuple[Block, int]]:
    """Yield each chromosome's unique reads, and the number of the others. Any order will do."""
    parts: dict[str, list[np.ndarray]] = {}
    for block in blocks:
        places = np.array([block.start, block.end])[:, np.argsort(block.chrom, kind="stable")]
        bounds = np.cumsum(np.bincount(block.chrom, minlength=len(block.chroms)))[:-1]
        for name, own in zip(block.chroms, np.split(places, bounds, axis=1), strict=True):
            parts.setdefault(name, []).append(own)
    for name in list(parts):
        places = np.hstack(parts.pop(name))
        places = places[:, np.lexsort(places[::-1])]
        is_kept = np.ones(places.shape[1], bool)
        later, earlier = places[:, _MOST_AT_A_PLACE:], places[:, :-_MOST_AT_A_PLACE]
        is_kept[_MOST_AT_A_PLACE:] = (later != earlier).any(axis=0)
        start, end = places[:, is_kept]
        block = Block([name], np.zeros(len(start), np.int32), start, end, np.ones(len(start)))
        yield block, int((~is_kept).sum())
