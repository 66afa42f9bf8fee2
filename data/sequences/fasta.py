"""This module reads FASTA, and holds promoters as one array of base codes."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ..errors import counted, examples
from ..genes.spellings import genes_in_headers, names_in_headers
from ..source import Source

BASES = "ACGT"
UNKNOWN = 4
IUPAC = {
    "A": "A",
    "C": "C",
    "G": "G",
    "T": "T",
    "U": "T",
    "R": "AG",
    "Y": "CT",
    "S": "CG",
    "W": "AT",
    "K": "GT",
    "M": "AC",
    "B": "CGT",
    "D": "AGT",
    "H": "ACT",
    "V": "ACG",
    "N": "ACGT",
}
_LETTERS = "".join(IUPAC) + "".join(IUPAC).lower() + "Xx.-"
_NO_COMMENT = re.compile(r"^(?![#;]).*\S", re.MULTILINE)
_NOT_DNA = re.compile(f"[^{re.escape(_LETTERS)}\\s]")
# This table for `bytes.translate` keeps the letters, and turns any other byte into 0.
_ONLY_LETTERS = bytes(byte if chr(byte) in _LETTERS else 0 for byte in range(256))
_CODE_BY_LETTER = {letter: BASES.index(bases) for letter, bases in IUPAC.items() if len(bases) == 1}
# This is a table for `bytes.translate`, from a letter of either case to its code.
_CODES = bytes(_CODE_BY_LETTER.get(chr(byte).upper(), UNKNOWN) for byte in range(256))
_COMPLEMENT = str.maketrans("ACGTURYKMBDHVacgturykmbdhv", "TGCAAYRMKVHDBtgcaayrmkvhdb")


@dataclass(frozen=True)
class Promoters:
    """Promoters holds sequences that run 5' to 3' and end next to the SoT, or else peaks."""

    name: str
    genes: pd.Index
    codes: np.ndarray  # all sequences, each followed by one unknown base
    offsets: np.ndarray  # where each starts in `codes`, and the length of `codes`
    notices: tuple[str, ...] = ()
    loci: pd.DataFrame | None = None  # chrom, start, end, strand, name; if cut from a genome
    names: Mapping[str, str] = field(default_factory=dict)  # from the headers or gene models
    are_peaks: bool = False  # which have no direction, and are measured from their middles
    anchor: str = ""  # "translation" or "transcription", if cut from a genome

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets) - 1

    def cut_to(self, length: int | None) -> "Promoters":
        """Keep the `length` bases next to the SoT, or around a peak's centre."""
        if length is None or self.lengths.max() <= length:
            return self
        n_dropped = np.maximum(self.lengths - length, 0)
        n_before = n_dropped
        if self.are_peaks:
            n_before = np.maximum(self.lengths // 2 - length // 2, 0)
        sizes = self.lengths - n_dropped + 1
        offsets = np.append(0, np.cumsum(sizes))
        # Each sequence is a run that is dropped, one that is kept, one dropped, and its last base.
        runs = np.column_stack([n_before, sizes - 1, n_dropped - n_before, np.ones_like(sizes)])
        codes = self.codes[np.repeat(np.tile([False, True], 2 * len(sizes)), runs.ravel())]
        loci = None
        if self.loci is not None:
            from_start = np.where(self.loci["strand"] == "-", n_dropped - n_before, n_before)
            start, end = self.loci["start"] + from_start, self.loci["end"] - n_dropped + from_start
            loci = self.loci.assign(start=start, end=end)
        return replace(self, codes=codes, offsets=offsets, loci=loci)

    def base_frequencies(self) -> np.ndarray:
        """Return the shares of A, C, G and T over both strands, since both are scanned."""
        counts = np.array([np.count_nonzero(self.codes == code) for code in range(4)]) + 1
        return (counts + counts[::-1]) / (2 * counts.sum())


def encode_promoters(
    name: str,
    sequences: Mapping[str, str],
    notices: Iterable[str] = (),
    loci: pd.DataFrame | None = None,
) -> Promoters:
    """Pack sequences, given by gene, into one array of base codes."""
    joined = "N".join([*sequences.values(), ""]).encode("ascii")
    codes = np.frombuffer(joined.translate(_CODES), dtype=np.uint8)
    offsets = np.cumsum([0, *(len(sequence) + 1 for sequence in sequences.values())])
    return Promoters(name, pd.Index(list(sequences)), codes, offsets, tuple(notices), loci)


def read_sequences(source: Source) -> tuple[dict[str, str], list[str]]:
    """Read FASTA, or a mapping of name to sequence. Return the sequences, and any notices."""
    if isinstance(source.value, Mapping | pd.Series):
        records = _mapping_records(source)
    else:
        records = fasta_records(source, [(1, source.text())])
    sequences: dict[str, str] = {}
    repeats = []
    for line, gene, sequence in records:
        if gene not in sequences:
            sequences[gene] = sequence
        elif sequences[gene].upper() == sequence.upper():
            repeats.append(gene)
        else:
            raise source.error(f"'{gene}' has a second, different sequence. Keep one.", line)
    empty = [gene for gene, sequence in sequences.items() if not sequence]
    if len(empty) == len(sequences):
        raise source.error("holds no sequence.")
    notices = [
        f"{source.short_name}: left out {counted(len(genes), kind)} ({examples(genes)})."
        for genes, kind in ((repeats, "repeated record"), (empty, "empty record"))
        if genes
    ]
    return {gene: sequence for gene, sequence in sequences.items() if sequence}, notices


def read_promoters(source: Source) -> Promoters:
    """Read promoters from FASTA, or from a mapping of gene to sequence."""
    sequences, notices = read_sequences(source)
    headers, further = _headers_by_gene(list(sequences))
    if further:
        notices.append(
            f"{source.short_name}: a gene's promoter is its first record. The whole header is the"
            f" id of {counted(len(further), 'further record')} ({examples(further)})."
        )
    sequences = {gene: sequences[header] for gene, header in headers.items()}
    promoters = encode_promoters(source.name, sequences, notices)
    return replace(promoters, names=names_in_headers(headers))


def _headers_by_gene(headers: list[str]) -> tuple[dict[str, str], list[str]]:
    """Key each header by the gene in it. A gene's further headers stay whole, and are listed."""
    whole = set(headers)
    by_gene, further = {}, []
    genes = genes_in_headers(pd.Index(headers, dtype="str")).tolist()
    for gene, header in zip(genes, headers, strict=True):
        if gene != header and (gene in by_gene or gene in whole):
            further.append(header)
            by_gene[header] = header
        else:
            by_gene[gene] = header
    return by_gene, further


def _mapping_records(source: Source) -> Iterator[tuple[int, str, str]]:
    """Yield the row, gene and sequence of each item of a mapping. A missing sequence is empty."""
    for row, (gene, sequence) in enumerate(source.value.items(), 1):
        text = "" if pd.isna([sequence]).all() else str(sequence).replace("\n", "")
        yield row, str(gene), _bases(source, text, row)


def fasta_records(
    source: Source, blocks: Iterable[tuple[int, str]]
) -> Iterator[tuple[int, str, str]]:
    """Yield the line number, id and sequence of each record. `blocks` is as `Source` gives them."""
    header_line = 0  # until the first record opens
    name = ""
    parts = []
    for line, header, text in _sections(blocks):
        if header is not None:
            if header_line:
                yield header_line, name, "".join(parts)
            if not header.strip():
                raise source.error("the record has no name after '>'.", line - 1)
            header_line, name, parts = line - 1, header.split()[0], []
        if header_line:
            parts.append(_bases(source, text, line))
        elif stray := _NO_COMMENT.search(text):
            line += text.count("\n", 0, stray.start())
            raise source.error("expected FASTA, which starts with a line such as '>gene'.", line)
    if header_line:
        yield header_line, name, "".join(parts)


def _sections(blocks: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str | None, str]]:
    """Cut the blocks at each header. Yield a line's number, any header above it, and the text."""
    for line, block in blocks:
        header, start = None, 0
        at = block.find(">")
        while at >= 0:
            if at == 0 or block[at - 1] == "\n":
                yield line, header, block[start:at]
                line += block.count("\n", start, at) + 1
                start = block.find("\n", at) + 1 or len(block)
                header = block[at + 1 : start]
            at = block.find(">", at + 1)
        yield line, header, block[start:]


def _bases(source: Source, text: str, first_line: int) -> str:
    """Return a text without its white space, and raise for a letter that is not DNA."""
    letters = text.encode().translate(_ONLY_LETTERS, b"\n")
    if b"\0" not in letters:
        return letters.decode()
    sequence = "".join(text.split())
    if sequence == "Sequenceunavailable":  # which BioMart writes in place of the bases
        return ""
    if letter := _NOT_DNA.search(text):
        line = first_line + text.count("\n", 0, letter.start())
        raise source.error(f"'{letter.group()}' is not a DNA base.", line)
    return sequence


def reverse_complement(sequence: str) -> str:
    return sequence.translate(_COMPLEMENT)[::-1]
