"""A lesson points at the card that it discusses."""

from pathlib import Path

import param
from panel.custom import JSComponent


class Pointer(JSComponent):
    """Shows nothing itself. It scrolls to the card named `card`, and draws a ring around it."""

    card = param.String("")
    step = param.Integer(0, doc="A new step scrolls again, even to the same card.")

    _esm = (Path(__file__).parent / "pointer.js").read_text(encoding="utf-8")
