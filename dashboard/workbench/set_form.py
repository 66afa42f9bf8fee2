"""Keeping what is selected on a page as a named set."""

from collections.abc import Callable
from functools import partial
from html import escape
from typing import Any

import panel_material_ui as mui

from ...analyses.project.sets import Definition, members
from ...data.errors import InputError
from ..components.buttons import button
from ..components.controls import FIELD, SWITCH
from ..components.guide import Guide
from ..components.html import Html, action
from ..components.live import OnDemandJobs, Updates
from ..components.page import Page, row, stack
from ..components.status import Status
from .workspace import Workspace

_SELECTED = "The selection"


class SetForm:
    def __init__(
        self, workspace: Workspace, page: Page[Any], guide: Guide, go: Callable[[str], object]
    ) -> None:
        self._sets, self._page, status = workspace.project.sets, page, Status("")
        self._jobs, self._done = OnDemandJobs(status), Html(go)
        self._name = mui.TextInput(label="Name of the set", **FIELD)
        self._which = mui.Select(label="From", options=[_SELECTED, guide.whole_set], **FIELD)
        self._kind = mui.Select(
            label="As", options=list(page.analysis.snapshot().set_kinds), **FIELD
        )
        self._is_live = mui.Switch(
            label="Follow the settings", value=True, align="center", width=170, **SWITCH
        )
        keep = button("Keep", self._keep, variant="contained", disable_elevation=True)
        form = row(self._name, self._which, self._kind, self._is_live, keep, margin=(8, 0, 0, 0))
        self.layout = stack(form, status.layout, self._done)

    def _keep(self) -> None:
        analysis = self._page.analysis.snapshot()
        name, is_live = (self._name.value_input or self._name.value).strip(), self._is_live.value
        pick = self._page.pick if self._which.value == _SELECTED else None
        definition = Definition(self._page.analysis.key, self._kind.value, pick or None)
        self._done.write("")

        def job() -> Updates:
            if analysis.shuffles and not is_live:
                raise InputError("The data are shuffled, and a fixed set would not show that.")
            found = members(name, analysis, definition)
            size = definition.size(found)
            told = escape(f"Kept {size}{f' of {pick}' if pick else ''} as '{name}'.")
            return [
                partial(
                    self._sets.define, name, definition if is_live else definition.frozen(found)
                ),
                partial(
                    self._done.write, f'<div class="done">{told} {action("Use it", "sets")}</div>'
                ),
            ]

        self._jobs.run(job)
