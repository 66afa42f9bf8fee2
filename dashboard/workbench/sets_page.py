"""The Sets page shows the project's sets: their overlaps, their enrichment, and their uses."""

from collections.abc import Callable
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
import panel_material_ui as mui

from ...analyses.core.changes import replace_inputs
from ...analyses.project.project import Project
from ...analyses.project.set_definition import Definition
from ...analyses.project.set_tests import BY_SHIFTS, HYPERGEOMETRIC, SetTests
from ...data.errors import InputError, examples
from ...data.genes.names import read_gene_sets
from ...data.tables.matrices import read_variables
from ..components.buttons import button
from ..components.controls import FIELD, Field
from ..components.downloads import download, mark_downloads
from ..components.html import Html, action, fault, hint
from ..components.live import OnDemandJobs, Updates, explain
from ..components.page import columns, row, stack
from ..components.result_table import ResultTable
from ..server.upload import Upload
from .plain_page import PlainPage
from .workspace import Workspace

_OVERLAP_COLUMNS = ("n_both", "expected", "n_universe", "p_value", "q_value")
_TRAIT_COLUMNS = ("trait", "n_set", "n_others", "median", "median_others", "p_value", "q_value")
_TITLES = {"n_universe": "Universe", "n_set": "Genes", "n_others": "Others"}
_TESTS = {
    HYPERGEOMETRIC: "Genes get a hypergeometric test.",
    BY_SHIFTS: "Regions count by their nearest genes, and are tested against circular shifts.",
}


class SetsPage(PlainPage):
    """The SetsPage lists the sets, tests the selected one, and hands it to an analysis."""

    def __init__(self, workspace: Workspace, open_page: Callable[..., object]) -> None:
        super().__init__(workspace, open_page)
        self._project = workspace.project
        self._selected = ""
        self._library_file: Path | None = None
        self._traits_file: Path | None = None
        self._list_jobs = OnDemandJobs(self.status)

        self._set_list = Html(self._select, css_classes=["sets"])
        self._pasted_name = mui.TextInput(label="Name of the list", **FIELD)
        self._pasted_genes = mui.TextAreaInput(
            label="Gene ids or names", rows=3, max_length=10**7, **FIELD
        )
        self._track_buttons = Html(self._hand_over_tracks)
        left = stack(
            self._set_list,
            Html(html="<h3>Or paste a list</h3>"),
            self._pasted_name,
            self._pasted_genes,
            button("Add the list", self._add_pasted_list, align="start"),
            self._track_buttons,
        )

        self._about = Html(self._on_set_action)
        self._export = download("Members", "", str, align="start", disabled=True)
        self._overlaps = ResultTable("overlaps", ("set", *_OVERLAP_COLUMNS), rows=5, titles=_TITLES)
        self._terms = ResultTable("enrichment", ("term", *_OVERLAP_COLUMNS), rows=8, titles=_TITLES)
        self._traits = ResultTable("traits", _TRAIT_COLUMNS, rows=5, titles=_TITLES)
        self._libraries = Field(
            mui.Select(label="Library of gene sets", **FIELD), self._choose_library
        )
        library_upload = Upload(
            workspace.file_access,
            self.status,
            lambda paths: self._choose_library(paths[0]),
            label="Upload a GMT",
        )
        traits_upload = Upload(
            workspace.file_access,
            self.status,
            self._take_traits,
            label="Upload a table of genes × traits, such as nucleosome turnover",
        )
        self._details = stack(
            self._about,
            self._export,
            Html(html="<h3>Against the other sets</h3>"),
            self._overlaps.layout,
            Html(html="<h3>Against a library</h3>"),
            row(self._libraries.widget, library_upload),
            self._terms.layout,
            Html(html="<h3>On numbers for each gene</h3>"),
            traits_upload,
            self._traits.layout,
        )

        intro = "<h1>Sets</h1>" + hint(
            "On any analysis's page, Keep set saves what is selected. A live set follows that"
            " page's sliders, and so does whatever uses it."
        )
        self.main.objects = [
            Html(html=intro),
            self.status.layout,
            columns((left, 220), (self._details, 440)),
        ]

    def start(self) -> None:
        """Offer the tracks that mark rules could take, and select the newest set."""
        buttons = "".join(
            action(f"From {analysis.title}", key, "outlined")
            for key, analysis in self._project.analyses.items()
            if {"tracks", "genes"} <= set(analysis.inputs) and key != "mark_rules"
        )
        heading = "<h3>Tracks as the marks of Mark rules</h3>" if buttons else ""
        self._track_buttons.write(f'{heading}<div class="buttons">{buttons}</div>')
        self._select(next(reversed(self._project.sets.definitions), ""))

    def stop(self) -> None:
        super().stop()
        self._list_jobs.cancel()

    def _select(self, name: str) -> None:
        """List the sets again and test this one, or none if the name is empty."""
        self._selected = name
        self._details.styles = {"visibility": "visible" if name else "hidden"}
        self._show_libraries()
        project = self._project.copy()
        self._list_jobs.run(partial(self._list_sets, project, name))
        for table in (self._overlaps, self._terms, self._traits):
            table.outdate()
        if name:
            sets = project.sets
            self._export.files = {"Members": (sets.file_name(name), partial(sets.text, name))}
            mark_downloads(self._details, partial(sets.is_shuffled, name))
            mark_downloads(
                self._overlaps.layout, lambda: any(map(sets.is_shuffled, sets.definitions))
            )
            self.jobs.run(
                partial(self._test_set, project, name, self._library_file, self._traits_file)
            )

    def _show_libraries(self) -> None:
        """Offer every GMT that the visitor may read, and the chosen file whatever its suffix."""
        files = self.workspace.file_access.listing().items()
        libraries = {label: path for label, path in files if ".gmt" in path.name.lower()}
        chosen = self._library_file
        if chosen and chosen not in libraries.values():
            libraries[chosen.name] = chosen
        self._libraries.show(options={"none": ""} | libraries, value=chosen or "")

    def _list_sets(self, project: Project, selected: str) -> Updates:
        """Compute each set's size for the list, and describe the selected one."""
        rows = []
        for name, definition in project.sets.definitions.items():
            size, first_members = _size_and_first_members(project, name)
            css_class = "on" if name == selected else ""
            rows.append(
                f'<button data-action="{escape(name)}" class="{css_class}">'
                f'<b>{escape(name)}</b> <span class="muted">{size}</span></button>'
            )
            if name == selected:
                origin = escape(definition.described(project.analyses))
                about = f"<h2>{escape(name)}: {size}</h2><p>{origin}</p>{first_members}"
                yield partial(self._about.write, about + _use_buttons(project, definition))
                yield partial(setattr, self._export, "disabled", False)
        html = "".join(rows) or hint("There is no set yet.")
        yield partial(self._set_list.write, f'<div class="list">{html}</div>')

    def _test_set(
        self, project: Project, name: str, library_file: Path | None, traits_file: Path | None
    ) -> Updates:
        """Test a set against the others, and against the library and the traits if given."""
        tests = SetTests(project)
        file_access = self.workspace.file_access
        overlaps = tests.compare(name)
        is_tested = overlaps["p_value"].notna()
        notes = list(overlaps["universe"][~is_tested])  # why each of these has no test
        if is_tested.any():
            notes.insert(0, _describe_test(overlaps[is_tested]))
        notes = [*(notes or ["There is no other set."]), *tests.notices]
        yield partial(self._overlaps.show, overlaps, " ".join(notes))

        if library_file:
            terms = tests.enrichment(name, read_gene_sets(file_access.source(library_file)) or {})
            note = " ".join([_describe_test(terms), *tests.notices])
            yield partial(self._terms.show, terms, note)

        if traits_file:
            matrix = read_variables(file_access.source(traits_file), "trait")
            method = "Kolmogorov-Smirnov, against the other genes that the set could have held."
            if project.sets.definitions[name].kind == "regions":
                method += " Regions count by their nearest genes, which favours isolated genes."
            traits = tests.traits(name, matrix.values)
            note = " ".join([method, *matrix.notices, *tests.notices])
            yield partial(self._traits.show, traits, note)

    def _take_traits(self, paths: list[Path]) -> None:
        self._traits_file = paths[0]
        self._select(self._selected)

    def _choose_library(self, path: Any) -> None:
        self._library_file = path or None
        self._select(self._selected)

    def _add_pasted_list(self) -> None:
        name = self._pasted_name.value_input or self._pasted_name.value
        text = self._pasted_genes.value_input or self._pasted_genes.value
        genes = tuple(dict.fromkeys(text.replace(",", " ").replace(";", " ").split()))
        if self._attempt(partial(self._project.sets.define, name.strip(), Definition(fixed=genes))):
            self.start()

    def _on_set_action(self, name: str) -> None:
        """Remove the selected set, or hand it to the input that is named as ANALYSIS.INPUT."""
        sets = self._project.sets
        if name == "Remove":
            if self._attempt(partial(sets.remove, self._selected)):
                self.start()
            return
        key, setting = name.split(".")
        displaced: list[str] = []
        if self._attempt(lambda: displaced.extend(sets.hand_over(self._selected, key, setting))):
            self.open_page(key, "", _displaced_notices(displaced))

    def _hand_over_tracks(self, key: str) -> None:
        """Give this analysis's tracks and gene models to mark rules, and open that page."""
        project = self._project
        rules = project.mark_rules
        inputs = {name: project.analyses[key].setting(name) for name in ("tracks", "genes")}
        # These settings name the old marks.
        outdated = {name: rules.setting(name) for name in ("use_marks", "exclude", "hypotheses")}
        displaced = replace_inputs(rules, **inputs)
        displaced += [f"{name} ({'; '.join(value)})" for name, value in outdated.items() if value]
        rules.update(**{name: [] for name in outdated})
        if "expression" not in rules.inputs:
            rules.transactions = "genes"
        if key in project.simulated:
            project.simulated |= {"mark_rules"}
        self.open_page("mark_rules", "", _displaced_notices(displaced))

    def _attempt(self, change: Callable[[], object]) -> bool:
        """Make a change and tell whether it succeeded. If it is refused, the page says why."""
        try:
            change()
        except InputError as error:
            self.status.finish(self, str(error))
            return False
        self.status.finish(self)
        return True


def _size_and_first_members(project: Project, name: str) -> tuple[str, str]:
    """Return a set's size in words, and HTML of its first members or else of its fault."""
    try:
        members = project.sets[name]
        size = project.sets.definitions[name].size(members)
        if project.sets.is_shuffled(name):
            size += ", SHUFFLED"
    except InputError as error:
        return "has a fault", fault(explain(error))
    names = members if isinstance(members, list) else members["name"]
    return size, hint(examples(names, 8))


def _displaced_notices(names: list[str]) -> list[str]:
    if not names:
        return []
    return [f"These made way, and are unset: {', '.join(names)}."]


def _describe_test(table: pd.DataFrame) -> str:
    universes = table["universe"].unique()
    among = universes[0] if len(universes) == 1 else "the genes that both sets could have held"
    tests = [_TESTS[test] for test in table["test"].unique()]
    return " ".join([*tests, f"The universe is {among}."])


def _use_buttons(project: Project, definition: Definition) -> str:
    """Return a button for each input that could take the set, and one that removes it."""
    buttons = [
        action(f"Use as {declared.label.lower()} in {analysis.title}", f"{key}.{name}", "outlined")
        for key, analysis in project.analyses.items()
        for name, declared in analysis.declared.items()
        if definition.kind in getattr(declared, "takes", "") and key != definition.live_origin
    ]
    return f'<div class="buttons">{"".join(buttons)}{action("Remove")}</div>'
