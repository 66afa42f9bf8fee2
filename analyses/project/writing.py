"""This module turns settings into a project file's values, and results into files."""

from collections.abc import Callable, Container
from pathlib import Path
from typing import Any

import tomli_w

from ...data.export.text import to_tsv
from ...data.source import Source
from ...data.tracks.sheet import TrackSource
from ..core.analysis import Analysis
from ..core.corrections import corrected
from ..core.links import Link

PathWriter = Callable[[Path], str]  # gives the text that stands for a path in a project file


def to_toml_value(value: Any, write_path: PathWriter, inline_sheets: Container[Path] = ()) -> Any:
    """Return a setting's value as a project file has it.

    A sample sheet that is in memory, or among `inline_sheets`, is written as its columns. A
    glob whose files are among them is written as those files.
    """
    if isinstance(value, Path):
        return write_path(value)
    if isinstance(value, list):
        return [to_toml_value(item, write_path) for item in value]
    if not isinstance(value, Source):
        return value
    if isinstance(value, Link):
        return value.reference
    if isinstance(value, TrackSource) and value.is_guessed:
        is_moved = any(path in inline_sheets for path in value.files)  # a glob would miss them
        return to_toml_value(value.files if is_moved else value.value, write_path)
    if isinstance(value, TrackSource) and (value.path is None or value.path in inline_sheets):
        return {name: to_toml_value(column, write_path) for name, column in value.sheet.items()}
    if value.corrections:
        return {"file": to_toml_value(corrected(value, {}), write_path), **value.corrections}
    if value.path:
        return write_path(value.path)
    try:
        tomli_w.dumps({"value": value.value})
    except TypeError as error:
        raise value.error("is in memory. Save it as a file to name it in a project.") from error
    return value.value


def result_names(analysis: Analysis) -> list[str]:
    """List the files that `result_files` may give, without computing them."""
    return [*(f"{name}.tsv" for name in analysis.tables), *analysis.snapshot().extra_file_names]


def result_files(analysis: Analysis) -> dict[str, str]:
    """Return the text of each of an analysis's result files, by the file's name."""
    snapshot = analysis.snapshot()
    extra_files = snapshot.extra_files()
    tables = analysis.tables.items()
    files = {f"{name}.tsv": to_tsv(getattr(snapshot, table.stage)) for name, table in tables}
    return files | extra_files
