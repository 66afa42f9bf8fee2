"""Small pieces of markup. Whatever came from a user is escaped on its way in."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any

import param
from panel.custom import JSComponent

from ...analyses.numerics.stats import SMALLEST_P

STYLE = (Path(__file__).parent / "style.css").read_text(encoding="utf-8")


class Html(JSComponent):
    """Unlike Panel's HTML pane, a change does not make Bokeh lay the whole page out again.

    A click on an `action` in it calls `on_action` with that action's name.
    """

    html = param.String("")

    _stylesheets = [STYLE]  # noqa: RUF012
    _esm = (Path(__file__).parent / "html.js").read_text(encoding="utf-8")

    def __init__(self, on_action: Callable[[str], object] | None = None, **options: Any) -> None:
        stretch = {} if {"width", "sizing_mode"} & {*options} else {"sizing_mode": "stretch_width"}
        super().__init__(**{"margin": 0} | stretch | options)
        self._on_action = on_action

    def _handle_msg(self, data: Any) -> None:
        if self._on_action:
            self._on_action(str(data))

    def write(self, html: str) -> None:
        self.html = html


def heading(text: str) -> Html:
    return Html(html=f"<h3>{escape(text)}</h3>")


def study_title(title: str, is_simulated: bool) -> str:
    tag = '<span class="tag simulated">Simulated data</span>' * is_simulated
    return f'<div class="study">{escape(title)} {tag}</div>'


def action(label: str, name: str = "", kind: str = "", disabled: bool = False) -> str:
    """A button in an `Html`. Its name is its label unless it is given."""
    attributes = f'data-action="{escape(name or label)}" class="{kind}"' + " disabled" * disabled
    return f"<button {attributes}>{escape(label)}</button>"


def prose(text: str) -> str:
    """With `code` between backticks."""
    return re.sub("`(.+?)`", r"<code>\1</code>", escape(text))


def hint(text: str) -> str:
    return f'<p class="muted">{prose(text)}</p>'


def fault(text: str) -> str:
    return f'<div class="fault" role="alert">{escape(text)}</div>'


def is_p(column: object) -> bool:
    """Whether a column of this name holds p-values or q-values."""
    return str(column)[:2] in ("p_", "q_")


def p_text(p: float) -> str:
    if math.isnan(p):
        return "–"
    if p <= SMALLEST_P:
        return "&lt; 10<sup>−300</sup>"
    if p >= 0.00095:
        return f"{p:.2g}"
    digits, exponent = f"{p:.1e}".split("e")
    return f"{digits}×10<sup>−{-int(exponent)}</sup>"


def number_text(value: float, digits: int = 2) -> str:
    return "–" if math.isnan(value) else f"{value:,.{digits}f}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]], kind: str = "") -> str:
    """The cells are markup. The first of each row is its name."""
    head = "".join(f"<th>{cell}</th>" for cell in header)
    body = "".join(
        f"<tr><th>{row[0]}</th>{''.join(f'<td>{cell}</td>' for cell in row[1:])}</tr>"
        for row in rows
    )
    return f'<table class="{kind}"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'


def tag(is_significant: bool) -> str:
    kind, words = (" good", "significant") if is_significant else ("", "not significant")
    return f'<span class="tag{kind}">{words}</span>'
