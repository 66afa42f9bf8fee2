"""Wig, whose positions count from 1."""

import re
from collections.abc import Iterator

import numpy as np

from ..limits import MAX_SIGNAL
from ..source import Source
from .windows import MAX_POSITION

DECLARATION = re.compile(r"^(fixed|variable)Step(?=\s)(.*)$", re.MULTILINE)
Steps = tuple[str, np.ndarray, np.ndarray, np.ndarray]  # chromosome, starts from 0, ends, values


def wig_steps(source: Source, line: int, text: str, state: dict[str, str]) -> Iterator[Steps]:
    """`state` is the declaration in force, which lasts from one block of text to the next."""
    pieces = DECLARATION.split(text)
    for i in range(0, len(pieces), 3):
        if i:
            state.clear()
            state.update(re.findall(r'(\w+)="?([^\s"]+)', pieces[i - 1]), kind=pieces[i - 2])
        if pieces[i].strip():
            yield _section(source, line, pieces[i], state)
        line += pieces[i].count("\n")


def _section(source: Source, line: int, text: str, state: dict[str, str]) -> Steps:
    is_fixed = state.get("kind") == "fixed"
    stated = (
        state.get("span", "1"),
        state.get("step", "1"),
        state.get("start", "1" * (not is_fixed)),
    )
    if "chrom" not in state or not all(re.fullmatch(r"[1-9][0-9]{0,10}", word) for word in stated):
        cause = "expected a wig declaration such as 'fixedStep chrom=chr1 start=1 step=10'."
        raise source.error(cause, line)
    (span, step, first), rows = map(int, stated), text.split("\n")
    numbers = _numbers(rows, is_fixed)
    if numbers is None:
        lines = (n for n, row in enumerate(rows, line) if _numbers([row], is_fixed) is None)
        cause = "expected one value." if is_fixed else "expected a position from 1 and a value."
        raise source.error(cause, next(lines, line))
    start = first + step * np.arange(len(numbers)) if is_fixed else numbers[:, 0].astype(np.int64)
    if start.max() + span > MAX_POSITION:
        raise source.error("the positions run past the end of any chromosome.", line)
    state["start"] = str(first + step * len(numbers))
    return state["chrom"], start - 1, start - 1 + span, np.nan_to_num(numbers[:, -1])


def _numbers(rows: list[str], is_fixed: bool) -> np.ndarray | None:
    if not any(map(str.strip, rows)):
        return np.empty((0, 2))
    try:
        numbers = np.loadtxt(rows, ndmin=2, comments=None)
    except ValueError:
        return None
    if numbers.shape[1] != (1 if is_fixed else 2) or (np.abs(numbers) > MAX_SIGNAL).any():
        return None
    at = numbers[:, :-1]
    return numbers if ((at >= 1) & (at < MAX_POSITION) & (at == np.floor(at))).all() else None
