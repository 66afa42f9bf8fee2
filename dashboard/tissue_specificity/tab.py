"""Each tab of the page's main card has the same height, so that the table below stays put."""

from typing import Any

from ...analyses.tissue_specificity.stages import TissueSpecificitySnapshot
from ..components.frame import Needs
from ..components.html import Html
from ..components.page import columns
from .view import View

HEIGHT = 330
NO_MODEL = Needs("This view needs a model, and so enough specific and housekeeping genes.")


class Words:
    """Shows markup beside a figure. A subclass has a `compute` that writes it."""

    def __init__(self, css_class: str) -> None:
        self.layout = Html(css_classes=[css_class])

    def draw(self, html: str) -> None:
        self.layout.write(html)


class Tab:
    """Shows parts side by side, in proportion to their widths. It may wait for a slow `stage`."""

    def __init__(self, *parts: tuple[Any, int], stage: str = "") -> None:
        self.stage = stage
        self._parts = [part for part, _ in parts]
        self.layout = columns(*((part.layout, width) for part, width in parts))
        self.layout.styles = self.layout.styles | {"column-gap": "24px"}
        self.layout.min_height = HEIGHT

    def compute(self, snapshot: TissueSpecificitySnapshot, view: View) -> list[Any]:
        return [part.compute(snapshot, view) for part in self._parts]

    def draw(self, records: list[Any]) -> None:
        for part, record in zip(self._parts, records, strict=True):
            part.draw(record)
