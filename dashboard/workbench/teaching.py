"""This module adds two switches to a page: what chance alone gives, and what was planted."""

from collections.abc import Sequence
from functools import partial
from html import escape
from typing import Any

import panel_material_ui as mui
import param

from ..components.fields import SWITCH, field_note
from ..components.guide import Guide
from ..components.html import Html, heading
from ..components.live import Job
from ..components.page import Page


class Teaching(param.Parameterized):
    """Teaching adds the shuffle switch to a page's sidebar.

    If a simulation `planted` anything, it also adds a switch that scores the result against that.
    """

    shows_truth = param.Boolean(False)

    def __init__(self, page: Page[Any], guide: Guide, planted: Sequence[str]) -> None:
        super().__init__()
        self._page = page
        self._guide = guide
        self._planted = planted
        self._scores = Html(css_classes=["planted"], visible=False)
        note = field_note(f"This shuffles {page.shown.shuffle_effect}, to show what chance gives.")
        parts = [heading("Check against chance"), page.controls.field("shuffle"), note]
        if planted:
            switch = mui.Switch.from_param(
                self.param.shows_truth,
                label="Show planted truth",
                description="Scores the present result.",
                margin=(2, 8),
                **SWITCH,
            )
            parts.append(switch)
            page.view_state_owners.append(self)
            page.main.insert(1, self._scores)
            self.param.watch(page.follow(self._plan, is_slow=True).request, "shows_truth")
        page.sidebar.objects = [*page.sidebar.objects[:-1], *parts, page.sidebar.objects[-1]]

    def _plan(self) -> Job[list[tuple[bool, str]]] | None:
        """Return the job that scores the present result, if the switch is on."""
        self._scores.visible = self.shows_truth
        if not self.shows_truth:
            self._scores.write("")
            return None
        self._scores.write('<div class="truth muted">Scoring…</div>')
        snapshot = self._page.analysis.snapshot()
        return Job(partial(self._guide.score, snapshot, self._planted), self._draw)

    def _draw(self, scores: list[tuple[bool, str]]) -> None:
        items = "".join(
            f"<span>{'✔' if is_found else '✘'} {escape(text)}</span>" for is_found, text in scores
        )
        self._scores.write(f'<div class="truth"><span><b>Planted:</b></span> {items}</div>')
