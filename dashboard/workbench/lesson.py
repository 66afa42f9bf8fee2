"""A lesson, on a copy of the demo, so that the visitor's own work is left as it is."""

from collections.abc import Callable

from ...analyses.core.analysis import Analysis
from ..components.guide import Guide
from ..components.html import Html, action, prose
from ..server.config import demo_config
from .teaching import Teaching


class Lesson:
    def __init__(self, demo: Analysis, guide: Guide, on_end: Callable[[], object]) -> None:
        self._demo, self._steps, self._on_end = demo, guide.lesson, on_end
        self.page = guide.page(demo.copy())
        self._first_view_state = self.page.view_state
        self._bar = Html(self._act, css_classes=["lesson-bar"])
        self._teaching = Teaching(self.page, guide, demo_config().planted(demo))
        self.page.main.insert(0, self._bar)
        self._show(0)

    def _act(self, name: str) -> None:
        if name in ("Leave", "Finish"):
            self._on_end()
        else:
            self._show(min(max(self._at + (1 if name == "Next" else -1), 0), len(self._steps) - 1))

    def _show(self, at: int) -> None:
        self._at, step, is_last = at, self._steps[at], at == len(self._steps) - 1
        self.page.analysis.update(**self._demo.settings | dict(step.settings))
        self.page.set_view_state(self._first_view_state | dict(step.view_state))
        buttons = action("Back", disabled=at == 0)
        buttons += action("Finish" if is_last else "Next", kind="main") + action("Leave")
        self._bar.write(
            f'<div class="lesson"><div><b>{at + 1} of {len(self._steps)}. {prose(step.title)}</b> '
            f'{prose(step.text)}</div><div class="buttons">{buttons}</div></div>'
        )
