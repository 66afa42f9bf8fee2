"""The base of the pages that are no analysis."""

from collections.abc import Callable
from html import escape

from ..components.html import Html, hint, study_title
from ..components.live import OnDemandJobs
from ..components.page import stack
from ..components.status import Status
from .screen import Screen
from .workspace import Workspace


class PlainPage:
    """`go` opens a page, with one of its tools if that is named too."""

    def __init__(self, workspace: Workspace, go: Callable[..., object]) -> None:
        self.workspace, self.go = workspace, go
        self.status = Status("")
        self.jobs = OnDemandJobs(self.status)
        self._study = Html(lambda key: go(key, "Inputs"), margin=(0, 8))
        self.main = stack()
        self.main.margin = (8, 18)

    def open(self, screen: Screen, _tool: str) -> None:
        self.list_inputs()
        screen.show([self._study], [self.main], self.start)

    def start(self) -> None:
        """Called once the page is drawn."""

    def list_inputs(self) -> None:
        project, rows = self.workspace.project, []
        for key, analysis in project.analyses.items():
            state = "simulated" if key in project.simulated else "loaded"
            rows.append(
                f'<button data-action="{key}"><b>{escape(analysis.title)}</b>'
                f' <span class="muted">{state if analysis.inputs else "no inputs"}</span></button>'
            )
        self._study.write(
            study_title(project.title, bool(project.simulated))
            + f'<h3>Inputs</h3><div class="list">{"".join(rows)}</div>'
            + hint("Click one to see its files, or to give your own.")
        )

    def stop(self) -> None:
        self.jobs.cancel()

    def close(self) -> None:
        self.stop()
