"""From mined or typed rules to their tables, with the evidence among the genes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.errors import InputError
from ..numerics.bitsets import pack
from ..numerics.stats import Family, ascending, from_log, log_p_values, p_values
from ..rules.measures import Counts
from ..rules.text import as_text
from .combinations import Combinations
from .itemsets import NO_ITEM, count_rows, items_of
from .mining import Mined
from .permutations import Null
from .states import States
from .transactions import Transactions

MAX_RULES = 1_000_000


@dataclass(frozen=True)
class Listed:
    """Rules in the order of their table."""

    antecedents: np.ndarray  # rule × place, padded
    consequents: np.ndarray
    counts: Counts
    log_p: np.ndarray
    table: pd.DataFrame

    @property
    def items(self) -> np.ndarray:
        return np.column_stack([self.consequents, self.antecedents]).astype(np.int16)


def list_mined(mined: Mined, shown: np.ndarray, states: States) -> Listed:
    if len(shown) > MAX_RULES:
        raise InputError(
            f"{len(shown):,} rules pass; the limit is {MAX_RULES:,}. Raise min_support or"
            " min_confidence, set max_items, or prune."
        )
    counts = mined.counts_of(shown)
    log_p = log_p_values(*counts.table, "fisher_two_sided")
    order = ascending(log_p)
    shown = shown[order]
    antecedents = items_of(mined.splits, mined.splits.rest[shown])
    return _listed(states, antecedents, mined.splits.item[shown], counts[order], log_p[order])


def list_typed(transactions: Transactions, texts: Sequence[str]) -> Listed:
    states, rules = transactions.states, []
    for text in texts:
        try:
            rules.append(states.parse(text))
        except InputError as error:
            raise InputError(f"In the rule '{text}': {error}") from error
    antecedents = np.full((len(rules), max(map(len, rules), default=2) - 1), NO_ITEM, np.int16)
    for row, items in zip(antecedents, rules, strict=True):
        row[: len(items) - 1] = items[:-1]
    consequents = np.array([items[-1] for items in rules], dtype=int)
    counts = _count(transactions.has_item, pack(transactions.has_item.T), antecedents, consequents)
    log_p = log_p_values(*counts.table, "fisher_two_sided")
    return _listed(states, antecedents, consequents, counts, log_p)


def _listed(
    states: States,
    antecedents: np.ndarray,
    consequents: np.ndarray,
    counts: Counts,
    log_p: np.ndarray,
) -> Listed:
    columns = counts.columns(states.texts(antecedents), as_text(states.labels)[consequents])
    table = pd.DataFrame(columns | {"p_value": from_log(log_p)}, copy=False)
    return Listed(antecedents, consequents, counts, log_p, table)


def _count(
    has_item: np.ndarray, bits: np.ndarray, antecedents: np.ndarray, consequents: np.ndarray
) -> Counts:
    both = np.column_stack([consequents, antecedents]).astype(np.int16)
    n_consequent = np.bitwise_count(bits).sum(axis=1, dtype=int)[consequents]
    return Counts(
        len(has_item), count_rows(bits, antecedents), n_consequent, count_rows(bits, both)
    )


def gene_family(mined: Mined, is_used: np.ndarray, max_items: int | None) -> Family:
    """One-sided tests on the genes, of any frequent antecedent with any state of another mark.

    `mined` is from the genes. A rule that too few genes fit to be in it counts as a p of 1.
    """
    tree, splits = mined.tree, mined.splits
    is_barred = np.bincount(splits.node, ~is_used[splits.item], len(tree.size)) > 0
    fits = ~is_barred & (tree.size <= (max_items or len(is_used)))
    antecedents = ~is_barred & (tree.size > 0) & (tree.size < (max_items or len(is_used)))
    total = int((is_used.sum() - 2 * tree.size[antecedents]).sum())
    tested = p_values(*mined.counts_of(np.flatnonzero(mined.is_rule & fits[splits.node])).table)
    return Family.of(tested, untested=total - len(tested))


def combinations_family(found: Combinations, is_used: np.ndarray, max_items: int | None) -> Family:
    return gene_family(Mined(found.tree, found.splits), is_used, max_items)


def with_genes(listed: Listed, transactions: Transactions, family: Family) -> pd.DataFrame:
    """The table with each rule's counts and test among the genes themselves."""
    states, genes = transactions.states, listed.counts
    if transactions.selection is not None:
        genes = _count(states.has_item, states.bits, listed.antecedents, listed.consequents)
    p_genes = p_values(*genes.table)
    return listed.table.assign(
        genes=genes.n,
        genes_antecedent=genes.n_antecedent.astype(int),
        genes_consequent=genes.n_consequent.astype(int),
        genes_both=genes.n_both.astype(int),
        genes_confidence=genes.confidence,
        genes_lift=genes.lift,
        p_genes=p_genes,
        q_genes=family.q(p_genes),
    )


def judged(table: pd.DataFrame, p_corrected: np.ndarray | None, fdr: float) -> pd.DataFrame:
    """`p_corrected` is None where it plays no part, and NaN where it is not known."""
    passes = (table["q_genes"] <= fdr) & (table["lift"] > 1)
    if p_corrected is None:
        return table.assign(p_corrected=np.nan, significant=passes)
    return table.assign(p_corrected=p_corrected, significant=passes & (p_corrected <= fdr))


def corrected(
    listed: Listed, found: Null | None, least: int, min_confidence: float, min_lift: float
) -> np.ndarray:
    if found is None:
        return np.full(len(listed.log_p), np.nan)
    counts = listed.counts
    p = found.p_corrected(listed.log_p, least, min_confidence, min_lift)
    # A typed rule that misses a threshold is compared with chance under thresholds that it meets.
    misses = (
        (counts.n_both < least) | (counts.confidence < min_confidence) | (counts.lift < min_lift)
    )
    for row in np.flatnonzero(misses):
        own = (counts.n_both[row], counts.confidence[row], counts.lift[row])
        p[row] = found.p_corrected(
            listed.log_p[row], *map(min, own, (least, min_confidence, min_lift))
        )
    return p
