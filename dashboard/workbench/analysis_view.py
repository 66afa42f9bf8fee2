"""An analysis's place in the workbench: its page, its inputs, its lesson, and its tools."""

from collections.abc import Callable
from functools import partial
from html import escape
from typing import Any

from ...analyses.core.snapshot import Snapshot
from ...analyses.project.saving import script
from ..components.downloads import download
from ..components.guide import Guide
from ..components.html import Html, action, hint, study_title
from ..components.live import OnDemandJobs, Updates
from ..components.page import Page, stack
from ..components.status import Status
from ..server.config import demo_config
from .inputs_panel import InputsPanel
from .lesson import Lesson
from .screen import Screen
from .set_form import SetForm
from .teaching import Teaching
from .workspace import Workspace

_TOOLS = ("Inputs", "Keep set", "Python", "Lesson")
_MOST_SHOWN = 5000  # characters of a script


class AnalysisView:
    def __init__(
        self, workspace: Workspace, key: str, guide: Guide, go: Callable[[str], object]
    ) -> None:
        self._workspace, self._key, self._guide, self._go = workspace, key, guide, go
        self._analysis = workspace.project.analyses[key]
        self._page: Page[Any] | None = None
        self._lesson: Lesson | None = None
        self._panel: InputsPanel | None = None
        self._tool, self._status = "", Status("")
        self._jobs, self._ahead = OnDemandJobs(self._status), OnDemandJobs(Status(""))
        self._head, self._drawer = Html(self._toggle, margin=(0, 8)), stack()
        self._drawer.margin = self._status.layout.margin = (0, 14)
        self._screen: Any = None
        self._watcher = self._analysis.param.watch(self._script, list(self._analysis.declared))

    def open(self, screen: Screen, tool: str) -> None:
        self._screen = screen
        self._use(tool)

    def stop(self) -> None:
        self._tool = ""
        self._jobs.cancel()
        self._ahead.cancel()
        if self._page:
            self._page.stop()
        if self._panel:
            self._panel.stop()
            self._panel = None
        if self._lesson:
            self._lesson.page.close()
            self._lesson = None

    def close(self) -> None:
        self.stop()
        self._drop_page()
        self._analysis.param.unwatch(self._watcher)

    def _toggle(self, tool: str) -> None:
        self._use("" if tool == self._tool else tool)

    def _use(self, tool: str) -> None:
        tool = tool if self._analysis.inputs or tool == "Lesson" else "Inputs"
        if {tool, self._tool} & {"Inputs", "Lesson"}:
            self.stop()
        self._tool = tool
        self._draw_head()
        if tool == "Inputs":
            panel = self._panel = InputsPanel(
                self._workspace, self._key, self._guide, self._on_inputs
            )
            self._screen.show([self._head, panel.sidebar], [panel.layout])
        elif tool == "Lesson":
            self._screen.show([self._head], [self._status.layout])
            self._jobs.run(lambda: [partial(self._teach, demo_config().project)])
        else:
            page = self._page or self._new_page()
            is_keeping = tool == "Keep set"
            form = (
                [SetForm(self._workspace, page, self._guide, self._go).layout] if is_keeping else []
            )
            self._drawer.objects = form
            self._script()
            self._show(page)

    def _show(self, page: Page[Any]) -> None:
        main = [self._status.layout, self._drawer, page.main]
        self._ahead.run(partial(_compute_ahead, page.analysis.snapshot()))
        self._screen.show([self._head, page.sidebar], main, partial(self._start, page))

    def _start(self, page: Page[Any]) -> None:
        self._ahead.cancel()  # the page goes on from there, and shows the progress
        page.start()

    def _draw_head(self) -> None:
        project, is_lesson = self._workspace.project, self._tool == "Lesson"
        is_simulated = is_lesson or self._key in project.simulated
        title = project.title if is_simulated or not project.simulated else "Your data"
        is_empty = not self._analysis.inputs
        tools = (
            action(tool, "", "on" * (tool == self._tool), is_empty and tool in _TOOLS[1:3])
            for tool in _TOOLS
        )
        title = study_title("Lesson" if is_lesson else title, is_simulated)
        self._head.write(f'{title}<div class="tools">{"".join(tools)}</div>')

    def _new_page(self) -> Page[Any]:
        workspace, key = self._workspace, self._key
        page = self._page = self._guide.page(self._analysis)
        Teaching(page, self._guide, workspace.config.planted(self._analysis))
        page.set_view_state(workspace.view_state.get(key, {}))

        def looked(*_events: object) -> None:
            workspace.view_state[key] = page.view_state
            workspace.changed()

        for owner in page.view_state_owners:
            owner.param.watch(looked, [name for name in page.view_state if name in owner.param])
        return page

    def _drop_page(self) -> None:
        if self._page:
            self._page.close()
        self._page = None

    def _on_inputs(self, event: str) -> None:
        if event == "results":
            self._use("")
            return
        self._drop_page()  # what was selected on it belongs to the old inputs
        self._workspace.view_state.pop(self._key, None)
        self._draw_head()

    def _teach(self, demo: Any) -> None:
        self._lesson = Lesson(demo.analyses[self._key], self._guide, partial(self._use, ""))
        self._drawer.objects = []
        self._show(self._lesson.page)

    def _script(self, *_events: object) -> None:
        if self._tool != "Python":
            return
        analysis = self._analysis.copy()
        uploads = self._workspace.file_access.uploads

        def job() -> Updates:
            text = script(analysis, uploads)
            cut = hint("The download has the rest.") * (len(text) > _MOST_SHOWN)
            return [partial(show, f"<pre>{escape(text[:_MOST_SHOWN])}</pre>{cut}", text)]

        def show(html: str, text: str) -> None:
            if self._tool == "Python":
                save = download("Script", f"{self._key}.py", lambda: text, align="start")
                self._drawer.objects = [Html(html=html, css_classes=["script"]), save]

        self._jobs.run(job)


def _compute_ahead(snapshot: Snapshot) -> Updates:
    """While the browser builds the page."""
    snapshot.headline(wait=False)
    return []
