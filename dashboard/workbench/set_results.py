"""This module tests the selected set: against the others, against a library, and on traits."""

from collections.abc import Callable
from functools import partial
from html import escape
from pathlib import Path

import pandas as pd
import panel_material_ui as mui

from ...analyses.project.project import Project
from ...analyses.project.set_tests import BY_SHIFTS, HYPERGEOMETRIC, SetTests
from ...data.errors import InputError, counted
from ...data.genes.names import read_gene_sets
from ...data.source import Source
from ...data.tables.matrices import read_variables
from ..components.downloads import mark_downloads
from ..components.fields import FIELD, Field
from ..components.html import (
    Html,
    action,
    card_title,
    empty_view,
    fault,
    hint,
    p_text,
    with_floored_q,
)
from ..components.live import Job, Live
from ..components.page import card, cards, row, stack
from ..components.result_table import ResultTable
from ..components.runners import PageRunner
from ..components.status import Status
from ..server.upload import Upload
from .workspace import Workspace

_OVERLAP_COLUMNS = ("n_both", "expected", "n_universe", "p_value", "q_value")
_TRAIT_COLUMNS = ("trait", "n_set", "n_others", "median", "median_others", "p_value", "q_value")
_TITLES = {
    "n_both": "Shared",
    "expected": "By chance",
    "n_universe": "Background genes",
    "n_set": "In the set",
    "n_others": "Others",
    "median": "Median",
    "median_others": "Their median",
}
_TIPS = {
    "set": "The other set.",
    "term": "The gene set of the library.",
    "trait": "The column of your table.",
    "n_both": "The number of genes that are in both.",
    "expected": "The number that two unrelated sets of these sizes would share.",
    "n_universe": "The number of genes that could have been in both.",
    "n_set": "The number of the set's genes that have a value.",
    "n_others": "The number of other genes that have a value.",
    "median": "The median value of the set's genes.",
    "median_others": "The median value of the other genes.",
    "p_value": "How often chance alone would give a result this strong.",
    "q_value": "The p-value, corrected for the number of rows in this table.",
}
_FDR = 0.05  # for the sentence above a table
_TESTS = {
    HYPERGEOMETRIC: "Genes get a hypergeometric test.",
    BY_SHIFTS: "Regions count by their nearest genes, and are tested against circular shifts.",
}
type Tested = tuple[pd.DataFrame, str]  # a table, and the note on its test


class SetResults:
    """SetResults shows three tables. Each has its own job, so a fault in one leaves the rest.

    `status` shows their progress, and lets the visitor cancel them.
    """

    def __init__(self, workspace: Workspace, status: Status) -> None:
        self._workspace = workspace
        self._name = ""
        self._library_file: Path | None = None
        self._traits_file: Path | None = None
        table = partial(ResultTable, titles=_TITLES, tips=_TIPS, shrinks=True)
        self._overlaps = _Section(table("overlaps", ("set", *_OVERLAP_COLUMNS), rows=5), status)
        self._terms = _Section(
            table("enrichment", ("term", *_OVERLAP_COLUMNS), rows=8),
            status,
            "This test needs a library of gene sets, such as GO terms. Choose or upload one.",
        )
        self._traits = _Section(
            table("traits", _TRAIT_COLUMNS, rows=5),
            status,
            "This test needs a table with a row for each gene and a column for each measurement.",
        )
        self._libraries = Field(
            mui.Select(label="Library of gene sets", **FIELD), self._choose_library
        )
        self._traits_name = Html(lambda _: self._choose_traits(None))
        upload = partial(Upload, workspace.file_access, status)
        upload_library = upload(
            lambda paths: self._choose_library(paths[0]), label="Or upload a library as a GMT file"
        )
        upload_traits = upload(
            lambda paths: self._choose_traits(paths[0]),
            label="Upload measurements by gene, to test whether the set differs in them",
        )
        self.layout = cards(
            card(Html(html=card_title("Overlap with your other sets")), self._overlaps.layout),
            card(
                Html(html=card_title("Overlap with known gene sets")),
                row(self._libraries.widget, upload_library),
                self._terms.layout,
            ),
            card(
                Html(html=card_title("Measurements in the set and in other genes")),
                upload_traits,
                self._traits_name,
                self._traits.layout,
            ),
        )

    def show(self, name: str) -> None:
        """Test this set, or none if the name is empty."""
        self._name = name
        project = self._workspace.project.copy()
        self._overlaps.test(partial(_overlaps, project, name) if name else None)
        self._choose_library(self._library_file)
        self._choose_traits(self._traits_file)
        if name:
            sets = project.sets
            mark_downloads(self.layout, partial(sets.is_shuffled, name))
            mark_downloads(
                self._overlaps.layout, lambda: any(map(sets.is_shuffled, sets.definitions))
            )

    def stop(self) -> None:
        for section in (self._overlaps, self._terms, self._traits):
            section.live.cancel()

    def _choose_library(self, path: Path | str | None) -> None:
        """Test against this file. The menu has it, and every GMT that the visitor may read."""
        self._library_file = chosen = Path(path) if path else None
        files = self._workspace.file_access.listing().items()
        libraries = {label: file for label, file in files if ".gmt" in file.name.lower()}
        if chosen and chosen not in libraries.values():
            libraries[chosen.name] = chosen
        self._libraries.show(options={"none": ""} | libraries, value=chosen or "")
        self._terms.test(self._against(_enrichment, chosen))

    def _choose_traits(self, path: Path | None) -> None:
        self._traits_file = path
        button = action("Stop using this table")
        self._traits_name.write(f"<p>{escape(path.name)} {button}</p>" if path else "")
        self._traits.test(self._against(_traits, path))

    def _against(
        self, test: Callable[[Project, str, Source], Tested], path: Path | None
    ) -> Callable[[], Tested] | None:
        if not (self._name and path):
            return None
        source = self._workspace.file_access.source(path)
        return partial(test, self._workspace.project.copy(), self._name, source)


class _Section:
    """A _Section holds one table, with the job that fills it and any fault that the job meets.

    While there is nothing to test against, it says what it `needs` in place of the table.
    """

    def __init__(self, table: ResultTable, status: Status, needs: str = "") -> None:
        self._table = table
        self._needs = needs
        self._compute: Callable[[], Tested] | None = None
        self._words = Html()
        self.live = Live(self._plan, status, PageRunner(is_slow=True))
        self.layout = stack(self._words, table.layout)

    def test(self, compute: Callable[[], Tested] | None) -> None:
        self._compute = compute
        self._table.outdate()
        self._table.layout.visible = compute is not None
        self._words.write("" if compute else empty_view(self._needs))
        self.live.request()

    def _plan(self) -> Job[Tested | InputError] | None:
        return Job(partial(_or_fault, self._compute), self._draw) if self._compute else None

    def _draw(self, result: Tested | InputError) -> None:
        if isinstance(result, InputError):
            self._words.write(fault(str(result)))
            self._table.layout.visible = False
            return
        table, note = result
        words = f"<p>{_strongest(table)}</p>{hint(note)}" if len(table) else empty_view(note)
        self._words.write(words)
        self._table.layout.visible = len(table) > 0
        self._table.show(table)


def _strongest(table: pd.DataFrame) -> str:
    """Say in HTML what the table's most significant row shows. Its first column names the rows."""
    significant = table.loc[table["q_value"] <= _FDR].sort_values("p_value")
    if significant.empty:
        return "Nothing here goes beyond chance."
    best = with_floored_q(significant).iloc[0]
    name = f"<b>{escape(str(best.iloc[0]))}</b>"
    q = f"(q = {p_text(best['q_value'])})"
    if "n_both" in table:
        shared = counted(int(best["n_both"]), "gene")
        return f"It shares {shared} with {name}, against {best['expected']:,.1f} by chance {q}."
    return (
        f"The median of {name} is {best['median']:.3g} in the set, and"
        f" {best['median_others']:.3g} in the other genes {q}."
    )


def _or_fault(compute: Callable[[], Tested]) -> Tested | InputError:
    try:
        return compute()
    except InputError as error:
        return error


def _overlaps(project: Project, name: str) -> Tested:
    tests = SetTests(project)
    overlaps = tests.compare(name)
    is_tested = overlaps["p_value"].notna()
    notes = list(overlaps["universe"][~is_tested])  # why each of these has no test
    if is_tested.any():
        notes.insert(0, _describe_test(overlaps[is_tested]))
    return overlaps, " ".join(
        [*(notes or ["There is no other set to compare with."]), *tests.notices]
    )


def _enrichment(project: Project, name: str, library: Source) -> Tested:
    tests = SetTests(project)
    terms = tests.enrichment(name, read_gene_sets(library) or {})
    return terms, " ".join([_describe_test(terms), *tests.notices])


def _traits(project: Project, name: str, table: Source) -> Tested:
    tests = SetTests(project)
    matrix = read_variables(table, "trait")
    traits = tests.traits(name, matrix.values)
    method = "Kolmogorov-Smirnov, against the other genes that the set could have held."
    if (traits["test"] == BY_SHIFTS).any():
        method = _TESTS[BY_SHIFTS]
    return traits, " ".join([method, *matrix.notices, *tests.notices])


def _describe_test(table: pd.DataFrame) -> str:
    universes = table["universe"].unique()
    among = universes[0] if len(universes) == 1 else "those known to both analyses"
    tests = [_TESTS[test] for test in table["test"].unique()]
    return " ".join([*tests, f"The genes that could have been in both are {among}."])
