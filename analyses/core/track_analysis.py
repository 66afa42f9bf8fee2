"""This module declares once, for every analysis that takes tracks, how BAM files are read."""

import param

from ...data.tracks.bam import ReadRules
from .analysis import Analysis
from .snapshot import Snapshot
from .stages import Value

_USUAL = ReadRules()
BAM_SETTINGS = ReadRules._fields


class TrackSnapshot(Snapshot):
    """A TrackSnapshot has the `read_rules` that its tracks are opened with."""

    read_rules = Value(ReadRules, *BAM_SETTINGS)


class TrackAnalysis[OwnSnapshot: TrackSnapshot](Analysis[OwnSnapshot]):
    """A TrackAnalysis has the settings that say which reads of a BAM file count."""

    min_mapq = param.Integer(
        _USUAL.min_mapq,
        bounds=(0, 255),
        label="Mapping quality",
        doc="The least that a read in a BAM file must have.",
    )
    keep_duplicates = param.Boolean(
        _USUAL.keep_duplicates,
        label="Keep duplicates",
        doc="Count the duplicates too, in BAM files and in region selection's BED files of reads.",
    )
    fragment_length = param.Integer(
        _USUAL.fragment_length,
        bounds=(0, 10_000),
        step=10,
        label="Fragment (bp)",
        doc="The length that a single-end read in a BAM file stands for.",
    )
