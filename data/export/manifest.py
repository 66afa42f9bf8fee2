"""A manifest lists the files that a run wrote, with their checksums, as `sha256sum` does."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

from ..errors import InputError

MANIFEST = "regulens.sha256"
# A name lies in the folder or one level below, so no manifest can point outside it.
_LINE = re.compile(r"([0-9a-f]{64})  ((?:\w+/)?[\w+-][\w.+-]*)")


def checksum(content: str) -> str:
    return hashlib.sha256(content.encode()).hexdigest()


def file_checksum(path: Path) -> str | None:
    """Return the SHA-256 of a file, or None if it cannot be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def manifest_text(checksums: Mapping[str, str]) -> str:
    return "".join(f"{checksums[name]}  {name}\n" for name in sorted(checksums))


def read_manifest(path: Path) -> dict[str, str]:
    """Return the checksums of those listed files that are still there, by their names."""
    if not path.exists():
        return {}
    try:
        lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from error
    checksums = {}
    for number, line in enumerate(lines, 1):
        match = _LINE.fullmatch(line)
        if not match:
            raise InputError(f"{path}, line {number}: no run wrote this. Choose another folder.")
        if (path.parent / match[2]).exists():
            checksums[match[2]] = match[1]
    return checksums
