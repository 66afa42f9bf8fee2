"""This module shows an analysis's page in a notebook."""

from typing import Any

import panel as pn

from ..analyses.core.analysis import Analysis
from .components.page import Page
from .registry import GUIDES
from .workbench.screen import RenderNotifier


def view(analysis: Analysis) -> Page[Any]:
    """Return the dashboard's page for this analysis, for a notebook to show.

    The two are tied both ways: the sliders set the analysis, and setting it moves the sliders.
    """
    pn.extension("tabulator", inline=True)
    page = GUIDES[analysis.key].page(analysis)
    page.draw_once()  # so that a saved notebook holds the result
    # As in `Screen`, the page must not change while the browser is building its tables.
    page.main.append(RenderNotifier(lambda _: page.start()))
    return page
