"""`Plot` is the base of the few plots that follow a dragged slider."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from bokeh.events import Tap
from bokeh.models import ColumnDataSource, FixedTicker, HoverTool, Legend, LegendItem
from bokeh.plotting import figure

from .frame import LEGEND, Frame, Needs, add_picking, style, tick_label


class Plot(Frame):
    """A Plot is a Bokeh `figure` that is made once, and then updated through its data sources.

    That takes a millisecond, where HoloViews takes 10 to 35. A subclass fills in `compute` and
    `draw`, and can be made without arguments.
    """

    def __init__(self, title: str, x: str, y: str, height: int, **options: Any) -> None:
        super().__init__(height)
        options.setdefault("tools", "box_zoom,reset")
        self.figure: Any = figure(
            title=title, height=height, x_axis_label=x, y_axis_label=y, **options
        )
        style(self.figure)
        self.show(self.figure)

    @classmethod
    def make(cls, snapshot: Any, view: Any) -> Any:
        """Return this plot as a new Bokeh figure, or else what it `Needs`."""
        plot: Any = cls()  # type: ignore[call-arg]
        record = plot.compute(snapshot, view)
        if isinstance(record, Needs):
            return record
        plot.draw(record)
        return plot.figure

    def hover(self, renderer: Any, tooltips: Sequence[tuple[str, str]]) -> None:
        tool = HoverTool(renderers=[renderer], tooltips=list(tooltips), visible=False, limit=4)
        self.figure.add_tools(tool)

    def on_pick(self, renderer: Any, column: str, action: Callable[[Any], object]) -> None:
        """Call `action` with the id, from `column`, of the glyph that is clicked."""
        add_picking(self.figure, [renderer], column, action)

    def label_ticks(self, axis: Any, labels: dict[float, str]) -> None:
        """Put a tick at each of these positions, with its label."""
        if not isinstance(axis.ticker, FixedTicker):
            axis.ticker = FixedTicker()
        axis.ticker.ticks = list(labels)
        axis.major_label_overrides = {place: tick_label(text) for place, text in labels.items()}

    def add_key(self, colours: Mapping[str, str], side: str = "below") -> dict[str, Any]:
        """Put a legend of these colours beside the plot, and return its items by their labels."""
        square = {"marker": "square", "line_width": 0}
        looks = {label: square | {"color": colour} for label, colour in colours.items()}
        return self.add_key_of_marks(looks, side)

    def add_key_of_marks(self, looks: Mapping[str, Any], side: str = "below") -> dict[str, Any]:
        """Do as `add_key`, with the options of `scatter` for each label in place of a colour."""
        nowhere = ([np.nan], [np.nan])  # Bokeh draws a key only for a glyph that has a row
        items = {
            label: LegendItem(label=label, renderers=[self.figure.scatter(*nowhere, **look)])
            for label, look in looks.items()
        }
        legend = Legend()
        legend.update(items=list(items.values()), **LEGEND)
        if side != "below":
            legend.update(orientation="vertical", spacing=3)
        self.figure.add_layout(legend, side)
        return items

    def on_tap(self, action: Callable[[float, float], object]) -> None:
        """Call `action` with the data coordinates of any click on the plot."""
        self.figure.on_event(Tap, lambda event: action(event.x, event.y))


def source(*columns: str) -> ColumnDataSource:
    """Return an empty data source with these columns."""
    return ColumnDataSource({column: [] for column in columns})


def put(target: ColumnDataSource, columns: Mapping[str, Any]) -> None:
    """Replace the columns of a data source, unless the browser has the same ones already."""
    data = {name: _for_browser(values) for name, values in columns.items()}
    old: Any = target.data
    if data.keys() != old.keys() or not all(_is_same(data[name], old[name]) for name in data):
        target.data = data


def _is_list_of_arrays(values: Any) -> bool:
    """Tell whether a column holds images or lines."""
    return isinstance(values, list) and len(values) > 0 and isinstance(values[0], np.ndarray)


def _for_browser(values: Any) -> Any:
    """Return a column as Bokeh sends it best: numbers as an array, and text as a list."""
    if _is_list_of_arrays(values):
        return values
    array = np.asarray(values)
    if not array.size:
        return array.tolist()  # BokehJS 3.10 refuses an array of floats as colours, even if empty
    if array.dtype.kind in "OUT":  # objects and strings
        return array.tolist()
    if array.dtype.kind in "iub":  # integers and booleans
        return array.astype(np.int32)
    return array


def _is_same(new: Any, old: Any) -> bool:
    """Tell whether two columns are equal, with NaN equal to itself."""
    if len(new) != len(old):
        return False
    if _is_list_of_arrays(new):
        return all(map(_is_same, new, old))
    if isinstance(new, list):
        return new == list(old)
    return np.array_equal(new, old, equal_nan=len(new) > 0)


def minus_log(p_values: Any) -> np.ndarray:
    """Return −log₁₀ p, which is 0 and not −0 where p is 1."""
    return np.abs(np.log10(np.asarray(p_values, dtype=float)))
