"""Notices say what the workbench did on a visitor's behalf, and offer a way back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape

from ...data.errors import InputError
from ..components.html import Html, action


@dataclass(frozen=True)
class Offer:
    """An Offer is a notice with a button. `accept` changes the work, and may return notices."""

    text: str
    label: str
    accept: Callable[[], "Sequence[Notice] | None"]


type Notice = str | Offer


def undoable(text: str, undo: Callable[[], object]) -> Offer:
    def accept() -> None:
        undo()

    return Offer(text, "Undo", accept)


class Notices:
    """Notices shows some texts until OK. `on_accepted` is given those that an offer leads to."""

    def __init__(self, on_accepted: Callable[[Sequence[Notice]], object]) -> None:
        self._on_accepted = on_accepted
        self._offers: dict[str, Offer] = {}
        self.layout = Html(self._on_click, margin=(0, 14))

    def show(self, notices: Sequence[Notice]) -> None:
        self._offers = {each.label: each for each in notices if isinstance(each, Offer)}
        lines = [
            f"{escape(each.text)} {action(each.label)}" if isinstance(each, Offer) else escape(each)
            for each in notices
        ]
        html = f'<div class="advice">{"<br>".join(lines)} {action("OK")}</div>'
        self.layout.write(html if notices else "")

    def _on_click(self, label: str) -> None:
        offer = self._offers.get(label)
        if label == "OK":
            self.show([])
        elif offer:  # or else it was clicked twice
            try:
                self._on_accepted(offer.accept() or [])
            except InputError as error:
                self.show([str(error)])
