"""This module lets a visitor choose an analysis's inputs."""

from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from itertools import islice
from pathlib import Path
from typing import Any

import panel_material_ui as mui

from ...analyses.core.analysis import Analysis
from ...analyses.core.changes import adopt_settings, replace_inputs
from ...analyses.core.corrections import corrected
from ...analyses.core.links import Link
from ...analyses.core.settings import SETS_OF_GENES, FilesInput, Input, TrackInput, only_file
from ...analyses.motif_rules.inputs import GenesInput
from ...data.errors import InputError, counted
from ...data.sequences.chromosomes import is_two_bit
from ...data.source import Source
from ...data.tables.single_cells import is_single_cells
from ...data.tables.table import read_cells
from ...data.tracks.sheet import TrackSource, is_track
from ...data.tracks.signal import is_bam, is_bigwig
from ..components.controls import FIELD, Controls, Field
from ..components.downloads import download
from ..components.guide import Guide
from ..components.html import Html, action, hint, prose
from ..components.live import OnDemandJobs, Updates, explain
from ..components.page import columns, stack
from ..components.status import Status
from ..server.upload import LIMIT, Upload
from .formats import format_of
from .list_paster import ListPaster, pasted_lists
from .roles_editor import RolesEditor
from .sheet_editor import SheetEditor
from .workspace import Workspace

_PREVIEW_LINES = 6
_PREVIEW_WIDTH = 300  # characters


class InputsPanel:
    """An InputsPanel lists an analysis's inputs, and takes a file or words for the selected one.

    They are tried on a copy of the analysis, so a failed load changes nothing. `on_event` is
    called with "loaded" when the analysis has new inputs, and with "results" when the visitor asks
    for its page.
    """

    def __init__(
        self, workspace: Workspace, key: str, guide: Guide, on_event: Callable[[str], object]
    ) -> None:
        self._workspace = workspace
        self._on_event = on_event
        self._analysis = workspace.project.analyses[key]
        self._trial = trial = self._analysis.copy()
        self._guide = guide
        self._sections = _sections(trial, guide)
        self._selected = next(iter(self._sections.values()))[0]
        self._status = Status("")
        self._load_jobs = OnDemandJobs(self._status)
        self._preview_jobs = OnDemandJobs(self._status)
        self._choice_jobs = OnDemandJobs(self._status)
        self._setting_jobs = OnDemandJobs(self._status)
        self._controls = Controls(trial, self._status)

        self._input_list = Html(self._select, css_classes=["inputs"])
        self._about = Html()
        self._preview = Html(css_classes=["preview"])
        self._report = Html(css_classes=["report"])
        self._buttons = Html(self._on_button)
        self._upload = Upload(workspace.file_access, self._status, self._take_files)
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
        self._sheet = SheetEditor(self._set_input)
        self._roles = RolesEditor(self._correct)
        self._paster = ListPaster(self._set_input)
        self._example = stack()
        self._editors = (
            stack()
        )  # the sheet, the list, the roles or the words, where the input has them

        self.sidebar = stack(self._input_list, *map(self._controls.field, guide.with_inputs))
        self.sidebar.margin = (4, 8)
        details = stack(
            self._about, self._example, self._upload, picker, self._editors, self._preview
        )
        needs = "".join(f"<p>{prose(line)}</p>" for line in guide.needs.splitlines())
        self.layout = stack(
            Html(html=f"<h2>Inputs of {trial.title}</h2>{needs}"),
            self._buttons,
            self._status.layout,
            columns((details, 440), (self._report, 260)),
        )
        self.layout.margin = (8, 14)
        self._select(self._selected)
        self._fit_settings()
        if trial.inputs:
            self._load_jobs.run(partial(self._check, self._analysis.copy(), "In use"))

    def stop(self) -> None:
        for jobs in (self._load_jobs, self._preview_jobs, self._choice_jobs, self._setting_jobs):
            jobs.pause()

    def _select(self, name: str) -> None:
        """Show an input's format and example, and the ways in which it can be given."""
        self._selected = name
        declared = self._trial.declared[name]
        file_format = format_of(self._trial.key, name)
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
            editors.append(self._sheet.layout)
        if isinstance(declared, GenesInput):
            editors.append(self._paster.layout)
        if declared.roles:
            self._roles.hide()
            editors.append(self._roles.layout)
        if declared.not_a_path:
            editors.append(self._words.widget)
        self._editors.objects = editors
        self._draw()

    def _on_upload(self, name: str, paths: list[Path]) -> None:
        if name != self._selected:  # the visitor went on while it was on its way
            self._select(name)
        self._take_files(paths)

    def _on_pick(self, label: str | None) -> None:
        if label:
            self._take_files([self._files_by_label[label]])

    def _take_files(self, paths: list[Path]) -> None:
        """Give these files to the selected input. One that takes many keeps those that it has."""
        declared = self._trial.declared[self._selected]
        if isinstance(declared, FilesInput):
            source = self._trial.setting(self._selected)
            earlier = source.files if source else []
            self._set_input(list(dict.fromkeys([*earlier, *paths])))
        elif isinstance(declared, TrackInput) and all(map(is_track, paths)):
            self._sheet.add(paths)
        else:  # a sheet finds the tracks that came with it
            self._set_input(next(path for path in paths if not is_track(path) or len(paths) == 1))

    def _take_words(self, text: str) -> None:
        words = text.replace(",", " ").split()
        if len(words) == 1:
            self._set_input(words[0])
        else:
            self._set_input(words or None)

    def _correct(self, corrections: dict[str, Any]) -> None:
        if source := only_file(self._trial.setting(self._selected)):
            self._set_input(corrected(source, corrections))

    def _set_input(self, value: Any) -> None:
        """Set the selected input on the trial copy, or show why the value is refused."""
        declared = self._trial.declared[self._selected]
        fault = ""
        try:
            source = declared.to_source(value, finder=self._workspace.file_access)
            replace_inputs(self._trial, **{self._selected: source})
        except InputError as error:
            fault = explain(error)
        self._status.finish(self, fault)
        self._fit_settings()
        self._draw()

    def _fit_settings(self) -> None:
        """Fill the settings' menus from the trial's inputs, and show only those that apply."""
        snapshot, guide = self._trial.snapshot(), self._guide

        def job() -> Updates:
            idle = guide.idle_settings(snapshot)
            for name in guide.with_inputs:
                label = guide.reworded(snapshot, self._trial.declared[name].label)
                yield partial(
                    self._controls.fields[name].show, visible=name not in idle, label=label
                )

        self._setting_jobs.run(job)
        self._choice_jobs.run(self._controls.plan_choices())

    def _draw(self) -> None:
        """Show the trial copy's inputs, and start on the preview of the selected one."""
        source = self._trial.setting(self._selected)
        declared = self._trial.declared[self._selected]
        rows = ""
        for title, names in self._sections.items():
            if title:
                rows += f"<h3>{title}</h3>"
            rows += "".join(map(self._input_row, names))
        self._input_list.write(f'<div class="list">{rows}</div>')
        has_changes = self._trial.inputs != self._analysis.inputs
        buttons = [
            action("Load", kind="main", disabled=not self._trial.inputs),
            action("Show the results", "results", "outlined", not self._analysis.inputs),
            action("Clear this input", disabled=source is None),
            action("Start empty"),
            hint("Nothing changes until you press Load." if has_changes else ""),
        ]
        self._buttons.write(f'<div class="buttons">{"".join(buttons)}</div>')
        if has_changes:
            self._report.write("")
        self._files_by_label = self._workspace.file_access.listing()
        self._picker.show(options=list(self._files_by_label), value=None, value_input="")
        self._preview.write("")
        if isinstance(declared, TrackInput):
            self._sheet.show(source)
        if isinstance(declared, GenesInput):
            self._paster.show(source, takes_many=declared.takes == SETS_OF_GENES)
        self._preview_jobs.run(partial(self._look_at, declared, source))

    def _look_at(self, declared: Input, source: Source | None) -> Updates:
        """Show the start of an input and the roles of its columns, or why they cannot be told."""
        preview = _preview(source)
        try:
            table = declared.table_with_roles(source)
        except InputError as error:
            corrections = source.corrections if source else {}
            return [
                partial(self._preview.write, hint(explain(error)) + preview),
                partial(self._roles.show, None, corrections),
            ]
        show_roles = (
            partial(self._roles.show, table, table.source.corrections)
            if table
            else self._roles.hide
        )
        return [partial(self._preview.write, preview), show_roles]

    def _input_row(self, name: str) -> str:
        declared = self._trial.declared[name]
        css_class = "on" if name == self._selected else ""
        return (
            f'<button data-action="{name}" class="{css_class}">'
            f"<b>{declared.label}</b> <span class='muted'>"
            f"{escape(_summary(declared, self._trial.setting(name)))}</span></button>"
        )

    def _on_button(self, name: str) -> None:
        if name == "Load":
            self._load_jobs.run(partial(self._load, self._trial.copy()))
        elif name == "Clear this input":
            self._set_input(None)
        elif name == "Start empty":
            defaults = type(self._trial)().settings
            self._trial.update(**defaults)
            self._set_input(None)
        else:
            self._on_event(name)

    def _check(self, analysis: Analysis, title: str) -> Updates:
        """Read every input, and show the report of `regulens check` under this title."""
        items = "".join(f"<li>{escape(line)}</li>" for line in analysis.check())
        report = f'<div class="done"><b>{title}</b><ul class="report">{items}</ul></div>'
        return [partial(self._report.write, report)]

    def _load(self, trial: Analysis) -> Updates:
        """Check the trial copy, and adopt its settings if every input can be read."""
        try:
            return [*self._check(trial, "Loaded"), partial(self._adopt, trial)]
        except InputError as error:
            raise InputError(f"{error} Nothing was loaded, and your work is as it was.") from error

    def _adopt(self, trial: Analysis) -> None:
        """Give the analysis the trial's settings. Any file of a simulation marks it simulated."""
        project = self._workspace.project
        served = self._workspace.config.project
        files = {path for source in trial.inputs.values() for path in source.files}
        if files.isdisjoint(served.input_files()):
            project.simulated -= {trial.key}
        elif served.simulated:
            project.simulated |= {trial.key}
        adopt_settings(self._analysis, trial)
        self._trial.update(**self._analysis.inputs)  # its sets are linked anew
        self._draw()
        self._on_event("loaded")


def _sections(analysis: Analysis, guide: Guide) -> dict[str, Sequence[str]]:
    """Return the inputs under each heading. Without the guide's, they share an empty heading."""
    names = [name for name, declared in analysis.declared.items() if isinstance(declared, Input)]
    if not guide.input_sections:
        return {"": names}
    listed = {name for section in guide.input_sections.values() for name in section}
    return {**guide.input_sections, "Optional": [name for name in names if name not in listed]}


def _summary(analysis_input: Input, source: Source | None) -> str:
    """Describe an input in a few words: its name, its words, or how many files it has."""
    if source is None:
        return "–"
    if isinstance(source, TrackSource) and source.path is None:
        names = [track.source.short_name for track in source.tracks]
        return names[0] if len(names) == 1 else counted(len(names), "file")
    if isinstance(analysis_input, GenesInput) and (lists := pasted_lists(source)):
        return ", ".join(f"{name} ({counted(len(genes), 'gene')})" for name, genes in lists.items())
    if not isinstance(source, Link) and isinstance(source.value, list):
        return ", ".join(map(str, source.value))
    return source.short_name


def _preview(source: Source | None) -> str:
    """Return the first lines of an input's file as HTML. Of a list of files, the first is shown."""
    if isinstance(source, TrackSource):
        if not source.is_guessed:
            return ""
        source = source.tracks[0].source
        if is_bigwig(source) or is_bam(source):
            return ""
    if source is None or source.path is None or is_single_cells(source) or is_two_bit(source):
        return ""
    try:
        lines = list(islice(source.stream(), _PREVIEW_LINES))
    except InputError:  # a workbook with several sheets
        table = read_cells(source)
        rows = table.frame.head(_PREVIEW_LINES).to_numpy()
        lines = ["\t".join(map(str, row)) for row in (table.header, *rows)]
    text = "\n".join(line[:_PREVIEW_WIDTH] for line in lines)
    return hint(f"The start of {source.short_name}:") + f"<pre>{escape(text)}</pre>"
