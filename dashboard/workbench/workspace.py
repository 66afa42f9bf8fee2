"""This module holds one visitor's project and files."""

import secrets
from collections.abc import Callable, Mapping
from functools import partial
from threading import Timer
from typing import Any

from ...analyses.core.settings import Input
from ...analyses.project.project import Project
from ...analyses.registry import ANALYSES
from ..server.config import ServerConfig
from ..server.file_access import UploadBatch
from .input_draft import InputDraft
from .lost_inputs import LostInputs
from .provenance import Provenance
from .stored_work import StoredWork, work_text

KEEP_SECONDS = 4 * 3600  # how long uploads outlive their tab's connection
_UPLOADS: dict[str, list[UploadBatch]] = {}  # by the secret key that their tab holds
Settings = Mapping[str, Mapping[str, Any]]  # by an analysis's key, and then by the setting's name


class Workspace:
    """A Workspace holds one visitor's project, files and view state.

    Its project has every analysis, and those with no inputs wait for some. `work` is what an
    earlier workspace gave the tab to keep. Without it, the visitor starts on the served project.
    """

    def __init__(self, config: ServerConfig, work: str = "") -> None:
        self.config = config
        self.file_access = config.file_access()
        self.provenance = Provenance(config.project)
        self.faults: list[str] = []
        self.on_change: Callable[[], object] = lambda: None
        self.unrestored = ""  # the tab's work, if it could not be read
        self._uploads_key = secrets.token_urlsafe(24)
        self.open(config.project)
        if work:
            try:
                self._restore(StoredWork(work))
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
                self.faults.append(f"The work in this tab could not be restored: {error}")
                self.unrestored = work
                self.open(config.project)

    def open(self, project: Project) -> None:
        """Go on with a copy of this project in place of the present one."""
        self.project = project.copy(ANALYSES)
        self.project.recorded_checksums = {}
        self.view_state: dict[str, dict[str, Any]] = {}
        self.lost = LostInputs(self.file_access)
        self.removed_sets: dict[str, Callable[[], object]] = {}  # what brings each of them back
        self.drafts: dict[str, InputDraft] = {}
        self.project.sets.on_change.append(self.changed)
        for analysis in self.project.analyses.values():
            analysis.param.watch(self.changed, list(analysis.declared))

    def _restore(self, stored: StoredWork) -> None:
        """Claim the tab's uploads, and rebuild its project without the inputs that are gone."""
        self.file_access.batches += _UPLOADS.get(stored.ticket, [])
        project, lost = stored.project(self.config.project, self.file_access)
        self.open(project)
        self.lost = lost
        self.view_state = stored.view_state
        self.provenance.files |= stored.simulated_uploads(self.file_access)
        self.faults += project.changed_inputs()
        self.faults += stored.fill_drafts(self.draft, self.file_access)

    def work(self) -> str:
        """Return the work as a text for the tab to keep.

        When it comes back, it can name only what this visitor may read anyway.
        """
        _UPLOADS[self._uploads_key] = self.file_access.batches
        return work_text(self, self._uploads_key)

    def draft(self, key: str) -> InputDraft:
        """Return the changes to this analysis's inputs that are not loaded yet."""
        if key not in self.drafts:
            analysis = self.project.analyses[key]
            self.drafts[key] = InputDraft(analysis, self.file_access, self.changed)
        return self.drafts[key]

    def change(self, settings: Settings) -> Callable[[], object]:
        """Change the settings of some analyses, inputs too, and return what undoes that."""
        earlier = {
            key: {name: self.project.analyses[key].setting(name) for name in names}
            for key, names in settings.items()
        }
        for key, values in settings.items():
            self.project.analyses[key].update(**values)
        self.relabel([key for key, values in settings.items() if _has_input(key, values)])
        return partial(self.change, earlier)

    def relabel(self, keys: list[str]) -> None:
        """Take note that the inputs of these analyses have changed."""
        self.provenance.relabel(self.project, keys)
        self.changed()

    def changed(self, *_events: object) -> None:
        self.on_change()

    def close(self) -> None:
        """Stop reporting changes, and let the uploads expire. A reload may still claim them."""
        self.on_change = lambda: None
        delay = KEEP_SECONDS if self.file_access.batches else 0
        timer = Timer(delay, _expire, [self._uploads_key])
        timer.daemon = True
        timer.start()


def _has_input(key: str, settings: Mapping[str, Any]) -> bool:
    return any(isinstance(ANALYSES[key].declared[name], Input) for name in settings)


def _expire(uploads_key: str) -> None:
    _UPLOADS.pop(uploads_key, []).clear()
