"""This module reads a project file, and reports each fault with the line that it is on."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ...data.errors import InputError, unknown_name
from ...data.source import FileFinder, Source, expanded
from ...data.toml_text import parse_toml
from ..core.analysis import Analysis
from ..core.settings import Input, checked, from_text
from ..registry import ANALYSES
from .set_definition import Definition

FORMAT = 1
# The types that each top-level key may have, besides the analyses. Messages name the first.
_HEADER_TYPES = {
    "format": (int,),
    "title": (str,),
    "seed": (int,),
    "simulated": (bool, list),
    "record": (dict,),
    "sets": (dict,),
}
_TYPE_NAMES = {int: "a whole number", str: "text in quotes", bool: "true or false", dict: "a table"}


class ProjectFile:
    """A ProjectFile holds the parsed text of a project file whose top-level keys are sound."""

    def __init__(self, source: Source, text: str) -> None:
        self._source = source
        self._text = text
        with source.named():
            self._content = parse_toml(text)
        self._check_header()
        self.title: str = self._content.get("title", "")
        self.seed: int = self._content.get("seed", 0)

    def _check_header(self) -> None:
        file_format = self._content.get("format")
        if file_format != FORMAT:
            cause = "is missing" if file_format is None else f"is {file_format!r}"
            raise self._source.error(
                f"'format' {cause}; this version of regulens reads format = {FORMAT}."
            )
        types = _HEADER_TYPES | dict.fromkeys(ANALYSES, (dict,))
        for key, value in self._content.items():
            if key not in types:
                raise self._error_at(key, str(unknown_name("key", key, types)))
            if type(value) not in types[key]:
                raise self._error_at(key, f"'{key}' must be {_TYPE_NAMES[types[key][0]]}.")
        if not ANALYSES.keys() & self._content.keys():
            example = next(iter(ANALYSES))
            raise self._source.error(f"names no analysis. Add a table such as [{example}].")

    def analyses(self, finder: FileFinder | None) -> dict[str, Analysis]:
        """Build each analysis that has a table. A `finder` limits the files that they may name."""
        return {key: self._analysis(key, finder) for key in ANALYSES if key in self._content}

    def _analysis(self, key: str, finder: FileFinder | None) -> Analysis:
        if finder and self._source.path:
            folder = self._source.path.parent
        else:  # as the user wrote it, so that the inputs' names start the same way
            folder = expanded(self._source.name).parent
        settings = {}
        for name, value in ({"seed": self.seed} | self._content[key]).items():
            try:
                settings[name] = _read_setting(ANALYSES[key], name, value, folder, finder)
            except ValueError as error:
                raise self._error_at(name, str(error), table=key) from error
        return ANALYSES[key](**settings)

    def simulated(self) -> frozenset[str]:
        """Return the keys of the analyses whose data are simulated."""
        simulated = self._content.get("simulated", False)
        if simulated is True:
            return frozenset(ANALYSES.keys() & self._content.keys())
        return frozenset(map(str, simulated or ()))

    def checksums(self) -> dict[str, str]:
        """Return the checksum that each input had when the file was written, if it records any."""
        checksums = self._content.get("record", {}).get("sha256", {})
        return checksums if isinstance(checksums, dict) else {}

    def set_definitions(self) -> dict[str, Definition]:
        definitions = {}
        for name, table in self._content.get("sets", {}).items():
            try:
                definitions[name] = Definition.from_table(table)
            except InputError as error:
                raise self._error_at(f"sets.{name}", str(error)) from error
        return definitions

    def _error_at(self, key: str, cause: str, table: str | None = None) -> InputError:
        """Return an error that names the line of this key, if the line can be found.

        tomllib keeps no positions, so this looks for the key where people write it.
        """
        is_inside = table is None
        for number, line in enumerate(self._text.split("\n"), 1):
            word = line.partition("=")[0].partition("#")[0].strip(" \t[]\"'")
            if is_inside and word == key:
                return self._source.error(cause, number)
            if word == table:
                is_inside = True
        return self._source.error(cause)


def apply_changes(analyses: Mapping[str, Analysis], changes: Iterable[str]) -> None:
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
            value = from_text(ANALYSES[key].declared.get(name), text)
            settings[key][name] = _read_setting(ANALYSES[key], name, value, Path(), None)
        except ValueError as error:
            raise InputError(f"--set {change}: {error}") from error
    for key, analysis in analyses.items():
        analysis.update(**settings[key])


def _read_setting(
    analysis_type: type[Analysis], name: str, value: Any, folder: Path, finder: FileFinder | None
) -> Any:
    """Check one setting by itself, so that the caller can say where a fault was written."""
    if name not in analysis_type.declared:
        raise unknown_name("setting", name, analysis_type.declared)
    declared = analysis_type.declared[name]
    if isinstance(declared, Input):
        return declared.to_source(value, folder, finder)
    return checked(declared, value)
