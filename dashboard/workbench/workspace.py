"""This module holds one visitor's project and files, and carries them in a tab and an address."""

import json
import secrets
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import replace
from threading import Timer
from typing import Any
from urllib.parse import parse_qsl, urlencode

import tomli_w

from ...analyses.core.changes import changes_between
from ...analyses.core.settings import Input, from_text
from ...analyses.project.project import Project, parse_project
from ...analyses.project.writing import to_toml_value
from ...analyses.registry import ANALYSES
from ...data.errors import InputError, examples
from ...data.source import Source
from ..server.config import ServerConfig
from ..server.file_access import UploadBatch

KEEP_SECONDS = 4 * 3600  # how long uploads outlive their tab's connection
_UPLOADS: dict[str, list[UploadBatch]] = {}  # by the secret key that their tab holds
_RESERVED_WORDS = ("true", "false", "none", "inf", "nan")  # would not be read back as text


class Workspace:
    """A Workspace holds one visitor's project, files and view state.

    Its project has every analysis, and those with no inputs wait for some. `work` is what an
    earlier workspace gave the tab to keep. Without it, the visitor starts on the served project.
    """

    def __init__(self, config: ServerConfig, work: str = "") -> None:
        self.config = config
        self.file_access = config.file_access()
        self.faults: list[str] = []
        self.view_state: dict[str, dict[str, Any]] = {}
        self.on_change: Callable[[], object] = lambda: None
        self.unrestored = ""  # the tab's work, if it could not be read
        self._uploads_key = secrets.token_urlsafe(24)
        try:
            self.open(self._restore(json.loads(work)) if work else config.project)
        except (ValueError, KeyError, TypeError) as error:
            self.faults.append(f"The work in this tab could not be restored: {error}")
            self.unrestored = work
            self.open(config.project)

    def open(self, project: Project) -> None:
        """Go on with a copy of this project in place of the present one."""
        self.project = project.copy(ANALYSES)
        self.project.sets.on_change.append(self.changed)
        for analysis in self.project.analyses.values():
            analysis.param.watch(self.changed, list(analysis.declared))

    def changed(self, *_events: object) -> None:
        self.on_change()

    def close(self) -> None:
        """Stop reporting changes, and let the uploads expire. A reload may still claim them."""
        self.on_change = lambda: None
        delay = KEEP_SECONDS if self.file_access.batches else 0
        timer = Timer(delay, _expire, [self._uploads_key])
        timer.daemon = True
        timer.start()

    def work(self) -> str:
        """Return the project and the view state as JSON, for the tab to keep.

        When it comes back, it can name only what this visitor may read anyway.
        """
        _UPLOADS[self._uploads_key] = self.file_access.batches
        upload_ids = self.file_access.upload_ids()
        content = self.project.content(
            lambda path: upload_ids.get(path, str(path)), inline_sheets=upload_ids
        )
        return json.dumps(
            {
                "ticket": self._uploads_key,  # open tabs hold their key under this name
                "project": tomli_w.dumps(content),
                "view_state": self.view_state,
            }
        )

    def _restore(self, work: dict[str, Any]) -> Project:
        """Claim the tab's uploads, and rebuild its project without the inputs that are gone."""
        self.file_access.batches += _UPLOADS.get(work["ticket"], [])
        upload_paths = {text: str(path) for path, text in self.file_access.upload_ids().items()}
        content = tomllib.loads(work["project"])
        served_inputs: dict[str, dict[str, Source]] = {key: {} for key in ANALYSES}
        lost = []
        for key, analysis_type in ANALYSES.items():
            for name, value in list(content[key].items()):
                declared = analysis_type.declared.get(name)
                if not isinstance(declared, Input):
                    continue
                served = self._served_input(key, name)
                if served and served.files and to_toml_value(served, str) == value:
                    served_inputs[key][name] = served  # its checksum is known
                    del content[key][name]
                    continue
                content[key][name] = _replace_texts(value, upload_paths)
                try:
                    declared.to_source(content[key][name], finder=self.file_access)
                except InputError:
                    lost.append(f"{name} of {analysis_type.title}")
                    del content[key][name]
        if lost:
            self.faults.append(
                f"Your settings are back, but these files are gone: {examples(lost, 20)}. Give"
                " them again under Inputs."
            )
        text = tomli_w.dumps(content)
        project = parse_project(Source(text, "the tab's project"), text, finder=self.file_access)
        for key, sources in served_inputs.items():
            project.analyses[key].update(**sources)
        self.view_state = work["view_state"]
        return replace(project, recorded_checksums={})

    def _served_input(self, key: str, name: str) -> Source | None:
        analysis = self.config.project.analyses.get(key)
        return analysis.setting(name) if analysis else None

    def query(self, page: str) -> str:
        """Return the address's query: the page, and its settings that differ from those served."""
        pairs = {"page": page}
        if page in ANALYSES:
            served = self.config.project.analyses.get(page) or ANALYSES[page]()
            for name, value in changes_between(served, self.project.analyses[page]).items():
                if _fits_in_address(page, name):
                    pairs[name] = _query_text(value)
        return urlencode(pairs, safe="[],")

    def follow_query(self, query: str) -> str:
        """Apply those of a query's settings that are within their bounds, and return its page."""
        pairs = dict(parse_qsl(query, keep_blank_values=True))
        page = pairs.pop("page", "")
        if page not in ANALYSES:
            return page
        analysis = self.project.analyses[page]
        for name, text in pairs.items():
            if name not in analysis.declared:
                continue  # the token, or the theme
            try:
                if not _fits_in_address(page, name):
                    raise InputError(f"{name} cannot be set there.")
                setattr(analysis, name, from_text(analysis.declared[name], text))
            except ValueError as error:
                self.faults.append(f"A setting in the address is ignored: {error}")
        return page


def _replace_texts(value: Any, replacements: Mapping[str, str]) -> Any:
    """Return a TOML value with these texts replaced, in whatever list or table they are."""
    if isinstance(value, dict):
        return {key: _replace_texts(item, replacements) for key, item in value.items()}
    if isinstance(value, list):
        return [_replace_texts(item, replacements) for item in value]
    return replacements.get(value, value)


def _query_text(value: Any) -> str:
    """Write a setting's value so that `from_text` reads it back. A plain word needs no quotes."""
    if value is None:
        return "none"
    if isinstance(value, str) and value.isidentifier() and value.lower() not in _RESERVED_WORDS:
        return value
    return json.dumps(value, ensure_ascii=False)


def _fits_in_address(key: str, name: str) -> bool:
    """Tell whether an address may carry this setting. It never carries an input or a table."""
    declared = ANALYSES[key].declared[name]
    return not isinstance(declared, Input) and not isinstance(declared.default, dict)


def _expire(uploads_key: str) -> None:
    _UPLOADS.pop(uploads_key, []).clear()
