"""This module reads wig, whose positions count from 1."""

import re
from collections.abc import Iterator

import numpy as np

from ..limits import MAX_SIGNAL
from ..source import Source
from .windows import MAX_POSITION

DECLARATION = re.compile(r"^(fixed|variable)Step(?=\s)(.*)$", re.MULTILINE)
Steps = tuple[str, np.ndarray, np.ndarray, np.ndarray]  # chromosome, starts from 0, ends, values


def wig_steps(source: Source, line: int, text: str, state: dict[str, str]) -> Iterator[Steps]:
    """Yield the intervals under each declaration in a block of text that starts at `line`.

    `state` is the declaration in force, which lasts from one block of text to the next.
    """
    # The split gives the rows before the first declaration, then each one's kind, options and rows.
    pieces = DECLARATION.split(text)
    for i in range(0, len(pieces), 3):
        if i > 0:
            kind, options = pieces[i - 2 : i]
            state.clear()
            state.update(re.findall(r'(\w+)="?([^\s"]+)', options), kind=kind)
        section = pieces[i]
        if section.strip():
            yield _read_section(source, line, section, state)
        line += section.count("\n")


def _read_section(source: Source, line: int, text: str, state: dict[str, str]) -> Steps:
    """Read the rows under one declaration, and move the start in `state` past them."""
    is_fixed = state.get("kind") == "fixed"
    default_start = "" if is_fixed else "1"  # only fixedStep must state its start
    stated = (state.get("span", "1"), state.get("step", "1"), state.get("start", default_start))
    if "chrom" not in state or not all(re.fullmatch(r"[1-9][0-9]{0,10}", word) for word in stated):
        cause = "expected a wig declaration such as 'fixedStep chrom=chr1 start=1 step=10'."
        raise source.error(cause, line)
    span, step, first_start = map(int, stated)
    rows = text.split("\n")
    numbers = _parse_rows(rows, is_fixed)
    if numbers is None:
        faulty_lines = (
            number for number, row in enumerate(rows, line) if _parse_rows([row], is_fixed) is None
        )
        cause = "expected one value." if is_fixed else "expected a position from 1 and a value."
        raise source.error(cause, next(faulty_lines, line))
    if is_fixed:
        start = first_start + step * np.arange(len(numbers))
    else:
        start = numbers[:, 0].astype(np.int64)
    if start.max() + span > MAX_POSITION:
        raise source.error("the positions run past the end of any chromosome.", line)
    state["start"] = str(first_start + step * len(numbers))
    return state["chrom"], start - 1, start - 1 + span, np.nan_to_num(numbers[:, -1])


def _parse_rows(rows: list[str], is_fixed: bool) -> np.ndarray | None:
    """Parse rows of a value (fixedStep), or of a position and a value. Return None on a fault."""
    if not any(map(str.strip, rows)):
        return np.empty((0, 2))
    try:
        numbers = np.loadtxt(rows, ndmin=2, comments=None)
    except ValueError:
        return None
    if numbers.shape[1] != (1 if is_fixed else 2) or (np.abs(numbers) > MAX_SIGNAL).any():
        return None
    positions = numbers[:, :-1]
    is_valid = (positions >= 1) & (positions < MAX_POSITION) & (positions == np.floor(positions))
    return numbers if is_valid.all() else None
