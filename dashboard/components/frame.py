"""A frame holds one plot on a page, and gives every plot the same look and the same buttons."""

import re
from base64 import b64encode
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import panel as pn
from bokeh.models import (
    Column,
    ColumnDataSource,
    CustomAction,
    CustomJS,
    DataRange1d,
    Div,
    Pane,
    PlainText,
    TapTool,
)
from panel.custom import JSComponent

from .html import STYLE, empty_view, help_mark

TEXT_COLOUR = "#808a90"  # of text inside a plot, in both themes
# A legend lies below the plot, where it covers no data and takes no width.
LEGEND = {
    "location": "center",
    "orientation": "horizontal",
    "border_line_color": None,
    "label_text_font_size": "11px",
    "label_height": 14,
    "glyph_height": 14,
    "glyph_width": 14,
    "spacing": 10,
    "margin": 0,
    "padding": 2,
}

# The toolbar lies over the end of the title, where it covers no data. Without a width, Bokeh 3.10
# folds its last buttons away.
_TOOLBAR_STYLE = """
:host { position: absolute !important; right: 20px; min-width: 250px; }
:host > div { background: #f2f2f2; }
"""
_OPENS_TEX = re.compile(r"\$\$|\\[(\[]")
_EXPORT_SCRIPT = (Path(__file__).parent / "export.js").read_text(encoding="utf-8")


class Needs(NamedTuple):
    """Needs is the record of a plot that has nothing to show. Its text says what it lacks."""

    text: str


class RangePatch(JSComponent):
    """Shows nothing, and brings the browser a patch that lets the axes of plots shrink."""

    _esm = (Path(__file__).parent / "ranges.js").read_text(encoding="utf-8")


class Frame:
    """The base of all plots. Its `layout` shows a Bokeh figure, or else what that figure needs.

    A subclass says in `help` how to read the plot and what a click on it does.
    """

    help = ""

    def __init__(self, height: int) -> None:
        self.height = height
        # Bokeh 3.10 lays out every plot on the page when one of them changes. Inside a `Pane`, a
        # plot is laid out alone.
        self._isolated = Pane(styles={"width": "100%"})
        self._message = _overlaid("", inset="0", visible=False)
        parts = [self._isolated, self._message]
        if self.help:
            parts.append(_overlaid(help_mark(self.help), inset="2px 0 auto auto"))
        column = Column(children=parts, height=height, sizing_mode="stretch_width", margin=0)
        self.layout = pn.pane.Bokeh(column)

    def show(self, content: Any) -> None:
        """Show a Bokeh figure, or the text of `Needs`."""
        is_lacking = isinstance(content, Needs)
        self._message.update(
            text=empty_view(content.text) if is_lacking else "", visible=is_lacking
        )
        if is_lacking:
            self._isolated.elements = []
        elif self._isolated.elements != [content]:
            content.styles = {"width": "100%"}
            self._isolated.elements = [content]


def _overlaid(html: str, inset: str, visible: bool = True) -> Div:
    """Return markup that lies over the plot, at these distances from the edges of its frame."""
    return Div(
        text=html,
        visible=visible,
        disable_math=True,
        margin=0,
        styles={"position": "absolute", "inset": inset, "width": "auto", "height": "auto"},
        stylesheets=[STYLE, ".bk-clearfix { display: contents !important; }"],
    )


def style(plot: Any) -> None:
    """Give a Bokeh figure the look of all plots, and the buttons that save it."""
    plot.add_tools(_export_tool("PNG"), _export_tool("SVG"))
    plot.update(sizing_mode="stretch_width", outline_line_color=None, min_border_right=8)
    plot.toolbar.update(logo=None, autohide=True, stylesheets=[_TOOLBAR_STYLE])
    plot.update(toolbar_location="above", title_location="above")
    for axis_range in (plot.x_range, plot.y_range):
        # If the server heard of the ends that the browser chose, Bokeh 3.10 would take them as
        # fixed when the plot is next shown.
        axis_range.syncable = not isinstance(axis_range, DataRange1d)
    plot.title.update(text_font_size="13px", text_font_style="bold", standoff=8)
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


def tick_label(text: str) -> str | PlainText:
    """Return a label that Bokeh 3.10 shows as it is written, even if it looks like TeX.

    Other texts stay strings, since each new model makes Bokeh search the whole page for models.
    """
    return PlainText(text=text) if _OPENS_TEX.search(text) else text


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


def add_picking(
    plot: Any, renderers: Sequence[Any], column: str, action: Callable[[Any], object]
) -> None:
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
    tool = TapTool(renderers=list(renderers), behavior="inspect", callback=callback, visible=False)
    plot.add_tools(tool)

    def received(attr: str, old: Any, new: Any) -> None:
        action(new["id"][0])

    picked.on_change("data", received)
