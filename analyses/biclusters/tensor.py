"""The locus × mark × position tensor, from tracks or from a ready table."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ...data.errors import InputError, counted, unknown_name
from ...data.genes.models import one_per_gene
from ...data.genes.nearest import nearest_genes, start_sites
from ...data.intervals.reader import read_intervals
from ...data.intervals.windows import around, oriented, tiles
from ...data.limits import MAX_SIGNAL
from ...data.source import Source
from ...data.tables.table import parse_number, read_table
from ...data.tracks.cache import load_array, store_array
from ..core.track_set import TrackSet, is_worth_processes, means_by_mark
from ..core.work import child_generator, parallel_map

DEFAULT_BIN = 200
MAX_BINS, _MAX_VALUES = 500, 200_000_000
_PLACE = r"^(?P<chrom>.+):(?P<start>\d+)-(?P<end>\d+)$"


@dataclass(frozen=True)
class Tensor:
    loci: pd.DataFrame  # `locus`; and where known chrom, start, end, strand, summit, gene, name
    marks: list[str]
    positions: np.ndarray  # of the bins' centres
    raw: np.ndarray  # NaN past the end of a chromosome
    notices: tuple[str, ...] = ()
    n_decoys: int = 0  # the last loci

    def keep(self, kept: np.ndarray, reason: str) -> "Tensor":
        if not kept.any():
            raise InputError(f"No locus is left: all are {reason}.")
        if kept.all():
            return self
        notice = f"Left out {counted(int((~kept).sum()), 'locus')} {reason}."
        loci = self.loci.loc[kept].reset_index(drop=True)
        return replace(self, loci=loci, raw=self.raw[kept], notices=(*self.notices, notice))

    def placed(self, needed_by: str) -> pd.DataFrame:
        """The loci that are no decoys, if their coordinates are known."""
        if "chrom" not in self.loci:
            raise InputError(f"{needed_by} needs loci with coordinates, as chrom:start-end.")
        return self.loci.iloc[: len(self.loci) - self.n_decoys]


def pick_tracks(
    tracks: TrackSet | None, conditions: list[str], marks: list[str]
) -> TrackSet | None:
    return tracks and tracks.without_controls(conditions).pick("mark", marks)


def read_loci(
    source: Source | None, transcripts: pd.DataFrame | None, anchor: str
) -> pd.DataFrame | None:
    """Without a file and with the anchor "tss", the loci are the genes' starts."""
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
    repeats = names.groupby(names).cumcount()
    return loci.drop(columns="name").assign(
        locus=names.where(repeats == 0, names + "#" + (repeats + 1).astype(str))
    )


def build_tensor(
    table: Tensor | None,
    tracks: TrackSet | None,
    loci: pd.DataFrame | None,
    marks: list[str],
    upstream: int,
    downstream: int,
    bin_size: int | None,
) -> Tensor:
    if table is not None and tracks is None:
        tensor = _rebinned(_picked(table, marks), bin_size)
    elif table is None and tracks is not None and loci is not None:
        tensor = _from_tracks(tracks, loci, marks, upstream, downstream, bin_size or DEFAULT_BIN)
    else:
        raise InputError("Biclusters need either 'loci' with 'tracks', or a ready 'signal'.")
    if not 2 <= len(tensor.marks) <= 64:
        raise InputError(f"Biclusters need 2 to 64 marks, not {len(tensor.marks)}. Change marks.")
    return tensor


def extra_tensor(
    tracks: TrackSet | None, tensor: Tensor, upstream: int, downstream: int, bin_size: int | None
) -> Tensor | None:
    """Tracks that are not clustered on, at the tensor's loci."""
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
    size: int,
) -> Tensor:
    count, is_minus = -(-(upstream + downstream) // size), (loci["strand"] == "-").to_numpy()
    _check_bins(count)
    if len(loci) * count * len(tracks.tracks) > _MAX_VALUES:
        raise InputError(
            f"{len(loci):,} loci × {count} bins × {len(tracks.tracks)} tracks are past the limit of"
            f" {_MAX_VALUES:,} values. Use fewer loci, or raise bin_size."
        )
    chrom, summit = loci["chrom"].to_numpy(), loci["summit"].to_numpy()
    notices = [*tracks.notices, *tracks.matching("The loci", list(loci["chrom"].unique()))]
    means = means_by_mark(
        tracks, around(chrom, summit, is_minus, upstream, size, count, tracks.sizes)
    )
    marks = list(dict.fromkeys(marks)) or tracks.marks
    raw = np.stack([oriented(means[mark], is_minus) for mark in marks], axis=1)
    if outside := int(np.isnan(raw[:, 0]).sum()):
        notices.append(f"{counted(outside, 'bin')} past the end of a chromosome are missing.")
    return Tensor(loci, marks, (np.arange(count) + 0.5) * size - upstream, raw, tuple(notices))


def read_signal(source: Source | None) -> Tensor | None:
    """Rows of locus, mark and a value for each position; or an array, numbered from 0."""
    if source is None:
        return None
    if isinstance(source.value, np.ndarray):
        if source.value.ndim != 3 or not source.value.size or np.isinf(source.value).any():
            raise source.error("expected finite numbers, as locus × mark × position.")
        loci, marks, positions = (np.arange(size) for size in source.value.shape)
        raw = source.value.astype(np.float32)
        return Tensor(
            pd.DataFrame({"locus": loci.astype(str)}), list(map(str, marks)), positions, raw
        )
    table = read_table(source)
    keys = (table.require("locus", "region", "id"), table.require("mark"))
    columns = [column for column in range(len(table.header)) if column not in keys]
    (locus, loci), (mark, marks) = (pd.factorize(table.text(column)) for column in keys)
    table.refuse(
        pd.Index(locus * len(marks) + mark).duplicated(), "this locus and mark occur twice."
    )
    values = table.numbers(columns)
    table.refuse((np.abs(values) > MAX_SIGNAL).any(axis=1), "a value is infinite or too large.")
    raw = np.zeros((len(loci), len(marks), len(columns)), np.float32)
    raw[locus, mark] = values
    starts = np.array([parse_number(table.header[column]) for column in columns], float)
    steps = np.unique(np.diff(starts))
    positions = (
        starts + steps[0] / 2 if len(steps) == 1 and steps[0] > 1 else np.arange(len(columns))
    )
    notices = list(table.notices)
    if lacking := len(loci) * len(marks) - len(locus):
        notices.append(
            f"{counted(lacking, 'pair')} of locus and mark have no row, and so no signal."
        )
    frame = pd.DataFrame({"locus": loci})
    places = frame["locus"].str.extract(_PLACE)
    if places.notna().all(axis=None):
        frame = frame.join(places.astype({"start": int, "end": int})).assign(strand=".")
        frame["summit"] = (frame["start"] + frame["end"]) // 2
    return Tensor(frame, list(marks), positions, raw, tuple(notices))


def _picked(table: Tensor, marks: list[str]) -> Tensor:
    is_numbered = table.marks == list(map(str, range(len(table.marks))))
    if is_numbered and len(set(marks)) == len(table.marks) and not set(marks) <= set(table.marks):
        return replace(table, marks=marks)  # names for an array's marks
    for mark in marks:
        if mark not in table.marks:
            raise unknown_name("mark", mark, table.marks)
    marks = list(dict.fromkeys(marks)) or table.marks
    return replace(table, marks=marks, raw=table.raw[:, list(map(table.marks.index, marks))])


def _rebinned(tensor: Tensor, bin_size: int | None) -> Tensor:
    count = len(tensor.positions)
    step = float(tensor.positions[1] - tensor.positions[0]) if count > 1 else 1
    factor = 1 if step == 1 else (bin_size or DEFAULT_BIN) / step  # 1: the header has no positions
    if bin_size is None and (factor % 1 or count < 10 * factor):
        factor = 1
    if factor % 1:
        raise InputError(f"bin_size must be a multiple of the table's bins of {step:g} bp.")
    bins, left = divmod(count, factor := int(factor))
    _check_bins(bins)
    raw = tensor.raw[:, :, : count - left].reshape(*tensor.raw.shape[:2], bins, factor).mean(axis=3)
    positions = tensor.positions[: count - left].reshape(bins, factor).mean(axis=1)
    notices = (f"The last {counted(left, 'column')} fill no bin, and are left out.",) * bool(left)
    return replace(tensor, raw=raw, positions=positions, notices=tensor.notices + notices)


def filter_loci(tensor: Tensor, transcripts: pd.DataFrame | None, min_tss_distance: int) -> Tensor:
    if transcripts is not None and "chrom" in tensor.loci:
        nearest = nearest_genes(transcripts, tensor.loci["chrom"], tensor.loci["summit"])
        tensor = replace(tensor, loci=tensor.loci.join(nearest))
        is_distal = ~(nearest["distance"] < min_tss_distance).to_numpy()
        tensor = tensor.keep(
            is_distal, f"within {min_tss_distance:,} bp of a TSS (min_tss_distance)"
        )
    elif min_tss_distance:
        raise InputError("min_tss_distance needs 'genes', and loci with coordinates.")
    return tensor.keep(
        np.count_nonzero(np.nan_to_num(tensor.raw), axis=(1, 2)) > 0, "without signal"
    )


def with_decoys(tensor: Tensor, count: int, seed: int) -> Tensor:
    """A decoy is a random locus whose positions are shuffled, for each mark on its own."""
    if not count:
        return tensor
    random = child_generator(seed, "decoys")
    decoys = random.permuted(tensor.raw[random.integers(0, len(tensor.raw), count)], axis=2)
    names = pd.DataFrame({"locus": [f"decoy {number + 1}" for number in range(count)]})
    loci, raw = (
        pd.concat([tensor.loci, names], ignore_index=True),
        np.concatenate([tensor.raw, decoys]),
    )
    return replace(tensor, loci=loci, raw=raw, n_decoys=count)


def sigmoid_scales(tensor: Tensor, tracks: TrackSet | None, bin_size: int | None) -> np.ndarray:
    """Mark × (median, SD) of the non-zero bins of the whole track, or of the table."""
    if tracks is None:
        return np.array([_scale(tensor.raw[:, mark]) for mark in range(len(tensor.marks))])
    size, own = bin_size or DEFAULT_BIN, {m: tracks.pick("mark", [m]) for m in tensor.marks}
    keys = {
        mark: ("scale", size, sorted(each.reach.items()), [t.source.checksum for t in each.tracks])
        for mark, each in own.items()
    }
    scales = {mark: load_array(key) for mark, key in keys.items()}
    if waiting := [mark for mark, scale in scales.items() if scale is None]:
        is_long = is_worth_processes(tracks.pick("mark", waiting), tiles(tracks.reach, size))
        jobs = [own[mark] for mark in waiting]
        found = parallel_map(partial(_track_scale, size), jobs, "Scaling whole tracks", is_long)
        for mark, scale in zip(waiting, found, strict=True):
            scales[mark] = scale
            store_array(keys[mark], scale)
    return np.array(list(scales.values()))


def _track_scale(size: int, tracks: TrackSet) -> np.ndarray:
    (means,) = means_by_mark(tracks, tiles(tracks.reach, size), is_cached=False).values()
    return _scale(means)


def _scale(values: np.ndarray) -> np.ndarray:
    values = values[np.abs(values) > 0].astype(float)
    return np.array([np.median(values), values.std() or 1] if len(values) else [0, 1])


def sigmoid(tensor: Tensor, scales: np.ndarray) -> np.ndarray:
    median, spread = scales.T.astype(np.float32)[:, :, None]
    return (1 + np.tanh((tensor.raw - median) / spread / 2)) / 2
