"""Which files are which tracks: a sample sheet, a list of paths, or a glob."""

import glob
import hashlib
import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..source import Source, expanded
from ..tables.table import parse_number, read_table

_MARK = re.compile(
    r"(?i:(H[1234][AB]?)\.?([KRS])0*(\d+)(me[123]?|ac|ph|ub)|H2A\.?Z)"
    r"((?:[as](?![a-z])|ac|[KRS]\d+(?:me\d?|ac|ph|ub))*)"  # as in H3R2me2a and H3K9acS10ph
)
_CONTROL = re.compile(r"input|control|igg|wce", re.IGNORECASE)
_REFERENCE = re.compile(
    f"{_CONTROL.pattern}|wt|wild.?type|ctrl|untreated|mock|vehicle", re.IGNORECASE
)
_RATIO = re.compile(r"over|minus|vs|ratio|(?<![a-z])fc(?![a-z])", re.IGNORECASE)
_REPLICATE = re.compile(r"[-_. ]((rep(licate)?|r)[-_]?)?\d+$", re.IGNORECASE)
_TRACK_SUFFIX = re.compile(
    r"\.(bw|bigwig|bedgraph|bg|bdg|wig|bed|narrowpeak|broadpeak|bam)(\.gz)?$", re.IGNORECASE
)


Find = Callable[[Path], Path]  # the file that a path stands for, or an error if it may not be read


def is_track(path: Path) -> bool:
    return bool(_TRACK_SUFFIX.search(path.name))


def is_control(name: str) -> bool:
    return bool(_CONTROL.fullmatch(name))


def is_reference(condition: str) -> bool:
    """Whether others are usually set against it."""
    return bool(_REFERENCE.fullmatch(condition))


@dataclass(frozen=True)
class Track:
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


def guess_track(path: Path) -> Track:
    """The mark and the condition from the file's name. The rest of the name is the sample."""
    stem = _TRACK_SUFFIX.sub("", path.name)
    found, control = _MARK.search(stem), _CONTROL.search(stem)
    # Beside a mark, "control" is a treatment, and "over_input" a ratio.
    if control and (_RATIO.search(stem) or (found and control[0].lower() == "control")):
        control = None
    rest = _MARK.sub("", stem)
    sample = re.sub(r"[\W_]+", "_", _CONTROL.sub("", rest) if control else rest).strip("_")
    if found is None:
        mark = "Input" if control else _REPLICATE.sub("", stem)
    elif found[1]:
        mark = f"{found[1].upper()}{found[2].upper()}{found[3]}{found[4].lower()}{found[5]}"
    else:
        mark = f"H2A.Z{found[5]}"
    return Track(Source(path), mark, sample or stem, "Input" if control else "ChIP")


class TrackSource(Source):
    """Its checksum covers the tracks as well as the sheet. Paths in memory are from `folder`.

    With `find`, every path goes through it, and a glob matches only what it gives.
    """

    def __init__(
        self,
        value: Any,
        name: str = "the given tracks",
        folder: Path = Path(),
        find: Find | None = None,
    ) -> None:
        is_glob = isinstance(value, Path) and glob.has_magic(str(value)) and not value.exists()
        if is_glob or (isinstance(value, Path) and is_track(value)):
            value, name = [value], str(value)
        if isinstance(value, list | tuple) and all(isinstance(v, str | os.PathLike) for v in value):
            value = [(folder / expanded(each)).absolute() for each in value]
        super().__init__(find(value) if find and isinstance(value, Path) else value, name)
        self.folder = self.path.parent if self.path else folder.absolute()
        if find:  # at once, so that nothing holds on to it
            if self.is_guessed:
                self.value = self._matching(self.value, find)
            self.tracks = self._found(find)

    @property
    def is_guessed(self) -> bool:
        return isinstance(self.value, list) and all(isinstance(each, Path) for each in self.value)

    @cached_property
    def tracks(self) -> tuple[Track, ...]:
        if self.is_guessed:
            return tuple(map(guess_track, self._matching(self.value, _existing)))
        return self._found(_existing)

    def _found(self, find: Find) -> tuple[Track, ...]:
        tracks, meant = [], {}
        for line, name, *labels in self._rows():
            path = self.folder / expanded(name.replace("\\", "/"))
            try:
                found = find(path)
            except InputError as error:
                raise self.error(str(error), line) from error
            if meant.setdefault(found, path) != path:
                raise self.error(f"two files are called {path.name}. Upload them in a zip.", line)
            tracks.append(Track(Source(found), *labels) if labels else guess_track(found))
        return tuple(tracks)

    def _rows(self) -> list[tuple[Any, ...]]:
        """Each track's line, its file, and where they are given, its mark, sample and condition."""
        if self.is_guessed:
            return [(None, str(path)) for path in self.value]
        if isinstance(self.value, Mapping) and "file" not in self.value:
            return [
                (None, str(path), mark)
                for mark, paths in self.value.items()
                for path in (paths if isinstance(paths, list | tuple) else [paths])
            ]
        table = read_table(self)
        files = table.text(table.require("file", "path", "filename"))
        marks = table.text(table.require("mark", "target", "antibody"))
        optional = [table.find(*names) for names in (("sample", "replicate"), ("condition",))]
        rest = [[""] * len(files) if at is None else table.text(at, True) for at in optional]
        spellings: dict[str, str] = {}
        for mark, line in zip(marks, table.lines, strict=True):
            if (other := spellings.setdefault(mark.casefold(), mark)) != mark:
                raise self.error(f"'{mark}' is spelled '{other}' above. Use one spelling.", line)
        return list(zip(table.lines, files, marks, *rest, strict=True))

    @property
    def sheet(self) -> dict[str, list[Any]]:
        """As columns, in the form that is also accepted as an input."""
        labels = {n: [getattr(t, n) for t in self.tracks] for n in ("mark", "sample", "condition")}
        return {"file": [track.source.path for track in self.tracks]} | labels

    def _matching(self, patterns: Sequence[Path], find: Find) -> list[Path]:
        found = []
        for pattern in patterns:
            paths = []
            try:
                paths.append(find(pattern))
            except InputError as error:
                for match in sorted(glob.glob(str(pattern))):  # noqa: PTH207
                    with suppress(InputError):
                        paths.append(find(Path(match)))
                if not paths:
                    is_glob = glob.has_magic(str(pattern)) or find is _existing
                    cause = f"no file matches {os.path.normpath(pattern)}." if is_glob else error
                    raise self.error(str(cause)) from error
            if paths[0] in found and paths[0] != pattern and not glob.has_magic(str(pattern)):
                raise self.error(f"two files are called {pattern.name}. Upload them in a zip.")
            found += paths
        if not found:
            raise self.error("names no file.")
        return found

    @property
    def files(self) -> list[Path]:
        return super().files + [path for track in self.tracks for path in track.source.files]

    @cached_property
    def checksum(self) -> str:
        parts = [f"{t.source.checksum} {t.mark} {t.sample} {t.condition}" for t in self.tracks]
        return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def _existing(path: Path) -> Path:
    if not os.path.isfile(path):  # noqa: PTH113 - pathlib raises for a name that is too long
        raise InputError(f"there is no file {os.path.normpath(path)}.")
    return path


def read_sizes(source: Source | None) -> dict[str, int]:
    """Chromosome and size in the first two columns, as in UCSC's chrom.sizes or a .fai."""
    if source is None:
        return {}
    if isinstance(source.value, Mapping):
        return {str(name): int(size) for name, size in source.value.items()}
    table = read_table(source, may_lack_header=True)
    if len(table.header) < 2:
        raise source.error("expected a chromosome and its size on each line.", table.header_line)
    table = table.with_header_as_row() if parse_number(table.header[1]) else table
    sizes = table.positions([1])[:, 0]
    table.refuse(~(sizes >= 1), "a chromosome's size must be at least 1.")
    return dict(zip(table.text(0), sizes.astype(int).tolist(), strict=True))
