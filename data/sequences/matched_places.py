"""This module picks places of a genome that lie outside some peaks, and are like them in GC."""

from collections.abc import Sequence

import numpy as np

PLACES_PER_PEAK = 2
_CANDIDATES_PER_PEAK = 200  # so that there are enough even like CpG islands, which are rare
_GC_CLASSES = 50


def matched_places(bases: str, centres: np.ndarray, spans: np.ndarray, width: int) -> np.ndarray:
    """Return the starts of windows of one chromosome that can be the background of its peaks.

    `spans` has the start and end of each peak. A window is `width` long, has no unknown base, and
    touches neither a peak nor the window around a peak's centre. Where too few have a peak's GC,
    fewer are returned.
    """
    step = width * max(len(bases) // width // (_CANDIDATES_PER_PEAK * len(centres)), 1)
    starts = np.arange(0, len(bases) - width + 1, step)
    firsts = np.sort(np.minimum(spans[:, 0], centres - width // 2))
    ends = np.sort(np.maximum(spans[:, 1], centres + width // 2))
    # As many peaks end before a free window starts as start before it ends.
    starts = starts[firsts.searchsorted(starts + width) == ends.searchsorted(starts, "right")]
    starts = starts[[_is_known(bases[start : start + width]) for start in starts.tolist()]]
    own_classes = _gc_classes(bases, (starts + width // 2).tolist(), width)
    wanted = np.bincount(_gc_classes(bases, centres.tolist(), width)) * PLACES_PER_PEAK
    chosen = [starts[:0]]
    for gc_class in np.flatnonzero(wanted):
        alike = starts[own_classes == gc_class]
        count = min(wanted[gc_class], len(alike))
        # They are spread along the chromosome, so that no one repeat or island gives them all.
        chosen.append(alike[np.linspace(0, len(alike), count, endpoint=False).astype(int)])
    return np.sort(np.concatenate(chosen))


def _is_known(window: str) -> bool:
    return "N" not in window and "n" not in window


def _gc_classes(bases: str, centres: Sequence[int], width: int) -> np.ndarray:
    """Class windows by the GC of their middle half, which is what is tested by default."""
    reach = width // 4
    middles = (bases[max(centre - reach, 0) : centre + reach].upper() for centre in centres)
    counts = np.array([middle.count("G") + middle.count("C") for middle in middles], int)
    return counts * _GC_CLASSES // (2 * reach)
