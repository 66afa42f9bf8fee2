"""This module marks the files that were made from shuffled data."""

from collections.abc import Mapping
from typing import Any

MARK = "SHUFFLED"


def marked(name: str, content: Any) -> tuple[str, Any]:
    """Return a file's name and content, so that they say that the data were shuffled.

    A genome browser shows a track's name and not the file's, so BED gets a track line.
    """
    stem, _, suffix = name.rpartition(".")
    if isinstance(content, str) and suffix in ("bed", "bedGraph", "narrowPeak", "broadPeak"):
        kind = "" if suffix == "bed" else f"type={suffix} "
        line = f'track {kind}name="{MARK}_{stem}" description="{MARK}: made from shuffled data"\n'
        content = line + content
    return marked_name(name, True), content


def marked_name(name: str, is_shuffled: bool) -> str:
    return f"{MARK}_{name}" if is_shuffled else name


def marked_if(is_shuffled: bool, files: Mapping[str, str]) -> dict[str, str]:
    """Return these texts by their files' names, with each marked if the data were shuffled."""
    if is_shuffled:
        return dict(marked(name, text) for name, text in files.items())
    return dict(files)
