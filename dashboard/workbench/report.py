"""`report.html`: one file with the plots, top rows, settings, checksums and methods."""

import json
import re
from html import escape
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
import panel as pn
from bokeh.document import Document
from bokeh.models import Plot, TapTool
from bokeh.resources import Resources

from ...analyses.core.analysis import Analysis
from ...analyses.project.project import Project, to_toml_value
from ...data.errors import InputError, counted
from ..components.html import STYLE, fault, hint, is_p, p_text, table
from ..components.live import explain, inline
from ..registry import GUIDES

_TOP_ROWS = 10
_ADVICE = re.compile("; (drag|click).*")  # on what to do with the mouse
_STYLE = (Path(__file__).parent / "report.css").read_text(encoding="utf-8")


def report(project: Project, keys: list[str] | None = None) -> str:
    """The same project gives the same bytes."""
    document, sections = Document(), []
    for key, analysis in project.only(keys).items():
        try:
            tables = {name: getattr(analysis, name) for name in analysis.tables}
            plots, places = _plots(analysis), ""
        except InputError as error:
            sections.append(f"<section><h2>{analysis.title}</h2>{fault(explain(error))}</section>")
            continue
        for plot in plots:
            places += f'<div id="plot{len(document.roots)}"></div>'
            document.add_root(plot)
        sections.append(_section(analysis, key in project.simulated, places, tables))
    sections += [_sets(project)] * bool(project.sets.definitions)
    title, made_with = escape(project.title or "Results"), version("regulens")
    bokeh = "\n".join(Resources(mode="inline", components=["bokeh"]).js_raw)
    return (
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{title}</title>'
        f'<meta name="viewport" content="width=device-width"><style>{STYLE}{_STYLE}</style>'
        f"<h1>{title}</h1>{hint(f'Made with regulens {made_with}.')}{''.join(sections)}"
        f"<script>{bokeh}</script><script>{_embedding(document)}</script></html>\n"
    )


def _plots(analysis: Analysis) -> list[Any]:
    """Those of the analysis's page, which is drawn here without a browser."""
    guide, frames = GUIDES[analysis.key], {}
    with inline():
        page = guide.page(analysis.copy())
        for number, view_state in enumerate(guide.reported):
            page.set_view_state(view_state)
            if number == 0:  # not before, since the tab that a page opens on may be slow
                page.start()
            panes: list[Any] = page.main.select(pn.pane.Bokeh)
            frames |= dict.fromkeys(pane.object for pane in panes if pane.visible)
        page.close()
    plots = [frame.select_one({"type": Plot}) for frame in frames]
    for plot in plots:
        # What a click would ask of the server has no answer here.
        plot.tools = [tool for tool in plot.tools if not isinstance(tool, TapTool)]
        plot.subscribed_events = set()
        plot.title.text = _ADVICE.sub("", plot.title.text)
        for axis in plot.xaxis:
            axis.axis_label = _ADVICE.sub("", axis.axis_label or "")
    return [plot for plot in plots if any(_has_data(renderer) for renderer in plot.renderers)]


def _has_data(renderer: Any) -> bool:
    return any(len(column) for column in renderer.data_source.data.values())


def _embedding(document: Document) -> str:
    content = document.to_json(deferred=False)
    text = json.dumps({name: content.get(name) for name in ("version", "roots")}, allow_nan=False)
    numbers, ids = count(), {}  # Bokeh's ids depend on what the process drew before
    text = re.sub(
        r'"id": "([^"]+)"',
        lambda found: f'"id": "m{ids.setdefault(found[1], next(numbers))}"',
        text,
    )
    roots = {f"m{ids[root.id]}": f"plot{at}" for at, root in enumerate(document.roots)}
    items = json.dumps([{"docid": "report", "roots": roots, "root_ids": list(roots)}])
    return f"Bokeh.embed.embed_items({{report: {text}}}, {items})".replace("<", "\\u003c")


def _section(
    analysis: Analysis, is_simulated: bool, plots: str, tables: dict[str, pd.DataFrame]
) -> str:
    guide = GUIDES[analysis.key]
    tag = ' <span class="tag simulated">Simulated data</span>' * is_simulated
    headline = analysis.snapshot().headline(wait=True)
    parts = [
        f"<h2>{analysis.title}{tag}</h2><p>{analysis.question}</p>",
        f'<p class="funnel">{escape(headline)}</p><p>{escape(analysis.advice)}</p>',
        f'<div class="plots">{plots}</div>',
    ]
    for name, rows in tables.items():
        if len(rows):
            shown = f"the first {_TOP_ROWS} of " * (len(rows) > _TOP_ROWS) + counted(
                len(rows), "row"
            )
            cells = [list(map(_cell, row, rows)) for row in rows[:_TOP_ROWS].to_numpy(object)]
            header = [escape(str(column)) for column in rows]
            parts.append(f'<h3>{name}: {shown}</h3><div class="wide">{table(header, cells)}</div>')
    shuffled = "".join(
        f" The data were shuffled first ({each})." for each in analysis.snapshot().shuffles
    )
    methods = f"{guide.methods(analysis.snapshot())}{shuffled} The seed was {analysis.seed}."
    parts.append(f"<h3>Methods</h3><p>{escape(methods)}</p>{hint(guide.citation)}")
    notices = "".join(f"<li>{escape(notice)}</li>" for notice in analysis.notices)
    parts.append(f"<h3>Notes on the inputs</h3><ul>{notices}</ul>" * bool(notices))
    inputs = [
        (name, escape(own.short_name), f"<code>{own.checksum}</code>")
        for name, source in analysis.inputs.items()
        for own in [track.source for track in getattr(source, "tracks", ())] or [source]
    ]
    parts.append(f"<h3>Inputs</h3>{table(['Input', 'File', 'SHA-256'], inputs)}")
    settings = (
        f"<span>{name} = {escape(json.dumps(to_toml_value(value, str), ensure_ascii=False))}</span>"
        for name, value in analysis.settings.items()
        if value is not None and name not in analysis.inputs
    )
    parts.append(f'<h3>Settings</h3><code class="settings">{"".join(settings)}</code>')
    return f"<section>{''.join(parts)}</section>"


def _sets(project: Project) -> str:
    rows = [
        (escape(name), each.kind, escape(each.described(project.analyses)))
        for name, each in project.sets.definitions.items()
    ]
    return f"<section><h2>Sets</h2>{table(['Set', 'Of', 'Origin'], rows)}</section>"


def _cell(value: Any, column: str) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if pd.isna(value):
        return "–"
    if isinstance(value, float):
        return p_text(value) if is_p(column) else f"{value:,.3f}"
    return f"{value:,}" if isinstance(value, int) else escape(str(value))
