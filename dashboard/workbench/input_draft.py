"""This module holds the changes to an analysis's inputs that a visitor has not loaded yet."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ...analyses.core.analysis import Analysis
from ...analyses.core.changes import adopt_settings, replace_inputs
from ...analyses.core.settings import FilesInput, TrackInput
from ...data.errors import InputError
from ...data.tracks.sheet import Track, TrackSource, guess_track, is_track
from ..server.file_access import FileAccess

LABELS = ("mark", "sample", "condition")
Row = dict[str, str]  # a track's `file`, and its `LABELS`


class RefusedSheet(NamedTuple):
    """A RefusedSheet holds a sample sheet as it was typed, and why it cannot be used."""

    rows: list[Row]
    fault: str


class InputDraft:
    """An InputDraft tries inputs on `trial`, a copy of the analysis, until they are adopted.

    The workspace holds it, so leaving the page loses nothing.
    """

    def __init__(
        self, analysis: Analysis, file_access: FileAccess, on_change: Callable[[], object]
    ) -> None:
        self._analysis = analysis
        self._file_access = file_access
        self._on_change = on_change
        self._start = analysis.settings
        self.trial = analysis.copy()
        self.refused: dict[str, RefusedSheet] = {}  # by the input's name
        self.trial.param.watch(lambda *_events: on_change(), list(analysis.declared))

    @property
    def changes(self) -> dict[str, Any]:
        """Return the settings that the visitor has changed on the trial copy."""
        return {name: v for name, v in self.trial.settings.items() if v != self._start[name]}

    @property
    def is_pending(self) -> bool:
        """Tell whether there is something to load. A draft that was only emptied has nothing."""
        return bool(self.refused or (self.changes and self.trial.inputs))

    def catch_up(self) -> None:
        """Take over whatever has changed in the analysis meanwhile, below the visitor's changes."""
        changes = self.changes if self.is_pending else {}
        self._start = self._analysis.settings
        self.trial.update(**self._start | changes)

    def discard(self) -> None:
        self.refused.clear()
        self._start = self.trial.settings
        self.catch_up()
        self._on_change()

    def start_empty(self) -> None:
        self.refused.clear()
        self.trial.update(**type(self.trial)().settings)

    def adopt(self, checked: Analysis) -> None:
        """Give the analysis the settings of this copy of the trial. Later changes stay a draft."""
        adopt_settings(self._analysis, checked)
        self._start = checked.settings
        self.catch_up()

    def give(self, name: str, value: Any) -> None:
        """Set an input, and unset those that it stands in for. A refused value changes nothing."""
        source = self.trial.declared[name].to_source(value, finder=self._file_access)
        self.refused.pop(name, None)
        replace_inputs(self.trial, **{name: source})
        self._on_change()

    def give_files(self, name: str, paths: list[Path]) -> list[str]:
        """Give files to an input. One that takes many keeps those that it has.

        An upload takes the place of a file of its name. The names of such files are returned.
        """
        declared = self.trial.declared[name]
        if isinstance(declared, FilesInput):
            source = self.trial.setting(name)
            earlier = source.files if source else []
            files, replaced = self._with_files(earlier, paths)
            self.give(name, files)
        elif isinstance(declared, TrackInput) and all(map(is_track, paths)):
            rows, is_guessed = self.sheet(name)
            files, replaced = self._with_files([Path(row["file"]) for row in rows], paths)
            rows += [_row(guess_track(path)) for path in files[len(rows) :]]
            rows = [row | {"file": str(path)} for row, path in zip(rows, files, strict=True)]
            self.give_sheet(name, rows, is_guessed)
        else:  # a sheet finds the tracks that came with it
            self.give(name, next(path for path in paths if not is_track(path) or len(paths) == 1))
            replaced = []
        return replaced

    def _with_files(self, earlier: list[Path], paths: list[Path]) -> tuple[list[Path], list[str]]:
        """Return the earlier files followed by the new ones, and the names that were replaced."""
        files, replaced = list(earlier), []
        for path in paths:
            names = [file.name for file in files]
            if path in files:
                continue
            if path in self._file_access.uploads and names.count(path.name) == 1:
                files[names.index(path.name)] = path
                replaced.append(path.name)
            else:
                files.append(path)
        return files, replaced

    def sheet(self, name: str) -> tuple[list[Row], bool]:
        """Return an input's tracks as they were typed, and whether every label is a guess."""
        if name in self.refused:
            return list(self.refused[name].rows), False
        source: TrackSource | None = self.trial.setting(name)
        if source is None:
            return [], True
        return list(map(_row, source.tracks)), source.is_guessed

    def give_sheet(self, name: str, rows: list[Row], is_guessed: bool = False) -> None:
        """Set an input to these tracks. A sheet with a fault is kept, to be corrected.

        Guesses are given as bare paths, so that an analysis knows them for guesses.
        """
        try:
            if not rows:
                self.give(name, None)
            elif is_guessed:
                self.give(name, [row["file"] for row in rows])
            else:
                self.give(name, {column: [row[column] for row in rows] for column in rows[0]})
        except InputError as error:
            self.refused[name] = RefusedSheet(rows, str(error))
            self._on_change()

    def leave_out(self, name: str, is_unwanted: Callable[[Path], bool]) -> None:
        """Unset an input. One that has many files loses only the unwanted ones."""
        source = self.trial.setting(name)
        if isinstance(self.trial.declared[name], TrackInput):
            rows, is_guessed = self.sheet(name)
            wanted = [row for row in rows if not is_unwanted(Path(row["file"]))]
            self.give_sheet(name, wanted, is_guessed)
        elif isinstance(source, TrackSource):
            self.give(name, [path for path in source.files if not is_unwanted(path)] or None)
        else:
            self.give(name, None)


def check_inputs(analysis: Analysis) -> list[str]:
    """Return the report of `regulens check`, whatever is wrong with a pinned rule.

    The page shows that beside the rule, so it must not keep any input from being changed.
    """
    try:
        return analysis.check()
    except InputError:
        if "hypotheses" not in analysis.declared or not analysis.setting("hypotheses"):
            raise
    unpinned = analysis.copy()
    unpinned.update(hypotheses=())
    return unpinned.check()


def _row(track: Track) -> Row:
    return {"file": str(track.source.path)} | {name: getattr(track, name) for name in LABELS}
