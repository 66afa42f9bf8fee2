"""A field wraps a widget, and tells what the user does to it from what the page shows on it."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any, NamedTuple

import panel as pn
import panel_material_ui as mui

from .edits import let_newest_edit_win
from .html import Html

FIELD: dict[str, Any] = {"size": "small", "sizing_mode": "stretch_width", "margin": (7, 4)}
SLIDER: dict[str, Any] = {
    "size": "small",
    "sizing_mode": "stretch_width",
    "margin": (0, 10, 0, 6),
    "sx": {"& .MuiFormLabel-root": {"fontSize": 13}, "& strong": {"whiteSpace": "nowrap"}},
}
SWITCH: dict[str, Any] = {
    "size": "small",
    "stylesheets": [".MuiTypography-root {font-size: 13px !important}"],
}
# A slider writes its left end first, and a rule its near end. This turns 250 .. 0 into 0 .. 250.
_NEAR_FIRST = ".MuiFormLabel-root > strong { direction: rtl; unicode-bidi: isolate; }"


def explained(slider: Any, note: str | Html) -> pn.Column:
    """Return a slider above a few words on what it means. An `Html` can be rewritten later."""
    words = note if isinstance(note, Html) else Html(html=slider_note(note))
    words.margin = (-8, 10, 6, 6)
    return pn.Column(slider, words, sizing_mode="stretch_width")


def field_note(text: str) -> Html:
    """Return a few words to put below a control that is no slider."""
    return Html(html=slider_note(text), margin=(0, 10, 6, 6))


def slider_note(text: str) -> str:
    return f'<div class="slider-note">{escape(text)}</div>'


def choices(**options: Any) -> mui.MultiChoice:
    """Return a compact, searchable widget for choosing several options."""
    chip_style = {
        "& .MuiChip-root": {"height": 20, "fontSize": 12},
        "& .MuiChip-label": {"px": 0.8},
        "& .MuiChip-root .MuiChip-deleteIcon": {"fontSize": 14, "mr": 0.4},
    }
    defaults = {"searchable": True, "solid": False, "sx": chip_style}
    options = defaults | FIELD | options
    options["visual_size"] = options.pop("size")  # here, `size` is a number of rows
    return mui.MultiChoice(**options)


class Menu(NamedTuple):
    """A menu's record holds what is on offer, and the one or the several that are chosen."""

    options: list[str]
    chosen: Any

    @classmethod
    def of_one(cls, options: Sequence[str], wanted: str) -> "Menu":
        """Choose the wanted option, or else the first."""
        return cls(list(options), wanted if wanted in options else next(iter(options), None))

    @classmethod
    def of_several(cls, options: Sequence[str], chosen: Sequence[str]) -> "Menu":
        """Keep a chosen option that is no longer on offer, so that it can be seen and removed."""
        return cls(list(dict.fromkeys([*options, *chosen])), list(chosen))


class Field:
    """Wraps a widget, and calls `on_change` for what the user does to it but not the page."""

    def __init__(
        self, widget: Any, on_change: Callable[[Any], object], watch: str = "value"
    ) -> None:
        self.widget = widget
        self._on_change = on_change
        self._is_showing = False
        let_newest_edit_win(widget, watch)
        widget.param.watch(self._widget_changed, watch)

    @property
    def is_being_typed_in(self) -> bool:
        """Tell whether this is a text box with keys that neither Enter nor leaving has ended."""
        widget = self.widget
        return type(widget) is mui.TextInput and widget.value_input != widget.value

    def show(self, **values: Any) -> None:
        """Set these params of the widget without calling `on_change`. Unfinished typing stays."""
        if self.is_being_typed_in:
            values.pop("value", None)
        changed = {
            name: value for name, value in values.items() if getattr(self.widget, name) != value
        }
        self._is_showing = True
        try:
            self.widget.param.update(changed)
        finally:
            self._is_showing = False

    def draw(self, menu: Menu) -> None:
        self.show(options=menu.options, value=menu.chosen)

    def _widget_changed(self, event: Any) -> None:
        if not self._is_showing:
            self._on_change(event.new)


class RangeField(Field):
    """This range slider covers distances from 0 to some reach. All of it stands for None."""

    def __init__(
        self, on_change: Callable[[tuple[int, int] | None], object], **options: Any
    ) -> None:
        slider = mui.IntRangeSlider(start=0, end=1000, value=(0, 1000), **SLIDER | options)

        def moved(positions: tuple[int, int]) -> None:
            near, far = sorted(map(abs, positions))
            is_whole_length = (near, far) == (0, slider.end - slider.start)
            on_change(None if is_whole_length else (near, far))

        super().__init__(slider, moved)

    def show_range(
        self, limits: tuple[float, float] | None, reach: int, is_upstream: bool = False, **more: Any
    ) -> None:
        """Make the slider as long as `reach`, and show as much of `limits` as fits on it.

        Upstream distances run to the left, as negative positions, like the plots of promoters.
        """
        near, far = (min(limit, reach) for limit in limits or (0, reach))
        if is_upstream:
            self.show(start=-reach, end=0, value=(-far, -near), stylesheets=[_NEAR_FIRST], **more)
        else:
            self.show(start=0, end=reach, value=(near, far), stylesheets=[], **more)
