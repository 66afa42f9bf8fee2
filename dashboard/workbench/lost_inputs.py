"""This module remembers the inputs whose files are gone, as uploads are after a restart."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...analyses.registry import ANALYSES
from ...data.errors import InputError
from ...data.source import Source
from ..server.file_access import FileAccess

_UPLOAD = "upload:"  # starts the text by which a tab knows an upload


class LostInputs:
    """LostInputs holds each such input as a project file has it, with its sheet or its roles.

    A file is found again by its name, so uploading it anew brings the input back whole.
    """

    def __init__(self, file_access: FileAccess) -> None:
        self._file_access = file_access
        self.values: dict[str, dict[str, Any]] = {}  # by an analysis's key and the input's name
        self.checksums: dict[str, str] = {}  # by "ANALYSIS.INPUT"

    def file_names(self) -> list[str]:
        """List the names of the files that are still to be given."""
        texts = [
            text
            for inputs in self.values.values()
            for value in inputs.values()
            for text in self._missing(_file_texts(value))
        ]
        return list(dict.fromkeys(Path(text).name for text in texts))

    def _missing(self, texts: list[str]) -> list[str]:
        """Return those that cannot be found. If all can, then one cannot be read, so return all."""
        missing = []
        for text in texts:
            try:
                self._file_access.find(Path(text))
            except InputError:
                missing.append(text)
        return missing or texts

    def found(self) -> dict[str, dict[str, Source]]:
        """Return the inputs whose files are all at hand by now."""
        found: dict[str, dict[str, Any]] = {}
        for key, inputs in self.values.items():
            for name, value in inputs.items():
                try:
                    source = ANALYSES[key].declared[name].to_source(value, finder=self._file_access)
                except InputError:
                    continue
                found.setdefault(key, {})[name] = source
        return found

    def forget(self, key: str, names: list[str]) -> None:
        """Stop waiting for these inputs of an analysis."""
        inputs = self.values.pop(key, {})
        if rest := {name: value for name, value in inputs.items() if name not in names}:
            self.values[key] = rest

    def by_file_name(self) -> dict[str, dict[str, Any]]:
        """Return the inputs with each upload called by its bare name, as saved work has them."""
        return {
            key: {name: map_values(_bare_name, value) for name, value in inputs.items()}
            for key, inputs in self.values.items()
        }


def _file_texts(value: Any) -> list[str]:
    files = value.get("file", []) if isinstance(value, dict) else value
    return list(map(str, files)) if isinstance(files, list) else [str(files)]


def _bare_name(value: Any) -> Any:
    return Path(value).name if isinstance(value, str) and value.startswith(_UPLOAD) else value


def map_values(change: Callable[[Any], Any], value: Any) -> Any:
    """Return a TOML value with each plain value changed, in whatever list or table it is."""
    if isinstance(value, dict):
        return {key: map_values(change, item) for key, item in value.items()}
    if isinstance(value, list):
        return [map_values(change, item) for item in value]
    return change(value)
