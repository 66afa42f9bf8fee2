"""All rules with enough support, and which of them are redundant."""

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
    """A rule is a split. Those of single items have no antecedent, and so are not rules."""

    tree: Itemsets
    splits: Splits

    @property
    def is_rule(self) -> np.ndarray:
        return self.splits.rest > 0

    @cached_property
    def _alone(self) -> np.ndarray:
        """The rows with each item."""
        singles = slice(*self.tree.children[0])
        return np.bincount(self.tree.item[singles], self.tree.n_rows[singles]).astype(np.int64)

    def counts_of(self, rules: np.ndarray) -> Counts:
        rows, (_, node, rest, item) = self.tree.n_rows, self.splits
        return Counts(int(rows[0]), rows[rest[rules]], self._alone[item[rules]], rows[node[rules]])

    def passing(self, min_confidence: float, min_lift: float) -> np.ndarray:
        rules = _confident(self.tree.n_rows, self.splits, min_confidence)
        return rules[self.counts_of(rules).lift >= min_lift] if min_lift else rules

    @cached_property
    def rivals(self) -> np.ndarray:
        """The best confidence among shorter rules, and among longer ones, with that consequent.

        A rival that makes a rule redundant passes any threshold that the rule passes.
        """
        order = np.argsort(self.tree.size.astype(np.int16), kind="stable")
        return _rivals(
            self.splits, order, self.counts_of(np.arange(len(self.splits.node))).confidence
        )


def mine(has_item: np.ndarray, least: int, max_items: int | None) -> Mined:
    tree = frequent_itemsets(has_item, least, max_items, MAX_ITEMSETS)
    if tree is None:
        raise InputError(
            f"At a support of {least:,} there are over {MAX_ITEMSETS:,} sets of states, which is"
            " the limit. Set max_items (try 3), raise min_support, or exclude marks."
        )
    return Mined(tree, splits_of(tree))


def unpruned(mined: Mined, passed: np.ndarray, prune: str) -> np.ndarray:
    """A rule gives way to a shorter one as confident, and with "both" to a better longer one."""
    if prune == "none":
        return passed
    confidence, (shorter, longer) = mined.counts_of(passed).confidence, mined.rivals[:, passed]
    return passed[(confidence > shorter) & ((prune == "longer") | (confidence >= longer))]


@kernel
def _confident(n_rows: np.ndarray, splits: Splits, least: float) -> np.ndarray:
    """In a kernel, because most rules fail, and are then not worth their other measures."""
    rules, count = np.empty(len(splits.node), np.int32), 0
    for rule in range(len(rules)):
        rest, rules[count] = splits.rest[rule], rule
        count += (rest > 0) & (n_rows[splits.node[rule]] / n_rows[rest] >= least)
    return rules[:count].astype(np.int64)


@kernel
def _rivals(splits: Splits, by_size: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """Each rule hands its best on to those with one item more, and then to those with one less."""
    first, rest, best = splits.first, splits.rest, np.zeros((2, len(confidence)))
    for side in range(2):
        for node in by_size[::-1].copy() if side else by_size:
            size = first[node + 1] - first[node]
            for dropped in range(size if size > 2 else 0):
                for place in range(size):
                    if place != dropped:
                        long = first[node] + place
                        short = first[rest[first[node] + dropped]] + place - (place > dropped)
                        giver, taker = (long, short) if side else (short, long)
                        best[side, taker] = max(
                            best[side, taker], best[side, giver], confidence[giver]
                        )
    return best
