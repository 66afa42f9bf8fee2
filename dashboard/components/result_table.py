"""`ResultTable` sorts, searches and downloads a table whose rows are known by an id."""

import math
from collections.abc import Callable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import panel as pn
import param
from panel.custom import JSComponent

from ...data.errors import counted
from ...data.export.text import to_tsv
from ...data.export.workbook import to_xlsx
from .downloads import Downloads
from .html import STYLE, Html, hint, prose, with_floored_q
from .table_formats import column_formats, column_title, with_ties_broken

MARKUP = {"type": "html"}  # the format of a column of our own markup, which is not searched
_SCRIPT = (Path(__file__).parent / "table.js").read_text(encoding="utf-8")
_STYLE = (Path(__file__).parent / "table.css").read_text(encoding="utf-8")


class TableNote(Html):
    """Shows the line below a table, brings the table's script, and passes on its clicks."""

    _esm = f"{_SCRIPT}{Html._esm}"


class SearchBox(JSComponent):
    """A search box whose `text` only the browser changes, so that no key can be lost."""

    text = param.String("")

    _stylesheets = [STYLE]  # noqa: RUF012
    _esm = """
    export function render({model}) {
      const box = document.createElement("input")
      Object.assign(box, {type: "search", placeholder: "Search", value: model.text})
      box.addEventListener("input", () => model.text = box.value)
      return box
    }
    """


class Rows(NamedTuple):
    """Rows is the record that a `ResultTable` draws."""

    table: pd.DataFrame
    note: str = ""
    marked: Any = None  # an id; None keeps the one that is marked
    hidden_columns: Sequence[str] = ()
    derived: Mapping[str, Any] | None = None  # columns that are shown, but not downloaded
    is_listed: np.ndarray | None = None  # by row; only a search finds the others


class ResultTable:
    """Shows some `columns` of a table, the first of which is the id.

    A download has all columns, of the rows that the search finds, in the order on screen.
    A click on a row calls `on_pick` with its id. `extras` are put beside the download buttons.
    `formats` are Numbro's patterns for some columns. With `shrinks`, few rows take little room.
    `tips` says what each column means. A format that is no text is passed on to Tabulator.
    """

    def __init__(
        self,
        name: str,
        columns: Sequence[str],
        on_pick: Callable[[Any], object] | None = None,
        rows: int = 8,
        titles: Mapping[str, str] | None = None,
        *,
        widths: Mapping[str, str | int] | None = None,
        formats: Mapping[str, Any] | None = None,
        tips: Mapping[str, str] | None = None,
        extras: Sequence[Any] = (),
        shrinks: bool = False,
        row_height: int = 27,
        **options: Any,
    ) -> None:
        self._columns = list(columns)
        self._on_pick = on_pick
        self._widths = dict(widths or {})
        self._formats = dict(formats or {})
        self._shrinks = shrinks
        self._row_height = row_height
        self._has_extras = bool(extras)
        self._rows: Rows | None = None
        self._marked_id: Any = None
        titles = {column: column_title(column) for column in columns} | dict(titles or {})
        options.setdefault("disabled", True)
        self.widget: Any = pn.widgets.Tabulator(
            pd.DataFrame(),
            # Panel 1.12 and Tabulator 6.7.1 escape markup in cells, but not in titles.
            titles={column: escape(titles[column]) for column in columns},
            header_tooltips={
                column: prose(tips[column]) for column in columns if tips and column in tips
            },
            tags=self._columns[:1],
            show_index=False,
            pagination="remote",
            page_size=rows,
            layout="fit_columns",
            selectable=1 if on_pick else False,
            sizing_mode="stretch_width",
            height=_height(rows * row_height, has_pages=True),
            margin=0,
            stylesheets=[_STYLE, f":host {{ --pmui-row-height: {row_height}px; }}"],
            configuration={
                "columnDefaults": {"tooltip": False, "minWidth": 30},
                # Without these two, the browser lays the page out again for each row.
                "renderVertical": "basic",
                "rowHeight": row_height - 1,  # less its border
            },
            **options,
        )
        self._search = SearchBox(width=96, margin=(2, 6, 2, 0), align="center")
        self._search.param.watch(self._searched, "text")
        self.widget.param.watch(lambda _: self._draw_note(), "sorters")
        self._note = TableNote(
            self._clicked, tags=["note"], align="center", styles={"flex": "1 1 0", "min-width": "0"}
        )
        self._download = Downloads(
            {
                "TSV": (f"{name}.tsv", lambda: to_tsv(self.as_on_screen())),
                "xlsx": (f"{name}.xlsx", lambda: to_xlsx(self.as_on_screen())),
            },
            disabled=True,
        )
        self._remark = Html(css_classes=["table-remark"])
        parts = (self._search, self._note, *extras, self._download)
        footer = pn.Row(*parts, sizing_mode="stretch_width")
        self.layout = pn.Column(self.widget, footer, self._remark, sizing_mode="stretch_width")

    def draw(self, rows: Rows | None) -> None:
        """Show a table, and keep the open page, the search and the order. None outdates it."""
        if rows is None:
            self.outdate()
            return
        old, self._rows = self._rows, rows
        self._download.disabled = False
        self.widget.hidden_columns = list(rows.hidden_columns)
        is_newly_marked = rows.marked not in (None, self._marked_id)
        if rows.marked is not None:
            self._marked_id = rows.marked
        if old is None or not _are_same_rows(old, rows):
            self._fill(rows, self.widget.page)
        self.mark(self._marked_id)
        if is_newly_marked:
            self.reveal()
        self._draw_note()

    def show(self, table: pd.DataFrame, note: str = "") -> None:
        """Show a whole table, with a note below it."""
        self.draw(Rows(table, note))

    def outdate(self) -> None:
        """Empty the table until it is shown again, so that old figures do not pass as current."""
        note = "Not computed yet."
        if self._rows is None:
            self._note.write(hint(note))
        else:
            empty = self._rows.table.assign(**self._rows.derived or {}).iloc[:0]
            self.draw(Rows(empty, note, hidden_columns=self._rows.hidden_columns))
        self._download.disabled = True

    def mark(self, id_: Any) -> None:
        """Select the row with this id, both now and in the tables that are shown later."""
        self._marked_id = id_
        if self._rows is not None:
            is_marked = (self._ids() == id_).to_numpy(bool, na_value=False)[self.widget.value.index]
            self.widget.selection = np.flatnonzero(is_marked)[:1].tolist()

    def reveal(self) -> None:
        """Turn to the page that has the marked row."""
        if self.widget.selection:
            label = self.widget.value.index[self.widget.selection[0]]
            place = self.widget.current_view.index.get_loc(label)
            self.widget.page = place // self.widget.page_size + 1

    def id_at(self, row: int) -> Any:
        return self._ids().iloc[self.widget.value.index[row]]

    def _ids(self) -> Any:
        """Return the first of the shown columns, which may be a derived one."""
        assert self._rows is not None
        name = self._columns[0]
        if name in self._rows.table:
            return self._rows.table[name]
        return (self._rows.derived or {})[name]

    def as_on_screen(self) -> pd.DataFrame:
        """Return all columns of the rows that are listed, on every page, in their order."""
        if self._rows is None:
            return pd.DataFrame()
        return self._rows.table.iloc[self.widget.current_view.index]

    def _fill(self, rows: Rows, page: int) -> None:
        """Give the widget the rows that the search finds, indexed by their places in the table."""
        whole = with_floored_q(rows.table.assign(**rows.derived or {}).reset_index(drop=True))
        shown = with_ties_broken(whole.loc[:, self._columns], whole)
        if self._search.text.strip():
            markup = [name for name, kind in self._formats.items() if kind is MARKUP]
            shown = shown.loc[_matches(whole.drop(columns=markup), self._search.text)]
        elif rows.is_listed is not None:
            shown = shown.loc[rows.is_listed]
        formats = {}
        if not self.widget.value.dtypes.equals(shown.dtypes):
            formats = column_formats(shown, self.widget.titles, self._formats)
            formats["widths"] |= self._widths
        if self._shrinks:  # by the whole table, so that the search box does not move
            n_rows = min(len(whole), self.widget.page_size)
            formats["height"] = _height(n_rows * self._row_height, has_pages=len(whole) > n_rows)
        last_page = max(math.ceil(len(shown) / self.widget.page_size), 1)
        self.widget.param.update(value=shown, page=min(page, last_page), selection=[], **formats)

    def _searched(self, _event: object) -> None:
        if self._rows is not None:
            self._fill(self._rows, page=1)
            self.mark(self._marked_id)
            self._draw_note()

    def _draw_note(self) -> None:
        """Write the table's note, and what a search or an order means for its downloads."""
        if self._rows is None:
            return
        is_searched = bool(self._search.text.strip())
        remarks = []
        if is_searched:
            total = counted(len(self._rows.table), "row")
            remarks.append(f"The search finds {len(self.widget.value):,} of {total}.")
        if self._has_extras and (is_searched or self.widget.sorters):
            remarks.append("Only TSV and xlsx follow the search and the order.")
        self._note.write(hint(self._rows.note))
        self._remark.write(hint(" ".join(remarks)) if remarks else "")

    def _clicked(self, id_text: str) -> None:
        """Pass on the id of the row that was clicked, unless that row is gone by now."""
        if self._on_pick and self._rows is not None:
            ids = self._ids()
            for id_ in ids[ids.astype(str) == id_text].iloc[:1]:
                self._on_pick(id_)


def _are_same_rows(old: Rows, new: Rows) -> bool:
    return new.table.equals(old.table) and np.array_equal(old.is_listed, new.is_listed)  # type: ignore[arg-type]


def _matches(table: pd.DataFrame, search: str) -> np.ndarray:
    """Mark the rows that have each word of a search in some column of text, in any case."""
    texts = table.select_dtypes(["str", "object", "category"]).astype("str")
    is_match = np.ones(len(table), dtype=bool)
    for word in search.split():
        has_word = np.zeros(len(table), dtype=bool)
        for _, column in texts.items():
            has_word |= column.str.contains(word, case=False, regex=False).to_numpy(bool)
        is_match &= has_word
    return is_match


def _height(of_rows: int, has_pages: bool) -> int:
    """Add to the pixels of the rows those of the header, and of any buttons for the pages."""
    return of_rows + (60 if has_pages else 32)
