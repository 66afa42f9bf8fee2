"""This module turns mined or typed rules into tables, with the evidence among the genes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from ...data.errors import InputError
from ..numerics.bitsets import pack
from ..numerics.stats import Family, ascending, from_log, log_p_values, p_values, verdicts
from ..rules.measures import Counts
from ..rules.text import as_text
from .coexpression import Coexpression
from .family import largest_p
from .itemsets import NO_ITEM, count_rows, items_of
from .mining import Mined
from .permutations import Null
from .states import States
from .transactions import Transactions

MAX_RULES = 1_000_000


@dataclass(frozen=True)
class Listed:
    """Holds rules as items and counts, in the order of their table."""

    antecedents: np.ndarray  # rule × place, padded
    consequents: np.ndarray
    counts: Counts
    log_p: np.ndarray
    table: pd.DataFrame

    @property
    def items(self) -> np.ndarray:
        """Return the items as rule × place, with the consequent first."""
        return np.column_stack([self.consequents, self.antecedents]).astype(np.int16)


def list_mined(mined: Mined, shown: np.ndarray, states: States) -> Listed:
    """List the mined rules in `shown`, with the smallest p first."""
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
    """Read these rules and count them among the transactions, in the order given."""
    states = transactions.states
    rules = []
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
    """Count each rule's 2×2 table among the rows of `has_item`, which `bits` holds packed."""
    both = np.column_stack([consequents, antecedents]).astype(np.int16)
    n_consequent = np.bitwise_count(bits).sum(axis=1, dtype=int)[consequents]
    return Counts(
        len(has_item), count_rows(bits, antecedents), n_consequent, count_rows(bits, both)
    )


def with_genes(
    listed: Listed, transactions: Transactions, family: Callable[[float], Family]
) -> pd.DataFrame:
    """Return the table with each rule's counts and test among the genes themselves."""
    if transactions.selection is None:
        genes = listed.counts
    else:
        states = transactions.states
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
        q_genes=family(largest_p(p_genes)).q(p_genes),
    )


def judged_among_genes(table: pd.DataFrame, fdr: float) -> pd.DataFrame:
    """Add the verdicts to rules that were mined from the genes, where one test decides."""
    holds = _holds_in_genes(table, fdr)
    blank = np.full(len(table), np.nan)
    return _with_verdicts(table, holds, blank, blank, pd.array(holds, "boolean"), fdr)


def judged(
    listed: Listed,
    table: pd.DataFrame,
    coexpression: Coexpression | None,
    null: Null | None,
    fdr: float,
) -> pd.DataFrame:
    """Add the slow tests and the verdicts to rules from combinations.

    A test that has not run is given as None, and leaves blank whatever depends on it.
    """
    q, p_corrected = np.full((2, len(table)), np.nan)
    if coexpression is not None:
        q = coexpression.q_of(listed.antecedents, listed.consequents)
    if null is not None:
        p_corrected = null.p_corrected(listed.log_p, listed.counts.n_both)
    holds = _holds_in_genes(table, fdr)
    return _with_verdicts(table, holds, q, p_corrected, verdicts(holds & (q <= fdr), q), fdr)


def _holds_in_genes(table: pd.DataFrame, fdr: float) -> np.ndarray:
    return (table["q_genes"].to_numpy() <= fdr) & (table["genes_lift"].to_numpy() > 1)


def _with_verdicts(
    table: pd.DataFrame,
    holds: np.ndarray,
    q: np.ndarray,
    p_corrected: np.ndarray,
    significant: ExtensionArray,
    fdr: float,
) -> pd.DataFrame:
    """Join the verdicts to the table in one step, since this runs at each move of a slider."""
    columns = {
        "holds_in_genes": holds,
        "q_coexpressed": q,
        "coexpressed": verdicts(q <= fdr, q),
        "p_corrected": p_corrected,
        "significant": significant,
    }
    return pd.concat([table, pd.DataFrame(columns, table.index)], axis=1)
