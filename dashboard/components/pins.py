"""These parts show the pinned rules of either rule analysis: their notes, and their faults."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from html import escape
from typing import Any, NamedTuple

import panel_material_ui as mui

from ...analyses.core.snapshot import Snapshot
from ...analyses.rules.hypotheses import RuleAnalysis
from ...data.errors import InputError
from .buttons import button
from .fields import FIELD, Field
from .html import Html, action
from .live import Job
from .page import Page, row, stack
from .result_table import ResultTable, Rows


def pin_faults(snapshot: Snapshot, stage: str) -> dict[str, str]:
    """Return what is wrong with each pinned text that `stage`, which measures them, refuses."""
    with suppress(InputError):
        getattr(snapshot, stage)
        return {}
    getattr(snapshot.with_settings(hypotheses=()), stage)  # raises a fault that is no pin's
    faults = {}
    for text in snapshot.hypotheses:
        try:
            getattr(snapshot.with_settings(hypotheses=(text,)), stage)
        except InputError as error:
            faults[text] = str(error.__cause__ or error)
    return faults


def without_faulty_pins[Own: Snapshot](snapshot: Own, stage: str) -> Own:
    """Return the snapshot, or one that leaves out the pins that would stop every other result."""
    faults = pin_faults(snapshot, stage) if snapshot.hypotheses else {}
    if not faults:
        return snapshot
    usable = tuple(text for text in snapshot.hypotheses if text not in faults)
    return type(snapshot)({**snapshot.settings, "hypotheses": usable}, snapshot.latest_results)


class PinFaults:
    """Lists each pinned rule that cannot be measured, with its fault and a button to unpin it."""

    def __init__(self, page: Page[Any], stage: str, unpin: Callable[[str], object]) -> None:
        self._analysis = page.analysis
        self._stage = stage
        self._unpin = unpin
        self.layout = Html(self._on_unpin, css_classes=["pin-faults"])
        page.follow(self._plan, stages=[stage])

    def _plan(self) -> Job[dict[str, str]] | None:
        snapshot = self._analysis.snapshot()
        if not snapshot.hypotheses:
            self._draw({})
            return None
        return Job(partial(pin_faults, snapshot, self._stage), self._draw)

    def _draw(self, faults: Mapping[str, str]) -> None:
        self.layout.write(
            "".join(
                f'<div class="fault" role="alert">The pinned rule <b>{escape(text)}</b> is left'
                f" out. {escape(fault)} {action('Unpin', text)}</div>"
                for text, fault in faults.items()
            )
        )

    def _on_unpin(self, text: str) -> None:
        if text in self._analysis.setting("hypotheses"):  # a double click asks twice
            self._unpin(text)


class Pins(NamedTuple):
    """Pins holds the table of pinned rules, and the text that each row's rule was pinned as."""

    rows: Rows | None  # until their tests have run
    pinned_as: dict[str, str]  # a text with `*` has a row for each cell type


def pins_note(n_pins: int) -> str:
    return "Click a rule to write a note on it." if n_pins else "Pin a rule to keep it here."


class PinList:
    """Shows the pinned rules, above a note field and an Unpin button for the one last clicked."""

    def __init__(
        self,
        analysis: RuleAnalysis[Any],
        make_table: Callable[..., ResultTable],
        on_pick: Callable[[str], object],
        on_note: Callable[[str, str], object],
        on_unpin: Callable[[str], object],
    ) -> None:
        self._analysis = analysis
        self._on_note = on_note
        self._on_unpin = on_unpin
        self._on_pick = on_pick
        self._pinned_as: dict[str, str] = {}
        self._open_rule = ""
        self.table = make_table(on_pick=self._clicked)
        self._note = Field(mui.TextInput(label="Note", disabled=True, **FIELD), self._annotate)
        self._unpin_button = button("Unpin", self._unpin, disabled=True)
        self.layout = stack(self.table.layout, row(self._note.widget, self._unpin_button))

    def draw(self, pins: Pins) -> None:
        """Show the table. A rule that is new in it is opened, unless a note is being written."""
        new_rules = [rule for rule in pins.pinned_as if rule not in self._pinned_as]
        self._pinned_as = pins.pinned_as
        self.table.draw(pins.rows)
        if not self._note.is_being_typed_in:
            self._open(new_rules[-1] if new_rules else self._open_rule)

    def _open(self, rule: str) -> None:
        text = self._pinned_as.get(rule)
        self._open_rule = rule if text else ""
        self._note.show(
            label=f"Note on {rule}" if text else "Note",
            value=self._analysis.setting("hypothesis_notes").get(text, ""),
            disabled=not text,
        )
        self._unpin_button.disabled = not text
        self.table.mark(rule)

    def _clicked(self, rule: str) -> None:
        self._open(rule)
        self._on_pick(rule)

    def _annotate(self, note: str) -> None:
        text = self._pinned_as.get(self._open_rule)
        if text and text in self._analysis.setting("hypotheses"):
            self._on_note(text, note)

    def _unpin(self) -> None:
        rule = self._open_rule
        self._open("")  # so that a double click unpins only one
        with suppress(InputError):  # it is unpinned already, and the table is not yet drawn
            self._on_unpin(rule)
