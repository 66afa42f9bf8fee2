"""One visitor's project and files, and how they are carried in a tab and in an address."""

import json
import secrets
import tomllib
from collections.abc import Callable
from dataclasses import replace
from threading import Timer
from typing import Any
from urllib.parse import parse_qsl, urlencode

import tomli_w

from ...analyses.core.changes import changes_between
from ...analyses.core.settings import Input, from_text
from ...analyses.project.project import Project, parse_project, to_toml_value
from ...analyses.registry import ANALYSES
from ...data.errors import InputError, examples
from ...data.source import Source
from ..server.config import ServerConfig
from ..server.file_access import UploadBatch

KEEP_SECONDS = 4 * 3600  # how long uploads outlive their tab's connection
_UPLOADS: dict[str, list[UploadBatch]] = {}


class Workspace:
    """Its project has every analysis. Those with no inputs wait for some."""

    def __init__(self, config: ServerConfig, work: str = "") -> None:
        self.config, self.file_access = config, config.file_access()
        self.faults: list[str] = []
        self.view_state: dict[str, dict[str, Any]] = {}
        self.on_change: Callable[[], object] = lambda: None
        self._ticket = secrets.token_urlsafe(24)
        self.unrestored = ""
        try:
            self.open(self._restored(json.loads(work)) if work else config.project)
        except (ValueError, KeyError, TypeError) as error:
            self.faults.append(f"The work in this tab could not be restored: {error}")
            self.unrestored = work
            self.open(config.project)

    def open(self, project: Project) -> None:
        self.project = project.copy(ANALYSES)
        self.project.sets.on_change.append(self.changed)
        for analysis in self.project.analyses.values():
            analysis.param.watch(self.changed, list(analysis.declared))

    def changed(self, *_events: object) -> None:
        self.on_change()

    def close(self) -> None:
        """A reload may still claim the uploads."""
        timer = Timer(KEEP_SECONDS * bool(self.file_access.batches), _expire, [self._ticket])
        timer.daemon, self.on_change = True, lambda: None
        timer.start()

    def work(self) -> str:
        """For the tab to keep. It can name only what this visitor may read anyway."""
        _UPLOADS[self._ticket] = self.file_access.batches
        project = tomli_w.dumps(self.project.content())
        return json.dumps(
            {"ticket": self._ticket, "project": project, "view_state": self.view_state}
        )

    def _restored(self, work: dict[str, Any]) -> Project:
        self.file_access.batches += _UPLOADS.get(work["ticket"], [])
        content, served = tomllib.loads(work["project"]), self.config.project.analyses
        shared: dict[str, dict[str, Source]] = {key: {} for key in ANALYSES}
        lost = []
        for key, kind in ANALYSES.items():
            for name, value in list(content[key].items()):
                if not isinstance(declared := kind.declared.get(name), Input):
                    continue
                own = served[key].setting(name) if key in served else None
                if own and own.files and to_toml_value(own, str) == value:
                    shared[key][name] = own  # its checksum is known
                    del content[key][name]
                    continue
                try:
                    declared.to_source(value, find=self.file_access.find)
                except InputError:
                    lost.append(f"{name} of {kind.title}")
                    del content[key][name]
        if lost:
            self.faults.append(
                f"Your settings are back, but these files are gone: {examples(lost, 20)}. Give"
                " them again under Inputs."
            )
        text = tomli_w.dumps(content)
        project = parse_project(Source(text, "the tab's project"), text, find=self.file_access.find)
        for key, sources in shared.items():
            project.analyses[key].update(**sources)
        self.view_state = work["view_state"]
        return replace(project, recorded_checksums={})

    def query(self, page: str) -> str:
        """The page, and those of its settings that differ from the served project's."""
        pairs = {"page": page}
        if page in ANALYSES:
            served = self.config.project.analyses.get(page) or ANALYSES[page]()
            for name, value in changes_between(served, self.project.analyses[page]).items():
                if _is_linkable(page, name):
                    text = "none" if value is None else json.dumps(value, ensure_ascii=False)
                    is_plain = isinstance(value, str) and value.isidentifier()
                    is_plain = is_plain and str(value).lower() not in _WORDS
                    pairs[name] = str(value) if is_plain else text
        return urlencode(pairs, safe="[],")

    def follow_query(self, query: str) -> str:
        """Applies the settings that are within their bounds, and returns the page."""
        pairs = dict(parse_qsl(query, keep_blank_values=True))
        page = pairs.pop("page", "")
        for name, text in pairs.items() if page in ANALYSES else ():
            analysis = self.project.analyses[page]
            if name not in analysis.declared:
                continue  # the token, or the theme
            try:
                if not _is_linkable(page, name):
                    raise InputError(f"{name} cannot be set there.")
                setattr(analysis, name, from_text(analysis.declared[name], text))
            except ValueError as error:
                self.faults.append(f"A setting in the address is ignored: {error}")
        return page


_WORDS = ("true", "false", "none", "inf", "nan")  # would not be read back as text


def _is_linkable(key: str, name: str) -> bool:
    declared = ANALYSES[key].declared[name]
    return not isinstance(declared, Input) and not isinstance(declared.default, dict)


def _expire(ticket: str) -> None:
    _UPLOADS.pop(ticket, []).clear()
