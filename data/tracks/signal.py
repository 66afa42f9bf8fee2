"""This module has the one operation on a track: its mean per base over windows.

Uncovered bases count as 0, except in a table of methylation.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..cache import cached_json
from ..intervals.bed_layout import METHYLATION_PROGRAMS
from ..intervals.reader import Block, interval_blocks
from ..intervals.windows import Windows, chromosome_key
from ..source import Source
from . import bam
from .bigwig import MAGIC, NO_SIGNAL, BigWig, bigwig_means, chromosome_sizes
from .duplicates import unique_reads

_BIG_BED = b"\xeb\xf2\x89\x87"


class Extent(NamedTuple):
    """An Extent holds a file's stated chromosome sizes, or how far a text track reaches."""

    ends: Mapping[str, int]
    is_exact: bool
    is_bam: bool = False


def is_bam(source: Source) -> bool:
    return source.head() == bam.MAGIC


def is_bigwig(source: Source) -> bool:
    """Tell whether a file is bigWig. CRAM and bigBed raise, saying how to convert them."""
    head = source.head()
    if head.startswith(b"CRAM"):
        stem = source.short_name.rpartition(".")[0]
        raise source.error(
            f"is a CRAM file. Make a BAM of it: samtools view -b -o {stem}.bam {source.short_name}"
        )
    if head.startswith(_BIG_BED):
        raise source.error("is a bigBed file. Make a BED of it with UCSC's bigBedToBed.")
    return head.startswith(MAGIC)


def extent(source: Source) -> Extent:
    """Return how far a track reaches on each chromosome. Raise if it is 0 everywhere."""
    if is_bigwig(source) and source.path:
        return Extent(chromosome_sizes(BigWig(source.path, source.name)), is_exact=True)
    if is_bam(source) and source.path:
        sizes = bam.header_sizes(bam.Bam(source.path, source.name))
        return Extent(sizes, is_exact=True, is_bam=True)

    def measure() -> dict[str, int]:
        ends: dict[str, int] = {}
        has_width = has_signal = False
        for block in interval_blocks(source):
            is_wide = block.end > block.start
            has_width |= is_wide.any()
            has_signal |= block.value[is_wide].any()
            largest = np.zeros(len(block.chroms), np.int64)
            np.maximum.at(largest, block.chrom, block.end)
            for name, end in zip(block.chroms, largest.tolist(), strict=True):
                ends[name] = max(end, ends.get(name, 0))
        if not has_width:
            raise source.error(
                f"{NO_SIGNAL} Each row ends where it starts, as in Bismark's coverage files, which"
                " count from 1. Give a bedGraph."
            )
        if not has_signal:
            raise source.error(NO_SIGNAL)
        return ends

    return Extent(cached_json(("extent", source.checksum), measure), is_exact=False)


def track_means(source: Source, windows: Windows) -> np.ndarray:
    """Return the track's mean in each bin.

    A bin outside its chromosome has a number too; `Windows.bins` tells which those are.
    """
    if is_bigwig(source) and source.path:
        return bigwig_means(BigWig(source.path, source.name), windows)
    if is_bam(source) and source.path:
        file = bam.Bam(source.path, source.name)
        (density,), _ = bam.fragment_density(file, [windows], bam.ReadRules())
        return density
    blocks = interval_blocks(source)
    first = next(blocks)
    means = _means_per_base(chain([first], blocks), windows)
    if first.table and first.table.program in METHYLATION_PROGRAMS:
        return _means_per_cytosine(source, windows, means)
    return means


def unique_read_means(source: Source, windows: Windows) -> np.ndarray:
    """Return the mean depth in each bin of a BED file of reads, without its duplicates."""
    return _means_per_base(unique_reads(source), windows)


def _means_per_cytosine(source: Source, windows: Windows, per_base: np.ndarray) -> np.ndarray:
    """Average methylation over the measured bases, or else it would follow the density of CpGs.

    A bin with no such base gets the mean of the whole track, since 0 would say unmethylated.
    """
    totals = np.zeros(2)

    def measured_bases() -> Iterator[Block]:
        for block in interval_blocks(source):
            totals[:] += block.value.sum(), len(block.value)
            yield block._replace(value=np.ones(len(block.value)))

    share_measured = _means_per_base(measured_bases(), windows)
    means = np.full_like(per_base, totals[0] / totals[1])
    return np.divide(per_base, share_measured, out=means, where=share_measured > 0)


def _means_per_base(blocks: Iterable[Block], windows: Windows) -> np.ndarray:
    """Integrate the intervals over the segments between the bins' edges, then average by bin."""
    origins = windows.origins
    edges, left_edge, right_edge = windows.segments
    # An interval adds its area directly to the segments in which it starts and ends. Over those
    # between, it raises the level and the depth, which are recorded only where they change.
    area = np.zeros(len(edges))
    level_changes = np.zeros(len(edges))
    depth_changes = np.zeros(len(edges), np.int32)
    for block in blocks:
        chrom_origins = np.array([origins.get(chromosome_key(name), -1) for name in block.chroms])
        origin = chrom_origins[block.chrom]
        kept = (origin >= 0) & (block.value != 0)
        left = (block.start + origin)[kept]
        right = (block.end + origin)[kept]
        value = block.value[kept]
        order = np.argsort(left, kind="stable")  # searching in order is several times quicker
        left, right, value = left[order], right[order], value[order]
        first_segment = edges.searchsorted(left, "right") - 1
        last_segment = edges.searchsorted(right, "right") - 1
        np.add.at(area, first_segment, value * (np.minimum(right, edges[first_segment + 1]) - left))

        crosses_edge = first_segment < last_segment
        first_segment, last_segment = first_segment[crosses_edge], last_segment[crosses_edge]
        right, value = right[crosses_edge], value[crosses_edge]
        np.add.at(area, last_segment, value * (right - edges[last_segment]))
        for segment, sign in ((first_segment + 1, 1), (last_segment, -1)):
            np.add.at(level_changes, segment, sign * value)
            np.add.at(depth_changes, segment, np.int32(sign))
    # Where nothing passes, the level must be 0 exactly and not what rounding left.
    # The arrays are worked on in place, since a genome can have very many bins.
    level = np.cumsum(level_changes, out=level_changes)
    level[np.cumsum(depth_changes, out=depth_changes) == 0] = 0
    level[:-1] *= np.diff(edges)
    area[:-1] += level[:-1]
    integral = level  # up to each edge, and so 0 at the first, before which nothing lies
    np.cumsum(area[:-1], out=integral[1:])
    del area
    means = integral[right_edge]
    means -= integral[left_edge]
    means /= np.maximum(windows.widths(), 1)
    return means.astype(np.float32)
