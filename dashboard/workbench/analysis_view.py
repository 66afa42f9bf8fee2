"""This module gives an analysis its place in the workbench: its page and its four tools."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from html import escape
from typing import Any

from ...analyses.project.project import Project
from ...analyses.project.saving import script
from ..components.downloads import download
from ..components.guide import Guide
from ..components.html import Html, action, hint, study_title
from ..components.live import OnDemandJobs
from ..components.page import STICKY, Page, card, stack
from ..components.status import Status
from ..server.config import demo_config
from .inputs_panel import InputsPanel
from .lesson import Lesson
from .links import Address, address_of, link_to
from .screen import Screen
from .set_form import SetForm
from .teaching import Teaching
from .view_state import show_view
from .workspace import Workspace

OWN_DATA = "Own data"  # opens Inputs, without any simulated ones
LESSON = "Guided lesson"
_SCRIPT = "Python script"
_KEEP_SET = "Keep set"
_TOOLS = {
    "Inputs": "See the files of this analysis, or give your own.",
    _SCRIPT: "Show the script that gives this result.",
    LESSON: "Learn this analysis step by step, on simulated data.",
    _KEEP_SET: "Name those of the selected result, to test them or to use them elsewhere.",
}
_TOOLS_THAT_NEED_INPUTS = (_KEEP_SET, _SCRIPT)
_TOOLS_THAT_REPLACE_PAGE = ("Inputs", LESSON)
_MOST_SHOWN = 5000  # characters of a script


class AnalysisView:
    """An AnalysisView shows an analysis's page, or the tool that the visitor has picked.

    Inputs and Lesson take the page's place. The other two open in a drawer above it.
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
        self._unloaded = Html(self._on_unloaded, margin=(0, 14))
        self._drawer = stack()
        self._drawer.styles = STICKY
        self._drawer.margin = self._status.layout.margin = (0, 16)
        self._lesson_start = Address(key)
        self._screen: Any = None
        self._watcher = self._analysis.param.watch(
            self._update_script, list(self._analysis.declared)
        )

    def open(self, screen: Screen, tool: str) -> None:
        self._screen = screen
        self._select_tool(tool)

    def open_lesson(self, screen: Screen, start: Address) -> None:
        self._screen = screen
        self._select_tool(LESSON, start)

    @property
    def address(self) -> Address:
        """Return the address of the lesson if one is open, and otherwise of the visitor's work."""
        if self._tool == LESSON:
            return self._lesson.address if self._lesson else self._lesson_start
        return address_of(self._workspace.project, self._workspace.config.project, self._key)

    def link(self) -> tuple[Address, list[str]]:
        """Return the address with what the visitor is looking at, and what it cannot carry."""
        if self._tool == LESSON:
            view_state = self._lesson.page.view_state if self._lesson else {}
            return replace(self.address, view_state=view_state), []
        workspace = self._workspace
        view_state = workspace.view_state.get(self._key, {})
        return link_to(workspace.project, workspace.config.project, self._key, view_state)

    def stop(self) -> None:
        """Cancel all work and close the tools. The page is kept, to be opened again."""
        self._tool = ""
        self._jobs.cancel()
        self._precomputing.cancel()
        if self._page:
            self._page.stop()
        if self._inputs_panel:
            self._inputs_panel.stop()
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

    def _select_tool(self, tool: str, lesson_start: Address | None = None) -> None:
        """Show a tool, or with "" the page alone. An analysis without inputs asks for some."""
        starts_empty = tool == OWN_DATA and self._key in self._workspace.project.simulated
        if tool == OWN_DATA or (not self._analysis.inputs and tool != LESSON):
            tool = "Inputs"
        if tool in _TOOLS_THAT_REPLACE_PAGE or self._tool in _TOOLS_THAT_REPLACE_PAGE:
            self.stop()
        self._tool = tool
        self._draw_header()
        self._workspace.changed()
        if tool == "Inputs":
            panel = self._inputs_panel = self._inputs_panel or InputsPanel(
                self._workspace, self._key, self._guide, self._on_inputs_event
            )
            panel.start(starts_empty)
            self._screen.show([self._header, panel.sidebar], [panel.layout])
        elif tool == LESSON:
            self._lesson_start = lesson_start or Address(self._key)
            self._screen.show([self._header], [self._status.layout])
            self._jobs.run(lambda: demo_config().project, self._start_lesson)
        else:
            page = self._page or self._new_page()
            if tool == _KEEP_SET:
                form = SetForm(self._workspace, page, self._guide, self._open_page)
                self._drawer.objects = [card(form.layout)]
            else:
                self._drawer.objects = []
            self._update_script()
            self._show_page(page)

    def _show_page(self, page: Page[Any]) -> None:
        """Show a page, and compute its main result while the browser builds it."""
        self._draw_unloaded()
        main = [self._status.layout, self._unloaded, self._drawer, page.main]
        headline = partial(page.analysis.snapshot().headline, wait=False)
        self._precomputing.run(headline, lambda _headline: None)
        self._screen.show([self._header, page.sidebar], main, partial(self._start_page, page))

    def _draw_unloaded(self) -> None:
        """Remind the visitor of the changes under Inputs that the results do not have."""
        draft = self._workspace.drafts.get(self._key)
        if draft and draft.is_pending and self._tool != LESSON:
            text = "Your changes under Inputs are not loaded, so these results are without them."
            buttons = action("Back to Inputs") + action("Discard the changes")
            self._unloaded.write(f'<div class="advice unloaded">{text} {buttons}</div>')
        else:
            self._unloaded.write("")

    def _on_unloaded(self, button: str) -> None:
        if button == "Back to Inputs":
            self._select_tool("Inputs")
        else:
            self._workspace.draft(self._key).discard()
            self._draw_unloaded()

    def _start_page(self, page: Page[Any]) -> None:
        self._precomputing.cancel()  # the page goes on from there, and shows the progress
        page.start()

    def _draw_header(self) -> None:
        """Draw the study's title and the tools' buttons at the top of the sidebar."""
        project = self._workspace.project
        if self._tool == LESSON:
            title = study_title("Lesson", is_simulated=True)
        else:
            title = study_title(project.title, is_simulated=self._key in project.simulated)
        labels = {_KEEP_SET: f"Keep {self._guide.set_members(self._analysis.snapshot())} as a set"}
        buttons = "".join(
            action(
                labels.get(tool, tool),
                tool,
                kind="on" if tool == self._tool else "",
                disabled=tool in _TOOLS_THAT_NEED_INPUTS and not self._analysis.inputs,
                tip=tip,
            )
            for tool, tip in _TOOLS.items()
        )
        self._header.write(f'{title}<div class="tools">{buttons}</div>')

    def _new_page(self) -> Page[Any]:
        """Build the page with the view state that the workspace holds, and keep that current."""
        workspace = self._workspace
        key = self._key
        page = self._page = self._guide.page(self._analysis)
        Teaching(page, self._guide, workspace.config.planted(self._analysis))
        show_view(page, workspace.view_state.get(key, {}))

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
        self._lesson = Lesson(
            demo.analyses[self._key],
            self._guide,
            self._lesson_start,
            self._workspace.changed,
            on_end,
        )
        self._drawer.objects = []
        self._show_page(self._lesson.page)

    def _update_script(self, *_events: object) -> None:
        """Write the script for the present settings, if the Python tool is open."""
        if self._tool != _SCRIPT:
            return
        analysis = self._analysis.copy()
        uploads = self._workspace.file_access.uploads
        is_shuffled = bool(analysis.snapshot().shuffles)
        self._jobs.run(partial(script, analysis, uploads), partial(self._show_script, is_shuffled))

    def _show_script(self, is_shuffled: bool, text: str) -> None:
        if self._tool != _SCRIPT:
            return
        html = f"<pre>{escape(text[:_MOST_SHOWN])}</pre>"
        if len(text) > _MOST_SHOWN:
            html += hint("The download has the rest.")
        save = download("Script", f"{self._key}.py", lambda: text, align="start")
        save.is_shuffled = lambda: is_shuffled
        self._drawer.objects = [card(Html(html=html, css_classes=["script"]), save)]
