"""This module decides what the Save page's files hold."""

from pathlib import Path
from typing import Any

from ...analyses.core.settings import Input, Rules
from ...analyses.project.project import Project
from ...analyses.project.saving import bundle, loaded, project_file, size_in_bytes, size_text
from ...data.demo.study import is_cached_demo_file
from ...data.errors import InputError
from ..server.file_access import MAX_FILE_BYTES
from .workspace import Workspace


class Downloadable:
    """A Downloadable holds a copy of the visitor's work, as it is to be saved.

    Once they have data of their own, the simulated analyses that hold no work are `left_out`.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._absent = workspace.lost.by_file_name()
        self._uploads = set(workspace.file_access.uploads)
        project = loaded(workspace.project, also=self._absent)
        self.unloaded = [key for key, draft in workspace.drafts.items() if draft.is_pending]
        self.left_out = []
        if any(
            (analysis.inputs or key in self._absent) and key not in project.simulated
            for key, analysis in project.analyses.items()
        ):
            self.left_out = [
                key
                for key in project.analyses
                if key in project.simulated
                and key not in self._absent
                and not _holds_work(project, workspace.config.project, key)
            ]
        self.project = project.copy(key for key in project.analyses if key not in self.left_out)

    @property
    def all_inputs(self) -> set[Path]:
        return set(self.project.input_files())

    @property
    def unplaced_inputs(self) -> set[Path]:
        """Return the files that have no lasting path: uploads, and those of the cached demo."""
        paths = self.all_inputs
        return {path for path in paths if path in self._uploads or is_cached_demo_file(path)}

    def project_file(self) -> str:
        return project_file(self.project, self._uploads, absent=self._absent)

    def zip_with_uploads(self) -> bytes:
        return bundle(self.project, self.unplaced_inputs, self._absent)

    def zip_with_all_inputs(self) -> bytes:
        """Return the zip that opens anywhere. A page holds it in memory, so its size is limited."""
        size = size_in_bytes(self.all_inputs - self._uploads)
        if size > MAX_FILE_BYTES:
            raise InputError(
                f"The server's files have {size_text(size)}, and a page packs at most"
                f" {size_text(MAX_FILE_BYTES)}. Save the project file, and give it to"
                " `regulens pack` on the server."
            )
        return bundle(self.project, self.all_inputs, self._absent)


def _holds_work(project: Project, served: Project, key: str) -> bool:
    """Tell whether an analysis has more than moved sliders: inputs, pins, notes or sets."""
    origins = {definition.origin for definition in project.sets.definitions.values()}
    if key in origins or key not in served.analyses:
        return True
    analysis = project.analyses[key]
    written: list[dict[str, Any]] = [each.content()[key] for each in (project, served)]
    return any(
        written[0].get(name) != written[1].get(name)
        for name, declared in analysis.declared.items()
        if isinstance(declared, Input | Rules) or isinstance(declared.default, dict)
    )
