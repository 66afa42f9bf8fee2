"""Reading many tracks: their chromosomes, and their means in parallel through the disk cache."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ...data.errors import InputError, counted, examples, unknown_name
from ...data.genes.models import read_transcripts
from ...data.intervals.windows import Windows, chromosome_key
from ...data.source import Source
from ...data.tracks import bigwig
from ...data.tracks.cache import load_array, store_array
from ...data.tracks.sheet import Track, TrackSource, read_sizes
from ...data.tracks.signal import Extent, extent, track_means
from .work import parallel_map

# Rough costs of pybigtools, to tell when starting processes pays.
_SECONDS_PER_RUN, _SECONDS_PER_BYTE, _WORTH_PROCESSES = 2e-5, 4e-8, 1.5


@dataclass(frozen=True)
class TrackSet:
    tracks: tuple[Track, ...]
    extents: Mapping[Track, Extent]
    sizes: Mapping[str, int]  # those that are known, from a sizes file or the bigWigs
    notices: tuple[str, ...] = ()

    @property
    def marks(self) -> list[str]:
        return list(dict.fromkeys(track.mark for track in self.tracks))

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(track.condition for track in self.tracks))

    @property
    def reach(self) -> dict[str, int]:
        """The sizes, or without any, how far the tracks reach."""
        if self.sizes:
            return dict(self.sizes)
        names, ends = {}, {}
        for track in self.tracks:
            for name, end in self.extents[track].ends.items():
                name = names.setdefault(chromosome_key(name), name)
                ends[name] = max(end, ends.get(name, 1))
        return ends

    def where(self, is_kept: Callable[[Track], bool], *notices: str) -> "TrackSet":
        return replace(
            self, tracks=tuple(filter(is_kept, self.tracks)), notices=self.notices + notices
        )

    def pick(self, field: str, names: Sequence[str]) -> "TrackSet":
        """The tracks with one of these marks or conditions, or all if none is named."""
        known = [getattr(track, field) for track in self.tracks]
        for name in names:
            if name not in known:
                raise unknown_name(field, name, known)
        return self.where(lambda track: getattr(track, field) in names) if names else self

    def without_controls(self, conditions: Sequence[str]) -> "TrackSet":
        """For analyses that average a mark's tracks, where an input must not be among them."""
        chosen, controls = (
            self.pick("condition", conditions),
            sum(t.is_control for t in self.tracks),
        )
        if not conditions and 0 < controls < len(self.tracks):
            notice = f"Left out {counted(controls, 'control track')}; `conditions` picks tracks."
            chosen = self.where(lambda track: not track.is_control, notice)
        for mark in chosen.marks:
            if len(mixed := chosen.pick("mark", [mark]).conditions) > 1 and not conditions:
                raise InputError(
                    f"{mark} has tracks of the conditions {examples(mixed)}. Pick one with"
                    " `conditions`, or list several there to average them."
                )
        return chosen

    def matching(self, name: str, chroms: Sequence[str]) -> list[str]:
        """Notices on how these chromosomes match the tracks'. An error if a track has none."""
        renamed, absent = {}, set(chroms)
        for track in self.tracks:
            own = {chromosome_key(each): each for each in self.extents[track].ends}
            found = {
                chrom: own[chromosome_key(chrom)]
                for chrom in chroms
                if chromosome_key(chrom) in own
            }
            if not found:
                raise InputError(
                    f"{name} ({examples(chroms)}) and {track.source.name}"
                    f" ({examples(own.values())}) have no chromosome in common."
                )
            renamed |= {chrom: other for chrom, other in found.items() if chrom != other}
            absent -= found.keys()
        pairs = (f"{chrom} = {other}" for chrom, other in renamed.items())
        notices = [f"Chromosome names were matched ({examples(pairs)})."] if renamed else []
        return notices + [f"No track has {examples(sorted(absent))}."] * bool(absent)


def open_tracks(source: TrackSource | None, chrom_sizes: Source | None) -> TrackSet | None:
    if source is None:
        return None
    tracks = source.tracks
    extents = dict(
        zip(tracks, parallel_map(extent, [t.source for t in tracks], "Opening tracks"), strict=True)
    )
    stated = [(chrom_sizes.name, read_sizes(chrom_sizes))] if chrom_sizes else []
    stated += [(track.source.name, each.ends) for track, each in extents.items() if each.is_exact]
    known: dict[str, tuple[str, int, str]] = {}
    reached = [
        (track.source.name, each.ends) for track, each in extents.items() if not each.is_exact
    ]
    for number, (file, ends) in enumerate(stated + reached):
        for chrom, size in ends.items():
            key, is_exact = chromosome_key(chrom), number < len(stated)
            _, other_size, other = (
                known.setdefault(key, (chrom, size, file))
                if is_exact
                else known.get(key, ("", size, ""))
            )
            if size != other_size and (is_exact or size > other_size + 10_000):  # reads overhang
                raise InputError(
                    f"The assemblies differ: {chrom} has {other_size:,} bp in {other}, but"
                    f" {'has' if is_exact else 'reaches'} {size:,} in {file}."
                )
    sizes = stated[0][1] if chrom_sizes else {name: size for name, size, _ in known.values()}
    guesses = (f"{t.source.short_name} is {'an input' if t.is_control else t.mark}" for t in tracks)
    notice = f"Told from the names, which a sample sheet overrides: {examples(guesses, 20)}."
    return TrackSet(tracks, extents, sizes, (notice,) * source.is_guessed)


def read_means(track_set: TrackSet, windows: Windows, is_cached: bool = True) -> list[np.ndarray]:
    """For each track, a mean for each bin. It is NaN outside the chromosome."""
    keys = {track: ("means", track.source.checksum, windows.digest) for track in track_set.tracks}
    means = {track: load_array(key) if is_cached else None for track, key in keys.items()}
    waiting = [track for track in keys if means[track] is None]
    binary = [track for track in waiting if track_set.extents[track].is_exact]
    text = [track for track in waiting if track not in binary]
    paths = [path for track in binary for path in track.source.files]
    is_long = is_worth_processes(track_set.where(binary.__contains__), windows)
    read = partial(bigwig.bigwig_means, windows=windows)
    found = parallel_map(read, paths, "Reading bigWig tracks", holds_gil=is_long)
    found += parallel_map(
        partial(track_means, windows=windows), [t.source for t in text], "Reading tracks"
    )
    if waiting:
        _, start, end = windows.bins()
        for track, values in zip(binary + text, found, strict=True):
            track.source.head()  # refuses a file that changed after its checksum was taken
            means[track] = values = np.where(start < end, values, np.float32(np.nan))
            if is_cached:
                store_array(keys[track], values)
    return [values for track in track_set.tracks if (values := means[track]) is not None]


def is_worth_processes(track_set: TrackSet, windows: Windows) -> bool:
    """Whether the bigWigs among these tracks take longer to read than processes take to start."""
    share = min(
        (windows.n_bins * windows.bin_size).sum() / max(sum(track_set.sizes.values()), 1), 1
    )
    seconds = sum(
        len(windows.start) * _SECONDS_PER_RUN + share * path.stat().st_size * _SECONDS_PER_BYTE
        for track in track_set.tracks
        if track_set.extents[track].is_exact
        for path in track.source.files
    )
    return seconds > _WORTH_PROCESSES


def means_by_mark(
    track_set: TrackSet, windows: Windows, is_cached: bool = True
) -> dict[str, np.ndarray]:
    """Replicates of a mark are averaged."""
    means, marks = read_means(track_set, windows, is_cached), [t.mark for t in track_set.tracks]
    return {
        mark: np.mean(
            [values for values, own in zip(means, marks, strict=True) if own == mark], axis=0
        )
        for mark in track_set.marks
    }


def optional_transcripts(source: Source | None) -> pd.DataFrame | None:
    return None if source is None else read_transcripts(source)
