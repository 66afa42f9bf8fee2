"""`TappedFigure` is a figure in which a click counts anywhere, and not only on an element."""

from collections.abc import Callable

from bokeh.events import Tap

from ..components.figure import Figure
from ..components.frame import Needs


class TappedFigure[Record](Figure[Record]):
    """Calls `on_tap` with the data coordinates of each click."""

    def __init__(self, height: int, on_tap: Callable[[float, float], object]) -> None:
        super().__init__(height)
        self._on_tap = on_tap

    def draw(self, record: Record | Needs) -> None:
        before = self.figure
        super().draw(record)
        if self.figure is not before:
            self.figure.on_event(Tap, lambda event: self._on_tap(event.x, event.y))
