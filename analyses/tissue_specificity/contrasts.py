"""This module contrasts groups of genes: by their entropy, and by the signal along them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...data.intervals.windows import runs
from ..core.track_set import TrackSet, means_by_mark
from ..numerics.stats import benjamini_hochberg, rank_sum_test
from .genes import Genes, Levels
from .labels import HOUSEKEEPING, LABELS, SPECIFIC, UNLABELLED, Labels

QUANTILES = {"low": 5, "q1": 25, "median": 50, "q3": 75, "high": 95}
_LARGEST_GROUP = 1000


def _percentiles(values: np.ndarray) -> list[float]:
    return np.percentile(values, list(QUANTILES.values())).tolist()


def _unlabelled_groups(predictions: pd.DataFrame, min_expression: float) -> dict[str, pd.DataFrame]:
    """Return the best scored of the expressed genes with no label, and as many most expressed."""
    is_unlabelled = predictions["label"] == LABELS[UNLABELLED]
    candidates = predictions.loc[is_unlabelled & (predictions["expression"] >= min_expression)]
    candidates = candidates.dropna(subset=["score", "entropy"])
    count = min(int(candidates["predicted"].sum()), len(candidates) // 4, _LARGEST_GROUP)
    return {
        "predicted": candidates.nlargest(count, "score"),
        "highly expressed": candidates.nlargest(count, "expression"),
    }


def entropy_contrast(predictions: pd.DataFrame, min_expression: float) -> pd.DataFrame:
    """Compare the entropy of the best scored genes with that of the most expressed."""
    groups = _unlabelled_groups(predictions, min_expression)
    p = rank_sum_test(groups["predicted"]["entropy"], groups["highly expressed"]["entropy"])
    rows = [
        (name, len(genes), *_percentiles(genes["entropy"].to_numpy()), p)
        for name, genes in groups.items()
        if len(genes)
    ]
    return pd.DataFrame(rows, columns=["group", "n_genes", *QUANTILES, "p_value"])


def tissue_levels(
    levels: Levels | None, predictions: pd.DataFrame, min_expression: float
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
    groups |= _unlabelled_groups(predictions, min_expression)
    relative = levels.values.div(levels.values.max(axis=1), axis=0)
    by_group = {}
    for name, genes in groups.items():
        group_levels = relative.loc[genes.sort_values("entropy").index].dropna(how="all")
        if len(group_levels):
            by_group[name] = group_levels
    return by_group


def body_contrast(genes: Genes, labels: Labels, *track_sets: TrackSet | None) -> pd.DataFrame:
    """Compare each track's mean along specific and housekeeping genes (the paper's Figure 3A).

    The means are over exons, introns and the whole gene, in all genes and in thirds by length.
    """
    is_labelled = labels.label != UNLABELLED
    table = genes.table.loc[is_labelled]
    is_specific = labels.label[is_labelled] == SPECIFIC
    rows = []
    if len(table) and "exons" in table:
        for tracks in filter(None, track_sets):
            rows += _contrast_rows(table, is_specific, tracks)
    columns = ["track", "part", "length", "group", "n_genes", *QUANTILES, "p_value"]
    contrast = pd.DataFrame(rows, columns=columns)
    # Each test has two rows, and must count only once in the correction.
    q_values = benjamini_hochberg(contrast["p_value"].to_numpy(float)[::2])
    return contrast.assign(q_value=np.repeat(q_values, 2))


def _contrast_rows(
    genes: pd.DataFrame, is_specific: np.ndarray, tracks: TrackSet
) -> Iterator[tuple[object, ...]]:
    """Yield the rows of `body_contrast` for one set of tracks, two for each test."""
    ranks = (genes["end"] - genes["start"]).rank(method="first").to_numpy()
    third = ranks * 3 // (len(genes) + 1)
    lengths = {"all": third >= 0, "short": third == 0, "medium": third == 1, "long": third == 2}
    for track, part, means, has_part in _part_means(genes, tracks):
        for length, has_length in lengths.items():
            specific = means[has_length & has_part & is_specific]
            housekeeping = means[has_length & has_part & ~is_specific]
            if len(specific) and len(housekeeping):
                p = rank_sum_test(specific, housekeeping)
                for group, values in (("specific", specific), ("housekeeping", housekeeping)):
                    yield track, part, length, group, len(values), *_percentiles(values), p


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
