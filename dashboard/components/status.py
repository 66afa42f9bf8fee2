"""The top of a page shows what was found, the funnel, progress, faults and notes on inputs."""

from collections.abc import Callable, Sequence
from html import escape

import panel as pn

from ...data.errors import counted
from ...data.export.shuffled import MARK
from .html import Html, action

_OUTDATED = "Cancelled, so the page does not show the result of the present settings."


class Status:
    """Shows a page's funnel, and the progress and the fault of each owner, such as a `Live`.

    `waiting` is shown for as long as there is nothing else to say.
    """

    def __init__(self, waiting: str = "Reading the inputs…") -> None:
        self._summary = ""
        self._funnel = ""
        self._advice = ""
        self._tasks: dict[object, tuple[str, Callable[[], None] | None]] = {}
        # For each owner, what runs its job again, and whether the page is out of date without it.
        self._cancelled: dict[object, tuple[Callable[[], None], bool]] = {}
        self._faults: dict[object, str] = {}
        self._placeholder = f'<div class="funnel muted">{waiting}</div>' if waiting else ""
        self._line = Html(html=self._placeholder)
        self._notes = Html(width=140)
        self.toast = Html(self.press, width=0)
        self.layout = pn.Row(
            self._line,
            self._notes,
            self.toast,
            sizing_mode="stretch_width",
            css_classes=["status"],
        )

    def summarise(self, summary: str, funnel: str, advice: str, notices: Sequence[str]) -> None:
        """Take the words on a new result. All but the notices appear when the job finishes."""
        self._summary = summary
        self._funnel = funnel
        self._advice = advice
        items = "".join(f"<li>{escape(notice)}</li>" for notice in notices)
        summary = f"<summary>{counted(len(notices), 'note')} on the inputs</summary>"
        self._notes.html = f"<details>{summary}<ul>{items}</ul></details>" if notices else ""

    def progress(
        self, owner: object, task: str, done: int, total: int, cancel: Callable[[], None] | None
    ) -> None:
        """Show the owner's task, with a bar if it has a `total` and a button if it has `cancel`."""
        bar = f' <progress value="{done}" max="{total}"></progress>' if total else ""
        self._tasks[owner] = (f"{escape(task)}…{bar}", cancel)
        self._draw()

    def finish(self, owner: object, fault: str = "") -> None:
        """Remove the owner's task, and replace its last fault with this one."""
        self._tasks.pop(owner, None)
        self._faults[owner] = fault
        self._draw()

    def cancelled(self, owner: object, run_again: Callable[[], None], is_outdated: bool) -> None:
        """Replace the owner's task with an offer to run it again, until `clear_cancelled`."""
        self._tasks.pop(owner, None)
        self._cancelled[owner] = (run_again, is_outdated)
        self._draw()

    def clear_cancelled(self, owner: object) -> None:
        if self._cancelled.pop(owner, None):
            self._draw()

    def push(self) -> None:
        """Send the page's changes to a notebook, which gets those of plots only when asked."""
        pn.io.push_notebook(self.layout)

    def press(self, label: str) -> None:
        """Do what one of the buttons in the box of tasks says."""
        if label == "Cancel":
            callbacks = [cancel for _, cancel in self._tasks.values() if cancel]
        else:
            callbacks = [run_again for run_again, _ in self._cancelled.values()]
        for callback in callbacks:
            callback()

    def _draw(self) -> None:
        self._line.html = self._line_html() or self._placeholder
        self.toast.html = self._tasks_html()

    def _line_html(self) -> str:
        html = ""
        reassurance = ""
        if self._summary:
            html += f'<div class="summary">{escape(self._summary)}</div>'
        if self._funnel:
            steps = " → ".join(f"<span>{escape(step)}</span>" for step in self._funnel.split(" → "))
            # An exported figure looks for this attribute, to say so in its title.
            mark = " data-shuffled" if self._funnel.startswith(MARK) else ""
            html += f'<div class="line"{mark}><span class="funnel">{steps}</span></div>'
            reassurance = " The last good result stays on the page."
        for fault in dict.fromkeys(self._faults.values()):  # several jobs can meet the same one
            if fault:
                html += f'<div class="fault" role="alert">{escape(fault)}{reassurance}</div>'
        if any(is_outdated for _, is_outdated in self._cancelled.values()):
            html += f'<div class="advice">{_OUTDATED}</div>'
        if self._advice:
            html += f'<div class="advice">{escape(self._advice)}</div>'
        return html

    def _tasks_html(self) -> str:
        """Return the box of running tasks. It floats, so nothing moves when it comes and goes."""
        html = "".join(f'<div class="task">{text}</div>' for text, _ in self._tasks.values())
        if any(cancel for _, cancel in self._tasks.values()):
            html += action("Cancel")
        if self._cancelled:
            html = f'<div class="cancelled">Cancelled. {action("Run again")}</div>{html}'
        return f'<div class="toast">{html}</div>' if html else ""
