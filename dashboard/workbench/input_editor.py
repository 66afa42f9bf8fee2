"""This module explains one input, and takes it as files, words, a pasted list or a sheet."""

from collections.abc import Callable
from functools import partial
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

import panel_material_ui as mui

from ...analyses.core.corrections import corrected
from ...analyses.core.settings import SETS_OF_GENES, FilesInput, Input, TrackInput, only_file
from ...analyses.motif_rules.inputs import GenesInput
from ...data.errors import InputError, examples
from ...data.source import Source
from ...data.tables.columns import Table
from ..components.downloads import download
from ..components.fields import FIELD, Field
from ..components.html import Html, fault, hint, prose
from ..components.live import OnDemandJobs
from ..components.page import row, stack
from ..components.status import Status
from ..server.file_access import FileAccess
from ..server.upload import LIMIT, Upload
from .formats import format_of
from .input_draft import InputDraft, Row
from .input_summary import preview
from .list_paster import ListPaster
from .roles_editor import RolesEditor
from .sheet_editor import SheetEditor


class _Look(NamedTuple):
    """A _Look holds the start of an input, and its columns or why they cannot be told."""

    source: Source | None
    preview: str
    table: Table | None = None
    fault: str = ""


class InputEditor:
    """An InputEditor changes the selected input of a draft, and then calls `on_change`."""

    def __init__(
        self,
        draft: InputDraft,
        file_access: FileAccess,
        status: Status,
        on_change: Callable[[], object],
    ) -> None:
        self._draft = draft
        self._file_access = file_access
        self._status = status
        self._on_change = on_change
        self.selected = ""
        self.preview_jobs = OnDemandJobs(status)

        self._about = Html()
        self._example = stack()
        self._upload = Upload(file_access, status, self._take_files)
        self._replaced = Html()
        field_style = FIELD | {"margin": (7, 0)}
        picker = mui.AutocompleteInput(
            label="Or pick a file",
            min_characters=0,
            case_sensitive=False,
            search_strategy="includes",
            **field_style,
        )
        self._files_by_label: dict[str, Path] = {}
        self._picker = Field(picker, self._on_pick)
        words = mui.TextInput(label="Or jaspar:GROUP, or consensus words", **field_style)
        self._words = Field(words, self._take_words)
        self.sheet = SheetEditor(self._take_rows)
        self._sheet_note = Html()
        self._sheet_layout = stack(
            self.sheet, row(self._sheet_note, download("TSV", "tracks.tsv", self.sheet.text))
        )
        self._roles = RolesEditor(self._correct)
        self.paster = ListPaster(self.give)
        self._editors = stack()  # the sheet, the list, the roles or the words, where they apply
        self._preview = Html(css_classes=["preview"])
        self.layout = stack(
            self._about,
            self._example,
            self._upload,
            self._replaced,
            picker,
            self._editors,
            self._preview,
        )

    @property
    def _declared(self) -> Any:
        return self._draft.trial.declared[self.selected]

    def select(self, name: str) -> None:
        """Show an input's format and example, and the ways in which it can be given."""
        self.selected = name
        declared = self._declared
        file_format = format_of(self._draft.trial.key, name)
        example = file_format.example
        about = f"<h2>{declared.label}</h2><p>{prose(declared.doc)}</p>{hint(file_format.text)}"
        if example:
            self._about.write(f"{about}<pre>{escape(example)}</pre>")
            self._example.objects = [
                download("Example", file_format.file_name, lambda: example, align="start")
            ]
        else:
            self._about.write(about)
            self._example.objects = []
        takes_many = isinstance(declared, TrackInput | FilesInput)
        label = f"Upload {'files' if takes_many else 'a file'}, or drop here ({LIMIT})"
        self._upload.param.update(multiple=takes_many, label=label)
        self._upload.on_files = partial(self._on_upload, name)
        editors = []
        if isinstance(declared, TrackInput):
            self.sheet.draw([])
            editors.append(self._sheet_layout)
        if isinstance(declared, GenesInput):
            editors.append(self.paster.layout)
        if declared.roles:
            self._roles.hide()
            editors.append(self._roles.layout)
        if declared.not_a_path:
            editors.append(self._words.widget)
        self._editors.objects = editors
        self._replaced.write("")
        self._on_change()

    def draw(self) -> None:
        """Show the selected input as the draft has it, and start on its preview."""
        declared, source = self._declared, self._draft.trial.setting(self.selected)
        self._files_by_label = self._file_access.listing()
        self._picker.show(options=list(self._files_by_label), value=None, value_input="")
        if isinstance(declared, TrackInput):
            self.sheet.draw(self._draft.sheet(self.selected)[0])
            refused = self._draft.refused.get(self.selected)
            advice = "Correct any cell. The condition `Input` is a control."
            self._sheet_note.write(fault(refused.fault) if refused else hint(advice))
        if isinstance(declared, GenesInput):
            self.paster.show(source, takes_many=declared.takes == SETS_OF_GENES)
        self._preview.write("")
        self.preview_jobs.run(partial(_look_at, declared, source), self._draw_look)

    def _draw_look(self, look: _Look) -> None:
        self._preview.write(hint(look.fault) + look.preview if look.fault else look.preview)
        if look.table:
            self._roles.show(look.table, look.table.source.corrections)
        elif look.fault:
            self._roles.show(None, look.source.corrections if look.source else {})
        else:
            self._roles.hide()

    def give(self, value: Any) -> None:
        """Set the selected input, or show why the value is refused."""
        self._attempt(partial(self._draft.give, self.selected, value))

    def _attempt(self, change: Callable[[], object]) -> None:
        try:
            change()
        except InputError as error:
            self._status.finish(self, str(error))
        else:
            self._status.finish(self)
        self._on_change()

    def _on_upload(self, name: str, paths: list[Path]) -> None:
        if name != self.selected:  # the visitor went on while it was on its way
            self.select(name)
        self._take_files(paths)

    def _on_pick(self, label: str | None) -> None:
        if label:
            self._take_files([self._files_by_label[label]])

    def _take_files(self, paths: list[Path]) -> None:
        def change() -> None:
            replaced = self._draft.give_files(self.selected, paths)
            note = f"Replaced by the upload of the same name: {examples(replaced, 8)}."
            self._replaced.write(hint(note) if replaced else "")

        self._attempt(change)

    def _take_rows(self, rows: list[Row], is_edited: bool) -> None:
        is_guessed = self._draft.sheet(self.selected)[1] and not is_edited
        self._attempt(partial(self._draft.give_sheet, self.selected, rows, is_guessed))

    def _take_words(self, text: str) -> None:
        words = text.replace(",", " ").split()
        if len(words) == 1:
            self.give(words[0])
        else:
            self.give(words or None)

    def _correct(self, corrections: dict[str, Any]) -> None:
        if source := only_file(self._draft.trial.setting(self.selected)):
            self.give(corrected(source, corrections))


def _look_at(declared: Input, source: Source | None) -> _Look:
    start = preview(source)
    try:
        return _Look(source, start, declared.table_with_roles(source))
    except InputError as error:
        return _Look(source, start, fault=str(error))
