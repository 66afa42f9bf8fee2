"""This module counts the fragments of a BAM file in bins, in one pass and without an index.

It imports little, because worker processes load it.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pysam

from ..errors import InputError, counted
from ..intervals.windows import Windows, chromosome_key
from .bam_header import check_header
from .bam_records import read_batches

MAGIC = b"BAM\1"
_LONGEST_SPAN = (1 << 21) - 1  # that the key of a duplicate has room for
# What can become of a read. The first that applies counts.
_FATES = (
    "unmapped",
    "secondary or supplementary",
    "of low quality",
    "not in a proper pair",
    "second mates",
    "duplicates",
    "fragments",
)
_MATE, _DUPLICATE, _FRAGMENT = range(len(_FATES) - 3, len(_FATES))


class Bam(NamedTuple):
    """A Bam holds a file's path, and the display name that messages use for it."""

    path: Path
    name: str


class ReadRules(NamedTuple):
    """ReadRules say which reads count, and how long a fragment is if only one end was read."""

    min_mapq: int = 10
    keep_duplicates: bool = False
    fragment_length: int = 200


@contextmanager
def _open_bam(bam: Bam) -> Iterator[pysam.AlignmentFile]:
    """Open a BAM file, and report any failure as damage to the file."""
    pysam.set_verbosity(0)  # or htslib writes to the terminal, also about an index that is old
    try:
        check_header(bam.path, bam.name)
        with pysam.AlignmentFile(str(bam.path), "rb", check_sq=False) as file:
            yield file
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"{bam.name}: the BAM file is truncated or damaged.") from error


def header_sizes(bam: Bam) -> dict[str, int]:
    """Return the size of each chromosome that the header names."""
    with _open_bam(bam) as file:
        sizes = dict(zip(file.references, file.lengths, strict=True))
    if not sizes:
        raise InputError(f"{bam.name}: names no chromosome, so its reads have not been aligned.")
    return sizes


def fragment_density(
    bam: Bam, layouts: Sequence[Windows], rules: ReadRules
) -> tuple[list[np.ndarray], str]:
    """Return for each layout of bins the fragments per kb, and a notice with the counts.

    A fragment counts at its midpoint. The layouts must have the same chromosomes.
    """
    counts = [np.zeros(windows.first[-1], np.uint32) for windows in layouts]
    tally = np.zeros(len(_FATES), np.int64)
    with _open_bam(bam) as file:
        origins = layouts[0].origins
        origin = np.array([origins.get(chromosome_key(name), -1) for name in file.references])
        is_sorted = file.header.to_dict().get("HD", {}).get("SO") == "coordinate"
        for fates, chrom, midpoint in _fragments(file, rules, is_sorted):
            tally += np.bincount(fates, minlength=len(_FATES))
            places = np.sort((origin[chrom] + midpoint)[origin[chrom] >= 0])
            for windows, own in zip(layouts, counts, strict=True):
                np.add.at(own, windows.bins_at(places), np.uint32(1))
    notice = _describe(bam, tally)
    if not tally[_FRAGMENT]:
        raise InputError(notice)
    if not is_sorted and not rules.keep_duplicates:
        notice += " It is not sorted by position, so only flagged duplicates are found."
    return list(map(_per_kb, counts, layouts)), notice


def _per_kb(counts: np.ndarray, windows: Windows) -> np.ndarray:
    density = windows.widths()  # worked on in place, since a genome can have very many bins
    np.maximum(density, 1, out=density)
    np.divide(1000, density, out=density)
    return np.multiply(density, counts, out=density)


def _fragments(
    file: pysam.AlignmentFile, rules: ReadRules, is_sorted: bool
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Yield for each batch the fate of every read, and each fragment's chromosome and midpoint."""
    sizes = np.array(file.lengths, np.int64)
    offsets = np.cumsum(sizes) - sizes
    carried = np.empty(0, np.int64)  # the keys at the last position of the batch before
    for flag, quality, chrom, start, end, length in read_batches(file):
        is_paired = flag & pysam.FPAIRED > 0
        is_reverse = flag & pysam.FREVERSE > 0
        reasons = [
            (flag & pysam.FUNMAP > 0) | (chrom < 0),
            flag & (pysam.FSECONDARY | pysam.FSUPPLEMENTARY) > 0,
            (flag & pysam.FQCFAIL > 0) | (quality < rules.min_mapq),
            is_paired & ((flag & pysam.FPROPER_PAIR == 0) | (length == 0)),
            is_paired & (length < 0),
            (flag & pysam.FDUP > 0) & (not rules.keep_duplicates),
        ]
        fates = np.select(reasons, range(len(reasons)), _FRAGMENT)
        rows = np.flatnonzero(fates == _FRAGMENT)
        if is_sorted and not rules.keep_duplicates and len(rows):
            span = np.where(is_paired, length, np.where(is_reverse, end - start, 0))[rows]
            place = offsets[chrom[rows]] + start[rows]
            keys = place << 22 | np.clip(span, 0, _LONGEST_SPAN) << 1 | is_reverse[rows]
            distinct, first = np.unique(np.append(carried, keys), return_index=True)
            fates[rows] = _DUPLICATE
            rows = rows[first[first >= len(carried)] - len(carried)]
            fates[rows] = _FRAGMENT
            carried = distinct[distinct >> 22 == place[-1]]
        half = rules.fragment_length // 2
        from_one_end = np.where(is_reverse, end - half, start + half)
        midpoint = np.where(is_paired, start + length // 2, from_one_end)[rows]
        yield fates, chrom[rows], np.clip(midpoint, 0, sizes[chrom[rows]] - 1)


def _describe(bam: Bam, tally: np.ndarray) -> str:
    """Say how many fragments were counted, and which reads were left out."""
    left_out = [
        f"{count:,} {_FATES[fate]}"
        for fate, count in enumerate(tally.tolist())
        if count and fate not in (_MATE, _FRAGMENT)
    ]
    reads = counted(int(tally.sum()), "read")
    text = f"{bam.name}: {counted(int(tally[_FRAGMENT]), 'fragment')} from {reads}."
    return f"{text} Left out: {', '.join(left_out)}." if left_out else text
