"""The start page says what question each analysis answers, and offers real studies."""

from collections.abc import Callable

from ...analyses.project.project import Project
from ..components.html import Html, action, hint
from ..registry import GUIDES
from .analysis_view import LESSON, OWN_DATA
from .example_cards import ExampleCards
from .plain_page import PlainPage
from .screen import Screen
from .workspace import Workspace


class StartPage(PlainPage):
    """The StartPage has a card for each analysis. Its buttons' actions are named PAGE/TOOL.

    `replace_project` puts a real example in place of the visitor's project.
    """

    def __init__(
        self,
        workspace: Workspace,
        open_page: Callable[..., object],
        replace_project: Callable[[Project, list[str]], object],
    ) -> None:
        super().__init__(workspace, open_page)
        cards = []
        for key, analysis in workspace.project.analyses.items():
            buttons = (
                action("Open", f"{key}/", "main")
                + action("Take the lesson", f"{key}/{LESSON}")
                + action("Use my data", f"{key}/{OWN_DATA}")
            )
            cards.append(
                f'<div class="card"><h2>{analysis.title}</h2><svg viewBox="0 0 260 110" role="img"'
                f' aria-label="A sketch">{GUIDES[key].picture}</svg><p>{analysis.question}</p>'
                f'<div class="buttons">{buttons}</div></div>'
            )
        intro = "<h1>Read the regulatory code of a genome</h1>" + hint(
            "Move a slider, and the result and every plot follow. Keep any result as a set, and"
            " hand it to the next analysis. The pictures are sketches, and real studies"
            " are offered below them."
        )
        html = f'{intro}<div class="cards">{"".join(cards)}</div>'
        self.main.append(Html(lambda name: open_page(*name.split("/")), html=html))
        self._examples = ExampleCards(workspace, self.jobs, replace_project)
        self.main.extend([self._examples.heading, self.status.layout, self._examples.layout])

    def open(self, screen: Screen, tool: str) -> None:
        self._examples.draw()
        super().open(screen, tool)
