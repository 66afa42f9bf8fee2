"""This module mines all rules with enough support, and finds the redundant ones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...data.errors import InputError
from ..numerics.kernels import kernel
from ..rules.measures import Counts
from .itemsets import Itemsets, Splits, frequent_itemsets, splits_of

MAX_ITEMSETS = 1_500_000


@dataclass(frozen=True)
class Mined:
    """Holds the frequent itemsets and their rules. A rule goes by its index among the splits.

    The splits of single items have no antecedent, and so are not rules.
    """

    tree: Itemsets
    splits: Splits

    @property
    def is_rule(self) -> np.ndarray:
        return self.splits.rest > 0

    @cached_property
    def item_counts(self) -> np.ndarray:
        """Count the rows that have each item."""
        singles = slice(*self.tree.children[0])
        return np.bincount(self.tree.item[singles], self.tree.n_rows[singles]).astype(np.int64)

    def counts_of(self, rules: np.ndarray) -> Counts:
        n_rows = self.tree.n_rows
        return Counts(
            n=int(n_rows[0]),
            n_antecedent=n_rows[self.splits.rest[rules]],
            n_consequent=self.item_counts[self.splits.item[rules]],
            n_both=n_rows[self.splits.node[rules]],
        )

    def passing(self, min_confidence: float, min_lift: float) -> np.ndarray:
        """Return the rules that reach this confidence and this lift."""
        rules = _confident(self.tree.n_rows, self.splits, min_confidence)
        return rules[self.counts_of(rules).lift >= min_lift] if min_lift else rules

    @cached_property
    def rivals(self) -> np.ndarray:
        """Return the best confidence among each rule's shorter rivals, and among its longer ones.

        The result is 2 × rule. A rival has the same consequent, and a subset or a superset of the
        antecedent. One that makes a rule redundant passes any threshold that the rule passes.
        """
        by_size = np.argsort(self.tree.size.astype(np.int16), kind="stable")
        confidence = self.counts_of(np.arange(len(self.splits.node))).confidence
        return _rivals(self.splits, by_size, confidence)


def mine(has_item: np.ndarray, min_count: int, max_items: int | None) -> Mined:
    """Mine the rules that at least `min_count` rows of `has_item` (transaction × item) fit."""
    tree = frequent_itemsets(has_item, min_count, max_items, MAX_ITEMSETS)
    if tree is None:
        raise InputError(
            f"At a support of {min_count:,} there are over {MAX_ITEMSETS:,} sets of states, which"
            " is the limit. Set max_items (try 3), raise min_support, or exclude marks."
        )
    return Mined(tree, splits_of(tree))


def unpruned(mined: Mined, passed: np.ndarray, prune: str) -> np.ndarray:
    """Return the rules in `passed` that are not redundant.

    A rule gives way to a shorter one that is as confident. With "both", it also gives way to a
    longer one that is more confident.
    """
    if prune == "none":
        return passed
    confidence = mined.counts_of(passed).confidence
    best_shorter, best_longer = mined.rivals[:, passed]
    is_kept = confidence > best_shorter
    if prune == "both":
        is_kept &= confidence >= best_longer
    return passed[is_kept]


@kernel
def _confident(n_rows: np.ndarray, splits: Splits, min_confidence: float) -> np.ndarray:
    """Return the rules that reach this confidence.

    This is a kernel because most rules fail, and are then not worth their other measures.
    """
    rules = np.empty(len(splits.node), np.int32)
    count = 0
    for rule in range(len(rules)):
        rest = splits.rest[rule]
        rules[count] = rule
        count += (rest > 0) & (n_rows[splits.node[rule]] / n_rows[rest] >= min_confidence)
    return rules[:count].astype(np.int64)


@kernel
def _rivals(splits: Splits, by_size: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """Return the best confidence among shorter rules (side 0) and among longer ones (side 1).

    Each rule hands its best on to those with one item more, and then to those with one less.
    """
    first, rest = splits.first, splits.rest
    best = np.zeros((2, len(confidence)))
    for side in range(2):
        nodes = by_size[::-1].copy() if side else by_size
        for node in nodes:
            size = first[node + 1] - first[node]
            if size <= 2:  # no shorter rule has an antecedent
                continue
            for dropped in range(size):
                for place in range(size):
                    if place != dropped:
                        long = first[node] + place
                        short = first[rest[first[node] + dropped]] + place - (place > dropped)
                        giver, taker = (long, short) if side else (short, long)
                        best[side, taker] = max(
                            best[side, taker], best[side, giver], confidence[giver]
                        )
    return best
