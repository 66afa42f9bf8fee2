"""These functions write small pieces of markup, and escape whatever came from a user."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
import param
from panel.custom import JSComponent

from ...analyses.numerics.stats import SMALLEST_P

STYLE = (Path(__file__).parent / "style.css").read_text(encoding="utf-8")
_BEYOND_CORRECTION = math.log10(SMALLEST_P) - 12  # no family of tests lifts this log p to the floor


class Html(JSComponent):
    """Shows markup, and calls `on_action` with the name of any `action` in it that is clicked."""

    html = param.String("")

    _stylesheets = [STYLE]  # noqa: RUF012
    _esm = (Path(__file__).parent / "html.js").read_text(encoding="utf-8")

    def __init__(self, on_action: Callable[[str], object] | None = None, **options: Any) -> None:
        options.setdefault("margin", 0)
        if "width" not in options:
            options.setdefault("sizing_mode", "stretch_width")
        super().__init__(**options)
        self._on_action = on_action

    def _handle_msg(self, data: Any) -> None:
        if self._on_action:
            self._on_action(str(data))

    def write(self, html: str) -> None:
        self.html = html


def card_title(text: str, help_text: str = "") -> str:
    """Return the title of a card that holds no plot, in the type of a plot's title."""
    mark = help_mark(help_text) if help_text else ""
    return f'<div class="card-title">{escape(text)}{mark}</div>'


def heading(text: str) -> Html:
    return Html(html=f"<h3>{escape(text)}</h3>")


def study_title(title: str, is_simulated: bool) -> str:
    tag = '<span class="tag simulated">Simulated data</span>' if is_simulated else ""
    return f'<div class="study">{escape(title)} {tag}</div>'


def action(
    label: str, name: str = "", kind: str = "", disabled: bool = False, tip: str = ""
) -> str:
    """Return a button for an `Html`. Its name is its label unless one is given."""
    attributes = f'data-action="{escape(name or label)}" class="{kind}"'
    if tip:
        attributes += f' title="{escape(tip)}"'
    if disabled:
        attributes += " disabled"
    return f"<button {attributes}>{escape(label)}</button>"


def prose(text: str) -> str:
    """Escape a text, and set what stands between backticks as `code`."""
    return re.sub("`(.+?)`", r"<code>\1</code>", escape(text))


def hint(text: str) -> str:
    return f'<p class="muted">{prose(text)}</p>'


def help_mark(text: str) -> str:
    """Return a small question mark that shows this text under the mouse, or with the focus."""
    return f'<span class="help" tabindex="0">?<span role="tooltip">{prose(text)}</span></span>'


def tipped(text: str, tip: str) -> str:
    """Return a text, such as a column's title in `table`, that shows a tip under the mouse."""
    return f'<span title="{escape(tip.replace("`", ""))}">{escape(text)}</span>'


def empty_view(text: str) -> str:
    """Return the message that stands in for a view with nothing to show."""
    return f'<div class="empty"><p>{prose(text)}</p></div>'


def fault(text: str) -> str:
    return f'<div class="fault" role="alert">{escape(text)}</div>'


def is_p(column: object) -> bool:
    """Tell whether a column of this name holds p-values or q-values."""
    return str(column).startswith(("p_", "q_"))


def p_text(p: float) -> str:
    """Return a p-value as markup with two digits, and as a power of ten if it is below 0.001."""
    if math.isnan(p):
        return "–"
    if p <= SMALLEST_P:
        return "&lt; 10<sup>−300</sup>"
    if p >= 0.00095:  # it rounds to 0.001
        return f"{p:.2g}"
    digits, exponent = f"{p:.1e}".split("e")
    return f"{digits}×10<sup>−{-int(exponent)}</sup>"


def with_floored_q(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows to show, in which a q lies at the floor if its p does.

    Such a q was corrected from the floor and not from the true p, so its digits mean nothing.
    """
    floored = {}
    for name in map(str, rows.columns):
        p_name = f"p_{name.removeprefix('q_')}"
        if name.startswith("q_") and p_name in rows:
            is_at_floor = rows[p_name] <= SMALLEST_P
            if name == "q_value" and "log10_p" in rows:
                is_at_floor = rows["log10_p"] < _BEYOND_CORRECTION
            if is_at_floor.any():
                floored[name] = rows[name].mask(is_at_floor, SMALLEST_P)
    return rows.assign(**floored) if floored else rows


def number_text(value: float, digits: int = 2) -> str:
    return "–" if math.isnan(value) else f"{value:,.{digits}f}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]], kind: str = "") -> str:
    """Return a table whose cells are given as markup. The first of each row is its name."""
    head = "".join(f"<th>{cell}</th>" for cell in header)
    body = ""
    for name, *values in rows:
        cells = "".join(f"<td>{value}</td>" for value in values)
        body += f"<tr><th>{name}</th>{cells}</tr>"
    return f'<table class="{kind}"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'


def tag(is_significant: bool) -> str:
    if is_significant:
        return '<span class="tag good">significant</span>'
    return '<span class="tag">not significant</span>'
