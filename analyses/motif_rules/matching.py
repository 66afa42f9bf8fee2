"""This module finds the genes that fit any one rule, with its windows, orders and gaps."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...data.errors import InputError
from ..numerics.kernels import WITHOUT_ALLOCATION, kernel
from .carriers import WHOLE
from .rule import ANYWHERE, FORWARD, MINUS, PLUS, REVERSE, Bound, Rule
from .site_index import RuleSites, Window, stack, up_to

_MAX_STEPS = 300_000_000
# A rule's limits have a row for each condition, with its link to the one before.
_NEAR, _FAR, _MIN_GAP, _MAX_GAP, _ORDERED, _STRAND, _EITHER_WAY = range(7)
_SIGNS = {None: 0, PLUS: 1, FORWARD: 1, MINUS: -1, REVERSE: -1}


@dataclass(frozen=True)
class Matcher:
    """A Matcher matches rules against the sites of a study."""

    sites_of: Callable[[str], RuleSites]
    window: Window | None  # for the motifs that have none of their own
    length: int = WHOLE  # sites count only if they are left when sequences are cut to this

    def sites(self, rule: Rule) -> RuleSites:
        """Return all sites of the rule's motifs, with a row for each condition."""
        sites = stack([self.sites_of(motif) for motif in rule.motifs])
        return sites if self.length == WHOLE else up_to(sites, self.length)

    def genes(self, rule: Rule) -> np.ndarray:
        """Mark the genes in which some assignment of the sites fits the rule."""
        steps = np.zeros(1, np.int64)
        fits = _fitting_genes(self.sites(rule), self._limits(rule), steps)
        _check_steps(steps, rule)
        return fits

    def values(self, rule: Rule, bound: Bound) -> tuple[np.ndarray, np.ndarray]:
        """List each start or gap that `bound` could take in each gene, given the rest of the rule.

        The genes and the values make distinct pairs, in ascending order.
        """
        limits = self._limits(rule.with_range(bound, ANYWHERE))
        steps, row = np.zeros(1, np.int64), bound.position + bound.is_gap
        sites = self.sites(rule)
        genes = np.flatnonzero(_fitting_genes(sites, limits, steps))
        found = _fitting_values(sites, genes, limits, row, bound.is_gap, steps)
        _check_steps(steps, rule)
        found = np.unique(found)
        return found >> 32, found & 0xFFFFFFFF

    def count_combinations(self, rule: Rule) -> np.ndarray:
        """Multiply, for each gene, the numbers of sites that the motifs have in their windows."""
        sites, limits = self.sites(rule), self._limits(rule)
        product = np.ones(sites.first.shape[1] - 1)
        for first, (near, far) in zip(sites.first, limits[:, :2], strict=True):
            n_before = np.append(0, np.cumsum((sites.distance >= near) & (sites.distance <= far)))
            product *= np.diff(n_before[first])
        return product

    def _limits(self, rule: Rule) -> np.ndarray:
        windows = [each.window or self.window or ANYWHERE for each in rule.conditions]
        links = [(*ANYWHERE, 0), *((*(link.gap or ANYWHERE), link.ordered) for link in rule.links)]
        strands = [(_SIGNS[each.strand], rule.reads_either_way) for each in rule.conditions]
        return np.hstack([windows, links, strands]).astype(np.int64)


def _check_steps(steps: np.ndarray, rule: Rule) -> None:
    if steps[0] > _MAX_STEPS:
        raise InputError(
            f"'{rule.antecedent}' has too many combinations of sites to try. Use fewer motifs,"
            " or a lower site_p_value."
        )


@kernel(inline="always")
def _fits(
    sites: RuleSites, gene: int | np.intp, limits: np.ndarray, at: np.ndarray, steps: np.ndarray
) -> bool:
    along, against = np.int64(1), np.int64(-1)
    if _fits_along(sites, gene, limits, along, at, steps):
        return True
    return limits[0, _EITHER_WAY] == 1 and _fits_along(sites, gene, limits, against, at, steps)


@kernel(**WITHOUT_ALLOCATION)
def _fits_along(
    sites: RuleSites,
    gene: int | np.intp,
    limits: np.ndarray,
    direction: int | np.int64,
    at: np.ndarray,
    steps: np.ndarray,
) -> bool:
    """Tell by backtracking whether a gene fits, read along its own strand (1) or the other (-1).

    `at` holds the site that is tried for each condition.
    """
    first, start, end = sites.first, sites.start, sites.end
    row = 0
    at[0] = first[0, gene] - 1
    while row >= 0 and steps[0] <= _MAX_STEPS:
        steps[0] += 1
        at[row] += 1
        site = at[row]
        if site >= first[row, gene + 1]:
            row -= 1
            continue
        is_free = limits[row, _NEAR] <= sites.distance[site] <= limits[row, _FAR]
        is_free &= (
            limits[row, _STRAND] == 0 or limits[row, _STRAND] == direction * sites.strand[site]
        )
        for earlier in range(row):
            if_farther, if_nearer = start[at[earlier]] - end[site], start[site] - end[at[earlier]]
            gap = max(if_farther, if_nearer)
            if earlier == row - 1 and limits[row, _ORDERED]:
                gap = if_farther if direction > 0 else if_nearer
            is_free &= gap >= 0
            if earlier == row - 1:
                is_free &= limits[row, _MIN_GAP] <= gap <= limits[row, _MAX_GAP]
        if is_free:
            row += 1
            if row == len(limits):
                return True
            at[row] = first[row, gene] - 1
    return False


def _fitting_genes(sites: RuleSites, limits: np.ndarray, steps: np.ndarray) -> np.ndarray:
    fits, at = np.ones(sites.first.shape[1] - 1, np.bool_), np.empty(len(limits), np.int64)
    _mark_fitting(sites, limits, at, steps, fits)
    return fits


@kernel(**WITHOUT_ALLOCATION)
def _mark_fitting(
    sites: RuleSites, limits: np.ndarray, at: np.ndarray, steps: np.ndarray, fits: np.ndarray
) -> None:
    """Unmark the genes that do not fit. Most lack a motif, which a quick first pass finds."""
    for row in range(len(limits)):
        first, past = sites.first[row], sites.first[row, 1:]
        for gene in range(len(fits)):
            fits[gene] &= first[gene] != past[gene]
    for gene in range(len(fits)):
        if fits[gene]:
            fits[gene] = _fits(sites, gene, limits, at, steps)


@kernel
def _fitting_values(
    sites: RuleSites,
    genes: np.ndarray,
    limits: np.ndarray,
    row: int,
    is_gap: bool,
    steps: np.ndarray,
) -> np.ndarray:
    """Narrow the range to each value in turn, and see if the gene still fits."""
    first, start, end = sites.first, sites.start, sites.end
    column = _MIN_GAP if is_gap else _NEAR
    at, found = np.empty(len(limits), np.int64), [np.int64(0)][:0]
    for gene in genes:
        for site in range(first[row, gene], first[row, gene + 1]):
            others = range(1)
            if is_gap:
                others = range(first[row - 1, gene], first[row - 1, gene + 1])
            for other in others:
                gap = max(start[other] - end[site], start[site] - end[other])
                limits[row, column] = limits[row, column + 1] = (
                    gap if is_gap else sites.distance[site]
                )
                if _fits(sites, gene, limits, at, steps):
                    found.append(gene << 32 | limits[row, column])
    return np.array(found)
