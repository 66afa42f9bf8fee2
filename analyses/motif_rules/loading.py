"""This module makes the study from whichever input is set: expression, groups or peaks.

Each kind has a stage of its own, which gives None unless its input is the one in use.
"""

import math

from ...data.errors import InputError
from ...data.genes.groups import Groups
from ...data.motifs.sites import GivenSites
from ...data.sequences.fasta import Promoters
from ...data.sequences.peaks import Peaks
from ...data.source import Source
from ...data.tables.columns import Table
from ...data.tables.expression import expression_matrix
from ...data.tables.matrices import Matrix
from ...data.tables.single_cells import is_single_cells, read_cell_shares
from . import group_study, peak_study
from .study import Study, build_study, limit_breadth


def load_levels(
    source: Source | None,
    table: Table | None,
    peaks: Source | None,
    groups: Groups | None,
    group_by: str | None,
) -> Matrix | None:
    """Read the levels of expression, unless peaks or groups take their place."""
    if peaks is not None and source is not None:
        raise InputError("Each file of 'peaks' is a group, so 'expression' must be unset.")
    if peaks is not None or groups is not None:
        return None
    if source is None:
        raise InputError("Motif rules need 'groups', 'expression' or 'peaks'.")
    return read_cell_shares(source, group_by) if table is None else expression_matrix(table)


def expression_threshold(
    source: Source | None, min_expression: float, min_cell_share: float
) -> float:
    """Return what a level must be above. For single cells, a level is a share of the cells."""
    if source is None or not is_single_cells(source):
        return min_expression
    return max(math.nextafter(min_cell_share, 0), 0)


def study_of_levels(
    levels: Matrix | None,
    promoters: Promoters | None,
    given: GivenSites | None,
    threshold: float,
    names: dict[str, str],
) -> Study | None:
    return None if levels is None else build_study(levels, promoters, given, threshold, names)


def study_of_groups(
    matched: group_study.MatchedGroups | None,
    min_log2_fold_change: float | None,
    max_adjusted_p: float,
) -> Study | None:
    if matched is None:
        return None
    return group_study.study_of_groups(matched, min_log2_fold_change, max_adjusted_p)


def study_of_peaks(peaks: Peaks | None, given: GivenSites | None) -> Study | None:
    if peaks is not None and given is not None:
        raise InputError("'sites' cannot stand in for 'peaks'. Unset one of them.")
    return None if peaks is None else peak_study.study_of_peaks(peaks)


def given_study(max_cell_types: int | None, *studies: Study | None) -> Study:
    """Take the study from whichever of the three kinds of input is set."""
    return limit_breadth(next(study for study in studies if study), max_cell_types)
