"""This module parses one matrix of a motif file, whichever way it lies."""

import re
from collections.abc import Sequence

import numpy as np

from ..sequences.fasta import BASES, IUPAC
from ..source import Source

Line = tuple[int, str]  # the line number and the text
NUMBER_ROW = re.compile(r"[-+]?\.?\d")
BASE_ROW = re.compile(r"([ACGTU])(?:\s*[:|[]|\s+(?=[-+.\d]))(.*)", re.IGNORECASE)
BASE_HEADER = re.compile(r"(?:(P0|PO|Pos|Position)\s+)?((?:[ACGTU]\s+){3}[ACGTU])", re.IGNORECASE)


def parse_matrix(source: Source, line: int, rows: list[Line]) -> np.ndarray:
    """Parse a matrix into position × ACGT.

    It may have a row for each base or for each position, with or without the letters.
    """
    if len(rows) > 1 and (header := BASE_HEADER.fullmatch(rows[0][1])):
        return parse_positions(source, _without_numbering(rows[1:]), header[2])
    if len(rows) != 4:
        rows = _without_numbering(rows)
    base_rows = [BASE_ROW.match(text) for _, text in rows]
    numbers = [
        _parse_numbers(source, number, re.sub(r"[][|:]", " ", match[2] if match else text))
        for (number, text), match in zip(rows, base_rows, strict=True)
    ]
    if len({len(row) for row in numbers}) == 1:
        matrix = np.array(numbers)
        if any(base_rows):
            letters = [match[1] if match else "" for match in base_rows]
            return matrix.T[:, _base_order(source, line, letters)]
        if matrix.shape[1] == 4 and len(matrix) != 4:
            return matrix
        # Each position holds all of the sites, so the sums tell which way a square matrix lies.
        columns_are_even, rows_are_even = _has_even_sums(matrix.T), _has_even_sums(matrix)
        if (
            matrix.shape == (4, 4)
            and columns_are_even == rows_are_even
            and (matrix != matrix.T).any()
        ):
            cause = "the rows could be bases or positions. Start them with A, C, G and T."
            raise source.error(cause, line)
        if matrix.shape[1] == 4 and rows_are_even:
            return matrix
        if len(matrix) == 4:
            return matrix.T
    raise source.error(
        "expected four rows of one length, for A, C, G and T, or four numbers on every row.", line
    )


def lettered_positions(source: Source, rows: list[Line]) -> np.ndarray | None:
    """Parse rows of four numbers and their consensus letter. Return None if they are not that.

    Rows that start with A, C, G and T in this order are those of the bases.
    """
    letters, numbers = [], []
    for line, text in rows:
        words = text.upper().replace("U", "T").split()
        if len(words) != 5 or not {words[0], words[-1]} & IUPAC.keys():
            return None
        letters.append(words.pop(0 if words[0] in IUPAC else -1))
        numbers.append((line, " ".join(words)))
    if not rows or letters == list(BASES):
        return None
    matrix = parse_positions(source, numbers)
    allowed = np.array([[base in IUPAC[letter] for base in BASES] for letter in letters])
    is_consensus = (allowed & (matrix == matrix.max(axis=1, keepdims=True))).any(axis=1)
    return matrix if is_consensus.all() else None


def _without_numbering(rows: list[Line]) -> list[Line]:
    """Take off the first of five columns, if it counts the rows from 0 or from 1."""
    split = [text.split() for _, text in rows]
    if not all(len(words) == 5 and words[0].isdecimal() for words in split):
        return rows
    if {int(words[0]) - row for row, words in enumerate(split)} not in ({0}, {1}):
        return rows
    return [(line, " ".join(words[1:])) for (line, _), words in zip(rows, split, strict=True)]


def _has_even_sums(rows: np.ndarray) -> bool:
    """Tell whether all rows have the same sum, to within 3%."""
    sums = rows.sum(axis=1)
    return bool(np.ptp(sums) <= 0.03 * sums.max())


def parse_positions(source: Source, rows: list[Line], bases: str = "A C G T") -> np.ndarray:
    """Parse a row for each position, with columns in the order of `bases`, into position × ACGT."""
    numbers = [_parse_numbers(source, *row) for row in rows]
    for (line, _), row_numbers in zip(rows, numbers, strict=True):
        if len(row_numbers) != 4:
            raise source.error(f"expected 4 numbers (A, C, G, T), found {len(row_numbers)}.", line)
    if not rows:
        return np.empty((0, 4))
    return np.array(numbers)[:, _base_order(source, rows[0][0], bases.split())]


def _base_order(source: Source, line: int, letters: Sequence[str]) -> np.ndarray:
    """Return the indices that put these letters in the order A, C, G, T."""
    letters = [letter.upper().replace("U", "T") for letter in letters]
    if sorted(letters) != list(BASES):
        raise source.error("expected each of A, C, G and T once.", line)
    return np.argsort(letters)


def _parse_numbers(source: Source, line: int, text: str) -> list[float]:
    try:
        numbers = [float(word) for word in text.split()]
    except ValueError:
        numbers = []
    if not numbers or not all(abs(number) < 1e15 for number in numbers):
        raise source.error(f"expected numbers, found '{text.strip()[:40]}'.", line)
    return numbers
