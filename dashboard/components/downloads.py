"""These buttons make a file when they are clicked."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import param

from ...analyses.core.work import Cancelled
from ...data.export.shuffled import marked
from .html import Html, action, fault
from .live import OnDemandJobs, explain
from .status import Status

File = tuple[str, Callable[[], str | bytes]]  # a name, and how to make the content


class Downloads(Html):
    """Shows a row of buttons, each of which makes its file in a job and sends it to the browser.

    The `FileDownload` of Panel 1.12 would hold up the page while it makes the file, and hide its
    faults. A file is marked if `is_shuffled` is true when it is asked for.
    """

    disabled = param.Boolean(False)

    def __init__(self, files: Mapping[str, File], kind: str = "", **options: Any) -> None:
        super().__init__(self._on_button, **{"sizing_mode": None, "align": "center"} | options)
        self.files = files
        self.is_shuffled: Callable[[], bool] = lambda: False
        self._kind = kind
        self._fault = ""
        self._jobs: dict[str, OnDemandJobs] = {}
        self._status: Status | None = None  # made by the first click
        self.param.watch(lambda _: self._draw(), "disabled")
        self._draw()

    def _draw(self) -> None:
        buttons = "".join(action(label, "", self._kind, self.disabled) for label in self.files)
        html = f'<div class="downloads">{buttons}</div>'
        if self._fault:
            html += fault(self._fault)
        if self._status:
            html += self._status.toast.html
        self.html = html

    def _on_button(self, label: str) -> None:
        if self._status is None:
            self._status = Status()
            self._status.toast.param.watch(lambda _: self._draw(), "html")
        if label not in self.files:
            self._status.press(label)
            return
        name, make = self.files[label]
        jobs = self._jobs.setdefault(label, OnDemandJobs(self._status))
        jobs.run(partial(_make_file, name, make, self.is_shuffled()), self._send)

    def _send(self, file: dict[str, Any]) -> None:
        """Send a file, or show its fault. Either way, the button learns that it is free again."""
        self._fault = file.get("fault", "")
        self._draw()
        self._send_msg(file)


def _make_file(name: str, make: Callable[[], str | bytes], is_shuffled: bool) -> dict[str, Any]:
    """Return a file's `name` and `content`, or else its `fault`."""
    try:
        content = make()
    except Cancelled:
        raise
    except Exception as error:
        return {"fault": explain(error)}
    if is_shuffled:
        name, content = marked(name, content)
    return {"name": name, "content": content.encode() if isinstance(content, str) else content}


def mark_downloads(layout: Any, is_shuffled: Callable[[], bool]) -> None:
    """Tell every download in this layout how to know whether its data are shuffled."""
    for downloads in layout.select(Downloads):
        downloads.is_shuffled = is_shuffled


def download(label: str, name: str, make: Callable[[], str | bytes], **options: Any) -> Downloads:
    return Downloads({label: (name, make)}, **options)
