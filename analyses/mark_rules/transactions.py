"""This module chooses what rules are mined from: the functional combinations, or the genes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .binding import BOUND, INCOHERENT, KINDS, Binding, Strongest, kinds
from .combinations import Combinations
from .itemsets import membership
from .states import States


@dataclass(frozen=True)
class Selection:
    """Holds the combinations, sorted into kinds by coherence and binding."""

    combinations: Combinations
    ec: np.ndarray
    min_ec: float
    kind: np.ndarray  # indices into KINDS
    binding: Binding | None
    strongest: Strongest | None
    alpha: float

    def count(self, *names: str) -> int:
        """Count the combinations of these kinds."""
        return int(np.isin(self.kind, list(map(KINDS.index, names))).sum())

    @property
    def coherent(self) -> np.ndarray:
        return np.flatnonzero(self.kind != KINDS.index(INCOHERENT))

    @property
    def functional(self) -> np.ndarray:
        return np.flatnonzero(is_functional(self.kind))

    @property
    def n_tests(self) -> int:
        """Return Bonferroni's factor, which is coherent combinations × factors."""
        return len(self.coherent) * (len(self.binding.factors) if self.binding else 0)

    def has_item(self, rows: np.ndarray) -> np.ndarray:
        """Return the states of these combinations, as combination × item booleans."""
        return membership(self.combinations.items[rows], len(self.combinations.states.labels))


def is_functional(kind: np.ndarray) -> np.ndarray:
    """Tell which combinations are coherent, and bound by no factor other than a modifier."""
    return (kind != KINDS.index(INCOHERENT)) & (kind != KINDS.index(BOUND))


def select(
    combinations: Combinations,
    ec: np.ndarray,
    min_ec: float,
    binding: Binding | None,
    strongest: Strongest | None,
    alpha: float,
) -> Selection:
    """Sort the combinations into kinds, by the thresholds on coherence and binding."""
    is_coherent = ec >= min_ec
    n_tests = int(is_coherent.sum()) * (len(binding.factors) if binding else 0)
    kind = kinds(is_coherent, strongest, n_tests, alpha)
    return Selection(combinations, ec, min_ec, kind, binding, strongest, alpha)


@dataclass(frozen=True)
class Transactions:
    """Holds the rows that rules are mined from, which are combinations or genes."""

    has_item: np.ndarray  # transaction × item
    states: States  # of the genes that they come from
    selection: Selection | None  # None if the genes are the transactions


def from_genes(states: States) -> Transactions:
    return Transactions(states.has_item, states, None)


def from_combinations(selection: Selection) -> Transactions:
    return Transactions(
        selection.has_item(selection.functional), selection.combinations.states, selection
    )


def combinations_table(transactions: Transactions) -> pd.DataFrame:
    """List the combinations, the most coherent first. There are none if genes are mined."""
    selection = transactions.selection
    if selection is None:
        return pd.DataFrame(
            columns=["combination", "n_states", "n_genes", "ec", "kind", "top_factor", "p_binding"]
        )
    combinations = selection.combinations
    strongest = selection.strongest
    top_factor = ""
    p_binding = np.nan
    if strongest and selection.binding:
        top_factor = selection.binding.factors[strongest.factor]
        p_binding = np.minimum(strongest.p_modifier, strongest.p_other)
    table = pd.DataFrame(
        {
            "combination": combinations.texts,
            "n_states": combinations.tree.size[1:].astype(int),
            "n_genes": combinations.n_genes.astype(int),
            "ec": selection.ec,
            "kind": np.array(KINDS)[selection.kind],
            "top_factor": top_factor,
            "p_binding": p_binding,
        }
    )
    return table.sort_values("ec", ascending=False, kind="stable", ignore_index=True)


def states_by_coherence(
    transactions: Transactions, window: int = 10
) -> tuple[np.ndarray, np.ndarray]:
    """Slide a window over the transactions from low EC to high, and take each state's share.

    Returns the shares as item × position, and the EC at each position.
    """
    selection = transactions.selection
    ec = np.empty(0) if selection is None else selection.ec[selection.functional]
    order = np.argsort(ec)
    window = max(min(window, len(ec)), 1)
    totals = np.cumsum(np.pad(transactions.has_item[order], ((1, 0), (0, 0))), axis=0)
    return (totals[window:] - totals[:-window]).T / window, ec[order][window - 1 :]
