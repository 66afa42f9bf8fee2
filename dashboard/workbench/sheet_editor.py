"""This module shows a sample sheet that can be corrected in place."""

from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
import param
from panel.custom import JSComponent

from ...data.export.text import to_tsv
from ..components.html import STYLE
from .input_draft import LABELS, Row

_STYLE = (Path(__file__).parent / "workbench.css").read_text(encoding="utf-8")


class SheetEditor(JSComponent):
    """A SheetEditor is a table of tracks whose labels can be edited and whose rows can be removed.

    `on_change` is given all the rows, and whether a label was edited.
    """

    tracks = param.List(doc="The rows, each with an `id` and with its file's name but no path.")

    _stylesheets = [STYLE, _STYLE]  # noqa: RUF012
    _esm = (Path(__file__).parent / "sheet_editor.js").read_text(encoding="utf-8")

    def __init__(self, on_change: Callable[[list[Row], bool], object]) -> None:
        super().__init__(sizing_mode="stretch_width", margin=(4, 0))
        self._on_change = on_change
        self._rows: dict[int, Row] = {}
        self._ids = count()

    def draw(self, rows: list[Row]) -> None:
        """Show these rows. Those on top that keep their labels keep their fields in the browser."""
        ids = []
        for (row_id, earlier), row in zip(self._rows.items(), rows, strict=False):
            is_same_file = Path(earlier["file"]).name == Path(row["file"]).name
            # A blank cell stays as it was typed, though the track has a default there.
            if not is_same_file or any(earlier[name] not in ("", row[name]) for name in LABELS):
                break
            ids.append(row_id)
        ids += [next(self._ids) for _ in rows[len(ids) :]]
        self._rows = dict(zip(ids, rows, strict=True))
        self.tracks = [
            row | {"id": row_id, "file": Path(row["file"]).name}
            for row_id, row in self._rows.items()
        ]

    def text(self) -> str:
        """Return the sheet as TSV, for a folder that holds its files."""
        return to_tsv(pd.DataFrame(self.tracks, columns=["file", *LABELS], dtype="str"))

    def _handle_msg(self, data: Any) -> None:
        row_id, label = data["id"], data.get("label")
        if row_id not in self._rows:
            return  # it is removed already
        if label in LABELS:
            self._rows[row_id] = self._rows[row_id] | {label: str(data["text"]).strip()}
        else:
            del self._rows[row_id]
        self._on_change(list(self._rows.values()), label in LABELS)
