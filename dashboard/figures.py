"""This module gives Python the figures that the pages and the report show."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from types import SimpleNamespace
from typing import Any

import holoviews as hv

from ..analyses.core.analysis import Analysis
from ..data.errors import InputError
from ..data.export.shuffled import MARK
from .components.frame import Needs
from .components.html import prose
from .registry import GUIDES


def figures(analysis: Analysis, **selected: Any) -> Mapping[str, Any]:
    """Return the figures of this analysis's page by name, each drawn when it is asked for.

    Parameters
    ----------
    analysis
        Any of the five analyses. The figures show its present settings.
    **selected
        What a visitor would select on the page, such as a `rule` or a `bicluster`. Without it,
        the figures show the strongest result.

    Returns
    -------
    Mapping
        HoloViews objects, and Bokeh figures for the plots that follow a dragged slider. A figure
        that lacks an input is a `holoviews.Div` that says what it needs.
    """
    return _Figures(analysis, selected)


class _Figures(Mapping[str, Any]):
    def __init__(self, analysis: Analysis, selected: Mapping[str, Any]) -> None:
        guide = GUIDES[analysis.key]
        defaults = {name: each.default for name, each in guide.page.param.objects().items()}
        del defaults["name"]
        for name in selected.keys() - defaults.keys():
            raise InputError(f"There is no {name} to select. Choose among {', '.join(defaults)}.")
        self._snapshot = analysis.snapshot()
        self._view = SimpleNamespace(**defaults | dict(selected), wait=True)
        self._types = guide.figures

    def __getitem__(self, name: str) -> Any:
        if name not in self._types:
            nearest = get_close_matches(name, self._types, cutoff=0)
            raise KeyError(f"There is no figure {name!r}. The nearest is {nearest[0]!r}.")
        figure = self._types[name].make(self._snapshot, self._view)
        if isinstance(figure, Needs):
            return hv.Div(prose(figure.text))
        if self._snapshot.shuffles:
            _mark_as_shuffled(figure)
        return figure

    def __contains__(self, name: object) -> bool:
        return name in self._types

    def __iter__(self) -> Iterator[str]:
        return iter(self._types)

    def __len__(self) -> int:
        return len(self._types)

    def __repr__(self) -> str:
        return f"<figures: {', '.join(self)}>"


def _mark_as_shuffled(figure: Any) -> None:
    if isinstance(figure, hv.Overlay):
        figure.opts(title=f"{MARK} · {figure.opts.get('plot').kwargs['title']}")
    else:
        figure.title.text = f"{MARK} · {figure.title.text}"
