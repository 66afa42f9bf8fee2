"""The selected bins, their domains and genes, and how they compare with other calls."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.export.text import bed_score
from ...data.genes.nearest import on_one_line, overlapping, shared_chromosomes
from ...data.intervals.windows import chromosome_key
from ..core.work import blocks
from .bins import Bins
from .null import Null, fit_mixture, quantile_sample

DIRECTIONS = pd.Index(["depleted", "enriched"])


@dataclass(frozen=True)
class Selected:
    rows: np.ndarray  # ascending
    score: np.ndarray  # (u − centre) / σ
    p_value: np.ndarray
    q_value: np.ndarray

    def toward(self, direction: str) -> np.ndarray:
        return (
            self.rows
            if direction == "both"
            else self.rows[(self.score > 0) == (direction == "enriched")]
        )


def select(null: Null, sigma: float, fdr: float) -> Selected:
    count = null.n_selected(sigma, fdr)
    keys = np.sort(null.by_distance[len(null.scores) - count :] << 32 | np.arange(count))
    rows, rank = keys >> 32, keys & 0xFFFFFFFF
    p, q = null.significance(sigma, count)
    return Selected(rows, (null.scores[rows] - null.centre) / sigma, p[rank], q[rank])


def regions_table(bins: Bins, selected: Selected) -> pd.DataFrame:
    rows = selected.rows
    return pd.DataFrame(
        {
            "chrom": bins.chroms[bins.chrom[rows]],
            "start": bins.start[rows],
            "end": bins.end[rows],
            "score": selected.score,
            "p_value": selected.p_value,
            "q_value": selected.q_value,
            "direction": DIRECTIONS[(selected.score > 0).view(np.int8)],
        },
        copy=False,
    )


def domains_table(bins: Bins, selected: Selected) -> pd.DataFrame:
    """Runs of adjacent bins of one direction, each with the figures of its strongest bin."""
    rows, is_up = selected.rows, selected.score > 0
    chrom, start, end = bins.chrom[rows], bins.start[rows], bins.end[rows]
    goes_on = (chrom[1:] == chrom[:-1]) & (start[1:] <= end[:-1]) & (is_up[1:] == is_up[:-1])
    first = np.flatnonzero(np.append(len(rows) > 0, ~goes_on))
    counts = np.diff(first, append=len(rows))
    domains = pd.DataFrame(
        {
            "chrom": bins.chroms[chrom[first]],
            "start": start[first],
            "end": end[first + counts - 1],
            "n_bins": counts,
            "score": np.maximum.reduceat(np.abs(selected.score), first)
            * np.sign(selected.score[first]),
            "q_value": np.minimum.reduceat(selected.q_value, first),
            "direction": DIRECTIONS[is_up[first].view(np.int8)],
        }
    )
    domains.insert(
        0,
        "domain",
        domains["chrom"] + ":" + domains["start"].astype(str) + "-" + domains["end"].astype(str),
    )
    return domains


def strongest_first(domains: pd.DataFrame) -> pd.DataFrame:
    return domains.iloc[np.argsort(-domains["score"].abs(), kind="stable")]


def as_bed(table: pd.DataFrame) -> pd.DataFrame:
    score = bed_score(table["q_value"])
    return table[["chrom", "start", "end", "direction"]].assign(score=score, strand=".")


def score_track(bins: Bins, null: Null, sigma: float) -> pd.DataFrame:
    score = np.round((null.scores - null.centre) / sigma, 3)
    return pd.DataFrame(
        {"chrom": bins.chroms[bins.chrom], "start": bins.start, "end": bins.end, "score": score}
    )


def place_genes(bins: Bins, transcripts: pd.DataFrame | None) -> pd.DataFrame:
    """The genes that overlap a bin, with the rows of their bins from `first` to before `last`.

    Transcripts of one gene that do not overlap stay apart, since copies may lie far away.
    """
    if transcripts is None:
        return pd.DataFrame(
            columns=["gene", "name", "chrom", "start", "end", "strand", "first", "last"]
        ).astype({"first": int, "last": int})
    shared_chromosomes(transcripts, bins.chroms)
    keys = pd.Index(map(chromosome_key, bins.chroms))
    ordered = transcripts.sort_values(["gene", "chrom", "start"])
    reached = (
        ordered.groupby(["gene", "chrom"])["end"]
        .cummax()
        .groupby([ordered["gene"], ordered["chrom"]])
        .shift()
    )
    whole = dict.fromkeys(("gene", "name", "chrom", "start", "strand"), "first") | {"end": "max"}
    genes = ordered.groupby((~(ordered["start"] < reached)).cumsum()).agg(whole)
    origin = on_one_line(bins.chroms, 0, keys)[bins.chrom]
    genes["first"] = (origin + bins.end).searchsorted(
        on_one_line(genes["chrom"], genes["start"], keys), "right"
    )
    genes["last"] = (origin + bins.start).searchsorted(
        on_one_line(genes["chrom"], genes["end"], keys)
    )
    genes = genes.loc[
        genes["first"] < genes["last"],
        ["gene", "name", "chrom", "start", "end", "strand", "first", "last"],
    ]
    return genes.sort_values(["first", "start"], kind="stable", ignore_index=True)


def genes_table(genes: pd.DataFrame, selected: Selected) -> pd.DataFrame:
    """A gene has the score of its strongest selected bin."""
    first, last = (selected.rows.searchsorted(genes[end].to_numpy()) for end in ("first", "last"))
    is_hit = first < last
    spans, score = np.column_stack([first, last])[is_hit].ravel(), np.append(selected.score, 0)
    highest, lowest = (extreme.reduceat(score, spans)[::2] for extreme in (np.maximum, np.minimum))
    strongest = np.where(highest >= -lowest, highest, lowest)
    table = genes.loc[is_hit].drop(columns=["first", "last"])
    table = table.assign(
        n_bins=(last - first)[is_hit],
        score=strongest,
        direction=DIRECTIONS[(strongest > 0).view(np.int8)],
    )
    return table.iloc[np.argsort(-np.abs(strongest), kind="stable")].drop_duplicates(
        "gene", ignore_index=True
    )


def in_peaks(bins: Bins, peaks: pd.DataFrame | None) -> np.ndarray | None:
    return (
        None if peaks is None else overlapping(bins.chroms, bins.chrom, bins.start, bins.end, peaks)
    )


def agreement_table(selected: Selected, in_peak: np.ndarray | None) -> pd.DataFrame:
    """Of the enriched bins, against the bins that overlap a peak."""
    columns, rows = (
        ["n_enriched", "n_in_peaks", "n_both", "precision", "recall"],
        selected.toward("enriched"),
    )
    if in_peak is None:
        return pd.DataFrame(columns=columns)
    both, peaks = int(in_peak[rows].sum()), int(in_peak.sum())
    shares = (both / count if count else np.nan for count in (len(rows), peaks))
    return pd.DataFrame([(len(rows), peaks, both, *shares)], columns=columns)


def mixture_clusters(null: Null) -> list[tuple[float, np.ndarray]]:
    """For 1 to 4 Gaussians: BIC as mclust gives it (larger is better), and each bin's cluster."""
    sample, count, found = quantile_sample(np.sort(null.scores)), len(null.scores), []
    for size in range(1, 5):
        mixture, likelihood = fit_mixture(sample, size)
        parts = (
            mixture.log_densities(null.scores[rows]).argmax(axis=0)
            for rows in blocks(count, 1 << 14)
        )
        found.append(
            (
                2 * count * likelihood - (3 * size - 1) * np.log(count),
                np.concatenate([*parts]).astype(np.int8),
            )
        )
    return found


def mixture_table(clusters: list[tuple[float, np.ndarray]], selected: Selected) -> pd.DataFrame:
    """The paper's Table 6."""
    rows = []
    for size, (bic, cluster) in enumerate(clusters, 1):
        total, chosen = (
            np.bincount(each, minlength=size) for each in (cluster, cluster[selected.rows])
        )
        rows += [(size, bic, i + 1, total[i] - chosen[i], chosen[i]) for i in range(size)]
    return pd.DataFrame(rows, columns=["n_gaussians", "bic", "cluster", "n_other", "n_selected"])
