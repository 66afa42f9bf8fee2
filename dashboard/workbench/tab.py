"""The browser's tab holds a visitor's work, so that a reload or a restart loses none of it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import param
from panel.custom import JSComponent

from ..components.html import STYLE


class Tab(JSComponent):
    """A Tab copies `work` to the browser tab's storage, and `query` to its address.

    `on_connect` is called once, with the work that the tab held and the query of its address.
    """

    storage_key = param.String(doc="Tells the work on one served project from that on another.")
    work = param.String()
    query = param.String()

    _stylesheets = [STYLE]  # noqa: RUF012
    _esm = (Path(__file__).parent / "tab.js").read_text(encoding="utf-8")

    def __init__(self, key: str, on_connect: Callable[[str, str], object]) -> None:
        super().__init__(storage_key=key, width=0, margin=0)
        self._on_connect: Callable[[str, str], object] | None = on_connect

    def _handle_msg(self, data: Any) -> None:
        on_connect = self._on_connect
        self._on_connect = None
        if on_connect:
            on_connect(str(data["work"]), str(data["query"]))
