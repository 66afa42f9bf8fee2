"""A figure is a function from results to a HoloViews object, shown on a page by `Figure`."""

import pickle
from collections.abc import Callable, Sequence
from typing import Any

import holoviews as hv
from bokeh.document import Document
from bokeh.models import (
    AllLabels,
    BoxZoomTool,
    ColorBar,
    HoverTool,
    Legend,
    NoOverlap,
    Range1d,
    ResetTool,
)
from holoviews.plotting.bokeh import BokehRenderer

from .frame import LEGEND, Frame, Needs, add_picking, style, tick_label

hv.Store.set_current_backend("bokeh")
_RENDERER: Any = BokehRenderer.instance(theme=None)  # the page's own theme colours the plots


class Figure[Record](Frame):
    """Shows a HoloViews figure, and updates it in place. A subclass has `compute` and `plot`.

    A click on an element with the dimension `id` among its tooltips calls `on_pick` with that id.
    """

    def __init__(self, height: int = 300, on_pick: Callable[[Any], object] | None = None) -> None:
        super().__init__(height)
        self.figure: Any = None  # Bokeh's, once something is drawn
        self._on_pick = on_pick
        self._drawn = b""
        self._layers: list[Any] = []
        self._pipe: Any = None
        self._rendering: Any = None  # held, because the pipe refers to it only weakly

    @staticmethod
    def compute(snapshot: Any, view: Any) -> Record | Needs:
        """Return the results that the figure shows. This runs in a worker thread."""
        raise NotImplementedError

    @staticmethod
    def plot(record: Record) -> Any:
        """Return the HoloViews object that shows these results, as `finished` gives it."""
        raise NotImplementedError

    @classmethod
    def make(cls, snapshot: Any, view: Any) -> Any:
        """Return this figure as a HoloViews object, or else what it `Needs`."""
        record = cls.compute(snapshot, view)
        return record if isinstance(record, Needs) else cls.plot(record)

    def draw(self, record: Record | Needs) -> None:
        """Show a record from `compute`. One that equals the last costs next to nothing."""
        pickled = pickle.dumps(record)
        if pickled == self._drawn:
            return
        if isinstance(record, Needs):
            self.show(record)
        else:
            # Without `shared_axes`, HoloViews 1.23 would keep the extents of the first data.
            self._draw_overlay(self.plot(record).opts(height=self.height, shared_axes=True))
            self.show(self.figure)
        self._drawn = pickled

    def _draw_overlay(self, overlay: Any) -> None:
        layers = [(type(layer), layer.label) for layer in overlay]
        if layers == self._layers:
            self._update(overlay)
            return
        # HoloViews 1.23 would keep the legend's entries of the layers that are gone.
        self._layers = layers
        self._pipe = hv.streams.Pipe(data=overlay)
        following = hv.DynamicMap(lambda data: data, streams=[self._pipe])
        self._rendering = render(following)
        self.figure = self._rendering.state
        if self._on_pick:
            with_ids = [each for each in self.figure.renderers if _has_ids(each)]
            add_picking(self.figure, with_ids, "id", self._on_pick)

    def _update(self, overlay: Any) -> None:
        """Update the figure in place. An axis keeps its zoom unless its whole extent changes."""
        ranges = [self.figure.x_range, self.figure.y_range]
        before = [
            (each, (each.reset_start, each.reset_end), each.start, each.end)
            for each in ranges
            if isinstance(each, Range1d)
        ]
        self._pipe.send(overlay)
        for each, extent, start, end in before:
            if (each.reset_start, each.reset_end) == extent:
                each.update(start=start, end=end)


def render(figure: Any) -> Any:
    """Return HoloViews's rendering of a figure, whose `state` is a Bokeh figure."""
    # Given the visitor's document, HoloViews would have it hold every rendering until it closes.
    return _RENDERER.get_plot(figure, doc=Document())


def _has_ids(renderer: Any) -> bool:
    return hasattr(renderer, "data_source") and "id" in renderer.data_source.data


def finished(layers: Sequence[Any], title: str, x: str, y: str, **options: Any) -> Any:
    """Lay HoloViews elements over one another, with a title, the axes' names and our look.

    The layers that have a label are listed in the legend.
    """
    defaults = {
        "title": title.replace("{", "{{").replace("}", "}}"),  # HoloViews reads it as a template
        "xlabel": x,
        "ylabel": y,
        "height": 300,
        "responsive": True,
        "framewise": True,
        "default_tools": [],
        "shared_axes": False,
        "show_grid": True,
        "show_legend": any(layer.label for layer in layers),
        "legend_position": "bottom",
        "legend_opts": LEGEND,
        "fontsize": {"title": "13px", "labels": "12px", "ticks": "11px"},
    }
    for layer in layers:
        layer.opts(framewise=True)  # without it, the axes would not follow new data
    hooks = [_give_look, *options.pop("hooks", [])]
    return hv.Overlay(list(layers)).opts(backend="bokeh", hooks=hooks, **defaults | options)


def _give_look(rendering: Any, _overlay: Any) -> None:
    """Finish the Bokeh figure that HoloViews has made or updated."""
    plot = rendering.state
    for axis in plot.axis:
        axis.major_label_overrides = {
            place: tick_label(label) if isinstance(label, str) else label
            for place, label in axis.major_label_overrides.items()
        }
    if not rendering.xrotation:  # HoloViews 1.23 would leave the labels as they were last turned
        plot.xaxis.major_label_orientation = "horizontal"
    # The boxes of slanted labels overlap where their letters do not, so none of those is dropped.
    is_thinned = isinstance(plot.xaxis[0].major_label_policy, NoOverlap)
    if rendering.xrotation and is_thinned:
        plot.xaxis.major_label_policy = AllLabels()
    elif isinstance(plot.x_range, Range1d) and not (rendering.xrotation or is_thinned):
        plot.xaxis.major_label_policy = NoOverlap(min_distance=6)
    if "styled" in plot.tags:
        return
    plot.tags = [*plot.tags, "styled"]
    hovers = [tool for tool in plot.tools if isinstance(tool, HoverTool)]
    for hover in hovers:
        hover.update(visible=False, limit=4)
    plot.tools = hovers
    if isinstance(plot.x_range, Range1d):
        plot.add_tools(BoxZoomTool(), ResetTool())
    plot.output_backend = "canvas"  # WebGL is slower without a graphics card
    for legend in plot.select(Legend):
        legend.click_policy = "none"
    for bar in plot.select(ColorBar):
        bar.update(width=9, padding=4, title_text_font_style="normal", background_fill_alpha=0)
        bar.update(bar_line_color=None, major_tick_line_color=None, title_standoff=8)
        bar.ticker.desired_num_ticks = 4
    style(plot)
