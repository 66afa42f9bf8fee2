"""This module measures rules one at a time, whether or not they were mined."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..core.work import child_generator
from ..numerics.stats import from_log, log_factorials, log_p_values
from ..numerics.stratified import count_cells, stratified_test, table_of
from ..rules.measures import Counts, share
from ..rules.text import as_text
from .adjustment import LEFT_OUT, Adjustment
from .matching import Matcher
from .rule import Bound, Link, Rule
from .site_index import owners
from .spacing import MAX_GAP, cells_by_chance, log_p_gap
from .study import Study
from .window_search import Search, grid_edges, search_windows


class Tested(NamedTuple):
    """Tested holds the counts and the ln p of some rules. A p that does not apply is NaN."""

    counts: Counts
    excess: np.ndarray
    log_p: np.ndarray
    log_p_unadjusted: np.ndarray
    log_p_added: np.ndarray
    log_p_order: np.ndarray


@dataclass(frozen=True)
class Evaluator:
    """An Evaluator counts and tests typed rules, in the same way as mined ones."""

    matcher: Matcher
    study: Study
    adjustment: Adjustment
    test: str

    def expand(self, rule: Rule) -> list[Rule]:
        """Return the rule itself, or if it names no cell type, the rule against each one."""
        if rule.cell_type is not None:
            return [rule]
        return list(map(rule.against, self.study.consequents))

    def bounds(self, rule: Rule) -> list[Bound]:
        """Return the ranges that narrow the rule, among which is the window on all sites."""
        inherited = map(Bound, range(len(rule.conditions))) if self.matcher.window else ()
        return list(dict.fromkeys([*inherited, *rule.bounds]))

    def expressed(self, rule: Rule) -> np.ndarray:
        return self.study.expressed[:, self._column(rule)]

    def cells(self, rule: Rule) -> np.ndarray:
        return self.adjustment.cells[self._column(rule)]

    def test_matcher(self, rule: Rule) -> Matcher:
        """Return the matcher for as much of each promoter as the rule's tests look at."""
        return replace(self.matcher, length=int(self.adjustment.lengths[self._column(rule)]))

    def _column(self, rule: Rule) -> int:
        return self.study.column(str(rule.cell_type))

    def log_p(self, rule: Rule) -> float:
        """Return ln p as a window search does, which is 0 for a rule that is not enriched."""
        tested = self.test_rules([rule])
        return float(tested.log_p[0]) if tested.excess[0] > 1e-9 else 0

    def log_p_layout(self, rule: Rule) -> float:
        """Test a rule's gaps and strands, among genes with its motifs and the same chance."""
        if not rule.is_arranged:
            return np.nan
        matcher = self.test_matcher(rule)
        genes = np.flatnonzero(matcher.genes(rule.unarranged()))
        crowding = np.ones(len(genes))
        if any(link.gap for link in rule.links):
            crowding = self.adjustment.crowding(self._column(rule))[genes]
        n_combinations = matcher.count_combinations(rule)[genes]
        cells = cells_by_chance(self.cells(rule)[genes], n_combinations, crowding)
        fits = matcher.genes(rule)[genes]
        gap = rule.links[0].gap if len(rule.links) == 1 else None
        if gap is None or gap[1] > MAX_GAP:
            return stratified_test(cells, fits)[0]
        owner, gaps = matcher.values(rule, Bound(0, is_gap=True))
        is_near = (gaps <= MAX_GAP) & (self.cells(rule)[owner] % 2 == 1)
        n_gaps = np.unique(owner[is_near], return_counts=True)[1]
        is_counted, n_cells = cells != LEFT_OUT, count_cells(cells)
        tables = table_of(cells[is_counted], n_cells), table_of(cells[is_counted & fits], n_cells)
        return log_p_gap(log_factorials(len(cells)), *tables, n_gaps, gap[1] - gap[0] + 1)

    def test_rules(self, rules: Sequence[Rule]) -> Tested:
        """Count and test the rules. Their gaps and strands have a test of their own."""
        matching_genes = cache(Matcher.genes)  # a wildcard asks for the same ones many times

        def tested_genes(rule: Rule) -> np.ndarray:
            return matching_genes(self.test_matcher(rule), rule.against(None))

        def largest_among(rule: Rule, wider_rules: Sequence[Rule]) -> float:
            fits, cells = tested_genes(rule), self.cells(rule)
            wider = map(tested_genes, wider_rules)
            log_p = [stratified_test(cells, fits, among=genes)[0] for genes in wider]
            return max(log_p, default=np.nan)

        fitting = [matching_genes(self.matcher, rule.against(None)) for rule in rules]
        tables = list(map(_count, fitting, map(self.expressed, rules)))
        counts = Counts(len(self.study.genes), *np.array(tables, int).reshape(-1, 3).T)
        tests = [stratified_test(self.cells(rule), tested_genes(rule)) for rule in rules]
        log_p, excess = np.array(tests).reshape(-1, 2).T
        unadjusted = log_p_values(*counts.table, self.test)
        return Tested(
            counts,
            excess,
            log_p if self.test == "fisher" else unadjusted,
            unadjusted,
            np.array([largest_among(rule, _shorter(rule)) for rule in rules], float),
            np.array([largest_among(rule, _unordered(rule)) for rule in rules], float),
        )

    def measure(self, rules: Sequence[Rule]) -> pd.DataFrame:
        """Return a row of counts and tests for each rule."""
        tested = self.test_rules(rules)
        counts = tested.counts
        antecedents = as_text([rule.antecedent for rule in rules])
        consequents = as_text([rule.consequent for rule in rules])
        return pd.DataFrame(
            counts.columns(antecedents, consequents)
            | {
                "within_cell_support": share(counts.n_both, counts.n_consequent),
                "n_expected": counts.n_both - tested.excess,
                "p_value": from_log(tested.log_p),
                "log10_p": tested.log_p / math.log(10),
                "p_unadjusted": from_log(tested.log_p_unadjusted),
                "p_added": from_log(tested.log_p_added),
                "p_order": from_log(tested.log_p_order),
                "p_layout": from_log(np.array(list(map(self.log_p_layout, rules)), float)),
            }
        )


def _count(fits: np.ndarray, expressed: np.ndarray) -> list[int]:
    """Return `n_antecedent`, `n_consequent` and `n_both`."""
    return [int(np.count_nonzero(genes)) for genes in (fits, expressed, fits & expressed)]


def _shorter(rule: Rule) -> list[Rule]:
    return [rule.without(i) for i in range(len(rule.conditions))] if rule.links else []


def _unordered(rule: Rule) -> list[Rule]:
    links = tuple(Link(False, link.gap) for link in rule.links)
    return [] if links == rule.links else [Rule(rule.conditions, links, rule.cell_type)]


def combined_effect(evaluator: Evaluator, rule: Rule) -> pd.DataFrame:
    """Measure the rule, and then the rule with each motif removed."""
    return evaluator.measure([rule, *dict.fromkeys(_shorter(rule))])


def search(
    evaluator: Evaluator,
    reach: int,
    window_step: int,
    min_count: int,
    permutations: int,
    seed: int,
    rule: Rule,
    bound: Bound,
) -> Search:
    """Search one range of a rule. The rule comes without it, so that all its choices share this."""
    gene, value = evaluator.test_matcher(rule).values(rule, bound)
    return search_windows(
        gene,
        value,
        evaluator.cells(rule),
        grid_edges(reach, window_step),
        min_count,
        evaluator.test,
        permutations,
        child_generator(seed, rule.identity, bound),
    )


def gaps(evaluator: Evaluator, rule: Rule, link: int) -> pd.DataFrame:
    """List each gap that the sites on the two sides of a link leave, given the rest of the rule."""
    gene, gap = evaluator.matcher.values(rule, Bound(link, is_gap=True))
    genes = evaluator.study.genes[gene]
    return pd.DataFrame({"gene": genes, "gap": gap, "expressed": evaluator.expressed(rule)[gene]})


def rule_genes(evaluator: Evaluator, names: dict[str, str], rule: Rule) -> pd.DataFrame:
    """List the genes with a site of each motif of the rule, and whether they fit it."""
    first = evaluator.matcher.sites(rule).first
    rows = np.flatnonzero((first[:, 1:] > first[:, :-1]).all(axis=0))
    genes = evaluator.study.genes[rows]
    return pd.DataFrame(
        {
            "gene": genes,
            "name": pd.Index([names.get(gene, gene) for gene in genes.tolist()], dtype="str"),
            "fits": evaluator.matcher.genes(rule)[rows],
            "expressed": evaluator.expressed(rule)[rows],
        },
        index=rows,
    )


def rule_sites(evaluator: Evaluator, rule: Rule) -> pd.DataFrame:
    """List all sites of the rule's motifs. `gene` is a label in the index of `rule_genes`."""
    sites = evaluator.matcher.sites(rule)
    condition, gene = owners(sites)
    columns = {
        "gene": gene,
        "condition": condition,
        "start": sites.distance,
        "strand": sites.strand,
        "p_value": sites.p_value,
    }
    return pd.DataFrame(columns)
