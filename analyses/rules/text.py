"""The syntax of rule text: names with optional [brackets], joined by & or >, then -> and a name."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute
from numpy import uint64
from numpy.typing import ArrayLike

from ...data.errors import InputError
from ..numerics.kernels import kernel
from ..numerics.vectors import load, store

_ARROW = r"->|=>|→"
_BRACKET = r"(?:\[(?P<bracket>[^][]*)\])?"
_BARE = rf'(?:(?!{_ARROW})[^][&>"\n])+'
_TERM = re.compile(rf'\s*(?:"(?P<quoted>(?:[^"]|"")*)"|(?P<bare>{_BARE}))\s*{_BRACKET}\s*')
_LINK = re.compile(rf"(?P<sign>{_ARROW}|[&>])\s*{_BRACKET}")
_TEXT = pd.StringDtype(na_value=np.nan)
_STEP = 32  # bytes that are copied at once
EVERY = "*"  # as a consequent: each one in turn


class Word(NamedTuple):
    text: str
    bracket: str | None
    is_quoted: bool = False


def quote(name: str) -> str:
    """The name as a rule spells it: in quotes if it holds a sign of the syntax."""
    if re.fullmatch(_BARE, name) and name == name.strip() and name != EVERY:
        return name
    return '"' + name.replace('"', '""') + '"'


def as_text(words: Sequence[str]) -> Any:
    """An array that is indexed and joined without making a Python object for each."""
    return pd.array(words, dtype=_TEXT)


def concatenated(left: Any, link: str, right: Any) -> Any:
    parts = [pa.array(left), pa.array(right), pa.scalar(link, pa.large_string())]
    return as_text(pyarrow.compute.call_function("binary_join_element_wise", parts))


def joined(words: Sequence[str], lists: np.ndarray, *links: str, which: ArrayLike = 0) -> Any:
    """Each row of indices into `words`, padded with -1, as text with a link between them.

    `which` picks each row's link, if there are several.
    """
    pieces = [(word + link).encode() for link in links for word in words]
    offsets, text = _spelled(
        np.frombuffer(b"".join(pieces) + bytes(_STEP), np.uint8),
        np.cumsum([0, *map(len, pieces)]),
        np.array([len(link.encode()) for link in links]),
        np.ascontiguousarray(lists, np.int16 if len(words) < 1 << 15 else np.int32),
        np.zeros(len(lists), np.uint8) + np.asarray(which, np.uint8),
    )
    buffers = pa.py_buffer(offsets), pa.py_buffer(text)
    return as_text(pa.LargeStringArray.from_buffers(len(lists), *buffers))


@kernel
def _spelled(
    letters: np.ndarray,
    first: np.ndarray,
    link_sizes: np.ndarray,
    lists: np.ndarray,
    which: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Arrow's two buffers. A piece is a word with its link; the next row covers the last link."""
    n_words, offsets = (len(first) - 1) // len(link_sizes), np.zeros(len(lists) + 1, np.int64)
    for row in range(len(lists)):
        size = -link_sizes[which[row]]
        for place in range(lists.shape[1]):
            piece = uint64(which[row] * n_words + max(lists[row, place], 0))
            size += (lists[row, place] >= 0) * (first[piece + uint64(1)] - first[piece])
        offsets[row + 1] = offsets[row] + max(size, 0)
    text = np.empty(offsets[-1] + len(letters), np.uint8)
    for row in range(len(lists)):
        at = offsets[row]
        for place in range(lists.shape[1]):
            if lists[row, place] >= 0:
                piece = uint64(which[row] * n_words + lists[row, place])
                start, size = first[piece], first[piece + uint64(1)] - first[piece]
                for done in range(0, size, _STEP):
                    store(text, at + done, load(letters, start + done, _STEP))
                at += size
    return offsets, text


def split_rule(text: str, example: str) -> tuple[list[Word], list[Word], Word]:
    """The antecedent's names, the signs between them, and the consequent."""

    def fault(expected: str, position: int) -> InputError:
        rest = text[position:].strip()
        place = f"at '{rest[:20]}'" if rest else "at the end"
        return InputError(f"Expected {expected} {place}. A rule reads like: {example}")

    names, links, position = [], [], 0
    while True:
        term = _TERM.match(text, position)
        if term is None or (term["quoted"] is None and not term["bare"].strip()):
            raise fault("a name", position)
        is_quoted = term["quoted"] is not None
        name = term["quoted"].replace('""', '"') if is_quoted else term["bare"].strip()
        word, position = Word(name, term["bracket"], is_quoted), term.end()
        if links and links[-1].text not in "&>":
            if position < len(text):
                raise fault("nothing after the consequent, but there is more", position)
            return names, links[:-1], word
        link = _LINK.match(text, position)
        if link is None or (link["sign"] not in "&>" and link["bracket"] is not None):
            raise fault("'&', '>' or '->'", position)
        names.append(word)
        links.append(Word(link["sign"], link["bracket"]))
        position = link.end()
