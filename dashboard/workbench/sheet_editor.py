"""A sample sheet that can be corrected in place."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ...data.tracks.sheet import Track, guess_track
from ..components.result_table import ResultTable

_LABELS = ("mark", "sample", "condition")


class SheetEditor:
    """`on_change` is given the sheet's columns, or None when its last row goes."""

    def __init__(self, on_change: Callable[[dict[str, list[str]] | None], object]) -> None:
        self._on_change = on_change
        self._rows: list[dict[str, str]] = []
        self._table = ResultTable(
            "tracks",
            ("file", *_LABELS),
            disabled=False,
            editors={"file": None} | {name: {"type": "input"} for name in _LABELS},
            widths={"file": "40%"},
            buttons={"remove": '<span title="Remove">✕</span>'},
        )
        self._table.widget.on_edit(self._edited)
        self._table.widget.on_click(self._removed, "remove")
        self.layout = self._table.layout

    def show(self, tracks: Sequence[Track]) -> None:
        self._rows = list(map(_row, tracks))
        table = pd.DataFrame(self._rows, columns=["file", *_LABELS], dtype="str")
        table["file"] = [track.source.short_name for track in tracks]
        self._table.show(table, "Click a cell to correct it. The condition `Input` is a control.")

    def add(self, paths: Sequence[Path]) -> None:
        known = {row["file"] for row in self._rows}
        self._send(self._rows + [_row(guess_track(p)) for p in paths if str(p) not in known])

    def _edited(self, event: Any) -> None:
        self._rows[event.row][event.column] = str(event.value).strip()
        self._send(self._rows)

    def _removed(self, event: Any) -> None:
        self._send([row for at, row in enumerate(self._rows) if at != event.row])

    def _send(self, rows: list[dict[str, str]]) -> None:
        self._on_change({name: [row[name] for row in rows] for name in rows[0]} if rows else None)


def _row(track: Track) -> dict[str, str]:
    return {"file": str(track.source.path)} | {name: getattr(track, name) for name in _LABELS}
