"""The project file: reading one, and writing one that repeats a run."""

import os
import tomllib
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import tomli_w

from ...data.errors import InputError, unknown_name
from ...data.export.text import to_tsv, write_files
from ...data.source import FileFinder, Source, whole_path
from ...data.tracks.sheet import TrackSource
from ..core.analysis import Analysis
from ..core.links import Link
from ..core.settings import Input, checked, from_text
from ..registry import ANALYSES
from .sets import Definition, Sets

FORMAT = 1
_HEADER = {
    "format": (int,),
    "title": (str,),
    "seed": (int,),
    "simulated": (bool, list),
    "record": (dict,),
    "sets": (dict,),
}
_KINDS = {int: "a whole number", str: "text in quotes", bool: "true or false", dict: "a table"}
PathWriter = Callable[[Path], str]


@dataclass(repr=False)
class Project:
    """A study's analyses, which are also its attributes: `project.motif_rules`."""

    analyses: dict[str, Analysis]
    title: str = ""
    seed: int = 0
    simulated: frozenset[str] = frozenset()  # the analyses whose data are
    path: Path | None = None
    recorded_checksums: dict[str, str] = field(default_factory=dict)
    set_definitions: Mapping[str, Definition] = field(default_factory=dict)
    sets: Sets = field(init=False)

    def __getattr__(self, name: str) -> Any:
        if name not in ANALYSES or name not in self.analyses:
            raise AttributeError(f"This project has no '{name}'.")
        return self.analyses[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.analyses]

    def __repr__(self) -> str:
        return f"<Project {self.title!r} with {', '.join(self.analyses) or 'no analysis'}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle what the constructor takes, so that the sets are linked again on loading."""
        return Project, tuple(getattr(self, each.name) for each in fields(self) if each.init)

    def __post_init__(self) -> None:
        self.sets = Sets(self.analyses, self.set_definitions)
        self.set_definitions = self.sets.definitions

    def copy(self, keys: Iterable[str] | None = None) -> "Project":
        """With `keys`, of just these analyses. Those that this project lacks are empty."""
        analyses = {
            key: self.analyses[key].copy()
            if key in self.analyses
            else ANALYSES[key](seed=self.seed)
            for key in (self.analyses if keys is None else keys)
        }
        return replace(self, analyses=analyses)

    def only(self, keys: Iterable[str] | None) -> dict[str, Analysis]:
        """These analyses, or all."""
        for key in keys or ():
            if key not in self.analyses:
                raise unknown_name("analysis in this project called", key, self.analyses)
        return {key: self.analyses[key] for key in keys or self.analyses}

    def inputs(self, keys: Iterable[str] | None = None) -> dict[str, Source]:
        each = self.only(keys).items()
        return {f"{key}.{name}": s for key, one in each for name, s in one.inputs.items()}

    def changed_inputs(self, keys: Iterable[str] | None = None) -> list[str]:
        return [
            f"{source.short_name} is not the file that this project was saved with."
            for name, source in self.inputs(keys).items()
            if name in self.recorded_checksums and self.recorded_checksums[name] != source.checksum
        ]

    def content(
        self, write_path: PathWriter = str, inline_sheets: Container[Path] = ()
    ) -> dict[str, Any]:
        """Every setting, as in the project file. `write_path` writes a path."""
        content: dict[str, Any] = {"format": FORMAT, "title": self.title, "seed": self.seed}
        if simulated := [key for key in self.analyses if key in self.simulated]:
            content["simulated"] = len(simulated) == len(self.analyses) or simulated
        for key, analysis in self.analyses.items():
            settings = analysis.settings
            if settings["seed"] == self.seed:
                del settings["seed"]
            content[key] = {
                n: to_toml_value(v, write_path, inline_sheets)
                for n, v in settings.items()
                if v is not None
            }
        if self.set_definitions:
            content["sets"] = {name: each.to_table() for name, each in self.set_definitions.items()}
        return content

    def to_toml(
        self,
        folder: Path | PathWriter | None = None,
        keys: Iterable[str] | None = None,
        inline_sheets: Container[Path] = (),
    ) -> str:
        """With paths from `folder`, or whole paths, and the checksums of the inputs of `keys`."""

        def write_path(path: Path) -> str:
            if callable(folder):
                return folder(path)
            path = whole_path(path)
            return Path(os.path.relpath(path, folder.resolve()) if folder else path).as_posix()

        checksums = {name: s.checksum for name, s in self.inputs(keys).items() if s.files}
        record = {"version": version("regulens"), "sha256": checksums}
        return tomli_w.dumps(self.content(write_path, inline_sheets) | {"record": record})

    def write_results(
        self,
        folder: str | os.PathLike[str],
        keys: Iterable[str] | None = None,
        more: Callable[[], Mapping[str, str]] = dict,
    ) -> None:
        """Write each table, `project.toml` and `more`: all of them, or none."""
        folder = Path(folder)
        inputs = [
            *filter(None, [self.path]),
            *(path for s in self.inputs(keys).values() for path in s.files),
        ]
        files = {
            folder / key / name: text
            for key, analysis in self.only(keys).items()
            for name, text in result_files(analysis).items()
        }
        sets = self.sets.files(self.only(keys))
        files |= {folder / "sets" / name: text for name, text in sets.items()}
        files |= {folder / name: text for name, text in more().items()}
        write_files(files | {folder / "project.toml": self.to_toml(folder, keys)}, inputs)


def result_files(analysis: Analysis) -> dict[str, str]:
    """Return the text of each of an analysis's result files, by the file's name."""
    snapshot = analysis.snapshot()
    extra_files = snapshot.extra_files()
    tables = analysis.tables.items()
    files = {f"{name}.tsv": to_tsv(getattr(snapshot, table.stage)) for name, table in tables}
    return files | extra_files


def load_project(path: str | os.PathLike[str], changes: Iterable[str] = ()) -> Project:
    """Read a project file. Each of `changes` is `ANALYSIS.SETTING=VALUE`, as after `--set`."""
    source = Source(Path(path))
    return parse_project(source, source.text(), changes)


def parse_project(
    source: Source, text: str, changes: Iterable[str] = (), finder: FileFinder | None = None
) -> Project:
    """With a `finder`, the project can name only the files that it allows."""
    try:
        content = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise source.error(f"is not valid TOML: {error}.") from error
    _check_header(source, text, content)
    seed, simulated = content.get("seed", 0), content.get("simulated", False)
    analyses = {
        key: _analysis(source, text, key, {"seed": seed} | content[key], finder)
        for key in ANALYSES
        if key in content
    }
    _change(analyses, changes)
    simulated = frozenset(analyses if simulated is True else map(str, simulated or ()))
    checksums = content.get("record", {}).get("sha256", {})
    sets = {
        name: _definition(source, text, name, table)
        for name, table in content.get("sets", {}).items()
    }
    try:
        header = (content.get("title", ""), seed, simulated, source.path)
        return Project(analyses, *header, checksums if isinstance(checksums, dict) else {}, sets)
    except InputError as error:
        raise source.error(str(error)) from error


def _definition(source: Source, text: str, name: str, table: Any) -> Definition:
    try:
        return Definition.from_table(table)
    except InputError as error:
        raise source.error(str(error), _line_of(text, f"sets.{name}")) from error


def _check_header(source: Source, text: str, content: Mapping[str, Any]) -> None:
    if content.get("format") != FORMAT:
        found = content.get("format")
        cause = "is missing" if found is None else f"is {found!r}"
        raise source.error(f"'format' {cause}; this version of regulens reads format = {FORMAT}.")
    kinds = _HEADER | dict.fromkeys(ANALYSES, (dict,))
    for key, value in content.items():
        if key not in kinds:
            raise source.error(str(unknown_name("key", key, kinds)), _line_of(text, key))
        if type(value) not in kinds[key]:
            raise source.error(f"'{key}' must be {_KINDS[kinds[key][0]]}.", _line_of(text, key))
    if not ANALYSES.keys() & content.keys():
        raise source.error(f"names no analysis. Add a table such as [{next(iter(ANALYSES))}].")


def _analysis(
    source: Source, text: str, key: str, table: Mapping[str, Any], finder: FileFinder | None
) -> Analysis:
    kind, settings = ANALYSES[key], {}
    # Without a finder, inputs go by paths that start as the user wrote the project's own.
    folder = source.path.parent if finder and source.path else Path(source.name).parent
    for name, value in table.items():
        try:
            settings[name] = _read_setting(kind, name, value, folder, finder)
        except ValueError as error:
            raise source.error(str(error), _line_of(text, name, key)) from error
    return kind(**settings)


def _change(analyses: Mapping[str, Analysis], changes: Iterable[str]) -> None:
    """Apply `--set`, with one `update` for each analysis, so that their order does not matter."""
    settings: dict[str, dict[str, Any]] = {key: {} for key in analyses}
    for change in changes:
        target, equals, text = change.partition("=")
        key, dot, name = target.strip().partition(".")
        try:
            if not (equals and dot):
                raise InputError("expected ANALYSIS.SETTING=VALUE.")
            if key not in analyses:
                raise unknown_name("analysis in this project called", key, analyses)
            kind = ANALYSES[key]
            value = from_text(kind.declared.get(name), text)
            settings[key][name] = _read_setting(kind, name, value, Path(), None)
        except ValueError as error:
            raise InputError(f"--set {change}: {error}") from error
    for key, analysis in analyses.items():
        analysis.update(**settings[key])


def _read_setting(
    kind: type[Analysis], name: str, value: Any, folder: Path, finder: FileFinder | None
) -> Any:
    """Check one setting by itself, so that the caller can say where a fault was written."""
    if name not in kind.declared:
        raise unknown_name("setting", name, kind.declared)
    declared = kind.declared[name]
    if isinstance(declared, Input):
        return declared.to_source(value, folder, finder)
    return checked(declared, value)


def to_toml_value(value: Any, write_path: PathWriter, inline_sheets: Container[Path] = ()) -> Any:
    """A setting as a project file has it."""
    if isinstance(value, Path):
        return write_path(value)
    if isinstance(value, list):
        return [to_toml_value(each, write_path) for each in value]
    if not isinstance(value, Source):
        return value
    if isinstance(value, Link):
        return value.spelling
    if isinstance(value, TrackSource) and value.is_guessed:
        return to_toml_value(value.value, write_path)
    if isinstance(value, TrackSource) and (value.path is None or value.path in inline_sheets):
        return {name: to_toml_value(column, write_path) for name, column in value.sheet.items()}
    if value.path:
        return write_path(value.path)
    try:
        tomli_w.dumps({"value": value.value})
    except TypeError as error:
        raise value.error("is in memory. Save it as a file to name it in a project.") from error
    return value.value


def _line_of(text: str, key: str, table: str | None = None) -> int | None:
    """tomllib keeps no positions, so this looks for the key where people write it."""
    is_inside = table is None
    for number, line in enumerate(text.split("\n"), 1):
        word = line.partition("=")[0].partition("#")[0].strip(" \t[]\"'")
        if is_inside and word == key:
            return number
        is_inside = is_inside or word == table
    return None
