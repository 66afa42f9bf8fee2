"""This module reads transcripts from GFF3 and GTF."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote

from ..intervals.windows import MAX_POSITION
from ..source import Source
from .records import (
    NO_GENE,
    NO_ID,
    NO_STRAND,
    Row,
    Transcript,
    Unusable,
    has_strand,
    parse_span,
    require_fields,
    split_rows,
)

_Key = tuple[str, str, str]  # a feature's id, chromosome and strand
_UTRS = {
    "five_prime_UTR",
    "three_prime_UTR",
    "five_prime_utr",
    "three_prime_utr",
    "UTR",
    "5UTR",
    "3UTR",
}
_PARTS = {"exon": "exon", "CDS": "CDS"} | dict.fromkeys(_UTRS, "UTR")
_CODONS = ("start_codon", "stop_codon")
_IS_GFF3 = re.compile(r"[^\s=;]+=")
_GTF_PAIR = re.compile(r'#.*|(\w+)\s+(?:"([^"]*)"|"?([^";]*))')
_GTF_IDS = re.compile(r'gene_id "[^"]+";[^#]*? transcript_id "[^"]+";')
_KIND_IN_ID = re.compile(r"^[Gg]ene:|^gene-(?!\d+$)")  # as WormBase, Ensembl and NCBI write it
_PROTEINS = ("protein", "polypeptide")
_MIN_SHARE_WITH_GENE = 0.1  # of the models, for a file to count as one that declares its genes


class _Feature(NamedTuple):
    """A _Feature holds what a row with an id says, apart from its place."""

    kind: str
    program: str  # the second column
    attributes: dict[str, str]


@dataclass
class _Model:
    """A _Model gathers the parts of one transcript."""

    line: int
    edges: dict[str, list[int]] = field(default_factory=partial(defaultdict, list))  # by part
    first_cds: tuple[int, bool] | None = None  # where it starts, and whether it is cut short

    def add(self, part: str, start: int, end: int, fields: list[str]) -> None:
        """Add an exon, a CDS or a UTR, given the fields of its row."""
        self.edges[part] += start, end
        if part == "CDS":
            position = start if fields[6] == "+" else -end  # smaller is further upstream
            if self.first_cds is None or position <= self.first_cds[0]:
                cds = (position, fields[7].strip() in ("1", "2") or "cds_start_NF" in fields[8])
                self.first_cds = min(self.first_cds or cds, cds)


def read_gff(
    source: Source, rows: Iterable[Row], lines: Iterable[tuple[int, str]] = ()
) -> Iterator[Transcript | Unusable]:
    """Read transcripts from GFF3 or GTF, given some rows and any numbered lines after them.

    A transcript is whatever has exons or a CDS; a gene without any stands for itself.
    """
    annotation = _Annotation(source)
    for row in chain(rows, split_rows(annotation.without_further_parts(lines))):
        annotation.add(row)
    return annotation.records()


class _Annotation:
    """An _Annotation takes rows in any order, and then puts the transcripts together."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._features: dict[str, _Feature] = {}  # by id
        self._models: dict[_Key, _Model] = {}
        self._stated_spans: dict[_Key, tuple[int, int]] = {}  # from the feature's own row
        self._gene_rows: dict[str, tuple[int, Transcript]] = {}  # with their lines
        self._without_id: list[Unusable] = []
        # This is the opening of the latest GTF row's attributes, up to its ids, and its key.
        self._latest: tuple[str, _Key] = ("\n", ("", "", ""))  # no field opens with this

    def add(self, row: Row) -> None:
        fields = require_fields(self._source, row, 9)
        chrom, program, kind, start, end, _, strand, _, text, *_ = fields
        is_part = kind in _PARTS
        is_gene = kind == "gene" or kind.endswith("_gene")
        if not (is_part or is_gene or "ID=" in text or kind == "transcript"):
            return
        line, chrom = row[0], unquote(chrom)
        span = parse_span(self._source, line, start, end, base=1)
        attributes = _parse_attributes(text)
        ids = _parent_ids(attributes) if is_part else _own_ids(attributes)
        if not ids and (is_part or is_gene):
            self._without_id.append(Unusable(NO_ID, f"{chrom}:{start}-{end}", line))
        for id_ in ids:
            key = (id_, chrom, strand)
            if (given := _GTF_IDS.match(text)) and not attributes.keys() & {"ID", "Parent"}:
                self._latest = (given.group(), key)
            if is_part:
                if "Parent" not in attributes and id_ not in self._features:
                    self._features[id_] = _Feature(kind, program, attributes)
                self._model(key, line).add(_PARTS[kind], *span, fields)
                continue
            self._features[id_] = _Feature(kind, program, attributes)
            self._stated_spans[key] = span
            if is_gene:
                attributes.pop("Parent", None)  # an operon
                gene, name = self._gene_of(id_)
                self._gene_rows[gene] = (line, Transcript(gene, name, chrom, strand, *span, span))

    def without_further_parts(self, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
        """Add each sound GTF row that is a further part of the latest transcript. Yield the rest.

        Nine rows in ten are of that kind, and their attributes need not be parsed.
        """
        (opening, key), model = self._latest, None
        for number, line in lines:
            fields = line.split("\t", 8)  # which spares a search through the attributes
            if len(fields) == 9 and fields[8].startswith(opening):
                chrom, _, kind, start, end, _, strand, _, _ = fields
                if kind in _PARTS and chrom == key[1] and strand == key[2]:
                    try:
                        first, past = int(start) - 1, int(end)
                    except ValueError:
                        first = past = 0  # which leaves the row to `add`, to say what is wrong
                    if 0 <= first < past < MAX_POSITION:
                        model = model or self._model(key, number)
                        model.add(_PARTS[kind], first, past, fields)
                        continue
                elif kind in _CODONS:
                    continue
            yield number, line
            (opening, key), model = self._latest, None

    def _model(self, key: _Key, line: int) -> _Model:
        if key not in self._models:
            self._models[key] = _Model(line)
        return self._models[key]

    def records(self) -> Iterator[Transcript | Unusable]:
        yield from self._without_id
        models = {
            key: model
            for key, model in self._models.items()
            if list(model.edges) != ["UTR"] and not self._is_protein(key[0])
        }
        strays = self._strays([id_ for id_, _, _ in models])
        gene_of = {id_: self._gene_of(id_) for id_, _, _ in models}
        genes_with_whole_cds = {
            gene_of[id_][0]
            for (id_, _, _), model in models.items()
            if model.first_cds and not model.first_cds[1]
        }
        genes_without_parts = dict(self._gene_rows)
        for key, model in models.items():
            id_, _, strand = key
            gene, name = gene_of[id_]
            if id_ in strays:
                yield Unusable(NO_GENE, gene, model.line)
                continue
            genes_without_parts.pop(gene, None)
            if has_strand(self._source, model.line, strand):
                yield self._transcript(key, gene, name, gene in genes_with_whole_cds)
            else:
                yield Unusable(NO_STRAND, gene, model.line)
        for line, transcript in genes_without_parts.values():
            if has_strand(self._source, line, transcript.strand):
                yield transcript
            else:
                yield Unusable(NO_STRAND, transcript.gene, line)

    def _transcript(self, key: _Key, gene: str, name: str, has_whole_cds: bool) -> Transcript:
        """Put a transcript together. `has_whole_cds` tells whether any of its gene's has one."""
        _, chrom, strand = key
        model = self._models[key]
        coding = model.edges.get("CDS", [])
        exons = tuple(sorted(model.edges.get("exon") or coding + model.edges.get("UTR", [])))
        edges = [*exons, *coding]
        if "exon" not in model.edges:  # only the transcript's own row may tell where it starts
            edges += self._stated_spans.get(key, ())
        coding_span = (None, None)
        # The first base of a CDS that is cut short is no start of translation.
        if model.first_cds and not (model.first_cds[1] and has_whole_cds):
            coding_span = (min(coding), max(coding))
        return Transcript(gene, name, chrom, strand, min(edges), max(edges), exons, *coding_span)

    def _is_protein(self, id_: str) -> bool:
        """Tell whether a CDS's parent is a protein, which TAIR names beside the transcript."""
        if id_ in self._features:
            return self._features[id_].kind in _PROTEINS
        return id_.endswith("-Protein")

    def _strays(self, ids: list[str]) -> set[str]:
        """Find the models that belong to no gene, and come from a program that declares none.

        WormBase lists retired and predicted models beside its genes. In a file with hardly any
        genes, such as Prokka's, each model stands for its gene.
        """
        tops = {id_: self._features.get(self._top_id(id_)) for id_ in ids}
        programs = [top.program for top in tops.values() if top and top.kind.endswith("gene")]
        if not programs or len(programs) < _MIN_SHARE_WITH_GENE * len(tops):
            return set()
        with_genes = set(programs)
        return {
            id_
            for id_, top in tops.items()
            if top and top.program not in with_genes and "gene_id" not in top.attributes
        }

    def _attributes(self, id_: str) -> dict[str, str]:
        return self._features[id_].attributes if id_ in self._features else {}

    def _top_id(self, id_: str) -> str:
        """Return the id at the top of a feature's parents."""
        seen = set()
        while (parent := self._attributes(id_).get("Parent")) and parent not in seen:
            seen.add(parent)
            id_ = parent.split(",")[0]
        return id_

    def _gene_of(self, id_: str) -> tuple[str, str]:
        """Return the id and name of a feature's gene."""
        id_ = self._top_id(id_)
        attributes = self._attributes(id_)
        gene = attributes.get("gene_id") or _KIND_IN_ID.sub("", id_)
        names = (attributes.get(key) for key in ("gene_name", "locus", "gene", "Name"))
        return unquote(gene), unquote(next(filter(None, names), gene))


def _own_ids(attributes: dict[str, str]) -> list[str]:
    """Return the id of a gene or a transcript, in a list that is empty if it has none."""
    id_ = attributes.get("ID") or _gtf_id(attributes) or attributes.get("Name")
    return [id_] if id_ else []


def _parent_ids(attributes: dict[str, str]) -> list[str]:
    """Return the ids of the transcripts that an exon, a CDS or a UTR belongs to."""
    if parents := attributes.get("Parent"):
        # On an mRNA of several genes, a CDS names its own.
        return attributes.get("Derives_from", parents).split(",")
    id_ = _gtf_id(attributes) or attributes.get("ID")
    return [id_] if id_ else []


def _gtf_id(attributes: dict[str, str]) -> str:
    """Return an id for a GTF row, made of its gene_id and its transcript_id.

    It needs the gene's id, since NCBI calls transcripts of many genes `unknown_transcript_1`.
    """
    return " ".join(filter(None, map(attributes.get, ("gene_id", "transcript_id"))))


def _parse_attributes(text: str) -> dict[str, str]:
    """Parse the ninth column of GFF3 or GTF.

    The values stay escaped, so that a comma in an id does not part two parents.
    """
    if _IS_GFF3.match(text):
        pairs = (pair.strip().partition("=") for pair in text.split(";"))
        return {key: value for key, _, value in pairs}
    pairs = _GTF_PAIR.findall(text)
    return {key: quoted or unquoted.strip() for key, quoted, unquoted in pairs}
