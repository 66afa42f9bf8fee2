"""This is the one matcher of genes: it finds the genes that the words of an input stand for.

A word is tried by these rules, and the first that finds a gene decides:

1. It is a gene's id.
2. It is a gene's name, or its own name is a gene's id.
3. It is a gene's id if both lose their version, or what a FASTA header adds.
4. A field of it, as in TP53|7157, is an id or a name, or it is a field of an id.
5. It is an id or a name in another letter case, and no other word or gene is spelled so.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute
from scipy import sparse

from ..errors import InputError, counted, examples
from .spellings import bare_ids, field, genes_in_headers

_arrow: Any = pyarrow.compute  # its functions are made at import, where no checker sees them
Names = Mapping[str, str] | None  # the name of each gene, by its id


@dataclass(frozen=True)
class Matches:
    """Matches holds which of an input's words stand for which genes.

    A name that several genes share lists them all, but gives its row of a table to none.
    """

    words: pd.Index
    ids: pd.Index  # each gene once
    codes: np.ndarray  # for each id as it was given, its place in `ids`; -1 if it was missing
    word: np.ndarray  # this and `gene` are the places of each match, with the surest first
    gene: np.ndarray
    n_by_rule: Mapping[str, int]  # of the words that are not a gene's id as they stand
    notice: str = ""  # how many matched, if `match_genes` made this

    @cached_property
    def n_genes(self) -> np.ndarray:
        """Count the genes that each word stands for."""
        return np.bincount(self.word, minlength=len(self.words))

    @property
    def n_matched(self) -> int:
        return int(np.count_nonzero(self.n_genes))

    @property
    def unmatched(self) -> pd.Index:
        return self.words[self.n_genes == 0]

    @property
    def is_listed(self) -> np.ndarray:
        """Tell for each given id whether some word stands for it."""
        is_listed = np.zeros(len(self.ids) + 1, bool)  # the last is for missing ids
        is_listed[self.gene] = True
        return is_listed[self.codes]

    @cached_property
    def rows(self) -> np.ndarray:
        """Give each given id the place of the surest word that stands for it alone, or -1."""
        is_alone = self.n_genes[self.word] == 1
        genes, first = np.unique(self.gene[is_alone], return_index=True)
        rows = np.full(len(self.ids) + 1, -1)
        rows[genes] = self.word[is_alone][first]
        return rows[self.codes]

    def aligned(self, table: pd.DataFrame) -> pd.DataFrame:
        """Turn a table with a row for each word into one with a row for each given id.

        A gene without a row gets missing values.
        """
        return table.reset_index(drop=True).reindex(self.rows).reset_index(drop=True)

    def shared_rows(self) -> tuple[np.ndarray, pd.Index]:
        """Return the places of the words that are some gene's row, in order, and those genes."""
        genes = np.flatnonzero(self.rows >= 0)
        genes = genes[np.argsort(self.rows[genes], kind="stable")]
        return self.rows[genes], self.ids[self.codes[genes]]


def match_genes(
    words: Iterable[Any],
    ids: Iterable[Any],
    names: Names = None,
    *,
    sides: tuple[str, str],
    noun: str = "gene",
) -> Matches:
    """Match an input's words to genes, with a `notice` of how many matched. Raise if none does.

    `ids` may repeat or be missing. `names` may name more genes than these, which keeps a word for
    one of those from being taken for another. `sides` is what messages call the words and the ids.
    """
    matches = find_genes(words, ids, names)
    if len(matches.words) and not matches.n_matched:
        raise InputError(
            f"{sides[0]} and {sides[1]} have no {noun} in common. The first has ids such as"
            f" {examples(matches.words)}; the second has {examples(matches.ids) or 'none'}"
        )
    return replace(matches, notice=_describe(matches, sides, noun))


def match_sets(
    sets: Mapping[str, Iterable[Any]],
    ids: Iterable[Any],
    names: Names = None,
    *,
    sides: tuple[str, str],
) -> tuple[sparse.csr_array, Matches]:
    """Match many sets at once. Return set × gene membership, with the genes of `Matches.ids`."""
    members = [list(genes) for genes in sets.values()]
    word, words = pd.factorize(_as_text(chain.from_iterable(members)), use_na_sentinel=False)
    matches = match_genes(words, ids, names, sides=sides)
    set_of_word = np.repeat(np.arange(len(members)), list(map(len, members)))
    has_word = _incidence(set_of_word, word, (len(members), len(words)))
    stands_for = _incidence(matches.word, matches.gene, (len(words), len(matches.ids)))
    return has_word @ stands_for, matches


def find_genes(words: Iterable[Any], ids: Iterable[Any], names: Names = None) -> Matches:
    """Match as `match_genes` does, for a caller that tries several inputs and judges them."""
    words = _as_text(words)
    codes, ids = pd.factorize(_as_text(ids))
    exact = _places(words, ids)
    is_open = exact < 0
    found = [(np.flatnonzero(~is_open), exact[~is_open])]
    n_by_rule = Counter[str]()
    if is_open.any():
        for rule, word_keys, gene_keys in _looser_keys(words, ids, names or {}):
            word, gene = _equal_pairs(word_keys, is_open, gene_keys)
            if len(word):
                found.append((word, gene))
                n_by_rule[rule] += len(np.unique(word))
                is_open[word] = False
            if not is_open.any():
                break
    word, gene = map(np.concatenate, zip(*found, strict=True))
    return Matches(words, ids, codes, word, gene, n_by_rule)


def names_of(ids: Iterable[Any], names: Names) -> pd.Index:
    """Return the name of each id, whatever its version. It is missing if the gene has none."""
    wanted = _as_text(ids)
    names = names or {}
    named_ids = _as_text(names.keys())
    places = _places(wanted, named_ids)
    if names and (places < 0).any():
        places[places < 0] = _places(bare_ids(wanted[places < 0]), bare_ids(named_ids))
    return _as_text([*names.values(), None])[places]


def _looser_keys(
    words: pd.Index, ids: pd.Index, names: Mapping[str, str]
) -> Iterator[tuple[str, pd.Index, pd.Index]]:
    """Yield each rule after the first, with the keys that it gives the words and the genes."""
    ids = _without_further_records(ids)
    gene_names = names_of(ids, names)
    if names:
        yield "by name", words, gene_names
        yield "by name", names_of(words, names), ids
    bare_words, bare_genes = bare_ids(words), bare_ids(ids)
    by_part = "by a part of the id"
    if bare_words is not words or bare_genes is not ids:
        yield by_part, bare_words, bare_genes
        yield "by name", bare_words, gene_names
    for number in (0, 1):
        if (word_fields := field(words, number)) is not words:
            yield by_part, bare_ids(word_fields), bare_genes
            yield "by name", word_fields, gene_names
        if (gene_fields := field(ids, number)) is not ids:
            yield by_part, bare_words, bare_ids(gene_fields)

    # The fly has both dl and Dl, and either may be missing from one of the inputs.
    folded_words = _folded_if_unambiguous(bare_words, bare_words)
    known = bare_genes.append(_as_text(names.values())) if names else bare_genes
    for gene_keys in (bare_genes, gene_names) if names else (bare_genes,):
        yield "in another letter case", folded_words, _folded_if_unambiguous(gene_keys, known)


def _without_further_records(ids: pd.Index) -> pd.Index:
    """Blank each FASTA header whose gene is an id too, so that the gene stays unambiguous."""
    genes = genes_in_headers(ids)
    if genes is ids:
        return ids
    return ids.where((genes == ids) | (_places(genes, ids) < 0))


def _folded_if_unambiguous(words: pd.Index, known: pd.Index) -> pd.Index:
    """Put the words in upper case, but blank those that `known` has in two letter cases."""
    spellings = known.unique().str.upper()
    ambiguous = spellings[spellings.duplicated()]
    folded = words.str.upper()
    return folded.where(_places(folded, ambiguous) < 0) if len(ambiguous) else folded


def _equal_pairs(
    word_keys: pd.Index, is_open: np.ndarray, gene_keys: pd.Index
) -> tuple[np.ndarray, np.ndarray]:
    """Return the places of each open word and each gene that have the same key."""
    open_keys = word_keys[is_open]
    genes = pd.DataFrame({"key": _places(gene_keys, open_keys), "gene": range(len(gene_keys))})
    words = pd.DataFrame({"key": _places(open_keys, open_keys), "word": np.flatnonzero(is_open)})
    pairs = words.merge(genes.loc[genes["key"] >= 0], on="key")
    return pairs["word"].to_numpy(), pairs["gene"].to_numpy()


def _places(words: pd.Index, others: pd.Index) -> np.ndarray:
    """Find each word's first place among the others, or -1. pandas would loop in Python."""
    word_array, other_array = (pa.array(each, pa.large_string()) for each in (words, others))
    places = _arrow.index_in(word_array, other_array, skip_nulls=True)
    return np.array(places.fill_null(-1), np.int64)


def _as_text(words: Iterable[Any]) -> pd.Index:
    if not isinstance(words, pd.Index | pd.Series | np.ndarray):
        words = list(words)
    return pd.Index(words, dtype="str")


def _incidence(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), shape=shape)


def _describe(matches: Matches, sides: tuple[str, str], noun: str) -> str:
    """Say how many words matched and how, and which are unmatched or in doubt."""
    words = matches.words
    # Notices name a file without its folders. The name of a set is in quotes, and stays whole.
    first, second = (re.sub(r"^(?!').*[/\\]", "", side) for side in sides)
    how = ", ".join(f"{count:,} {rule}" for rule, count in matches.n_by_rule.items())
    notice = f"{first}: matched {matches.n_matched:,} of {counted(len(words), noun)}"
    notice += f" to {second} ({how})." if how else f" to {second}."
    is_repeat = np.zeros(len(words), bool)
    is_repeat[matches.n_genes == 1] = True
    is_repeat[matches.rows[matches.rows >= 0]] = False
    for label, is_such in (
        ("Not matched", matches.n_genes == 0),
        (f"Standing for more than one {noun}, and so no row of a table", matches.n_genes > 1),
        (f"Repeating a {noun} that is matched already", is_repeat),
    ):
        if is_such.any():
            notice += f" {label}: {is_such.sum():,} ({examples(words[is_such])})."
    return notice
