"""The project's sets: their overlaps, their enrichment, and where they can go next."""

from collections.abc import Callable
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import panel_material_ui as mui

from ...analyses.core.changes import replace_inputs
from ...analyses.project.project import Project
from ...analyses.project.set_tests import SetTests
from ...analyses.project.sets import Definition
from ...data.errors import InputError, examples
from ...data.genes.names import read_gene_sets
from ...data.tables.matrices import read_matrix
from ..components.buttons import button
from ..components.controls import FIELD, Field
from ..components.downloads import download
from ..components.html import Html, action, fault, hint
from ..components.live import OnDemandJobs, Updates, explain
from ..components.page import columns, row, stack
from ..components.result_table import ResultTable
from ..server.upload import Upload
from .plain_page import PlainPage
from .workspace import Workspace

_TESTED = ("n_both", "expected", "n_universe", "p_value", "q_value")
_TRAITS = ("trait", "n_set", "n_others", "median", "median_others", "p_value", "q_value")
_TITLES = {"n_universe": "Universe", "n_set": "Genes", "n_others": "Others"}
_NUMBERS = "Upload a table of genes × traits, such as nucleosome turnover"


class SetsPage(PlainPage):
    def __init__(self, workspace: Workspace, go: Callable[..., object]) -> None:
        super().__init__(workspace, go)
        self._project, self._name = workspace.project, ""
        self._library: Path | None = None
        self._listing = OnDemandJobs(self.status)
        self._list, self._about = Html(self._select, css_classes=["sets"]), Html(self._act)
        self._export = download("Members", "", str, align="start", disabled=True)
        self._tracks = Html(self._hand_tracks)
        self._overlaps = ResultTable("overlaps", ("set", *_TESTED), rows=5, titles=_TITLES)
        self._terms = ResultTable("enrichment", ("term", *_TESTED), rows=8, titles=_TITLES)
        self._libraries = Field(mui.Select(label="Library of gene sets", **FIELD), self._choose)
        upload = Upload(
            workspace.file_access,
            self.status,
            lambda paths: self._choose(paths[0]),
            label="Upload a GMT",
        )
        self._numbers: Path | None = None
        self._traits = ResultTable("traits", _TRAITS, rows=5, titles=_TITLES)
        numbers = Upload(workspace.file_access, self.status, self._take_numbers, label=_NUMBERS)
        self._typed_name = mui.TextInput(label="Name of the list", **FIELD)
        self._typed = mui.TextAreaInput(
            label="Gene ids or names", rows=3, max_length=10**7, **FIELD
        )
        intro = "<h1>Sets</h1>" + hint(
            "On any analysis's page, Keep set saves what is selected. A live set follows that"
            " page's sliders, and so does whatever uses it."
        )
        typing = (Html(html="<h3>Or paste a list</h3>"), self._typed_name, self._typed)
        self._details = stack(
            self._about,
            self._export,
            Html(html="<h3>Against the other sets</h3>"),
            self._overlaps.layout,
            Html(html="<h3>Against a library</h3>"),
            row(self._libraries.widget, upload),
            self._terms.layout,
            Html(html="<h3>On numbers for each gene</h3>"),
            numbers,
            self._traits.layout,
        )
        left = stack(
            self._list, *typing, button("Add the list", self._add, align="start"), self._tracks
        )
        self.main.objects = [
            Html(html=intro),
            self.status.layout,
            columns((left, 220), (self._details, 440)),
        ]

    def start(self) -> None:
        offers = [
            action(f"From {analysis.title}", key, "outlined")
            for key, analysis in self._project.analyses.items()
            if {"tracks", "genes"} <= {*analysis.inputs} and key != "mark_rules"
        ]
        self._tracks.write(
            "<h3>Tracks as the marks of Mark rules</h3>" * bool(offers)
            + f'<div class="buttons">{"".join(offers)}</div>'
        )
        self._select(next(reversed(self._project.sets.definitions), ""))

    def stop(self) -> None:
        super().stop()
        self._listing.cancel()

    def _select(self, name: str) -> None:
        self._name, self._details.styles = name, {} if name else {"visibility": "hidden"}
        files = self.workspace.file_access.listing().items()
        libraries = {label: path for label, path in files if ".gmt" in path.name.lower()}
        if self._library and self._library not in libraries.values():
            libraries[self._library.name] = self._library
        self._libraries.show(options={"none": ""} | libraries, value=self._library or "")
        project = self._project.copy()
        self._listing.run(partial(self._listed, project, name))
        for table in (self._overlaps, self._terms, self._traits):
            table.outdate()
        if name:
            sets = project.sets
            self._export.files = {"Members": (sets.file_name(name), partial(sets.text, name))}
            self.jobs.run(partial(self._tested, project, name, self._library, self._numbers))

    def _listed(self, project: Project, chosen: str) -> Updates:
        rows = []
        for name, definition in project.sets.definitions.items():
            try:
                found = project.sets[name]
                size = definition.size(found) + ", SHUFFLED" * project.sets.is_shuffled(name)
                shown = hint(examples(found if isinstance(found, list) else found["name"], 8))
            except InputError as error:
                size, shown = "has a fault", fault(explain(error))
            rows.append(
                f'<button data-action="{escape(name)}" class="{"on" * (name == chosen)}">'
                f'<b>{escape(name)}</b> <span class="muted">{size}</span></button>'
            )
            if name == chosen:
                origin = escape(definition.described(project.analyses))
                about = f"<h2>{escape(name)}: {size}</h2><p>{origin}</p>"
                yield partial(self._about.write, about + shown + _uses(project, definition))
                yield partial(setattr, self._export, "disabled", False)
        listed = "".join(rows) or hint("There is no set yet.")
        yield partial(self._list.write, f'<div class="list">{listed}</div>')

    def _tested(
        self, project: Project, name: str, library: Path | None, numbers: Path | None
    ) -> Updates:
        tests, has_regions = SetTests(project), project.sets.definitions[name].kind == "regions"
        caution = (
            " Regions count by their nearest genes, which favours isolated genes." * has_regions
        )
        overlaps = tests.compare(name)
        is_tested = overlaps["p_value"].notna()
        notes = [_among(overlaps[is_tested]) + caution] * int(is_tested.any())
        note = " ".join([*notes, *overlaps["universe"][~is_tested]]) or "There is no other set."
        yield partial(self._overlaps.show, overlaps, note)
        if library:
            terms = tests.enrichment(
                name, read_gene_sets(self.workspace.file_access.source(library)) or {}
            )
            yield partial(self._terms.show, terms, _among(terms) + caution)

        if numbers:
            matrix = read_matrix(self.workspace.file_access.source(numbers), "trait")
            method = "Kolmogorov-Smirnov, against the other genes that the set could have held."
            note = " ".join([method, *matrix.notices])
            yield partial(self._traits.show, tests.traits(name, matrix.values), note)

    def _take_numbers(self, paths: list[Path]) -> None:
        self._numbers = paths[0]
        self._select(self._name)

    def _choose(self, library: Any) -> None:
        self._library = library or None
        self._select(self._name)

    def _add(self) -> None:
        name, text = (field.value_input or field.value for field in (self._typed_name, self._typed))
        genes = tuple(dict.fromkeys(text.replace(",", " ").replace(";", " ").split()))
        self._try(
            partial(self._project.sets.define, name.strip(), Definition(fixed=genes)), self.start
        )

    def _act(self, name: str) -> None:
        sets = self._project.sets
        if name == "Remove":
            self._try(partial(sets.remove, self._name), self.start)
            return
        key, setting = name.split(".")
        displaced: list[str] = []
        self._try(
            lambda: displaced.extend(sets.hand_over(self._name, key, setting)),
            lambda: self.go(key, "", _unset(displaced)),
        )

    def _hand_tracks(self, key: str) -> None:
        project = self._project
        given = {name: project.analyses[key].setting(name) for name in ("tracks", "genes")}
        rules = project.mark_rules
        rules_own = {name: rules.setting(name) for name in ("use_marks", "exclude", "hypotheses")}
        displaced = replace_inputs(rules, **given)
        displaced += [f"{name} ({'; '.join(own)})" for name, own in rules_own.items() if own]
        rules.update(**{name: [] for name in rules_own})  # they name the old marks
        if "expression" not in rules.inputs:
            rules.transactions = "genes"
        project.simulated |= {"mark_rules"} if key in project.simulated else set()
        self.go("mark_rules", "", _unset(displaced))

    def _try(self, change: Callable[[], object], then: Callable[[], object]) -> None:
        try:
            change()
        except InputError as error:
            self.status.finish(self, str(error))
        else:
            self.status.finish(self)
            then()


def _unset(names: list[str]) -> list[str]:
    return [f"These made way, and are unset: {', '.join(names)}."] * bool(names)


def _among(table: Any) -> str:
    universes = table["universe"].unique()
    among = universes[0] if len(universes) == 1 else "the genes that both sets could have held"
    return f"Hypergeometric test among {among}."


def _uses(project: Project, definition: Definition) -> str:
    buttons = [
        action(f"Use as {declared.label.lower()} in {analysis.title}", f"{key}.{name}", "outlined")
        for key, analysis in project.analyses.items()
        for name, declared in analysis.declared.items()
        if definition.kind in getattr(declared, "takes", "") and key != definition.live_origin
    ]
    return f'<div class="buttons">{"".join(buttons)}{action("Remove")}</div>'
