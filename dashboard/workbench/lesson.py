"""A lesson runs on a copy of the demo, so that the visitor's own work is left as it is."""

from collections.abc import Callable

from ...analyses.core.analysis import Analysis
from ..components.guide import Guide
from ..components.html import Html, action, prose
from ..components.page import STICKY
from ..server.config import demo_config
from .links import Address, setting_texts, with_texts
from .pointer import Pointer
from .teaching import Teaching
from .view_state import show_view


class Lesson:
    """A Lesson leads through a guide's steps, each of which sets the real controls of a page.

    It starts where `start` says, and calls `on_change` whenever its address may have changed.
    """

    def __init__(
        self,
        demo: Analysis,
        guide: Guide,
        start: Address,
        on_change: Callable[[], object],
        on_end: Callable[[], object],
    ) -> None:
        self._demo = demo
        self._steps = guide.lesson
        self._on_change = on_change
        self._on_end = on_end
        self.page = guide.page(demo.copy())
        self._first_view_state = self.page.view_state
        self._bar = Html(self._on_click, css_classes=["lesson-bar"], styles=STICKY)
        self._pointer = Pointer(height=0, margin=0, styles={"position": "absolute"})
        self._teaching = Teaching(self.page, guide, demo_config().planted(demo))
        self.page.main.insert(0, self._bar)
        self.page.main.append(self._pointer)
        self._show_step(min(max(start.lesson_step, 1), len(self._steps)) - 1)
        if start.lesson_step:
            self.page.analysis.update(**with_texts(demo, start.settings)[0].settings)
            show_view(self.page, start.view_state)
        self.page.analysis.param.watch(lambda *_events: on_change(), list(demo.declared))

    @property
    def address(self) -> Address:
        """Return the step, and the settings that differ from the demo's."""
        settings = setting_texts(self._demo, self.page.analysis)
        return Address(self._demo.key, settings, lesson_step=self._step_index + 1)

    def _on_click(self, name: str) -> None:
        if name in ("Leave", "Finish"):
            self._on_end()
        elif name == "Next":
            self._show_step(min(self._step_index + 1, len(self._steps) - 1))
        else:
            self._show_step(max(self._step_index - 1, 0))

    def _show_step(self, index: int) -> None:
        """Apply a step's settings over the demo's own, and show its text."""
        self._step_index = index
        step = self._steps[index]
        self.page.analysis.update(**self._demo.settings | dict(step.settings))
        self.page.set_view_state(self._first_view_state | dict(step.view_state))
        self._pointer.param.update(card=step.card, step=index)
        is_last = index == len(self._steps) - 1
        buttons = (
            action("Back", disabled=index == 0)
            + action("Finish" if is_last else "Next", kind="main")
            + action("Leave")
        )
        title = f"{index + 1} of {len(self._steps)}. {prose(step.title)}"
        self._bar.write(
            f'<div class="lesson"><div><b>{title}</b> {prose(step.text)}</div>'
            f'<div class="buttons">{buttons}</div></div>'
        )
        self._on_change()
