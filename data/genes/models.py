"""This module reads transcripts from GFF3, GTF, refGene, BED or a table, as 0-based spans."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import pandas as pd

from ..errors import counted, examples
from ..source import Source
from .gene_tables import read_gene_table
from .gff import read_gff
from .records import (
    NO_GENE,
    NO_ID,
    NO_STRAND,
    STRANDS,
    Row,
    Transcript,
    Unusable,
    has_strand,
    parse_span,
    require_fields,
    split_rows,
)


def read_transcripts(source: Source) -> pd.DataFrame:
    """Read one row for each transcript, with the fields of `Transcript`.

    Records that cannot be used are left out, and `model_notices` of the result counts them.
    """
    transcripts: list[Transcript] = []
    unusable: list[Unusable] = []
    for record in _records(source):
        if isinstance(record, Unusable):
            unusable.append(record)
        else:
            transcripts.append(record)
    faulty = [record for record in unusable if record.lack != NO_GENE]
    if len(faulty) > len(transcripts):
        lack, label, line = faulty[0]
        subject = f"the record at {label}" if lack == NO_ID else label
        cause = f"{subject} has {lack}. A gene needs an id and a strand, and most here lack one."
        raise source.error(cause, line)
    if not transcripts:
        raise source.error("holds no gene: no feature is a gene, an exon or a CDS.")
    table = pd.DataFrame(transcripts).astype({"coding_start": float, "coding_end": float})
    table.attrs["notices"] = tuple(
        f"{source.short_name}: left out {counted(len(labels), 'record')} with {lack}"
        f" ({examples(labels)})."
        for lack in (NO_STRAND, NO_ID, NO_GENE)
        if (labels := [record.label for record in unusable if record.lack == lack])
    )
    return table


def model_notices(transcripts: pd.DataFrame | None) -> tuple[str, ...]:
    """Return what `read_transcripts` has to say of the records that it left out."""
    return () if transcripts is None else transcripts.attrs.get("notices", ())


def one_per_gene(transcripts: pd.DataFrame) -> pd.DataFrame:
    """Keep each gene's longest transcript on the chromosome with the shortest name.

    That puts chr6 before chr6_cox_hap2.
    """
    order = np.lexsort((transcripts["start"] - transcripts["end"], transcripts["chrom"].str.len()))
    return transcripts.iloc[order].drop_duplicates("gene").sort_index().reset_index(drop=True)


def _records(source: Source) -> Iterator[Transcript | Unusable]:
    """Tell the format from the first row, and read the records."""
    if source.holds_frame or source.corrections:
        return read_gene_table(source)
    lines = enumerate(source.stream(), 1)
    rows = split_rows(lines)
    first = next(rows, None)
    if first is None:
        raise source.error("holds no gene.")
    if {"txStart", "exonStarts"} <= {*first[1]}:  # refGene's header, which has lost its #
        first = next(rows, first)
    line, fields = first
    rows = chain([first], rows)
    if (
        len(fields) >= 9
        and fields[3].isdecimal()
        and fields[4].isdecimal()
        and not fields[1].isdecimal()
    ):
        return read_gff(source, [first], lines)
    if len(fields) >= 10 and (fields[2] in STRANDS or fields[3] in STRANDS):
        return _read_refgene(source, rows)
    if len(fields) >= 6 and fields[1].isdecimal():
        return _read_bed(source, rows)
    if re.search("(?i)strand", " ".join(fields)):
        return read_gene_table(source)
    raise source.error("expected GFF3, GTF, refGene, or BED with six or more columns.", line)


def _coding_span(
    source: Source, line: int, bounds: list[str]
) -> tuple[int, int] | tuple[None, None]:
    """Return the coding start and end, or None for both if the transcript is non-coding.

    UCSC formats mark a non-coding transcript by an empty coding span.
    """
    if len(set(bounds)) != 2:
        return None, None
    return parse_span(source, line, bounds[0], bounds[1])


def _parse_positions(source: Source, line: int, text: str) -> list[int]:
    if not re.fullmatch(r"([0-9]{1,11},)*[0-9]{1,11},?", text):
        raise source.error(f"'{text[:40]}' is no list of exon positions.", line)
    return [int(word) for word in text.rstrip(",").split(",")]


def _exon_lists(source: Source, line: int, texts: list[str]) -> tuple[list[int], list[int]]:
    """Parse the two lists that place the exons: starts and ends, or BED's sizes and offsets."""
    first, second = (_parse_positions(source, line, text) for text in texts)
    if len(first) != len(second):
        raise source.error("the two lists of exon positions differ in length.", line)
    return first, second


def _if_usable(source: Source, line: int, transcript: Transcript) -> Transcript | Unusable:
    """Return the transcript of a row, or else what it lacks."""
    if transcript.gene in ("", "."):
        return Unusable(NO_ID, f"{transcript.chrom}:{transcript.start}-{transcript.end}", line)
    if not has_strand(source, line, transcript.strand):
        return Unusable(NO_STRAND, transcript.gene, line)
    return transcript


def _read_bed(source: Source, rows: Iterable[Row]) -> Iterator[Transcript | Unusable]:
    """Read a transcript from each row of BED, with its coding span and exons if it has them."""
    for line, fields in rows:
        chrom, start, end, name, _, strand, *rest = require_fields(source, (line, fields), 6)
        start, end = parse_span(source, line, start, end)
        # Other numbers may follow the strand, but a coding span lies within its transcript.
        thick = [word for word in rest[:2] if word.isdecimal() and start <= float(word) <= end]
        exons = [start, end]
        if len(rest) >= 6 and rest[3].isdecimal():
            sizes, offsets = _exon_lists(source, line, rest[4:6])
            exons = []
            for size, offset in zip(sizes, offsets, strict=True):
                exons += [start + offset, start + offset + size]
        coding = _coding_span(source, line, thick)
        transcript = Transcript(name, name, chrom, strand, start, end, tuple(exons), *coding)
        yield _if_usable(source, line, transcript)


def _read_refgene(source: Source, rows: Iterable[Row]) -> Iterator[Transcript | Unusable]:
    """Read a transcript from each row of refGene, refFlat or genePred."""
    for line, fields in rows:
        fields = require_fields(source, (line, fields), 10)
        if fields[2] in (*STRANDS, "."):
            gene = fields[11] if len(fields) >= 15 else fields[0]
        else:  # the first column is UCSC's bin, or refFlat's gene symbol
            if len(fields) > 12:
                gene = fields[12]
            elif fields[0].isdecimal():
                gene = fields[1]
            else:
                gene = fields[0]
            fields = require_fields(source, (line, fields), 11)[1:]
        exons = tuple(sorted(chain(*_exon_lists(source, line, fields[8:10]))))
        start, end = parse_span(source, line, fields[3], fields[4])
        coding = _coding_span(source, line, fields[5:7])
        transcript = Transcript(gene, gene, fields[1], fields[2], start, end, exons, *coding)
        yield _if_usable(source, line, transcript)
