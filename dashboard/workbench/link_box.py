"""This module shows the link that gives another visitor the open page as it is."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import param
from panel.custom import JSComponent

from ..components.html import STYLE
from .links import Address

_STYLE = (Path(__file__).parent / "workbench.css").read_text(encoding="utf-8")


class LinkBox(JSComponent):
    """A LinkBox copies a link to the clipboard, and says what the link cannot carry.

    `describe` returns the address and those things. `token` is the part of a query that admits a
    visitor, if the server asks for one.
    """

    content = param.Dict({"query": "", "asked": 0})

    _stylesheets = [STYLE, _STYLE]  # noqa: RUF012
    _esm = (Path(__file__).parent / "link_box.js").read_text(encoding="utf-8")

    def __init__(self, describe: Callable[[], tuple[Address, list[str]]], token: str) -> None:
        super().__init__(sizing_mode="stretch_width", margin=(0, 14))
        self._describe = describe
        self._token = token

    def copy(self) -> None:
        """Open the box, and have the browser copy the link."""
        self._draw(self.content["asked"] + 1)

    def refresh(self) -> None:
        """Bring the link up to date, if the box is open."""
        if self.content["query"]:
            self._draw(self.content["asked"])

    def _draw(self, asked: int) -> None:
        address, left_out = self._describe()
        text = "The link gives this page as it is."
        if left_out:
            text = f"The link cannot carry {'; '.join(left_out)}. To pass those on, use Save."
        self.content = {"query": address.query, "token": self._token, "text": text, "asked": asked}

    def _handle_msg(self, data: Any) -> None:
        self.content = {"query": "", "asked": self.content["asked"]}
