"""An analysis's page in a notebook."""

from typing import Any

import panel as pn

from ..analyses.core.analysis import Analysis
from .components.page import Page
from .registry import GUIDES
from .workbench.screen import RenderNotifier


def view(analysis: Analysis) -> Page[Any]:
    """The dashboard's page for this analysis, tied to it both ways."""
    pn.extension("tabulator", inline=True)
    page = GUIDES[analysis.key].page(analysis)
    page.draw_once()  # so that a saved notebook holds the result
    # What is sent before the browser has drawn the page is lost.
    page.main.append(RenderNotifier(lambda _: page.start()))
    return page
