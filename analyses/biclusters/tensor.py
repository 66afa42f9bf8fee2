"""This module builds the locus × mark × position tensor, from tracks or from a ready table."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...data.budget import reserve_memory
from ...data.errors import InputError, counted, examples, unknown_name
from ...data.genes.models import one_per_gene
from ...data.genes.nearest import nearest_genes, start_sites
from ...data.intervals.reader import read_intervals
from ...data.intervals.windows import around, oriented
from ...data.source import Source
from ...data.tracks.sheet import is_control
from ..core.track_set import TrackSet, means_by_mark

_NO_CONTROL = (
    "There is no input or IgG track, so a shape that every track of these cells would show cannot"
    " be told from a signature of the marks."
)
DEFAULT_BIN = 200
MAX_BINS = 500
_MAX_VALUES = 200_000_000


@dataclass(frozen=True)
class Tensor:
    """Holds the profile of each mark at each locus."""

    loci: pd.DataFrame  # `locus`; and where known chrom, start, end, strand, summit, gene, name
    marks: list[str]
    positions: np.ndarray  # of the bins' centres
    raw: np.ndarray  # locus × mark × position; NaN past the end of a chromosome
    notices: tuple[str, ...] = ()
    control: np.ndarray | None = None  # locus × position

    @property
    def window(self) -> float:
        """Return the bases that a profile covers. If the bins are only numbered, a locus's own."""
        step = float(self.positions[1] - self.positions[0])
        if step > 1:
            return step * len(self.positions)
        return float((self.loci["end"] - self.loci["start"]).median())

    def keep(self, kept: np.ndarray, reason: str) -> "Tensor":
        """Keep these loci, with a notice that gives the reason for leaving out the others."""
        if not kept.any():
            raise InputError(f"No locus is left: all are {reason}.")
        if kept.all():
            return self
        notice = f"Left out {counted(int((~kept).sum()), 'locus')} {reason}."
        loci = self.loci.loc[kept].reset_index(drop=True)
        control = None if self.control is None else self.control[kept]
        notices = (*self.notices, notice)
        return replace(self, loci=loci, raw=self.raw[kept], notices=notices, control=control)

    def placed(self, needed_by: str) -> pd.DataFrame:
        """Return the loci. Without coordinates, raise an `InputError`."""
        if "chrom" not in self.loci:
            raise InputError(f"{needed_by} needs loci with coordinates, as chrom:start-end.")
        return self.loci


def pick_tracks(
    tracks: TrackSet | None, conditions: list[str], marks: list[str]
) -> TrackSet | None:
    if tracks is None:
        return None
    # The controls are tested against, so no notice should say that they are left out.
    chosen = replace(tracks.without_controls(conditions), notices=tracks.notices)
    return chosen.pick("mark", marks)


def pick_controls(tracks: TrackSet | None, chosen: TrackSet | None) -> TrackSet | None:
    """Return the control tracks, unless there are none or some are clustered on."""
    if tracks is None or chosen is None or any(track.is_control for track in chosen.tracks):
        return None
    controls = tracks.where(lambda track: track.is_control)
    return controls if controls.tracks else None


def read_loci(
    source: Source | None, transcripts: pd.DataFrame | None, anchor: str
) -> pd.DataFrame | None:
    """Read the loci, and give each a unique name in the column `locus`.

    Without a file and with the anchor "tss", the loci are the genes' starts.
    """
    if source is not None:
        loci = read_intervals(source)
    elif transcripts is not None and anchor == "tss":
        loci = one_per_gene(transcripts)
        loci = loci.loc[:, ["chrom", "start", "end", "strand"]].assign(name=loci["gene"])
    else:
        return None
    if anchor == "tss":
        loci["summit"] = start_sites(loci.assign(strand=loci["strand"].replace(".", "+")))
    places = loci["chrom"] + ":" + loci["start"].astype(str) + "-" + loci["end"].astype(str)
    names = loci["name"] if loci["name"].is_unique and "." not in set(loci["name"]) else places
    return loci.drop(columns="name").assign(locus=numbered_repeats(names))


def numbered_repeats(names: pd.Series) -> pd.Series:
    """Make names unique, by adding `#2`, `#3` and so on to those that repeat an earlier one."""
    if names.is_unique:
        return names
    repeats = names.groupby(names).cumcount()
    return names.where(repeats == 0, names + "#" + (repeats + 1).astype(str))


def build_tensor(
    table: Tensor | None,
    tracks: TrackSet | None,
    controls: TrackSet | None,
    loci: pd.DataFrame | None,
    marks: list[str],
    upstream: int,
    downstream: int,
    bin_size: int | None,
) -> Tensor:
    """Return the tensor of the chosen marks, from either a ready table or tracks at loci."""
    if table is not None and tracks is None:
        tensor = _picked(_rebinned(table, bin_size), marks)
    elif table is None and tracks is not None and loci is not None:
        window = (upstream, downstream, bin_size or DEFAULT_BIN)
        tensor = _from_tracks(tracks, loci, marks, *window)
        if controls is not None:
            names = [track.source.short_name for track in controls.tracks]
            tensor = _with_control(tensor, _from_tracks(controls, loci, [], *window).raw, names)
        elif not any(track.is_control for track in tracks.tracks):
            tensor = replace(tensor, notices=(*tensor.notices, _NO_CONTROL))
    else:
        raise InputError("Biclusters need either 'loci' with 'tracks', or a ready 'signal'.")
    if not 2 <= len(tensor.marks) <= 64:
        raise InputError(f"Biclusters need 2 to 64 marks, not {len(tensor.marks)}. Change marks.")
    return tensor


def _with_control(tensor: Tensor, controls: np.ndarray, names: list[str]) -> Tensor:
    """Give the tensor the mean of these controls, which are locus × control × position."""
    control = controls.mean(axis=1)
    if not np.nan_to_num(control).any():
        notice = f"The control ({examples(names)}) has no signal at any locus, and is not used."
        return replace(tensor, notices=(*tensor.notices, notice))
    notice = f"The marks are tested against the control ({examples(names)})."
    return replace(tensor, control=control, notices=(*tensor.notices, notice))


def extra_tensor(
    tracks: TrackSet | None, tensor: Tensor, upstream: int, downstream: int, bin_size: int | None
) -> Tensor | None:
    """Read the tracks that are not clustered on, at the tensor's loci."""
    if tracks is None:
        return None
    loci = tensor.placed("'extra_tracks'")
    return _from_tracks(tracks, loci, [], upstream, downstream, bin_size or DEFAULT_BIN)


def _check_bins(count: int) -> None:
    if not 6 <= count <= MAX_BINS:
        raise InputError(f"A locus needs 6 to {MAX_BINS} bins, not {count:,}. Change bin_size.")


def _from_tracks(
    tracks: TrackSet,
    loci: pd.DataFrame,
    marks: list[str],
    upstream: int,
    downstream: int,
    bin_size: int,
) -> Tensor:
    """Average the tracks in bins around each locus's summit, in the direction of its strand."""
    count = -(-(upstream + downstream) // bin_size)
    is_minus = (loci["strand"] == "-").to_numpy()
    _check_bins(count)
    if len(loci) * count * len(tracks.tracks) > _MAX_VALUES:
        raise InputError(
            f"{len(loci):,} loci × {count} bins × {len(tracks.tracks)} tracks are past the limit of"
            f" {_MAX_VALUES:,} values. Use fewer loci, or raise bin_size."
        )
    reserve_memory(12 * len(loci) * count * len(tracks.tracks))  # float32, in three copies
    chrom, summit = loci["chrom"].to_numpy(), loci["summit"].to_numpy()
    notices = [*tracks.notices, *tracks.matching("The loci", list(loci["chrom"].unique()))]
    windows = around(chrom, summit, is_minus, upstream, bin_size, count, tracks.sizes)
    means = means_by_mark(tracks, windows)
    marks = list(dict.fromkeys(marks)) or tracks.marks
    raw = np.stack([oriented(means[mark], is_minus) for mark in marks], axis=1)
    if outside := int(np.isnan(raw[:, 0]).sum()):
        notices.append(f"{counted(outside, 'bin')} past the end of a chromosome are missing.")
    if silent := [mark for mark in marks if not np.nan_to_num(means[mark]).any()]:
        notices.append(f"There is no signal of {examples(silent, 8)} at any locus.")
    positions = (np.arange(count) + 0.5) * bin_size - upstream
    return Tensor(loci, marks, positions, raw, tuple(notices))


def _picked(table: Tensor, marks: list[str]) -> Tensor:
    """Keep these marks, or all but the controls if none is given.

    For an array, `marks` can name them instead.
    """
    is_numbered = table.marks == list(map(str, range(len(table.marks))))
    if is_numbered and len(set(marks)) == len(table.marks) and not set(marks) <= set(table.marks):
        table, marks = replace(table, marks=marks), []
    for mark in marks:
        if mark not in table.marks:
            raise unknown_name("mark", mark, table.marks)
    treated = [mark for mark in table.marks if not is_control(mark)]
    marks = list(dict.fromkeys(marks)) or treated or table.marks
    picked = replace(table, marks=marks, raw=table.raw[:, list(map(table.marks.index, marks))])
    controls = [mark for mark in table.marks if mark not in treated and mark not in marks]
    if not controls:
        return picked
    return _with_control(picked, table.raw[:, list(map(table.marks.index, controls))], controls)


def _rebinned(tensor: Tensor, bin_size: int | None) -> Tensor:
    """Average a table's columns into bins of `bin_size`."""
    n_columns = len(tensor.positions)
    per_bin = _columns_per_bin(tensor.positions, bin_size)
    n_bins, n_left = divmod(n_columns, per_bin)
    _check_bins(n_bins)
    n_used = n_columns - n_left
    raw = tensor.raw[:, :, :n_used].reshape(*tensor.raw.shape[:2], n_bins, per_bin).mean(axis=3)
    positions = tensor.positions[:n_used].reshape(n_bins, per_bin).mean(axis=1)
    notices = tensor.notices
    if n_left:
        notices += (f"The last {counted(n_left, 'column')} fill no bin, and are left out.",)
    return replace(tensor, raw=raw, positions=positions, notices=notices)


def _columns_per_bin(positions: np.ndarray, bin_size: int | None) -> int:
    """Count the columns in one bin. The default size applies only if it gives 10 or more bins."""
    step = float(positions[1] - positions[0]) if len(positions) > 1 else 1
    if step == 1:  # the header has no positions
        return 1
    per_bin = (bin_size or DEFAULT_BIN) / step
    if bin_size is None and (per_bin % 1 or len(positions) < 10 * per_bin):
        return 1
    if per_bin % 1:
        raise InputError(f"bin_size must be a multiple of the table's bins of {step:g} bp.")
    return int(per_bin)


def filter_loci(tensor: Tensor, transcripts: pd.DataFrame | None, min_tss_distance: int) -> Tensor:
    """Add each locus's nearest gene, and leave out loci that are near a TSS or have no signal."""
    if transcripts is not None and "chrom" in tensor.loci:
        nearest = nearest_genes(transcripts, tensor.loci["chrom"], tensor.loci["summit"])
        tensor = replace(tensor, loci=tensor.loci.join(nearest))
        is_distal = ~(nearest["distance"] < min_tss_distance).to_numpy()
        tensor = tensor.keep(
            is_distal, f"within {min_tss_distance:,} bp of a TSS (min_tss_distance)"
        )
    elif min_tss_distance:
        raise InputError("min_tss_distance needs 'genes', and loci with coordinates.")
    has_signal = np.count_nonzero(np.nan_to_num(tensor.raw), axis=(1, 2)) > 0
    return tensor.keep(has_signal, "without signal")
