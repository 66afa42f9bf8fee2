"""This module parses MEME, JASPAR, TRANSFAC, HOMER, CIS-BP and UniPROBE motif files.

They are told apart by their content. Biopython's readers round MEME's probabilities to whole
counts, must be told the format, and name no line in their errors.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, takewhile
from typing import NamedTuple

import numpy as np

from ..sequences.fasta import BASES
from ..source import Source
from .matrix_rows import (
    BASE_HEADER,
    BASE_ROW,
    NUMBER_ROW,
    Line,
    lettered_positions,
    parse_matrix,
    parse_positions,
)
from .motif import DEFAULT_SITES

_OTHER_ALPHABET = re.compile(r"ALPHABET\b(?!\s*=\s*A ?C ?G ?[TU]\s*$|.*[DR]NA)")
_MEME_START = re.compile(r"MOTIF\s")


class Entry(NamedTuple):
    """An Entry holds a motif as its file gives it."""

    line: int | None
    id: str
    name: str
    matrix: np.ndarray  # position × ACGT; it has no rows where a database withholds it
    sites: float = DEFAULT_SITES
    log_odds: np.ndarray | None = None


def motif_entries(source: Source) -> Iterator[Entry]:
    """Tell the file's format from its content, and return its motifs as they are written."""
    lines = [(n, line.strip()) for n, line in enumerate(source.text().split("\n"), 1)]
    lines = [(n, text) for n, text in lines if text and not re.match(r"#(?! Motif:)", text)]
    texts = [text for _, text in lines]
    if any(map(_MEME_START.match, texts)):
        preamble, *blocks = _split_blocks(lines, _MEME_START)
        if other_alphabets := [n for n, text in preamble if _OTHER_ALPHABET.match(text)]:
            raise source.error("the alphabet must be that of DNA or RNA.", other_alphabets[0])
        return (_read_meme(source, block, preamble) for block in blocks)
    if any(text.startswith(">") for text in texts):
        preamble, *blocks = _split_blocks(lines, re.compile(">"))
        if stray_rows := [
            n for n, text in preamble if NUMBER_ROW.match(text) or BASE_ROW.match(text)
        ]:
            raise source.error(
                "this matrix has no line such as '>id name' above it.", stray_rows[0]
            )
        return _read_jaspar_or_homer(source, blocks)
    headers = map(BASE_HEADER.fullmatch, texts)
    if any(header and header[1] for header in headers):  # with a word such as P0 before the bases
        return _read_transfac_or_cisbp(source, lines)
    if (matrix := lettered_positions(source, lines)) is not None:
        stem = _file_stem(source)
        return iter([Entry(lines[0][0], stem, stem, matrix)])
    if any(map(BASE_ROW.match, texts)):
        return _read_uniprobe(source, lines)
    if lines and (NUMBER_ROW.match(texts[0]) or BASE_HEADER.fullmatch(texts[0])):
        stem = _file_stem(source)
        first_line = lines[0][0]
        return iter([Entry(first_line, stem, stem, parse_matrix(source, first_line, lines))])
    return iter([])


def _split_blocks(lines: list[Line], start: re.Pattern[str]) -> list[list[Line]]:
    """Split the lines into what comes before the first start, and a block for each start."""
    starts = [i for i, (_, text) in enumerate(lines) if start.match(text)]
    return [lines[i:j] for i, j in zip([0, *starts], [*starts, len(lines)], strict=True)]


def _file_stem(source: Source) -> str:
    """Return the file's name without suffixes, as the id of a lone motif that has no title."""
    return re.sub(r"(?i)(\.[a-z]+)?(\.gz)?$", "", source.short_name, count=1) or source.short_name


def _read_meme(source: Source, block: list[Line], preamble: list[Line]) -> Entry:
    """Read one MOTIF block of MEME. Without probabilities, they are derived from its log-odds."""
    line, header = block[0]
    words = re.split(r"\s+width\s*=", header)[0].split()[1:]
    if not words:
        raise source.error("the motif has no id.", line)
    id_ = words[0]
    name = words[1] if len(words) > 1 and words[1] != "MEME" else id_
    probabilities, sites = _meme_matrix(source, block, "letter-probability matrix")
    log_odds, _ = _meme_matrix(source, block, "log-odds matrix")
    if probabilities is None:
        if log_odds is None:
            raise source.error(f"the motif '{id_}' has no letter-probability matrix.", line)
        bits = (log_odds - log_odds.max(axis=1, keepdims=True)) / 100
        probabilities = _meme_background(preamble) * 2**bits
        probabilities /= probabilities.sum(axis=1, keepdims=True)
    else:
        is_wrong = np.abs(probabilities.sum(axis=1) - 1) > 0.05
        if is_wrong.any():
            position = is_wrong.argmax() + 1
            cause = f"the probabilities at position {position} of '{id_}' do not sum to 1."
            raise source.error(cause, line)
        if log_odds is not None and len(log_odds) != len(probabilities):
            raise source.error(f"the two matrices of '{id_}' differ in width.", line)
    return Entry(line, id_, name, probabilities, sites, log_odds)


def _meme_matrix(source: Source, block: list[Line], title: str) -> tuple[np.ndarray | None, float]:
    """Return a block's matrix with this title, or None if it has none, and its number of sites."""
    starts = [i for i, (_, text) in enumerate(block) if text.startswith(title)]
    if not starts:
        return None, DEFAULT_SITES
    if len(starts) > 1:
        raise source.error("this matrix has no MOTIF line of its own.", block[starts[1]][0])
    line, header = block[starts[0]]
    pairs = re.findall(r"\b(w|nsites)\s*=\s*(\d{1,15}(?:\.\d*)?(?:[eE]\+?\d\d?)?)", header)
    stated = {key: float(value) for key, value in pairs}
    below = block[starts[0] + 1 :]
    rows = list(takewhile(lambda row: NUMBER_ROW.match(row[1]), below))
    if "w" in stated:
        is_whole = len(rows) == stated["w"]
    else:  # numbers that resume after one other line show that the matrix was interrupted
        resumes_at = len(rows) + 1
        is_whole = resumes_at >= len(below) or not NUMBER_ROW.match(below[resumes_at][1])
    if not rows or not is_whole:
        raise source.error(f"the matrix is cut short or too long: {len(rows)} rows.", line)
    return parse_positions(source, rows), stated.get("nsites") or DEFAULT_SITES


def _meme_background(preamble: list[Line]) -> np.ndarray:
    """Return the background shares of A, C, G and T, with 0.25 for any that is not stated."""
    text = " ".join(text for _, text in preamble).partition("Background letter frequencies")[2]
    pairs = re.findall(r"\b([ACGTU])\s+(0?\.\d+(?:[eE]-\d\d?)?)", text)
    stated = {base.replace("U", "T"): float(share) for base, share in pairs}
    return np.array([stated.get(base) or 0.25 for base in BASES])


def _read_jaspar_or_homer(source: Source, blocks: list[list[Line]]) -> Iterator[Entry]:
    """Read motifs that each have a title line which starts with `>`.

    JASPAR's is `>id name`, and HOMER's is `>consensus, description, threshold` with tabs.
    """
    seen = Counter[str]()
    for (line, title), *rows in blocks:
        fields = title[1:].split("\t")
        words = title[1:].split(maxsplit=1)
        if not words:
            raise source.error("the motif has no id after '>'.", line)
        is_homer = len(fields) > 2 and fields[0].isalpha() and NUMBER_ROW.match(fields[2])
        if is_homer:
            if len(rows) < len(fields[0]):
                raise source.error(f"the matrix is cut short: {len(rows)} rows.", line)
            id_ = fields[1].strip() or fields[0]
            seen[id_] += 1  # HOMER does not keep its descriptions unique
            name = re.split("[(/,]", id_)[0] or id_
            unique_id = f"{id_}#{seen[id_]}".removesuffix("#1")
            yield Entry(line, unique_id, name, parse_positions(source, rows))
        else:
            matrix = lettered_positions(source, rows)
            if matrix is None:
                matrix = parse_matrix(source, line, rows)
            yield Entry(line, words[0], words[-1], matrix)


def _read_transfac_or_cisbp(source: Source, lines: list[Line]) -> Iterator[Entry]:
    """Read motifs made of tagged lines, a header of bases, and numbered positions."""
    tags: dict[str, str] = {}
    index = 0
    while index < len(lines):
        line, text = lines[index]
        index += 1
        header = BASE_HEADER.fullmatch(text)
        if header is None:
            if NUMBER_ROW.match(text):
                raise source.error("this row has no header such as 'P0 A C G T' above it.", line)
            tag, value = re.findall(r"(TF Name|\S+)\s*(.*)", text)[0]
            tags = {} if tag == "//" else tags | {tag: value}
            continue
        rows = []
        while index < len(lines) and NUMBER_ROW.match(lines[index][1]):
            number, row = lines[index]
            index += 1
            position, *values = re.sub(r"\s+[A-Za-z]$", "", row).split()  # without the consensus
            if position.lstrip("0") != str(len(rows) + 1):
                raise source.error(
                    f"expected position {len(rows) + 1}, found '{position}'.", number
                )
            rows.append((number, " ".join(values)))
        id_ = _first_tag(tags, "AC", "Motif", "ID", "NA", "DE") or _file_stem(source)
        name = _first_tag(tags, "TF Name", "NA", "ID") or id_
        yield Entry(line, id_, name, parse_positions(source, rows, header[2]))
        tags = {}
    lacks_terminator = lines[-1][1] != "//" and any(text == "//" for _, text in lines)
    if lacks_terminator or {"AC", "ID", "TF", "Motif"} & {*tags}:
        raise source.error("the last motif is cut short.", lines[-1][0])


def _first_tag(tags: dict[str, str], *names: str) -> str | None:
    """Return the value of the first of these tags that has one."""
    return next((tags[name] for name in names if tags.get(name)), None)


def _read_uniprobe(source: Source, lines: list[Line]) -> Iterator[Entry]:
    """Read UniPROBE, which has a row for each base under a title.

    Its full files also hold scores and energies, which are skipped.
    """
    is_full_file = any(text == "Probability matrix" for _, text in lines)
    title = text_above = ""
    for is_row, group in groupby(lines, lambda line: bool(BASE_ROW.match(line[1]))):
        group = list(group)
        if not is_row:
            text_above = group[-1][1]
            titles = [text for _, text in group if re.match(r"(# )?(Motif|Gene):|\d+\s", text)]
            if titles:
                title = titles[0]
            elif not is_full_file:
                title = text_above
        elif not is_full_file or text_above == "Probability matrix":
            tags = dict(re.findall(r"(Motif|Gene):\s*(\S+)", title))
            name = tags.get("Gene") or tags.get("Motif") or " ".join(title.split())
            id_ = "_".join(tags.values()) or name or _file_stem(source)
            first_line = group[0][0]
            yield Entry(first_line, id_, name or id_, parse_matrix(source, first_line, group))
            title = ""
    if title:
        raise source.error("the last motif is cut short.", lines[-1][0])
