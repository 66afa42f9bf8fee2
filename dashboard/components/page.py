"""What every analysis's page has: a sidebar, a main area, and jobs that follow the settings."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any, Generic, TypeVar

import panel as pn
import panel_material_ui as mui
import param
from panel.viewable import Viewer

from ...analyses.core.analysis import Analysis
from ...analyses.core.settings import Input
from ...analyses.core.snapshot import Snapshot
from .background import Background
from .controls import Controls
from .live import Job, Live, Updates, inline
from .status import Status

Kind = TypeVar("Kind", bound=Analysis)


class Page(Viewer, Generic[Kind]):
    """A subclass's params are what the visitor is looking at, as opposed to settings."""

    def __init__(self, analysis: Kind) -> None:
        super().__init__()
        self.analysis = analysis
        self.status = Status()
        self.controls = Controls(analysis, self.status)
        self.sidebar = pn.Column(sizing_mode="stretch_width", margin=(0, 8))
        self.main = pn.Column(self.status.layout, sizing_mode="stretch_width", margin=(8, 14))
        self._lives: list[Live] = []
        self._watchers = self.controls.watchers
        self.view_state_owners: list[param.Parameterized] = [self]
        choices = [n for n, each in analysis.declared.items() if isinstance(each, Input)]
        self.follow(
            self.controls.plan_choices, stages=[*choices, *analysis.snapshot().choice_lists]
        )

    @property
    def pick(self) -> str:
        """What is selected, as a set's `pick`."""
        raise NotImplementedError

    @property
    def view_state(self) -> dict[str, Any]:
        """What the visitor is looking at, as far as it is plain values."""
        values = (pair for owner in self.view_state_owners for pair in owner.param.values().items())
        return {
            n: v
            for n, v in values
            if n not in ("name", "can_undo") and isinstance(v, str | list | bool)
        }

    def set_view_state(self, view_state: Mapping[str, Any]) -> None:
        for owner in self.view_state_owners:
            owner.param.update({n: v for n, v in view_state.items() if n in owner.param})

    def follow(
        self,
        plan: Callable[[], Job | None],
        looking_at: Sequence[str] = (),
        stages: Sequence[str] | None = None,
        is_slow: bool = False,
    ) -> Live:
        """Plan a job anew when one of these params changes, or a setting behind these stages."""
        live = Live(plan, self.status, is_slow)
        settings = (
            self.analysis.declared
            if stages is None
            else self.analysis.snapshot().settings_used_by(*stages)
        )
        self._watchers.append(self.analysis.param.watch(live.request, list(settings)))
        if looking_at:
            self.param.watch(live.request, list(looking_at))
        live.pause()
        self._lives.append(live)
        return live

    def background(self, stage: str, redrawn: Live) -> Background:
        background = Background(stage, self.status, redrawn.request)
        self._lives.append(background.live)
        return background

    def looking_at(self) -> Any:
        """A snapshot of this page's params, for a job."""
        return SimpleNamespace(**self.param.values())

    def summary(self, snapshot: Snapshot) -> Updates:
        headline = snapshot.headline(wait=False)
        return [partial(self.status.summarise, headline, snapshot.advice, snapshot.notices)]

    def start(self) -> None:
        for live in self._lives:
            live.resume()

    def draw_once(self) -> None:
        """In this thread, and without the slow extras."""
        self.stop()
        with inline():
            for live in self._lives:
                if not live.is_slow:
                    live.resume()
        self.stop()

    def stop(self) -> None:
        """While a page is out of sight, it computes nothing."""
        for live in self._lives:
            live.pause()

    def close(self) -> None:
        self.stop()
        while self._watchers:
            self.analysis.param.unwatch(self._watchers.pop())

    def tabs(self, name: str, contents: dict[str, Any]) -> pn.Column:
        """Tabs whose open one is held, by its title, in this page's param `name`.

        A plot inside `mui.Tabs` can miss its first layout, and the page then never loads.
        """
        titles = list(contents)
        menu = mui.TabMenu(
            items=[{"label": title} for title in titles],
            active=0,
            sizing_mode="stretch_width",
            margin=(0, 0, 4, 0),
            sx={
                "&, & .MuiTabs-root, & .MuiTab-root": {"minHeight": 34},
                "& .MuiTab-root": {"py": 0, "px": 1.3, "minWidth": 0, "textTransform": "none"},
            },
        )
        body = stack(contents[titles[0]])

        def open_tab(event: Any) -> None:
            menu.active, body.objects = titles.index(event.new), [contents[event.new]]

        setattr(self, name, titles[0])
        menu.param.watch(lambda event: setattr(self, name, titles[event.new]), "active")
        self.param.watch(open_tab, name)
        return stack(menu, body)

    def __panel__(self) -> pn.Row:
        return pn.Row(pn.Column(self.sidebar, width=270), self.main, sizing_mode="stretch_width")


def columns(*parts: tuple[Any, int], reverse: bool = False) -> pn.Row:
    """Side by side in proportion to these widths, and one below another where they do not fit.

    With `reverse`, the first is on the right, and still on top.
    """
    cells = [
        pn.Column(part, styles={"flex": f"{width} 1 {width}px", "min-width": "0"})
        for part, width in parts
    ]
    return pn.Row(
        *cells,
        sizing_mode="stretch_width",
        styles={
            "flex-wrap": "wrap",
            "gap": "4px 18px",
            "flex-direction": "row-reverse" if reverse else "row",
        },
    )


def stack(*parts: Any) -> pn.Column:
    return pn.Column(*parts, sizing_mode="stretch_width")


def row(*parts: Any, **options: Any) -> pn.Row:
    return pn.Row(*parts, sizing_mode="stretch_width", **options)
