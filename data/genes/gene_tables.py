"""This module reads gene models from a table with a header, such as BioMart's or a DataFrame."""

from collections.abc import Iterator
from urllib.parse import quote

import pandas as pd

from ..intervals.reader import read_intervals
from ..source import Source
from ..tables.cells import CHROMOSOME_HEADERS, cell_text, fold
from ..tables.table import read_table
from .gff import read_gff
from .records import NO_ID, NO_STRAND, STRANDS, Row, Transcript, Unusable, parse_span

_IDS = ("geneid", "genestableid", "ensemblgeneid", "gene", "id")
_NAMES = ("genename", "externalgenename", "genesymbol", "symbol", "hgncsymbol", "name2", "name")
_CODING_STARTS = ("codingstart", "cdsstart", "thickstart")
_CODING_ENDS = ("codingend", "cdsend", "thickend")
_KINDS = ("feature", "type")


def read_gene_table(source: Source) -> Iterator[Transcript | Unusable]:
    """Read a transcript from each row, or from the rows of a GTF that was parsed to a table."""
    columns = _columns_by_header(source)
    if {"exon", "CDS"} & set(_first_of(columns, _KINDS) or ()):
        return read_gff(source, _gff_rows(source, columns))
    return _transcripts(source, columns)


def _columns_by_header(source: Source) -> dict[str, list[str]]:
    """Return each column as text under its folded header. An index of ids is called `id`."""
    if source.path:
        table = read_table(source)
        return {fold(name): table.text(i, True).tolist() for i, name in enumerate(table.header)}
    frame = source.value
    if frame.index.name or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(names=frame.index.name or "id", allow_duplicates=True)
    return {fold(str(name)): list(map(cell_text, cells.tolist())) for name, cells in frame.items()}


def _first_of(columns: dict[str, list[str]], headers: tuple[str, ...]) -> list[str] | None:
    return next((columns[header] for header in headers if header in columns), None)


def _transcripts(source: Source, columns: dict[str, list[str]]) -> Iterator[Transcript | Unusable]:
    places = read_intervals(source)
    names = _first_of(columns, _NAMES)
    ids = _first_of(columns, _IDS) or names or places["name"].tolist()
    if "id" in source.corrections.get("roles", {}).values():
        ids = places["name"].tolist()
    if len(ids) != len(places):
        raise source.error("expected a gene on every row below the header.")
    empty = [""] * len(ids)
    rows = zip(
        places[["chrom", "strand", "start", "end"]].itertuples(index=False),
        ids,
        names or empty,
        _first_of(columns, _CODING_STARTS) or empty,
        _first_of(columns, _CODING_ENDS) or empty,
        strict=True,
    )
    # The coding span counts from the same base as the start does.
    stated_starts = _first_of(columns, ("start", "txstart", "chromstart")) or [""]
    base = int(stated_starts[0] == str(places["start"].iloc[0] + 1))
    for (chrom, strand, start, end), gene, name, *bounds in rows:
        if gene in ("", "."):
            yield Unusable(NO_ID, f"{chrom}:{start}-{end}", None)
        elif strand not in STRANDS:
            yield Unusable(NO_STRAND, gene, None)
        else:
            coding = (None, None)
            if len(set(bounds) - {"", "NA"}) == 2:
                coding = parse_span(source, None, bounds[0], bounds[1], base)
            yield Transcript(gene, name or gene, chrom, strand, start, end, (start, end), *coding)


def _gff_rows(source: Source, columns: dict[str, list[str]]) -> Iterator[Row]:
    """Yield the rows of a parsed GTF as those of GFF3.

    PyRanges, which calls its first column Chromosome, counts from 0. Others keep the GTF's count.
    """
    required = [CHROMOSOME_HEADERS, _KINDS, ("start",), ("end",), ("strand",), _IDS[:1]]
    found = [cells for headers in required if (cells := _first_of(columns, headers))]
    if len(found) < len(required):
        raise source.error("expected the columns seqname, feature, start, end, strand and gene_id.")
    optional = [("transcriptid",), _NAMES, ("frame", "phase")]
    found += [_first_of(columns, headers) or [""] * len(found[0]) for headers in optional]
    for number, row in enumerate(zip(*found, strict=True), 1):
        chrom, kind, start, end, strand, gene, transcript, name, phase = row
        if "chromosome" in columns and start.isdecimal():
            start = str(int(start) + 1)
        attributes = {"gene_id": gene, "transcript_id": transcript, "gene_name": name}
        text = ";".join(f"{key}={quote(value)}" for key, value in attributes.items())
        yield number, [chrom, ".", kind, start, end, ".", strand, phase, text]
