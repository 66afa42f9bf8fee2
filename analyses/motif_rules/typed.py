"""Measuring rules one at a time, whether or not they were mined."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..core.work import child_generator
from ..numerics.stats import from_log, log_p_values, p_values
from ..rules.measures import Counts, min_count, share
from ..rules.text import as_text
from .matching import Matcher
from .rule import Bound, Link, Rule
from .site_index import owners
from .study import Study
from .window_search import Search, grid_edges, search_windows


@dataclass(frozen=True)
class Evaluator:
    matcher: Matcher
    study: Study
    test: str

    def expand(self, rule: Rule) -> list[Rule]:
        """A rule for each cell type, if it names none."""
        return (
            [rule]
            if rule.cell_type is not None
            else list(map(rule.against, self.study.consequents))
        )

    def bounds(self, rule: Rule) -> list[Bound]:
        """The ranges that narrow the rule. The window on all sites was chosen as freely as any."""
        inherited = map(Bound, range(len(rule.conditions))) if self.matcher.window else ()
        return list(dict.fromkeys([*inherited, *rule.bounds]))

    def expressed(self, rule: Rule) -> np.ndarray:
        return self.study.expressed[:, self.study.column(str(rule.cell_type))]

    def log_p(self, rule: Rule) -> float:
        """0 for a rule that is not enriched, as in a window search."""
        n, n_a, n_c, n_both = _table(self.matcher.genes(rule), self.expressed(rule))
        return float(log_p_values(n, n_a, n_c, n_both, self.test)) if n_both * n > n_a * n_c else 0

    def measure(self, rules: Sequence[Rule]) -> pd.DataFrame:
        matched: dict[Rule, np.ndarray] = {}

        def genes(rule: Rule) -> np.ndarray:
            antecedent = rule.against(None)
            if antecedent not in matched:
                matched[antecedent] = self.matcher.genes(rule)
            return matched[antecedent]

        def p_within(rule: Rule, wider: Sequence[Rule]) -> float:
            tables = [_table(genes(rule)[genes(w)], self.expressed(rule)[genes(w)]) for w in wider]
            return p_values(*np.transpose(tables)).max() if wider else np.nan

        tables = np.array([_table(genes(rule), self.expressed(rule)) for rule in rules], int)
        counts = Counts(len(self.study.genes), *tables.reshape(-1, 4).T[1:])
        antecedents = as_text([rule.antecedent for rule in rules])
        consequents = as_text([rule.consequent for rule in rules])
        return pd.DataFrame(
            counts.columns(antecedents, consequents)
            | {
                "within_cell_support": share(counts.n_both, counts.n_consequent),
                "p_value": from_log(log_p_values(*counts.table, self.test)),
                "p_added": np.array([p_within(rule, _shorter(rule)) for rule in rules], float),
                "p_order": np.array([p_within(rule, _unordered(rule)) for rule in rules], float),
            }
        )


def _table(fits: np.ndarray, expressed: np.ndarray) -> tuple[int, int, int, int]:
    n_a, n_c, n_both = map(int, map(np.count_nonzero, (fits, expressed, fits & expressed)))
    return len(fits), n_a, n_c, n_both


def _shorter(rule: Rule) -> list[Rule]:
    return [rule.without(i) for i in range(len(rule.conditions))] if rule.links else []


def _unordered(rule: Rule) -> list[Rule]:
    links = tuple(Link(False, link.gap) for link in rule.links)
    return [] if links == rule.links else [Rule(rule.conditions, links, rule.cell_type)]


def combined_effect(evaluator: Evaluator, rule: Rule) -> pd.DataFrame:
    """The rule, then each rule with one motif removed."""
    return evaluator.measure([rule, *dict.fromkeys(_shorter(rule))])


def search(
    evaluator: Evaluator,
    reach: int,
    window_step: int,
    min_support: float,
    permutations: int,
    seed: int,
    rule: Rule,
    bound: Bound,
) -> Search:
    """`rule` comes without the range that is searched, so every choice of it shares the result."""
    gene, value = evaluator.matcher.values(rule, bound)
    return search_windows(
        gene,
        value,
        evaluator.expressed(rule),
        grid_edges(reach, window_step),
        min_count(min_support, len(evaluator.study.genes)),
        evaluator.test,
        permutations,
        child_generator(seed, rule.identity, bound),
    )


def gaps(evaluator: Evaluator, rule: Rule, link: int) -> pd.DataFrame:
    """Each gap that the sites on the two sides of a link leave, given the rest of the rule."""
    gene, gap = evaluator.matcher.values(rule, Bound(link, is_gap=True))
    genes = evaluator.study.genes[gene]
    return pd.DataFrame({"gene": genes, "gap": gap, "expressed": evaluator.expressed(rule)[gene]})


def rule_genes(evaluator: Evaluator, names: dict[str, str], rule: Rule) -> pd.DataFrame:
    """The genes with a site of each motif of the rule, and whether they fit it."""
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
    """All sites of the rule's motifs. `gene` is a label in the index of `rule_genes`."""
    sites = evaluator.matcher.sites(rule)
    condition, gene = owners(sites)
    columns = {"gene": gene, "condition": condition, "start": sites.start, "p_value": sites.p_value}
    return pd.DataFrame(columns)
