"""This module reads the gene × mark table of levels, or computes it from tracks."""

import numpy as np
import pandas as pd

from ...data.errors import InputError, counted, examples, unknown_name
from ...data.genes.models import one_per_gene
from ...data.genes.nearest import start_sites
from ...data.intervals.windows import chromosome_key, runs
from ...data.source import Source
from ...data.tables.matrices import Matrix, read_matrix
from ...data.tracks.bam import ReadRules
from ...data.tracks.sheet import TrackSource
from ..core.track_set import TrackSet, means_by_mark, open_tracks

FLANK = 1000  # bases on each side of the TSS
BODY_MARKS = ("H3K4me1", "H3K4me2", "H3K36me3", "H3K79me3")  # the paper reads these over the ORF


def read_levels(
    marks: Source | None,
    tracks: TrackSource | None,
    genes: Source | None,
    transcripts: pd.DataFrame | None,
    body_marks: list[str],
    read_rules: ReadRules,
) -> Matrix:
    """Return the gene × mark table, from either `marks`, or `tracks` with `genes`."""
    if marks is not None and tracks is None:
        return read_matrix(marks, "mark")
    track_set = open_tracks(tracks, None, read_rules) if marks is None else None
    if track_set is None or genes is None or transcripts is None:
        raise InputError("Mark rules need either 'marks', or 'tracks' with 'genes'.")
    return _from_tracks(track_set.without_controls([]), genes, transcripts, body_marks)


def _from_tracks(
    tracks: TrackSet, genes: Source, transcripts: pd.DataFrame, body_marks: list[str]
) -> Matrix:
    """Average each mark around the TSS of each gene, or for `body_marks` over its transcript."""
    table = one_per_gene(transcripts)
    notices = [*tracks.notices, *tracks.matching(genes.name, list(table["chrom"].unique()))]
    is_kept = table["chrom"].map(chromosome_key).isin(list(map(chromosome_key, tracks.reach)))
    if n_lost := int(np.count_nonzero(~is_kept)):
        notices.append(f"Left out {counted(n_lost, 'gene')} on chromosomes that the tracks lack.")
    table = table.loc[is_kept]
    in_body = _in_body(tracks, body_marks)
    near_start = [mark for mark in tracks.marks if mark not in in_body]
    means = {}
    for marks, start, width, place in (
        (near_start, start_sites(table) - FLANK, 2 * FLANK, "within 1 kb of the TSS"),
        (in_body, table["start"], table["end"] - table["start"], "over the gene (body_marks)"),
    ):
        if marks:
            windows = runs(table["chrom"].to_numpy(), start, width, 1, tracks.sizes)
            means |= means_by_mark(tracks.pick("mark", marks), windows)
            notices.append(f"Read {place}: {examples(marks, 12)}.")
    return Matrix(genes.name, pd.DataFrame(means, table["gene"])[tracks.marks], tuple(notices))


def _in_body(tracks: TrackSet, body_marks: list[str]) -> list[str]:
    """Return the tracks' marks that `body_marks` names, in any letter case.

    Only the paper's marks may lack a track.
    """
    known = {mark.casefold() for mark in (*tracks.marks, *BODY_MARKS)}
    for mark in body_marks:
        if mark.casefold() not in known:
            raise unknown_name("mark", mark, tracks.marks)
    wanted = {mark.casefold() for mark in body_marks}
    return [mark for mark in tracks.marks if mark.casefold() in wanted]
