"""This module defines the inputs of motif rules that take more than a path or an object."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from ...data.motifs.jaspar import with_release
from ...data.source import FileFinder, Source
from ...data.tables.columns import Table
from ...data.tables.expression import expression_roles
from ...data.tables.single_cells import is_single_cells
from ..core.settings import FilesInput, Input

_FILE_NAME = re.compile(r"(?i)[^\n]*([/\\*][^\n]*|\.(txt|[tc]sv|gmt|gz|xlsx|parquet|list|tab))")


def expression_table(source: Source | None) -> Table | None:
    """Read `expression` with the role of each column, unless it is AnnData."""
    return None if source is None or is_single_cells(source) else expression_roles(source)


class MotifsInput(Input):
    """A MotifsInput writes out JASPAR's release, so that a saved study keeps its motifs."""

    def _source(self, value: Any, folder: Path, finder: FileFinder | None) -> Source:
        return super()._source(
            with_release(value) if isinstance(value, str) else value, folder, finder
        )


class GenesInput(FilesInput):
    """A GenesInput takes files, or the genes themselves: as a list, or as pasted text."""

    def _source(self, value: Any, folder: Path, finder: FileFinder | None) -> Source:
        items = [value] if isinstance(value, str | os.PathLike) else value
        if isinstance(items, list | tuple) and all(
            _is_file(item, folder, finder) for item in items
        ):
            return super()._source(value, folder, finder)
        if isinstance(value, str):
            value = pasted_genes(value)
        if isinstance(value, Iterable) and not isinstance(value, Mapping | pd.DataFrame):
            value = {"list": list(map(str, value))}
        return Source(value, f"the given {self.name}")


def pasted_genes(text: str) -> list[str]:
    """Split a text into genes at spaces, commas, semicolons and quotes."""
    return re.findall(r"""[^\s,;"']+""", text)


def _is_file(item: Any, folder: Path, finder: FileFinder | None) -> bool:
    """Tell a file's name from a gene's. A finder's user may not learn which files exist."""
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    if _FILE_NAME.fullmatch(item):
        return True
    return finder is None and os.path.isfile(folder / item)  # noqa: PTH113 - it never raises
