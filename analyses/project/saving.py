"""This module writes work that is taken elsewhere: a project file, a zip, or a Python script.

Each function is told which files are `portable`: those that travel with the work, so that their
present paths mean nothing to its reader. They go by their names, and other files by whole paths.
A portable sample sheet is written inline, since its own paths need not be where its files are.
"""

import io
import tomllib
import zipfile
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from pathlib import Path
from pprint import pformat
from typing import IO, Any

import pandas as pd
import tomli_w

from ...data.errors import InputError
from ...data.export.shuffled import MARK
from ...data.source import Source, whole_path
from ..core.analysis import Analysis
from ..core.changes import changes_between
from ..core.links import Link
from ..core.settings import SETS_OF_GENES
from ..core.work import tracked
from .project import Project
from .writing import to_toml_value

AbsentInputs = Mapping[str, Mapping[str, Any]]  # as a project file has them, by analysis and name


def loaded(project: Project, also: Container[str] = ()) -> Project:
    """Return a copy of the project without the analyses that nothing needs.

    It keeps those that have inputs, those that a set follows, and those in `also`. A project file
    must name some analysis, so if that leaves none, it keeps them all.
    """
    followed = {definition.live_origin for definition in project.sets.definitions.values()}
    keys = [
        key
        for key, analysis in project.analyses.items()
        if analysis.inputs or key in followed or key in also
    ]
    return project.copy(keys or None)


def project_file(
    project: Project,
    portable: Container[Path],
    folder: str = "",
    absent: AbsentInputs | None = None,
) -> str:
    """Return a project file that names the portable files as if they lay in `folder` beside it.

    `absent` are further inputs, whose files are not at hand. They are written as they are.
    """
    names = _portable_names(project.inputs().values(), portable)

    def write_path(path: Path) -> str:
        return folder + names[path] if path in names else whole_path(path).as_posix()

    content = tomllib.loads(project.to_toml(write_path, inline_sheets=portable))
    for key, inputs in (absent or {}).items():
        content[key] |= inputs
    return tomli_w.dumps(content)


def bundle(
    project: Project, portable: Container[Path], absent: AbsentInputs | None = None
) -> bytes:
    """Return a zip with the project file and the portable files that it uses."""
    buffer = io.BytesIO()
    write_bundle(buffer, project, portable, absent)
    return buffer.getvalue()


def write_bundle(
    file: IO[bytes],
    project: Project,
    portable: Container[Path],
    absent: AbsentInputs | None = None,
) -> None:
    """Write that zip to an open file, without holding any input in memory."""
    names = _portable_names(project.inputs().values(), portable)
    with zipfile.ZipFile(
        file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
    ) as archive:
        archive.writestr("project.toml", project_file(project, portable, "inputs/", absent))
        for path in tracked(list(names), "Packing the inputs"):
            if not path.is_file():
                raise InputError(f"{path.name} is gone, so it cannot be put into the zip.")
            archive.write(path, f"inputs/{names[path]}")


def size_in_bytes(paths: Iterable[Path]) -> int:
    """Add up the sizes of these files. One that is named twice counts once."""
    return sum(path.stat().st_size for path in set(paths) if path.is_file())


def size_text(n_bytes: int) -> str:
    """Write a size with a unit that suits it, as in '38.2 MB'."""
    for unit, size in (("GB", 1e9), ("MB", 1e6)):
        if n_bytes >= size:
            return f"{n_bytes / size:,.1f} {unit}"
    return f"{n_bytes / 1e3:,.1f} kB"


def script(analysis: Analysis, portable: Container[Path] = ()) -> str:
    """Return Python that gives this analysis's tables. Sets are written out, so it stands alone."""
    analysis_type = type(analysis)
    names = _portable_names(analysis.inputs.values(), portable)

    def write_path(path: Path) -> str:
        return names.get(path) or str(whole_path(path))

    lines = [f"from regulens import {analysis_type.__name__}", ""]
    if shuffles := analysis.snapshot().shuffles:
        # A set is written out below, so nothing else would tell that it came from a shuffle.
        warning = f"{MARK}: {'; '.join(shuffles)}."
        lines += [f"print({warning!r})", ""]
    if names:
        lines.append("# Run this in the folder that holds the files that are named without a path.")
    lines.append(f"analysis = {analysis_type.__name__}(")
    for name, value in changes_between(analysis_type(), analysis).items():
        if isinstance(value, Link):
            plain_value = _linked_members(value, analysis.declared[name].takes)
        else:
            plain_value = to_toml_value(value, write_path, portable)
        lines.append(f"    {name}={_python_literal(plain_value)},")
    lines += [")", ""]
    lines += [f"{name} = analysis.{name}" for name in analysis.tables]
    lines += [f"print({next(iter(analysis.tables))})", ""]
    return "\n".join(lines)


def _linked_members(link: Link, takes: str) -> Any:
    """Return a link's members. An input that takes many sets needs the name of even one."""
    if takes == SETS_OF_GENES and isinstance(link.reference, str):
        return {link.names[0]: link.value}
    return link.value


def _python_literal(value: Any) -> str:
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("list")
    return pformat(value, width=90, compact=True, sort_dicts=False).replace("\n", "\n        ")


def _portable_names(sources: Iterable[Source], portable: Container[Path]) -> dict[Path, str]:
    """Name each portable file of these inputs. If its name is taken, it gets a numbered folder."""
    paths = dict.fromkeys(path for source in sources for path in source.files if path in portable)
    names = {}
    uses: Counter[str] = Counter()
    for path in paths:
        uses[path.name.casefold()] += 1
        count = uses[path.name.casefold()]
        names[path] = path.name if count == 1 else f"{count}/{path.name}"
    return names
