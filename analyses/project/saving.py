"""Work to take away from a page: a project file, a zip with the uploads, and a Python script."""

import io
import zipfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from pprint import pformat
from typing import Any

import pandas as pd

from ...dashboard.server.file_access import FileAccess, is_upload
from ...data.errors import InputError
from ...data.source import Source, whole_path
from ..core.analysis import Analysis
from ..core.changes import changes_between
from ..core.links import Link
from ..core.settings import SETS_OF_GENES
from .project import Project, parse_project, to_toml_value


def _upload_names(sources: Iterable[Source]) -> dict[Path, str]:
    """An upload goes by its name, in a numbered folder if another has that too."""
    names, seen = {}, Counter()
    for path in dict.fromkeys(p for source in sources for p in source.files if is_upload(p)):
        seen[path.name.casefold()] += 1
        count = seen[path.name.casefold()]
        names[path] = f"{count}/" * (count > 1) + path.name
    return names


def loaded(project: Project) -> Project:
    """Without the analyses that have no inputs."""
    keys = [key for key, analysis in project.analyses.items() if analysis.inputs]
    if not keys:
        raise InputError("There is nothing to save yet: no analysis has inputs.")
    return project.copy(keys)


def project_file(project: Project, folder: str = "") -> str:
    """Uploads are named as if they lay in `folder` beside it. Other files have whole paths."""
    names = _upload_names(project.inputs().values())
    return project.to_toml(lambda p: folder + names[p] if p in names else whole_path(p).as_posix())


def bundle(project: Project) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("project.toml", project_file(project, "inputs/"))
        for path, name in _upload_names(project.inputs().values()).items():
            archive.write(path, f"inputs/{name}")
    return packed.getvalue()


def open_saved(uploads: Iterable[Path], file_access: FileAccess) -> Project:
    """The project among these files, or in a zip among them."""
    paths = [
        p for path in uploads for p in (file_access.unpack(path) if _is(path, ".zip") else [path])
    ]
    projects = [path for path in paths if _is(path, ".toml")]
    if len(projects) != 1:
        raise InputError(f"Expected one project file (.toml), but found {len(projects)}.")
    source = Source(projects[0])
    return parse_project(source, source.text(), find=file_access.find)


def _is(path: Path, suffix: str) -> bool:
    return path.suffix.lower() == suffix


def script(analysis: Analysis) -> str:
    """Python that gives this analysis's tables. Sets are written out, so that it stands alone."""
    kind, names = type(analysis), _upload_names(analysis.inputs.values())

    def literal(name: str, value: Any) -> str:
        if not isinstance(value, Link):
            value = to_toml_value(value, lambda path: names.get(path) or str(whole_path(path)))
        elif kind.declared[name].takes == SETS_OF_GENES and isinstance(value.spelling, str):
            value = {value.names[0]: value.value}
        else:
            value = value.value
        value = value.to_dict("list") if isinstance(value, pd.DataFrame) else value
        return pformat(value, width=90, compact=True, sort_dicts=False).replace("\n", "\n        ")

    settings = [f"    {n}={literal(n, v)}," for n, v in changes_between(kind(), analysis).items()]
    lines = [f"from regulens import {kind.__name__}", ""]
    lines += ["# Run this in the folder that holds the files that you uploaded."] * bool(names)
    lines += [f"analysis = {kind.__name__}(", *settings, ")", ""]
    lines += [f"{name} = analysis.{name}" for name in analysis.tables]
    return "\n".join([*lines, f"print({next(iter(analysis.tables))})", ""])
