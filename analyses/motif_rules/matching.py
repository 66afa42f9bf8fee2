"""This module finds the genes that fit any one rule, with its windows, orders and gaps."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...data.errors import InputError
from ..numerics.kernels import kernel
from .carriers import WHOLE
from .rule import ANYWHERE, Bound, Rule
from .site_index import RuleSites, Window, stack, up_to

_MAX_STEPS = 300_000_000
# A rule's limits have a row for each condition, with its link to the one before.
_NEAR, _FAR, _MIN_GAP, _MAX_GAP, _ORDERED = range(5)


@dataclass(frozen=True)
class Matcher:
    """A Matcher matches rules against the sites of a study."""

    sites_of: Callable[[str], RuleSites]
    window: Window | None  # for the motifs that have none of their own
    length: int = WHOLE  # only the sites within this many bases of the SoT count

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
        found = _fitting_values(self.sites(rule), limits, row, bound.is_gap, steps)
        _check_steps(steps, rule)
        found = np.unique(found)
        return found >> 32, found & 0xFFFFFFFF

    def _limits(self, rule: Rule) -> np.ndarray:
        windows = [each.window or self.window or ANYWHERE for each in rule.conditions]
        links = [(*ANYWHERE, 0), *((*(link.gap or ANYWHERE), link.ordered) for link in rule.links)]
        return np.hstack([windows, links]).astype(np.int64)


def _check_steps(steps: np.ndarray, rule: Rule) -> None:
    if steps[0] > _MAX_STEPS:
        raise InputError(
            f"'{rule.antecedent}' has too many combinations of sites to try. Use fewer motifs,"
            " or a lower site_p_value."
        )


@kernel
def _fits(
    sites: RuleSites, gene: int | np.intp, limits: np.ndarray, at: np.ndarray, steps: np.ndarray
) -> bool:
    """Tell by backtracking whether a gene fits. `at` holds the site tried for each condition."""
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
        is_free = limits[row, _NEAR] <= start[site] <= limits[row, _FAR]
        for earlier in range(row):
            gap = start[at[earlier]] - end[site]
            if earlier < row - 1 or not limits[row, _ORDERED]:
                gap = max(gap, start[site] - end[at[earlier]])
            is_free &= gap >= 0
            if earlier == row - 1:
                is_free &= limits[row, _MIN_GAP] <= gap <= limits[row, _MAX_GAP]
        if is_free:
            row += 1
            if row == len(limits):
                return True
            at[row] = first[row, gene] - 1
    return False


@kernel
def _fitting_genes(sites: RuleSites, limits: np.ndarray, steps: np.ndarray) -> np.ndarray:
    fits, at = np.zeros(sites.first.shape[1] - 1, np.bool_), np.empty(len(limits), np.int64)
    for gene in range(len(fits)):
        fits[gene] = _fits(sites, gene, limits, at, steps)
    return fits


@kernel
def _fitting_values(
    sites: RuleSites, limits: np.ndarray, row: int, is_gap: bool, steps: np.ndarray
) -> np.ndarray:
    """Narrow the range to each value in turn, and see if the gene still fits."""
    first, start, end = sites.first, sites.start, sites.end
    column = _MIN_GAP if is_gap else _NEAR
    at, found = np.empty(len(limits), np.int64), [np.int64(0)][:0]
    for gene in np.flatnonzero(_fitting_genes(sites, limits, steps)):
        for site in range(first[row, gene], first[row, gene + 1]):
            others = range(1)
            if is_gap:
                others = range(first[row - 1, gene], first[row - 1, gene + 1])
            for other in others:
                gap = max(start[other] - end[site], start[site] - end[other])
                limits[row, column] = limits[row, column + 1] = gap if is_gap else start[site]
                if _fits(sites, gene, limits, at, steps):
                    found.append(gene << 32 | limits[row, column])
    return np.array(found)
