"""This module shows a sample sheet that can be corrected in place."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ...data.tracks.sheet import Track, TrackSource, guess_track
from ..components.result_table import ResultTable

_LABELS = ("mark", "sample", "condition")


class SheetEditor:
    """A SheetEditor is a table of tracks whose labels can be edited and whose rows can be removed.

    `on_change` is given the sheet's columns, or None when its last row goes. While every label is
    still a guess, it is given only the paths, so that an analysis knows them for guesses.
    """

    def __init__(
        self, on_change: Callable[[dict[str, list[str]] | list[str] | None], object]
    ) -> None:
        self._on_change = on_change
        self._rows: list[dict[str, str]] = []
        self._is_guessed = True
        self._table = ResultTable(
            "tracks",
            ("file", *_LABELS),
            disabled=False,
            editors={"file": None} | {name: {"type": "input"} for name in _LABELS},
            widths={"file": "40%"},
            buttons={"remove": '<span title="Remove">✕</span>'},
        )
        self._table.widget.on_edit(self._on_edit)
        self._table.widget.on_click(self._on_remove, "remove")
        self.layout = self._table.layout

    def show(self, source: TrackSource | None) -> None:
        """Show these tracks. The browser is sent each file's name, but not its path."""
        tracks = source.tracks if source else ()
        self._is_guessed = source is None or source.is_guessed
        self._rows = list(map(_row, tracks))
        table = pd.DataFrame(self._rows, columns=["file", *_LABELS], dtype="str")
        table["file"] = [track.source.short_name for track in tracks]
        self._table.show(table, "Click a cell to correct it. The condition `Input` is a control.")

    def add(self, paths: Sequence[Path]) -> None:
        """Add the files that the sheet lacks, with labels guessed from their names."""
        known = {row["file"] for row in self._rows}
        new_rows = [_row(guess_track(path)) for path in paths if str(path) not in known]
        self._send(self._rows + new_rows)

    def _on_edit(self, event: Any) -> None:
        self._rows[event.row][event.column] = str(event.value).strip()
        self._is_guessed = False
        self._send(self._rows)

    def _on_remove(self, event: Any) -> None:
        self._send([row for index, row in enumerate(self._rows) if index != event.row])

    def _send(self, rows: list[dict[str, str]]) -> None:
        if rows and self._is_guessed:
            self._on_change([row["file"] for row in rows])
        elif rows:
            self._on_change({name: [row[name] for row in rows] for name in rows[0]})
        else:
            self._on_change(None)


def _row(track: Track) -> dict[str, str]:
    return {"file": str(track.source.path)} | {name: getattr(track, name) for name in _LABELS}
