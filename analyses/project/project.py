"""A project holds a study's analyses and sets. It is loaded from a project file and saves one."""

import os
from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import tomli_w

from ...data.errors import InputError, unknown_name
from ...data.source import FileFinder, Source, whole_path
from ..core.analysis import Analysis
from ..registry import ANALYSES
from .reading import FORMAT, ProjectFile, apply_changes
from .results import write_results
from .set_definition import Definition
from .sets import Sets
from .writing import PathWriter, to_toml_value


@dataclass(repr=False)
class Project:
    """A Project holds a study's analyses and the sets that they hand to one another.

    Each analysis is also an attribute, as in `project.motif_rules`. `load_project` makes a project
    from a file.

    Parameters
    ----------
    analyses
        The analyses, by the names of their tables in a project file, such as "motif_rules".
    title
        The study's title, which pages and the report show.
    seed
        The seed of each analysis for which the project file gives none.
    simulated
        The keys of the analyses whose data are simulated.
    path
        The file that the project was read from. `write_results` never overwrites it.
    recorded_checksums
        The SHA-256 that each input had when the project was saved, by "ANALYSIS.INPUT".
    set_definitions
        The definition of each named set of genes or regions.

    Attributes
    ----------
    sets
        The sets as they are now: `project.sets["NAME"]` gives the members of one.
    """

    analyses: dict[str, Analysis]
    title: str = ""
    seed: int = 0
    simulated: frozenset[str] = frozenset()
    path: Path | None = None
    recorded_checksums: dict[str, str] = field(default_factory=dict)
    set_definitions: Mapping[str, Definition] = field(default_factory=dict)
    sets: Sets = field(init=False)

    def __post_init__(self) -> None:
        self.sets = Sets(self.analyses, self.set_definitions)
        self.set_definitions = self.sets.definitions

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
        names = [attribute.name for attribute in fields(self) if attribute.init]
        return Project, tuple(getattr(self, name) for name in names)

    def copy(self, keys: Iterable[str] | None = None) -> "Project":
        """Return an independent project with the same settings and sets.

        With `keys`, it has just these analyses. Those that this project lacks have no inputs.
        """
        if keys is None:
            keys = self.analyses
        analyses = {}
        for key in keys:
            if key in self.analyses:
                analyses[key] = self.analyses[key].copy()
            else:
                analyses[key] = ANALYSES[key](seed=self.seed)
        return replace(self, analyses=analyses)

    def only(self, keys: Iterable[str] | None) -> dict[str, Analysis]:
        """Return the analyses with these keys, or all of them if no key is given."""
        for key in keys or ():
            if key not in self.analyses:
                raise unknown_name("analysis in this project called", key, self.analyses)
        return {key: self.analyses[key] for key in keys or self.analyses}

    def is_shuffled(self, keys: Iterable[str] | None = None) -> bool:
        """Tell whether any of these analyses, or of all, stands on shuffled data."""
        return any(analysis.snapshot().shuffles for analysis in self.only(keys).values())

    def inputs(self, keys: Iterable[str] | None = None) -> dict[str, Source]:
        """Return the inputs of these analyses, or of all, by "ANALYSIS.INPUT"."""
        return {
            f"{key}.{name}": source
            for key, analysis in self.only(keys).items()
            for name, source in analysis.inputs.items()
        }

    def input_files(self, keys: Iterable[str] | None = None) -> list[Path]:
        """List the files that these analyses, or all, read. That includes a sheet's tracks."""
        return [path for source in self.inputs(keys).values() for path in source.files]

    def changed_inputs(self, keys: Iterable[str] | None = None) -> list[str]:
        """Return a notice for each input whose checksum is not the one that was recorded."""
        notices = []
        for name, source in self.inputs(keys).items():
            with suppress(InputError):  # whatever reads the input reports that
                if (
                    name in self.recorded_checksums
                    and self.recorded_checksums[name] != source.checksum
                ):
                    notices.append(
                        f"{source.short_name} is not the file that this project was saved with."
                    )
        return notices

    def content(
        self, write_path: PathWriter = str, inline_sheets: Container[Path] = ()
    ) -> dict[str, Any]:
        """Return every setting and set, nested as in the project file.

        `write_path` gives the text for each path. The sample sheets among `inline_sheets` are
        written as their columns and not by their paths.
        """
        content: dict[str, Any] = {"format": FORMAT, "title": self.title, "seed": self.seed}
        simulated = [key for key in self.analyses if key in self.simulated]
        if simulated:
            content["simulated"] = True if len(simulated) == len(self.analyses) else simulated
        for key, analysis in self.analyses.items():
            settings = analysis.settings
            if settings["seed"] == self.seed:
                del settings["seed"]
            content[key] = {
                name: to_toml_value(value, write_path, inline_sheets)
                for name, value in settings.items()
                if value is not None
            }
        if self.set_definitions:
            content["sets"] = {
                name: definition.to_table() for name, definition in self.set_definitions.items()
            }
        return content

    def to_toml(
        self,
        folder: Path | PathWriter | None = None,
        keys: Iterable[str] | None = None,
        inline_sheets: Container[Path] = (),
    ) -> str:
        """Return the text of a project file that repeats this project.

        Parameters
        ----------
        folder
            The folder that paths are written from, or a function that writes each path. Without
            it, paths are whole.
        keys
            The analyses whose inputs have their checksums recorded. The default is all.
        inline_sheets
            The sample sheets that are written as their columns and not by their paths.
        """

        def write_path(path: Path) -> str:
            if callable(folder):
                return folder(path)
            if folder is None:
                return whole_path(path).as_posix()
            try:
                return Path(os.path.relpath(whole_path(path), folder.resolve())).as_posix()
            except ValueError:  # on Windows, no relative path leads to another drive
                return whole_path(path).as_posix()

        checksums = {}
        for name, source in self.inputs(keys).items():
            if source.files:
                with suppress(InputError):  # a file that is gone must not keep the rest unsaved
                    checksums[name] = source.checksum
        record = {"version": version("regulens"), "sha256": checksums}
        return tomli_w.dumps(self.content(write_path, inline_sheets) | {"record": record})

    def write_results(
        self,
        folder: str | os.PathLike[str],
        keys: Iterable[str] | None = None,
        more: Mapping[str, Callable[[], str]] | None = None,
    ) -> None:
        """Compute and write the tables, the sets and `project.toml`: all of them, or none.

        The name of each file that stands on shuffled data starts with `SHUFFLED_`.

        Parameters
        ----------
        folder
            Where they go. Each analysis gets a folder in it. Only what an earlier run wrote is
            replaced; any other file in the way is refused before anything is computed.
        keys
            The analyses to run. The default is all. The earlier tables of the others stay, and
            must have been made with the present settings and inputs.
        more
            For each further file, by its name, a function that gives its text. It is called once
            the tables are computed.
        """
        write_results(self, Path(folder), list(self.only(keys)), more or {})


def load_project(path: str | os.PathLike[str], changes: Iterable[str] = ()) -> Project:
    """Read a project file. Nothing is computed until a result is asked for.

    Parameters
    ----------
    path
        The project's TOML file. Relative paths in it start from its folder.
    changes
        Settings that override the file's. Each is `ANALYSIS.SETTING=VALUE`, as after `--set`.

    Returns
    -------
    Project
        The analyses that the file has tables for, with their sets linked.

    Raises
    ------
    InputError
        If the file or a change has a fault. The message says where it is.

    Examples
    --------
    ::

        project = load_project("study.toml", ["motif_rules.min_confidence=0.3"])
        rules = project.motif_rules.rules
    """
    source = Source(Path(path))
    return parse_project(source, source.text(), changes)


def parse_project(
    source: Source, text: str, changes: Iterable[str] = (), finder: FileFinder | None = None
) -> Project:
    """Build a project from a file's text. With a `finder`, it can name only what that allows."""
    file = ProjectFile(source, text)
    analyses = file.analyses(finder)
    apply_changes(analyses, changes)
    set_definitions = file.set_definitions()
    try:
        return Project(
            analyses,
            title=file.title,
            seed=file.seed,
            simulated=file.simulated(),
            path=source.path,
            recorded_checksums=file.checksums(),
            set_definitions=set_definitions,
        )
    except InputError as error:  # a link to an unknown set, or sets that go in a circle
        raise source.error(str(error)) from error
