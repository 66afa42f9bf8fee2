"""The frame around the pages: the choice of page, and each visitor's own workspace."""

import logging
import warnings
from collections.abc import Sequence
from functools import partial
from html import escape
from typing import Any

import panel as pn
import panel_material_ui as mui
from panel.util.parameters import edit_readonly
from tornado.websocket import WebSocketClosedError

from ..analyses.project.project import Project
from ..analyses.registry import ANALYSES
from .components.colours import TEAL
from .components.downloads import download
from .components.html import Html, action
from .components.live import OnDemandJobs, Updates
from .components.page import stack
from .components.status import Status
from .registry import GUIDES
from .server.config import ServerConfig
from .workbench.analysis_view import AnalysisView
from .workbench.save_page import SavePage
from .workbench.screen import Screen
from .workbench.sets_page import SetsPage
from .workbench.start_page import StartPage
from .workbench.tab import Tab
from .workbench.workspace import Workspace

_TITLES = {"start": "Start"} | {key: kind.title for key, kind in ANALYSES.items()}
_TITLES |= {"sets": "Sets", "save": "Save"}
_KEEP_AFTER_MS = 250  # so that a drag is written to the tab once, and after its plots
_THEME = {
    "light": {"palette": {"primary": {"main": TEAL}}},
    "dark": {"palette": {"primary": {"main": "#5cc2d6"}}},
}
_MENU = {
    "& .MuiTab-root": {"color": "#fffd", "textTransform": "none", "px": 1.2, "minWidth": 0},
    "& .MuiTab-root.Mui-selected": {"color": "white"},
    "& .MuiTabs-indicator": {"bgcolor": "white"},
}

pn.extension("tabulator")
# The theme restyles a table in the browser, which then sends back stylesheets that we have.
warnings.filterwarnings("ignore", "reference already known")
# A visitor who leaves while a result is on its way is no fault.
logging.getLogger("asyncio").addFilter(
    lambda record: not (record.exc_info and isinstance(record.exc_info[1], WebSocketClosedError))
)


class Shell:
    """The frame comes first, and a page is built only when it is opened."""

    def __init__(self, config: ServerConfig) -> None:
        self._config, self._document = config, pn.state.curdoc
        self._workspace: Any = None
        self._pages: dict[str, Any] = {}
        self._key, self._is_due = "", False
        self._status = Status("Opening the study…" if config.given else "Preparing the demo…")
        self._jobs = OnDemandJobs(self._status)
        self._notices = Html(lambda _: self._tell([]), margin=(0, 14))
        self._top = stack(self._notices)
        self._status.layout.margin = (8, 14)
        self._screen = Screen()
        self._screen.main.append(self._status.layout)
        self._tab = Tab(config.key, self._greeted)
        self._menu = mui.TabMenu(
            items=[{"label": title} for title in _TITLES.values()],
            active=None,
            margin=0,
            align="center",
            sx=_MENU,
        )
        self._menu.param.watch(self._clicked, "active")
        self.layout = mui.Page(
            title="regulens",
            header=[pn.Row(self._menu, self._tab, margin=(0, 0, 0, 16))],
            sidebar=[self._screen.sidebar],
            main=[stack(self._top, self._screen.main)],
            sidebar_width=262,
            busy_indicator=None,
            sx={
                "& .MuiToolbar-root": {"minHeight": "48px !important"},
                "& .header": {"boxShadow": 0, "bgcolor": TEAL, "& button": {"color": "white"}},
            },
            theme_config=_THEME,
        )
        with edit_readonly(self.layout):
            self.layout.busy = False  # or the server's own flag holds on to every visitor's page
        pn.state.on_session_destroyed(self._close)

    def _greeted(self, work: str, query: str) -> None:
        # Panel drops what is sent before the browser has drawn the frame.
        pn.state.onload(lambda: self._jobs.run(partial(self._arrival, work, query)))

    def _arrival(self, work: str, query: str) -> Updates:
        workspace = Workspace(self._config, work)
        asked = workspace.follow_query(query)
        workspace.on_change = self._keep_soon
        yield partial(setattr, self, "_workspace", workspace)
        if workspace.unrestored:  # the tab's only copy is about to be overwritten
            rescue = download("The earlier work", "work.json", lambda: work, margin=(0, 14))
            yield partial(self._top.append, rescue)
        first = _first_loaded(workspace.project) if self._config.given else "start"
        yield partial(self._go, asked if asked in _TITLES else first, "", workspace.faults)

    def _clicked(self, event: Any) -> None:
        if self._workspace and (key := list(_TITLES)[event.new]) != self._key:
            self._go(key)

    def _go(self, key: str, tool: str = "", notices: Sequence[str] = ()) -> None:
        if self._key in self._pages:
            self._pages[self._key].stop()
        self._key, self._menu.active = key, list(_TITLES).index(key)
        self._tell(notices)
        page = self._pages[key] = self._pages.get(key) or self._build(key)
        page.open(self._screen, tool)
        self._keep_soon()

    def _build(self, key: str) -> Any:
        if key in GUIDES:
            return AnalysisView(self._workspace, key, GUIDES[key], self._go)
        if key == "save":
            return SavePage(self._workspace, self._go, self._reopen)
        return (StartPage if key == "start" else SetsPage)(self._workspace, self._go)

    def _reopen(self, project: Project, notices: Sequence[str]) -> None:
        self._close_pages()
        self._workspace.view_state = {}
        self._workspace.open(project)
        self._workspace.file_access.keep_only(
            p for each in project.inputs().values() for p in each.files
        )
        self._go(_first_loaded(project), "", notices)

    def _tell(self, notices: Sequence[str]) -> None:
        text = "<br>".join(map(escape, notices))
        self._notices.write(f'<div class="advice">{text} {action("OK")}</div>' * bool(notices))

    def _keep_soon(self) -> None:
        if not self._is_due and self._document is not None:
            self._is_due = True
            self._document.add_timeout_callback(self._keep, _KEEP_AFTER_MS)

    def _keep(self) -> None:
        self._is_due, workspace = False, self._workspace
        self._tab.param.update(work=workspace.work(), query=workspace.query(self._key))

    def _close_pages(self) -> None:
        while self._pages:
            self._pages.popitem()[1].close()

    def _close(self, _session: object) -> None:
        self._jobs.pause()
        self._close_pages()
        if self._workspace:
            self._workspace.close()


def _first_loaded(project: Project) -> str:
    return next((key for key, each in project.analyses.items() if each.inputs), "start")
