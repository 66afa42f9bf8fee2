"""What holds for the figures, the tables and the lesson of every page."""

import re
from types import SimpleNamespace

import holoviews as hv
import numpy as np
import pandas as pd
import panel as pn
import pytest
from bokeh.models import ContinuousColorMapper, GlyphRenderer, PlainText, Range1d

from regulens import InputError, figures
from regulens.dashboard.components.figure import Figure, finished, render
from regulens.dashboard.components.frame import Frame
from regulens.dashboard.components.layers import bars, named_rows
from regulens.dashboard.components.live import inline
from regulens.dashboard.registry import GUIDES

QUICK = {
    "motif_rules": {"permutations": 20},
    "mark_rules": {"permutations": 20},
    "biclusters": {"permutations": 5},
    "region_selection": {"shifts": 20},
    "tissue_specificity": {"replicates": 1, "rounds": 10},
}
CHANGED = {
    "motif_rules": {"window": (0, 300)},
    "mark_rules": {"min_genes": 8},
    "biclusters": {"min_loci": 30, "alpha": 0.6},
    "region_selection": {"bin_size": 2000},
    "tissue_specificity": {"n_specific": 150},
}


@pytest.fixture(params=GUIDES)
def analysis(request, demo):
    analysis = demo.analyses[request.param]
    analysis.update(**QUICK[request.param])
    return analysis


def subclasses(kind):
    return {each for child in kind.__subclasses__() for each in (child, *subclasses(child))}


def drawn(plot):
    """Return what decides how a Bokeh figure looks."""
    ranges = [each for each in (plot.x_range, plot.y_range) if isinstance(each, Range1d)]
    return {
        "title": plot.title.text,
        "ends": [(each.start, each.end) for each in ranges],
        "axes": [axis.axis_label for axis in plot.axis],
        "ticks": [dict(axis.major_label_overrides) for axis in plot.axis],
        "colours": sorted({(each.low, each.high) for each in plot.select(ContinuousColorMapper)}),
        "data": [
            {name: list(column) for name, column in each.data_source.data.items()}
            for each in plot.renderers
            if isinstance(each, GlyphRenderer)
        ],
    }


def test_python_is_given_every_plot_of_the_page(analysis):
    folder = f"regulens.dashboard.{analysis.key}."
    on_page = {kind for kind in subclasses(Frame) if kind.__module__.startswith(folder)}
    offered = {base for kind in GUIDES[analysis.key].figures.values() for base in kind.__mro__}
    assert on_page and on_page <= offered


def test_each_title_says_what_is_shown_and_leaves_advice_to_the_help(analysis):
    titles = []
    for name, figure in figures(analysis).items():
        assert GUIDES[analysis.key].figures[name].help, name
        if not isinstance(figure, hv.Div):
            plot = render(figure).state if isinstance(figure, hv.Overlay) else figure
            titles.append(plot.title.text)
            texts = [plot.title.text, *(axis.axis_label or "" for axis in plot.axis)]
            assert not re.search(r"(?i)\b(click|drag)\b", " ".join(texts)), name
    assert all(titles) and len(set(titles)) == len(titles)


def test_a_figure_that_is_updated_in_place_equals_a_fresh_one(analysis):
    guide = GUIDES[analysis.key]
    view = SimpleNamespace(**guide.page.param.values(), wait=True)
    before = analysis.snapshot()
    analysis.update(**CHANGED[analysis.key])
    n_changed = 0
    for name, kind in guide.figures.items():
        if issubclass(kind, Figure):
            updated, fresh = Figure(), Figure()
            updated.plot = fresh.plot = kind.plot
            updated.draw(kind.compute(before, view))
            first = updated.figure and repr(drawn(updated.figure))
            for figure in (updated, fresh):
                figure.draw(kind.compute(analysis.snapshot(), view))
            if fresh.figure:
                np.testing.assert_equal(drawn(updated.figure), drawn(fresh.figure), name)
                n_changed += first != repr(drawn(updated.figure))
    assert n_changed


def test_every_column_has_a_tooltip_and_every_step_its_card(analysis):
    guide = GUIDES[analysis.key]
    with inline():
        page = guide.page(analysis)
        for layout in (page.main, *page._tab_contents):
            for table in layout.select(pn.widgets.Tabulator):
                assert set(table.titles) <= {
                    column for column, tip in table.header_tooltips.items() if tip
                }
        first = page.view_state
        for step in guide.lesson:
            page.set_view_state(first | dict(step.view_state))
            assert page.main.select(lambda part, step=step: step.card in part.tags), step.title
        page.close()


def test_shuffled_figures_say_so_and_a_wrong_name_is_explained(demo):
    demo.motif_rules.shuffle = True
    made = figures(demo.motif_rules, rule="birch > cedar -> muscle")
    assert render(made["gaps"]).state.title.text.startswith("SHUFFLED")
    assert made["sites"].title.text.startswith("SHUFFLED")
    with pytest.raises(KeyError, match="nearest is 'gaps'"):
        made["gap"]
    with pytest.raises(InputError, match="no rules to select"):
        figures(demo.motif_rules, rules="elm -> gut")


class Lengths(Figure):
    @staticmethod
    def plot(record):
        layer = bars(record.index, record, "blue")
        return finished([layer], "{a} and $$b$$", "Length", "", **named_rows(record.index))


def test_a_zoom_stays_until_the_extent_changes_and_names_stay_text():
    figure = Lengths()
    figure.draw(pd.Series({"$$x$$": 10.0, "y": 4.0}))
    plot = figure.figure
    plot.x_range.update(start=2, end=3)
    figure.draw(pd.Series({"$$x$$": 10.0, "y": 5.0}))
    assert (plot.x_range.start, plot.x_range.end) == (2, 3)
    figure.draw(pd.Series({"$$x$$": 20.0, "y": 5.0}))
    assert figure.figure is plot and plot.x_range.start == 0 and plot.x_range.end >= 20
    assert drawn(plot)["title"] == "{a} and $$b$$"
    like_tex, plain = drawn(plot)["ticks"][1].values()
    assert (type(like_tex), like_tex.text, plain) == (PlainText, "$$x$$", "y")
