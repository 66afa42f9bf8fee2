"""Biclusters against what else is known of the loci: values, other tracks, and other results."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.errors import InputError, counted, unknown_name
from ...data.source import Source
from ...data.tables.matrices import common_genes, read_matrix
from ...data.tables.table import read_table
from ..numerics.stats import ks_test
from .labels import unmatched
from .merging import Merged, has_locus, has_mark
from .tensor import Tensor

EXPRESSION = "expression of the nearest gene (z)"


@dataclass(frozen=True)
class Values:
    table: pd.DataFrame  # locus × variable
    notices: tuple[str, ...]


def locus_values(
    values: Source | None,
    expression: Source | None,
    column: str | None,
    tensor: Tensor,
    extra: Tensor | None,
) -> Values:
    table, notices = pd.DataFrame(index=tensor.loci.index), []
    if expression is not None:
        if "gene" not in tensor.loci:
            raise InputError("'expression' needs 'genes', and loci with coordinates.")
        matrix = read_matrix(expression, "sample")
        levels = matrix.pick([column] if column else [], "expression column").mean(axis=1)
        levels = np.log2(1 + levels) if levels.min() >= 0 else levels
        key = max(("gene", "name"), key=lambda key: tensor.loci[key].isin(levels.index).sum())
        common_genes(
            matrix.name, levels.index, "the nearest genes", pd.Index(tensor.loci[key].dropna())
        )
        table[EXPRESSION] = tensor.loci[key].map((levels - levels.median()) / (levels.std() or 1))
        notices += matrix.notices
        if lacking := int(table[EXPRESSION].isna().sum()) - tensor.n_decoys:
            notices.append(f"The nearest gene of {counted(lacking, 'locus')} has no expression.")
    if values is not None:
        matrix = read_matrix(values, "variable")
        common_genes(
            matrix.name, matrix.values.index, "the loci", pd.Index(tensor.loci["locus"]), "locus"
        )
        table = table.join(matrix.values.reindex(tensor.loci["locus"]).reset_index(drop=True))
        notices += matrix.notices + unmatched(values, matrix.values.index, tensor)
    if extra is not None:
        for mark, profiles in zip(extra.marks, extra.raw.swapaxes(0, 1), strict=True):
            table[f"mean of {mark}"] = pd.DataFrame(profiles).mean(axis=1).astype(float)
        notices += [notice for notice in extra.notices if notice not in tensor.notices]
    return Values(table, tuple(notices))


def value_tests(
    merged: Merged, described: pd.DataFrame, tensor: Tensor, values: Values
) -> pd.DataFrame:
    """Each bicluster against the other loci, and the biclusters with a mark against those without.

    Kolmogorov-Smirnov, with Bonferroni's correction over one variable's groups.
    """
    columns = [
        "variable",
        "group",
        "n_loci",
        "low",
        "q1",
        "median",
        "q3",
        "high",
        "median_others",
        "p_value",
    ]
    rows = []
    if values.table.shape[1]:
        members, marks = has_locus(merged, tensor), has_mark(merged, tensor)
        groups = [
            (name, own, ~own) for name, own in zip(described["bicluster"], members, strict=True)
        ]
        for mark, has in zip(tensor.marks, marks.T, strict=True):
            groups.append((f"with {mark}", *_classes(members, has)))
        for variable, column in values.table.items():
            numbers = column.to_numpy(float)
            for name, *sides in groups:
                own, others = (numbers[side & ~np.isnan(numbers)] for side in sides)
                if len(own) and len(others):
                    p = ks_test(own, others)
                    spread = np.percentile(own, [5, 25, 50, 75, 95])
                    rows.append((variable, name, len(own), *spread, np.median(others), p))
    table = pd.DataFrame(rows, columns=columns)
    tests = table.groupby("variable")["group"].transform("size")
    return table.assign(p_corrected=np.minimum(table["p_value"] * tests, 1))


def _classes(members: np.ndarray, has: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The loci of the biclusters that have a mark, and those only in other biclusters."""
    inside, covered = (np.asarray(own.any(axis=0)) for own in (members[has], members))
    return inside, covered & ~inside


def bicluster_medians(tests: pd.DataFrame, described: pd.DataFrame) -> pd.DataFrame:
    """Bicluster × variable."""
    own = tests.loc[tests["group"].isin(described["bicluster"])]
    return own.pivot(index="group", columns="variable", values="median")


def value_correlations(medians: pd.DataFrame) -> pd.DataFrame:
    """Figure 5B: Pearson's r, over the biclusters, of a variable's median with expression's.

    There is no p, because biclusters share loci.
    """
    rows = []
    for variable in medians.columns.drop(EXPRESSION) if EXPRESSION in medians else ():
        pairs = medians[[variable, EXPRESSION]].dropna()
        rows.append((variable, len(pairs), pairs.corr(min_periods=3).iloc[0, 1]))
    return pd.DataFrame(rows, columns=["variable", "n_biclusters", "r"])


def class_profiles(
    merged: Merged, tensor: Tensor, extra: Tensor | None, track: str, mark: str
) -> dict[str, tuple[int, pd.Series]]:
    """Figure 5A: each class's number of loci, and a track's mean by position. No decoy counts."""
    own = extra if extra is not None and track in extra.marks else tensor
    for name, known in ((track, own.marks), (mark, tensor.marks)):
        if name not in known:
            raise unknown_name("mark", name, known)
    members = has_locus(merged, tensor)[:, : len(tensor.loci) - tensor.n_decoys]
    inside, outside = _classes(members, has_mark(merged, tensor)[:, tensor.marks.index(mark)])
    classes = {
        f"with {mark}": inside,
        f"without {mark}": outside,
        "in no bicluster": ~members.any(axis=0),
    }
    profiles = pd.DataFrame(own.raw[: len(inside), own.marks.index(track)], columns=own.positions)
    return {name: (int(rows.sum()), profiles.loc[rows].mean()) for name, rows in classes.items()}


def mark_frequencies(
    merged: Merged, tensor: Tensor, signals: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray]:
    """Each mark's share of the loci, and log10 of each pair's observed over expected share."""
    members, marks = has_locus(merged, tensor), has_mark(merged, tensor)
    with_mark = [merged.blocks.loci[has] for has in marks.T]
    both = np.zeros((len(tensor.marks),) * 2)
    for a, (loci, has) in enumerate(zip(with_mark, marks.T, strict=True)):
        for b in np.flatnonzero(marks[has].any(axis=0)):
            both[a, b] = np.bitwise_count(np.bitwise_or.reduce(loci[marks[has, b]], axis=0)).sum()
    alone = np.diag(both) / members.shape[1]
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.log10(both / members.shape[1] / np.outer(alone, alone))
    ratios[~np.isfinite(ratios) | np.eye(len(both), dtype=bool)] = np.nan
    shares = {"with_signal": signals.any(axis=1).mean(axis=1), "in_biclusters": alone}
    return pd.DataFrame(shares, index=tensor.marks), ratios


def other_results(kept: dict[str, dict[str, float]], source: Source | None) -> dict[str, pd.Series]:
    """Coverage by set of marks, of results that were kept or written earlier."""
    results = {name: pd.Series(coverage, dtype=float) for name, coverage in kept.items()}
    if source is not None:
        table = read_table(source)
        coverage = table.numbers([table.require("coverage")])[:, 0]
        results[source.short_name] = pd.Series(coverage, table.text(table.require("marks")))
    return {name: by_state(coverage) for name, coverage in results.items()}


def by_state(coverage: pd.Series) -> pd.Series:
    """With the marks of each set in one order, whatever the order of the tracks."""
    return coverage.groupby(lambda marks: ",".join(sorted(marks.split(",")))).max()


def state_expression(medians: pd.DataFrame, described: pd.DataFrame) -> pd.Series:
    """The median expression near the loci of each set of marks. Empty without `expression`."""
    own = medians.reindex(index=described["bicluster"], columns=[EXPRESSION])[EXPRESSION]
    return by_state(pd.Series(own.to_numpy(float), described["marks"]).dropna())
