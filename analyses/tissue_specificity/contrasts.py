"""This module contrasts groups of genes: by their entropy, and by the signal along them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...data.intervals.windows import runs
from ..core.track_set import TrackSet, means_by_mark
from ..numerics.stats import benjamini_hochberg, permutation_p, rank_sum_test
from .calls import called_by_marks
from .chance import LARGEST_GROUP
from .genes import Genes, Levels
from .labels import HOUSEKEEPING, LABELS, SPECIFIC, UNLABELLED, Labels

QUANTILES = {"low": 5, "q1": 25, "median": 50, "q3": 75, "high": 95}


def _percentiles(values: np.ndarray) -> list[float]:
    return np.percentile(values, list(QUANTILES.values())).tolist()


def entropy_candidates(
    genes: Genes, measures: pd.DataFrame, labels: Labels, scores: np.ndarray, min_expression: float
) -> pd.DataFrame:
    """Return the expressed genes with no label that have a score and an entropy, by their rows."""
    table = genes.table[["promoter_class"]].join(measures).assign(score=scores)
    is_candidate = (labels.label == UNLABELLED) & (table["expression"] >= min_expression)
    return table.loc[is_candidate].dropna(subset=["score", "entropy"])


def entropy_groups(candidates: pd.DataFrame, predictions: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return the best scored of the candidates, and as many of the most expressed."""
    n_predicted = int(called_by_marks(predictions)[candidates.index].sum())
    count = min(n_predicted, len(candidates) // 4, LARGEST_GROUP)
    return {
        "predicted": candidates.nlargest(count, "score"),
        "highly expressed": candidates.nlargest(count, "expression"),
    }


def entropy_contrast(groups: dict[str, pd.DataFrame], by_chance: np.ndarray | None) -> pd.DataFrame:
    """Compare the entropy of the best scored genes with that of the most expressed.

    The most expressed are the same under any labels, so the test needs only the best scored.
    """
    p = np.nan
    count = len(groups["predicted"])
    if by_chance is not None and count:
        observed, *shuffled = by_chance[:, :count].mean(axis=1)
        p = float(permutation_p(observed, np.array(shuffled)))
    rows = [
        (name, len(genes), *_percentiles(genes["entropy"].to_numpy()), p)
        for name, genes in groups.items()
        if len(genes)
    ]
    return pd.DataFrame(rows, columns=["group", "n_genes", *QUANTILES, "p_value"])


def tissue_levels(
    levels: Levels | None, predictions: pd.DataFrame, unlabelled: dict[str, pd.DataFrame]
) -> dict[str, pd.DataFrame]:
    """Return each group's gene × tissue levels, each over the gene's highest.

    The genes of lowest entropy come first. These are the paper's Additional files 1 and 6.
    """
    if levels is None:
        return {}
    groups = {
        name: predictions.loc[predictions["label"] == name]
        for name in LABELS[[SPECIFIC, HOUSEKEEPING]]
    }
    groups |= unlabelled
    relative = levels.values.div(levels.values.max(axis=1), axis=0)
    by_group = {}
    for name, genes in groups.items():
        group_levels = relative.loc[genes.sort_values("entropy").index].dropna(how="all")
        if len(group_levels):
            by_group[name] = group_levels
    return by_group


def body_contrast(
    genes: Genes, labels: Labels, measures: pd.DataFrame, *track_sets: TrackSet | None
) -> pd.DataFrame:
    """Compare each track's mean along specific and housekeeping genes (the paper's Figure 3A).

    The means are over exons, introns and the whole gene, in all genes and in thirds by length.
    With an atlas, only pairs of genes with about the same expression are compared.
    """
    is_labelled = labels.label != UNLABELLED
    table = genes.table.loc[is_labelled].join(measures["expression"])
    is_specific = labels.label[is_labelled] == SPECIFIC
    rows = []
    if len(table) and "exons" in table:
        for tracks in filter(None, track_sets):
            rows += _contrast_rows(table, is_specific, tracks)
    columns = ["track", "part", "length", "group", "n_genes", *QUANTILES, "p_value"]
    contrast = pd.DataFrame(rows, columns=columns)
    # Each test has two rows, and must count only once in the correction.
    q_values = benjamini_hochberg(contrast["p_value"].to_numpy(float)[::2])
    is_matched = bool(table["expression"].notna().any())
    return contrast.assign(q_value=np.repeat(q_values, 2), matched=is_matched)


def _contrast_rows(
    genes: pd.DataFrame, is_specific: np.ndarray, tracks: TrackSet
) -> Iterator[tuple[object, ...]]:
    """Yield the rows of `body_contrast` for one set of tracks, two for each test."""
    ranks = (genes["end"] - genes["start"]).rank(method="first").to_numpy()
    third = ranks * 3 // (len(genes) + 1)
    lengths = {"all": third >= 0, "short": third == 0, "medium": third == 1, "long": third == 2}
    expression = genes["expression"].to_numpy()
    compared = {}  # by part and length, since the genes are the same for every track
    for track, part, means, has_part in _part_means(genes, tracks):
        for length, has_length in lengths.items():
            if (part, length) not in compared:
                rows = np.flatnonzero(has_length & has_part)
                if not np.isnan(expression).all():
                    rows = _matched(rows, expression, is_specific)
                compared[part, length] = rows
            rows = compared[part, length]
            specific = means[rows[is_specific[rows]]]
            housekeeping = means[rows[~is_specific[rows]]]
            if len(specific) and len(housekeeping):
                p = rank_sum_test(specific, housekeeping)
                for group, values in (("specific", specific), ("housekeeping", housekeeping)):
                    yield track, part, length, group, len(values), *_percentiles(values), p


def _matched(rows: np.ndarray, expression: np.ndarray, is_specific: np.ndarray) -> np.ndarray:
    """Keep the pairs of one gene of each label that are neighbours in the order of expression."""
    rows = rows[~np.isnan(expression[rows])]
    kept = []
    waiting = None
    for row in rows[np.argsort(expression[rows], kind="stable")]:
        if waiting is not None and is_specific[waiting] != is_specific[row]:
            kept += [waiting, row]
            waiting = None
        else:
            waiting = row
    return np.array(kept, int)


def _part_means(
    genes: pd.DataFrame, tracks: TrackSet
) -> Iterator[tuple[str, str, np.ndarray, np.ndarray]]:
    """Yield a track, a part, each gene's mean in that part, and whether the gene has the part."""
    # From each of a gene's edges to the next is a segment: an exon and an intron in turn.
    start = np.concatenate([edges[:-1] for edges in genes["exons"]])
    end = np.concatenate([edges[1:] for edges in genes["exons"]])
    size = np.maximum(end - start, 0)
    n_segments = np.array([len(edges) - 1 for edges in genes["exons"]])
    gene = np.repeat(np.arange(len(genes)), n_segments)
    first_segment = np.cumsum(n_segments) - n_segments
    is_exon = (np.arange(len(gene)) - first_segment[gene]) % 2 == 0
    bases_by_part = {
        "exons": np.where(is_exon, size, 0),
        "introns": np.where(is_exon, 0, size),
        "gene": size,
    }
    windows = runs(genes["chrom"].to_numpy()[gene], start, size, 1, tracks.sizes)
    for track, segment_means in means_by_mark(tracks, windows).items():
        for part, bases in bases_by_part.items():
            n_bases = np.bincount(gene, bases)
            sums = np.bincount(gene, bases * np.nan_to_num(segment_means))
            yield track, part, sums / np.maximum(n_bases, 1), n_bases > 0
