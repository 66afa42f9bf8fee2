"""This module sends uploads straight to disk. Panel 1.12's own widgets hold a file in memory."""

from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any

import param
from panel.custom import JSComponent

from ...data.errors import InputError
from ..components.html import STYLE
from ..components.status import Status
from .file_access import MAX_FILE_BYTES, FileAccess, UploadBatch

LIMIT = f"up to {MAX_FILE_BYTES / 1e6:,.0f} MB each"
_INTERRUPTED = "The upload was interrupted. Try again."


class Upload(JSComponent):
    """An Upload is a box to drop files on, which calls `on_files` with them once they are stored.

    The browser sends the files' names and sizes, then their chunks, then an empty message. It
    waits for an answer to each, so a file can be refused before any of it is sent.
    """

    label = param.String()
    multiple = param.Boolean()

    _stylesheets = [STYLE]  # noqa: RUF012
    _esm = (Path(__file__).parent / "upload.js").read_text(encoding="utf-8")

    def __init__(
        self,
        file_access: FileAccess,
        status: Status,
        on_files: Callable[[list[Path]], object],
        **options: Any,
    ) -> None:
        super().__init__(sizing_mode="stretch_width", margin=(4, 0), **options)
        self._file_access = file_access
        self._status = status
        self.on_files = on_files
        self._receiver = on_files  # what `on_files` was when the present upload began
        self._batch: UploadBatch | None = None  # it joins the visitor's files when it is whole

    def _handle_msg(self, data: Any) -> None:
        fault = ""
        try:
            self._receive(data)
        except InputError as error:
            fault = str(error)
        except OSError as error:
            fault = f"Not stored: {error.strerror}."
        if fault:
            self._batch = None
        self._status.finish(self._file_access, fault)
        self._send_msg({"is_taken": not fault})

    def _receive(self, message: Any) -> None:
        if "files" in message:
            self._begin(message["files"])
        elif self._batch is None:
            raise InputError(_INTERRUPTED)
        elif "chunk" in message:
            _append_chunk(self._batch, message["number"], message["chunk"])
        else:
            self._finish(self._batch)

    def _begin(self, names_and_sizes: list[Any]) -> None:
        """Check the announced files against the limits, and create them empty."""
        self._batch = UploadBatch()
        self._receiver = self.on_files
        for name, size in names_and_sizes:
            path = self._file_access.make_room(self._batch, PurePath(name).name, max(int(size), 0))
            path.touch(exist_ok=False)

    def _finish(self, batch: UploadBatch) -> None:
        """Hand over the files, if each has the size that was announced."""
        self._batch = None
        if any(path.stat().st_size != size for path, size in batch.sizes.items()):
            raise InputError(_INTERRUPTED)
        self._file_access.batches.append(batch)
        self._receiver(list(batch.sizes))


def _append_chunk(batch: UploadBatch, file_number: int, chunk: bytes) -> None:
    path, announced_size = list(batch.sizes.items())[file_number]
    if path.stat().st_size + len(chunk) > announced_size:
        raise InputError(f"{path.name} grew while it was uploaded. Try again.")
    with path.open("ab") as file:
        file.write(chunk)
