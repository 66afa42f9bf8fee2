"""The one operation on a track: its mean per base over windows, with uncovered bases as 0."""

import json
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..intervals.reader import interval_blocks
from ..intervals.windows import Windows, chromosome_key
from ..source import Source
from . import bigwig
from .cache import cached_array

_BIG_BED = b"\xeb\xf2\x89\x87"


class Extent(NamedTuple):
    """A bigWig's chromosome sizes, or how far a text track reaches on each."""

    ends: Mapping[str, int]
    is_exact: bool


def is_bigwig(source: Source) -> bool:
    head = source.head()
    if head.startswith((b"BAM\1", b"CRAM")):
        stem = source.short_name.rpartition(".")[0]
        raise source.error(
            "holds alignments. Make a bigWig of it first, for example with deepTools:"
            f" bamCoverage -b {source.short_name} -o {stem}.bw"
        )
    if head.startswith(_BIG_BED):
        raise source.error("is a bigBed file. Make a BED of it with UCSC's bigBedToBed.")
    return head.startswith(bigwig.MAGIC)


def extent(source: Source) -> Extent:
    if is_bigwig(source) and source.path:
        return Extent(bigwig.chromosome_sizes(source.path), True)

    def measure() -> np.ndarray:
        ends: dict[str, int] = {}
        for block in interval_blocks(source):
            largest = np.zeros(len(block.chroms), np.int64)
            np.maximum.at(largest, block.chrom, block.end)
            for name, end in zip(block.chroms, largest.tolist(), strict=True):
                ends[name] = max(end, ends.get(name, 0))
        return np.frombuffer(json.dumps(ends).encode(), np.uint8)

    return Extent(json.loads(cached_array(("extent", source.checksum), measure).tobytes()), False)


def track_means(source: Source, windows: Windows) -> np.ndarray:
    """A bin outside its chromosome is 0 here; `Windows.bins` tells which those are."""
    if is_bigwig(source) and source.path:
        return bigwig.bigwig_means(source.path, windows)
    origins, edges, first, last = windows.segments
    # Between two edges: what the intervals that end there add, and the level that passes through.
    area, steps, depth = np.zeros(len(edges)), np.zeros(len(edges)), np.zeros(len(edges), np.int32)
    for block in interval_blocks(source):
        origin = np.array([origins.get(chromosome_key(name), -1) for name in block.chroms])[
            block.chrom
        ]
        kept = (origin >= 0) & (block.value != 0)
        left, right, value = (
            (block.start + origin)[kept],
            (block.end + origin)[kept],
            block.value[kept],
        )
        order = np.argsort(left, kind="stable")  # searching in order is several times quicker
        left, right, value = left[order], right[order], value[order]
        i, j = (edges.searchsorted(at, "right") - 1 for at in (left, right))
        np.add.at(area, i, value * (np.minimum(right, edges[i + 1]) - left))
        i, j, right, value = (column[i < j] for column in (i, j, right, value))
        np.add.at(area, j, value * (right - edges[j]))
        for at, sign in ((i + 1, 1), (j, -1)):
            np.add.at(steps, at, sign * value)
            np.add.at(depth, at, np.int32(sign))
    # Where nothing passes, the level must be 0 exactly and not what rounding left.
    area[:-1] += np.where(np.cumsum(depth) > 0, np.cumsum(steps), 0)[:-1] * np.diff(edges)
    integral = np.append(0, np.cumsum(area))
    return ((integral[last] - integral[first]) / np.maximum(edges[last] - edges[first], 1)).astype(
        np.float32
    )
