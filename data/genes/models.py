"""Transcripts from GFF3, GTF, refGene or BED, in 0-based half-open coordinates."""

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

Row = tuple[int, list[str]]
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
    """One row a transcript, with the fields of `Transcript`."""
    rows = _rows(source)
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
        reader = _gff
    elif len(fields) >= 10 and (fields[2] in _STRANDS or fields[3] in _STRANDS):
        reader = _refgene
    elif len(fields) >= 6 and fields[1].isdecimal():
        reader = _bed
    elif re.search("(?i)strand", " ".join(fields)):
        reader = _named_columns
    else:
        raise source.error("expected GFF3, GTF, refGene, or BED with six or more columns.", line)
    transcripts = pd.DataFrame(list(reader(source, chain([first], rows))))
    if transcripts.empty:
        raise source.error("holds no gene: no feature is a gene, an exon or a CDS.")
    return transcripts.astype({"coding_start": float, "coding_end": float})


def one_per_gene(transcripts: pd.DataFrame) -> pd.DataFrame:
    """The longest, and on the chromosome of the shortest name: chr6 before chr6_cox_hap2."""
    order = np.lexsort((transcripts["start"] - transcripts["end"], transcripts["chrom"].str.len()))
    return transcripts.iloc[order].drop_duplicates("gene").sort_index().reset_index(drop=True)


def _rows(source: Source) -> Iterator[Row]:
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


def _fields(source: Source, row: Row, count: int) -> list[str]:
    line, fields = row
    if len(fields) < count:
        raise source.error(f"expected {count} columns, found {len(fields)}.", line)
    return fields


def _span(source: Source, line: int, start: str, end: str, base: int = 0) -> tuple[int, int]:
    if not (
        start.isdecimal() and end.isdecimal() and base <= float(start) and float(end) < MAX_POSITION
    ):
        raise source.error(f"'{start}' and '{end}' are not positions counted from {base}.", line)
    if float(end) < float(start):
        raise source.error(f"the end, {end}, is before the start, {start}.", line)
    return int(start) - base, int(end)


def _coding(source: Source, line: int, bounds: list[str]) -> tuple[int, ...]:
    """UCSC formats mark a non-coding transcript by an empty coding span."""
    return _span(source, line, bounds[0], bounds[1]) if len(set(bounds)) == 2 else ()


def _positions(source: Source, line: int, text: str) -> list[int]:
    if not re.fullmatch(r"([0-9]{1,11},)*[0-9]{1,11},?", text):
        raise source.error(f"'{text[:40]}' is no list of exon positions.", line)
    return [int(word) for word in text.rstrip(",").split(",")]


def _exon_lists(source: Source, line: int, texts: list[str]) -> tuple[list[int], list[int]]:
    first, second = (_positions(source, line, text) for text in texts)
    if len(first) != len(second):
        raise source.error("the two lists of exon positions differ in length.", line)
    return first, second


def _strand(source: Source, line: int, strand: str) -> str:
    if strand not in _STRANDS:
        raise source.error(f"a gene needs the strand + or -, not '{strand}'.", line)
    return strand


def _bed(source: Source, rows: Iterable[Row]) -> Iterator[Transcript]:
    for line, fields in rows:
        chrom, start, end, name, _, strand, *rest = _fields(source, (line, fields), 6)
        span = _span(source, line, start, end)
        if name in ("", "."):
            raise source.error("a gene needs a name in the fourth column.", line)
        # Other numbers may follow the strand, but a coding span lies within its transcript.
        thick = [
            word for word in rest[:2] if word.isdecimal() and span[0] <= float(word) <= span[1]
        ]
        exons = span
        if len(rest) >= 6 and rest[3].isdecimal():
            sizes, offsets = _exon_lists(source, line, rest[4:6])
            exons = [
                span[0] + edge
                for size, at in zip(sizes, offsets, strict=True)
                for edge in (at, at + size)
            ]
        span = (*span, tuple(exons), *_coding(source, line, thick))
        yield Transcript(name, name, chrom, _strand(source, line, strand), *span)


def _named_columns(source: Source, _: Iterable[Row]) -> Iterator[Transcript]:
    """A table with a header, such as BioMart's."""
    genes = read_intervals(source).drop(columns="summit")
    for chrom, start, end, name, strand in genes.itertuples(index=False):
        if name == "." or strand == ".":
            raise source.error(f"the gene at {chrom}:{start}-{end} needs a name and a strand.")
        yield Transcript(name, name, chrom, strand, start, end, (start, end))


def _refgene(source: Source, rows: Iterable[Row]) -> Iterator[Transcript]:
    for line, fields in rows:
        fields = _fields(source, (line, fields), 10)
        if fields[2] in _STRANDS:
            gene = fields[11] if len(fields) >= 15 else fields[0]
        else:  # the first column is UCSC's bin, or refFlat's gene symbol
            gene = fields[12] if len(fields) > 12 else fields[fields[0].isdecimal()]
            fields = _fields(source, (line, fields), 11)[1:]
        exons = tuple(sorted(chain(*_exon_lists(source, line, fields[8:10]))))
        span = (
            *_span(source, line, fields[3], fields[4]),
            exons,
            *_coding(source, line, fields[5:7]),
        )
        yield Transcript(gene, gene, fields[1], _strand(source, line, fields[2]), *span)


def _gff(source: Source, rows: Iterable[Row]) -> Iterator[Transcript]:
    """A transcript is whatever has exons or a CDS; a gene without any stands for itself."""
    features: dict[str, dict[str, str]] = {}
    spans: dict[tuple[str, str, str], dict[str, list[int]]] = {}
    own_spans: dict[tuple[str, str, str], tuple[int, int]] = {}
    bare: dict[str, tuple[int, str, str, str, int, int]] = {}
    openings: dict[tuple[str, str, str], tuple[int, bool]] = {}  # the first CDS; is it cut short?
    for line, fields in rows:
        chrom, _, kind, start, end, _, strand, phase, text, *_ = _fields(source, (line, fields), 9)
        is_part, chrom = kind in ("exon", "CDS") or kind in _UTRS, unquote(chrom)
        is_gene = kind == "gene" or kind.endswith("_gene")
        if not (is_part or is_gene or "ID=" in text or kind == "transcript"):
            continue
        attributes = _attributes(text)
        span = _span(source, line, start, end, base=1)
        if not is_part:
            id_ = attributes.get("ID") or _gtf_id(attributes) or attributes.get("Name", "")
            features[id_], own_spans[id_, chrom, strand] = attributes, span
            if is_gene:
                if not id_:
                    raise source.error("this gene has no ID, gene_id or Name.", line)
                attributes.pop("Parent", None)  # an operon
                gene, name = _gene(id_, features)
                bare[gene] = (line, name, chrom, strand, *span)
            continue
        for parent in _parents(source, line, kind, attributes):
            if "Parent" not in attributes:
                features.setdefault(parent, attributes)
            parts = spans.setdefault(key := (parent, chrom, _strand(source, line, strand)), {})
            parts.setdefault("UTR" if kind in _UTRS else kind, []).extend(span)
            if kind == "CDS":
                at = span[0] if strand == "+" else -span[1]
                opening = (at, phase in ("1", "2") or "cds_start_NF" in text)
                openings[key] = min(openings.get(key, opening), opening)

    complete = {_gene(key[0], features)[0] for key, (_, is_cut) in openings.items() if not is_cut}
    for key, parts in spans.items():
        if [*parts] == ["UTR"]:
            continue
        (gene, name), coding = _gene(key[0], features), parts.get("CDS", [])
        bare.pop(gene, None)
        exons = tuple(sorted(parts.get("exon") or coding + parts.get("UTR", [])))
        # Without exons, only the transcript's own row may tell where it starts.
        whole = [*exons, *coding, *(() if "exon" in parts else own_spans.get(key, ()))]
        if coding and openings[key][1] and gene in complete:
            coding = []  # its first base is no start of translation
        bounds = (min(whole), max(whole), exons, *((min(coding), max(coding)) if coding else ()))
        yield Transcript(gene, name, *key[1:], *bounds)
    for gene, (line, name, chrom, strand, start, end) in bare.items():
        yield Transcript(gene, name, chrom, _strand(source, line, strand), start, end, (start, end))


def _parents(source: Source, line: int, kind: str, attributes: dict[str, str]) -> list[str]:
    if parents := attributes.get("Parent"):
        # On an mRNA of several genes, a CDS names its own.
        return attributes.get("Derives_from", parents).split(",")
    if own := _gtf_id(attributes) or attributes.get("ID"):
        return [own]
    raise source.error(f"this {kind} names no Parent, transcript_id or gene_id.", line)


def _gtf_id(attributes: dict[str, str]) -> str:
    """With the gene's id, since NCBI calls transcripts of many genes `unknown_transcript_1`."""
    return " ".join(filter(None, map(attributes.get, ("gene_id", "transcript_id"))))


def _attributes(text: str) -> dict[str, str]:
    """Still escaped, so that a comma in an id does not part two parents."""
    if re.match(r"[^\s=;]+=", text):
        pairs = (pair.strip().partition("=") for pair in text.split(";"))
        return {key: value for key, _, value in pairs}
    pairs = re.findall(r'#.*|(\w+)\s+(?:"([^"]*)"|"?([^";]*))', text)
    return {key: quoted or bare.strip() for key, quoted, bare in pairs}


def _gene(id_: str, features: dict[str, dict[str, str]]) -> tuple[str, str]:
    """The id and name of the gene at the top of a feature's parents."""
    seen = set()
    while (parent := features.get(id_, {}).get("Parent")) and parent not in seen:
        seen.add(parent)
        id_ = parent.split(",")[0]
    attributes = features.get(id_, {})
    # WormBase, Ensembl and NCBI put the kind of feature in front of the id.
    gene = attributes.get("gene_id") or re.sub(r"^[Gg]ene:|^gene-(?!\d+$)", "", id_)
    names = (attributes.get(key) for key in ("gene_name", "locus", "gene", "Name"))
    return unquote(gene), unquote(next(filter(None, names), gene))
