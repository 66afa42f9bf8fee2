"""This module wraps an input, whether a file or an object in memory, and decodes its bytes."""

import codecs
import gzip
import hashlib
import io
import os
import pickle
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import IO, Any, Protocol, cast

import numpy as np
import pandas as pd
from bs4.dammit import UnicodeDammit

from . import limits
from .digests import file_digest, file_stamp
from .errors import InputError
from .tables.spreadsheets import PARQUET, WORKBOOK, parquet_frame, sheet_text

_BLOCK = 1 << 20  # how much is read at a time, which stays in the processor's cache
# A file with one of these starts cannot be cut into blocks at the byte that ends a line.
_READ_WHOLE = (WORKBOOK, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_ENCODINGS = ("utf-8", "windows-1252", "utf-16le", "utf-16be")
_ENDINGS = re.compile(r"(\.[A-Za-z][A-Za-z0-9]*)?(\.gz|\.bgz)?$")
_GZIP_FAULT = "the gzip file is truncated or damaged."
_CHANGED = "the file changed after it was loaded. Load it again."
_BGZIP_START = b"\6\0BC\2\0"  # bytes 10 to 16 of a block
_BGZIP_END = b"\x1b\0\3" + bytes(9)  # the end of the empty block that closes a file
# What to say of a file that is not text, by the first bytes that it may have.
_OTHER_KINDS = {
    (b"\xd0\xcf\x11\xe0",): "an .xls or password-protected workbook. Save it as a plain .xlsx.",
    (b"BZh9", b"\xfd7zX", b"\x28\xb5\x2f\xfd"): "not packed with gzip. Unpack it first.",
    (b"<!DO", b"<!do", b"<htm"): "a web page. If it is a download, that went wrong.",
    (b"\x26\xfc\x8f\x88",): "a bigWig file, which can only be a track.",
    (PARQUET,): "a Parquet file, which can only be a table.",
    (b"BAM\1",): "a BAM file, which can only be a track.",
    (b"\x43\x27\x41\x1a",): "a 2bit file, which can only be a genome.",
}


def expanded(path: str | os.PathLike[str]) -> Path:
    """Return the path with a leading `~` replaced by the home folder."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 - pathlib raises for an unknown user


def whole_path(path: Path) -> Path:
    """Return the absolute path, with the links among its folders resolved.

    A file that is a link keeps its own name, from which a track's mark is guessed.
    """
    return path.parent.resolve() / path.name


def _rest_of_line(file: IO[bytes]) -> bytes:
    """Read to the end of the line, which in FASTA may be a whole chromosome."""
    parts = []
    while not parts or (parts[-1] and not parts[-1].endswith(b"\n")):
        limits.check_unpacked(len(parts) * _BLOCK)
        parts.append(file.readline(_BLOCK))
    return b"".join(parts)


class FileFinder(Protocol):
    """A FileFinder decides which files a project or a sheet may name, and what they are called."""

    def find(self, path: Path) -> Path:
        """Return the file that a path stands for, or raise an error if it may not be read."""
        ...

    def display_name(self, path: Path) -> str:
        """Return what messages call this path or glob."""
        ...


class _NamedError(InputError):
    """A _NamedError has a message that names the input already."""


class Source:
    """A Source holds a path or a private copy of an object, with a checksum that is taken once.

    `name` is its display name, which messages and notices use. A file goes by its path unless it
    is given another name. `corrections` is what the user says of a table: the `roles` of columns by
    their names, whether it has a `header`, and the `first_base` of its positions.
    """

    corrections: Mapping[str, Any] = MappingProxyType({})
    _digest: str | None = None  # of the file, once it is taken
    _compared: tuple[object, bool] = (None, False)  # the file's last stamp, and if it differed then

    def __init__(self, value: Any, name: str | None = None) -> None:
        self.path = expanded(value).absolute() if isinstance(value, Path) else None
        self.value: Any = self.path or deepcopy(value)
        if name is None:
            name = os.path.normpath(value) if self.path else "the input"
        self.name = name

    @property
    def short_name(self) -> str:
        """Return the name without any folders."""
        return self.path.name if self.path else self.name

    @property
    def stem(self) -> str:
        """Return a name for what this input holds: its file's without the endings, or its set's."""
        if self.path is None:
            return self.name.removeprefix("set:") if self.name.startswith("set:") else "list"
        return _ENDINGS.sub("", self.path.name, count=1) or self.path.name

    @property
    def files(self) -> list[Path]:
        """List the files that this input consists of."""
        return [self.path] if self.path else []

    @cached_property
    def checksum(self) -> str:
        """Return the SHA-256 of the file as it is stored, or of the object."""
        if isinstance(self.value, np.ndarray) and self.value.dtype != object:
            digest = hashlib.sha256(repr((self.value.shape, self.value.dtype)).encode())
            digest.update(np.ascontiguousarray(self.value).data)  # pickling would copy it
            return digest.hexdigest()
        if self.path is None:
            return hashlib.sha256(pickle.dumps(self.value)).hexdigest()
        return self._file_digest()

    def _file_digest(self) -> str:
        """Return the file's SHA-256. From then on, the file is refused if its content changes."""
        if self._digest is None:
            with self._open() as file:
                stamp = file_stamp(file)
                digest = file_digest(file)
            self._compared = (stamp, False)
            self._digest = digest
        return self._digest

    @property
    def known_checksum(self) -> str | None:
        """Return the checksum if it has been taken, which never reads the file."""
        return vars(self).get("checksum")

    def changed_files(self) -> list["Source"]:
        """List this input's files whose content is gone, or is not what was first read."""
        if self.path is None or self._digest is None:
            return []
        try:
            with self.path.open("rb") as file:
                return [self] if self._differs(file) else []
        except OSError:
            return [self]

    def _differs(self, file: io.BufferedReader) -> bool:
        """Compare the open file with its digest. It is read only if its stamp is a new one."""
        stamp = file_stamp(file)
        if self._digest is not None and stamp != self._compared[0]:
            file.seek(0)
            self._compared = (stamp, file_digest(file) != self._digest)
            file.seek(0)
        return self._compared[1]

    def __repr__(self) -> str:
        return f"Source({self.name!r})"

    def error(self, cause: str, line: int | None = None) -> InputError:
        """Return an error that names this input, and the file's line or the table's row."""
        if not line:
            return _NamedError(f"{self.name}: {cause}")
        unit = "line" if self.path else "row"
        return _NamedError(f"{self.name}, {unit} {line}: {cause}")

    @contextmanager
    def named(self) -> Iterator[None]:
        """Put this input's name in front of an error that gives only a cause."""
        try:
            yield
        except _NamedError:
            raise
        except InputError as error:
            raise self.error(str(error)) from error

    @contextmanager
    def _open(self) -> Iterator[io.BufferedReader]:
        """Open the file as it is stored, and report any failure to read it in a user's words."""
        if self.path is None:
            raise self.error(f"expected the path of a file, not a {type(self.value).__name__}.")
        try:
            with self.path.open("rb") as file:
                # Results are remembered under the checksum, so it must be that of what is read.
                stamp = file_stamp(file)
                if self._differs(file):
                    raise self.error(_CHANGED)
                yield file
                if file_stamp(file) != stamp and (self._digest is None or self._differs(file)):
                    raise self.error(_CHANGED)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise self.error(_GZIP_FAULT) from error
        except OSError as error:
            raise self.error(f"cannot be read ({error.strerror or error}).") from error

    @contextmanager
    def _unpacked(self) -> Iterator[IO[bytes]]:
        """Open the file, through gzip if it is packed with that."""
        with self._open() as file:
            start = file.peek(16)
            is_gzip = start.startswith(b"\x1f\x8b")
            if is_gzip and start[10:16] == _BGZIP_START:
                # Cut between two blocks, bgzip's output is sound gzip; only its last block tells.
                file.seek(-len(_BGZIP_END), os.SEEK_END)
                if file.read() != _BGZIP_END:
                    raise self.error(_GZIP_FAULT)
                file.seek(0)
            yield cast("IO[bytes]", gzip.GzipFile(fileobj=file)) if is_gzip else file

    def data(self) -> bytes:
        """Return the whole file, unpacked."""
        is_text = self.head() not in (WORKBOOK, PARQUET)
        lines = limits.LineCounter(limits.MAX_LINES)
        with self._unpacked() as file, self.named():
            while block := file.read(_BLOCK):  # measured first, so that a refusal costs no memory
                limits.check_unpacked(file.tell())
                if is_text:
                    lines.count(block)
            file.seek(0)
            return file.read()

    @property
    def holds_frame(self) -> bool:
        """Tell whether this is a DataFrame or a Parquet file, which has columns but no lines."""
        return self.head() == PARQUET if self.path else isinstance(self.value, pd.DataFrame)

    def frame(self) -> pd.DataFrame:
        """Return the DataFrame that this input holds."""
        with self.named():
            return parquet_frame(self.data()) if self.path else self.value

    def text(self) -> str:
        """Return the whole file with `\\n` ending its lines. A workbook gives its rows as lines."""
        if self._text_head() == WORKBOOK:
            with self.named():
                return sheet_text(self.data())
        text = self._decoded(self.data())
        if not text.strip():
            raise self.error("the file is empty.")
        return text

    def _decoded(self, data: bytes) -> str:
        """Decode by the byte order mark, or else as UTF-8, or failing that as Windows-1252."""
        decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
        text = decoded.unicode_markup or ""
        is_guess = (
            decoded.original_encoding not in _ENCODINGS or decoded.contains_replacement_characters
        )
        if (text and is_guess) or "\0" in text:
            raise self.error("is not a text file, an .xlsx workbook or a Parquet file.")
        if "\r" in text:  # which is far quicker to tell than that there is nothing to replace
            return text.replace("\r\n", "\n").replace("\r", "\n")
        return text

    def _text_head(self) -> bytes:
        """Return the first bytes, and refuse a file that is empty or known not to hold text."""
        head = self.head()
        for starts, kind in _OTHER_KINDS.items():
            if head in starts:
                raise self.error(f"is {kind}")
        if not head:
            raise self.error("the file is empty.")
        return head

    def head(self) -> bytes:
        """Return the first bytes, which tell the kind of file."""
        with self._unpacked() as file:
            return file.read(4)

    def blocks(self) -> Iterator[tuple[int, str]]:
        """Read a file that may be too large to hold, in blocks of whole lines.

        Each block comes after the number of its first line.
        """
        line = 1
        if self._text_head().startswith(_READ_WHOLE):
            yield line, self.text()
            return
        lines = limits.LineCounter()
        with self._unpacked() as file:
            while True:
                with self.named():
                    data = file.read(_BLOCK) + _rest_of_line(file)
                    lines.count(data)
                if not data:
                    return
                text = self._decoded(data)
                yield line, text
                line += text.count("\n")

    def stream(self) -> Iterator[str]:
        """Yield the lines one by one, without their ends."""
        for _, text in self.blocks():
            yield from text.removesuffix("\n").split("\n")
