"""The Sets page lists the project's sets, and hands them to analyses or removes them."""

from collections.abc import Callable
from functools import partial
from html import escape
from typing import NamedTuple

import panel_material_ui as mui

from ...analyses.motif_rules.inputs import pasted_genes
from ...analyses.project.project import Project
from ...analyses.project.set_definition import Definition
from ...data.errors import InputError, examples
from ..components.buttons import button
from ..components.downloads import download
from ..components.fields import FIELD
from ..components.html import Html, action, card_title, empty_view, fault, hint
from ..components.live import OnDemandJobs
from ..components.page import card, cards, columns, stack
from . import hand_over
from .hand_over import HandOver
from .plain_page import PlainPage
from .screen import Screen
from .set_results import SetResults
from .workspace import Workspace

_NO_SELECTION = (
    "This page needs a set. Paste a list of genes on the left. Or open an analysis, select a result"
    " and press “Keep genes or regions as a set”. If you have sets already, click one to test it."
)


class _Contents(NamedTuple):
    """_Contents holds a set's size in words, and HTML of its first members or else of its fault."""

    size: str = "…"
    html: str = ""


class SetsPage(PlainPage):
    """The SetsPage lists the sets, tests the selected one, and hands it to an analysis.

    Every button's action names its set, so a click means what was on screen when it was made.
    """

    def __init__(self, workspace: Workspace, open_page: Callable[..., object]) -> None:
        super().__init__(workspace, open_page)
        self._project = workspace.project
        self._selected = ""
        self._objected: HandOver | None = None
        self._list_jobs = OnDemandJobs(self.status)

        self._set_list = Html(self._select, css_classes=["sets"])
        self._removed = Html(self._undo_removal)
        self._pasted_name = mui.TextInput(label="Name of the list", **FIELD)
        self._pasted_genes = mui.TextAreaInput(
            label="Gene ids or names", rows=3, max_length=10**7, **FIELD
        )
        self._track_buttons = Html(lambda key: self._try(hand_over.of_tracks(key)))
        left = cards(
            card(Html(html=card_title("Your sets")), self._set_list, self._removed),
            card(
                Html(html=card_title("Paste a list of genes")),
                self._pasted_name,
                self._pasted_genes,
                button("Add the list", self._add_pasted_list, align="start", variant="outlined"),
            ),
            self._track_buttons,
        )

        self._about = Html()
        self._uses = Html(self._on_set_action)
        self._objection = Html(self._overrule)
        self._export = download("The whole list", "", str, align="start")
        self._results = SetResults(workspace, self.status)
        self._details = cards(card(self._about, self._uses, self._export), self._results.layout)
        self._no_selection = card(Html(html=empty_view(_NO_SELECTION)))
        self._right = stack()

        intro = "<h1>Sets</h1>" + hint(
            "A set is a list of genes or regions. Here you can download it, test its overlap with"
            " other sets and with known gene sets such as GO terms, or use it as an input of an"
            " analysis. A live set changes with the sliders of the page that it came from."
        )
        self.main.objects = [
            Html(html=intro, margin=(0, 0, 8, 0)),
            self.status.layout,
            self._objection,
            columns((left, 220), (self._right, 440)),
        ]

    def open(self, screen: Screen, tool: str) -> None:
        """Name the sets at once. Their tables wait until the page is drawn."""
        self._selected = ""
        self._right.objects = [] if self._project.sets.definitions else [self._no_selection]
        self._draw_list(dict.fromkeys(self._project.sets.definitions, _Contents()))
        super().open(screen, tool)

    def start(self) -> None:
        """Offer the tracks that mark rules could take, and by default select the newest set."""
        buttons = "".join(
            action(f"From {analysis.title}", key, "outlined")
            for key, analysis in self._project.analyses.items()
            if {"tracks", "genes"} <= set(analysis.inputs) and key != "mark_rules"
        )
        title = "<h3>Use an analysis's tracks in Mark rules</h3>" if buttons else ""
        self._track_buttons.write(f'{title}<div class="buttons">{buttons}</div>')
        self._select(self._selected or next(reversed(self._project.sets.definitions), ""))

    def stop(self) -> None:
        super().stop()
        self._list_jobs.cancel()
        self._results.stop()

    def _select(self, name: str) -> None:
        """List the sets again and test this one. Their buttons do not wait for any computing."""
        project = self._project.copy()
        sets = project.sets
        self._selected = name = name if name in sets.definitions else ""
        self._objection.write("")
        shown = self._details if name else self._no_selection
        if self._right.objects != [shown]:
            self._right.objects = [shown]
        if name:
            self._uses.write(_use_buttons(project, name))
            self._export.files = {
                "The whole list": (sets.file_name(name), partial(sets.text, name))
            }
            self._export.is_shuffled = partial(sets.is_shuffled, name)
        self._removed.write(
            "".join(
                f'<p class="muted">Removed {escape(removed)}. {action("Undo", removed)}</p>'
                for removed in self.workspace.removed_sets
            )
        )
        self._draw_list(dict.fromkeys(sets.definitions, _Contents()))
        self._list_jobs.run(partial(_contents_of_sets, project), self._draw_list)
        self._results.show(name)
        self.list_inputs()

    def _draw_list(self, contents: dict[str, _Contents]) -> None:
        selected = self._selected
        rows = "".join(
            f'<button data-action="{escape(name)}" class="{"on" if name == selected else ""}">'
            f'<b>{escape(name)}</b> <span class="muted">{size}</span></button>'
            for name, (size, _) in contents.items()
        )
        self._set_list.write(f'<div class="list">{rows or hint("There is no set yet.")}</div>')
        if selected:
            size, members = contents[selected]
            origin = self._project.sets.definitions[selected].described(self._project.analyses)
            members = members or hint("Computing…")  # so that the buttons below stay in place
            title = f"<h2>{escape(selected)}: {size}</h2>"
            self._about.write(f"{title}<p>{escape(origin)}</p>{members}")

    def _add_pasted_list(self) -> None:
        name = (self._pasted_name.value_input or self._pasted_name.value).strip()
        text = self._pasted_genes.value_input or self._pasted_genes.value
        genes = tuple(dict.fromkeys(pasted_genes(text)))
        if not genes:
            self.status.finish(self, "The list has no gene. Paste some ids or names first.")
        elif self._attempt(partial(self._project.sets.define, name, Definition(fixed=genes))):
            self._select(name)

    def _on_set_action(self, text: str) -> None:
        """Do what a button of `_use_buttons` says, unless its set is gone by now."""
        verb, key, setting, name = text.split("/", 3)
        sets = self._project.sets
        if name not in sets.definitions:
            return
        self.jobs.cancel()
        self.status.finish(self)
        if verb == "use":
            self._try(hand_over.of_set(name, key, setting))
        elif verb == "remove":
            hand_over.remove_set(self.workspace, name)
            self._select("")  # or a double click would remove the next one too
        elif (key, setting) in sets.uses(name):
            sets.withdraw(name, key, setting)
            self.workspace.relabel([key])
            self._select(name)

    def _undo_removal(self, name: str) -> None:
        undo = self.workspace.removed_sets.get(name)
        if undo and self._attempt(undo):
            self._select(name)

    def _try(self, change: HandOver) -> None:
        """Try a hand-over on a copy first, so that it cannot break a page unasked."""
        self._objection.write("")
        objection = partial(change.objection, self._project.copy(), self.workspace.provenance)
        self.jobs.run(objection, partial(self._make_or_ask, change))

    def _make_or_ask(self, change: HandOver, objection: str) -> None:
        if objection:
            self._objected = change
            text = escape(f"{objection} Nothing was changed.")
            self._objection.write(
                f'<div class="fault" role="alert">{text} {action("Go on anyway")}</div>'
            )
        else:
            self._attempt(lambda: self.open_page(change.key, "", change.make(self.workspace)))

    def _overrule(self, _button: str) -> None:
        change, self._objected = self._objected, None
        if change:
            self._make_or_ask(change, "")

    def _attempt(self, change: Callable[[], object]) -> bool:
        """Make a change and tell whether it succeeded. If it is refused, the page says why."""
        try:
            change()
        except InputError as error:
            self.status.finish(self, str(error))
            return False
        self.status.finish(self)
        return True


def _contents_of_sets(project: Project) -> dict[str, _Contents]:
    contents = {}
    for name, definition in project.sets.definitions.items():
        try:
            members = project.sets[name]
        except InputError as error:
            contents[name] = _Contents("has a fault", fault(str(error)))
            continue
        size = definition.size(members)
        if project.sets.is_shuffled(name):
            size += ", SHUFFLED"
        names = members if isinstance(members, list) else members["name"]
        contents[name] = _Contents(size, hint(examples(names, 8)))
    return contents


def _use_buttons(project: Project, name: str) -> str:
    """Return a button for each input that takes the set or could, and one that removes the set."""
    definition, uses = project.sets.definitions[name], project.sets.uses(name)
    buttons = []
    for key, analysis in project.analyses.items():
        for setting, declared in analysis.declared.items():
            role = f"as {declared.label.lower()} in {analysis.title}"
            if (key, setting) in uses:
                buttons.append(action(f"Stop using {role}", f"stop/{key}/{setting}/{name}", "on"))
            elif (
                definition.kind in getattr(declared, "takes", "") and key != definition.live_origin
            ):
                buttons.append(action(f"Use {role}", f"use/{key}/{setting}/{name}", "outlined"))
    return f'<div class="buttons">{"".join(buttons)}{action("Remove", f"remove///{name}")}</div>'
