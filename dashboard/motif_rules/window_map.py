"""`WindowMap` shows the −log p of every window on the search's grid."""

from collections.abc import Callable
from typing import Any

import numpy as np
from bokeh.models import LinearColorMapper, Range1d

from ...analyses.motif_rules.site_index import Window
from ...analyses.motif_rules.window_search import Search
from ..components.colours import RED, STRENGTH
from ..components.grid_map import colour_bar
from ..components.plot import Plot, put, source


class WindowMap(Plot):
    """A heat map of windows by their start and end. A click calls `on_pick` with the nearest."""

    def __init__(self, on_pick: Callable[[Window], object], height: int) -> None:
        title = "Click to set the range; ✕ is the best, ○ is yours"
        ranges = {"x_range": Range1d(start=0, end=1), "y_range": Range1d(start=0, end=1)}
        super().__init__(title, "Start (bp)", "End (bp)", height, tools="", **ranges)
        self._edges = np.empty(0)
        self._image = source("image", "corner", "size")
        self._marks = source("x", "y", "shape")
        self._mapper = LinearColorMapper(palette=STRENGTH, low=0, high=1, nan_color="#0000")
        image = self.figure.image(
            "image",
            "corner",
            "corner",
            "size",
            "size",
            color_mapper=self._mapper,
            source=self._image,
        )
        outline = {"size": 12, "fill_color": None, "line_color": RED, "line_width": 2.5}
        self.figure.scatter("x", "y", marker="shape", source=self._marks, **outline)
        self.figure.add_layout(colour_bar(self._mapper, "−log₁₀ p"), "right")
        self.hover(image, [("range", "$x{0} to $y{0}"), ("−log₁₀ p", "@image{0.0}")])

        def tapped(x: float, y: float) -> None:
            if len(self._edges):
                start, end = self._nearest_edge(x), self._nearest_edge(y)
                if start <= end:
                    on_pick((start, end))

        self.on_tap(tapped)

    def draw(self, search: Search, chosen: Window | None) -> None:
        """Draw a search, and mark its best window and the chosen one."""
        self._edges = search.edges
        strength = (np.abs(search.log_p.T) / np.log(10)).astype(np.float32)
        half_step = float(search.edges[1]) / 2  # each pixel is centred on its edge
        far = float(search.edges[-1]) + half_step
        self._mapper.high = max(float(np.nanmax(strength, initial=0)), 2)
        for axis_range in (self.figure.x_range, self.figure.y_range):
            axis_range.update(start=-half_step, end=far)
        put(self._image, {"image": [strength], "corner": [-half_step], "size": [far + half_step]})
        marks: dict[str, list[Any]] = {"x": [], "y": [], "shape": []}
        for window, shape in ((search.best, "x"), (chosen, "circle")):
            if window:
                marks["x"].append(window[0])
                marks["y"].append(window[1])
                marks["shape"].append(shape)
        put(self._marks, marks)

    def _nearest_edge(self, position: float) -> int:
        return int(self._edges[np.abs(self._edges - position).argmin()])
