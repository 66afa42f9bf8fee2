"""The files that one visitor may read: those on offer to all, and their own uploads."""

import os
import re
import shutil
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path, PurePosixPath

from ...data.errors import InputError

MAX_FILE_BYTES, MAX_TOTAL_BYTES, MAX_FILES = 500 * 10**6, 2 * 10**9, 2000
MOST_LISTED = 5000
_PREFIX = ".regulens-upload-"  # hidden, since the temporary folder may lie under --data-dir
_FOLDER = re.compile(rf"{re.escape(tempfile.gettempdir())}\S*?{re.escape(_PREFIX)}\w+[/\\]")


def without_upload_folders(message: str) -> str:
    """Visitors know their files by name."""
    return _FOLDER.sub("", message)


def is_upload(path: Path) -> bool:
    return bool(_FOLDER.match(str(path)))


class UploadBatch:
    """Files that were uploaded together. They are removed once no visitor holds them."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
        self.sizes: dict[Path, int] = {}
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)


class FileAccess:
    """An upload never replaces another, so work on the earlier one stays whole."""

    def __init__(
        self,
        served: Iterable[Path] = (),
        data_dir: Path | None = None,
        unlisted: Iterable[Path] = (),
    ) -> None:
        self._unlisted = {path.resolve() for path in unlisted}
        self._served = {path.resolve(): path for path in served}
        self._data_dir = data_dir.resolve() if data_dir else None
        self.batches: list[UploadBatch] = []

    @property
    def uploads(self) -> list[Path]:
        """The newest first."""
        return [path for batch in reversed(self.batches) for path in batch.sizes]

    def permits(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        if real in {*self._served, *self._unlisted, *map(Path.resolve, self.uploads)}:
            return True
        if self._data_dir is None or not real.is_relative_to(self._data_dir):
            return False
        return not any(part.startswith(".") for part in real.relative_to(self._data_dir).parts)

    def listing(self) -> dict[str, Path]:
        """By labels that tell the files apart."""
        labelled = [(f"{path.name} (uploaded)", path) for path in self.uploads]
        labelled += [(path.name, path) for path in self._served.values()]
        listed = islice(self._in_data_dir(), MOST_LISTED)
        labelled += [(f"data/{p.relative_to(self._data_dir or '').as_posix()}", p) for p in listed]
        files: dict[str, Path] = {}
        for label, path in labelled:
            count = 1
            while (own := label + f" [{count}]" * (count > 1)) in files:
                count += 1
            files[own] = path
        return files

    def _in_data_dir(self) -> Iterator[Path]:
        for folder, inner, names in os.walk(self._data_dir) if self._data_dir else ():
            inner[:] = sorted(name for name in inner if not name.startswith("."))
            paths = (Path(folder, name) for name in sorted(names))
            yield from (path for path in paths if path.is_file() and self.permits(path))

    def find(self, path: Path) -> Path:
        """The file that a project or a sheet means: the path itself, or else an upload of its name.

        The refusal is the same whether or not the path exists.
        """
        candidates = [path]
        if self._data_dir and is_upload(path):  # a relative path in an uploaded file
            candidates.append(self._data_dir / without_upload_folders(str(path)))
        candidates += [each for each in self.uploads if each.name == path.name]
        for candidate in map(Path, map(os.path.normpath, candidates)):
            if "\0" not in str(candidate) and self.permits(candidate) and os.path.isfile(candidate):  # noqa: PTH113
                return candidate
        raise InputError(
            f"'{path.name}' is not among the files that this page may read. Upload it, or serve"
            " its folder with --data-dir."
        )

    def make_room(self, batch: UploadBatch, name: str, size: int) -> Path:
        """Where a file of this many bytes goes. `name` may have folders, as in a zip."""
        parts = PurePosixPath(name.replace("\\", "/")).parts
        if not parts or parts[0].startswith("/") or ".." in parts or re.search("[\0:]", parts[0]):
            raise InputError(f"'{name}' cannot be the name of an uploaded file.")
        sizes = [each for own in {*self.batches, batch} for each in own.sizes.values()]
        if size > MAX_FILE_BYTES and not name.lower().endswith(".zip"):
            raise InputError(
                f"{name} has {size / 1e6:,.0f} MB, and the limit is {MAX_FILE_BYTES / 1e6:,.0f} MB."
                " Gzip it, or serve its folder with --data-dir."
            )
        if size + sum(sizes) > MAX_TOTAL_BYTES or len(sizes) >= MAX_FILES:
            raise InputError(
                f"With {name}, your uploads would pass the limit of {MAX_TOTAL_BYTES / 1e9:g} GB"
                f" or {MAX_FILES:,} files. Serve their folder with --data-dir."
            )
        path = batch.folder.joinpath(*parts)
        batch.sizes[path] = size
        return path

    def unpack(self, archive: Path) -> list[Path]:
        """zipfile gives no more bytes than an entry states, so the limits hold."""
        batch = UploadBatch()
        for own in self.batches:
            own.sizes.pop(archive, None)  # it counts as unpacked
        try:
            with zipfile.ZipFile(archive) as opened:
                entries = {
                    self.make_room(batch, entry.filename, entry.file_size): entry
                    for entry in opened.infolist()
                    if not entry.is_dir() and not entry.filename.startswith("__MACOSX/")
                }
                for path, entry in entries.items():
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with opened.open(entry) as packed, path.open("wb") as file:
                        shutil.copyfileobj(packed, file)
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
            raise InputError(f"{archive.name} cannot be unpacked: {error}") from error
        finally:
            if is_upload(archive):
                archive.unlink(missing_ok=True)
        self.batches.append(batch)
        return list(entries)

    def keep_only(self, paths: Iterable[Path]) -> None:
        """Lets go of the batches that have none of these."""
        kept = set(paths)
        self.batches[:] = [batch for batch in self.batches if not kept.isdisjoint(batch.sizes)]
