"""The Save page offers the work as files, and opens what was saved."""

from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any

import panel_material_ui as mui

from ...analyses.project.project import Project
from ...analyses.project.saving import size_in_bytes, size_text
from ...analyses.registry import ANALYSES
from ...data.errors import InputError, counted
from ...data.export.shuffled import MARK
from ..components.downloads import download, mark_downloads
from ..components.fields import FIELD, Field
from ..components.html import Html, action, hint
from ..components.page import card, cards, row
from ..server.saved_work import open_saved
from ..server.upload import LIMIT, Upload
from .downloadable import Downloadable
from .plain_page import PlainPage
from .report import report
from .screen import Screen
from .workspace import KEEP_SECONDS, Workspace

_OPENING = "Open work that you saved, or start again. Either replaces the work in this browser tab."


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
        self._remarks = Html()
        self._zip_about = Html(align="center")
        self._whole_zip_about = Html(align="center")
        retention = (
            "Your work survives a reload, but it ends when you close this browser tab, so download"
            f" it first. Uploads are removed {KEEP_SECONDS // 3600} hours after that, or when"
            " regulens stops."
        )
        label = f"Upload a zip, or a project file with its inputs, or drop here ({LIMIT})"
        buttons = action("New, empty study", "empty", "outlined")
        buttons += action(
            "Discard my changes, and reopen the study from start-up", "served", "outlined"
        )
        self.main.max_width = 900
        rows = self._download_rows()
        self._uploads_row = rows[1]
        saving = card(
            Html(html=f"<h1>Save</h1>{hint(retention)}"),
            title,
            self._remarks,
            *rows,
        )
        opening = card(
            Html(html=f"<h1>Open</h1>{hint(_OPENING)}"),
            Upload(workspace.file_access, self.status, self._open, label=label, multiple=True),
            self.status.layout,
            Html(self._confirm, html=f'<div class="buttons">{buttons}</div>'),
            self._question,
        )
        self.main.objects = [cards(saving, opening)]
        mark_downloads(self.main, lambda: Downloadable(workspace).project.is_shuffled())

    def open(self, screen: Screen, tool: str) -> None:
        """Say what the files would hold, and how large they are."""
        work = Downloadable(self.workspace)
        self._title.show(value=work.project.title)
        self._remarks.write(
            "".join(f'<div class="advice">{escape(t)}</div>' for t in _remarks(work))
        )
        self._uploads_row.visible = bool(work.unplaced_inputs)
        self._zip_about.write(
            hint(
                "A zip of the project file and your uploads or the demo's files"
                f" ({_size(work.unplaced_inputs)}). Other inputs stay on the server."
            )
        )
        self._whole_zip_about.write(
            hint(
                f"A zip of the project file and every input ({_size(work.all_inputs)}). Choose this"
                " to pass the study on, since it opens on any machine."
            )
        )
        super().open(screen, tool)

    def _download_rows(self) -> list[Any]:
        """Return a button and a description for each file that the work can be saved as."""

        def download_row(
            label: str, name: str, make: Callable[[Downloadable], str | bytes], about: Html
        ) -> Any:
            button = download(
                label, name, lambda: make(Downloadable(self.workspace)), kind="outlined", width=190
            )
            return row(button, about, margin=(6, 0))

        file_about = hint(
            "Your settings, pinned rules and sets, without the data. It only names your uploads, so"
            " keep it beside them. Open it below, or with the"
            " command `regulens run`."
        )
        report_about = hint(
            "A web page to read or share, with the findings, figures, methods and settings. It"
            " opens offline. Making it can take a few minutes."
        )
        return [
            download_row(
                "Project file",
                "project.toml",
                Downloadable.project_file,
                Html(html=file_about, align="center"),
            ),
            download_row(
                "Project and uploads", "project.zip", Downloadable.zip_with_uploads, self._zip_about
            ),
            download_row(
                "Project and all inputs",
                "project.zip",
                Downloadable.zip_with_all_inputs,
                self._whole_zip_about,
            ),
            download_row(
                "Report",
                "report.html",
                lambda work: report(work.project),
                Html(html=report_about, align="center"),
            ),
        ]

    def _rename(self, title: str) -> None:
        self.workspace.project.title = title
        self.workspace.changed()
        self.list_inputs()

    def _open(self, paths: list[Path]) -> None:
        """Replace the work by the project among these uploads, unless it has a fault."""

        def read() -> tuple[Project, list[str]]:
            try:
                project = open_saved(paths, self.workspace.file_access)
            except InputError as error:
                raise InputError(f"{error} Your work is as it was.") from error
            return project, project.changed_inputs()

        self.jobs.run(read, lambda opened: self._replace_project(*opened))

    def _confirm(self, choice: str) -> None:
        answers = action("Discard and go on", choice) + action("Keep my work", "no")
        self._question.write(f'<div class="advice">Unsaved work will be lost. {answers}</div>')

    def _start_again(self, choice: str) -> None:
        self._question.write("")
        if choice == "empty":
            self._replace_project(Project({}, "New study"), [])
        elif choice == "served":
            self._replace_project(self.workspace.config.project, [])


def _size(paths: set[Path]) -> str:
    if not paths:
        return "there are none"
    return f"{counted(len(paths), 'file')}, {size_text(size_in_bytes(paths))}"


def _remarks(work: Downloadable) -> list[str]:
    """Say what a visitor might not expect of the saved files."""
    remarks = []
    analyses = work.project.analyses.values()
    if shuffled := [analysis.title for analysis in analyses if analysis.snapshot().shuffles]:
        remarks.append(
            f"Shuffled data are in use in {', '.join(shuffled)}, so each file's name starts with"
            f" {MARK}. The report shows shuffled results, and a project keeps that setting beside"
            " unchanged inputs. Switch off Shuffle the data to save real results."
        )
    if work.left_out:
        titles = ", ".join(ANALYSES[key].title for key in work.left_out)
        remarks.append(f"These hold only simulated data, and are left out: {titles}.")
    if work.unloaded:
        titles = ", ".join(ANALYSES[key].title for key in work.unloaded)
        remarks.append(f"The changes under Inputs of {titles} are not saved until you load them.")
    return remarks
