"""These functions write the first rows of a result as markup, for a report."""

from collections.abc import Mapping
from html import escape
from typing import Any

import pandas as pd

from .html import is_p, p_text, prose, table, with_floored_q

TOP_ROWS = 10


def leading_table(
    heading: str,
    rows: pd.DataFrame,
    titles: Mapping[str, str],
    meanings: Mapping[str, str],
    patterns: Mapping[str, str],
) -> str:
    """Return the first rows in the words of their page, above what each column means.

    The columns are those in `titles` that are not blank. `patterns` are Python's formats for some.
    """
    if rows.empty:
        return ""
    if len(rows) > TOP_ROWS:
        heading += f" (the first {TOP_ROWS} of {len(rows):,})"
    first = with_floored_q(rows[:TOP_ROWS])
    columns = [name for name in titles if first[name].notna().any()]
    cells = [
        [
            cell_text(value, name, patterns.get(name, ""))
            for value, name in zip(row, columns, strict=True)
        ]
        for row in first[columns].to_numpy(object)
    ]
    header = [escape(titles[name]) for name in columns]
    key = "".join(
        f"<span><b>{escape(titles[name])}.</b> {prose(meanings[name])}</span>" for name in columns
    )
    return (
        f'<h3>{escape(heading)}</h3><div class="wide">{table(header, cells)}</div>'
        f'<p class="muted key">{key}</p>'
    )


def cell_text(value: Any, column: str, pattern: str = "") -> str:
    """Write a table's value as HTML, in the form that suits its type and its column."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if pd.isna(value):
        return "–"
    if isinstance(value, float):
        return p_text(value) if is_p(column) else format(value, pattern or ",.3f")
    return f"{value:,}" if isinstance(value, int) else escape(str(value))
