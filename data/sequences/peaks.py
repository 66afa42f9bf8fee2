"""This module reads peaks, as sequences or as intervals of a genome. Each file is a group."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..errors import InputError, counted, examples
from ..intervals.reader import interval_roles, read_intervals
from ..intervals.windows import chromosome_key
from ..source import Source
from ..tables.columns import Table
from ..tracks.sheet import TrackSource
from .chromosomes import Chromosome, chromosomes
from .fasta import Promoters, encode_promoters, read_sequences
from .matched_places import matched_places

SAME_SUMMIT = 100  # bases
_MOST_PEAKS_PER_PLACE = 10  # With fewer matched places than this allows, shuffles are used.
_BACKGROUND = ""  # as a group, which no file can be named
# What a group is compared with. Shuffles are still to be added to the sequences.
type Background = Literal["other groups", "given", "genome", "shuffles"]


@dataclass(frozen=True)
class Peaks:
    """Peaks holds sequences whose middles are the peaks' centres, and their groups."""

    sequences: Promoters
    groups: pd.DataFrame  # peak × group; a peak of the background is in none
    background: Background


def read_peaks(
    source: Source, background: Source | None, genome: Source | None, width: int
) -> Peaks:
    """Read all groups and any background. Intervals are cut from the genome at this width.

    One file of intervals alone gets a background from the genome, if that has room for one.
    """
    parts = _parts(source)
    names = [name for name, _ in parts]
    for name, part in parts:
        if names.count(name) > 1:
            raise part.error(f"another file gives the group '{name}' too. Rename or join them.")
    if background is not None:
        parts += [(_BACKGROUND, part) for _, part in _parts(background)]
    as_intervals = [(name, part) for name, part in parts if not _holds_sequences(part)]
    as_sequences = [(name, part) for name, part in parts if _holds_sequences(part)]
    peaks, notices = _given_sequences(as_sequences)
    is_alone, loci = len(parts) == 1, None
    if as_intervals:
        if genome is None:
            raise as_intervals[0][1].error("gives intervals, so 'genome' must be set as well.")
        cut, matched, cut_notices = _cut_sequences(as_intervals, genome, width, is_alone)
        if len(cut) <= _MOST_PEAKS_PER_PLACE * len(matched):
            cut = pd.concat([cut, matched], ignore_index=True)
        peaks = pd.concat([cut, peaks], ignore_index=True) if len(peaks) else cut
        notices += cut_notices
        loci = peaks[["chrom", "start", "end"]].assign(strand="+", name=peaks["id"])
    ids = _distinct(peaks["id"], peaks["groups"])
    groups = pd.DataFrame({name: [name in own for own in peaks["groups"]] for name in names}, ids)
    if n_shared := sum(len(own) > 1 for own in peaks["groups"]):
        notices.append(
            f"A peak that is in several files counts once, as one of each group: {n_shared:,} are."
        )
    encoded = encode_promoters(
        source.name, dict(zip(ids, peaks["bases"], strict=True)), notices, loci
    )
    kind: Background = "other groups" if background is None else "given"
    if is_alone:
        kind = "shuffles" if groups.to_numpy().all() else "genome"
    return Peaks(replace(encoded, are_peaks=True), groups, kind)


def peak_roles(source: Source) -> Table | None:
    """Return the roles in one table of peaks, or None for sequences or a dict of groups."""
    parts = [part for _, part in _parts(source)]
    return interval_roles(source) if parts == [source] and not _holds_sequences(source) else None


def _parts(source: Source) -> list[tuple[str, Source]]:
    """Split an input into its groups: files, the entries of a dict, or else just one."""
    if isinstance(source, TrackSource):
        return [(track.source.stem, track.source) for track in source.tracks]
    value: Any = source.value
    is_nested = isinstance(value, Mapping) and all(
        isinstance(item, Mapping | pd.DataFrame | pd.Series) for item in value.values()
    )
    if is_nested and value:
        return [(str(name), Source(item, f"the peaks '{name}'")) for name, item in value.items()]
    is_named = source.path is not None or source.name.startswith("set:")
    return [(source.stem if is_named else "peaks", source)]


def _holds_sequences(source: Source) -> bool:
    if source.path is None or source.holds_frame:
        return isinstance(source.value, Mapping | pd.Series) and "start" not in source.value
    first_line = next(
        (line for line in source.stream() if line.strip() and line[0] not in "#;"), ""
    )
    return first_line.startswith(">")


def _given_sequences(parts: list[tuple[str, Source]]) -> tuple[pd.DataFrame, list[str]]:
    """Return rows of id, bases and groups. The same bases in another file are the same peak."""
    rows, row_by_bases, notices = [], {}, []
    for group, source in parts:
        sequences, own_notices = read_sequences(source)
        notices += own_notices
        for name, bases in sequences.items():
            same = row_by_bases.get(bases.upper())
            if same is not None and group not in same["groups"]:
                same["groups"].append(group)
            else:
                rows.append({"id": name, "bases": bases, "groups": [group]})
                row_by_bases[bases.upper()] = rows[-1]
    return pd.DataFrame(rows, columns=["id", "bases", "groups"]), notices


def _cut_sequences(
    parts: list[tuple[str, Source]], genome: Source, width: int, matches: bool
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Go through the genome once. Return the peaks, any places matched to them, and the notices."""
    frames = [read_intervals(source).assign(group=group) for group, source in parts]
    intervals = pd.concat(frames, ignore_index=True)
    by_chromosome = dict(list(intervals.groupby(intervals["chrom"].map(chromosome_key))))
    rows, matched, known, n_outside = [], [], [], 0
    for chrom, bases in chromosomes(genome):
        known.append(chrom)
        own = by_chromosome.pop(chromosome_key(chrom), intervals[:0])
        is_inside = own["summit"] < len(bases)
        n_outside += int((~is_inside).sum())
        own = own.loc[is_inside]
        rows += _peak_rows(chrom, bases, own, width)
        if matches and len(own):
            matched += _matched_rows(chrom, bases, own, width)
    if not rows:
        raise InputError(
            f"No peak (on {examples(intervals['chrom'].unique())}) lies on a sequence of"
            f" {genome.name} ({examples(known) or 'it has none'})."
        )
    if n_outside > len(intervals) / 1000:
        raise genome.error(
            f"{counted(n_outside, 'peak')} lie past the end of their chromosome, so the peaks are"
            " of another assembly."
        )
    notices = []
    elsewhere = [chrom for own in by_chromosome.values() for chrom in own["chrom"]]
    if n_lost := len(elsewhere) + n_outside:
        where = f" ({examples(dict.fromkeys(elsewhere))})" if elsewhere else ""
        notices.append(f"Left out {counted(n_lost, 'peak')} outside {genome.short_name}{where}.")
    columns = ["id", "bases", "groups", "chrom", "start", "end"]
    return pd.DataFrame(rows, columns=columns), pd.DataFrame(matched, columns=columns), notices


def _peak_rows(chrom: str, bases: Chromosome, peaks: pd.DataFrame, width: int) -> Iterator[tuple]:
    """Cut `width` bases around each centre. Past a chromosome's end they are unknown bases."""
    for peak, groups in _merged(peaks):
        start = peak.summit - width // 2
        cut = "N" * max(-start, 0) + bases[max(start, 0) : min(start + width, len(bases))]
        name = f"{chrom}:{peak.start}-{peak.end}"
        yield name, cut.ljust(width, "N"), groups, chrom, start, start + width


def _matched_rows(
    chrom: str, bases: Chromosome, peaks: pd.DataFrame, width: int
) -> Iterator[tuple]:
    """Cut the places of a chromosome that are the background of its peaks."""
    whole = bases[0 : len(bases)]  # from a 2bit file, this is quicker than so many small pieces
    centres, spans = peaks["summit"].to_numpy(), peaks[["start", "end"]].to_numpy()
    for start in matched_places(whole, centres, spans, width).tolist():
        end = start + width
        name = f"{chrom}:{start}-{end} (background)"
        yield name, whole[start:end], [_BACKGROUND], chrom, start, end


def _merged(intervals: pd.DataFrame) -> list[tuple[Any, list[str]]]:
    """List one chromosome's peaks with their groups, joining those of two files that are the same.

    They are if their centres are close, or if each one's centre lies within the other.
    """
    merged: list[tuple[Any, list[str]]] = []
    in_order = intervals.sort_values(["summit", "group"], kind="stable")
    peak: Any
    for peak in in_order.itertuples(index=False):
        if merged and peak.group not in merged[-1][1]:
            last, groups = merged[-1]
            is_mutual = peak.start <= last.summit and peak.summit < last.end
            if is_mutual or peak.summit - last.summit <= SAME_SUMMIT:
                groups.append(peak.group)
                continue
        merged.append((peak, [peak.group]))
    return merged


def _distinct(ids: pd.Series, groups: pd.Series) -> pd.Index:
    """Tell apart peaks of one name, such as `peak_1`, by their group and then by a number."""
    first_groups = groups.map(lambda own: own[0] or "background")
    ids = ids.where(~ids.duplicated(keep=False), first_groups + ":" + ids)
    number = ids.groupby(ids).cumcount().to_numpy()
    return pd.Index(np.where(number > 0, ids + "#" + (number + 1).astype(str), ids), dtype="str")
