"""Each mark's level on the promoter's nucleosomes, along the gene, and 50 kb away."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...data.errors import InputError, unknown_name
from ...data.intervals.windows import oriented, runs
from ...data.tables.matrices import Matrix
from ..core.track_set import TrackSet, means_by_mark
from .boosting import Binned, bin_features
from .genes import Genes

KINDS = ("promoter", "body", "control")
CONTROL_DISTANCE = 50_000
# The paper's nucleosomes −6 to +20, as runs of equal ones: the start from the TSS, width and count.
_NUCLEOSOMES = np.array(
    [(-970, 150, 4), (-370, 175, 1), (-195, 150, 1), (-45, 180, 4), (675, 185, 1), (860, 150, 15)]
)
NUCLEOSOMES = [f"{number:+}" for number in range(-6, 21) if number]
WIDTHS = np.repeat(_NUCLEOSOMES[:, 1], _NUCLEOSOMES[:, 2])
CENTRES = _NUCLEOSOMES[0, 0] + np.cumsum(WIDTHS) - WIDTHS / 2
_BODY = [
    f"{part} {kind}" for kind in ("mean", "sum") for part in ("first exon", "first intron", "gene")
]


@dataclass(frozen=True)
class Features:
    values: np.ndarray  # gene × feature
    marks: np.ndarray  # this and `positions` are by feature
    positions: np.ndarray

    @cached_property
    def binned(self) -> Binned:
        return bin_features(self.values)

    def of_marks(self, marks: Sequence[str]) -> "Features":
        kept = np.isin(self.marks, list(marks))
        return (
            self
            if kept.all()
            else Features(self.values[:, kept], self.marks[kept], self.positions[kept])
        )


def _read(
    genes: Genes, tracks: TrackSet, parts: Sequence[tuple[ArrayLike, ArrayLike, int]]
) -> dict[str, np.ndarray]:
    """By mark, gene × bin. A part is a run's offset downstream of the TSS, bin width and bins."""
    table = genes.table
    tss, is_minus = table["tss"].to_numpy(), (table["strand"] == "-").to_numpy()
    offset, width, count = (
        np.array([np.broadcast_to(part[i], len(tss)) for part in parts]) for i in range(3)
    )
    start = np.where(is_minus, tss + 1 - offset - width * count, tss + offset)
    chrom = np.tile(table["chrom"].to_numpy(), len(parts))
    means = means_by_mark(
        tracks, runs(chrom, start.ravel(), width.ravel(), count.ravel(), tracks.sizes)
    )
    cuts = np.cumsum(count.sum(axis=1))[:-1]
    return {
        mark: np.hstack(
            [oriented(part, is_minus) for part in np.split(np.nan_to_num(values), cuts)]
        )
        for mark, values in means.items()
    }


def near_start(genes: Genes, tracks: TrackSet | None) -> pd.DataFrame:
    """Gene × mark: the mean within 2 kb of the TSS."""
    if tracks is None:
        return pd.DataFrame(index=genes.table.index)
    return pd.DataFrame(
        {mark: values[:, 0] for mark, values in _read(genes, tracks, [(-2000, 4000, 1)]).items()}
    )


def read_features(
    genes: Genes, tracks: TrackSet | None, ready: Matrix | None, near: pd.DataFrame, kind: str
) -> Features:
    """Each mark is divided by its mean near the starts of `near`'s genes, so depth cancels."""
    if tracks is None:
        return _from_table(genes, ready)
    if kind == "body":
        found, positions = _body(genes, tracks), [*_BODY, "20 nucleosomes after the first exon"]
    else:
        shift = CONTROL_DISTANCE * (kind == "control")
        found = _read(
            genes, tracks, [(offset - shift, width, count) for offset, width, count in _NUCLEOSOMES]
        )
        positions = NUCLEOSOMES
    scaled = np.hstack(
        [values / np.float32(near[mark].mean() or 1) for mark, values in found.items()]
    )
    return Features(scaled, np.repeat(list(found), len(positions)), np.tile(positions, len(found)))


def _body(genes: Genes, tracks: TrackSet) -> dict[str, np.ndarray]:
    """Sums are in kb. A gene with one exon has an empty intron."""
    table, edges = genes.table, []
    for exons, strand, tss in zip(table["exons"], table["strand"], table["tss"], strict=True):
        first = (
            [edge - tss for edge in exons[1:3]]
            if strand == "+"
            else [tss + 1 - edge for edge in exons[-2:-4:-1]]
        )
        edges.append((first[0], max(first[-1] - first[0], 0)))
    (exon, intron), length = np.array(edges).T, (table["end"] - table["start"]).to_numpy()
    found = _read(genes, tracks, [(0, exon, 1), (exon, intron, 1), (0, length, 1), (exon, 3000, 1)])
    kb = (np.column_stack([exon, intron, length, np.full(len(exon), 3000)]) / 1000).astype(
        np.float32
    )
    return {mark: np.hstack([means[:, :3], means * kb]) for mark, means in found.items()}


def _from_table(genes: Genes, ready: Matrix | None) -> Features:
    """A column is called `mark:position`, or just by its mark."""
    if ready is None:
        raise InputError("There are neither 'tracks' nor a 'feature_table'.")
    values = ready.values.loc[genes.table["gene"]]
    marks, _, positions = np.array([name.partition(":") for name in values.columns]).T
    return Features(values.fillna(values.median()).fillna(0).to_numpy(np.float32), marks, positions)


def mark_sets(near: pd.DataFrame) -> pd.DataFrame:
    """Set I weighs most in the first four principal components: 25 of the paper's 40 marks."""
    scaled = (near / near.mean().replace(0, 1)).to_numpy(float)
    centred = scaled - scaled.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    share = pd.Series(axes[:, -4:] ** 2 @ variances[-4:] / (variances.sum() or 1), near.columns)
    is_first = share.rank(ascending=False, method="first") <= np.ceil(len(share) * 25 / 40)
    return pd.DataFrame(
        {"mark": near.columns, "variance": share.to_numpy(), "set": np.where(is_first, "I", "II")}
    )


def all_marks(tracks: TrackSet | None, ready: Matrix | None) -> list[str]:
    return (
        tracks.marks
        if tracks
        else list(dict.fromkeys(name.partition(":")[0] for name in (ready.values if ready else ())))
    )


def used_marks(
    known: list[str], sets: pd.DataFrame, marks: list[str], mark_set: str, exclude: list[str]
) -> tuple[str, ...]:
    for mark in (*marks, *exclude):
        if mark not in known:
            raise unknown_name("mark", mark, known)
    in_set = known if mark_set == "all" else sets.loc[sets["set"] == mark_set, "mark"].tolist()
    used = tuple(mark for mark in in_set if mark in (marks or known) and mark not in exclude)
    if not used:
        raise InputError("No mark is left. Change marks, mark_set or exclude.")
    return used
