"""Every plot is made once, and then updated in place."""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import panel as pn
from bokeh.events import Tap
from bokeh.models import (
    Column,
    ColumnDataSource,
    CustomAction,
    CustomJS,
    DataRange1d,
    HoverTool,
    Pane,
    PlainText,
    TapTool,
)
from bokeh.plotting import figure
from panel.custom import JSComponent

TEXT_COLOUR = "#808a90"  # of text inside a plot, in both themes

# The toolbar lies over the end of the title, where it covers no data. Without a width, Bokeh 3.10
# folds its last buttons away.
_TOOLBAR_STYLE = """
:host { position: absolute !important; right: 0; min-width: 250px; }
:host > div { background: #f2f2f2; }
"""
_EXPORT_SCRIPT = (Path(__file__).parent / "export.js").read_text(encoding="utf-8")


class RangePatch(JSComponent):
    """Shows nothing, and brings the browser a patch that lets the axes of plots shrink."""

    _esm = (Path(__file__).parent / "ranges.js").read_text(encoding="utf-8")


class Plot:
    """The base of all plots, which holds a Bokeh `figure` and the `pane` that shows it.

    A plot writes straight to Bokeh's data sources, which is quick enough to follow a slider.
    """

    def __init__(self, title: str, x: str, y: str, height: int, **options: Any) -> None:
        options.setdefault("tools", "box_zoom,reset")
        self.figure: Any = figure(
            title=title, height=height, x_axis_label=x, y_axis_label=y, **options
        )
        style(self.figure)
        # Bokeh 3.10 lays out every plot on the page when one of them changes. Inside a `Pane`, a
        # plot is laid out alone.
        self.figure.styles = {"width": "100%"}
        isolated = Pane(elements=[self.figure], styles={"width": "100%"})
        frame = Column(children=[isolated], height=height, sizing_mode="stretch_width", margin=0)
        self.pane = pn.pane.Bokeh(frame)

    @property
    def layout(self) -> Any:
        """Return the pane, so that a plot can fill a tab as any other part does."""
        return self.pane

    def hover(self, renderer: Any, tooltips: Sequence[tuple[str, str]]) -> None:
        tool = HoverTool(renderers=[renderer], tooltips=list(tooltips), visible=False, limit=4)
        self.figure.add_tools(tool)

    def on_pick(self, renderer: Any, column: str, action: Callable[[Any], object]) -> None:
        """Call `action` with the id, from `column`, of the glyph that is clicked.

        The browser sends the id and not the row, since rows may move before the click arrives.
        """
        picked = ColumnDataSource({"id": []})
        # The time is sent too, so that a second click on the same glyph is also a change.
        send_id = """
            const [row] = cb_data.source.inspected.indices
            if (row === undefined) return
            picked.data = {id: [cb_data.source.data[column][row]], at: [Date.now()]}
        """
        callback = CustomJS(args={"picked": picked, "column": column}, code=send_id)
        tool = TapTool(renderers=[renderer], behavior="inspect", callback=callback, visible=False)
        self.figure.add_tools(tool)

        def received(attr: str, old: Any, new: Any) -> None:
            action(new["id"][0])

        picked.on_change("data", received)

    def label_ticks(self, axis: Any, labels: dict[float, str]) -> None:
        """Put a tick at each of these positions, with its label."""
        current = {position: label.text for position, label in axis.major_label_overrides.items()}
        if current != labels:
            # Given a string, Bokeh 3.10 would read $$…$$ in a user's name as TeX.
            overrides = {position: PlainText(text=text) for position, text in labels.items()}
            axis.update(ticker=list(labels), major_label_overrides=overrides)

    def on_tap(self, action: Callable[[float, float], object]) -> None:
        """Call `action` with the data coordinates of any click on the plot."""
        self.figure.on_event(Tap, lambda event: action(event.x, event.y))


def style(plot: Any) -> None:
    """Give a Bokeh figure the look of all plots, and the buttons that save it."""
    if not plot.select(CustomAction):
        plot.add_tools(_export_tool("PNG"), _export_tool("SVG"))
    plot.update(sizing_mode="stretch_width", outline_line_color=None, min_border_right=8)
    plot.toolbar.update(logo=None, autohide=True, stylesheets=[_TOOLBAR_STYLE])
    plot.update(toolbar_location="above")
    for axis_range in (plot.x_range, plot.y_range):
        # If the server heard of the ends that the browser chose, Bokeh 3.10 would take them as
        # fixed when the plot is next shown.
        axis_range.syncable = not isinstance(axis_range, DataRange1d)
    plot.title.update(text_font_size="12.5px", text_font_style="bold", standoff=5)
    for axis in plot.axis:
        axis.update(
            axis_label_text_font_style="normal",
            axis_label_text_font_size="12px",
            axis_label_standoff=4,
            major_label_text_font_size="11px",
            minor_tick_line_color=None,
            major_tick_in=0,
            major_tick_out=3,
            axis_line_alpha=0.4,
            major_tick_line_alpha=0.4,
        )
    plot.grid.grid_line_color = "#888"
    plot.grid.grid_line_alpha = 0.13


def _export_tool(kind: str) -> CustomAction:
    icon = (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><text x="12" y="16"'
        f' font-family="sans-serif" font-size="11" text-anchor="middle">{kind}</text></svg>'
    )
    return CustomAction(
        description=f"Save as {kind}",
        icon=f"data:image/svg+xml;base64,{b64encode(icon.encode()).decode()}",
        callback=CustomJS(args={"kind": kind.lower()}, code=_EXPORT_SCRIPT),
    )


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
