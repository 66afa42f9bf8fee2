"""This module writes `report.html`, with the findings, figures, methods, checksums and settings."""

import json
import re
from collections.abc import Callable
from functools import partial
from html import escape
from importlib.metadata import version
from pathlib import Path
from typing import Any

import holoviews as hv
import pandas as pd
from bokeh.document import Document
from bokeh.models import TapTool
from bokeh.resources import Resources

from ...analyses.core.analysis import Analysis
from ...analyses.core.tables import Table
from ...analyses.project.project import Project
from ...analyses.project.writing import to_toml_value
from ...data.errors import InputError, counted
from ..components.figure import render
from ..components.html import STYLE, fault, hint, prose, table, tipped, with_floored_q
from ..components.live import explain
from ..components.page import said_of
from ..components.pins import pin_faults
from ..components.report_table import TOP_ROWS, cell_text
from ..figures import figures
from ..registry import GUIDES

_STYLE = (Path(__file__).parent / "report.css").read_text(encoding="utf-8")


def report(project: Project, keys: list[str] | None = None) -> str:
    """Return a report on these analyses, or all, as one HTML file that opens offline.

    The same project gives the same bytes. An analysis with a faulty input shows that fault.
    """
    document = Document()
    sections = []
    for key, given in project.only(keys).items():
        try:
            analysis, pin_notes = _without_faulty_pins(given)
            tables = {name: getattr(analysis, name) for name in analysis.tables}
            plots = _plots(analysis)
        except InputError as error:
            sections.append(f"<section><h2>{given.title}</h2>{fault(explain(error))}</section>")
            continue
        placeholders = ""
        for plot in plots:
            placeholders += f'<div id="plot{len(document.roots)}"></div>'
            document.add_root(plot)
        sections.append(_analysis_section(analysis, key in project.simulated, placeholders, tables))
        sections += pin_notes
    if project.sets.definitions:
        sections.append(_sets_section(project))
    title = escape(project.title or "Results")
    made_with = hint(f"Made with regulens {version('regulens')}.")
    bokeh = "\n".join(Resources(mode="inline", components=["bokeh"]).js_raw)
    return (
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{title}</title>'
        f'<meta name="viewport" content="width=device-width"><style>{STYLE}{_STYLE}</style>'
        f"<h1>{title}</h1>{made_with}{''.join(sections)}"
        f"<script>{bokeh}</script><script>{_embedding_script(document)}</script></html>\n"
    )


def _without_faulty_pins(analysis: Analysis) -> tuple[Analysis, list[str]]:
    """Return the analysis less the pins that cannot be measured, and markup that says why."""
    pins = analysis.settings.get("hypotheses")
    faults = pin_faults(analysis.snapshot(), analysis.tables["hypotheses"].stage) if pins else {}
    if pins and faults:
        analysis = analysis.copy()
        analysis.update(hypotheses=[pin for pin in pins if pin not in faults])
    notes = [fault(f"The pinned rule {pin} is left out. {cause}") for pin, cause in faults.items()]
    return analysis, notes


def _plots(analysis: Analysis) -> list[Any]:
    """Return the report's figures as Bokeh draws them, less those that have nothing to show."""
    made = figures(analysis)
    plots = []
    for name in GUIDES[analysis.key].reported:
        figure = made[name]
        if isinstance(figure, hv.Overlay):
            plots.append(render(figure).state)
        elif not isinstance(figure, hv.Div):
            _remove_interaction(figure)
            plots.append(figure)
    return plots


def _remove_interaction(plot: Any) -> None:
    """Remove what would ask something of the server."""
    plot.tools = [tool for tool in plot.tools if not isinstance(tool, TapTool)]
    plot.subscribed_events = set()


def _embedding_script(document: Document) -> str:
    """Return JavaScript that draws each of the document's plots in its placeholder.

    Bokeh 3.10 numbers its models from one counter for the process, so the ids that its own
    embedding writes depend on what was drawn before. Here they are numbered afresh.
    """
    new_ids: dict[str, str] = {}

    def renumber(match: re.Match[str]) -> str:
        new_id = new_ids.setdefault(match[1], f"m{len(new_ids)}")
        return f'"id": "{new_id}"'

    content = document.to_json(deferred=False)
    text = json.dumps({name: content.get(name) for name in ("version", "roots")}, allow_nan=False)
    text = re.sub(r'"id": "([^"]+)"', renumber, text)
    roots = {new_ids[root.id]: f"plot{number}" for number, root in enumerate(document.roots)}
    items = json.dumps([{"docid": "report", "roots": roots, "root_ids": list(roots)}])
    return f"Bokeh.embed.embed_items({{report: {text}}}, {items})".replace("<", "\\u003c")


def _analysis_section(
    analysis: Analysis, is_simulated: bool, placeholders: str, tables: dict[str, pd.DataFrame]
) -> str:
    tag = ' <span class="tag simulated">Simulated data</span>' if is_simulated else ""
    snapshot = analysis.snapshot()
    headline = snapshot.headline(wait=True)
    summary = said_of(snapshot, GUIDES[analysis.key].page.summary(snapshot))
    leading = GUIDES[analysis.key].leading_tables
    question = GUIDES[analysis.key].reworded(snapshot, analysis.question)
    parts = [
        f"<h2>{analysis.title}{tag}</h2>{hint(question)}",
        f'<p class="summary">{escape(summary)}</p>',
        f'<p class="funnel">{escape(headline)}</p><p>{prose(analysis.advice)}</p>',
        *(write(snapshot) for write in leading.values()),
        f'<div class="plots">{placeholders}</div>',
        *_tables(analysis, tables),
        _methods(analysis),
        _notices(analysis),
        _inputs(analysis),
        _settings(analysis),
    ]
    return f"<section>{''.join(parts)}</section>"


def _tables(analysis: Analysis, tables: dict[str, pd.DataFrame]) -> list[str]:
    """Return the top of each result table. All are folded, except one that leads the report."""
    guide = GUIDES[analysis.key]
    reworded = partial(guide.reworded, analysis.snapshot())
    parts = []
    for name, rows in tables.items():
        if len(rows) and name not in guide.leading_tables:
            is_open = not parts and not guide.leading_tables
            parts.append(_top_rows(name, rows, analysis.tables[name], reworded, is_open))
    return ["<h3>Result tables</h3>", *parts] if parts else []


def _top_rows(
    name: str, rows: pd.DataFrame, declared: Table, reworded: Callable[[str], str], is_open: bool
) -> str:
    extent = counted(len(rows), "row")
    if len(rows) > TOP_ROWS:
        extent = f"the first {TOP_ROWS} of {extent}"
    header = [
        tipped(reworded(column), reworded(declared.columns.get(column, "")))
        for column in map(str, rows.columns)
    ]
    first = with_floored_q(rows[:TOP_ROWS]).to_numpy(object)
    cells = [list(map(cell_text, row, rows.columns)) for row in first]
    return (
        f"<details{' open' if is_open else ''}><summary>{name}: {extent}"
        f' <span class="muted">{prose(reworded(declared.summary))}</span></summary>'
        f'<div class="wide">{table(header, cells)}</div></details>'
    )


def _methods(analysis: Analysis) -> str:
    guide = GUIDES[analysis.key]
    snapshot = analysis.snapshot()
    text = guide.methods(snapshot)
    for shuffle in snapshot.shuffles:
        text += f" The data were shuffled first ({shuffle})."
    text += f" The analysis was run in regulens {version('regulens')}."
    text += f" The seed was {analysis.seed}."
    paragraphs = "".join(f"<p>{escape(paragraph)}</p>" for paragraph in text.splitlines())
    return f"<h3>Methods</h3>{paragraphs}{hint(guide.citation)}"


def _notices(analysis: Analysis) -> str:
    items = "".join(f"<li>{escape(notice)}</li>" for notice in analysis.notices)
    return f"<h3>Notes on the inputs</h3><ul>{items}</ul>" if items else ""


def _inputs(analysis: Analysis) -> str:
    """Return the table of the inputs' checksums, in which each track has a row of its own."""
    rows = []
    for name, source in analysis.inputs.items():
        files = [track.source for track in getattr(source, "tracks", ())] or [source]
        rows += [(name, escape(file.short_name), f"<code>{file.checksum}</code>") for file in files]
    return f"<h3>Inputs</h3>{table(['Input', 'File', 'SHA-256'], rows, 'text')}"


def _settings(analysis: Analysis) -> str:
    items = "".join(
        f"<span>{name} = {escape(json.dumps(to_toml_value(value, str), ensure_ascii=False))}</span>"
        for name, value in analysis.settings.items()
        if value is not None and name not in analysis.inputs
    )
    return f'<h3>Settings</h3><code class="settings">{items}</code>'


def _sets_section(project: Project) -> str:
    rows = [
        (escape(name), definition.kind, escape(definition.described(project.analyses)))
        for name, definition in project.sets.definitions.items()
    ]
    return f"<section><h2>Sets</h2>{table(['Set', 'Of', 'Origin'], rows, 'text')}</section>"
