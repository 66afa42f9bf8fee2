"""Motif files: MEME, JASPAR, TRANSFAC, HOMER, CIS-BP and UniPROBE, told apart by their content.

Biopython's readers round MEME's probabilities to whole counts, must be told the format, and name
no line in their errors.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

import numpy as np

from ..sequences.fasta import BASES
from ..source import Source
from .motif import DEFAULT_SITES

Line = tuple[int, str]
_NUMBER_ROW = re.compile(r"[-+]?\.?\d")
_BASE_ROW = re.compile(r"([ACGTU])(?:\s*[:|[]|\s+(?=[-+.\d]))(.*)", re.IGNORECASE)
_BASE_HEADER = re.compile(r"(?:(P0|PO|Pos|Position)\s+)?((?:[ACGTU]\s+){3}[ACGTU])", re.IGNORECASE)
_OTHER_ALPHABET = re.compile(r"ALPHABET\b(?!\s*=\s*A ?C ?G ?[TU]\s*$|.*[DR]NA)")
_MEME_START = re.compile(r"MOTIF\s")


class Entry(NamedTuple):
    """A motif as its file gives it."""

    line: int | None
    id: str
    name: str
    matrix: np.ndarray  # position × ACGT; it has no rows where a database withholds it
    sites: float = DEFAULT_SITES
    log_odds: np.ndarray | None = None


def motif_entries(source: Source) -> Iterator[Entry]:
    lines = [(n, line.strip()) for n, line in enumerate(source.text().split("\n"), 1)]
    lines = [(n, text) for n, text in lines if text and not re.match(r"#(?! Motif:)", text)]
    texts = [text for _, text in lines]
    if any(map(_MEME_START.match, texts)):
        preamble, *blocks = _blocks(lines, _MEME_START)
        if foreign := [n for n, text in preamble if _OTHER_ALPHABET.match(text)]:
            raise source.error("the alphabet must be that of DNA or RNA.", foreign[0])
        return (_meme(source, block, preamble) for block in blocks)
    if any(text.startswith(">") for text in texts):
        preamble, *blocks = _blocks(lines, re.compile(">"))
        if rows := [n for n, text in preamble if _NUMBER_ROW.match(text) or _BASE_ROW.match(text)]:
            raise source.error("this matrix has no line such as '>id name' above it.", rows[0])
        return _titled(source, blocks)
    if any((found := _BASE_HEADER.fullmatch(text)) and found[1] for text in texts):
        return _tagged(source, lines)
    if any(map(_BASE_ROW.match, texts)):
        return _lettered(source, lines)
    if lines and (_NUMBER_ROW.match(texts[0]) or _BASE_HEADER.fullmatch(texts[0])):
        stem = _stem(source)
        return iter([Entry(lines[0][0], stem, stem, _matrix(source, lines[0][0], lines))])
    return iter([])


def _blocks(lines: list[Line], start: re.Pattern[str]) -> list[list[Line]]:
    """What comes before the first start, and then from each start to the next."""
    starts = [i for i, (_, text) in enumerate(lines) if start.match(text)]
    return [lines[i:j] for i, j in zip([0, *starts], [*starts, len(lines)], strict=True)]


def _stem(source: Source) -> str:
    """The id of a motif that has a file to itself and no title."""
    return re.sub(r"(?i)(\.[a-z]+)?(\.gz)?$", "", source.short_name, count=1) or source.short_name


def _meme(source: Source, block: list[Line], preamble: list[Line]) -> Entry:
    line, header = block[0]
    words = re.split(r"\s+width\s*=", header)[0].split()[1:]
    if not words:
        raise source.error("the motif has no id.", line)
    id_, name = words[0], words[1] if words[1:2] not in ([], ["MEME"]) else words[0]
    probabilities, sites = _meme_matrix(source, block, "letter-probability matrix")
    log_odds, _ = _meme_matrix(source, block, "log-odds matrix")
    if probabilities is None:
        if log_odds is None:
            raise source.error(f"the motif '{id_}' has no letter-probability matrix.", line)
        bits = (log_odds - log_odds.max(axis=1, keepdims=True)) / 100
        probabilities = _meme_background(preamble) * 2**bits
        probabilities /= probabilities.sum(axis=1, keepdims=True)
    elif (wrong := np.abs(probabilities.sum(axis=1) - 1) > 0.05).any():
        cause = f"the probabilities at position {wrong.argmax() + 1} of '{id_}' do not sum to 1."
        raise source.error(cause, line)
    elif log_odds is not None and len(log_odds) != len(probabilities):
        raise source.error(f"the two matrices of '{id_}' differ in width.", line)
    return Entry(line, id_, name, probabilities, sites, log_odds)


def _meme_matrix(source: Source, block: list[Line], title: str) -> tuple[np.ndarray | None, float]:
    starts = [i for i, (_, text) in enumerate(block) if text.startswith(title)]
    if not starts:
        return None, DEFAULT_SITES
    if len(starts) > 1:
        raise source.error("this matrix has no MOTIF line of its own.", block[starts[1]][0])
    line, header = block[starts[0]]
    pairs = re.findall(r"\b(w|nsites)\s*=\s*(\d{1,15}(?:\.\d*)?(?:[eE]\+?\d\d?)?)", header)
    stated = {key: float(value) for key, value in pairs}
    below = block[starts[0] + 1 :]
    rows = list(takewhile(lambda row: _NUMBER_ROW.match(row[1]), below))
    is_broken = any(_NUMBER_ROW.match(text) for _, text in below[len(rows) + 1 : len(rows) + 2])
    if not rows or len(rows) != stated.get("w", None if is_broken else len(rows)):
        raise source.error(f"the matrix is cut short or too long: {len(rows)} rows.", line)
    return _positions(source, rows), stated.get("nsites") or DEFAULT_SITES


def _meme_background(preamble: list[Line]) -> np.ndarray:
    text = " ".join(text for _, text in preamble).partition("Background letter frequencies")[2]
    pairs = re.findall(r"\b([ACGTU])\s+(0?\.\d+(?:[eE]-\d\d?)?)", text)
    stated = {base.replace("U", "T"): float(share) for base, share in pairs}
    return np.array([stated.get(base) or 0.25 for base in BASES])


def _titled(source: Source, blocks: list[list[Line]]) -> Iterator[Entry]:
    """JASPAR's `>id name`, or HOMER's `>consensus, description, threshold` with tabs."""
    seen = Counter[str]()
    for (line, title), *rows in blocks:
        fields, words = title[1:].split("\t"), title[1:].split(maxsplit=1)
        if not words:
            raise source.error("the motif has no id after '>'.", line)
        if len(fields) > 2 and fields[0].isalpha() and _NUMBER_ROW.match(fields[2]):
            if len(rows) < len(fields[0]):
                raise source.error(f"the matrix is cut short: {len(rows)} rows.", line)
            id_ = fields[1].strip() or fields[0]
            seen[id_] += 1  # HOMER does not keep its descriptions unique
            name = re.split("[(/,]", id_)[0] or id_
            yield Entry(
                line, f"{id_}#{seen[id_]}".removesuffix("#1"), name, _positions(source, rows)
            )
        else:
            yield Entry(line, words[0], words[-1], _matrix(source, line, rows))


def _tagged(source: Source, lines: list[Line]) -> Iterator[Entry]:
    """TRANSFAC and CIS-BP: lines of tag and value, a header of bases, and numbered positions."""
    tags: dict[str, str] = {}
    at = 0
    while at < len(lines):
        (line, text), at = lines[at], at + 1
        header = _BASE_HEADER.fullmatch(text)
        if header is None:
            if _NUMBER_ROW.match(text):
                raise source.error("this row has no header such as 'P0 A C G T' above it.", line)
            tag, value = re.findall(r"(TF Name|\S+)\s*(.*)", text)[0]
            tags = {} if tag == "//" else tags | {tag: value}
            continue
        rows = []
        while at < len(lines) and _NUMBER_ROW.match(lines[at][1]):
            (number, row), at = lines[at], at + 1
            position, *values = re.sub(r"\s+[A-Za-z]$", "", row).split()  # without the consensus
            if position.lstrip("0") != str(len(rows) + 1):
                raise source.error(
                    f"expected position {len(rows) + 1}, found '{position}'.", number
                )
            rows.append((number, " ".join(values)))
        id_ = next(filter(None, map(tags.get, ("AC", "Motif", "ID", "NA", "DE"))), _stem(source))
        name = next(filter(None, map(tags.get, ("TF Name", "NA", "ID"))), id_)
        yield Entry(line, id_, name, _positions(source, rows, header[2]))
        tags = {}
    is_open = lines[-1][1] != "//" and any(text == "//" for _, text in lines)
    if is_open or {"AC", "ID", "TF", "Motif"} & {*tags}:
        raise source.error("the last motif is cut short.", lines[-1][0])


def _lettered(source: Source, lines: list[Line]) -> Iterator[Entry]:
    """UniPROBE: a row for each base under a title. Its full files also hold scores and energies."""
    is_full = any(text == "Probability matrix" for _, text in lines)
    title = above = ""
    for is_row, group in groupby(lines, lambda line: bool(_BASE_ROW.match(line[1]))):
        group = list(group)
        if not is_row:
            above = group[-1][1]
            titles = [text for _, text in group if re.match(r"(# )?(Motif|Gene):|\d+\s", text)]
            title = titles[0] if titles else title if is_full else above
        elif not is_full or above == "Probability matrix":
            words = dict(re.findall(r"(Motif|Gene):\s*(\S+)", title))
            name = words.get("Gene") or words.get("Motif") or " ".join(title.split())
            id_ = "_".join(words.values()) or name or _stem(source)
            yield Entry(group[0][0], id_, name or id_, _matrix(source, group[0][0], group))
            title = ""
    if title:
        raise source.error("the last motif is cut short.", lines[-1][0])


def _matrix(source: Source, line: int, rows: list[Line]) -> np.ndarray:
    """A row for each base or for each position, with or without the letters."""
    if rows and (header := _BASE_HEADER.fullmatch(rows[0][1])) and rows[1:]:
        return _positions(source, rows[1:], header[2])
    lettered = [_BASE_ROW.match(text) for _, text in rows]
    numbers = [
        _numbers(source, number, re.sub(r"[][|:]", " ", found[2] if found else text))
        for (number, text), found in zip(rows, lettered, strict=True)
    ]
    if len({len(row) for row in numbers}) == 1:
        matrix = np.array(numbers)
        if any(lettered):
            letters = [found[1] if found else "" for found in lettered]
            return matrix.T[:, _base_order(source, line, letters)]
        # Each position holds all of the sites, so the sums tell which way a matrix lies.
        down, across = _has_even_sums(matrix.T), _has_even_sums(matrix)
        if matrix.shape == (4, 4) and down == across and (matrix != matrix.T).any():
            cause = "the rows could be bases or positions. Start them with A, C, G and T."
            raise source.error(cause, line)
        if matrix.shape[1] == 4 and across:
            return matrix
        if len(matrix) == 4:
            return matrix.T
    raise source.error("expected four rows of one length, for A, C, G and T.", line)


def _has_even_sums(rows: np.ndarray) -> bool:
    sums = rows.sum(axis=1)
    return bool(np.ptp(sums) <= 0.03 * sums.max())


def _positions(source: Source, rows: list[Line], bases: str = "A C G T") -> np.ndarray:
    numbers = [_numbers(source, *row) for row in rows]
    for (line, _), own in zip(rows, numbers, strict=True):
        if len(own) != 4:
            raise source.error(f"expected 4 numbers (A, C, G, T), found {len(own)}.", line)
    if not rows:
        return np.empty((0, 4))
    return np.array(numbers)[:, _base_order(source, rows[0][0], bases.split())]


def _base_order(source: Source, line: int, letters: Sequence[str]) -> np.ndarray:
    letters = [letter.upper().replace("U", "T") for letter in letters]
    if sorted(letters) != list(BASES):
        raise source.error("expected each of A, C, G and T once.", line)
    return np.argsort(letters)


def _numbers(source: Source, line: int, text: str) -> list[float]:
    try:
        numbers = [float(word) for word in text.split()]
    except ValueError:
        numbers = []
    if not numbers or not all(abs(number) < 1e15 for number in numbers):
        raise source.error(f"expected numbers, found '{text.strip()[:40]}'.", line)
    return numbers
