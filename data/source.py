"""An input, whether a file or an object in memory, and the way from its bytes to text."""

import gzip
import hashlib
import io
import os
import pickle
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import IO, Any, Protocol, cast

import numpy as np
from charset_normalizer import from_bytes

from . import limits
from .errors import InputError
from .tables.spreadsheets import PARQUET, WORKBOOK, frame_text, parquet_frame, sheet_text

_BLOCK = 1 << 22
_GZIP_FAULT = "the gzip file is truncated or damaged."
_BGZIP_START, _BGZIP_END = b"\6\0BC\2\0", b"\x1b\0\3" + bytes(9)
_OTHER_KINDS = {
    (b"\xd0\xcf\x11\xe0",): "an .xls or password-protected workbook. Save it as a plain .xlsx.",
    (b"BZh9", b"\xfd7zX", b"\x28\xb5\x2f\xfd"): "not packed with gzip. Unpack it first.",
    (b"<!DO", b"<!do", b"<htm"): "a web page. If it is a download, that went wrong.",
    (b"\x26\xfc\x8f\x88",): "a bigWig file, which can only be a track.",
    (b"\x43\x27\x41\x1a",): "a 2bit file. Make FASTA of it with UCSC's twoBitToFa.",
}


def expanded(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 - pathlib raises for an unknown user


def whole_path(path: Path) -> Path:
    """A link keeps its own name, from which a track's mark is guessed."""
    return path.parent.resolve() / path.name


class FileFinder(Protocol):
    """A FileFinder decides which files a project or a sheet may name, and what they are called."""

    def find(self, path: Path) -> Path:
        """Return the file that a path stands for, or raise an error if it may not be read."""
        ...

    def display_name(self, path: Path) -> str:
        """Return what messages call this path or glob."""
        ...


class _NamedError(InputError):
    """Its message names the input already."""


class Source:
    """A Source holds a path or a private copy of an object, with a checksum that is taken once.

    `name` is its display name, which messages and notices use. A file goes by its path unless it
    is given another name.
    """

    def __init__(self, value: Any, name: str | None = None) -> None:
        self.path = expanded(value).absolute() if isinstance(value, Path) else None
        self.value: Any = self.path or deepcopy(value)
        if name is None:
            name = os.path.normpath(value) if self.path else "the input"
        self.name = name
        self._stamp: tuple[int, int] | None = None

    @property
    def short_name(self) -> str:
        return self.path.name if self.path else self.name

    @property
    def files(self) -> list[Path]:
        return [self.path] if self.path else []

    @cached_property
    def checksum(self) -> str:
        if isinstance(self.value, np.ndarray) and self.value.dtype != object:
            layout = hashlib.sha256(repr((self.value.shape, self.value.dtype)).encode())
            layout.update(np.ascontiguousarray(self.value).data)  # pickling would copy it
            return layout.hexdigest()
        if self.path is None:
            return hashlib.sha256(pickle.dumps(self.value)).hexdigest()
        with self._open() as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def __repr__(self) -> str:
        return f"Source({self.name!r})"

    def error(self, cause: str, line: int | None = None) -> InputError:
        where = f", {'line' if self.path else 'row'} {line}" if line else ""
        return _NamedError(f"{self.name}{where}: {cause}")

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
        if self.path is None:
            raise self.error(f"expected the path of a file, not a {type(self.value).__name__}.")
        try:
            with self.path.open("rb") as file:
                self._check_unchanged(self.path)
                yield file
                self._check_unchanged(self.path)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise self.error(_GZIP_FAULT) from error
        except OSError as error:
            raise self.error(f"cannot be read ({error.strerror or error}).") from error

    def _check_unchanged(self, path: Path) -> None:
        """Results are remembered under the checksum, so it must be that of what is read."""
        status = path.stat()
        stamp = (status.st_size, status.st_mtime_ns)
        if self._stamp not in (None, stamp):
            raise self.error("the file changed after it was loaded. Load it again.")
        self._stamp = stamp

    @contextmanager
    def _unpacked(self) -> Iterator[IO[bytes]]:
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
        """The whole file, unpacked."""
        with self._unpacked() as file, self.named():
            while file.read(_BLOCK):  # measured first, so that a file too large costs no memory
                limits.check_unpacked(file.tell())
            file.seek(0)
            return file.read()

    def text(self) -> str:
        """The whole file, with `\\n` ending its lines. A workbook or a Parquet file gives TSV."""
        head = self._text_head()
        with self.named():
            if head == WORKBOOK:
                return sheet_text(self.data())[0]
            if head == PARQUET:
                return frame_text(parquet_frame(self.data()))
        text = from_bytes(self.data(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=9)
        text = "\0" if text.best() is None else str(text.best())
        if "\0" in text:
            raise self.error("is not a text file, an .xlsx workbook or a Parquet file.")
        if not text or text.isspace():
            raise self.error("the file is empty.")
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def _text_head(self) -> bytes:
        head = self.head()
        for starts, kind in _OTHER_KINDS.items():
            if head in starts:
                raise self.error(f"is {kind}")
        if not head:
            raise self.error("the file is empty.")
        return head

    def head(self) -> bytes:
        """The first bytes, which tell the kind of file."""
        with self._unpacked() as file:
            return file.read(4)

    def blocks(self) -> Iterator[tuple[int, str]]:
        """A file that may be too large to hold, in whole lines, with the number of the first."""
        line, head = 1, self._text_head()
        if head in (WORKBOOK, PARQUET):
            yield line, self.text()
            return
        encoding = "utf-16" if head[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        with self._unpacked() as file, io.TextIOWrapper(file, encoding, errors="replace") as lines:
            while text := lines.read(_BLOCK) + lines.readline(limits.MAX_UNPACKED_BYTES):
                if "\0" in text:
                    raise self.error("is not a text file.")
                yield line, text
                line += text.count("\n")

    def stream(self) -> Iterator[str]:
        for _, text in self.blocks():
            yield from text.removesuffix("\n").split("\n")
