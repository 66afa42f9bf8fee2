"""This module finds a gene's id within what other programs write around it."""

import re

import pandas as pd

# These patterns are run by Arrow, so they cannot look ahead or behind.
_GENE_ID = r"(?:ENS[A-Z]*G|WBGene|FBgn|AT[1-5CM]G)\d+(?:\.\d+)?"
_UCSC_TABLE = r"ct_[A-Za-z\d]+_\d+|[A-Za-z\d]*(?:Gene|RefSeq|Gencode|gencode)[A-Za-z\d]*"
_HEADERS = (  # a text that is quick to look for, and the pattern, whose group is the gene
    ("::", r"^(\w.*?)::.+:\d+-\d+(?:\([-+.]?\))?$"),  # bedtools getfasta -name
    ("(", r"^(\w[^:]*)\([-+.]\)$"),  # bedtools getfasta -nameOnly -s
    ("_up_", r"^(.+)_up_\d+_.+_\d+_[fr]$"),  # UCSC's upstream1000.fa
    ("_", rf"^[a-z][A-Za-z]+\d+_(?:{_UCSC_TABLE})_(.+)$"),  # UCSC's Table Browser
    ("|", rf"^(?:.*?\|)??({_GENE_ID})(?:\|.*)?$"),  # BioMart and GENCODE
)
# The worm's Y74C9A.6 and the clone AC012345.2 end in the number of a gene, not of a version.
_VERSIONED = r"^(.{2,}[A-Za-z_]\d{5,})\.\d+(?:_\d+)?$"
_WITH_KIND = r"^(?:[Gg]ene:|gene-)(.+)$"  # as in the ID of a GFF3
_SYMBOL = re.compile(r"(?!.*\d{6})[A-Za-z][\w.-]+")


def genes_in_headers(headers: pd.Index) -> pd.Index:
    """Take the gene from each FASTA header of bedtools, BioMart or UCSC. Others stay whole."""
    for sign, pattern in _HEADERS:
        headers = _extracted(headers, sign, pattern)
    return headers


def bare_ids(ids: pd.Index) -> pd.Index:
    """Return the ids without a version, and without what a FASTA header or a GFF3 adds."""
    ids = _extracted(genes_in_headers(ids), "ene", _WITH_KIND)
    return _extracted(ids, ".", _VERSIONED)


def field(ids: pd.Index, number: int) -> pd.Index:
    """Return one field of ids such as TP53|7157, counted from 0. Other ids stay whole."""
    return _extracted(ids, "|", rf"^(?:[^|]*\|){{{number}}}([^|]+).*$")


def names_in_headers(headers: dict[str, str]) -> dict[str, str]:
    """Find each gene's name among the fields of its BioMart header. Both go by the gene's id."""
    names = {}
    for gene, header in headers.items():
        if "|" in header and gene != header:
            symbols = (word for word in header.split("|") if _SYMBOL.fullmatch(word))
            if name := next((word for word in symbols if not word.startswith(gene)), None):
                names[gene] = name
    is_biotype_or_chromosome = 2 * len(set(names.values())) <= len(names)
    return {} if is_biotype_or_chromosome else names


def _extracted(words: pd.Index, sign: str, pattern: str) -> pd.Index:
    """Replace each word that fits the pattern by the pattern's group."""
    if not words.str.contains(sign, regex=False).any():
        return words
    return words.str.replace(pattern, r"\1", regex=True)
