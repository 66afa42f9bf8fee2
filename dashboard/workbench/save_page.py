"""The Save page offers the work as files, and opens what was saved."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import panel_material_ui as mui

from ...analyses.project.project import Project
from ...analyses.project.saving import bundle, loaded, project_file
from ...data.errors import InputError
from ..components.controls import FIELD, Field
from ..components.downloads import download, mark_downloads
from ..components.html import Html, action, hint
from ..components.live import Updates
from ..components.page import row
from ..server.saved_work import open_saved
from ..server.upload import LIMIT, Upload
from .plain_page import PlainPage
from .report import report
from .workspace import KEEP_SECONDS, Workspace


class SavePage(PlainPage):
    """The SavePage has the downloads of the whole study, and the ways to start on another.

    `replace_project` puts a project in place of the visitor's, and shows some notices.
    """

    def __init__(
        self,
        workspace: Workspace,
        open_page: Callable[..., object],
        replace_project: Callable[[Project, list[str]], object],
    ) -> None:
        super().__init__(workspace, open_page)
        self._replace_project = replace_project
        title = mui.TextInput(label="Title of the study", value=workspace.project.title, **FIELD)
        self._title = Field(title, self._rename)
        self._question = Html(self._start_again)
        retention = (
            "This tab keeps your work through a reload. Uploads are removed"
            f" {KEEP_SECONDS // 3600} hours after it closes, or when regulens stops."
        )
        label = f"Upload a zip, or a project file with its inputs, or drop here ({LIMIT})"
        buttons = action("New, empty study", "empty", "outlined")
        buttons += action("Back to the served study", "served", "outlined")
        self.main.max_width = 860
        self.main.objects = [
            Html(html=f"<h1>Save</h1>{hint(retention)}"),
            title,
            *_download_rows(workspace),
            Html(html="<h1>Open</h1>" + hint("It takes the place of the work in this tab.")),
            Upload(workspace.file_access, self.status, self._open, label=label, multiple=True),
            self.status.layout,
            Html(self._confirm, html=f'<div class="buttons">{buttons}</div>'),
            self._question,
        ]
        mark_downloads(self.main, lambda: workspace.project.is_shuffled())

    def _rename(self, title: str) -> None:
        self.workspace.project.title = title
        self.workspace.changed()
        self.list_inputs()

    def _open(self, paths: list[Path]) -> None:
        """Replace the work by the project among these uploads, unless it has a fault."""

        def job() -> Updates:
            try:
                project = open_saved(paths, self.workspace.file_access)
            except InputError as error:
                raise InputError(f"{error} Your work is as it was.") from error
            notices = project.changed_inputs()
            project = replace(project, recorded_checksums={})
            return [partial(self._replace_project, project, notices)]

        self.jobs.run(job)

    def _confirm(self, choice: str) -> None:
        answers = action("Discard and go on", choice) + action("Keep my work", "no")
        self._question.write(f'<div class="advice">Unsaved work will be lost. {answers}</div>')

    def _start_again(self, choice: str) -> None:
        self._question.write("")
        if choice == "empty":
            self._replace_project(Project({}, "New study"), [])
        elif choice == "served":
            self._replace_project(self.workspace.config.project, [])


def _download_rows(workspace: Workspace) -> list[Any]:
    """Return a button and a description for each file that the work can be saved as."""

    def download_row(label: str, name: str, make: Callable[[], str | bytes], about: str) -> Any:
        return row(
            download(label, name, make, kind="outlined", width=190),
            Html(html=hint(about), align="center"),
            margin=(3, 0),
        )

    return [
        download_row(
            "Project file",
            "project.toml",
            lambda: project_file(loaded(workspace.project), workspace.file_access.uploads),
            "Every setting, hypothesis and set. It runs with `regulens run`. Uploads go by name,"
            " so keep it beside your originals.",
        ),
        download_row(
            "Project and uploads",
            "project.zip",
            lambda: bundle(loaded(workspace.project), workspace.file_access.uploads),
            "The same, with the files that you uploaded. It opens here, or unpacked on the command"
            " line.",
        ),
        download_row(
            "Report",
            "report.html",
            lambda: report(loaded(workspace.project)),
            "One file that opens offline: plots, top rows, settings, checksums and methods. Slow"
            " tests are finished first.",
        ),
    ]
