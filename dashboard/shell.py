"""This module builds the frame around the pages, with the menu and a visitor's own workspace."""

from collections.abc import Sequence
from functools import partial
from html import escape
from typing import Any

import panel as pn
import panel_material_ui as mui
from panel.util.parameters import edit_readonly

from ..analyses.project.project import Project
from ..analyses.registry import ANALYSES
from .components.colours import TEAL
from .components.downloads import download
from .components.html import Html, action
from .components.live import OnDemandJobs, Updates
from .components.page import stack
from .components.runners import on_event_loop
from .components.status import Status
from .registry import GUIDES
from .server.config import ServerConfig
from .server.log_filters import install_log_filters
from .workbench.analysis_view import AnalysisView
from .workbench.save_page import SavePage
from .workbench.screen import Screen
from .workbench.sets_page import SetsPage
from .workbench.start_page import StartPage
from .workbench.tab import Tab
from .workbench.workspace import Workspace

_TITLES = {
    "start": "Start",
    **{key: analysis_type.title for key, analysis_type in ANALYSES.items()},
    "sets": "Sets",
    "save": "Save",
}
_STORE_AFTER_MS = 250  # so that a drag is written to the tab once, and after its plots
_THEME = {
    "light": {"palette": {"primary": {"main": TEAL}}},
    "dark": {"palette": {"primary": {"main": "#5cc2d6"}}},
}
_MENU = {
    "& .MuiTab-root": {"color": "#fffd", "textTransform": "none", "px": 1.2, "minWidth": 0},
    "& .MuiTab-root.Mui-selected": {"color": "white !important"},
    "& .MuiTabs-indicator": {"bgcolor": "white"},
}

pn.extension("tabulator")


class Shell:
    """A Shell is one visitor's dashboard: the menu, the page that is open, and their workspace.

    The frame is shown first, and a page is built only when it is opened.
    """

    def __init__(self, config: ServerConfig) -> None:
        install_log_filters()  # here, because `panel serve` has no other start-up code of ours
        self._config = config
        self._document = pn.state.curdoc
        self._workspace: Any = None  # until the tab has sent the work that it holds
        self._pages: dict[str, Any] = {}
        self._open_key = ""
        self._is_store_scheduled = False
        self._status = Status(
            "Opening the study…" if config.user_project else "Preparing the demo…"
        )
        self._jobs = OnDemandJobs(self._status)
        self._notices = Html(lambda _: self._show_notices([]), margin=(0, 14))
        self._top = stack(self._notices)
        self._status.layout.margin = (8, 14)
        self._screen = Screen()
        self._screen.main.append(self._status.layout)
        self._tab = Tab(config.key, self._on_connect)
        self._menu = mui.TabMenu(
            items=[{"label": title} for title in _TITLES.values()],
            active=None,
            margin=0,
            align="center",
            sx=_MENU,
        )
        self._menu.param.watch(self._on_menu_click, "active")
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
        # panel-material-ui 0.18 ties each Page to the global `pn.state.busy`, so one visitor's
        # clicks would flash a bar on every page. This undoes the tie, and keeps it undone.
        pn.state.param.unwatch(self.layout._busy_watchers.pop())
        self.layout._watch_busy = lambda: None
        with edit_readonly(self.layout):
            self.layout.busy = False
        pn.state.on_session_destroyed(self._close)

    def _on_connect(self, work: str, query: str) -> None:
        self._jobs.run(partial(self._open_workspace, work, query))

    def _open_workspace(self, work: str, query: str) -> Updates:
        """Restore the tab's work, apply its address, and open the first page."""
        workspace = Workspace(self._config, work)
        key = workspace.follow_query(query)
        workspace.on_change = self._store_soon
        yield partial(setattr, self, "_workspace", workspace)
        if workspace.unrestored:  # the tab's only copy is about to be overwritten
            rescue = download("The earlier work", "work.json", lambda: work, margin=(0, 14))
            yield partial(self._top.append, rescue)
        if key not in _TITLES:
            key = _first_loaded(workspace.project) if self._config.user_project else "start"
        yield partial(self._open_page, key, "", workspace.faults)

    def _on_menu_click(self, event: Any) -> None:
        if not self._workspace:
            return
        key = list(_TITLES)[event.new]
        if key != self._open_key:
            self._open_page(key)

    def _open_page(self, key: str, tool: str = "", notices: Sequence[str] = ()) -> None:
        """Stop the open page and show another, with one of its tools and any notices."""
        if self._open_key in self._pages:
            self._pages[self._open_key].stop()
        self._open_key = key
        self._menu.active = list(_TITLES).index(key)
        self._show_notices(notices)
        if key not in self._pages:
            self._pages[key] = self._build_page(key)
        self._pages[key].open(self._screen, tool)
        self._store_soon()

    def _build_page(self, key: str) -> Any:
        if key in GUIDES:
            return AnalysisView(self._workspace, key, GUIDES[key], self._open_page)
        if key == "save":
            return SavePage(self._workspace, self._open_page, self._replace_project)
        if key == "start":
            return StartPage(self._workspace, self._open_page)
        return SetsPage(self._workspace, self._open_page)

    def _replace_project(self, project: Project, notices: Sequence[str]) -> None:
        """Go on with another project, and let go of the uploads that it does not use."""
        self._close_pages()
        self._workspace.view_state = {}
        self._workspace.open(project)
        self._workspace.file_access.keep_only(project.input_files())
        self._open_page(_first_loaded(project), "", notices)

    def _show_notices(self, notices: Sequence[str]) -> None:
        if notices:
            text = "<br>".join(map(escape, notices))
            self._notices.write(f'<div class="advice">{text} {action("OK")}</div>')
        else:
            self._notices.write("")

    def _store_soon(self) -> None:
        if not self._is_store_scheduled and self._document is not None:
            self._is_store_scheduled = True
            self._document.add_timeout_callback(on_event_loop(self._store_in_tab), _STORE_AFTER_MS)

    def _store_in_tab(self) -> None:
        """Write the work to the tab's storage, and the page's settings to its address."""
        self._is_store_scheduled = False
        workspace = self._workspace
        self._tab.param.update(work=workspace.work(), query=workspace.query(self._open_key))

    def _close_pages(self) -> None:
        while self._pages:
            _key, page = self._pages.popitem()
            page.close()

    def _close(self, _session: object) -> None:
        self._jobs.pause()
        self._close_pages()
        if self._workspace:
            self._workspace.close()


def _first_loaded(project: Project) -> str:
    """Return the key of the first analysis that has inputs, or else that of the start page."""
    return next((key for key, analysis in project.analyses.items() if analysis.inputs), "start")
