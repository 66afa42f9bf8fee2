"""This module compares biclusters with the loci's values, other tracks and other results."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.errors import InputError, counted, unknown_name
from ...data.genes.matching import match_genes
from ...data.genes.names import names_by_id
from ...data.source import Source
from ...data.tables.matrices import read_matrix, read_variables
from ...data.tables.table import read_table
from ..numerics.stats import ks_test
from .labels import match_loci
from .merging import Merged, has_locus, has_mark
from .tensor import Tensor

EXPRESSION = "expression of the nearest gene (z)"
_PERCENTILES = {"low": 5, "q1": 25, "median": 50, "q3": 75, "high": 95}


@dataclass(frozen=True)
class Values:
    """Holds the variables that biclusters are tested for, with a value of each at each locus."""

    table: pd.DataFrame  # locus × variable
    notices: tuple[str, ...]


def locus_values(
    values: Source | None,
    expression: Source | None,
    column: str | None,
    tensor: Tensor,
    extra: Tensor | None,
) -> Values:
    """Gather the nearest genes' expression, the given values and the extra tracks' means."""
    table = pd.DataFrame(index=tensor.loci.index)
    notices = []
    if expression is not None:
        table[EXPRESSION], expression_notices = _nearest_expression(expression, column, tensor)
        notices += expression_notices
    if values is not None:
        matrix = read_variables(values, "variable")
        matches = match_loci(values, matrix.values.index, tensor)
        table = table.join(matches.aligned(matrix.values))
        notices += [*matrix.notices, matches.notice]
    if extra is not None:
        for mark, profiles in zip(extra.marks, extra.raw.swapaxes(0, 1), strict=True):
            table[f"mean of {mark}"] = pd.DataFrame(profiles).mean(axis=1).astype(float)
        notices += [notice for notice in extra.notices if notice not in tensor.notices]
    return Values(table, tuple(notices))


def _nearest_expression(
    expression: Source, column: str | None, tensor: Tensor
) -> tuple[pd.Series, list[str]]:
    """Return the level of each locus's nearest gene, as a z-score about the median, and notices."""
    if "gene" not in tensor.loci:
        raise InputError("'expression' needs 'genes', and loci with coordinates.")
    matrix = read_matrix(expression, "sample")
    levels = matrix.pick([column] if column else [], "expression column").mean(axis=1)
    if levels.min() >= 0:
        levels = np.log2(1 + levels)
    sides = (matrix.name, "the nearest genes")
    matches = match_genes(levels.index, tensor.loci["gene"], names_by_id(tensor.loci), sides=sides)
    z_scores = (levels - levels.median()) / (levels.std() or 1)
    scores = matches.aligned(z_scores.to_frame("z"))["z"]
    notices = [*matrix.notices, matches.notice]
    if n_lacking := int(scores.isna().sum()):
        notices.append(f"The nearest gene of {counted(n_lacking, 'locus')} has no expression.")
    return scores, notices


def value_tests(
    merged: Merged, described: pd.DataFrame, tensor: Tensor, values: Values
) -> pd.DataFrame:
    """Test each variable in each group of loci against the loci that the group is compared with.

    The test is Kolmogorov-Smirnov, with Bonferroni's correction over one variable's groups.
    """
    rows = []
    groups = _groups(merged, described, tensor) if values.table.shape[1] else []
    for variable, column in values.table.items():
        numbers = column.to_numpy(float)
        is_known = ~np.isnan(numbers)
        for name, in_group, in_others in groups:
            sample = numbers[in_group & is_known]
            others = numbers[in_others & is_known]
            if len(sample) and len(others):
                p = ks_test(sample, others)
                spread = np.percentile(sample, list(_PERCENTILES.values()))
                rows.append((variable, name, len(sample), *spread, np.median(others), p))
    columns = ["variable", "group", "n_loci", *_PERCENTILES, "median_others", "p_value"]
    table = pd.DataFrame(rows, columns=columns)
    n_tests = table.groupby("variable")["group"].transform("size")
    return table.assign(p_corrected=np.minimum(table["p_value"] * n_tests, 1))


def _groups(
    merged: Merged, described: pd.DataFrame, tensor: Tensor
) -> list[tuple[str, np.ndarray, np.ndarray]]:
    """List each group's name, its loci, and the loci that it is compared with.

    A bicluster stands against the other loci, and the biclusters with a mark against those without.
    """
    members = has_locus(merged, tensor)
    groups = [
        (name, loci, ~loci) for name, loci in zip(described["bicluster"], members, strict=True)
    ]
    for mark, with_mark in zip(tensor.marks, has_mark(merged, tensor).T, strict=True):
        groups.append((f"with {mark}", *_classes(members, with_mark)))
    return groups


def _classes(members: np.ndarray, with_mark: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the loci of the biclusters that have a mark, and those only in other biclusters."""
    inside = np.asarray(members[with_mark].any(axis=0))
    return inside, members.any(axis=0) & ~inside


def bicluster_medians(tests: pd.DataFrame, described: pd.DataFrame) -> pd.DataFrame:
    """Return the medians of the value tests, as bicluster × variable."""
    of_biclusters = tests.loc[tests["group"].isin(described["bicluster"])]
    return of_biclusters.pivot(index="group", columns="variable", values="median")


def value_correlations(medians: pd.DataFrame) -> pd.DataFrame:
    """Correlate each variable's median with that of expression, over the biclusters (Figure 5B).

    The measure is Pearson's r. There is no p, because biclusters share loci.
    """
    rows = []
    if EXPRESSION in medians:
        for variable in medians.columns.drop(EXPRESSION):
            pairs = medians[[variable, EXPRESSION]].dropna()
            rows.append((variable, len(pairs), pairs.corr(min_periods=3).iloc[0, 1]))
    return pd.DataFrame(rows, columns=["variable", "n_biclusters", "r"])


def class_profiles(
    merged: Merged, tensor: Tensor, extra: Tensor | None, track: str, mark: str
) -> dict[str, tuple[int, pd.Series]]:
    """Return each class's number of loci, and a track's mean there by position (Figure 5A).

    The loci are classed by whether their biclusters have `mark`.
    """
    source = extra if extra is not None and track in extra.marks else tensor
    for name, known in ((track, source.marks), (mark, tensor.marks)):
        if name not in known:
            raise unknown_name("mark", name, known)
    members = has_locus(merged, tensor)
    inside, outside = _classes(members, has_mark(merged, tensor)[:, tensor.marks.index(mark)])
    classes = {
        f"with {mark}": inside,
        f"without {mark}": outside,
        "in no bicluster": ~members.any(axis=0),
    }
    profiles = pd.DataFrame(source.raw[:, source.marks.index(track)], columns=source.positions)
    return {name: (int(rows.sum()), profiles.loc[rows].mean()) for name, rows in classes.items()}


def mark_frequencies(
    merged: Merged, tensor: Tensor, signals: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return each mark's share of the loci, and log10 of each pair's share over its expectation."""
    n_loci, n_marks, _ = tensor.raw.shape
    marks = has_mark(merged, tensor)
    n_both = np.zeros((n_marks, n_marks))  # the loci in a bicluster that has both marks
    for a, has_a in enumerate(marks.T):
        with_a = merged.blocks.take(has_a)
        for b in np.flatnonzero(marks[has_a].any(axis=0)):
            n_both[a, b] = with_a.take(marks[has_a, b]).n_covered
    alone = np.diag(n_both) / n_loci
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.log10(n_both / n_loci / np.outer(alone, alone))
    ratios[~np.isfinite(ratios) | np.eye(n_marks, dtype=bool)] = np.nan
    shares = {"with_signal": signals.any(axis=1).mean(axis=1), "in_biclusters": alone}
    return pd.DataFrame(shares, index=tensor.marks), ratios


def other_results(kept: dict[str, dict[str, float]], source: Source | None) -> dict[str, pd.Series]:
    """Return the coverage by set of marks, for each result that was kept or written earlier."""
    results = {name: pd.Series(coverage, dtype=float) for name, coverage in kept.items()}
    if source is not None:
        table = read_table(source)
        coverage = table.numbers([table.require("coverage")])[:, 0]
        results[source.short_name] = pd.Series(coverage, table.text(table.require("marks")))
    return {name: by_state(coverage) for name, coverage in results.items()}


def by_state(values: pd.Series) -> pd.Series:
    """Index values by each set's marks in sorted order, whatever the order of the tracks.

    A set that occurs twice keeps its largest value.
    """
    return values.groupby(lambda marks: ",".join(sorted(marks.split(",")))).max()


def state_expression(medians: pd.DataFrame, described: pd.DataFrame) -> pd.Series:
    """Return the median expression near the loci of each set of marks, if `expression` is set."""
    levels = medians.reindex(index=described["bicluster"], columns=[EXPRESSION])[EXPRESSION]
    return by_state(pd.Series(levels.to_numpy(float), described["marks"]).dropna())
