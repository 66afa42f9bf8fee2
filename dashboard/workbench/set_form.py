"""This module keeps what is selected on a page as a named set."""

from collections.abc import Callable
from html import escape
from typing import Any

import panel_material_ui as mui

from ...analyses.project.set_definition import Definition, members
from ...data.errors import InputError
from ..components.buttons import button
from ..components.fields import FIELD, SWITCH
from ..components.guide import Guide
from ..components.html import Html, action, hint
from ..components.live import OnDemandJobs
from ..components.page import Page, row, stack
from ..components.status import Status
from .workspace import Workspace

_SELECTED = "The selected result"
_ABOUT = (
    "A set is a named list of genes or regions. On the page Sets you can download it, test it, or"
    " use it in another analysis. If it follows the settings, it changes when you move a slider."
)


class SetForm:
    """A SetForm asks for a set's name and kind, and adds the set to the project."""

    def __init__(
        self,
        workspace: Workspace,
        page: Page[Any],
        guide: Guide,
        open_page: Callable[[str], object],
    ) -> None:
        self._sets = workspace.project.sets
        self._page = page
        status = Status("")
        self._jobs = OnDemandJobs(status)
        self._confirmation = Html(open_page)
        self._name = mui.TextInput(label="Name of the set", **FIELD)
        self._name.param.watch(lambda _event: self._keep(), "enter_pressed")
        self._scope = mui.Select(label="From", options=[_SELECTED, guide.whole_set], **FIELD)
        kinds = list(page.analysis.snapshot().set_kinds)
        self._kind = mui.Select(label="As", options=kinds, **FIELD)
        self._is_live = mui.Switch(
            label="Follow the settings", value=True, align="center", width=170, **SWITCH
        )
        keep = button("Keep", self._keep, variant="contained", disable_elevation=True)
        form = row(self._name, self._scope, self._kind, self._is_live, keep, margin=(8, 0, 0, 0))
        self.layout = stack(Html(html=hint(_ABOUT)), form, status.layout, self._confirmation)

    def _keep(self) -> None:
        """Compute the set's members in a job, and define the set if that succeeds."""
        snapshot = self._page.analysis.snapshot()
        name = (self._name.value_input or self._name.value).strip()
        is_live = self._is_live.value
        pick = self._page.pick if self._scope.value == _SELECTED else None
        definition = Definition(self._page.analysis.key, self._kind.value, pick or None)
        self._confirmation.write("")

        def compute() -> tuple[Definition, str]:
            if snapshot.shuffles and not is_live:
                raise InputError("The data are shuffled, and a fixed set would not show that.")
            set_members = members(name, snapshot, definition)
            kept = definition if is_live else definition.frozen(set_members)
            contents = definition.size(set_members)
            if pick:
                contents += f" of {pick}"
            return kept, contents

        self._jobs.run(compute, lambda result: self._define(name, *result))

    def _define(self, name: str, definition: Definition, contents: str) -> None:
        self._sets.define(name, definition)
        message = escape(f"Kept {contents} as '{name}'.")
        self._confirmation.write(f'<div class="done">{message} {action("Use it", "sets")}</div>')
