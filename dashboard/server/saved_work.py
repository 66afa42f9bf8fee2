"""This module opens a project that a visitor has uploaded, as loose files or in a zip."""

from collections.abc import Iterable
from pathlib import Path

from ...analyses.project.project import Project, parse_project
from ...data.errors import InputError
from .file_access import FileAccess


def open_saved(uploads: Iterable[Path], file_access: FileAccess) -> Project:
    """Read the one project file that is among these files, or in a zip among them."""
    paths = []
    for upload in uploads:
        if upload.suffix.lower() == ".zip":
            paths += file_access.unpack(upload)
        else:
            paths.append(upload)
    project_files = [path for path in paths if path.suffix.lower() == ".toml"]
    if len(project_files) != 1:
        raise InputError(f"Expected one project file (.toml), but found {len(project_files)}.")
    source = file_access.source(project_files[0])
    return parse_project(source, source.text(), finder=file_access)
