"""This module builds the frame around the pages, with the menu and a visitor's own workspace."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as mui
from panel.io.resources import get_dist_path
from panel.util.parameters import edit_readonly

from ..analyses.project.project import Project
from ..analyses.registry import ANALYSES
from .components.buttons import button
from .components.colours import TEAL
from .components.downloads import download
from .components.fields import Field
from .components.live import OnDemandJobs
from .components.page import stack
from .components.runners import on_event_loop
from .components.status import Status
from .registry import GUIDES
from .server.access import token_query
from .server.config import ServerConfig
from .server.log_filters import install_log_filters
from .workbench.analysis_view import AnalysisView
from .workbench.file_alerts import ChangedFiles, LostFiles
from .workbench.following import follow
from .workbench.link_box import LinkBox
from .workbench.links import Address
from .workbench.notices import Notice, Notices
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
    "save": "Save and open",
}
_STORE_AFTER_MS = 250  # so that a drag is written to the tab once, and after its plots
_CHECK_FILES_MS = 3000
_LOOK = {"chart_style": "standard", "typography": {"body1": {"fontSize": 14}}}
_THEME = {
    "light": _LOOK | {"palette": {"primary": {"main": TEAL}}},
    "dark": _LOOK | {"palette": {"primary": {"main": "#5cc2d6"}}},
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
        self._document: Any = pn.state.curdoc
        token = ""
        if self._document is not None and self._document.session_context:
            token = token_query(self._document.session_context.request)
            # If a slow browser connects after its session has expired, Bokeh makes a new one for
            # the socket alone. Panel 1.12 would have that one fetch its styles from the internet.
            self._document.template_variables.setdefault("dist_url", get_dist_path(cdn=False))
        self._workspace: Any = None  # until the tab has sent the work that it holds
        self._pages: dict[str, Any] = {}
        self._open_key = ""
        self._is_store_scheduled = False
        self._status = Status(
            "Opening the study…" if config.user_project else "Preparing the demo…"
        )
        self._jobs = OnDemandJobs(self._status)
        self._notices = Notices(self._reopen)
        self._link_box = LinkBox(self._link, token)
        self._top = stack(self._link_box, self._notices.layout)
        self._status.layout.margin = (8, 14)
        self._screen = Screen()
        self._screen.main.append(self._status.layout)
        self._tab = Tab(config.key, self._on_connect, self._on_return)
        menu = mui.TabMenu(
            items=[{"label": title} for title in _TITLES.values()],
            active=None,
            margin=0,
            align="center",
            sx=_MENU,
        )
        self._menu = Field(menu, self._on_menu_click, "active")
        copy_link = button(
            "Copy link to this view",
            self._copy_link,
            sx={"textTransform": "none", "&&": {"color": "white"}},
        )
        self.layout = mui.Page(
            title="regulens",
            site_url="",  # the title would link to /, which under a prefix is another site
            header=[pn.Row(menu, copy_link, self._tab, margin=(0, 0, 0, 16))],
            sidebar=[self._screen.sidebar],
            main=[stack(self._top, self._screen.main)],
            sidebar_width=262,
            busy_indicator=None,
            sx={
                "& .MuiToolbar-root": {"minHeight": "48px !important"},
                "& .main": {"bgcolor": "#80909916"},  # so that the cards stand out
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

    def _on_connect(self, work: str, address: Address, is_link: bool) -> None:
        arrive = partial(_arrive, self._config, work, address, is_link)
        self._jobs.run(arrive, lambda arrived: self._start(address, *arrived))

    def _start(self, address: Address, workspace: Workspace, notices: list[Notice]) -> None:
        """Open the first page, and from now on keep the tab and the files' alerts up to date."""
        self._workspace = workspace
        workspace.on_change = self._store_soon
        self._lost_files = LostFiles(workspace, self._reopen)
        self._changed_files = ChangedFiles(workspace, self._reopen)
        alerts: list[Any] = [self._lost_files.layout, self._changed_files.layout]
        if work := workspace.unrestored:  # the tab's only copy is about to be overwritten
            alerts.append(download("The earlier work", "work.json", lambda: work, margin=(0, 14)))
        self._top.extend(alerts)
        self._go_to(address, notices)
        self._changed_files.check()
        if self._document is not None:
            check = on_event_loop(self._changed_files.check)
            self._document.add_periodic_callback(check, _CHECK_FILES_MS)

    def _on_return(self, address: Address) -> None:
        """Open the page that Back or Forward has led to. The work stays as it is now."""
        if self._workspace:
            self._go_to(address)

    def _go_to(self, address: Address, notices: Sequence[Notice] = ()) -> None:
        """Open the page or the lesson of an address that the history has already."""
        key = address.page
        if key not in _TITLES:
            key = _first_loaded(self._workspace.project) if self._config.user_project else "start"
        page = self._switch_to(key, notices)
        if address.lesson_step and key in GUIDES:
            page.open_lesson(self._screen, address)
        else:
            page.open(self._screen, "")
        self._store_in_tab()

    def _on_menu_click(self, place: int) -> None:
        key = list(_TITLES)[place]
        if self._workspace and key != self._open_key:
            self._open_page(key)

    def _open_page(self, key: str, tool: str = "", notices: Sequence[Notice] = ()) -> None:
        """Show a page with one of its tools and any notices, as a step that Back can undo."""
        is_step = key != self._open_key
        self._switch_to(key, notices).open(self._screen, tool)
        self._store_in_tab(is_step)

    def _reopen(self, notices: Sequence[Notice]) -> None:
        """Build the pages anew, after the work has changed under them."""
        self._close_pages()
        self._open_page(self._open_key, "", notices)

    def _switch_to(self, key: str, notices: Sequence[Notice]) -> Any:
        """Stop the open page, and return the one to show in its place."""
        if self._open_key in self._pages:
            self._pages[self._open_key].stop()
        self._open_key = key
        self._menu.show(active=list(_TITLES).index(key))
        self._notices.show(notices)
        if key not in self._pages:
            self._pages[key] = self._build_page(key)
        return self._pages[key]

    def _build_page(self, key: str) -> Any:
        if key in GUIDES:
            return AnalysisView(self._workspace, key, GUIDES[key], self._open_page)
        if key == "save":
            return SavePage(self._workspace, self._open_page, self._replace_project)
        if key == "start":
            return StartPage(self._workspace, self._open_page, self._replace_project)
        return SetsPage(self._workspace, self._open_page)

    def _replace_project(self, project: Project, notices: Sequence[str]) -> None:
        """Go on with another project, and let go of the uploads that it does not use."""
        self._close_pages()
        self._workspace.provenance.note(project)
        self._workspace.open(project)
        self._workspace.file_access.keep_only(project.input_files())
        self._open_page(_first_loaded(project), "", notices)

    def _copy_link(self) -> None:
        if self._workspace:
            self._link_box.copy()

    def _link(self) -> tuple[Address, list[str]]:
        """Return the open page's address for others, and what it cannot carry."""
        if self._open_key in GUIDES:
            return self._pages[self._open_key].link()
        left_out = {"sets": ["your sets"], "save": ["your work"]}
        return Address(self._open_key), left_out.get(self._open_key, [])

    def _store_soon(self) -> None:
        if not self._is_store_scheduled and self._document is not None:
            self._is_store_scheduled = True
            self._document.add_timeout_callback(on_event_loop(self._store_now), _STORE_AFTER_MS)

    def _store_now(self) -> None:
        self._is_store_scheduled = False
        self._store_in_tab()

    def _store_in_tab(self, is_step: bool = False) -> None:
        """Write the work to the tab's storage, and the page's settings to its address."""
        key = self._open_key
        self._tab.work = self._workspace.work()
        self._tab.draw(self._pages[key].address if key in GUIDES else Address(key), is_step)
        self._link_box.refresh()
        self._lost_files.draw()

    def _close_pages(self) -> None:
        while self._pages:
            _key, page = self._pages.popitem()
            page.close()

    def _close(self, _session: object) -> None:
        self._jobs.pause()
        self._close_pages()
        if self._workspace:
            self._changed_files.stop()
            self._workspace.close()


def _arrive(
    config: ServerConfig, work: str, address: Address, is_link: bool
) -> tuple[Workspace, list[Notice]]:
    """Restore a tab's work, and follow its address if that is a link to an analysis's page."""
    workspace = Workspace(config, work)
    notices: list[Notice] = list(workspace.faults)
    if is_link and address.page in GUIDES and not address.lesson_step:
        notices += follow(workspace, address)
    return workspace, notices


def _first_loaded(project: Project) -> str:
    """Return the key of the first analysis that has inputs, or else that of the start page."""
    return next((key for key, analysis in project.analyses.items() if analysis.inputs), "start")
