"""This module describes inputs briefly: as a list, and by the start of a file."""

from collections.abc import Sequence
from html import escape
from itertools import islice

from ...analyses.core.analysis import Analysis
from ...analyses.core.links import Link
from ...analyses.core.settings import Input
from ...analyses.motif_rules.inputs import GenesInput
from ...data.errors import InputError, counted
from ...data.sequences.chromosomes import is_two_bit
from ...data.source import Source
from ...data.tables.single_cells import is_single_cells
from ...data.tables.table import read_cells
from ...data.tracks.sheet import TrackSource
from ...data.tracks.signal import is_bam, is_bigwig
from ..components.guide import Guide
from ..components.html import hint
from .list_paster import pasted_lists

_PREVIEW_LINES = 6
_PREVIEW_WIDTH = 300  # characters


def input_list(analysis: Analysis, guide: Guide, selected: str) -> str:
    """Return a button for each input, under its heading, that says what the input holds."""
    rows = ""
    for title, names in sections(analysis, guide).items():
        if title:
            rows += f"<h3>{title}</h3>"
        for name in names:
            declared = analysis.declared[name]
            summary = escape(_summary(declared, analysis.setting(name)))
            rows += (
                f'<button data-action="{name}" class="{"on" if name == selected else ""}">'
                f'<b>{declared.label}</b> <span class="muted">{summary}</span></button>'
            )
    return f'<div class="list">{rows}</div>'


def sections(analysis: Analysis, guide: Guide) -> dict[str, Sequence[str]]:
    """Return the inputs under each heading. Without the guide's, they share an empty heading."""
    names = [name for name, declared in analysis.declared.items() if isinstance(declared, Input)]
    if not guide.input_sections:
        return {"": names}
    listed = {name for section in guide.input_sections.values() for name in section}
    return {**guide.input_sections, "Optional": [name for name in names if name not in listed]}


def _summary(analysis_input: Input, source: Source | None) -> str:
    """Describe an input in a few words: its name, its words, or how many files it has."""
    if source is None:
        return "–"
    if isinstance(source, TrackSource) and source.path is None:
        names = [track.source.short_name for track in source.tracks]
        return names[0] if len(names) == 1 else counted(len(names), "file")
    if isinstance(analysis_input, GenesInput) and (lists := pasted_lists(source)):
        return ", ".join(f"{name} ({counted(len(genes), 'gene')})" for name, genes in lists.items())
    if not isinstance(source, Link) and isinstance(source.value, list):
        return ", ".join(map(str, source.value))
    return source.short_name


def preview(source: Source | None) -> str:
    """Return the first lines of an input's file as HTML. Of a list of files, the first is shown."""
    if isinstance(source, TrackSource):
        if not source.is_guessed:
            return ""
        source = source.tracks[0].source
        if is_bigwig(source) or is_bam(source):
            return ""
    if source is None or source.path is None or is_single_cells(source) or is_two_bit(source):
        return ""
    try:
        lines = list(islice(source.stream(), _PREVIEW_LINES))
    except InputError:  # a workbook with several sheets
        table = read_cells(source)
        rows = table.frame.head(_PREVIEW_LINES).to_numpy()
        lines = ["\t".join(map(str, row)) for row in (table.header, *rows)]
    text = "\n".join(line[:_PREVIEW_WIDTH] for line in lines)
    return hint(f"The start of {source.short_name}:") + f"<pre>{escape(text)}</pre>"
