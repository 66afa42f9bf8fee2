"""This module measures each mark on the promoter's nucleosomes, along the gene, and 50 kb away."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...data.errors import InputError, unknown_name
from ...data.intervals.windows import oriented, runs
from ...data.source import Source
from ...data.tables.matrices import Matrix, read_matrix
from ..core.track_set import TrackSet, means_by_mark
from .boosting import Binned, bin_features
from .genes import Genes

if TYPE_CHECKING:
    from .models import Models

KINDS = ("promoter", "body", "control")
BASELINES = ("length", "expression")  # models of these alone show what needs no mark
CONTROL_DISTANCE = 50_000
# The paper's nucleosomes −6 to +20, as runs of equal ones: the start from the TSS, width and count.
_NUCLEOSOME_RUNS = np.array(
    [(-970, 150, 4), (-370, 175, 1), (-195, 150, 1), (-45, 180, 4), (675, 185, 1), (860, 150, 15)]
)
NUCLEOSOMES = [f"{number:+}" for number in range(-6, 21) if number]
WIDTHS = np.repeat(_NUCLEOSOME_RUNS[:, 1], _NUCLEOSOME_RUNS[:, 2])
CENTRES = _NUCLEOSOME_RUNS[0, 0] + np.cumsum(WIDTHS) - WIDTHS / 2
PROMOTER = (int(_NUCLEOSOME_RUNS[0, 0]), int(_NUCLEOSOME_RUNS[0, 0] + WIDTHS.sum()))  # from the TSS
AFTER_FIRST_EXON = 3000  # bp, which is 20 nucleosomes
_BODY_POSITIONS = [
    "first exon mean",
    "first intron mean",
    "gene mean",
    "first exon sum",
    "first intron sum",
    "gene sum",
    "20 nucleosomes after the first exon",
]


@dataclass(frozen=True)
class Features:
    """Holds each gene's features. A feature is one mark at one position."""

    values: np.ndarray  # gene × feature
    marks: np.ndarray  # this and `positions` are by feature
    positions: np.ndarray

    @cached_property
    def binned(self) -> Binned:
        return bin_features(self.values)

    def of_marks(self, marks: Sequence[str]) -> "Features":
        is_kept = np.isin(self.marks, list(marks))
        if is_kept.all():
            return self
        return Features(self.values[:, is_kept], self.marks[is_kept], self.positions[is_kept])


def pick_tracks(tracks: TrackSet | None, conditions: list[str]) -> TrackSet | None:
    return None if tracks is None else tracks.without_controls(conditions)


def read_feature_table(source: Source | None) -> Matrix | None:
    return None if source is None else read_matrix(source, "feature")


def kinds_to_compare(
    features: list[str],
    tracks: TrackSet | None,
    measures: pd.DataFrame,
    saved_models: "Models | None",
) -> tuple[str, ...]:
    """List the kinds of features that get a model, with the `BASELINES` last."""
    for kind in features:
        if kind not in KINDS:
            raise unknown_name("kind of features", kind, KINDS)
    if saved_models is not None:
        return (saved_models.kind,)
    kinds = list(dict.fromkeys(features or KINDS)) if tracks else ["table"]
    if "body" in kinds:
        kinds.append("length")
    if measures["expression"].notna().any():
        kinds.append("expression")
    return tuple(kinds)


def main_kind(kinds: Sequence[str]) -> str:
    """Return the kind of features that gives the predictions."""
    return kinds[0]


def used_features(
    all_features: Callable[[str], Features],
    marks: tuple[str, ...],
    genes: Genes,
    measures: pd.DataFrame,
    kind: str,
) -> Features:
    """Return one kind's features of these marks. Those of the `BASELINES` use no mark."""
    if kind == "length":
        table = genes.table
        lengths = np.column_stack([*first_exon_and_intron(table), table["end"] - table["start"]])
        parts = np.array(["first exon", "first intron", "gene"])
        return Features(lengths.astype(np.float32), np.repeat(kind, len(parts)), parts)
    if kind == "expression":
        values = measures[["expression"]].fillna(0).to_numpy(np.float32)
        return Features(values, marks=np.array([kind]), positions=np.array([""]))
    return all_features(kind).of_marks(marks)


class _Stretch(NamedTuple):
    """A stretch is a run of equal bins. Its offset and width may be given gene by gene."""

    offset: ArrayLike  # downstream of the TSS
    bin_width: ArrayLike
    n_bins: int = 1


def _read_stretches(
    genes: Genes, tracks: TrackSet, stretches: Sequence[_Stretch]
) -> dict[str, np.ndarray]:
    """Return each mark's means as gene × bin, with the bins in the direction of transcription."""
    table = genes.table
    tss = table["tss"].to_numpy()
    is_minus = (table["strand"] == "-").to_numpy()
    # These are stretch × gene.
    offset = np.array([np.broadcast_to(stretch.offset, len(tss)) for stretch in stretches])
    width = np.array([np.broadcast_to(stretch.bin_width, len(tss)) for stretch in stretches])
    n_bins = np.array([np.broadcast_to(stretch.n_bins, len(tss)) for stretch in stretches])
    start = np.where(is_minus, tss + 1 - offset - width * n_bins, tss + offset)
    chrom = np.tile(table["chrom"].to_numpy(), len(stretches))
    windows = runs(chrom, start.ravel(), width.ravel(), n_bins.ravel(), tracks.sizes)
    boundaries = np.cumsum(n_bins.sum(axis=1))[:-1]
    by_mark = means_by_mark(tracks, windows)
    for mark, means in by_mark.items():  # each is replaced at once, to save memory
        by_stretch = np.split(np.nan_to_num(means), boundaries)
        by_mark[mark] = np.hstack([oriented(values, is_minus) for values in by_stretch])
    return by_mark


class AroundStarts(NamedTuple):
    """Holds what is read at fixed distances from the genes' starts, in one pass over each track."""

    near_start: pd.DataFrame  # gene × mark: the means within 2 kb, which scale the features
    features: dict[str, Features]  # of the promoter and the control


def read_around_starts(
    genes: Genes, tracks: TrackSet | None, typical: AroundStarts | None = None
) -> AroundStarts:
    """Read the promoters and their controls. `typical` gives the scale, if other genes set it."""
    if tracks is None:
        return AroundStarts(pd.DataFrame(index=genes.table.index), {})
    stretches = [_Stretch(-2000, 4000)]
    for shift in (0, CONTROL_DISTANCE):
        stretches += [_Stretch(start - shift, width, n) for start, width, n in _NUCLEOSOME_RUNS]
    by_mark = _read_stretches(genes, tracks, stretches)
    near_start = pd.DataFrame({mark: means[:, 0] for mark, means in by_mark.items()})
    if typical is not None:
        near_start = typical.near_start
    features = {}
    for kind, first in (("promoter", 1), ("control", 1 + len(NUCLEOSOMES))):
        own = {mark: means[:, first : first + len(NUCLEOSOMES)] for mark, means in by_mark.items()}
        features[kind] = _scaled(own, NUCLEOSOMES, near_start)
    return AroundStarts(near_start, features)


def means_near_start(around_starts: AroundStarts) -> pd.DataFrame:
    return around_starts.near_start


def read_features(
    genes: Genes,
    tracks: TrackSet | None,
    feature_matrix: Matrix | None,
    around_starts: AroundStarts,
    kind: str,
) -> Features:
    """Return one kind of features from the tracks, or those of the feature table."""
    if tracks is None:
        return _from_table(genes, feature_matrix)
    if kind == "body":
        return _scaled(_read_body(genes, tracks), _BODY_POSITIONS, around_starts.near_start)
    return around_starts.features[kind]


def _scaled(
    by_mark: dict[str, np.ndarray], positions: list[str], near_start: pd.DataFrame
) -> Features:
    """Divide each mark by its mean in `near_start`, so that depth cancels."""
    values = np.hstack(list(by_mark.values()))
    scales = np.array([near_start[mark].mean() or 1 for mark in by_mark], np.float32)
    values /= np.repeat(scales, len(positions))
    marks = np.repeat(list(by_mark), len(positions))
    return Features(values, marks, positions=np.tile(positions, len(by_mark)))


def _read_body(genes: Genes, tracks: TrackSet) -> dict[str, np.ndarray]:
    """Return each mark's values as gene × `_BODY_POSITIONS`. A sum is a mean times its kb."""
    table = genes.table
    exon, intron = first_exon_and_intron(table)
    length = (table["end"] - table["start"]).to_numpy()
    stretches = [
        _Stretch(0, exon),
        _Stretch(exon, intron),
        _Stretch(0, length),
        _Stretch(exon, AFTER_FIRST_EXON),
    ]
    widths = np.column_stack([exon, intron, length, np.full(len(exon), AFTER_FIRST_EXON)])
    kb = (widths / 1000).astype(np.float32)
    by_mark = _read_stretches(genes, tracks, stretches)
    return {mark: np.hstack([means[:, :3], means * kb]) for mark, means in by_mark.items()}


def first_exon_and_intron(genes: pd.DataFrame) -> np.ndarray:
    """Return the lengths of each gene's first exon and first intron, as 2 × gene.

    A gene with one exon has an empty intron.
    """
    lengths = []
    for edges, strand, tss in zip(genes["exons"], genes["strand"], genes["tss"], strict=True):
        # The distances from the TSS to the end of the first exon, and to that of any first intron.
        if strand == "+":
            ends = [edge - tss for edge in edges[1:3]]
        else:
            ends = [tss + 1 - edge for edge in edges[::-1][1:3]]
        lengths.append((ends[0], max(ends[-1] - ends[0], 0)))
    return np.array(lengths).T


def _from_table(genes: Genes, feature_matrix: Matrix | None) -> Features:
    """Take the features of a table, with a column's median in place of its missing values.

    A column is called `mark:position`, or just by its mark.
    """
    if feature_matrix is None:
        raise InputError("There are neither 'tracks' nor a 'feature_table'.")
    values = feature_matrix.values.loc[genes.table["gene"]]
    marks, _, positions = np.array([name.partition(":") for name in values.columns]).T
    return Features(values.fillna(values.median()).fillna(0).to_numpy(np.float32), marks, positions)
