"""This module holds the base class of the pages that show no analysis."""

from collections.abc import Callable
from html import escape

from ..components.html import Html, hint, study_title
from ..components.live import OnDemandJobs
from ..components.page import stack
from ..components.status import Status
from .screen import Screen
from .workspace import Workspace


class PlainPage:
    """A PlainPage has a main area for a subclass to fill, and a sidebar that lists the analyses.

    `open_page` opens another page by its key, with one of its tools if that is named too.
    """

    def __init__(self, workspace: Workspace, open_page: Callable[..., object]) -> None:
        self.workspace = workspace
        self.open_page = open_page
        self.status = Status("")
        self.jobs = OnDemandJobs(self.status)
        self._sidebar = Html(lambda key: open_page(key, "Inputs"), margin=(0, 8))
        self.main = stack()
        self.main.margin = (8, 18)

    def open(self, screen: Screen, tool: str) -> None:
        self.list_inputs()
        screen.show([self._sidebar], [self.main], self.start)

    def start(self) -> None:
        """Do what has to wait until the page is drawn. By default that is nothing."""

    def list_inputs(self) -> None:
        """Draw the sidebar: the study's title, and which analyses have inputs."""
        project = self.workspace.project
        rows = []
        for key, analysis in project.analyses.items():
            if key in self.workspace.lost.values:
                state = "files are gone"
            elif not analysis.inputs:
                state = "no inputs"
            elif key in project.simulated:
                state = "simulated"
            else:
                state = "loaded"
            rows.append(
                f'<button data-action="{key}"><b>{escape(analysis.title)}</b>'
                f' <span class="muted">{state}</span></button>'
            )
        with_inputs = {key for key, analysis in project.analyses.items() if analysis.inputs}
        self._sidebar.write(
            study_title(project.title, bool(with_inputs) and with_inputs <= project.simulated)
            + f'<h3>Inputs</h3><div class="list">{"".join(rows)}</div>'
            + hint("Click one to see its files, or to give your own.")
        )

    def stop(self) -> None:
        self.jobs.cancel()

    def close(self) -> None:
        self.stop()
