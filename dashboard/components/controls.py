"""Widgets are made from an analysis's settings, and tied to them both ways."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as mui
import param

from ...analyses.core.analysis import Analysis
from ...data.errors import InputError
from ...data.tables.cells import parse_number
from .buttons import button
from .fields import FIELD, SLIDER, SWITCH, Field, RangeField, choices, slider_note
from .html import Html
from .live import Job
from .status import Status

_UNSET = "not set"
# In panel-material-ui 0.18, a slider's keyboard steps add up to the likes of 0.3000000000000001.
_SLIDER_DIGITS = 12
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([, ]\d{3})+(\.\d*)?")


class Controls:
    """Makes the widgets for an analysis's settings, and keeps each equal to its setting."""

    def __init__(self, analysis: Analysis, status: Status) -> None:
        self._analysis = analysis
        self._status = status
        self.fields: dict[str, Any] = {}
        self._choices: dict[str, list[Any]] = {}  # by the setting's name
        self._automatic: dict[str, str] = {}  # what a menu shows while its setting is unset
        self.watchers: list[Any] = []
        # For each setting, the words that its menu shows in place of the values' own names.
        self.words: dict[str, Mapping[Any, str]] = {}

    def slider(self, name: str, **options: Any) -> Any:
        """Return a slider for a number, over its soft bounds if it has them."""
        declared = self._analysis.declared[name]
        start, end = declared.softbounds or declared.bounds
        slider_type = mui.IntSlider if isinstance(declared, param.Integer) else mui.FloatSlider
        options = {"start": start, "end": end, "step": declared.step or 1} | options
        options.setdefault("format", "0,0[.][000000]")
        widget = slider_type(value=options["start"], **self._labels(name) | SLIDER | options)
        return self._bind(name, widget, lambda value: self.set(name, round(value, _SLIDER_DIGITS)))

    def support_slider(self) -> Any:
        """Return the slider for `min_support`: of counts, or of shares if the project gave one."""
        if self._analysis.setting("min_support") < 1:
            return self.slider(
                "min_support", start=0.001, end=0.2, step=0.001, label="Support (share)"
            )
        return self.slider("min_support", start=1, end=100)

    def optional_slider(self, name: str, **options: Any) -> pn.Row:
        """Return a slider and a button that unsets it, so that the analysis chooses the value.

        The page shows that choice through `show_unset`.
        """
        is_unset = self._analysis.param[name].rx.is_(None)
        is_set = is_unset.rx.not_()
        reset = button("Reset", lambda: self.set(name, None), visible=is_set, width=70)
        reset.sx = {"minWidth": 0}
        said = Html(html=slider_note("(automatic)"), visible=is_unset, width=70)
        said.param.update(align="center", margin=(0, 2))
        return pn.Row(self.slider(name, **options), reset, said, sizing_mode="stretch_width")

    def disable_while_set(self, name: str, replacements: Mapping[str, str]) -> None:
        """Disable a control while another setting takes its place, and say so in its label.

        `replacements` has the words for each such setting.
        """
        label = self._analysis.declared[name].label

        def show(*_events: object) -> None:
            used = [
                words
                for setting, words in replacements.items()
                if self._analysis.setting(setting) is not None
            ]
            shown = f"{label} (set by {used[0]})" if used else label
            self.fields[name].show(disabled=bool(used), label=shown)

        self.watchers.append(self._analysis.param.watch(show, list(replacements)))
        show()

    def show_unset(self, name: str, value: float) -> None:
        """Move an optional slider to the value that the analysis chose, if it is still unset."""
        if self._analysis.setting(name) is None:
            rounded = value if isinstance(value, int) else float(f"{value:.3g}")
            _show_on_slider(self.fields[name], rounded)

    def show_automatic(self, name: str, choice: str) -> None:
        """Make an optional menu or box name what the analysis chooses while it is unset."""
        self._automatic[name] = f"{choice} (automatic)"
        self._show_setting(name)

    def range(self, name: str) -> RangeField:
        """Return a range slider that changes a setting.

        The page shows the setting's value on it, since only the page learns how far it reaches.
        """
        return RangeField(lambda limits: self.set(name, limits), **self._labels(name))

    def field(self, name: str, **options: Any) -> Any:
        """Return the switch, menu or input box that suits the type of a setting."""
        declared = self._analysis.declared[name]
        options = self._labels(name) | FIELD | options
        if isinstance(declared, param.Boolean):
            widget = mui.Switch(**options | SWITCH | {"margin": (2, 8)})
        elif isinstance(declared, param.ListSelector):
            self._choices[name] = list(declared.objects)
            widget = choices(**options)
        elif isinstance(declared, param.Selector):
            self._choices[name] = list(declared.objects)
            widget = mui.Select(**options)
        elif isinstance(declared, param.List):
            make_widget = choices if declared.item_type is str else mui.ListInput
            self._choices.setdefault(name, list(declared.default))
            widget = make_widget(**options)
        elif name in self._analysis.snapshot().choice_lists:
            return self._optional_menu(name, options)
        elif isinstance(declared, param.Number) or (
            isinstance(declared, param.String) and declared.allow_None
        ):
            return self._text_box(name, options)
        else:
            widget = mui.Select(**options)
        return self._bind(name, widget)

    def folded(self, groups: Mapping[str, Sequence[str]]) -> mui.Accordion:
        """Return an accordion of rare settings. A group's widgets are made when it first opens."""
        names_by_group = list(groups.values())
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

        def fill_open_groups(event: Any) -> None:
            for group in event.new:
                if not columns[group].objects:
                    columns[group].objects = [self.field(name) for name in names_by_group[group]]

        accordion.param.watch(fill_open_groups, "active")
        return accordion

    def plan_choices(self) -> Job[Mapping[str, list[str]]]:
        """Return the job that fills the menus whose choices depend on the data.

        It is a job of its own, so that the way out of a fault is on offer when the others fail.
        """
        return Job(self._analysis.snapshot().choices, self._show_choices)

    def set(self, name: str, value: Any) -> None:
        """Change a setting. If the value is refused, say why and put the widget back."""
        try:
            setattr(self._analysis, name, value)
        except InputError as error:
            self._status.finish(self, str(error))
            self._show_setting(name)
        else:
            self._status.finish(self)

    def _show_choices(self, choices_by_setting: Mapping[str, list[str]]) -> None:
        self._choices |= choices_by_setting
        for name in choices_by_setting.keys() & self.fields.keys():
            self._show_setting(name)

    def _optional_menu(self, name: str, options: dict[str, Any]) -> Any:
        """Return a menu of choices that come from the data, where `_UNSET` stands for None."""

        def chosen(choice: str) -> None:
            self.set(name, None if choice == self._automatic.get(name, _UNSET) else choice)

        return self._bind(name, mui.Select(**options), chosen)

    def _text_box(self, name: str, options: dict[str, Any]) -> Any:
        """Return a text box for a number or a string. Leaving an optional one blank unsets it."""
        declared = self._analysis.declared[name]

        def typed(text: str) -> None:
            if not text.strip() and declared.allow_None:
                self.set(name, None)
            elif isinstance(declared, param.String):
                self.set(name, text)
            else:
                self.set(name, _read_number(text, isinstance(declared, param.Integer)))
                self._show_setting(name)  # as it was understood

        # With the label in its notch, an empty box shows its placeholder.
        return self._bind(name, mui.TextInput(always_notched=True, **options), typed)

    def _labels(self, name: str) -> dict[str, Any]:
        """Return the options that give a widget its setting's label and tooltip."""
        declared = self._analysis.declared[name]
        return {"label": declared.label, "description": f"{declared.doc} (`{name}`)"}

    def _bind(self, name: str, widget: Any, on_change: Callable[[Any], None] | None = None) -> Any:
        """Tie a widget to a setting both ways, and return the widget."""
        self.fields[name] = Field(widget, on_change or partial(self.set, name))
        self.watchers.append(self._analysis.param.watch(lambda _: self._show_setting(name), name))
        self._show_setting(name)
        return widget

    def _show_setting(self, name: str) -> None:
        """Make a widget show its setting's value. A menu that lacks the value gains it."""
        field = self.fields[name]
        value = self._analysis.setting(name)
        if isinstance(field.widget, mui.FloatSlider | mui.IntSlider):
            if value is not None:
                _show_on_slider(field, value)
        elif isinstance(field.widget, mui.Select) and self._analysis.declared[name].default is None:
            unset = self._automatic.get(name, _UNSET)
            offered = dict.fromkeys([unset, *self._choices.get(name, []), value])
            options = self._worded(name, [choice for choice in offered if choice])
            field.show(options=options, value=value or unset)
        elif isinstance(field.widget, mui.MultiChoice | mui.Select):
            offered = self._choices.get(name, field.widget.values)
            chosen = value if isinstance(value, list) else [value]
            field.show(options=self._worded(name, [*offered, *chosen]), value=value)
        elif type(field.widget) is mui.TextInput:
            is_optional = self._analysis.declared[name].allow_None
            unset = self._automatic.get(name, _UNSET) if is_optional else ""
            field.show(value=_box_text(value), placeholder=unset)
        else:
            field.show(value=value)

    def _worded(self, name: str, values: Sequence[Any]) -> list[Any] | dict[str, Any]:
        """Return a menu's options without repeats, under their `words` if they have any."""
        if name not in self.words:
            return list(dict.fromkeys(values))
        return {self.words[name].get(value, str(value)): value for value in values}


def with_labels(text: str, analysis: Analysis) -> str:
    """Call each setting in our advice by its control's label, and not by its name in Python.

    A name of one word is taken as a setting only between backticks.
    """

    def label(match: re.Match[str]) -> str:
        declared = analysis.declared.get(match[0].strip("`"))
        return match[0] if declared is None else f"“{declared.label}”"

    return re.sub(r"`\w+`|\b[a-z]+(_[a-z]+)+\b", label, text)


def _read_number(text: str, is_count: bool) -> float | str:
    """Read a number such as `1e-5` or `10,000`. Other text is left for the setting to refuse."""
    digits = text.strip()
    if _THOUSANDS.fullmatch(digits):
        digits = re.sub("[, ]", "", digits)
    number = parse_number(digits) if re.search(r"\d", digits) else None
    if number is None or not math.isfinite(number):
        return text
    return int(number) if is_count and number.is_integer() else number


def _box_text(value: Any) -> str:
    if isinstance(value, float) and 1e-6 <= abs(value) < 1e12:
        return np.format_float_positional(value, trim="-")
    return "" if value is None else str(value)


def _show_on_slider(field: Field, value: float) -> None:
    """Move a slider to this value, and lengthen it if the value lies beyond an end."""
    field.show(start=min(field.widget.start, value), end=max(field.widget.end, value))
    if round(field.widget.value, _SLIDER_DIGITS) != value:
        field.show(value=value)
