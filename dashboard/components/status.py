"""The line at the top of a page: the funnel, progress, faults, and notes on the inputs."""

from collections.abc import Callable, Sequence
from html import escape

import panel as pn

from ...data.errors import counted
from .html import Html, action


class Status:
    def __init__(self, waiting: str = "Reading the inputs…") -> None:
        self._funnel = self._advice = ""
        self._tasks: dict[object, tuple[str, Callable[[], None] | None]] = {}
        self._faults: dict[object, str] = {}
        self._waiting = f'<div class="funnel muted">{waiting}</div>' * bool(waiting)
        self._line = Html(html=self._waiting)
        self._notes = Html(width=140)
        self._running = Html(self._cancel_tasks, width=0)
        self.layout = pn.Row(
            self._line,
            self._notes,
            self._running,
            sizing_mode="stretch_width",
            css_classes=["status"],
        )

    def summarise(self, funnel: str, advice: str, notices: Sequence[str]) -> None:
        self._funnel, self._advice = funnel, advice
        items = "".join(f"<li>{escape(notice)}</li>" for notice in notices)
        summary = f"<summary>{counted(len(notices), 'note')} on the inputs</summary>"
        self._notes.html = f"<details>{summary}<ul>{items}</ul></details>" if notices else ""

    def progress(
        self, owner: object, task: str, done: int, total: int, cancel: Callable[[], None] | None
    ) -> None:
        bar = f' <progress value="{done}" max="{total}"></progress>' if total else ""
        self._tasks[owner] = (f"{escape(task)}…{bar}", cancel)
        self._draw()

    def finish(self, owner: object, fault: str = "") -> None:
        self._tasks.pop(owner, None)
        self._faults[owner] = fault
        self._draw()

    def push(self) -> None:
        """A notebook sends changes to plots only when it is told to."""
        pn.io.push_notebook(self.layout)

    def _cancel_tasks(self, _action: str) -> None:
        for _, cancel in list(self._tasks.values()):
            if cancel:
                cancel()

    def _draw(self) -> None:
        tasks = "".join(f'<div class="task">{text}</div>' for text, _ in self._tasks.values())
        kept = " The last good result stays on the page." if self._funnel else ""
        faults = dict.fromkeys(fault for fault in self._faults.values() if fault)
        self._line.html = (
            f'<div class="line"><span class="funnel">{escape(self._funnel)}</span></div>'
            * bool(self._funnel)
            + "".join(f'<div class="fault" role="alert">{escape(f)}{kept}</div>' for f in faults)
            + (f'<div class="advice">{escape(self._advice)}</div>' if self._advice else "")
        ) or self._waiting
        cancel = action("Cancel") * any(cancel for _, cancel in self._tasks.values())
        # It floats, so that nothing on the page moves when it comes and goes.
        self._running.html = f'<div class="toast"><div>{tasks}</div>{cancel}</div>' * bool(tasks)
