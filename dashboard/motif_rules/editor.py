"""The rule editor has the rule's text, and a picker or a slider for each of its parts."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from html import escape
from typing import Any, NamedTuple

import panel_material_ui as mui
from bokeh.models import CustomJSTickFormatter

from ...analyses.motif_rules.rule import (
    FORWARD,
    MAX_TYPED_MOTIFS,
    MINUS,
    PLUS,
    REVERSE,
    Bound,
    Rule,
)
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...data.errors import InputError
from ..components.buttons import button
from ..components.colours import SHAPES
from ..components.fields import FIELD, SWITCH, Field, RangeField, slider_note
from ..components.html import Html, card_title
from ..components.page import row, stack
from ..components.rule_box import BesideRuleBox, rule_box
from .draft import Draft, bound_name, bound_names, focus_in
from .logo import logo
from .wording import Wording

_ALL_CELL_TYPES = "All, side by side"
_SMALL_TYPE = {"& .MuiInputBase-root, & .MuiInputLabel-root": {"fontSize": 13}}
_COMPACT_FIELD = FIELD | {"margin": (8, 3, 4, 3), "sx": _SMALL_TYPE}
_WRAPPING = _COMPACT_FIELD | {"styles": {"flex": "1 1 125px"}}  # below that, a label is cut off
_HELP = (
    "Click a finding, or type any rule, such as `a & b -> group` for two motifs, `a > b` for a"
    " before b, or `a[0:200]` for a window."
)
_NOTE = (
    "Edit it, and its numbers and plots follow. A window here is for one motif only. Pin keeps the"
    " rule, and Undo takes back an edit or a pin."
)
_EITHER = "either"
_BY_GENE = (PLUS, MINUS)
_BY_RULE = (FORWARD, REVERSE)


def as_distance() -> CustomJSTickFormatter:
    """Return the format that writes an upstream position as rules and plots do, with no sign."""
    return CustomJSTickFormatter(code="return Math.abs(tick).toLocaleString('en')")


def _restranded(rule: Rule, position: int, strand: str | None, are_peaks: bool) -> Rule:
    """Set a motif's strand, and change as much of the rest as keeps the rule readable.

    All strands of a rule go either by the gene or by each other. In a peak, an order needs one.
    """
    rule = rule.with_strand(position, strand)
    if strand is not None:
        old, new = (_BY_RULE, _BY_GENE) if strand in _BY_GENE else (_BY_GENE, _BY_RULE)
        for other, condition in enumerate(rule.conditions):
            if condition.strand in old:
                rule = rule.with_strand(other, new[old.index(condition.strand)])
    elif are_peaks and not rule.reads_either_way:
        for link in range(len(rule.links)):
            rule = rule.with_order(link, False)
    return rule


def motif_card(snapshot: MotifRulesSnapshot, label: str, look: tuple[str, str]) -> str:
    """Return the markup of a motif's logo, its name and the motifs that resemble it."""
    library = snapshot.motif_library
    colour, shape = look
    motif = library.motif(label)
    name = library.name(label)
    look_alikes = ", ".join(
        f"{other} ({similarity:.2f})"
        for other, similarity in snapshot.look_alikes(label).to_numpy()
    )
    if look_alikes:
        remark = f"It resembles {escape(look_alikes)}."
    elif motif:
        remark = "No other motif resembles it."
    else:
        remark = "It has no matrix."
    title = escape(label if name in label else f"{label} ({name})")
    return (
        f'<div class="motif" title="{remark}">'
        f'<b><span style="color:{colour}">{SHAPES[shape]}</span> {title}</b>'
        f"{logo(motif) if motif else ''}</div>"
    )


class RuleParts(NamedTuple):
    """RuleParts holds a rule as it was typed, with a card and a window for each motif."""

    rule: Rule
    cards: Sequence[str]
    windows: Sequence[Any]
    reach: int
    is_pinned: bool


class _ConditionRow:
    """Shows one motif of the rule, with its strand, its window and a button that drops it."""

    def __init__(self, draft: Draft, position: int, on_strand: Callable[[str], object]) -> None:
        self.card = Html(width=116, align="center")
        menu = mui.Select(
            label="Strand",
            options=[_EITHER],
            size="small",
            width=88,
            sx=_SMALL_TYPE,
            margin=(6, 6, 2, 3),
            align="center",
        )
        self.strand = Field(menu, on_strand)
        self.window = RangeField(
            lambda limits: draft.set_range(Bound(position), limits),
            format=as_distance(),
            align="center",
            margin=(0, 0, 0, 4),
        )

        def dropped(rule: Rule) -> Rule:
            return rule.without(position) if rule.links else rule

        self.drop = button(
            "✕",
            lambda: draft.edit(dropped, Bound(position)),
            description="Remove this motif",
            width=28,
            margin=0,
            sx={"minWidth": 0},
        )
        self.layout = row(self.card, menu, self.window.widget, self.drop, css_classes=["condition"])


class _LinkRow:
    """Shows the order of two neighbouring motifs, and a slider for the gap between them."""

    def __init__(self, draft: Draft, position: int) -> None:
        switch = mui.Switch(
            label="In this order",
            width=150,
            margin=0,
            align="center",
            **SWITCH,
        )

        bound = Bound(position, is_gap=True)

        def set_order(is_ordered: bool) -> None:
            draft.edit(lambda rule: rule.with_order(position, is_ordered), bound)

        self.ordered = Field(switch, set_order)
        swap = button(
            "Swap", lambda: draft.edit(lambda rule: rule.swapped(position), bound), width=59
        )
        self.gap = RangeField(lambda limits: draft.set_range(bound, limits), margin=(0, 28, 0, 4))
        self.layout = row(switch, swap, self.gap.widget, css_classes=["link"])


class Editor:
    """Edits a draft, both as text and through a widget for each of its parts."""

    def __init__(self, draft: Draft, wording: Wording) -> None:
        self._draft = draft
        self._are_peaks = False
        box = rule_box("Rule", "pha-4[0:200] > cnd-1 -> ASE")
        self._text = Field(box, draft.type)
        self._pin = button("Pin", draft.pin, variant="contained", disable_elevation=True)
        undo = button("Undo", draft.undo, disabled=draft.param.can_undo.rx.not_())
        adder = mui.AutocompleteInput(
            label="Add a motif",
            min_characters=0,
            case_sensitive=False,
            search_strategy="includes",
            **_WRAPPING,
        )
        self._adder = Field(adder, self._add_motif)
        self._cell_type = Field(mui.Select(label="Cell type", **_WRAPPING), self._set_cell_type)
        wording.keep(self._cell_type.widget, "label")
        focus = mui.Select(
            label="Range to drag or search",
            **_COMPACT_FIELD | {"sizing_mode": "fixed", "width": 160},
        )
        self._focus = Field(focus, lambda name: setattr(draft, "focus", self._bounds[name]))
        self._bounds: dict[str, Bound] = {}
        self._conditions: list[_ConditionRow] = []
        self._links: list[_LinkRow] = []
        self._rows = stack()
        title = BesideRuleBox(
            html=card_title("Selected rule", _HELP), align="center", margin=(4, 8, 0, 4)
        )
        note = Html(html=slider_note(_NOTE), margin=(2, 4, 2, 4))
        menus = row(adder, self._cell_type.widget, focus, styles={"flex-wrap": "wrap"})
        self.layout = stack(row(title, self._pin, undo), note, box, self._rows, menus)

    def offer(self, motifs: Sequence[str], cell_types: Sequence[str], are_peaks: bool) -> None:
        """Fill the menus of motifs and of cell types. Peaks have no strands of their own."""
        self._are_peaks = are_peaks
        self._adder.show(options=list(motifs))
        self._cell_type.show(options={_ALL_CELL_TYPES: None} | {name: name for name in cell_types})

    def show_text(self, text: str, fault: str) -> None:
        """Show the rule's text, and below it anything that is wrong with it."""
        self._text.show(value=text, error_state=bool(fault), helper_text=fault)

    def draw(self, parts: RuleParts) -> None:
        rule, cards, windows, reach, is_pinned = parts
        # The button is never disabled, since the box may hold a newer rule than this one.
        self._pin.label = "Pinned" if is_pinned and not self._text.widget.error_state else "Pin"
        self._adder.show(disabled=len(rule.conditions) >= MAX_TYPED_MOTIFS)
        self._cell_type.show(value=rule.cell_type)
        self._bounds = bound_names(rule)
        focus = bound_name(rule, focus_in(rule, self._draft.focus))
        self._focus.show(options=list(self._bounds), value=focus, visible=bool(rule.links))
        self._show_rows(rule, cards, windows, reach)

    def _show_rows(
        self, rule: Rule, cards: Sequence[str], windows: Sequence[Any], reach: int
    ) -> None:
        """Show a row for each motif and for each link between two. Rows are made once, and kept."""
        for position in range(len(self._conditions), len(rule.conditions)):
            on_strand = partial(self._set_strand, position)
            self._conditions.append(_ConditionRow(self._draft, position, on_strand))
        for position in range(len(self._links), len(rule.links)):
            self._links.append(_LinkRow(self._draft, position))
        strands = [_EITHER, *(() if self._are_peaks else _BY_GENE), *_BY_RULE]
        layouts = []
        for position, (window, card) in enumerate(zip(windows, cards, strict=True)):
            if position > 0:
                link = rule.links[position - 1]
                link_row = self._links[position - 1]
                link_row.ordered.show(value=link.ordered)
                link_row.gap.show_range(link.gap, reach, label="Gap (bp)")
                layouts.append(link_row.layout)
            condition_row = self._conditions[position]
            condition_row.card.write(card)
            strand = rule.conditions[position].strand or _EITHER
            condition_row.strand.show(options=strands, value=strand)
            condition_row.window.show_range(window, reach, not self._are_peaks, label="Window (bp)")
            condition_row.drop.visible = bool(rule.links)
            layouts.append(condition_row.layout)
        if layouts != self._rows.objects:
            self._rows.objects = layouts

    def _add_motif(self, motif: str | None) -> None:
        if motif:
            with suppress(InputError):  # the rule is as long as it can be
                self._draft.edit(lambda rule: rule.with_motif(motif))
            self._adder.show(value=None, value_input="")

    def _set_strand(self, position: int, choice: str) -> None:
        strand = None if choice == _EITHER else choice
        restranded = partial(
            _restranded, position=position, strand=strand, are_peaks=self._are_peaks
        )
        self._draft.edit(restranded, Bound(position))

    def _set_cell_type(self, cell_type: str | None) -> None:
        self._draft.edit(lambda rule: rule.against(cell_type))
