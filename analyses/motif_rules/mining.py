"""This module tests every pattern against every cell type, and keeps the tests that matter.

All tests of single motifs are kept. A longer rule is listed only if each of its motifs adds to the
rest, so in a large study nearly all of them can be counted and then forgotten.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ...data.errors import InputError
from ..core.work import blocks, parallel_map
from . import pattern_tests
from .adjustment import Adjustment
from .carriers import WHOLE, Carriers, find_carriers
from .mined import COPIES, NOT_ARRANGED, ORDERED, TOGETHER, Mined, Tests, gathered, largest_kept_p
from .pattern_tests import NO_LIMITS, Limits, Strata
from .patterns import Patterns, motif_sets, padded, supported_copies, supported_patterns
from .screening import least_z, screen_pairs
from .site_index import SiteIndex, Window
from .study import Study, refuse_without_background

MAX_LISTED = 20_000_000
_MOST_COPIES = 3
_TESTS_PER_JOB = 500


def keeps_all(prune: str, fdr_family: str, test: str) -> bool:
    """Tell whether the settings need every test, to list it, to rank it or to use another p."""
    return prune == "none" or fdr_family != "tested" or test != "fisher"


def carriers_by_length(
    index: SiteIndex, window: Window | None, adjustment: Adjustment, study: Study
) -> dict[int, Carriers]:
    """Find the carriers in whole promoters, and in each length that some tests are cut to."""
    lengths = {WHOLE, *adjustment.lengths[study.mined].tolist()}
    return {length: find_carriers(index, window, length) for length in sorted(lengths)}


def refuse_too_many(
    carriers: Carriers, n_types: int, min_count: int, max_motifs: int, keep_all: bool
) -> None:
    """Raise an error, before any test is run, if these settings would go past a limit."""
    if max_motifs > 2:
        motif_sets(carriers, max_motifs, min_count)
    sizes, n_motifs = range(1, max_motifs + 1), len(carriers.has_site)
    n_possible = sum(math.comb(n_motifs, size) + math.perm(n_motifs, size) for size in sizes)
    if not keep_all or n_possible * n_types <= MAX_LISTED:
        return
    n_patterns = 0
    for size in sizes:
        n_patterns += len(supported_patterns(carriers, size, min_count).ordered)
        if n_patterns * n_types > MAX_LISTED:
            raise InputError(
                f"These settings keep every test, and there are over {MAX_LISTED:,}. Set prune to"
                ' "longer", fdr_family to "tested" and test to "fisher", which keep only the tests'
                " that can be significant."
            )


def mine(
    carriers: dict[int, Carriers],
    study: Study,
    adjustment: Adjustment,
    min_count: int,
    max_motifs: int,
    test: str,
    keep_all: bool,
    with_copies: bool,
) -> Mined:
    """Test all patterns of up to `max_motifs` different motifs that `min_count` genes fit."""
    refuse_without_background(study)
    refuse_too_many(carriers[WHOLE], len(study.mined), min_count, max_motifs, keep_all)
    batches = list(_batches(carriers, study, adjustment))
    miner = _Miner(carriers[WHOLE], batches, min_count, may_give_up=not keep_all)
    parts, n_tests = [], {}
    for size in range(1, max_motifs + 1):
        if size == 2 and not keep_all:
            found, n_patterns = miner.test_promising_pairs()
        else:
            found, n_patterns = miner.test_all(size)
        parts += found
        for form, count in zip((TOGETHER, ORDERED), n_patterns, strict=True):
            n_tests[size, form] = count * len(study.mined)
    for size in range(2, _MOST_COPIES + 1) if with_copies else ():
        copies = supported_copies(carriers[WHOLE], size, min_count)
        parts += miner.test_each(copies, size)
        n_tests[size, COPIES] = len(copies.ordered) * len(study.mined)
    return gathered(parts, study, test, n_tests, min_count)


class _Batch(NamedTuple):
    """A _Batch holds the cell types whose tests look at the same length of the promoters."""

    columns: np.ndarray  # among the mined cell types
    expressed: np.ndarray  # cell type × gene
    carriers: Carriers
    strata: Strata


def _batches(
    carriers: dict[int, Carriers], study: Study, adjustment: Adjustment
) -> Iterator[_Batch]:
    for length, own in carriers.items():
        columns = np.flatnonzero(adjustment.lengths[study.mined] == length)
        if len(columns):
            expressed = np.ascontiguousarray(study.expressed.T[study.mined[columns]])
            strata = pattern_tests.tabulate_motifs(own, adjustment.cells[study.mined[columns]])
            yield _Batch(columns, expressed, own, strata)


@dataclass(frozen=True)
class _Miner:
    """A _Miner tests patterns against all the mined cell types."""

    whole: Carriers
    batches: list[_Batch]
    min_count: int
    may_give_up: bool

    def test_all(self, size: int) -> tuple[list[Tests], tuple[int, int]]:
        """Return the tests of one size, and how many patterns have no order and an order."""
        patterns = supported_patterns(self.whole, size, self.min_count)
        return self.test_each(patterns, size), patterns.counts

    def test_each(self, patterns: Patterns, size: int) -> list[Tests]:
        limits = self._limits(size, patterns.counts) if self.may_give_up else NO_LIMITS
        found = []
        for batch in self.batches:
            per_job = max(_TESTS_PER_JOB // len(batch.columns), len(patterns.ordered) // 500, 1)
            parts = blocks(max(len(patterns.ordered), 1), per_job)
            jobs = [(patterns.take(rows), None) for rows in parts]
            found += self._run(batch, jobs, limits)
        return found

    def test_promising_pairs(self) -> tuple[list[Tests], tuple[int, int]]:
        """Do as `test_all` does for pairs, but pass over those that the screen rules out."""
        # The screen needs the number of pairs, which it counts itself. So it starts from the number
        # of possible pairs, and is run again only if that was far too high.
        n_motifs = int((self.whole.n_carriers >= self.min_count).sum())
        n_possible = n_motifs * (n_motifs - 1) // 2
        min_z = self._limits(2, (n_possible, n_possible)).min_z
        if min_z == -np.inf:
            return self.test_all(2)
        promising, n_patterns = self._screen(min_z)
        limits = self._limits(2, n_patterns)
        if limits.min_z == -np.inf:
            return self.test_all(2)
        if limits.min_z < min_z - 0.1:
            promising, _ = self._screen(limits.min_z)
        found = []
        for batch, tests in zip(self.batches, promising, strict=True):
            tests = tests[np.lexsort(tests.T[::-1])]  # so that ties do not depend on the jobs
            parts = [tests[rows] for rows in blocks(max(len(tests), 1), _TESTS_PER_JOB)]
            jobs = [(Patterns(padded(part[:, :2]), part[:, 2] > 0), part[:, 3]) for part in parts]
            found += self._run(batch, jobs, limits)
        return found, n_patterns

    def _limits(self, size: int, n_patterns: tuple[int, int]) -> Limits:
        n_types = sum(len(batch.columns) for batch in self.batches)
        unordered, ordered = (
            largest_kept_p((size, TOGETHER), count * n_types) for count in n_patterns
        )
        laxest = max(unordered, ordered) if n_patterns[1] else unordered
        return Limits(least_z(laxest), (math.log(unordered), math.log(ordered)))

    def _screen(self, min_z: float) -> tuple[list[np.ndarray], tuple[int, int]]:
        promising, counted = [], None
        for batch in self.batches:
            is_whole = batch.carriers is self.whole  # the support goes by whole promoters
            min_count = self.min_count if is_whole else 1
            screened = screen_pairs(batch.carriers, batch.strata, min_count, min_z)
            promising.append(screened.tests)
            if is_whole:
                counted = screened
        if counted is None:
            no_cells = np.empty((0, self.whole.n_genes), np.uint8)
            no_strata = pattern_tests.tabulate_motifs(self.whole, no_cells)
            counted = screen_pairs(self.whole, no_strata, self.min_count, min_z)
        return promising, (counted.n_unordered, counted.n_ordered)

    def _run(
        self, batch: _Batch, jobs: Sequence[tuple[Patterns, np.ndarray | None]], limits: Limits
    ) -> list[Tests]:
        job = partial(_test_job, self.whole, batch, self.min_count, limits)
        return parallel_map(job, jobs, "Testing rules")


def _test_job(
    whole: Carriers,
    batch: _Batch,
    min_count: int,
    limits: Limits,
    job: tuple[Patterns, np.ndarray | None],
) -> Tests:
    """Test each pattern against its own cell type of the batch, or with None against them all."""
    patterns, column = job
    pattern = np.arange(len(patterns.ordered))
    if column is None:
        pattern, column = np.divmod(
            np.arange(len(pattern) * len(batch.columns)), len(batch.columns)
        )
    column = column.astype(np.int64)
    results = pattern_tests.run_tests(
        batch.carriers, batch.strata, patterns, pattern, column, limits
    )
    is_done = ~np.isnan(results[:, pattern_tests.LOG_P])
    pattern, column, results = pattern[is_done], column[is_done], results[is_done]
    counts = pattern_tests.count_genes(whole, batch.expressed, patterns, pattern, column)
    motifs, ordered = patterns.take(pattern)
    form = np.select([ordered, motifs[:, 0] == motifs[:, 1]], [ORDERED, COPIES], TOGETHER)
    tests = Tests(
        motifs=motifs,
        form=form.astype(np.int8),
        column=batch.columns[column],
        n_antecedent=counts[0],
        n_both=counts[1],
        log_p=results[:, pattern_tests.LOG_P],
        log_p_added=results[:, pattern_tests.LOG_P_ADDED],
        log_p_order=results[:, pattern_tests.LOG_P_ORDER],
        excess=results[:, pattern_tests.EXCESS],
        log_p_layout=np.full(len(form), np.nan),
        arranged_rule=np.full(len(form), NOT_ARRANGED),
    )
    return tests.take(np.flatnonzero(tests.n_antecedent >= min_count))
