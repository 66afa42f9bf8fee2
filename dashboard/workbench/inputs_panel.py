"""Choosing an analysis's inputs. They are tried on a copy, so a failed load changes nothing."""

from collections.abc import Callable
from functools import partial
from html import escape
from itertools import islice
from pathlib import Path
from typing import Any

import panel_material_ui as mui

from ...analyses.core.analysis import Analysis
from ...analyses.core.changes import adopt_settings, replace_inputs
from ...analyses.core.links import Link
from ...analyses.core.settings import FilesInput, Input, TrackInput
from ...data.errors import InputError, counted
from ...data.source import Source
from ...data.tables.table import read_table
from ...data.tracks.sheet import TrackSource, is_track
from ...data.tracks.signal import is_bigwig
from ..components.controls import FIELD, Controls, Field
from ..components.downloads import download
from ..components.guide import Guide
from ..components.html import Html, action, hint, prose
from ..components.live import OnDemandJobs, Updates, explain
from ..components.page import columns, stack
from ..components.status import Status
from ..server.upload import LIMIT, Upload
from .formats import format_of
from .sheet_editor import SheetEditor
from .workspace import Workspace

_PREVIEW_LINES, _PREVIEW_WIDTH = 6, 300


class InputsPanel:
    def __init__(
        self, workspace: Workspace, key: str, guide: Guide, on_action: Callable[[str], object]
    ) -> None:
        """`on_action` hears "loaded" and "results"."""
        self._workspace, self._on_action = workspace, on_action
        self._analysis = workspace.project.analyses[key]
        self._trial = trial = self._analysis.copy()
        self._names = [name for name, each in trial.declared.items() if isinstance(each, Input)]
        self._name, self._status = self._names[0], Status("")
        self._loading, self._previewing, self._offering = (
            OnDemandJobs(self._status) for _ in range(3)
        )
        self._controls = Controls(trial, self._status)

        self._list = Html(self._select, css_classes=["inputs"])
        self._about, self._preview = Html(), Html(css_classes=["preview"])
        self._report, self._buttons = Html(css_classes=["report"]), Html(self._act)
        self._upload = Upload(workspace.file_access, self._status, self._take)
        picker = mui.AutocompleteInput(
            label="Or pick a file",
            min_characters=0,
            case_sensitive=False,
            search_strategy="includes",
            **FIELD | {"margin": (7, 0)},
        )
        self._files: dict[str, Path] = {}
        self._picker = Field(picker, lambda label: label and self._take([self._files[label]]))
        words = mui.TextInput(
            label="Or jaspar:GROUP, or consensus words", **FIELD | {"margin": (7, 0)}
        )
        self._words = Field(words, self._take_words)
        self._sheet = SheetEditor(self._set)
        self._example, self._extra = stack(), stack()
        intro = f"<h2>Inputs of {trial.title}</h2><p>{prose(guide.needs)}</p>"
        self.sidebar = stack(self._list, *map(self._controls.field, guide.with_inputs))
        self.sidebar.margin = (4, 8)
        chosen = stack(self._about, self._example, self._upload, picker, self._extra, self._preview)
        self.layout = stack(
            Html(html=intro),
            self._buttons,
            self._status.layout,
            columns((chosen, 440), (self._report, 260)),
        )
        self.layout.margin = (8, 14)
        self._select(self._name)
        self._offering.run(self._controls.plan_choices())
        if trial.inputs:
            self._loading.run(partial(self._checked, self._analysis.copy(), "In use"))

    def _select(self, name: str) -> None:
        self._name, declared = name, self._trial.declared[name]
        form = format_of(self._trial.key, name)
        self._about.write(
            f"<h2>{declared.label}</h2><p>{prose(declared.doc)}</p>{hint(form.text)}"
            + f"<pre>{escape(form.example)}</pre>" * bool(form.example)
        )
        example = download("Example", form.file_name, lambda: form.example, align="start")
        self._example.objects = [example] * bool(form.example)
        is_many = isinstance(declared, TrackInput | FilesInput)
        label = f"Upload {'files' if is_many else 'a file'}, or drop here ({LIMIT})"
        self._upload.param.update(multiple=is_many, label=label)
        self._upload.on_files = partial(self._uploaded, name)
        self._extra.objects = [self._sheet.layout] * isinstance(declared, TrackInput) + [
            self._words.widget
        ] * bool(declared.not_a_path)
        self._draw()

    def stop(self) -> None:
        for jobs in (self._loading, self._previewing, self._offering):
            jobs.pause()

    def _uploaded(self, name: str, paths: list[Path]) -> None:
        if name != self._name:  # the visitor went on while it was on its way
            self._select(name)
        self._take(paths)

    def _take(self, paths: list[Path]) -> None:
        declared, old = self._trial.declared[self._name], self._trial.setting(self._name)
        if isinstance(declared, FilesInput):
            self._set(list(dict.fromkeys([*(old.files if old else ()), *paths])))
        elif isinstance(declared, TrackInput) and all(map(is_track, paths)):
            self._sheet.add(paths)
        else:  # a sheet finds the tracks that came with it
            self._set(next(path for path in paths if not is_track(path) or len(paths) == 1))

    def _take_words(self, text: str) -> None:
        words = text.replace(",", " ").split()
        self._set((words[0] if len(words) == 1 else words) if words else None)

    def _set(self, value: Any) -> None:
        declared, fault = self._trial.declared[self._name], ""
        try:
            source = declared.to_source(value, finder=self._workspace.file_access)
            replace_inputs(self._trial, **{self._name: source})
        except InputError as error:
            fault = explain(error)
        self._status.finish(self, fault)
        self._offering.run(self._controls.plan_choices())
        self._draw()

    def _draw(self) -> None:
        trial, source = self._trial, self._trial.setting(self._name)
        rows = (
            f'<button data-action="{name}" class="{"on" * (name == self._name)}">'
            f"<b>{trial.declared[name].label}</b> <span class='muted'>"
            f"{escape(_described(trial.setting(name)))}</span></button>"
            for name in self._names
        )
        self._list.write(f'<div class="list">{"".join(rows)}</div>')
        is_waiting = trial.inputs != self._analysis.inputs
        buttons = [
            action("Load", kind="main", disabled=not trial.inputs),
            action("Show the results", "results", "outlined", not self._analysis.inputs),
            action("Clear this input", disabled=source is None),
            action("Start empty"),
            hint("Nothing changes until you press Load." * is_waiting),
        ]
        self._buttons.write(f'<div class="buttons">{"".join(buttons)}</div>')
        if is_waiting:
            self._report.write("")
        self._files = self._workspace.file_access.listing()
        self._picker.show(options=list(self._files), value=None, value_input="")
        self._preview.write("")
        if isinstance(trial.declared[self._name], TrackInput):
            self._sheet.show(source.tracks if source else ())
        self._previewing.run(lambda: [partial(self._preview.write, _preview(source))])

    def _act(self, name: str) -> None:
        if name == "Load":
            self._loading.run(partial(self._loaded, self._trial.copy()))
        elif name == "Clear this input":
            self._set(None)
        elif name == "Start empty":
            self._trial.update(**type(self._trial)().settings)
            self._set(None)
        else:
            self._on_action(name)

    def _checked(self, analysis: Analysis, title: str) -> Updates:
        lines = "".join(f"<li>{escape(x)}</li>" for x in analysis.check())
        report = f'<div class="done"><b>{title}</b><ul class="report">{lines}</ul></div>'
        return [partial(self._report.write, report)]

    def _loaded(self, trial: Analysis) -> Updates:
        try:
            return [*self._checked(trial, "Loaded"), partial(self._adopt, trial)]
        except InputError as error:
            kept = " Nothing was loaded, and your work is as it was."
            raise InputError(f"{error}{kept}") from error

    def _adopt(self, trial: Analysis) -> None:
        project, key = self._workspace.project, trial.key
        simulated = {
            p for source in self._workspace.config.project.inputs().values() for p in source.files
        }
        if simulated.isdisjoint(path for source in trial.inputs.values() for path in source.files):
            project.simulated -= {key}
        elif self._workspace.config.project.simulated:
            project.simulated |= {key}
        adopt_settings(self._analysis, trial)
        self._trial.update(**self._analysis.inputs)  # its sets are linked anew
        self._draw()
        self._on_action("loaded")


def _described(source: Source | None) -> str:
    if isinstance(source, TrackSource) and source.path is None:
        names = [track.source.short_name for track in source.tracks]
        return names[0] if len(names) == 1 else counted(len(names), "file")
    if source is not None and not isinstance(source, Link) and isinstance(source.value, list):
        return ", ".join(map(str, source.value))
    return source.short_name if source else "–"


def _preview(source: Source | None) -> str:
    if isinstance(source, TrackSource):
        is_list = source.is_guessed and not is_bigwig(source.tracks[0].source)
        source = source.tracks[0].source if is_list else None
    if source is None or source.path is None:
        return ""
    try:
        lines = list(islice(source.stream(), _PREVIEW_LINES))
    except InputError:  # a workbook, or the like
        table = read_table(source, may_lack_header=True)
        lines = ["\t".join(map(str, row)) for row in (table.header, *table.cells[:_PREVIEW_LINES])]
    text = "\n".join(line[:_PREVIEW_WIDTH] for line in lines)
    return hint(f"The start of {source.short_name}:") + f"<pre>{escape(text)}</pre>"
