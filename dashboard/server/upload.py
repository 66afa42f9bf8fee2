"""Uploads that go straight to disk. Panel's own widgets hold a whole file in memory."""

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


class Upload(JSComponent):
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
        self._shelf, self._status = file_access, status
        self.on_files = self._receiver = on_files
        self._batch: UploadBatch | None = None  # it joins the file_access when it is whole

    def _handle_msg(self, data: Any) -> None:
        fault = ""
        try:
            self._take(data)
        except (InputError, OSError) as error:
            self._batch = None
            fault = (
                str(error) if isinstance(error, InputError) else f"Not stored: {error.strerror}."
            )
        self._status.finish(self._shelf, fault)
        self._send_msg({"is_taken": not fault})

    def _take(self, data: Any) -> None:
        if "files" in data:
            self._batch, self._receiver = UploadBatch(), self.on_files
            for name, size in data["files"]:
                path = self._shelf.make_room(self._batch, PurePath(name).name, max(int(size), 0))
                path.touch(exist_ok=False)
        elif self._batch is None:
            raise InputError("The upload was interrupted. Try again.")
        elif "chunk" in data:
            path, size = list(self._batch.sizes.items())[data["number"]]
            if path.stat().st_size + len(data["chunk"]) > size:
                raise InputError(f"{path.name} grew while it was uploaded. Try again.")
            with path.open("ab") as file:
                file.write(data["chunk"])
        else:
            batch, self._batch = self._batch, None
            if any(path.stat().st_size != size for path, size in batch.sizes.items()):
                raise InputError("The upload was interrupted. Try again.")
            self._shelf.batches.append(batch)
            self._receiver(list(batch.sizes))
