"""This module writes a visitor's work as the text that their tab keeps, and reads it back.

An upload goes by an id in it, so the browser never learns where uploads are stored.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tomli_w

from ...analyses.core.settings import Input
from ...analyses.project.project import Project, parse_project
from ...analyses.project.writing import to_toml_value
from ...analyses.registry import ANALYSES
from ...data.errors import InputError
from ...data.source import Source
from ...data.toml_text import parse_toml
from ..server.file_access import FileAccess
from .input_draft import InputDraft
from .lost_inputs import LostInputs, map_values

if TYPE_CHECKING:
    from .workspace import Workspace


def work_text(workspace: "Workspace", ticket: str) -> str:
    """Return the project, the drafts and the view state as JSON. No file is read for it."""
    upload_ids = workspace.file_access.upload_ids()

    def write_path(path: Path) -> str:
        return upload_ids.get(path, str(path))

    content = workspace.project.content(write_path, inline_sheets=upload_ids)
    for key, inputs in workspace.lost.values.items():
        content[key] = inputs | content[key]
    checksums = {
        f"{key}.{name}": checksum
        for key, inputs in workspace.lost.values.items()
        for name in inputs
        if (checksum := workspace.lost.checksums.get(f"{key}.{name}"))
    }
    for name, source in workspace.project.inputs().items():
        if source.files and source.known_checksum:
            checksums[name] = source.known_checksum
    drafts = {
        key: {
            "changes": {
                name: to_toml_value(value, write_path, upload_ids)
                for name, value in draft.changes.items()
            },
            "refused": {
                name: [row | {"file": write_path(Path(row["file"]))} for row in sheet.rows]
                for name, sheet in draft.refused.items()
            },
        }
        for key, draft in workspace.drafts.items()
        if draft.is_pending
    }
    simulated = workspace.provenance.files
    return json.dumps(
        {
            "ticket": ticket,  # the secret by which a reload claims its uploads
            "project": tomli_w.dumps(content | {"record": {"sha256": checksums}}),
            "view_state": workspace.view_state,
            "drafts": drafts,
            "simulated": [text for path, text in upload_ids.items() if path.resolve() in simulated],
        }
    )


class StoredWork:
    """A StoredWork reads what `work_text` wrote. The text is a visitor's, so it is not trusted."""

    def __init__(self, text: str) -> None:
        self._work = json.loads(text)
        self.ticket: str = self._work["ticket"]
        self.view_state: dict[str, dict[str, Any]] = dict(self._work["view_state"])

    def project(self, served: Project, file_access: FileAccess) -> tuple[Project, LostInputs]:
        """Rebuild the project, and set apart the inputs whose files are gone."""
        content = parse_toml(self._work["project"])
        lost = LostInputs(file_access)
        served_inputs: dict[str, dict[str, Source]] = {key: {} for key in ANALYSES}
        for key, analysis_type in ANALYSES.items():
            for name, value in list(content[key].items()):
                declared = analysis_type.declared.get(name)
                if not isinstance(declared, Input):
                    continue
                del content[key][name]
                if source := served_input(served, key, name, value):
                    served_inputs[key][name] = source  # its checksum is known
                    continue
                with_paths = _with_upload_paths(value, file_access)
                try:
                    declared.to_source(with_paths, finder=file_access)
                except InputError:
                    lost.values.setdefault(key, {})[name] = value
                else:
                    content[key][name] = with_paths
        text = tomli_w.dumps(content)
        project = parse_project(Source(text, "the tab's project"), text, finder=file_access)
        for key, sources in served_inputs.items():
            project.analyses[key].update(**sources)
        lost.checksums = project.recorded_checksums
        return project, lost

    def simulated_uploads(self, file_access: FileAccess) -> set[Path]:
        texts = self._work.get("simulated", [])
        return {path.resolve() for path, text in file_access.upload_ids().items() if text in texts}

    def fill_drafts(
        self, draft_of: Callable[[str], InputDraft], file_access: FileAccess
    ) -> list[str]:
        """Make the changes that were not loaded again, and return a notice for each that fails."""
        notices = []
        for key, stored in _with_upload_paths(self._work.get("drafts", {}), file_access).items():
            draft = draft_of(key)
            sheets = stored["refused"]
            for name, value in stored["changes"].items():
                declared = draft.trial.declared[name]
                try:
                    if isinstance(declared, Input):
                        draft.trial.update(**{name: declared.to_source(value, finder=file_access)})
                    else:
                        draft.trial.update(**{name: value})
                except InputError as error:
                    if isinstance(value, dict) and "mark" in value:
                        rows = zip(*value.values(), strict=True)
                        sheets.setdefault(
                            name, [dict(zip(value, row, strict=True)) for row in rows]
                        )
                    else:
                        notices.append(f"Under Inputs of {draft.trial.title}: {error}")
            for name, rows in sheets.items():
                draft.give_sheet(name, rows)
        return notices


def served_input(served: Project, key: str, name: str, value: Any) -> Source | None:
    """Return the served project's input if it has files, and is written as this value."""
    source = served.analyses[key].setting(name) if key in served.analyses else None
    if source and source.files and to_toml_value(source, str) == value:
        return source
    return None


def _with_upload_paths(value: Any, file_access: FileAccess) -> Any:
    paths = {text: str(path) for path, text in file_access.upload_ids().items()}
    return map_values(lambda each: paths.get(each, each), value)
