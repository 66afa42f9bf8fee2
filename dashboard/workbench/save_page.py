"""Saving the work, and opening what was saved."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import panel_material_ui as mui

from ...analyses.project.project import Project
from ...analyses.project.saving import bundle, loaded, project_file
from ...data.errors import InputError
from ..components.controls import FIELD, Field
from ..components.downloads import download
from ..components.html import Html, action, hint
from ..components.live import Updates
from ..components.page import row
from ..server.saved_work import open_saved
from ..server.upload import LIMIT, Upload
from .plain_page import PlainPage
from .report import report
from .workspace import KEEP_SECONDS, Workspace


class SavePage(PlainPage):
    def __init__(
        self, workspace: Workspace, go: Callable[..., object], reopen: Callable[..., object]
    ) -> None:
        """`reopen` puts a project in place of the visitor's, and shows these notices."""
        super().__init__(workspace, go)
        self._reopen = reopen
        title = mui.TextInput(label="Title of the study", value=workspace.project.title, **FIELD)
        self._title = Field(title, self._rename)
        files = {
            ("Project file", "project.toml", project_file): "Every setting, hypothesis and set."
            " It runs with `regulens run`. Uploads go by name, so keep it beside your originals.",
            ("Project and uploads", "project.zip", bundle): "The same, with the files that you"
            " uploaded. It opens here, or unpacked on the command line.",
            (
                "Report",
                "report.html",
                lambda project, _: report(project),
            ): "One file that opens offline: plots, top rows,"
            " settings, checksums and methods. Slow tests are finished first.",
        }
        rows = [
            row(
                download(label, name, partial(self._made, make), kind="outlined", width=190),
                Html(html=hint(text), align="center"),
                margin=(3, 0),
            )
            for (label, name, make), text in files.items()
        ]
        kept = (
            "This tab keeps your work through a reload. Uploads are removed"
            f" {KEEP_SECONDS // 3600} hours after it closes, or when regulens stops."
        )
        label = f"Upload a zip, or a project file with its inputs, or drop here ({LIMIT})"
        again = action("New, empty study", "empty", "outlined")
        again += action("Back to the served study", "served", "outlined")
        self.main.max_width = 860
        self.main.objects = [
            Html(html=f"<h1>Save</h1>{hint(kept)}"),
            title,
            *rows,
            Html(html="<h1>Open</h1>" + hint("It takes the place of the work in this tab.")),
            Upload(workspace.file_access, self.status, self._open, label=label, multiple=True),
            self.status.layout,
            Html(self._confirm, html=f'<div class="buttons">{again}</div>'),
            (question := Html(self._start_again)),
        ]
        self._question = question

    def _rename(self, title: str) -> None:
        self.workspace.project.title = title
        self.workspace.changed()
        self.list_inputs()

    def _made(self, make: Callable[[Project, list[Path]], str | bytes]) -> str | bytes:
        return make(loaded(self.workspace.project), self.workspace.file_access.uploads)

    def _open(self, paths: list[Path]) -> None:
        def job() -> Updates:
            try:
                project = open_saved(paths, self.workspace.file_access)
            except InputError as error:
                raise InputError(f"{error} Your work is as it was.") from error
            notices = project.changed_inputs()
            return [partial(self._reopen, replace(project, recorded_checksums={}), notices)]

        self.jobs.run(job)

    def _confirm(self, which: str) -> None:
        answers = action("Discard and go on", which) + action("Keep my work", "no")
        self._question.write(f'<div class="advice">Unsaved work will be lost. {answers}</div>')

    def _start_again(self, which: str) -> None:
        self._question.write("")
        if which != "no":
            empty = Project({}, "New study")
            self._reopen(empty if which == "empty" else self.workspace.config.project, [])
