"""This module finds the sites of all motifs, on both strands.

A table holds, for each 4-mer at each place in a motif, the deficits of 64 strands of motifs as a
byte each, scaled so that 255 rules a site out. A few vector sums thus rule out nearly every
position for all of them at once. The bytes are rounded down, so no site is lost, and the rest are
scored in full.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from ...data.budget import reserve_memory
from ...data.errors import InputError
from ...data.motifs.sites import Sites
from ...data.sequences.fasta import UNKNOWN, Promoters
from ..core.work import blocks, parallel_map, tracked
from ..numerics.bitsets import lowest_bit
from ..numerics.kernels import WITHOUT_ALLOCATION, kernel
from ..numerics.vectors import aligned_zeros, load, saturating_add, unsaturated
from .scoring import Matrix

MAX_SITES = 40_000_000
_BYTES_PER_SITE = 30  # its columns, and a copy of one of them
_COLUMN_TYPES = (np.int32, np.int32, np.int32, np.int32, np.int8, np.float64)  # those of `Sites`
_STRANDS = 64
_RULED_OUT = 255
_BASES_PER_JOB = 1 << 18
_JOBS_AT_ONCE = 32
_MOST_IN_A_JOB = 16  # sites for each base, which only repeats of a few bases come near


class _Table(NamedTuple):
    """A _Table scores up to `_STRANDS` strands at once: each motif's own, and then its reverse."""

    motifs: np.ndarray
    widths: np.ndarray
    rough: np.ndarray  # block of four positions × 4-mer × strand
    deficits: np.ndarray  # strand × position × base
    first_p: np.ndarray  # by strand, into `p_values`
    p_values: np.ndarray  # of each deficit that makes a site


def scan(promoters: Promoters, matrices: Sequence[Matrix], threshold: float) -> Sites:
    """Find every site with a p below `threshold`, and every best word of a motif."""
    refuse_too_many(len(promoters.codes), matrices, threshold)
    # A table costs as much as its widest motif.
    by_width = np.argsort([len(matrix.deficits) for matrix in matrices], kind="stable")[::-1]
    groups = [
        {motif: matrices[motif] for motif in by_width[rows].tolist()}
        for rows in blocks(len(matrices), _STRANDS // 2)
    ]
    tables = parallel_map(partial(_table, threshold), groups)
    offsets = promoters.offsets
    cuts = offsets.searchsorted(np.arange(0, len(promoters.codes), _BASES_PER_JOB))
    cuts = np.unique(np.append(cuts, len(promoters.genes))).tolist()
    jobs = [
        (a, promoters.codes[offsets[a] : offsets[b]], offsets[a : b + 1] - offsets[a])
        for a, b in pairwise(cuts)
    ]
    columns = [np.empty(0, dtype) for dtype in _COLUMN_TYPES]
    for wave in tracked(blocks(len(jobs), _JOBS_AT_ONCE), "Scanning promoters"):
        found = parallel_map(partial(_sites, tables), jobs[wave])
        n_earlier = len(columns[0])
        n_sites = n_earlier + sum(len(part[0]) for part in found)
        if n_sites > 1.5 * MAX_SITES:
            raise _far_more_than_expected()
        # The columns grow in place, since joining all parts at the end would hold each site twice.
        for column, parts in zip(columns, zip(*found, strict=True), strict=True):
            column.resize(n_sites, refcheck=False)
            np.concatenate(parts, out=column[n_earlier:])
    return Sites(promoters.genes, *columns)


def best_deficits(promoters: Promoters, genes: np.ndarray, matrix: Matrix) -> np.ndarray:
    """Return the deficit of the best site in each of these promoters, or -1 where none fits."""
    both = _by_four_mer(_stacked([matrix, matrix.reverse()]))
    return _best(promoters.codes, promoters.offsets, genes, both, len(matrix.deficits))


def refuse_too_many(n_bases: int, matrices: Sequence[Matrix], threshold: float) -> None:
    """Raise an error if a scan would find too many sites, and name a threshold that would not."""
    rate_of_best = np.array([each.p_values(0)[0] for each in matrices])
    follows_threshold = np.array([not each.is_consensus for each in matrices])

    def n_expected(threshold: float) -> float:
        return (
            2 * n_bases * np.maximum(rate_of_best, np.where(follows_threshold, threshold, 0)).sum()
        )

    if n_expected(threshold) <= MAX_SITES:
        reserve_memory(_BYTES_PER_SITE * n_expected(threshold))
        return
    round_values = [digit * 10.0**power for power in range(-2, -10, -1) for digit in (5, 2, 1)]
    workable = [value for value in round_values if n_expected(value) <= MAX_SITES]
    if workable:
        remedy = f"Set site_p_value to {workable[0]:g}."
    else:
        share = MAX_SITES / n_expected(round_values[-1])
        remedy = f"The shortest motifs alone match too often. Keep {share:.0%} of the sequences."
    raise InputError(
        f"The scan would find about {n_expected(threshold):,.0f} sites; the limit is"
        f" {MAX_SITES:,}. {remedy}"
    )


def _far_more_than_expected() -> InputError:
    return InputError(
        "These sequences have far more sites than chance gives, and too many to hold. Mask their"
        " simple repeats with N, or lower site_p_value."
    )


def _stacked(strands: Sequence[Matrix]) -> np.ndarray:
    """Return strand × position × base, padded with zeros to whole blocks of four positions."""
    widest = max(len(strand.deficits) for strand in strands)
    deficits = np.zeros((len(strands), -(-widest // 4) * 4, 4), np.int32)
    for padded, strand in zip(deficits, strands, strict=True):
        padded[: len(strand.deficits)] = strand.deficits
    return deficits


def _by_four_mer(deficits: np.ndarray) -> np.ndarray:
    """Sum the deficits of each 4-mer in each block, as strand × block × 4-mer."""
    sums = deficits[:, ::4]
    for place in range(1, 4):
        sums = (sums[..., None] + deficits[:, place::4, None]).reshape(*sums.shape[:2], -1)
    return np.ascontiguousarray(sums)


def _table(threshold: float, matrices: dict[int, Matrix]) -> _Table:
    strands, p_values = [], []
    for matrix in matrices.values():
        strands += [matrix, reverse := matrix.reverse()]
        p_values.append(forward := matrix.p_values_below(threshold))
        is_symmetric = np.array_equal(matrix.background, matrix.background[::-1])
        p_values.append(forward if is_symmetric else reverse.p_values_below(threshold))
    deficits, too_much = _stacked(strands), np.array([len(each) for each in p_values])
    scaled = _by_four_mer(deficits).transpose(1, 2, 0) * np.int64(_RULED_OUT)
    scaled = np.where(too_much > 0, scaled // np.maximum(too_much, 1), _RULED_OUT)
    rough = aligned_zeros((*scaled.shape[:2], _STRANDS), np.uint8)
    rough[..., : len(strands)] = np.minimum(scaled, _RULED_OUT)
    rough[..., len(strands) :] = _RULED_OUT
    return _Table(
        np.repeat(np.array(list(matrices), np.int32), 2),
        np.array([len(strand.deficits) for strand in strands], np.int32),
        rough,
        deficits,
        np.append(0, np.cumsum(too_much)),
        np.concatenate(p_values),
    )


def _sites(tables: Sequence[_Table], job: tuple[int, np.ndarray, np.ndarray]) -> list[np.ndarray]:
    """Scan some promoters, and return the columns of `Sites`."""
    first_gene, codes, offsets = job
    words = _four_mers(codes, max(table.deficits.shape[1] for table in tables))
    found, parts = np.empty((4, len(codes) // 32 + 1000), np.int32), []
    room = _MOST_IN_A_JOB * max(len(codes), _BASES_PER_JOB)
    for table in tables:
        while (count := _find(codes, words, offsets, table, found)) > found.shape[1]:
            found = np.empty((4, count), np.int32)
        room -= count
        if room < 0:
            raise _far_more_than_expected()
        gene, strand, start, rank = found[:, :count]
        end, sign = start + table.widths[strand], (1 - 2 * (strand & 1)).astype(np.int8)
        motif, p_value = table.motifs[strand], table.p_values[rank]
        parts.append((gene + first_gene, motif, start.copy(), end, sign, p_value))
    return list(map(np.concatenate, zip(*parts, strict=True)))


@kernel
def _four_mers(codes: np.ndarray, padding: int) -> np.ndarray:
    """Return the 4-mer that starts at each position. An unknown base reads as A."""
    words, word = np.zeros(len(codes) + padding, np.uint8), 0
    for i in range(len(codes) - 1, -1, -1):
        words[i] = word = word >> 2 | (codes[i] & 3) << 6
    return words


@kernel(**WITHOUT_ALLOCATION)
def _find(
    codes: np.ndarray, words: np.ndarray, offsets: np.ndarray, table: _Table, found: np.ndarray
) -> int:
    """Fill `found` with gene, strand, start and place in `p_values`, and count the sites."""
    widths, rough, first_p = table.widths, table.rough, table.first_p
    gene = count = 0
    for first in range(0, len(codes), 4):
        if not _may_have_site(words, rough, first):
            continue
        for at in range(first, min(first + 4, len(codes))):
            total = _rough_deficits(words, rough, at, 0)
            for block in range(1, len(rough)):
                total = saturating_add(total, _rough_deficits(words, rough, at, block))
            possible = unsaturated(total)
            while possible:
                strand = lowest_bit(possible)
                possible &= possible - uint64(1)
                rank = _place_in_p_values(codes, table, strand, at)
                if rank < first_p[strand + 1]:
                    while offsets[gene + 1] <= at:
                        gene += 1
                    if count < found.shape[1]:
                        found[0, count], found[1, count], found[3, count] = gene, strand, rank
                        found[2, count] = offsets[gene + 1] - 1 - at - widths[strand]
                    count += 1
    return count


@kernel(inline="always")
def _rough_deficits(words: np.ndarray, rough: np.ndarray, at: int, block: int) -> Any:
    """Return one block's rough deficit in each strand, for the sites that start at `at`."""
    return load(rough, (256 * block + words[uint64(at + 4 * block)]) * _STRANDS, _STRANDS)


@kernel(inline="always")
def _may_have_site(words: np.ndarray, rough: np.ndarray, at: int) -> bool:
    """Look at four positions together, because the loop costs more than one position's sums."""
    first, second = _rough_deficits(words, rough, at, 0), _rough_deficits(words, rough, at + 1, 0)
    third = _rough_deficits(words, rough, at + 2, 0)
    fourth = _rough_deficits(words, rough, at + 3, 0)
    for block in range(1, len(rough)):
        first = saturating_add(first, _rough_deficits(words, rough, at, block))
        second = saturating_add(second, _rough_deficits(words, rough, at + 1, block))
        third = saturating_add(third, _rough_deficits(words, rough, at + 2, block))
        fourth = saturating_add(fourth, _rough_deficits(words, rough, at + 3, block))
    return unsaturated(first & second & third & fourth) != 0


@kernel(inline="always")
def _place_in_p_values(codes: np.ndarray, table: _Table, strand: int, at: int) -> int:
    """Score a word in full. If it is no site, the place lies past those of the strand."""
    place = table.first_p[strand]
    for position in range(table.widths[strand]):
        base = codes[uint64(at + position)]
        if base == UNKNOWN:  # one ends each promoter
            return table.first_p[strand + 1]
        place += table.deficits[uint64(strand), uint64(position), base]
    return place


@kernel
def _best(
    codes: np.ndarray, offsets: np.ndarray, genes: np.ndarray, lookups: np.ndarray, width: int
) -> np.ndarray:
    best = np.full(len(genes), -1, np.int64)
    for row, gene in enumerate(genes):
        sequence = codes[offsets[gene] : offsets[gene + 1]]
        words, known = _four_mers(sequence, 0), 0
        for last in range(len(sequence)):
            known = 0 if sequence[last] == UNKNOWN else known + 1
            if known >= width:
                forward = reverse = 0
                for block in range(lookups.shape[1]):
                    word = words[last + 1 - width + 4 * block]
                    forward += lookups[0, block, word]
                    reverse += lookups[1, block, word]
                if best[row] < 0 or min(forward, reverse) < best[row]:
                    best[row] = min(forward, reverse)
    return best
