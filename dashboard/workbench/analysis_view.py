"""This module gives an analysis its place in the workbench: its page and its four tools."""

from collections.abc import Callable
from functools import partial
from html import escape
from typing import Any

from ...analyses.core.snapshot import Snapshot
from ...analyses.project.project import Project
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
_TOOLS_THAT_NEED_INPUTS = ("Keep set", "Python")
_TOOLS_THAT_REPLACE_PAGE = ("Inputs", "Lesson")
_MOST_SHOWN = 5000  # characters of a script


class AnalysisView:
    """An AnalysisView shows an analysis's page, or the tool that the visitor has picked.

    Inputs and Lesson take the page's place. Keep set and Python open in a drawer above it.
    """

    def __init__(
        self, workspace: Workspace, key: str, guide: Guide, open_page: Callable[[str], object]
    ) -> None:
        self._workspace = workspace
        self._key = key
        self._guide = guide
        self._open_page = open_page
        self._analysis = workspace.project.analyses[key]
        self._page: Page[Any] | None = None
        self._lesson: Lesson | None = None
        self._inputs_panel: InputsPanel | None = None
        self._tool = ""
        self._status = Status("")
        self._jobs = OnDemandJobs(self._status)
        self._precomputing = OnDemandJobs(Status(""))
        self._header = Html(self._toggle_tool, margin=(0, 8))
        self._drawer = stack()
        self._drawer.margin = self._status.layout.margin = (0, 14)
        self._screen: Any = None
        self._watcher = self._analysis.param.watch(
            self._update_script, list(self._analysis.declared)
        )

    def open(self, screen: Screen, tool: str) -> None:
        self._screen = screen
        self._select_tool(tool)

    def stop(self) -> None:
        """Cancel all work and close the tools. The page is kept, to be opened again."""
        self._tool = ""
        self._jobs.cancel()
        self._precomputing.cancel()
        if self._page:
            self._page.stop()
        if self._inputs_panel:
            self._inputs_panel.stop()
            self._inputs_panel = None
        if self._lesson:
            self._lesson.page.close()
            self._lesson = None

    def close(self) -> None:
        """Stop for good, and no longer watch the analysis."""
        self.stop()
        self._drop_page()
        self._analysis.param.unwatch(self._watcher)

    def _toggle_tool(self, tool: str) -> None:
        self._select_tool("" if tool == self._tool else tool)

    def _select_tool(self, tool: str) -> None:
        """Show a tool, or with "" the page alone. An analysis without inputs asks for some."""
        if not self._analysis.inputs and tool != "Lesson":
            tool = "Inputs"
        if tool in _TOOLS_THAT_REPLACE_PAGE or self._tool in _TOOLS_THAT_REPLACE_PAGE:
            self.stop()
        self._tool = tool
        self._draw_header()
        if tool == "Inputs":
            panel = InputsPanel(self._workspace, self._key, self._guide, self._on_inputs_event)
            self._inputs_panel = panel
            self._screen.show([self._header, panel.sidebar], [panel.layout])
        elif tool == "Lesson":
            self._screen.show([self._header], [self._status.layout])
            self._jobs.run(lambda: [partial(self._start_lesson, demo_config().project)])
        else:
            page = self._page or self._new_page()
            if tool == "Keep set":
                form = SetForm(self._workspace, page, self._guide, self._open_page)
                self._drawer.objects = [form.layout]
            else:
                self._drawer.objects = []
            self._update_script()
            self._show_page(page)

    def _show_page(self, page: Page[Any]) -> None:
        main = [self._status.layout, self._drawer, page.main]
        self._precomputing.run(partial(_precompute, page.analysis.snapshot()))
        self._screen.show([self._header, page.sidebar], main, partial(self._start_page, page))

    def _start_page(self, page: Page[Any]) -> None:
        self._precomputing.cancel()  # the page goes on from there, and shows the progress
        page.start()

    def _draw_header(self) -> None:
        """Draw the study's title and the tools' buttons at the top of the sidebar."""
        project = self._workspace.project
        if self._tool == "Lesson":
            title = study_title("Lesson", is_simulated=True)
        elif self._key in project.simulated:
            title = study_title(project.title, is_simulated=True)
        elif project.simulated:  # the title is that of the simulation, which these data replaced
            title = study_title("Your data", is_simulated=False)
        else:
            title = study_title(project.title, is_simulated=False)
        buttons = "".join(
            action(
                tool,
                kind="on" if tool == self._tool else "",
                disabled=tool in _TOOLS_THAT_NEED_INPUTS and not self._analysis.inputs,
            )
            for tool in _TOOLS
        )
        self._header.write(f'{title}<div class="tools">{buttons}</div>')

    def _new_page(self) -> Page[Any]:
        """Build the page with the view state that the workspace holds, and keep that current."""
        workspace = self._workspace
        key = self._key
        page = self._page = self._guide.page(self._analysis)
        Teaching(page, self._guide, workspace.config.planted(self._analysis))
        page.set_view_state(workspace.view_state.get(key, {}))

        def store_view_state(*_events: object) -> None:
            workspace.view_state[key] = page.view_state
            workspace.changed()

        for owner in page.view_state_owners:
            names = [name for name in page.view_state if name in owner.param]
            owner.param.watch(store_view_state, names)
        return page

    def _drop_page(self) -> None:
        if self._page:
            self._page.close()
        self._page = None

    def _on_inputs_event(self, event: str) -> None:
        if event == "results":
            self._select_tool("")
            return
        self._drop_page()  # what was selected on it belongs to the old inputs
        self._workspace.view_state.pop(self._key, None)
        self._draw_header()

    def _start_lesson(self, demo: Project) -> None:
        on_end = partial(self._select_tool, "")
        self._lesson = Lesson(demo.analyses[self._key], self._guide, on_end)
        self._drawer.objects = []
        self._show_page(self._lesson.page)

    def _update_script(self, *_events: object) -> None:
        """Write the script for the present settings, if the Python tool is open."""
        if self._tool != "Python":
            return
        analysis = self._analysis.copy()
        uploads = self._workspace.file_access.uploads
        is_shuffled = bool(analysis.snapshot().shuffles)
        self._jobs.run(lambda: [partial(self._show_script, script(analysis, uploads), is_shuffled)])

    def _show_script(self, text: str, is_shuffled: bool) -> None:
        if self._tool != "Python":
            return
        html = f"<pre>{escape(text[:_MOST_SHOWN])}</pre>"
        if len(text) > _MOST_SHOWN:
            html += hint("The download has the rest.")
        save = download("Script", f"{self._key}.py", lambda: text, align="start")
        save.is_shuffled = lambda: is_shuffled
        self._drawer.objects = [Html(html=html, css_classes=["script"]), save]


def _precompute(snapshot: Snapshot) -> Updates:
    """Compute the main result while the browser builds the page. Nothing is drawn."""
    snapshot.headline(wait=False)
    return []
