"""These functions say how a `ResultTable` writes its titles and its numbers."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from bokeh.models import NumberFormatter
from panel.io import JSCode

from ...analyses.numerics.stats import SMALLEST_P
from .html import is_p

_TITLES = {
    "n_both": "Both",
    "confidence": "Conf.",
    "p_value": "p",
    "q_value": "q",
    "significant": "Sig.",
}
# The browser writes p-values as `p_text` does, since a column of text would not sort.
_P_FORMAT = JSCode("""function (cell) {
  const p = cell.getValue() ?? NaN, [digits, power] = Number(p).toExponential(1).split("e-")
  let text = p >= 0.00095 ? Number(p.toPrecision(2)) : `${digits}×10<sup>−${power}</sup>`
  if (p <= 1e-300) text = "&lt; 10<sup>−300</sup>"
  return Number.isNaN(Number(p)) ? "" : `<div style="flex: 1; text-align: right">${text}</div>`
}""")
# A test that has not run leaves its cell blank.
_VERDICT_FORMAT = JSCode("""function (cell) {
  const looks = {true: ["✓ yes", "color: #009e73; font-weight: 600"], false: ["no", "opacity: 0.6"]}
  const [text, style] = looks[cell.getValue()] ?? ["", ""]
  return `<div style="flex: 1; text-align: center; ${style}">${text}</div>`
}""")


def column_title(column: str) -> str:
    if column in _TITLES:
        return _TITLES[column]
    words = column.replace("_", " ")
    return words if is_p(column) else words.capitalize()


def column_formats(
    table: pd.DataFrame, titles: Mapping[str, str], patterns: Mapping[str, Any]
) -> dict[str, Any]:
    """Return Tabulator's `formatters` and `widths` for all columns but those of text."""
    formatters = {}
    widths = {}
    for name, column in table.items():
        if not isinstance(patterns.get(str(name), ""), str):
            formatters[name] = patterns[str(name)]
            continue
        if pd.api.types.is_bool_dtype(column):
            formatters[name] = _VERDICT_FORMAT
        elif is_p(name):
            formatters[name] = _P_FORMAT
        elif pd.api.types.is_numeric_dtype(column):
            pattern = "0,0" if pd.api.types.is_integer_dtype(column) else "0,0.00"
            pattern = patterns.get(str(name), pattern)
            formatters[name] = NumberFormatter(format=pattern, nan_format="", text_align="right")
        else:
            continue
        min_width = 72 if is_p(name) else 44
        widths[name] = max(min_width, 6 * len(titles[str(name)]) + 24)  # pixels
    header_align = {name: "right" for name in formatters if is_p(name)}
    header_align |= {name: "center" for name in formatters if formatters[name] is _VERDICT_FORMAT}
    return {"formatters": formatters, "widths": widths, "header_align": header_align}


def with_ties_broken(shown: pd.DataFrame, whole: pd.DataFrame) -> pd.DataFrame:
    """Lower each p that lies at the floor by too little to see, so that it sorts by strength.

    A table with no measure of strength lists its strongest rows first.
    """
    for name in filter(is_p, shown.columns):
        is_at_floor = (shown[name] <= SMALLEST_P).to_numpy(bool, na_value=False)
        if is_at_floor.any():
            measure = next((each for each in ("log10_p", "score") if each in whole), None)
            strength = whole[measure].abs() if measure else -whole.index.to_series()
            rank = strength[is_at_floor].rank(pct=True)
            shown.loc[is_at_floor, name] = SMALLEST_P * (1 - 1e-6 * rank)
    return shown
