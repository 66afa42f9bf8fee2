"""The browser's tab holds a visitor's work, so that a reload or a restart loses none of it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import param
from panel.custom import JSComponent

from ..components.html import STYLE
from .links import Address


class Tab(JSComponent):
    """A Tab copies `work` to the browser tab's storage, and keeps its address and its history.

    `on_connect` is called once, with the work that the tab held, its address, and whether that is
    a link from elsewhere. `on_return` is given the address that Back or Forward has led to.
    """

    storage_key = param.String(doc="Tells the work on one served project from that on another.")
    work = param.String()

    _stylesheets = [STYLE]  # noqa: RUF012
    _esm = "".join(
        (Path(__file__).parent / name).read_text(encoding="utf-8")
        for name in ("column.js", "tab.js")
    )

    def __init__(
        self,
        key: str,
        on_connect: Callable[[str, Address, bool], object],
        on_return: Callable[[Address], object],
    ) -> None:
        super().__init__(storage_key=key, width=0, margin=0)
        self._on_connect: Callable[[str, Address, bool], object] | None = on_connect
        self._on_return = on_return
        self._written = ""  # the last query that was sent

    def draw(self, address: Address, is_step: bool = False) -> None:
        """Write the address. A step gets an entry of its own in the history."""
        if is_step or address.query != self._written:
            self._written = address.query
            self._send_msg({"page": address.page, "query": address.query, "is_step": is_step})

    def _handle_msg(self, data: Any) -> None:
        address = Address.read(str(data["query"]))
        if "work" not in data:
            self._on_return(address)
        elif on_connect := self._on_connect:
            self._on_connect = None
            on_connect(str(data["work"]), address, bool(data["is_link"]))
