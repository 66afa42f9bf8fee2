"""This module tells which files are which tracks, from a sample sheet, paths or a glob."""

import glob
import hashlib
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..source import FileFinder, Source, expanded
from ..tables.table import read_table
from . import bam, bigwig
from .file_names import CONTROLS, TRACK_SUFFIX, guess_labels

_CONTROL = re.compile(CONTROLS, re.IGNORECASE)
_REFERENCE = re.compile(f"{CONTROLS}|wt|wild.?type|ctrl|untreated|mock|vehicle", re.IGNORECASE)
_TRACK_LINE = re.compile(r"track\s.*=|browser\s|(fixed|variable)Step\s|[\w.-]+\s\d+\s\d+(\s|$)")


def is_track(path: Path) -> bool:
    """Tell a track from a sample sheet, by its suffix or else by how it starts."""
    if TRACK_SUFFIX.search(path.name):
        return True
    if not os.path.isfile(path):  # noqa: PTH113 - pathlib raises for a name that is too long
        return False
    source = Source(path)
    try:
        if source.head() in (bigwig.MAGIC, bam.MAGIC):
            return True
        lines = (line for line in source.stream() if line.strip() and not line.startswith("#"))
        return bool(_TRACK_LINE.match(next(lines, "")))
    except InputError:  # which reading it as a sheet will report
        return False


def is_control(name: str) -> bool:
    return bool(_CONTROL.fullmatch(name))


def is_reference(condition: str) -> bool:
    """Tell whether a condition is one that others are usually compared with."""
    return bool(_REFERENCE.fullmatch(condition))


@dataclass(frozen=True)
class Track:
    """A Track holds one file of signal, with its mark, its sample and its condition."""

    source: Source
    mark: str
    sample: str = ""
    condition: str = ""

    def __post_init__(self) -> None:
        if not self.condition:
            object.__setattr__(self, "condition", "Input" if is_control(self.mark) else "ChIP")

    @property
    def is_control(self) -> bool:
        return is_control(self.condition)


def guess_track(path: Path, display_name: str | None = None) -> Track:
    """Make a Track of a file, with the labels that its name suggests."""
    return Track(Source(path, display_name), *guess_labels(path.name))


class _AnyFile:
    """This FileFinder allows every file that exists, and calls it by its path."""

    def find(self, path: Path) -> Path:
        if not os.path.isfile(path):  # noqa: PTH113 - pathlib raises for a name that is too long
            raise InputError(f"there is no file {self.display_name(path)}.")
        return path

    def display_name(self, path: Path) -> str:
        return os.path.normpath(path)


_ANY_FILE = _AnyFile()


class TrackSource(Source):
    """A TrackSource names several tracks: by a sample sheet, a list of paths, or a glob.

    Its checksum covers the tracks as well as what the sheet says of them. Relative paths in a
    sheet's file start from that file, and those in memory from `folder`. With a `finder`, every
    path goes through it, and a glob matches only what it allows.
    """

    def __init__(
        self,
        value: Any,
        name: str = "the given tracks",
        folder: Path = Path(),
        finder: FileFinder | None = None,
    ) -> None:
        if isinstance(value, Path):
            is_glob = glob.has_magic(str(value)) and not value.exists()
            may_be_sheet = not is_glob and not TRACK_SUFFIX.search(value.name)
            if may_be_sheet and finder:  # before the file is looked into
                value = finder.find(value)
            is_sheet = may_be_sheet and not is_track(value)
            name = (finder or _ANY_FILE).display_name(value)
            if not is_sheet:
                value = [value]
        if isinstance(value, list | tuple) and all(isinstance(v, str | os.PathLike) for v in value):
            value = [(folder / expanded(path)).absolute() for path in value]
        super().__init__(value, name)
        self.folder = self.path.parent if self.path else folder.absolute()
        if finder:  # it is used at once, so that nothing holds on to it
            if self.is_guessed:
                self.value = self._expand_globs(self.value, finder)
            self.tracks = self._find_tracks(finder)

    @property
    def is_guessed(self) -> bool:
        """Tell whether there is no sheet, so that marks are guessed from the files' names."""
        return isinstance(self.value, list) and all(isinstance(item, Path) for item in self.value)

    @cached_property
    def tracks(self) -> tuple[Track, ...]:
        if self.is_guessed:
            paths = self._expand_globs(self.value, _ANY_FILE)
            return tuple(map(guess_track, paths))
        return self._find_tracks(_ANY_FILE)

    def _find_tracks(self, finder: FileFinder) -> tuple[Track, ...]:
        """Find the file of each row. Two different paths may not lead to the same file."""
        tracks = []
        written_paths: dict[Path, Path] = {}  # by the file that each was found to stand for
        for line, file_name, *labels in self._rows():
            written = self.folder / expanded(file_name.replace("\\", "/"))
            try:
                path = finder.find(written)
            except InputError as error:
                raise self.error(str(error), line) from error
            if written_paths.setdefault(path, written) != written:
                raise self._same_name_error(written, line)
            name = finder.display_name(path)
            tracks.append(Track(Source(path, name), *labels) if labels else guess_track(path, name))
        return tuple(tracks)

    def _same_name_error(self, path: Path, line: int | None = None) -> InputError:
        return self.error(f"two files are called {path.name}. Give them in a zip.", line)

    def _rows(self) -> list[tuple[Any, ...]]:
        """List each track's line and file, and where known, its mark, sample and condition."""
        if self.is_guessed:
            return [(None, str(path)) for path in self.value]
        if isinstance(self.value, Mapping) and "file" not in self.value:
            rows = []
            for mark, one_or_more in self.value.items():
                paths = one_or_more if isinstance(one_or_more, list | tuple) else [one_or_more]
                rows += [(None, str(path), mark) for path in paths]
            return rows
        return self._sheet_rows()

    def _sheet_rows(self) -> list[tuple[Any, ...]]:
        table = read_table(self)
        if self.path:
            self._file_digest()  # so that a later change to the sheet is noticed
        files = table.text(table.require("file", "path", "filename"))
        marks = table.text(table.require("mark", "target", "antibody"))

        def optional_column(*names: str) -> Iterable[str]:
            column = table.find(*names)
            return [""] * len(files) if column is None else table.text(column, True)

        samples = optional_column("sample", "replicate")
        conditions = optional_column("condition")
        first_spellings: dict[str, str] = {}
        for mark, line in zip(marks, table.lines, strict=True):
            first = first_spellings.setdefault(mark.casefold(), mark)
            if first != mark:
                raise self.error(f"'{mark}' is spelled '{first}' above. Use one spelling.", line)
        return list(zip(table.lines, files, marks, samples, conditions, strict=True))

    @property
    def sheet(self) -> dict[str, list[Any]]:
        """Return the tracks as columns, in the form that is also accepted as an input."""
        return {
            "file": [track.source.path for track in self.tracks],
            "mark": [track.mark for track in self.tracks],
            "sample": [track.sample for track in self.tracks],
            "condition": [track.condition for track in self.tracks],
        }

    def _expand_globs(self, patterns: Sequence[Path], finder: FileFinder) -> list[Path]:
        """Return the files that these paths and globs stand for."""
        files: list[Path] = []
        for pattern in patterns:
            matches = self._matches(pattern, finder)
            is_stand_in = matches[0] != pattern and not glob.has_magic(str(pattern))
            if is_stand_in and matches[0] in files:
                raise self._same_name_error(pattern)
            files += matches
        if not files:
            raise self.error("names no file.")
        return files

    def _matches(self, pattern: Path, finder: FileFinder) -> list[Path]:
        """Return the file of exactly this name, or else those that match it as a glob."""
        try:
            return [finder.find(pattern)]
        except InputError as refusal:
            matches = []
            for match in sorted(glob.glob(str(pattern))):  # noqa: PTH207
                with suppress(InputError):
                    matches.append(finder.find(Path(match)))
            if matches:
                return matches
            if glob.has_magic(str(pattern)) or finder is _ANY_FILE:
                raise self.error(f"no file matches {finder.display_name(pattern)}.") from refusal
            raise self.error(str(refusal)) from refusal

    @property
    def files(self) -> list[Path]:
        return super().files + [path for track in self.tracks for path in track.source.files]

    def changed_files(self) -> list[Source]:
        changed_tracks = [file for track in self.tracks for file in track.source.changed_files()]
        return super().changed_files() + changed_tracks

    @cached_property
    def checksum(self) -> str:
        lines = [
            f"{track.source.checksum} {track.mark} {track.sample} {track.condition}"
            for track in self.tracks
        ]
        return hashlib.sha256("\n".join(lines).encode()).hexdigest()


def read_sizes(source: Source | None) -> dict[str, int]:
    """Read chromosomes and sizes from the first two columns, as in chrom.sizes or a .fai."""
    if source is None:
        return {}
    if isinstance(source.value, Mapping):
        return {str(name): int(size) for name, size in source.value.items()}
    table = read_table(source, has_positions=True)
    if len(table.header) < 2:
        raise source.error("expected a chromosome and its size on each line.", table.header_line)
    sizes = table.positions([1])[:, 0]
    table.refuse(~(sizes >= 1), "a chromosome's size must be at least 1.")
    return dict(zip(table.text(0), sizes.astype(int).tolist(), strict=True))
