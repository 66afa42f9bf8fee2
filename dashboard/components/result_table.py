"""`ResultTable` is a table that sorts and downloads, and whose rows are known by an id."""

import math
from collections.abc import Callable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import panel as pn
from bokeh.models import NumberFormatter, ScientificFormatter

from ...data.export.text import to_tsv
from ...data.export.workbook import to_xlsx
from .downloads import Downloads
from .html import Html, hint, is_p

_TITLES = {
    "n_both": "Both",
    "confidence": "Conf.",
    "p_value": "p",
    "q_value": "q",
    "significant": "Sig.",
}
_SCRIPT = (Path(__file__).parent / "table.js").read_text(encoding="utf-8")
_STYLE = (Path(__file__).parent / "table.css").read_text(encoding="utf-8")


class TableNote(Html):
    """Shows the line below a table, and brings the table's script to the browser."""

    _esm = f"{_SCRIPT}{Html._esm}"


class ResultTable:
    """Shows some `columns` of a table, the first of which is the id. A download has them all.

    A click on a row calls `on_pick` with its id. `extras` are put beside the download buttons.
    `formats` are Numbro's patterns for some columns. With `shrinks`, few rows take little room.
    """

    def __init__(
        self,
        name: str,
        columns: Sequence[str],
        on_pick: Callable[[Any], object] | None = None,
        rows: int = 8,
        titles: Mapping[str, str] | None = None,
        *,
        widths: Mapping[str, str] | None = None,
        formats: Mapping[str, str] | None = None,
        extras: Sequence[Any] = (),
        shrinks: bool = False,
        **options: Any,
    ) -> None:
        self._columns = list(columns)
        self._on_pick = on_pick
        self._widths = dict(widths or {})
        self._formats = dict(formats or {})
        self._shrinks = shrinks
        self._table: pd.DataFrame | None = None
        self._marked_id: Any = None
        titles = {column: _title(column) for column in columns} | dict(titles or {})
        options.setdefault("disabled", True)
        self.widget: Any = pn.widgets.Tabulator(
            pd.DataFrame(),
            # Panel 1.12 and Tabulator 6.7.1 escape markup in cells, but not in titles.
            titles={column: escape(title) for column, title in titles.items()},
            show_index=False,
            pagination="remote",
            page_size=rows,
            layout="fit_columns",
            selectable=1 if on_pick else False,
            sizing_mode="stretch_width",
            height=_height(rows, has_pages=True),
            row_height=26,
            margin=0,
            stylesheets=[_STYLE],
            configuration={"columnDefaults": {"tooltip": False, "minWidth": 30}},
            **options,
        )
        self.widget.on_click(self._clicked)
        self._note = TableNote(align="center")
        self._download = Downloads(
            {
                "TSV": (f"{name}.tsv", lambda: to_tsv(self._whole_table())),
                "xlsx": (f"{name}.xlsx", lambda: to_xlsx(self._whole_table())),
            },
            disabled=True,
        )
        footer = pn.Row(self._note, *extras, self._download, sizing_mode="stretch_width")
        self.layout = pn.Column(self.widget, footer, sizing_mode="stretch_width")

    def show(self, table: pd.DataFrame, note: str = "", **derived: Any) -> None:
        """Show a table and a note below it, and keep the open page and the marked row.

        `derived` are columns that follow from the table's own. They are shown, but not downloaded.
        """
        self._note.html = hint(note)
        self._download.disabled = False
        if self._table is not None and table.equals(self._table):
            return
        shown = table.assign(**derived).loc[:, self._columns].reset_index(drop=True)
        has_new_types = self._table is None or not self.widget.value.dtypes.equals(shown.dtypes)
        self._table = table
        formats = {}
        if has_new_types:
            formats = _column_formats(shown, self.widget.titles, self._formats)
            formats["widths"] |= self._widths
        if self._shrinks:
            rows = min(len(shown), self.widget.page_size)
            formats["height"] = _height(rows, has_pages=len(shown) > rows)
        last_page = max(math.ceil(len(shown) / self.widget.page_size), 1)
        page = min(self.widget.page, last_page)
        self.widget.param.update(value=shown, page=page, selection=[], **formats)
        self.mark(self._marked_id)

    def outdate(self) -> None:
        """Empty the table until it is shown again, so that old figures do not pass as current."""
        if self._table is not None:
            self.show(self._table.iloc[:0])
        self._note.html = hint("Not computed yet.")
        self._download.disabled = True

    def mark(self, id_: Any) -> None:
        """Select the row with this id, both now and in the tables that are shown later."""
        self._marked_id = id_
        if self._table is not None:
            rows = np.flatnonzero(self._table[self._columns[0]] == id_)
            self.widget.selection = [int(rows[0])] if len(rows) else []

    def id_at(self, row: int) -> Any:
        return self._whole_table()[self._columns[0]].iloc[row]

    def _clicked(self, event: Any) -> None:
        is_editable = self.widget.editors.get(event.column) is not None
        if self._on_pick and event.column in self._columns and not is_editable:
            self._on_pick(self.id_at(event.row))

    def _whole_table(self) -> pd.DataFrame:
        return pd.DataFrame() if self._table is None else self._table


def _height(rows: int, has_pages: bool) -> int:
    """Return the pixels that these rows take, with the header and any buttons for the pages."""
    return 27 * rows + (60 if has_pages else 32)


def _title(column: str) -> str:
    if column in _TITLES:
        return _TITLES[column]
    words = column.replace("_", " ")
    return words if is_p(column) else words.capitalize()


def _column_formats(
    table: pd.DataFrame, titles: Mapping[str, str], patterns: Mapping[str, str]
) -> dict[str, Any]:
    """Return Tabulator's `formatters` and `widths` for all columns but those of text."""
    formatters = {}
    widths = {}
    for name, column in table.items():
        if pd.api.types.is_bool_dtype(column):
            formatters[name] = {"type": "tickCross", "crossElement": False}
        elif is_p(name):
            formatters[name] = ScientificFormatter(
                precision=1, power_limit_low=-1, nan_format="", text_align="right"
            )
        elif pd.api.types.is_numeric_dtype(column):
            pattern = "0,0" if pd.api.types.is_integer_dtype(column) else "0,0.00"
            pattern = patterns.get(str(name), pattern)
            formatters[name] = NumberFormatter(format=pattern, nan_format="", text_align="right")
        else:
            continue
        min_width = 62 if is_p(name) else 44
        widths[name] = max(min_width, 6 * len(titles[str(name)]) + 24)  # pixels
    return {"formatters": formatters, "widths": widths}
