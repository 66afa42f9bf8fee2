"""Specificity against the level of expression, and any track along the two classes' genes."""

import numpy as np
import pandas as pd

from ...data.intervals.windows import runs
from ..core.track_set import TrackSet, means_by_mark
from ..numerics.stats import benjamini_hochberg, rank_sum_test
from .genes import Genes, Levels
from .labels import HOUSEKEEPING, LABELS, SPECIFIC, UNLABELLED, Labels

QUANTILES = {"low": 5, "q1": 25, "median": 50, "q3": 75, "high": 95}


def _spread(values: np.ndarray) -> list[float]:
    return np.percentile(values, list(QUANTILES.values())).tolist()


def _unlabelled_groups(predictions: pd.DataFrame, min_expression: float) -> dict[str, pd.DataFrame]:
    """Among expressed genes with no label: the best scored, and as many most expressed."""
    free = predictions.loc[
        (predictions["label"] == "") & (predictions["expression"] >= min_expression)
    ]
    free = free.dropna(subset=["score", "entropy"])
    count = min(int(free["predicted"].sum()), len(free) // 4, 1000)
    return {
        "predicted": free.nlargest(count, "score"),
        "highly expressed": free.nlargest(count, "expression"),
    }


def entropy_contrast(predictions: pd.DataFrame, min_expression: float) -> pd.DataFrame:
    groups = _unlabelled_groups(predictions, min_expression)
    p = rank_sum_test(*(own["entropy"] for own in groups.values()))
    rows = [
        (name, len(own), *_spread(own["entropy"].to_numpy()), p)
        for name, own in groups.items()
        if len(own)
    ]
    return pd.DataFrame(rows, columns=["group", "n_genes", *QUANTILES, "p_value"])


def tissue_levels(
    levels: Levels | None, predictions: pd.DataFrame, min_expression: float
) -> dict[str, pd.DataFrame]:
    """Additional files 1 and 6. By group, gene × tissue: the level over the gene's highest."""
    if levels is None:
        return {}
    groups = {
        name: predictions.loc[predictions["label"] == name]
        for name in LABELS[[SPECIFIC, HOUSEKEEPING]]
    }
    shares = levels.values.div(levels.values.max(axis=1), axis=0)
    found = {
        name: shares.loc[own.sort_values("entropy").index].dropna(how="all")
        for name, own in (groups | _unlabelled_groups(predictions, min_expression)).items()
    }
    return {name: own for name, own in found.items() if len(own)}


def body_contrast(genes: Genes, labels: Labels, *track_sets: TrackSet | None) -> pd.DataFrame:
    """Figure 3A: each track's mean in exons, introns and the gene, also in thirds by length."""
    columns = ["track", "part", "length", "group", "n_genes", *QUANTILES, "p_value"]
    is_labelled = labels.label != UNLABELLED
    table, is_specific, rows = (
        genes.table.loc[is_labelled],
        labels.label[is_labelled] == SPECIFIC,
        [],
    )
    for tracks in filter(None, track_sets) if len(table) and "exons" in table else ():
        start, end = (
            np.concatenate([e[:-1] for e in table["exons"]]),
            np.concatenate([e[1:] for e in table["exons"]]),
        )
        counts = np.array([len(edges) - 1 for edges in table["exons"]])
        gene, size = np.repeat(np.arange(len(table)), counts), np.maximum(end - start, 0)
        is_exon = (np.arange(len(gene)) - np.repeat(np.cumsum(counts) - counts, counts)) % 2 == 0
        third = (
            (table["end"] - table["start"]).rank(method="first").to_numpy() * 3 // (len(table) + 1)
        )
        lengths = {"all": third >= 0, "short": third == 0, "medium": third == 1, "long": third == 2}
        windows = runs(table["chrom"].to_numpy()[gene], start, size, 1, tracks.sizes)
        for track, means in means_by_mark(tracks, windows).items():
            for part, weight in (
                ("exons", size * is_exon),
                ("introns", size * ~is_exon),
                ("gene", size),
            ):
                bases = np.bincount(gene, weight)
                level = np.bincount(gene, weight * np.nan_to_num(means)) / np.maximum(bases, 1)
                for length, kept in lengths.items():
                    sides = [
                        level[kept & (bases > 0) & side] for side in (is_specific, ~is_specific)
                    ]
                    if all(map(len, sides)):
                        p = rank_sum_test(*sides)
                        rows += [
                            (track, part, length, name, len(own), *_spread(own), p)
                            for name, own in zip(("specific", "housekeeping"), sides, strict=True)
                        ]
    found = pd.DataFrame(rows, columns=columns)
    return found.assign(
        q_value=np.repeat(benjamini_hochberg(found["p_value"].to_numpy(float)[::2]), 2)
    )
