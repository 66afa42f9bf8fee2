"""Rule text is parsed and written here.

A rule is names with optional [brackets], joined by & or >, and then -> and a name.
"""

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
_BYTES_PER_COPY = 32
EVERY = "*"  # as a consequent: every consequent in turn


class Word(NamedTuple):
    """A Word is a name or a sign in a rule, with the text in the brackets that follow it."""

    text: str
    bracket: str | None
    is_quoted: bool = False


def quote(name: str) -> str:
    """Return a name as it is written in a rule: in quotes if it holds a sign of the syntax."""
    if re.fullmatch(_BARE, name) and name == name.strip() and name != EVERY:
        return name
    return '"' + name.replace('"', '""') + '"'


def as_text(words: Sequence[str]) -> Any:
    """Return a string array that is indexed and joined without a Python object for each word."""
    return pd.array(words, dtype=_TEXT)


def concatenated(left: Any, link: str, right: Any) -> Any:
    """Join two string arrays row by row, with `link` between them."""
    parts = [pa.array(left), pa.array(right), pa.scalar(link, pa.large_string())]
    return as_text(pyarrow.compute.call_function("binary_join_element_wise", parts))


def joined(words: Sequence[str], lists: np.ndarray, *links: str, which: ArrayLike = 0) -> Any:
    """Join the words of each row of `lists` into one string, with a link between them.

    A row holds indices into `words`, padded with -1. `which` picks each row's link, if there are
    several.
    """
    pieces = [(word + link).encode() for link in links for word in words]
    offsets, text = _join_pieces(
        np.frombuffer(b"".join(pieces) + bytes(_BYTES_PER_COPY), np.uint8),
        np.cumsum([0, *map(len, pieces)]),
        np.array([len(link.encode()) for link in links]),
        np.ascontiguousarray(lists, np.int16 if len(words) < 1 << 15 else np.int32),
        np.zeros(len(lists), np.uint8) + np.asarray(which, np.uint8),
    )
    buffers = pa.py_buffer(offsets), pa.py_buffer(text)
    return as_text(pa.LargeStringArray.from_buffers(len(lists), *buffers))


@kernel
def _join_pieces(
    letters: np.ndarray,
    piece_starts: np.ndarray,
    link_sizes: np.ndarray,
    lists: np.ndarray,
    which: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the offsets and the bytes of an Arrow string array, with a string for each row.

    A piece of `letters` is a word with its link. A row's last link is overwritten by the next row.
    """
    n_words = (len(piece_starts) - 1) // len(link_sizes)
    offsets = np.zeros(len(lists) + 1, np.int64)
    for row in range(len(lists)):
        size = -link_sizes[which[row]]
        for place in range(lists.shape[1]):
            piece = uint64(which[row] * n_words + max(lists[row, place], 0))
            piece_size = piece_starts[piece + uint64(1)] - piece_starts[piece]
            size += (lists[row, place] >= 0) * piece_size
        offsets[row + 1] = offsets[row] + max(size, 0)
    text = np.empty(offsets[-1] + len(letters), np.uint8)
    for row in range(len(lists)):
        at = offsets[row]
        for place in range(lists.shape[1]):
            if lists[row, place] >= 0:
                piece = uint64(which[row] * n_words + lists[row, place])
                start = piece_starts[piece]
                size = piece_starts[piece + uint64(1)] - start
                for done in range(0, size, _BYTES_PER_COPY):
                    store(text, at + done, load(letters, start + done, _BYTES_PER_COPY))
                at += size
    return offsets, text


def split_rule(text: str, example: str) -> tuple[list[Word], list[Word], Word]:
    """Split a rule into the antecedent's names, the signs between them, and the consequent."""

    def syntax_error(expected: str, position: int) -> InputError:
        rest = text[position:].strip()
        place = f"at '{rest[:20]}'" if rest else "at the end"
        return InputError(f"Expected {expected} {place}. A rule reads like: {example}")

    names, links = [], []
    position = 0
    while True:
        term = _TERM.match(text, position)
        if term is None or (term["quoted"] is None and not term["bare"].strip()):
            raise syntax_error("a name", position)
        is_quoted = term["quoted"] is not None
        name = term["quoted"].replace('""', '"') if is_quoted else term["bare"].strip()
        word = Word(name, term["bracket"], is_quoted)
        position = term.end()
        if links and links[-1].text not in "&>":  # the arrow, so this is the consequent
            if position < len(text):
                raise syntax_error("nothing after the consequent, but there is more", position)
            return names, links[:-1], word
        link = _LINK.match(text, position)
        if link is None or (link["sign"] not in "&>" and link["bracket"] is not None):
            raise syntax_error("'&', '>' or '->'", position)
        names.append(word)
        links.append(Word(link["sign"], link["bracket"]))
        position = link.end()
