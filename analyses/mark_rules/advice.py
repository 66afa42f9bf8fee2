"""This module tells the user what to change when no rule is left."""

import numpy as np

from ..rules.measures import threshold_advice
from .mining import Mined
from .transactions import Transactions


def why_no_rules(
    source: Transactions, mined: Mined, is_used: np.ndarray, min_confidence: float, min_lift: float
) -> str:
    """Say which setting left no rule, and the value that brings some back."""
    selection = source.selection
    if mined.is_rule.any():
        supported = mined.counts_of(np.flatnonzero(mined.is_rule))
        return threshold_advice(supported, min_confidence, min_lift)
    if selection and not len(selection.ec):
        most_genes = selection.combinations.states.has_item.sum(axis=0).max()
        if most_genes > 2:
            return f"No mark is high or low at enough genes. Lower min_genes below {most_genes:,}."
        return "No mark is high or low at enough genes. Move the percentiles inward."
    if selection and not len(selection.coherent):
        return f"No combination is co-expressed. Lower min_ec below {selection.ec.max():.3f}."
    if selection and not len(selection.functional):
        return "A factor is bound to every co-expressed combination. Lower binding_alpha or min_ec."
    has_item = (source.has_item & is_used).astype(np.float32)
    best_pair_support = int(np.triu(has_item.T @ has_item, 1).max())
    if best_pair_support:
        return f"No rule reaches the support. Lower it to {best_pair_support:,}."
    return "No two marks are left together. Lower min_ec or min_genes, or leave out fewer marks."
