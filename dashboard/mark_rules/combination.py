"""This module draws the expression and the binding of the genes of one combination of marks."""

import math
import textwrap
from typing import Any, NamedTuple

import holoviews as hv
import numpy as np
import pandas as pd

from ...analyses.mark_rules.binding import binding_profile
from ...analyses.mark_rules.combinations import targets
from ...analyses.mark_rules.stages import MarkRulesSnapshot
from ..components.colours import DIVERGING, GREEN, GREY, RED
from ..components.figure import Figure, finished
from ..components.frame import TEXT_COLOUR, Needs
from ..components.plot import minus_log
from .figures import NEEDS_COMBINATIONS
from .selection import shown_combination

_MOST_GENES = 150
_NAMED_FACTORS = 4
_TITLE_WIDTH = 56  # characters
_WHICH_GENES = "These are the genes that have all the marks of the selected rule or combination."


class _Genes(NamedTuple):
    """_Genes holds a combination, and which of the genes have it."""

    items: tuple[int, ...]
    name: str
    is_member: np.ndarray


def _genes(snapshot: MarkRulesSnapshot, view: Any) -> _Genes | Needs:
    if snapshot.source.selection is None:
        return NEEDS_COMBINATIONS
    items = shown_combination(snapshot, view)
    if not items:
        return Needs("This view needs a selected rule or combination.")
    states = snapshot.source.states
    name = " & ".join(states.labels[item] for item in items)
    is_member = targets(states, items)
    if is_member.sum() < 2:
        return Needs(f"This view needs two or more genes with {name}.")
    return _Genes(items, name, is_member)


def _wrapped(title: str) -> str:
    """Break a title into lines, since a combination's name can be wider than its plot."""
    return textwrap.fill(title, _TITLE_WIDTH, break_long_words=False, break_on_hyphens=False)


class _Scores(NamedTuple):
    """_Scores holds the expression of some or all of a combination's genes."""

    name: str
    scores: np.ndarray  # gene × condition
    n_genes: int
    ec: float


class Expression(Figure[_Scores]):
    """Shows the expression of a combination's genes as a heat map."""

    help = (
        f"{_WHICH_GENES} Each row is a gene, with those most like the mean at the top. Upright"
        " stripes are conditions in which they rise or fall together."
    )

    @staticmethod
    def compute(snapshot: MarkRulesSnapshot, view: Any) -> _Scores | Needs:
        genes = _genes(snapshot, view)
        if isinstance(genes, Needs):
            return genes
        z = snapshot.profiles.z[genes.is_member]
        z = z[np.argsort(-z @ z.sum(axis=0))]
        n_genes, n_conditions = z.shape
        ec = (np.square(z.sum(axis=0)).sum() - n_genes) / (n_genes * (n_genes - 1))
        drawn = z[:: math.ceil(n_genes / _MOST_GENES)]
        scores = drawn * np.sqrt(n_conditions)  # from unit length to unit variance
        return _Scores(genes.name, scores.astype(np.float32), n_genes, float(ec))

    @staticmethod
    def plot(record: _Scores) -> Any:
        name, scores, n_genes, ec = record
        bounds = (0, 0, scores.shape[1], len(scores))
        image = hv.Image(scores[::-1], vdims=["z"], bounds=bounds).opts(
            cmap=list(DIVERGING), clim=(-3, 3), colorbar=True, clabel="Expression (z)"
        )
        y = f"{n_genes:,} genes, coherence {ec:.3f}"
        if len(scores) < n_genes:
            y = f"{len(scores)} of {y}"
        return finished(
            [image],
            _wrapped(f"Expression at {name}"),
            "Condition",
            y,
            invert_yaxis=True,
            show_grid=False,
        )


class _Factors(NamedTuple):
    """_Factors holds each factor's p of binding at a combination, and the largest significant p."""

    name: str
    factors: pd.DataFrame
    limit: float


class Binding(Figure[_Factors]):
    """Shows how strongly each factor binds a combination's genes."""

    help = (
        f"{_WHICH_GENES} Each dot is a transcription factor. If an ordinary one is above the line,"
        " it could explain their co-expression, and the combination is set aside."
    )

    @staticmethod
    def compute(snapshot: MarkRulesSnapshot, view: Any) -> _Factors | Needs:
        selection = snapshot.source.selection
        if selection is None:
            return NEEDS_COMBINATIONS
        if selection.binding is None:
            return Needs("This view needs a table of binding. Add one under Inputs.")
        genes = _genes(snapshot, view)
        if isinstance(genes, Needs):
            return genes
        n_genes = int(genes.is_member.sum())
        factors = binding_profile(selection.combinations, selection.binding, genes.items, n_genes)
        return _Factors(genes.name, factors, selection.alpha / max(selection.n_tests, 1))

    @staticmethod
    def plot(record: _Factors) -> Any:
        factors = record.factors
        n_factors = len(factors)
        factors = factors.assign(x=np.arange(n_factors) + 1, y=minus_log(factors["p_value"]))
        tooltips = [("", "@factor"), ("p", "@p_value")]
        layers = [
            hv.Points(factors.loc[rows], ["x", "y"], ["factor", "p_value"], label=label).opts(
                color=colour, size=7, alpha=0.8, hover_tooltips=tooltips
            )
            for rows, colour, label in (
                (~factors["is_modifier"], GREY, "Ordinary factor"),
                (factors["is_modifier"], GREEN, "Recruits a chromatin modifier"),
            )
            if rows.any()
        ]
        limit = float(minus_log(max(record.limit, np.finfo(float).tiny)))
        line = hv.Curve([(0, limit), (n_factors + 1, limit)], label="Significant above")
        layers.append(line.opts(color=RED, line_width=1.5, line_dash="dashed"))
        names = hv.Labels(factors.nlargest(_NAMED_FACTORS, "y"), ["x", "y"], "factor")
        look = {"text_font_size": "11px", "text_color": TEXT_COLOUR, "text_align": "left"}
        layers.append(names.opts(xoffset=0.012 * n_factors, **look))
        x = "Factor, in the order of the table"
        xlim = (0, 1.1 * n_factors + 1)
        return finished(
            layers, _wrapped(f"Binding at {record.name}"), x, "−log₁₀ p of binding", xlim=xlim
        )
