"""This module selects bins at the FDR, and tabulates them with their domains and genes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.export.text import bed_score
from ...data.genes.nearest import on_one_line, shared_chromosomes
from ...data.intervals.windows import chromosome_key
from .bins import Bins
from .null import Null

DIRECTIONS = pd.Index(["depleted", "enriched"])
_PLACED_GENE_COLUMNS = ["gene", "name", "chrom", "start", "end", "strand", "first", "last"]


@dataclass(frozen=True)
class Selected:
    """Holds the rows of the selected bins, and the statistics of each."""

    rows: np.ndarray  # ascending
    score: np.ndarray  # (u − centre) / σ
    p_value: np.ndarray
    q_value: np.ndarray

    def rows_in_direction(self, direction: str) -> np.ndarray:
        """Return the rows of the bins that are `enriched`, or `depleted`, or of `both` kinds."""
        if direction == "both":
            return self.rows
        is_enriched = self.score > 0
        return self.rows[is_enriched if direction == "enriched" else ~is_enriched]


def select(null: Null, sigma: float, fdr: float) -> Selected:
    """Select the bins that are far enough from the background's centre for this FDR."""
    count = null.n_selected(sigma, fdr)
    # A key holds a bin's row above its rank, because a sort is much faster than an argsort.
    keys = np.sort(null.farthest_rows(count) << 32 | np.arange(count))
    rows = keys >> 32
    rank = keys & 0xFFFFFFFF
    p, q = null.significance(sigma, count)
    return Selected(rows, (null.scores[rows] - null.centre) / sigma, p[rank], q[rank])


def _directions(scores: np.ndarray) -> pd.Index:
    return DIRECTIONS[(scores > 0).view(np.int8)]


def regions_table(bins: Bins, selected: Selected) -> pd.DataFrame:
    """Tabulate the selected bins, by chromosome and start."""
    rows = selected.rows
    return pd.DataFrame(
        {
            "chrom": bins.chroms[bins.chrom[rows]],
            "start": bins.start[rows],
            "end": bins.end[rows],
            "score": selected.score,
            "p_value": selected.p_value,
            "q_value": selected.q_value,
            "direction": _directions(selected.score),
        },
        copy=False,
    )


def domains_table(bins: Bins, selected: Selected) -> pd.DataFrame:
    """Merge adjacent bins of one direction. Each run has the figures of its strongest bin."""
    rows = selected.rows
    chrom, start, end = bins.chrom[rows], bins.start[rows], bins.end[rows]
    is_enriched = selected.score > 0
    starts_domain = np.ones(len(rows), bool)
    starts_domain[1:] = (
        (chrom[1:] != chrom[:-1]) | (start[1:] > end[:-1]) | (is_enriched[1:] != is_enriched[:-1])
    )
    first = np.flatnonzero(starts_domain)
    n_bins = np.diff(first, append=len(rows))
    strength = np.maximum.reduceat(np.abs(selected.score), first)
    domains = pd.DataFrame(
        {
            "chrom": bins.chroms[chrom[first]],
            "start": start[first],
            "end": end[first + n_bins - 1],
            "n_bins": n_bins,
            "score": strength * np.sign(selected.score[first]),
            "q_value": np.minimum.reduceat(selected.q_value, first),
            "direction": _directions(selected.score[first]),
        }
    )
    names = domains["chrom"] + ":" + domains["start"].astype(str) + "-" + domains["end"].astype(str)
    domains.insert(0, "domain", names)
    return domains


def strongest_first(table: pd.DataFrame) -> pd.DataFrame:
    return table.iloc[np.argsort(-table["score"].abs(), kind="stable")]


def as_bed(table: pd.DataFrame) -> pd.DataFrame:
    """Return the six BED columns of regions or domains, with the direction as the name."""
    score = bed_score(table["q_value"])
    return table[["chrom", "start", "end", "direction"]].assign(score=score, strand=".")


def score_track(bins: Bins, null: Null, sigma: float) -> pd.DataFrame:
    """Return the score of every bin, in the columns of a bedGraph."""
    score = np.round((null.scores - null.centre) / sigma, 3)
    return pd.DataFrame(
        {"chrom": bins.chroms[bins.chrom], "start": bins.start, "end": bins.end, "score": score}
    )


def place_genes(bins: Bins, transcripts: pd.DataFrame | None) -> pd.DataFrame:
    """List the genes that overlap a bin, with their bins' rows from `first` to before `last`."""
    if transcripts is None:
        return pd.DataFrame(columns=_PLACED_GENE_COLUMNS).astype({"first": int, "last": int})
    shared_chromosomes(transcripts, bins.chroms)  # raises if there is none
    genes = _merge_transcripts(transcripts)
    keys = pd.Index(map(chromosome_key, bins.chroms))
    origin = on_one_line(bins.chroms, 0, keys)[bins.chrom]
    gene_start = on_one_line(genes["chrom"], genes["start"], keys)
    gene_end = on_one_line(genes["chrom"], genes["end"], keys)
    genes["first"] = (origin + bins.end).searchsorted(gene_start, "right")
    genes["last"] = (origin + bins.start).searchsorted(gene_end)
    genes = genes.loc[genes["first"] < genes["last"], _PLACED_GENE_COLUMNS]
    return genes.sort_values(["first", "start"], kind="stable", ignore_index=True)


def _merge_transcripts(transcripts: pd.DataFrame) -> pd.DataFrame:
    """Merge the transcripts of each gene that overlap.

    Those that do not overlap stay apart, since copies of a gene may lie far away.
    """
    ordered = transcripts.sort_values(["gene", "chrom", "start"])
    farthest_end = ordered.groupby(["gene", "chrom"])["end"].cummax()
    earlier_end = farthest_end.groupby([ordered["gene"], ordered["chrom"]]).shift()
    overlaps_earlier = ordered["start"] < earlier_end  # false for a gene's first, which has NaN
    merging = dict.fromkeys(("gene", "name", "chrom", "start", "strand"), "first") | {"end": "max"}
    return ordered.groupby((~overlaps_earlier).cumsum()).agg(merging)


def genes_table(genes: pd.DataFrame, selected: Selected) -> pd.DataFrame:
    """Tabulate the genes that overlap a selected bin, each with the score of its strongest."""
    first = selected.rows.searchsorted(genes["first"].to_numpy())
    last = selected.rows.searchsorted(genes["last"].to_numpy())
    is_hit = first < last
    # `reduceat` reduces from each bound to the next, so every other result lies between two genes.
    bounds = np.column_stack([first, last])[is_hit].ravel()
    scores = np.append(selected.score, 0)  # a bound may be just past the last selected bin
    highest = np.maximum.reduceat(scores, bounds)[::2]
    lowest = np.minimum.reduceat(scores, bounds)[::2]
    strongest = np.where(highest >= -lowest, highest, lowest)
    table = genes.loc[is_hit].drop(columns=["first", "last"])
    table = table.assign(
        n_bins=(last - first)[is_hit], score=strongest, direction=_directions(strongest)
    )
    return strongest_first(table).drop_duplicates("gene", ignore_index=True)
