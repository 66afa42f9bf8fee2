"""This module opens many tracks, and reads their means in parallel through the disk cache."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched
from operator import call

import numpy as np
import pandas as pd

from ...data.cache import load_array, store_array
from ...data.errors import InputError, counted, examples, unknown_name
from ...data.genes.models import read_transcripts
from ...data.intervals.windows import Windows, chromosome_key, tiles
from ...data.source import Source
from ...data.tracks.assemblies import agreed_sizes, refuse_overhang
from ...data.tracks.bam import Bam, ReadRules, fragment_density
from ...data.tracks.bigwig import BigWig, bigwig_means
from ...data.tracks.duplicates import count_duplicates
from ...data.tracks.file_names import shown_mark
from ...data.tracks.sheet import Track, TrackSource, read_sizes
from ...data.tracks.signal import Extent, extent, track_means, unique_read_means
from .work import CORES, parallel_map

# These rough costs of pybigtools tell when it pays to start worker processes.
_SECONDS_PER_RUN = 2e-5
_SECONDS_PER_BYTE = 4e-8
_SECONDS_WORTH_PROCESSES = 1.5
_SECONDS_PER_BAM_BYTE = 2e-8
_USUAL_READS = ReadRules()
USUAL_BIN = 1000
SLICES = 5  # of a bin, in which region selection looks for narrow peaks
UNNAMED_MARK = "the unnamed mark"


@dataclass(frozen=True)
class TrackSet:
    """A TrackSet holds tracks that have been opened, and what they tell of the chromosomes."""

    tracks: tuple[Track, ...]
    extents: Mapping[Track, Extent]
    sizes: Mapping[str, int]  # those that are known, from a sizes file or the headers
    notices: tuple[str, ...] = ()
    is_guessed: bool = False  # from the files' names, for want of a sheet
    read_rules: ReadRules = _USUAL_READS
    deduplicated: tuple[Track, ...] = ()  # BED files of reads, whose duplicates are left out

    @property
    def marks(self) -> list[str]:
        return list(dict.fromkeys(track.mark for track in self.tracks))

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(track.condition for track in self.tracks))

    @property
    def reach(self) -> dict[str, int]:
        """Return the chromosome sizes, or how far the tracks reach if no size is known."""
        if self.sizes:
            return dict(self.sizes)
        names, ends = {}, {}
        for track in self.tracks:
            for name, end in self.extents[track].ends.items():
                name = names.setdefault(chromosome_key(name), name)
                ends[name] = max(end, ends.get(name, 1))
        return ends

    def where(self, is_kept: Callable[[Track], bool], *notices: str) -> "TrackSet":
        """Return the tracks that `is_kept` accepts, with these notices added."""
        return replace(
            self, tracks=tuple(filter(is_kept, self.tracks)), notices=self.notices + notices
        )

    def pick(self, field: str, names: Sequence[str]) -> "TrackSet":
        """Return the tracks with one of these marks or conditions, or all if none is named."""
        known = [getattr(track, field) for track in self.tracks]
        for name in names:
            if name not in known:
                raise unknown_name(field, name, known)
        return self.where(lambda track: getattr(track, field) in names) if names else self

    def without_controls(self, conditions: Sequence[str]) -> "TrackSet":
        """Return the tracks of these conditions, or all but the controls if none is named.

        It is for analyses that average a mark's tracks. They must not mix in a control, or mix
        conditions unless the user has asked for that.
        """
        if conditions:
            return self.pick("condition", conditions)
        chosen = self
        n_controls = sum(track.is_control for track in self.tracks)
        if 0 < n_controls < len(self.tracks):
            notice = f"Left out {counted(n_controls, 'control track')}; `conditions` picks tracks."
            chosen = self.where(lambda track: not track.is_control, notice)
        for mark in chosen.marks:
            mixed = chosen.pick("mark", [mark]).conditions
            if len(mixed) > 1:
                raise InputError(
                    f"{mark} has tracks of the conditions {examples(mixed)}. Pick one with"
                    " `conditions`, or list several there to average them."
                )
        return chosen

    def without_duplicates(self) -> "TrackSet":
        """Leave the duplicates out of BED files of reads, as they are left out of BAM files."""
        if self.read_rules.keep_duplicates:
            return self
        texts = [track for track in self.tracks if not self.extents[track].is_exact]
        sources = [track.source for track in texts]
        counts = parallel_map(count_duplicates, sources, "Looking for duplicates")
        found = {track: count for track, count in zip(texts, counts, strict=True) if count}
        notices = tuple(
            f"{track.source.name}: left out {counted(count, 'duplicate read')}."
            for track, count in found.items()
        )
        return replace(self, deduplicated=tuple(found), notices=self.notices + notices)

    def as_one_mark(self) -> "TrackSet":
        """Take the tracks for replicates of one mark, unless a sheet or their names say otherwise.

        It is for analyses that need just one mark.
        """
        treated = [track for track in self.tracks if not track.is_control]
        shown = {shown_mark(track.source.short_name) for track in treated}
        if not self.is_guessed or len(shown) != 1 or len({track.mark for track in treated}) == 1:
            return self
        mark = shown.pop() or UNNAMED_MARK
        tracks = [replace(track, mark=mark) if track in treated else track for track in self.tracks]
        extents = {new: self.extents[old] for new, old in zip(tracks, self.tracks, strict=True)}
        notices = (_guess_notice(tracks), *self.notices[1:])
        return replace(self, tracks=tuple(tracks), extents=extents, notices=notices)

    def matching(self, name: str, chroms: Sequence[str]) -> list[str]:
        """Return notices on how these chromosomes match the tracks'. Raise if a track has none."""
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
        notices = []
        if renamed:
            pairs = (f"{chrom} = {other}" for chrom, other in renamed.items())
            notices.append(f"Chromosome names were matched ({examples(pairs)}).")
        if absent:
            notices.append(f"No track has {examples(sorted(absent))}.")
        return notices


def open_tracks(
    source: TrackSource | None, chrom_sizes: Source | None, read_rules: ReadRules = _USUAL_READS
) -> TrackSet | None:
    """Find the chromosomes of every track, and refuse files that are of different assemblies."""
    if source is None:
        return None
    tracks = source.tracks
    found = parallel_map(extent, [track.source for track in tracks], "Opening tracks")
    extents = dict(zip(tracks, found, strict=True))
    given_sizes = read_sizes(chrom_sizes) if chrom_sizes else {}
    stated = [(chrom_sizes.name, given_sizes)] if chrom_sizes else []
    stated += [(track.source.name, each.ends) for track, each in extents.items() if each.is_exact]
    known = agreed_sizes(stated)
    for track, each in extents.items():
        if not each.is_exact:
            refuse_overhang(track.source.name, each.ends, known)
    sizes = given_sizes if chrom_sizes else {each.chrom: each.size for each in known.values()}
    notices = (_guess_notice(tracks),) if source.is_guessed else ()
    track_set = TrackSet(tracks, extents, sizes, notices, source.is_guessed, read_rules)
    return replace(track_set, notices=(*notices, *_bam_notices(track_set)))


def _bam_notices(track_set: TrackSet) -> list[str]:
    """Say how many reads of each BAM file count.

    That takes a pass over the file, so the same pass fills the cache for the usual bins.
    """
    keys = {
        track: ("reads", track.source.checksum, track.source.name, track_set.read_rules)
        for track in track_set.tracks
        if track_set.extents[track].is_bam
    }
    stored = {track: load_array(key) for track, key in keys.items()}
    notices = {track: str(notice) for track, notice in stored.items() if notice is not None}
    unread = [track for track in keys if track not in notices]
    for tracks in batched(unread, CORES, strict=False):  # all at once may not fit in memory
        layouts = [tiles(track_set.sizes, size) for size in (USUAL_BIN, USUAL_BIN // SLICES)]
        jobs = {track: layouts[:1] if track.is_control else layouts for track in tracks}
        for track, (means, notice) in _read_bams(jobs, track_set.read_rules).items():
            track.source.head()  # refuses a file that changed after its checksum was taken
            for windows, values in zip(jobs[track], means, strict=True):
                store_array(_means_key(track_set, track, windows), values)
            store_array(keys[track], np.array(notice))
            notices[track] = notice
    return [notices[track] for track in keys]


def _read_bams(
    layouts: Mapping[Track, Sequence[Windows]], rules: ReadRules
) -> dict[Track, tuple[list[np.ndarray], str]]:
    """Count each track's fragments in its layouts of bins, in worker processes if that pays."""
    bams = [Bam(track.source.files[0], track.source.name) for track in layouts]
    seconds = sum(bam.path.stat().st_size for bam in bams) * _SECONDS_PER_BAM_BYTE
    jobs = [
        partial(fragment_density, bam, own, rules)
        for bam, own in zip(bams, layouts.values(), strict=True)
    ]
    # One pass gives all that is needed of a file, so idle workers would only hold memory.
    found = parallel_map(
        call, jobs, "Reading BAM files", seconds > _SECONDS_WORTH_PROCESSES, keeps_workers=False
    )
    return dict(zip(layouts, found, strict=True))


def _means_key(track_set: TrackSet, track: Track, windows: Windows) -> tuple[object, ...]:
    key = ("means", track.source.checksum, windows.digest)
    if track in track_set.deduplicated:
        return (*key, "unique reads")
    return (*key, track_set.read_rules) if track_set.extents[track].is_bam else key


def open_extra_tracks(
    source: TrackSource | None, chrom_sizes: Source | None, read_rules: ReadRules = _USUAL_READS
) -> TrackSet | None:
    """Open tracks that are only described, without the controls that would join a mark's mean."""
    track_set = open_tracks(source, chrom_sizes, read_rules)
    if track_set is None:
        return None
    marks = {track.mark for track in track_set.tracks if not track.is_control}
    controls = [track for track in track_set.tracks if track.is_control and track.mark in marks]
    if not controls:
        return track_set
    notice = f"Left out {counted(len(controls), 'control track')} of `extra_tracks`."
    return track_set.where(lambda track: track not in controls, notice)


def _guess_notice(tracks: Sequence[Track]) -> str:
    """Say what each track was taken for, where no sample sheet tells."""
    guesses = []
    for track in tracks:
        role = "an input" if track.is_control else track.mark
        guesses.append(f"{track.source.short_name} is {role}")
    return f"Told from the names, which a sample sheet overrides: {examples(guesses, 20)}."


def read_means(track_set: TrackSet, windows: Windows, is_cached: bool = True) -> list[np.ndarray]:
    """Return each track's mean in each bin. A bin outside its chromosome is NaN."""
    keys = {track: _means_key(track_set, track, windows) for track in track_set.tracks}
    means: dict[Track, np.ndarray] = {}
    if is_cached:
        for track, key in keys.items():
            if (values := load_array(key)) is not None:
                means[track] = values
    unread = track_set.where(lambda track: track not in means)
    if unread.tracks:
        is_inside = windows.widths() > 0
        for track, values in _read_files(unread, windows).items():
            track.source.head()  # refuses a file that changed after its checksum was taken
            means[track] = np.where(is_inside, values, np.float32(np.nan))
            if is_cached:
                store_array(keys[track], means[track])
    return [means[track] for track in track_set.tracks]


def _read_files(track_set: TrackSet, windows: Windows) -> dict[Track, np.ndarray]:
    """Read the means from the files. The bigWigs go first, and to processes if that pays."""
    tracks = dict.fromkeys(track_set.tracks)
    bam_tracks = [track for track in tracks if track_set.extents[track].is_bam]
    text_tracks = [track for track in tracks if not track_set.extents[track].is_exact]
    bigwig_tracks = [track for track in tracks if track not in bam_tracks + text_tracks]
    means = parallel_map(
        partial(bigwig_means, windows=windows),
        [BigWig(track.source.files[0], track.source.name) for track in bigwig_tracks],
        "Reading bigWig tracks",
        holds_gil=is_worth_processes(track_set, windows),
    )
    jobs = []
    for track in text_tracks:
        read = unique_read_means if track in track_set.deduplicated else track_means
        jobs.append(partial(read, track.source, windows))
    means += parallel_map(call, jobs, "Reading tracks")
    counted_bams = _read_bams({track: [windows] for track in bam_tracks}, track_set.read_rules)
    means += [values for (values,), _ in counted_bams.values()]
    return dict(zip(bigwig_tracks + text_tracks + bam_tracks, means, strict=True))


def is_worth_processes(track_set: TrackSet, windows: Windows) -> bool:
    """Tell whether the bigWigs take longer to read than worker processes take to start."""
    genome_size = max(sum(track_set.sizes.values()), 1)
    share_read = min((windows.n_bins * windows.bin_size).sum() / genome_size, 1)
    seconds = sum(
        len(windows.start) * _SECONDS_PER_RUN + share_read * path.stat().st_size * _SECONDS_PER_BYTE
        for track in track_set.tracks
        if track_set.extents[track].is_exact
        for path in track.source.files
    )
    return seconds > _SECONDS_WORTH_PROCESSES


def means_by_mark(
    track_set: TrackSet, windows: Windows, is_cached: bool = True
) -> dict[str, np.ndarray]:
    """Return each mark's mean in each bin, averaged over the mark's replicates."""
    means = read_means(track_set, windows, is_cached)
    replicates: dict[str, list[np.ndarray]] = {}
    for track, values in zip(track_set.tracks, means, strict=True):
        replicates.setdefault(track.mark, []).append(values)
    return {mark: np.mean(values, axis=0) for mark, values in replicates.items()}


def optional_transcripts(source: Source | None) -> pd.DataFrame | None:
    return None if source is None else read_transcripts(source)
