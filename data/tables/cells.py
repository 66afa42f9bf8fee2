"""What a table's cell means: text, a number, or a missing value."""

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
_ID_HEADER = re.compile(
    "(?=.)(entrez|ensembl|hgnc)?(gene|locus|region|bin|transcript)?(stable)?(id|name|symbol)?s?"
)
CHROMOSOME_HEADERS = ("chrom", "chr", "chromosome", "seqnames", "seqname", "chromosomename")
# Each of these reads as a thousand, and also as one.
COMMA_THOUSANDS = r"[-+]?[1-9]\d{0,2},\d{3}"
POINT_THOUSANDS = r"[-+]?[1-9]\d{0,2}\.\d{3}"
GROUPED = re.compile(r"[-+]?\d{1,3}([,.'’\s]\d{3})+([.,]\d+)?")
SUMMARY = r"(?i:(grand |column )?totals?|sum|mean|average):?|__[a-z_]+"  # the last is HTSeq's


def fold(name: str) -> str:
    """A header without its case and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def names_ids(header: str) -> bool:
    """Whether a column under this header holds ids, even if they are numbers. IDS is a gene."""
    return fold(header) not in ("s", "ids") and bool(_ID_HEADER.fullmatch(fold(header)))


def cell_text(cell: object) -> str:
    if isinstance(cell, str):
        return unguard(cell.strip())
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))  # pandas holds whole-number ids beside floats as floats
    return "" if pd.isna(cell) is True else str(cell)


def parse_number(cell: object) -> float | None:
    """NaN for a missing value, and None for text that is no number."""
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
    """`parse_number` for a column of text: the values, and which cells are no number."""
    cells = pa.array(words, pa.large_string())
    if (values := _cast(cells)) is None:
        cells = _arrow.ascii_trim_whitespace(cells)
        is_missing = _arrow.is_in(_arrow.ascii_lower(cells), pa.array(_MISSING, cells.type))
        values = _cast(_arrow.replace_substring(_arrow.if_else(is_missing, None, cells), ",", "."))
    if values is not None:
        return values, np.zeros(len(values), bool)
    codes, distinct = pd.factorize(words, use_na_sentinel=False)
    parsed = [parse_number(word) for word in distinct.tolist()]
    return np.array(parsed, float)[codes], np.array([v is None for v in parsed], bool)[codes]


def _cast(cells: Any) -> np.ndarray | None:
    try:
        cells[:100].cast(pa.float64())  # Arrow is slow to fail on many cells
        return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def matching(cells: pd.Series, pattern: str) -> np.ndarray:
    """Which cells are wholly this pattern. pandas would match them one at a time in Python."""
    words = pa.array(cells.astype("str"), pa.large_string())
    found = _arrow.match_substring_regex(words, rf"^\s*(?:{pattern})\s*$")
    return found.fill_null(False).to_numpy(zero_copy_only=False)
