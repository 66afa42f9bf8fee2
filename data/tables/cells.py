"""This module tells what a table's cell means: text, a number, or a missing value."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute

from ..export.text import unguard

_arrow: Any = pyarrow.compute  # its functions are made at import, where no checker sees them
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", ".", "?", "<na>"}
_TRUTH = {"true": 1.0, "yes": 1.0, "+": 1.0, "false": 0.0, "no": 0.0}
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d*(e[-+]?\d+)?")
# These match folded headers. "IDS" is none of them, because it is a gene.
ID_HEADER = (
    "(?!(s|ids)?$)(entrez|ensembl|hgnc)?(gene|locus|region|bin|transcript)?"
    "(stable)?(id|name|symbol)?s?"
)
CHROMOSOME_HEADERS = (
    *("chrom", "chr", "chromosome", "chromosomename", "chromosomescaffoldname"),
    *("seqnames", "seqname", "seqid", "contig"),
)
# Each of these reads as a thousand, and also as one.
COMMA_THOUSANDS = r"[-+]?[1-9]\d{0,2},\d{3}"
POINT_THOUSANDS = r"[-+]?[1-9]\d{0,2}\.\d{3}"
GROUPED = re.compile(r"[-+]?\d{1,3}([,.'’\s]\d{3})+([.,]\d+)?")
# These name rows that are of no gene: a sheet's totals, and those of HTSeq, STAR and PCL files.
SUMMARY = (
    r"(?i:(grand |column )?totals?|sum|mean|average):?|__[a-z_]+"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)|EWEIGHT"
)


def fold(name: str) -> str:
    """Return a header without its case and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def names_ids(header: str) -> bool:
    """Tell whether a column under this header holds ids, even if they are numbers."""
    return bool(re.fullmatch(ID_HEADER, fold(header)))


def cell_text(cell: object) -> str:
    """Return a cell as text, without padding or a formula guard. A missing value gives ""."""
    if isinstance(cell, str):
        return unguard(cell.strip())
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))  # pandas holds whole-number ids beside floats as floats
    return "" if pd.isna(cell) is True else str(cell)


def parse_number(cell: object) -> float | None:
    """Return a cell's number, NaN for a missing value, or None for text that is no number."""
    word = cell_text(cell).lower().replace("−", "-")
    if word in _MISSING:
        return np.nan
    if _DECIMAL_COMMA.fullmatch(word):
        word = word.replace(",", ".")
    try:
        return None if "_" in word else float(word)  # Python reads 1_2 as 12
    except ValueError:
        return _TRUTH.get(word)


def parse_numbers(words: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Read a column as `parse_number` would. Return the values, and which cells are no number."""
    cells = pa.array(words, pa.large_string())
    values = _cast_to_floats(cells)
    if values is None:  # try again, allowing for padding, missing values and decimal commas
        cells = _arrow.ascii_trim_whitespace(cells)
        is_missing = _arrow.is_in(_arrow.ascii_lower(cells), pa.array(_MISSING, cells.type))
        cells = _arrow.if_else(is_missing, None, cells)
        values = _cast_to_floats(_arrow.replace_substring(cells, ",", "."))
    if values is not None:
        return values, np.zeros(len(values), bool)
    codes, distinct = pd.factorize(words, use_na_sentinel=False)
    parsed = [parse_number(word) for word in distinct.tolist()]
    is_word = np.array([number is None for number in parsed], bool)
    return np.array(parsed, float)[codes], is_word[codes]


def _cast_to_floats(cells: Any) -> np.ndarray | None:
    """Convert Arrow strings to floats, or return None if any is not a plain number."""
    try:
        cells[:100].cast(pa.float64())  # Arrow is slow to fail on many cells
        return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def matching(cells: pd.Series, pattern: str) -> np.ndarray:
    """Mark the cells that are wholly this pattern.

    Arrow does the work, because pandas would match them one at a time in Python.
    """
    words = pa.array(cells.astype("str"), pa.large_string())
    is_match = _arrow.match_substring_regex(words, rf"^\s*(?:{pattern})\s*$")
    return is_match.fill_null(False).to_numpy(zero_copy_only=False)
