"""This module says in which ways two motifs can be spaced, and how a range of gaps is tested.

A pair of sites is at some gap in up to three of the layouts below. A range of gaps in one layout is
tested among the genes that have both motifs.
"""

import math

import numpy as np

from ..numerics.kernels import kernel
from ..numerics.stats import log_binomial_tail
from ..numerics.stratified import count_labels, log_p_stratified
from .adjustment import LEFT_OUT
from .rule import FORWARD, REVERSE, Condition, Link, Rule

MAX_GAP = 50  # a gene's gaps are the bits of one word, so this is at most 63
# Exact gaps, then ever wider ranges, each overlapping the next by about half.
RANGES = np.array(
    [
        (first, min(first + width - 1, MAX_GAP))
        for width, step in ((1, 1), (3, 1), (6, 3), (11, 5), (21, 10), (51, 51))
        for first in range(0, MAX_GAP + 2 - width, step)
    ]
)
# In the first four, the partner lies after or before the anchor as the anchor's own strand reads,
# on that strand or on the other. The last two go by the gene, and do not apply to peaks.
AFTER, AFTER_REVERSED, BEFORE, BEFORE_REVERSED, ANY_WAY, ANCHOR_FARTHER, ANCHOR_NEARER = range(7)
N_LAYOUTS = 7
_SCARCE = 0.25  # the share of the background among the genes with a pair
_CLASSES_PER_DOUBLING = 3
MOST_CLASSES = 126


def count_layouts(is_oriented: bool) -> int:
    return N_LAYOUTS if is_oriented else ANY_WAY + 1


def spaced_rule(anchor: str, partner: str, layout: int, gap_range: int, cell_type: str) -> Rule:
    """Write one of the searched arrangements as a rule."""
    conditions = [Condition(anchor), Condition(partner)]
    if layout < ANY_WAY:
        strand = REVERSE if layout in (AFTER_REVERSED, BEFORE_REVERSED) else FORWARD
        conditions = [Condition(anchor, strand=FORWARD), Condition(partner, strand=strand)]
    if layout in (BEFORE, BEFORE_REVERSED, ANCHOR_NEARER):
        conditions.reverse()
    link = Link(layout != ANY_WAY, tuple(RANGES[gap_range].tolist()))
    return Rule(tuple(conditions), (link,), cell_type)


@kernel(inline="always")
def chance_class(n_combinations: float, crowding: float) -> int:
    """Class a gene by its chance of any one arrangement, which grows with its sites.

    `crowding` is how many times shorter the gene's sequence is than the longest.
    """
    # A float's exponent and first bits are its logarithm, nearly enough and at a tenth of the cost.
    bits = np.float32(n_combinations * crowding).view(np.int32) - np.float32(1).view(np.int32)
    return min(_CLASSES_PER_DOUBLING * int(bits) >> 23, MOST_CLASSES)


@kernel
def cells_by_chance(
    cells: np.ndarray, n_combinations: np.ndarray, crowding: np.ndarray
) -> np.ndarray:
    """Return cells whose strata are the classes of chance. A gene that is left out stays so."""
    by_chance = np.empty(len(cells), np.uint8)
    for row, cell in enumerate(cells):
        stratum = 1 + chance_class(n_combinations[row], crowding[row])
        by_chance[row] = LEFT_OUT if cell == LEFT_OUT else 2 * stratum + cell % 2
    return by_chance


@kernel
def lacks_background(compared: np.ndarray) -> bool:
    n_background, n_expressed = count_labels(compared)
    return n_background < _SCARCE * (n_background + n_expressed)


@kernel
def log_p_gap(
    factorials: np.ndarray, compared: np.ndarray, inside: np.ndarray, n_gaps: np.ndarray, width: int
) -> float:
    """Test a range of `width` gaps, given tables of the genes with the pair and of those inside it.

    The test is against the background's genes with the pair. Where those are too scarce to show
    anything, the range is also tested against the other gaps up to `MAX_GAP`, as SpaMo does. For
    that, `n_gaps` says how many of those gaps each expressed gene has, if it has any.
    """
    log_p = log_p_stratified(factorials, compared, inside, np.int64(0))
    if not lacks_background(compared):
        return log_p
    (n_strays, n_hits), (n_background, n_expressed) = count_labels(inside), count_labels(compared)
    is_rarer_in_background = 2 * n_strays * n_expressed <= n_hits * n_background
    if is_rarer_in_background and len(n_gaps):
        chance = 0.0
        for count in n_gaps:
            chance += min(count * width / (MAX_GAP + 1), 1.0) / len(n_gaps)
        log_p = min(log_p, log_binomial_tail(factorials, len(n_gaps), chance, n_hits))
    return min(log_p + math.log(2), 0.0)  # there were two tests
