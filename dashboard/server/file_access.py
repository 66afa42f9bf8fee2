"""This module decides which files one visitor may read: those served to all, and their uploads."""

import os
import re
import secrets
import shutil
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path, PurePosixPath

from ...data.errors import InputError
from ...data.source import Source

MAX_FILE_BYTES = 500 * 10**6
MAX_TOTAL_BYTES = 2 * 10**9
MAX_FILES = 2000
MOST_LISTED = 5000
UPLOAD_PREFIX = ".regulens-upload-"  # hidden, since the temporary folder may lie under --data-dir


class UploadBatch:
    """An UploadBatch holds files that came together, and removes them once no visitor holds it."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix=UPLOAD_PREFIX))
        self.id = secrets.token_hex(8)  # what a browser knows it by, in place of the folder
        self.sizes: dict[Path, int] = {}
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)


class FileAccess:
    """A FileAccess is the guard on one visitor's files, and the `FileFinder` for their inputs.

    It permits the `served` files, the `unlisted` ones, those under `data_dir` that are not hidden,
    and the visitor's uploads. An upload never replaces another, so work on the earlier one stays
    whole.
    """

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
        """List the uploaded files, with the newest batch first."""
        return [path for batch in reversed(self.batches) for path in batch.sizes]

    def permits(self, path: Path) -> bool:
        """Tell whether the visitor may read the file that this path leads to, through any links."""
        real = Path(os.path.realpath(path))
        if real in {*self._served, *self._unlisted, *map(Path.resolve, self.uploads)}:
            return True
        if self._data_dir is None or not real.is_relative_to(self._data_dir):
            return False
        return not any(part.startswith(".") for part in real.relative_to(self._data_dir).parts)

    def listing(self) -> dict[str, Path]:
        """Return the files that the visitor can pick, by labels that tell them apart."""
        labelled = [(f"{path.name} (uploaded)", path) for path in self.uploads]
        labelled += [(path.name, path) for path in self._served.values()]
        if self._data_dir:
            for path in islice(self._permitted_under(self._data_dir), MOST_LISTED):
                labelled.append((f"data/{path.relative_to(self._data_dir).as_posix()}", path))
        files: dict[str, Path] = {}
        for label, path in labelled:
            unique_label = label
            count = 1
            while unique_label in files:
                count += 1
                unique_label = f"{label} [{count}]"
            files[unique_label] = path
        return files

    def _permitted_under(self, top: Path) -> Iterator[Path]:
        for folder, subfolders, names in os.walk(top):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            paths = (Path(folder, name) for name in sorted(names))
            yield from (path for path in paths if path.is_file() and self.permits(path))

    def find(self, path: Path) -> Path:
        """Return the file that a project or a sheet means by this path.

        That is the path itself, or else an upload of its name. A relative path in an uploaded
        file is also tried under the data folder. The refusal is the same whether or not the path
        exists.
        """
        candidates = [path]
        within_batch = self._within_batch(path)
        if self._data_dir and within_batch:
            candidates.append(self._data_dir / within_batch)
        candidates += [upload for upload in self.uploads if upload.name == path.name]
        for candidate in map(Path, map(os.path.normpath, candidates)):
            if "\0" not in str(candidate) and self.permits(candidate) and os.path.isfile(candidate):  # noqa: PTH113
                return candidate
        raise InputError(
            f"'{path.name}' is not among the files that this page may read. Upload it, or serve"
            " its folder with --data-dir."
        )

    def display_name(self, path: Path) -> str:
        """Return what messages call a path. An upload goes by the name that it came with."""
        return os.path.normpath(self._within_batch(path) or path)

    def source(self, path: Path) -> Source:
        """Return an uploaded or listed file as an input that goes by its display name."""
        return Source(path, self.display_name(path))

    def _within_batch(self, path: Path) -> Path | None:
        """Return the rest of a path that starts in the folder of one of this visitor's batches."""
        for batch in self.batches:
            if path.is_relative_to(batch.folder):
                return path.relative_to(batch.folder)
        return None

    def upload_ids(self) -> dict[Path, str]:
        """Return a text for each upload that identifies it without telling where it is stored."""
        return {
            path: f"upload:{batch.id}/{path.relative_to(batch.folder).as_posix()}"
            for batch in self.batches
            for path in batch.sizes
        }

    def make_room(self, batch: UploadBatch, name: str, size: int) -> Path:
        """Check a new file against the limits, add it to the batch, and return where it goes.

        `size` is in bytes. `name` may have folders, as in a zip.
        """
        parts = PurePosixPath(name.replace("\\", "/")).parts
        if not parts or parts[0].startswith("/") or ".." in parts or re.search("[\0:]", parts[0]):
            raise InputError(f"'{name}' cannot be the name of an uploaded file.")
        sizes = [stored for held in {*self.batches, batch} for stored in held.sizes.values()]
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
        """Unpack a zip into a new batch, and return its files. An uploaded zip is then removed.

        zipfile gives no more bytes than an entry states, so the limits hold.
        """
        was_uploaded = archive in self.uploads
        for earlier in self.batches:
            earlier.sizes.pop(archive, None)  # it counts as unpacked
        batch = UploadBatch()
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
            cause = getattr(error, "strerror", None) or error  # an OSError's text has the path
            raise InputError(f"{archive.name} cannot be unpacked: {cause}") from error
        finally:
            if was_uploaded:
                archive.unlink(missing_ok=True)
        self.batches.append(batch)
        return list(entries)

    def keep_only(self, paths: Iterable[Path]) -> None:
        """Let go of the batches that have none of these files."""
        kept = set(paths)
        self.batches[:] = [batch for batch in self.batches if not kept.isdisjoint(batch.sizes)]
