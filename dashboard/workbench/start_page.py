"""What question each analysis answers."""

from collections.abc import Callable

from ..components.html import Html, action, hint
from ..registry import GUIDES
from .plain_page import PlainPage
from .workspace import Workspace


class StartPage(PlainPage):
    def __init__(self, workspace: Workspace, go: Callable[..., object]) -> None:
        super().__init__(workspace, go)
        cards = []
        for key, analysis in workspace.project.analyses.items():
            buttons = action("Open", f"{key}/", "main") + action("Take the lesson", f"{key}/Lesson")
            buttons += action("Use my data", f"{key}/Inputs")
            cards.append(
                f'<div class="card"><h2>{analysis.title}</h2><svg viewBox="0 0 260 110" role="img"'
                f' aria-label="A sketch">{GUIDES[key].picture}</svg><p>{analysis.question}</p>'
                f'<div class="buttons">{buttons}</div></div>'
            )
        intro = "<h1>Read the regulatory code of a genome</h1>" + hint(
            "Move a slider, and the result and every plot follow. Keep any result as a set, and"
            " hand it to the next analysis. The pictures are sketches."
        )
        html = f'{intro}<div class="cards">{"".join(cards)}</div>'
        self.main.append(Html(lambda name: go(*name.split("/")), html=html))
