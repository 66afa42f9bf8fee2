"""This module places genes on the bins, and finds those that the selection touches."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...data.genes.nearest import on_one_line, shared_chromosomes
from ...data.intervals.windows import chromosome_key
from .bins import Bins
from .selection import Selected, directions, strongest_first

_PLACED_GENE_COLUMNS = ["gene", "name", "chrom", "start", "end", "strand", "first", "last"]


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
    scores = np.append(selected.signed_score, 0)  # a bound may be just past the last selected bin
    highest = np.maximum.reduceat(scores, bounds)[::2]
    lowest = np.minimum.reduceat(scores, bounds)[::2]
    strongest = np.where(highest >= -lowest, highest, lowest)
    table = genes.loc[is_hit].drop(columns=["first", "last"])
    table = table.assign(
        n_bins=(last - first)[is_hit], score=strongest, direction=directions(strongest > 0)
    )
    return strongest_first(table).drop_duplicates("gene", ignore_index=True)


def names_in_spans(genes: pd.DataFrame, first: np.ndarray, last: np.ndarray) -> pd.Series:
    """List the genes in each span of bins, from `first` to `last` inclusive, with commas between.

    The spans ascend, and do not overlap.
    """
    first_span = last.searchsorted(genes["first"].to_numpy())
    n_spans = first.searchsorted(genes["last"].to_numpy()) - first_span
    gene = np.repeat(np.arange(len(genes)), n_spans)
    span = np.repeat(first_span - np.cumsum(n_spans) + n_spans, n_spans) + np.arange(len(gene))
    order = np.argsort(span, kind="stable")
    names = pa.array(genes["name"].iloc[gene[order]].to_numpy(), pa.string())
    lists = pa.ListArray.from_arrays(span[order].searchsorted(np.arange(len(first) + 1)), names)
    return pd.Series(pc.binary_join(lists, ","), dtype="str")  # type: ignore[attr-defined]
