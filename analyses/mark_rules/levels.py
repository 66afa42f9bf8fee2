"""The gene × mark table, as given or from tracks."""

import numpy as np
import pandas as pd

from ...data.errors import InputError, counted, examples, unknown_name
from ...data.genes.models import one_per_gene, read_transcripts
from ...data.genes.nearest import start_sites
from ...data.intervals.windows import chromosome_key, runs
from ...data.source import Source
from ...data.tables.matrices import Matrix, read_matrix
from ...data.tracks.sheet import TrackSource
from ..core.track_set import TrackSet, means_by_mark, open_tracks

FLANK = 1000
BODY_MARKS = ("H3K4me1", "H3K4me2", "H3K36me3", "H3K79me3")  # the paper reads these over the ORF


def read_levels(
    marks: Source | None, tracks: TrackSource | None, genes: Source | None, body_marks: list[str]
) -> Matrix:
    if marks is not None and tracks is None:
        return read_matrix(marks, "mark")
    opened = open_tracks(tracks, None) if marks is None else None
    if opened is None or genes is None:
        raise InputError("Mark rules need either 'marks', or 'tracks' with 'genes'.")
    opened, table = opened.without_controls([]), one_per_gene(read_transcripts(genes))
    notices = [*opened.notices, *opened.matching(genes.name, list(table["chrom"].unique()))]
    is_kept = table["chrom"].map(chromosome_key).isin(list(map(chromosome_key, opened.reach)))
    if lost := np.count_nonzero(~is_kept):
        notices.append(
            f"Left out {counted(int(lost), 'gene')} on chromosomes that the tracks lack."
        )
    table = table.loc[is_kept]
    in_body, means = _in_body(opened, body_marks), {}
    near_start = [mark for mark in opened.marks if mark not in in_body]
    for own, start, width, place in (
        (near_start, start_sites(table) - FLANK, 2 * FLANK, "within 1 kb of the TSS"),
        (in_body, table["start"], table["end"] - table["start"], "over the gene (body_marks)"),
    ):
        if own:
            windows = runs(table["chrom"].to_numpy(), start, width, 1, opened.sizes)
            means |= means_by_mark(opened.pick("mark", own), windows)
            notices.append(f"Read {place}: {examples(own, 12)}.")
    return Matrix(genes.name, pd.DataFrame(means, table["gene"])[opened.marks], tuple(notices))


def _in_body(tracks: TrackSet, body_marks: list[str]) -> list[str]:
    """Letter case is ignored. Only the paper's marks may lack a track."""
    known = {mark.casefold() for mark in (*tracks.marks, *BODY_MARKS)}
    for mark in body_marks:
        if mark.casefold() not in known:
            raise unknown_name("mark", mark, tracks.marks)
    wanted = {mark.casefold() for mark in body_marks}
    return [mark for mark in tracks.marks if mark.casefold() in wanted]
