"""Widgets made from an analysis's settings, and tied to them both ways."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as mui
import param

from ...analyses.core.analysis import Analysis
from ...data.errors import InputError
from ...data.tables.table import parse_number
from .buttons import button
from .live import Job
from .status import Status

_UNSET = "not set"
FIELD: dict[str, Any] = {"size": "small", "sizing_mode": "stretch_width", "margin": (7, 4)}
SLIDER: dict[str, Any] = {
    "size": "small",
    "sizing_mode": "stretch_width",
    "margin": (0, 10, 0, 6),
    "sx": {"& .MuiFormLabel-root": {"fontSize": 13}},
}


SWITCH: dict[str, Any] = {
    "size": "small",
    "stylesheets": [".MuiTypography-root {font-size: 13px !important}"],
}


def choices(**options: Any) -> mui.MultiChoice:
    label = ".MuiInputLabel-root:not(.MuiInputLabel-shrink) {top: -8px; font-size: 14px}"
    chips = {
        "& .MuiChip-root": {"height": 20, "fontSize": 12},
        "& .MuiChip-label": {"px": 0.8},
        "& .MuiChip-root .MuiChip-deleteIcon": {"fontSize": 14, "mr": 0.4},
        "& .MuiSelect-select": {"py": 1},
    }
    options = (
        {"searchable": True, "solid": False, "sx": chips, "stylesheets": [label]} | FIELD | options
    )
    del options["size"]  # here it would mean a number of rows
    return mui.MultiChoice(**options)


class Field:
    """A widget that tells what the user did to it from what the page did."""

    def __init__(
        self, widget: Any, on_change: Callable[[Any], object], watch: str = "value"
    ) -> None:
        self.widget = widget
        self._is_showing = False
        widget.param.watch(lambda event: self._is_showing or on_change(event.new), watch)

    def show(self, **values: Any) -> None:
        changed = {name: v for name, v in values.items() if getattr(self.widget, name) != v}
        with self._showing():
            self.widget.param.update(changed)

    @contextmanager
    def _showing(self) -> Iterator[None]:
        self._is_showing = True
        try:
            yield
        finally:
            self._is_showing = False


class RangeField(Field):
    """A slider over 0 to some reach. Its whole length stands for None: no limit."""

    def __init__(
        self, on_change: Callable[[tuple[int, int] | None], object], **options: Any
    ) -> None:
        slider = mui.IntRangeSlider(start=0, end=1000, value=(0, 1000), **SLIDER | options)
        super().__init__(slider, lambda v: on_change(None if v == (0, slider.end) else tuple(v)))

    def show_range(self, limits: tuple[float, float] | None, reach: int, **more: Any) -> None:
        low, high = limits or (0, reach)
        self.show(end=reach, value=(min(low, reach), min(high, reach)), **more)


class Controls:
    def __init__(self, analysis: Analysis, status: Status) -> None:
        self._analysis, self._status = analysis, status
        self.fields: dict[str, Any] = {}
        self._offered: dict[str, list[Any]] = {}
        self.watchers: list[Any] = []

    def slider(self, name: str, **options: Any) -> Any:
        declared = self._analysis.declared[name]
        start, end = declared.softbounds or declared.bounds
        kind = mui.IntSlider if isinstance(declared, param.Integer) else mui.FloatSlider
        options = {"start": start, "end": end, "step": declared.step or 1} | options
        options.setdefault("format", "0,0[.][000]")
        widget = kind(value=options["start"], **self._named(name) | SLIDER | options)
        # Steps by keyboard add up to the likes of 0.3000000000000001.
        return self._tie(name, widget, lambda value: self.set(name, round(value, 12)))

    def support_slider(self) -> Any:
        """Of counts, or of shares if the project gave one."""
        if self._analysis.setting("min_support") < 1:
            return self.slider(
                "min_support", start=0.001, end=0.2, step=0.001, label="Support (share)"
            )
        return self.slider("min_support", start=1, end=100)

    def optional_slider(self, name: str, **options: Any) -> pn.Row:
        """For a setting that the analysis chooses while it is unset. See `show_unset`."""
        is_unset = self._analysis.param[name].rx.is_(None)
        reset = button("Auto", lambda: self.set(name, None), disabled=is_unset, width=46)
        reset.sx = {"minWidth": 0}
        return pn.Row(self.slider(name, **options), reset, sizing_mode="stretch_width")

    def show_unset(self, name: str, value: float) -> None:
        if self._analysis.setting(name) is None:
            self._show_number(self.fields[name], value)

    def range(self, name: str) -> RangeField:
        """The page shows its value, since only the page learns how far it reaches."""
        return RangeField(lambda limits: self.set(name, limits), **self._named(name))

    def field(self, name: str, **options: Any) -> Any:
        declared = self._analysis.declared[name]
        options = self._named(name) | FIELD | options
        if isinstance(declared, param.Boolean):
            widget = mui.Switch(**options | SWITCH | {"margin": (2, 8)})
        elif isinstance(declared, param.Selector):
            widget = mui.Select(options=list(declared.objects), **options)
        elif isinstance(declared, param.List):
            kind = choices if declared.item_type is str else mui.ListInput
            self._offered.setdefault(name, list(declared.default))
            widget = kind(**options)
        elif name in self._analysis.snapshot().choice_lists:
            widget = mui.Select(**options)
            return self._tie(name, widget, lambda v: self.set(name, None if v == _UNSET else v))
        elif isinstance(declared, param.Number | param.String) and declared.allow_None:
            return self._optional_text(name, options)
        elif isinstance(declared, param.Integer):
            widget = mui.IntInput(step=declared.step or 1, **options)
        elif isinstance(declared, param.Number):
            widget = mui.FloatInput(step=declared.step or 0.1, **options)
        else:
            widget = mui.Select(**options)
        return self._tie(name, widget)

    def folded(self, groups: Mapping[str, Sequence[str]]) -> mui.Accordion:
        """Rare settings. A group's widgets are made when it is first opened."""
        columns = [pn.Column(sizing_mode="stretch_width") for _ in groups]
        accordion = mui.Accordion(
            *zip(groups, columns, strict=True),
            sizing_mode="stretch_width",
            margin=(8, 0),
            disable_gutters=True,
            elevation=0,
            title_variant="body2",
            sx={"& .MuiAccordionSummary-root": {"minHeight": 34, "px": 1}},
        )

        def fill(event: Any) -> None:
            for opened in event.new:
                if not columns[opened].objects:
                    columns[opened].objects = list(map(self.field, list(groups.values())[opened]))

        accordion.param.watch(fill, "active")
        return accordion

    def plan_choices(self) -> Job:
        """A job of its own, so that the way out of a fault is on offer when the others fail."""
        analysis = self._analysis.snapshot()
        return lambda: [partial(self._offer, analysis.choices())]

    def _offer(self, choices: Mapping[str, list[str]]) -> None:
        self._offered |= choices
        for name in choices.keys() & self.fields.keys():
            self._follow(name)

    def set(self, name: str, value: Any) -> None:
        try:
            setattr(self._analysis, name, value)
        except InputError as error:
            self._status.finish(self, str(error))
            self._follow(name)
        else:
            self._status.finish(self)

    def _optional_text(self, name: str, options: dict[str, Any]) -> Any:
        """Text, because a number field cannot be left blank."""

        def typed(text: str) -> None:
            number = (
                None
                if isinstance(self._analysis.declared[name], param.String)
                else parse_number(text)
            )
            self.set(name, None if not text.strip() else text if number is None else number)

        return self._tie(name, mui.TextInput(placeholder="not set", **options), typed)

    def _named(self, name: str) -> dict[str, Any]:
        declared = self._analysis.declared[name]
        return {"label": declared.label, "description": f"{declared.doc} (`{name}`)"}

    def _tie(self, name: str, widget: Any, on_change: Callable[[Any], None] | None = None) -> Any:
        self.fields[name] = Field(widget, on_change or (lambda value: self.set(name, value)))
        self.watchers.append(self._analysis.param.watch(lambda _: self._follow(name), name))
        self._follow(name)
        return widget

    def _follow(self, name: str) -> None:
        field, value = self.fields[name], self._analysis.setting(name)
        if isinstance(field.widget, mui.FloatSlider | mui.IntSlider):
            if value is not None:
                self._show_number(field, value)
        elif isinstance(field.widget, mui.Select) and self._analysis.declared[name].default is None:
            words = [_UNSET, *self._offered.get(name, []), value]
            field.show(options=list(filter(None, dict.fromkeys(words))), value=value or _UNSET)
        elif isinstance(field.widget, mui.MultiChoice | mui.Select):
            options = self._offered.get(name, field.widget.options)
            chosen = value if isinstance(value, list) else [value]
            field.show(options=list(dict.fromkeys([*(options or ()), *chosen])), value=value)
        elif type(field.widget) is mui.TextInput:
            field.show(value="" if value is None else str(value))
        else:
            field.show(value=value)

    @staticmethod
    def _show_number(field: Field, value: float) -> None:
        field.show(start=min(field.widget.start, value), end=max(field.widget.end, value))
        if round(field.widget.value, 12) != value:
            field.show(value=value)
