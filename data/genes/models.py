"""This module reads transcripts from GFF3, GTF, refGene or BED, as 0-based half-open spans."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
import pandas as pd

from ..intervals.reader import read_intervals
from ..intervals.windows import MAX_POSITION
from ..source import Source

Row = tuple[int, list[str]]  # the line number and the fields
FeatureKey = tuple[str, str, str]  # a GFF feature's id, chromosome and strand
_STRANDS = ("+", "-")
_UTRS = {
    "five_prime_UTR",
    "three_prime_UTR",
    "five_prime_utr",
    "three_prime_utr",
    "UTR",
    "5UTR",
    "3UTR",
}


class Transcript(NamedTuple):
    """A Transcript holds the span, the exons and the coding span of one transcript of a gene."""

    gene: str
    name: str
    chrom: str
    strand: str
    start: int
    end: int
    exons: tuple[int, ...]  # the start and end of each, ascending
    coding_start: int | None = None
    coding_end: int | None = None


def read_transcripts(source: Source) -> pd.DataFrame:
    """Read one row for each transcript, with the fields of `Transcript`.

    The format is told from the first row of the file.
    """
    rows = _split_rows(source)
    first = next(rows, None)
    if first is None:
        raise source.error("holds no gene.")
    if {"txStart", "exonStarts"} <= {*first[1]}:  # refGene's header, which has lost its #
        first = next(rows, first)
    line, fields = first
    if (
        len(fields) >= 9
        and fields[3].isdecimal()
        and fields[4].isdecimal()
        and not fields[1].isdecimal()
    ):
        reader = _read_gff
    elif len(fields) >= 10 and (fields[2] in _STRANDS or fields[3] in _STRANDS):
        reader = _read_refgene
    elif len(fields) >= 6 and fields[1].isdecimal():
        reader = _read_bed
    elif re.search("(?i)strand", " ".join(fields)):
        reader = _read_named_columns
    else:
        raise source.error("expected GFF3, GTF, refGene, or BED with six or more columns.", line)
    transcripts = pd.DataFrame(list(reader(source, chain([first], rows))))
    if transcripts.empty:
        raise source.error("holds no gene: no feature is a gene, an exon or a CDS.")
    return transcripts.astype({"coding_start": float, "coding_end": float})


def one_per_gene(transcripts: pd.DataFrame) -> pd.DataFrame:
    """Keep each gene's longest transcript on the chromosome with the shortest name.

    That puts chr6 before chr6_cox_hap2.
    """
    order = np.lexsort((transcripts["start"] - transcripts["end"], transcripts["chrom"].str.len()))
    return transcripts.iloc[order].drop_duplicates("gene").sort_index().reset_index(drop=True)


def _split_rows(source: Source) -> Iterator[Row]:
    """Yield the line number and fields of each row, skipping comments and stopping at FASTA."""
    for number, line in enumerate(source.stream(), 1):
        if line.startswith(("##FASTA", ">")):
            return
        if line.strip() and not re.match(r"#|(track|browser)\s", line):
            fields = [field.strip() for field in line.split("\t" if "\t" in line else None)]
            if '\t"' in line:  # a spreadsheet or R has put quotes around fields
                fields = [
                    re.sub(r'""|\\"', '"', field.removeprefix('"').removesuffix('"'))
                    for field in fields
                ]
            yield number, fields


def _require_fields(source: Source, row: Row, count: int) -> list[str]:
    """Return a row's fields, and raise if it has fewer than `count`."""
    line, fields = row
    if len(fields) < count:
        raise source.error(f"expected {count} columns, found {len(fields)}.", line)
    return fields


def _parse_span(source: Source, line: int, start: str, end: str, base: int = 0) -> tuple[int, int]:
    """Convert a start and an end that count from `base` to a 0-based half-open span."""
    if not (
        start.isdecimal() and end.isdecimal() and base <= float(start) and float(end) < MAX_POSITION
    ):
        raise source.error(f"'{start}' and '{end}' are not positions counted from {base}.", line)
    if float(end) < float(start):
        raise source.error(f"the end, {end}, is before the start, {start}.", line)
    return int(start) - base, int(end)


def _coding_span(
    source: Source, line: int, bounds: list[str]
) -> tuple[int, int] | tuple[None, None]:
    """Return the coding start and end, or None for both if the transcript is non-coding.

    UCSC formats mark a non-coding transcript by an empty coding span.
    """
    if len(set(bounds)) != 2:
        return None, None
    return _parse_span(source, line, bounds[0], bounds[1])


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


def _checked_strand(source: Source, line: int, strand: str) -> str:
    if strand not in _STRANDS:
        raise source.error(f"a gene needs the strand + or -, not '{strand}'.", line)
    return strand


def _read_bed(source: Source, rows: Iterable[Row]) -> Iterator[Transcript]:
    """Read a transcript from each row of BED, with its coding span and exons if it has them."""
    for line, fields in rows:
        chrom, start, end, name, _, strand, *rest = _require_fields(source, (line, fields), 6)
        start, end = _parse_span(source, line, start, end)
        if name in ("", "."):
            raise source.error("a gene needs a name in the fourth column.", line)
        # Other numbers may follow the strand, but a coding span lies within its transcript.
        thick = [word for word in rest[:2] if word.isdecimal() and start <= float(word) <= end]
        exons = [start, end]
        if len(rest) >= 6 and rest[3].isdecimal():
            sizes, offsets = _exon_lists(source, line, rest[4:6])
            exons = []
            for size, offset in zip(sizes, offsets, strict=True):
                exons += [start + offset, start + offset + size]
        coding = _coding_span(source, line, thick)
        strand = _checked_strand(source, line, strand)
        yield Transcript(name, name, chrom, strand, start, end, tuple(exons), *coding)


def _read_named_columns(source: Source, _: Iterable[Row]) -> Iterator[Transcript]:
    """Read genes from a table with a header, such as BioMart's."""
    genes = read_intervals(source).drop(columns="summit")
    for chrom, start, end, name, strand in genes.itertuples(index=False):
        if name == "." or strand == ".":
            raise source.error(f"the gene at {chrom}:{start}-{end} needs a name and a strand.")
        yield Transcript(name, name, chrom, strand, start, end, (start, end))


def _read_refgene(source: Source, rows: Iterable[Row]) -> Iterator[Transcript]:
    """Read a transcript from each row of refGene, refFlat or genePred."""
    for line, fields in rows:
        fields = _require_fields(source, (line, fields), 10)
        if fields[2] in _STRANDS:
            gene = fields[11] if len(fields) >= 15 else fields[0]
        else:  # the first column is UCSC's bin, or refFlat's gene symbol
            if len(fields) > 12:
                gene = fields[12]
            elif fields[0].isdecimal():
                gene = fields[1]
            else:
                gene = fields[0]
            fields = _require_fields(source, (line, fields), 11)[1:]
        exons = tuple(sorted(chain(*_exon_lists(source, line, fields[8:10]))))
        start, end = _parse_span(source, line, fields[3], fields[4])
        coding = _coding_span(source, line, fields[5:7])
        strand = _checked_strand(source, line, fields[2])
        yield Transcript(gene, gene, fields[1], strand, start, end, exons, *coding)


def _read_gff(source: Source, rows: Iterable[Row]) -> Iterator[Transcript]:
    """Read transcripts from GFF3 or GTF.

    A transcript is whatever has exons or a CDS; a gene without any stands for itself.
    """
    features: dict[str, dict[str, str]] = {}  # attributes, by id
    part_edges: dict[FeatureKey, dict[str, list[int]]] = {}  # of its exons, CDSs and UTRs
    stated_spans: dict[FeatureKey, tuple[int, int]] = {}  # from the feature's own row
    first_cds: dict[FeatureKey, tuple[int, bool]] = {}  # where it starts, and if it is cut short
    # The line, name, chromosome, strand, start and end of each gene that has shown no part.
    genes_without_parts: dict[str, tuple[int, str, str, str, int, int]] = {}
    for line, fields in rows:
        chrom, _, kind, start, end, _, strand, phase, text, *_ = _require_fields(
            source, (line, fields), 9
        )
        chrom = unquote(chrom)
        is_part = kind in ("exon", "CDS") or kind in _UTRS
        is_gene = kind == "gene" or kind.endswith("_gene")
        if not (is_part or is_gene or "ID=" in text or kind == "transcript"):
            continue
        attributes = _parse_attributes(text)
        span = _parse_span(source, line, start, end, base=1)
        if not is_part:
            id_ = attributes.get("ID") or _gtf_id(attributes) or attributes.get("Name", "")
            features[id_] = attributes
            stated_spans[id_, chrom, strand] = span
            if is_gene:
                if not id_:
                    raise source.error("this gene has no ID, gene_id or Name.", line)
                attributes.pop("Parent", None)  # an operon
                gene, name = _top_gene(id_, features)
                genes_without_parts[gene] = (line, name, chrom, strand, *span)
            continue
        for parent in _parent_ids(source, line, kind, attributes):
            if "Parent" not in attributes:
                features.setdefault(parent, attributes)
            key = (parent, chrom, _checked_strand(source, line, strand))
            parts = part_edges.setdefault(key, {})
            parts.setdefault("UTR" if kind in _UTRS else kind, []).extend(span)
            if kind == "CDS":
                position = span[0] if strand == "+" else -span[1]  # smaller is further upstream
                is_cut_short = phase in ("1", "2") or "cds_start_NF" in text
                cds = (position, is_cut_short)
                first_cds[key] = min(first_cds.get(key, cds), cds)

    genes_with_whole_cds = {
        _top_gene(id_, features)[0]
        for (id_, _, _), (_, is_cut_short) in first_cds.items()
        if not is_cut_short
    }
    for key, parts in part_edges.items():
        if list(parts) == ["UTR"]:
            continue
        id_, chrom, strand = key
        gene, name = _top_gene(id_, features)
        genes_without_parts.pop(gene, None)
        coding = parts.get("CDS", [])
        exons = tuple(sorted(parts.get("exon") or coding + parts.get("UTR", [])))
        edges = [*exons, *coding]
        if "exon" not in parts:  # only the transcript's own row may then tell where it starts
            edges += stated_spans.get(key, ())
        coding_span = (None, None)
        if coding:
            # The first base of a CDS that is cut short is no start of translation.
            _, is_cut_short = first_cds[key]
            if not is_cut_short or gene not in genes_with_whole_cds:
                coding_span = (min(coding), max(coding))
        yield Transcript(gene, name, chrom, strand, min(edges), max(edges), exons, *coding_span)
    for gene, (line, name, chrom, strand, start, end) in genes_without_parts.items():
        yield Transcript(
            gene, name, chrom, _checked_strand(source, line, strand), start, end, (start, end)
        )


def _parent_ids(source: Source, line: int, kind: str, attributes: dict[str, str]) -> list[str]:
    """Return the ids of the transcripts that an exon, a CDS or a UTR belongs to."""
    if parents := attributes.get("Parent"):
        # On an mRNA of several genes, a CDS names its own.
        return attributes.get("Derives_from", parents).split(",")
    if id_ := _gtf_id(attributes) or attributes.get("ID"):
        return [id_]
    raise source.error(f"this {kind} names no Parent, transcript_id or gene_id.", line)


def _gtf_id(attributes: dict[str, str]) -> str:
    """Return an id for a GTF row, made of its gene_id and its transcript_id.

    It needs the gene's id, since NCBI calls transcripts of many genes `unknown_transcript_1`.
    """
    return " ".join(filter(None, map(attributes.get, ("gene_id", "transcript_id"))))


def _parse_attributes(text: str) -> dict[str, str]:
    """Parse the ninth column of GFF3 or GTF.

    The values stay escaped, so that a comma in an id does not part two parents.
    """
    if re.match(r"[^\s=;]+=", text):
        pairs = (pair.strip().partition("=") for pair in text.split(";"))
        return {key: value for key, _, value in pairs}
    pairs = re.findall(r'#.*|(\w+)\s+(?:"([^"]*)"|"?([^";]*))', text)
    return {key: quoted or unquoted.strip() for key, quoted, unquoted in pairs}


def _top_gene(id_: str, features: dict[str, dict[str, str]]) -> tuple[str, str]:
    """Return the id and name of the gene at the top of a feature's parents."""
    seen = set()
    while (parent := features.get(id_, {}).get("Parent")) and parent not in seen:
        seen.add(parent)
        id_ = parent.split(",")[0]
    attributes = features.get(id_, {})
    # WormBase, Ensembl and NCBI put the kind of feature in front of the id.
    gene = attributes.get("gene_id") or re.sub(r"^[Gg]ene:|^gene-(?!\d+$)", "", id_)
    names = (attributes.get(key) for key in ("gene_name", "locus", "gene", "Name"))
    return unquote(gene), unquote(next(filter(None, names), gene))
