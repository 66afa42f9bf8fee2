"""This module makes a study of peaks: it sets their width, and gives a lone group a background."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...data.errors import InputError
from ...data.sequences.fasta import UNKNOWN, Promoters
from ...data.sequences.peaks import Peaks, read_peaks
from ...data.source import Source
from ..core.work import child_generator
from ..numerics.kernels import kernel
from .study import PEAK_WORDS, Study

DEFAULT_WIDTH = 500
SHUFFLES_PER_PEAK = 2
_WIDTH_STEP = 1000
# Bases are shuffled within blocks of this length. A simple repeat then stays a repeat, and a site
# of a motif is still broken up.
_BLOCK = 25
_CONTROLS = {"shuffles": "shuffles", "genome": "control regions"}
_ONLY_SHUFFLES = (
    "These sequences are compared with shuffles of themselves, so a motif that is common all over"
    " the genome can be a finding too. To rule that out, add 'background_peaks'."
)


def width_to_cut(peak_width: int | None) -> int:
    """Round the width up, so that its slider seldom has to read the genome again."""
    return -(-(peak_width or DEFAULT_WIDTH) // _WIDTH_STEP) * _WIDTH_STEP


def load_peaks(
    peaks: Source | None, background: Source | None, genome: Source | None, width: int
) -> Peaks | None:
    if peaks is None:
        if background is not None:
            raise InputError("'background_peaks' is compared with 'peaks', which is not set.")
        return None
    return read_peaks(peaks, background, genome, width)


def shuffle_seed(peaks: Peaks | None, seed: int) -> int | None:
    """Return the seed if the background is made of shuffles. Otherwise it changes no sequence."""
    return seed if peaks is not None and peaks.background == "shuffles" else None


def prepare_peaks(peaks: Peaks | None, width: int | None, seed: int | None) -> Peaks | None:
    """Trim the peaks around their centres, and with a `seed`, add shuffles of each."""
    if peaks is None:
        return None
    if width is None and peaks.sequences.loci is not None:
        width = DEFAULT_WIDTH
    sequences, groups = peaks.sequences.cut_to(width), peaks.groups
    if seed is not None:
        sequences = _with_shuffles(sequences, seed)
        groups = groups.reindex(sequences.genes, fill_value=False)
    return replace(peaks, sequences=sequences, groups=groups)


def study_of_peaks(peaks: Peaks) -> Study:
    """Make each group of peaks a consequent."""
    members = peaks.groups.to_numpy(bool)
    for name in peaks.groups.columns[members.all(axis=0)]:
        raise InputError(
            f"Every peak is in '{name}', so there is nothing to compare it with. Give that file"
            " alone, or add 'background_peaks'."
        )
    return Study(
        genes=peaks.sequences.genes,
        cell_types=list(peaks.groups.columns),
        expressed=members,
        mined=np.arange(members.shape[1]),
        breadth=members.sum(axis=1),
        notices=(_ONLY_SHUFFLES,) if peaks.background == "shuffles" else (),
        peak_widths=peaks.sequences.lengths,
        background=_describe_background(peaks),
        words=PEAK_WORDS,
        has_ungrouped_background=True,
        controls=_CONTROLS.get(peaks.background, ""),
    )


def _describe_background(peaks: Peaks) -> str:
    """Say what each group of peaks is compared with."""
    if peaks.background == "shuffles":
        return f"{SHUFFLES_PER_PEAK} shuffles of each peak, which keep its dinucleotides"
    if peaks.background == "genome":
        return "other places in the genome with the same GC content"
    if peaks.background == "other groups":
        return "the peaks of the other files"
    if peaks.groups.shape[1] == 1:
        return "the background peaks"
    return "the peaks of the other files, and the background peaks"


def _with_shuffles(peaks: Promoters, seed: int) -> Promoters:
    random = child_generator(seed, "dinucleotides")
    copies = range(1, SHUFFLES_PER_PEAK + 1)
    codes = [
        peaks.codes,
        *(shuffle_dinucleotides(peaks.codes, peaks.offsets, random) for _ in copies),
    ]
    starts = [peaks.offsets[1:] + copy * len(peaks.codes) for copy in copies]
    genes = peaks.genes.append([peaks.genes + f" (shuffle {copy})" for copy in copies])
    loci = None if peaks.loci is None else peaks.loci.reindex(pd.RangeIndex(len(genes)))
    offsets = np.concatenate([peaks.offsets, *starts])
    return replace(peaks, genes=genes, codes=np.concatenate(codes), offsets=offsets, loci=loci)


def shuffle_dinucleotides(
    codes: np.ndarray, offsets: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Shuffle each sequence so that each block keeps its dinucleotides. Unknown bases stay put."""
    shuffled = codes.copy()
    # Each sequence ends with an unknown base, so the stretches between those never span two.
    ends = np.flatnonzero(codes == UNKNOWN)
    starts = np.append(offsets[0], ends[:-1] + 1)
    # A block's first and last base do not move, so the next block can begin with the last.
    n_blocks = np.maximum(-((starts + 1 - ends) // (_BLOCK - 1)), 0)
    number = np.arange(n_blocks.sum()) - np.repeat(np.cumsum(n_blocks) - n_blocks, n_blocks)
    starts = np.repeat(starts, n_blocks) + number * (_BLOCK - 1)
    ends = np.minimum(starts + _BLOCK, np.repeat(ends, n_blocks))
    is_long = ends - starts > 3
    _shuffle_stretches(shuffled, starts[is_long], ends[is_long], int(random.integers(1 << 32)))
    return shuffled


@kernel
def _shuffle_stretches(codes: np.ndarray, starts: np.ndarray, ends: np.ndarray, seed: int) -> None:
    """Draw a uniform Euler path through each stretch's dinucleotides (Kandel et al. 1996).

    The last step from each base must lie on a tree that leads to the final base. Wilson's
    loop-erased walk draws that tree, and the other steps are taken in random order.
    """
    np.random.seed(seed)  # numba keeps a generator for each thread
    left, last_step = np.empty((4, 4), np.int64), np.empty(4, np.int64)
    is_in_tree = np.empty(4, np.bool_)
    for stretch in range(len(starts)):
        bases = codes[starts[stretch] : ends[stretch]]
        left[:] = 0
        for i in range(len(bases) - 1):
            left[bases[i], bases[i + 1]] += 1
        last_step[:] = -1
        for base in range(4):
            is_in_tree[base] = base == bases[-1] or left[base].sum() == 0
        for first in range(4):
            base = first
            while not is_in_tree[base]:
                last_step[base] = _draw(left[base])
                base = last_step[base]
            base = first
            while not is_in_tree[base]:
                is_in_tree[base] = True
                left[base, last_step[base]] -= 1
                base = last_step[base]
        for i in range(1, len(bases)):
            base = bases[i - 1]
            following = _draw(left[base])
            if following < 0:
                following = last_step[base]
            else:
                left[base, following] -= 1
            bases[i] = following


@kernel(inline="always")
def _draw(counts: np.ndarray) -> int:
    """Draw one of four bases in proportion to its count, or return -1 if all counts are 0."""
    total = counts[0] + counts[1] + counts[2] + counts[3]
    if total == 0:
        return -1
    drawn = int(np.random.random() * total)
    return (drawn >= counts[0]) + (drawn >= counts[0] + counts[1]) + (drawn >= total - counts[3])
