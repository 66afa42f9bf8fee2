"""This module writes a project's results to a folder, which always agrees with itself.

A run replaces or removes only the files that its manifest shows an earlier run to have written.
A run on shuffled data has a manifest and a project file of its own, beside those of a real run.
"""

import os
import tomllib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...data.errors import InputError, examples
from ...data.export.manifest import MANIFEST, checksum, file_checksum, manifest_text, read_manifest
from ...data.export.shuffled import MARK, marked_if, marked_name
from ...data.export.text import refuse_inputs, refuse_unwritable, write_files
from ..core.links import Link, is_link
from ..registry import ANALYSES
from .writing import result_files, result_names

if TYPE_CHECKING:
    from .project import Project

_RECORD = "project.toml"
Content = Mapping[str, Any]  # of a project file


def write_results(
    project: "Project", folder: Path, keys: list[str], more: Mapping[str, Callable[[], str]]
) -> None:
    """Check the folder, compute these analyses, and write their files."""
    _Plan(project, folder, keys, more)  # so that a refusal comes before any computing
    files = {
        f"{key}/{name}": text
        for key, analysis in project.only(keys).items()
        for name, text in marked_if(project.is_shuffled([key]), result_files(analysis)).items()
    }
    files |= {f"sets/{name}": text for name, text in project.sets.files(keys).items()}
    files |= marked_if(project.is_shuffled(keys), {name: make() for name, make in more.items()})
    _Plan(project, folder, keys, more).write(files)  # another run may have ended meanwhile


class _EarlierRun:
    """An _EarlierRun holds what the last real or shuffled run left in a folder."""

    def __init__(self, folder: Path, is_shuffled: bool) -> None:
        self.manifest_name = marked_name(MANIFEST, is_shuffled)
        self.record_name = marked_name(_RECORD, is_shuffled)
        self.checksums = read_manifest(folder / self.manifest_name)
        self.content: Content = {}
        record = folder / self.record_name
        if self.checksums.get(self.record_name, "") == file_checksum(record):
            self.content = tomllib.loads(record.read_text(encoding="utf-8"))


class _Plan:
    """A _Plan says what a run does with the files in its folder. Making one raises if it cannot."""

    def __init__(
        self, project: "Project", folder: Path, keys: list[str], more: Iterable[str]
    ) -> None:
        self._project = project
        self._folder = folder
        is_shuffled = project.is_shuffled(keys)
        for part in (".", "sets", *keys):
            refuse_unwritable(folder / part)
        self._earlier = _EarlierRun(folder, is_shuffled)
        self._beside = _EarlierRun(folder, not is_shuffled)
        planned = [marked_name(name, is_shuffled) for name in (_RECORD, *more)]
        planned += _result_names(project, keys)
        self._refuse_unless_replaceable(planned)

        present = {name.partition("/")[0] for name in self._earlier.checksums}
        left_alone = [key for key in ANALYSES if key in present and key not in keys]
        recorded = _with_origins(project, [*keys, *(project.analyses.keys() & left_alone)])
        self._record = project.to_toml(folder, recorded)
        self._content = tomllib.loads(self._record)
        others = [name for name in self._earlier.checksums if name not in planned]
        self._kept = [name for name in others if self._stays(name, left_alone)]
        self._refuse_unless_replaceable([name for name in others if name not in self._kept])
        for key in left_alone:
            self._refuse_if_outdated(key)
        for name in planned:
            self._refuse_if_shared(name)

    def write(self, files: Mapping[str, str]) -> None:
        """Write these files with their record, and remove those that they outdate."""
        files = {**files, self._earlier.record_name: self._record}
        checksums = {name: self._earlier.checksums[name] for name in self._kept}
        checksums |= {name: checksum(text) for name, text in files.items()}
        outdated = self._earlier.checksums.keys() - checksums - self._beside.checksums.keys()
        files[self._earlier.manifest_name] = manifest_text(checksums)
        write_files(
            {self._folder / name: text for name, text in files.items()},
            outdated=[self._folder / name for name in outdated],
        )

    def _stays(self, name: str, left_alone: list[str]) -> bool:
        """Tell whether an earlier file that this run does not write is to stay."""
        part = name.partition("/")[0]
        if part == "sets":
            return not self._changes(self._earlier, name)
        return part in left_alone

    def _changes(self, run: _EarlierRun, name: str) -> list[str]:
        """List what differs from that run, among all that goes into an analysis's or set's file."""
        part, _, file_name = name.partition("/")
        if part in ANALYSES:
            return _differences(_basis(run.content, part), _basis(self._content, part))
        sets = self._project.sets
        for set_name in sets.definitions:
            if file_name in (sets.file_name(set_name), f"{MARK}_{sets.file_name(set_name)}"):
                return _differences(
                    *(_set_basis(c, set_name) for c in (run.content, self._content))
                )
        return ["the sets"]

    def _refuse_unless_replaceable(self, names: list[str]) -> None:
        """Raise if a file of these names is an input, or is not as an earlier run wrote it."""
        refuse_inputs([self._folder / name for name in names], _input_files(self._project))
        for name in names:
            path = self._folder / name
            known = {run.checksums.get(name) for run in (self._earlier, self._beside)} - {None}
            if os.path.lexists(path) and file_checksum(path) not in known:
                cause = "was changed after a run wrote it"
                if not known:
                    cause = f"is not listed in {MANIFEST} as a result"
                raise InputError(
                    f"{path} {cause}, so it is not replaced. Move it, or choose another folder."
                )

    def _refuse_if_outdated(self, key: str) -> None:
        """Raise if the tables of an analysis that is not run would disagree with the record."""
        if key not in self._project.analyses:
            raise InputError(
                f"{self._folder / key} holds an analysis that this project lacks. Delete it, or"
                " choose another folder."
            )
        if changes := self._changes(self._earlier, key):
            raise InputError(
                f"{self._folder / key} has other settings or inputs ({examples(changes)})."
                f" Add --only {key} to run it again, delete it, or choose another folder."
            )

    def _refuse_if_shared(self, name: str) -> None:
        """Raise if a real and a shuffled run share this file, and it would change."""
        if name in self._beside.checksums and (changes := self._changes(self._beside, name)):
            raise InputError(
                f"{self._folder / name} also belongs to {self._beside.record_name}, which has other"
                f" settings or inputs ({examples(changes)}). Choose another folder."
            )


def _result_names(project: "Project", keys: list[str]) -> list[str]:
    """List the files that a run of these analyses may write for them and for the sets."""
    names = [
        f"{key}/{marked_name(name, project.is_shuffled([key]))}"
        for key in keys
        for name in result_names(project.analyses[key])
    ]
    sets = project.sets
    origins = {None, *_with_origins(project, keys)}
    return names + [
        f"sets/{marked_name(sets.file_name(name), sets.is_shuffled(name))}"
        for name, definition in sets.definitions.items()
        if definition.live_origin in origins
    ]


def _with_origins(project: "Project", keys: Iterable[str]) -> list[str]:
    """List these analyses and all those whose sets they stand on, in the project's order."""
    found = set(keys)
    for source in project.inputs(keys).values():
        for name in source.names if isinstance(source, Link) else ():
            if origin := project.sets.definitions[name].live_origin:
                found.update(_with_origins(project, [origin]))
    return [key for key in project.analyses if key in found]


def _input_files(project: "Project") -> list[Path]:
    """List the project file and the inputs of every analysis, whether or not it is run."""
    paths = [project.path] if project.path else []
    for source in project.inputs().values():
        with suppress(InputError):  # a faulty sheet stops only the analysis that reads it
            paths += source.files
    return paths


def _basis(content: Content, key: str) -> dict[str, Any]:
    """Return all that a project file says of an analysis's results, by what a message calls it."""
    if key not in content:
        return {}
    basis = {"the version of regulens": content["record"]["version"], "seed": content["seed"]}
    for name, value in content[key].items():
        basis[f"{key}.{name}"] = (value, content["record"]["sha256"].get(f"{key}.{name}"))
        if is_link(value):
            for set_name in Link(value).names:
                basis |= _set_basis(content, set_name)
    return basis


def _set_basis(content: Content, name: str) -> dict[str, Any]:
    table = content.get("sets", {}).get(name, {})
    return {f"set:{name}": table} | _basis(content, table.get("from", ""))


def _differences(one: Mapping[str, Any], other: Mapping[str, Any]) -> list[str]:
    return [name for name in {**one, **other} if one.get(name) != other.get(name)]
