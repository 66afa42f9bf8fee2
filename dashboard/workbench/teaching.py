"""Two switches for any page: what chance alone gives, and what the simulation planted."""

from collections.abc import Sequence
from functools import partial
from html import escape
from typing import Any

import panel_material_ui as mui
import param

from ..components.controls import SWITCH
from ..components.guide import Guide
from ..components.html import Html, heading
from ..components.live import Job
from ..components.page import Page


class Teaching(param.Parameterized):
    shows_truth = param.Boolean(False)

    def __init__(self, page: Page[Any], guide: Guide, planted: Sequence[str]) -> None:
        super().__init__()
        self._page, self._guide, self._planted = page, guide, planted
        self._line = Html(css_classes=["planted"])
        parts = [heading("Check"), page.controls.field("shuffle")]
        if planted:
            label = {"label": "Show planted truth", "description": "Scores the present result."}
            parts.append(
                mui.Switch.from_param(self.param.shows_truth, margin=(2, 8), **label, **SWITCH)
            )
            page.view_state_owners.append(self)
            page.main.insert(1, self._line)
            self.param.watch(page.follow(self._plan, is_slow=True).request, "shows_truth")
        page.sidebar.objects = [*page.sidebar.objects[:-1], *parts, page.sidebar.objects[-1]]

    def _plan(self) -> Job | None:
        self._line.write('<div class="truth muted">Scoring…</div>' * self.shows_truth)
        if not self.shows_truth:
            return None
        analysis = self._page.analysis.snapshot()

        def job() -> Any:
            marks = self._guide.score(analysis, self._planted)
            texts = (
                f"<span>{'✔' if found else '✘'} {escape(text)}</span>" for found, text in marks
            )
            truth = f'<div class="truth"><span><b>Planted:</b></span> {"".join(texts)}</div>'
            return [partial(self._line.write, truth)]

        return job
