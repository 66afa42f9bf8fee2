"""This module gathers the marks' profiles in each group of genes, and correlates them in pairs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .features import Features
from .genes import Genes
from .labels import HOUSEKEEPING, SPECIFIC, Labels

_FEWEST_POSITIONS = 3  # two points always correlate


@dataclass(frozen=True)
class Profiles:
    """Holds each gene's level of each mark at each position, for several groups of genes."""

    marks: list[str]
    positions: list[str]
    groups: dict[str, np.ndarray]  # gene × mark × position; NaN where a table has no such column

    def summary(self, group: str, mark: str) -> pd.DataFrame:
        """Return the mean and SD over a group's genes, by position, as in the paper's Figure 2."""
        values = pd.DataFrame(self.groups[group][:, self.marks.index(mark)], columns=self.positions)
        return pd.DataFrame({"mean": values.mean(), "sd": values.std()})


def group_profiles(
    features_of: Callable[[str], Features],
    kind: str,
    genes: Genes,
    labels: Labels,
    measures: pd.DataFrame,
    promoter_class: str,
) -> Profiles:
    """Gather the profiles of one class's specific, housekeeping and highly expressed genes.

    As many genes count as highly expressed as are specific, and no gene counts as both.
    """
    features = features_of(kind)
    is_in_class = (genes.table["promoter_class"] == promoter_class).to_numpy()
    is_specific = is_in_class & (labels.label == SPECIFIC)
    expression = measures["expression"].where(is_in_class & ~is_specific)
    ranks = expression.rank(ascending=False, method="first")
    members = {
        "specific": is_specific,
        "housekeeping": is_in_class & (labels.label == HOUSEKEEPING),
        "highly expressed": (ranks <= is_specific.sum()).to_numpy(),
    }
    mark_codes, marks = pd.factorize(features.marks)
    position_codes, positions = pd.factorize(features.positions)
    groups = {}
    for name, is_member in members.items():
        if is_member.any():
            values = np.full((is_member.sum(), len(marks), len(positions)), np.nan, np.float32)
            values[:, mark_codes, position_codes] = features.values[is_member]
            groups[name] = values
    return Profiles(marks.tolist(), positions.tolist(), groups)


def correlations_table(profiles_of: Callable[[str], Profiles], genes: Genes) -> pd.DataFrame:
    """Tabulate the median over the genes of Pearson's r between two marks' profiles.

    This is the paper's Table 2.
    """
    rows = []
    for promoter_class in genes.classes:
        profiles = profiles_of(promoter_class)
        marks = profiles.marks
        for group, values in profiles.groups.items():
            for first, second, r in _pair_correlations(values):
                median = np.median(r) if len(r) else np.nan
                rows.append((promoter_class, group, marks[first], marks[second], len(r), median))
    return pd.DataFrame(
        rows, columns=["promoter_class", "group", "mark", "other_mark", "n_genes", "r"]
    )


def _pair_correlations(values: np.ndarray) -> Iterator[tuple[int, int, np.ndarray]]:
    """Yield each pair of marks, with their r in each gene where neither profile is flat.

    An r is over the positions that both marks have.
    """
    has_position = ~np.isnan(values[0])  # mark × position
    n_shared = has_position.astype(int) @ has_position.T
    cache: dict[tuple[int, bytes], np.ndarray] = {}

    def standardised(mark: int, is_shared: np.ndarray) -> np.ndarray:
        key = (mark, is_shared.tobytes())
        if key not in cache:
            cache[key] = _unit_rows(values[:, mark, is_shared].astype(float))
        return cache[key]

    for first, second in np.argwhere(np.triu(n_shared >= _FEWEST_POSITIONS, 1)):
        is_shared = has_position[first] & has_position[second]
        r = np.einsum("gp,gp->g", standardised(first, is_shared), standardised(second, is_shared))
        yield first, second, r[~np.isnan(r)]


def _unit_rows(profiles: np.ndarray) -> np.ndarray:
    """Centre each row and scale it to length 1. A row that is flat but for rounding becomes NaN."""
    centred = profiles - profiles.mean(axis=1, keepdims=True)
    length = np.linalg.norm(centred, axis=1)
    length[length <= 1e-5 * np.linalg.norm(profiles, axis=1)] = np.nan
    return centred / length[:, None]
