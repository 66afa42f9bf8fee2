"""Every analysis's page has a sidebar, a main area, and jobs that follow the settings."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import panel as pn
import panel_material_ui as mui
import param
from panel.viewable import Viewer

from ...analyses.core.analysis import Analysis
from ...analyses.core.settings import Input
from ...analyses.core.snapshot import Snapshot
from .background import Background, Demand, demand
from .controls import Controls, with_labels
from .downloads import mark_downloads
from .fields import Field
from .frame import RangePatch
from .live import Job, Live, inline
from .runners import PageRunner
from .status import Status

_GUTTER = "12px"
_CARD = {
    "background": "var(--mui-palette-background-paper, white)",
    "border": "1px solid #8883",
    "border-radius": "8px",
    "padding": "8px 12px",
    "box-sizing": "border-box",
}
_TAB = {
    "py": 0,
    "px": 1.1,
    "minWidth": 0,
    "textTransform": "none",
    "fontSize": 13,
    "letterSpacing": 0,
}
# With `display: none` on its last tab, a menu would offer arrows to scroll to that.
_HIDDEN_TAB = {"visibility": "hidden", "width": 0, "px": 0, "whiteSpace": "nowrap"}
_TAB_MENU = {"&, & .MuiTabs-root, & .MuiTab-root": {"minHeight": 34}, "& .MuiTab-root": _TAB}
# These styles keep a part at the top of the window, however far the page is scrolled.
STICKY = {
    "position": "sticky",
    "top": "0",
    "z-index": "20",
    "background": _CARD["background"],
    "border-radius": _CARD["border-radius"],
}

type Stages = Mapping[str, tuple[Hashable, ...]]  # the arguments of each stage, by its name


class _Drawing(NamedTuple):
    """A _Drawing holds a page's own record, and what every page shows and starts beside it."""

    snapshot: Snapshot
    demands: dict[str, Demand | None]
    words: tuple[str, str, str, list[str]]  # the summary, the funnel, the advice and the notices
    record: Any


class Page[Kind: Analysis](Viewer):
    """The base of an analysis's page, which is drawn again when the settings change.

    A subclass's params are what the visitor is looking at, as opposed to settings. It fills in
    `compute` and `draw`, and names in `slow_stages` all that `wanted_stages` can ask for.
    """

    def __init__(self, analysis: Kind, slow_stages: Sequence[str] = ()) -> None:
        super().__init__()
        self.analysis = analysis
        self.status = Status()
        self.controls = Controls(analysis, self.status)
        # The margin below lets the last control scroll clear of the box of tasks.
        self.sidebar = pn.Column(sizing_mode="stretch_width", margin=(0, 8, 48, 8))
        self.main = pn.Column(
            self.status.layout,
            RangePatch(height=0, margin=0, styles={"position": "absolute"}),
            sizing_mode="stretch_width",
            margin=(10, 16, 16, 16),
            styles={"gap": _GUTTER},
        )
        self._lives: list[Live] = []
        self._tab_titles: dict[str, list[str]] = {}  # by the param that holds the open one
        self._tab_menus: dict[str, Any] = {}
        self._tab_contents: list[Any] = []  # `main` holds only those of the open tabs
        self.shown: Any = analysis.snapshot()  # clicks and downloads refer to what is drawn
        self._watchers = self.controls.watchers
        self.view_state_owners: list[param.Parameterized] = [self]
        inputs = [name for name, setting in analysis.declared.items() if isinstance(setting, Input)]
        self.follow(self.controls.plan_choices, stages=[*inputs, *self.shown.choice_lists])
        self.live = self.follow(self._plan, [name for name in self.param if name != "name"])
        self._backgrounds = {
            stage: Background(stage, self.status, self.live.request) for stage in slow_stages
        }
        self._lives += [background.live for background in self._backgrounds.values()]

    @staticmethod
    def summary(snapshot: Any) -> str:
        """Say in one or two plain sentences what was found. No slow stage may be started."""
        raise NotImplementedError

    def compute(self, snapshot: Any, view: Any) -> Any:
        """Return a plain record of all that is in sight. This runs in a worker thread.

        `view` is what `looking_at` gave. Nothing here may read or change a widget.
        """
        raise NotImplementedError

    def draw(self, record: Any) -> None:
        """Show a record from `compute`. This runs in the page's thread, and reads no stage."""
        raise NotImplementedError

    def wanted_stages(self, snapshot: Any, view: Any) -> Stages:
        """Return the slow stages that this view waits for. It is drawn again as each arrives."""
        return {}

    def usable(self, snapshot: Any) -> Any:
        """Return the snapshot to draw, less any faulty item that the page reports on its own."""
        return snapshot

    @property
    def pick(self) -> str:
        """Return the selected result, written as a set's `pick`."""
        raise NotImplementedError

    @property
    def view_state(self) -> dict[str, Any]:
        """Return the params that say what the visitor is looking at, if they are plain values."""
        view_state = {}
        for owner in self.view_state_owners:
            for name, value in owner.param.values().items():
                if name not in ("name", "can_undo") and isinstance(value, str | list | bool):
                    view_state[name] = value
        return view_state

    def set_view_state(self, view_state: Mapping[str, Any]) -> None:
        """Restore what `view_state` gave. Names and tabs that the page lacks are ignored."""
        view_state = {
            name: value
            for name, value in view_state.items()
            if name not in self._tab_titles or value in self._tab_titles[name]
        }
        for owner in self.view_state_owners:
            known = {name: value for name, value in view_state.items() if name in owner.param}
            owner.param.update(known)

    def follow(
        self,
        plan: Callable[[], Job[Any] | None],
        looking_at: Sequence[str] = (),
        stages: Sequence[str] | None = None,
        is_slow: bool = False,
    ) -> Live:
        """Plan a job anew whenever something that it depends on changes, from `start` onwards.

        It depends on this page's params in `looking_at`, and on the settings that `stages` use.
        Without `stages`, it depends on every setting. A job that the visitor has cancelled starts
        again when one of those settings or its own key changes, and not at any other click.
        """

        def plan_with_key() -> Job[Any] | None:
            job = plan()
            return None if job is None else job._replace(key=(job.key,))

        live = Live(plan_with_key, self.status, PageRunner(is_slow))
        if stages is None:
            settings = self.analysis.declared
        else:
            settings = self.analysis.snapshot().settings_used_by(*stages)
        self._watchers.append(self.analysis.param.watch(live.restart, list(settings)))
        if looking_at:
            self.param.watch(live.request, list(looking_at))
        live.pause()
        self._lives.append(live)
        return live

    def looking_at(self) -> Any:
        """Return a copy of this page's params, which a job can read while they change.

        `wait` is false, since a page never waits for a slow stage. `figures` sets it.
        """
        return SimpleNamespace(**self.param.values(), wait=False)

    def _plan(self) -> Job[_Drawing]:
        compute = partial(self._compute_drawing, self.analysis.snapshot(), self.looking_at())
        return Job(compute, self._draw_drawing)

    def _compute_drawing(self, snapshot: Snapshot, view: Any) -> _Drawing:
        snapshot = self.usable(snapshot)
        # These are asked for first, so that a stage which ends midway is drawn by the next job.
        wanted = self.wanted_stages(snapshot, view).items()
        demands = {stage: demand(snapshot, stage, arguments) for stage, arguments in wanted}
        summary = said_of(snapshot, self.summary(snapshot))
        advice = with_labels(snapshot.advice, self.analysis)
        words = (summary, snapshot.headline(wait=False), advice, snapshot.notices)
        return _Drawing(snapshot, demands, words, self.compute(snapshot, view))

    def _draw_drawing(self, drawing: _Drawing) -> None:
        self.shown = drawing.snapshot
        self.status.summarise(*drawing.words)
        self.draw(drawing.record)
        for stage, background in self._backgrounds.items():
            background.meet(drawing.demands.get(stage))

    def _is_shuffled(self) -> bool:
        """Tell whether a download may be of shuffled data. What is on show can lag the settings."""
        return bool(self.shown.shuffles or self.analysis.snapshot().shuffles)

    def start(self) -> None:
        """Draw the page, and follow the settings from now on."""
        for layout in (self.main, *self._tab_contents):
            mark_downloads(layout, self._is_shuffled)
        # The main job comes last, so that a fault in it cannot keep the others from starting.
        for live in sorted(self._lives, key=lambda live: live is self.live):
            live.resume()

    def draw_once(self) -> None:
        """Draw the page once, in the calling thread. The slow extras are skipped."""
        self.stop()
        with inline():
            for live in self._lives:
                if not live.is_slow:
                    live.resume()
        self.stop()

    def stop(self) -> None:
        """Stop following the settings, so that a page that is out of sight computes nothing."""
        for live in self._lives:
            live.pause()

    def close(self) -> None:
        """Stop for good, and remove the watchers through which the analysis holds this page."""
        self.stop()
        while self._watchers:
            self.analysis.param.unwatch(self._watchers.pop())

    def tabs(self, name: str, contents: dict[str, Any]) -> pn.Column:
        """Return tabs whose open one is held, by its title, in this page's param `name`.

        They are a menu above a column, because a Bokeh plot inside the `Tabs` of panel-material-ui
        0.16.7 can miss its first layout, and the page then never loads.
        """
        titles = self._tab_titles[name] = list(contents)
        self._tab_contents += contents.values()
        menu = self._tab_menus[name] = mui.TabMenu(
            items=[{"label": title} for title in titles],
            active=0,
            variant="scrollable",
            sizing_mode="stretch_width",
            margin=(0, 0, 4, 0),
            sx=_TAB_MENU,
        )
        field = Field(menu, lambda place: setattr(self, name, titles[place]), "active")
        body = stack(contents[titles[0]])

        def open_tab(event: Any) -> None:
            field.show(active=titles.index(event.new))
            body.objects = [contents[event.new]]

        setattr(self, name, titles[0])
        self.param.watch(open_tab, name)
        return stack(menu, body)

    def hide_tabs(self, name: str, hidden: Collection[str]) -> None:
        """Take some of the tabs of `name` off their menu, except the open one. Show the others."""
        self._tab_menus[name].sx = _TAB_MENU | {
            f"& .MuiTab-root:nth-of-type({number})": _HIDDEN_TAB
            for number, title in enumerate(self._tab_titles[name], 1)
            if title in hidden and title != getattr(self, name)
        }

    def __panel__(self) -> pn.Row:
        return pn.Row(pn.Column(self.sidebar, width=270), self.main, sizing_mode="stretch_width")


def said_of(snapshot: Snapshot, summary: str) -> str:
    """Return a summary, with a warning in front of it if the data are shuffled."""
    if summary and snapshot.shuffles:
        return f"With the data shuffled: {summary}"
    return summary


def card(*parts: Any, name: str = "") -> pn.Column:
    """Put parts on a card of their own. A lesson's step can point at it by its `name`."""
    return pn.Column(
        *parts, sizing_mode="stretch_width", margin=0, styles=_CARD, tags=[name] if name else []
    )


def columns(*parts: tuple[Any, int]) -> pn.Row:
    """Lay parts side by side in proportion to their widths, or stacked where they do not fit."""
    cells = [
        pn.Column(part, styles={"flex": f"{width} 1 {width}px", "min-width": "0"})
        for part, width in parts
    ]
    return pn.Row(
        *cells,
        sizing_mode="stretch_width",
        styles={"flex-wrap": "wrap", "gap": _GUTTER},
    )


def cards(*parts: Any) -> pn.Column:
    """Lay cards one below another, with a gutter between them."""
    return pn.Column(*parts, sizing_mode="stretch_width", styles={"gap": _GUTTER})


def stack(*parts: Any) -> pn.Column:
    return pn.Column(*parts, sizing_mode="stretch_width")


def row(*parts: Any, **options: Any) -> pn.Row:
    return pn.Row(*parts, sizing_mode="stretch_width", **options)
