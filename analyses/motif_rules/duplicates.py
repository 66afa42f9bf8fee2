"""This module finds families of near-identical promoters, which a test should count once.

Two promoters are near-identical if they share a fifth of the shorter one's 24-mers on the same
strand. Divergent genes share a promoter on opposite strands, and so stay apart. Peaks have no
strand, so there either one counts.
"""

import numpy as np
import pandas as pd
from numpy import uint64

from ...data.sequences.fasta import UNKNOWN, Promoters
from ..numerics.kernels import kernel

WORD = 24
SHARED = 0.2
_MOST_WORDS = 4_000_000  # in larger studies the share is estimated from a sample of the words
_PARTNERS = 8  # a word that very many promoters have links each to only this many of them
_GENE_BITS = 24


def promoter_families(promoters: Promoters | None) -> np.ndarray | None:
    """Return a family's number for each promoter. Most families have only one member."""
    if promoters is None:
        return None
    one_in = max(-(-len(promoters.codes) // _MOST_WORDS), 4)
    words = np.sort(_sampled_words(promoters.codes, promoters.offsets, one_in, promoters.are_peaks))
    words = words[np.diff(words, prepend=-1) != 0]
    n_words = np.bincount(words & (1 << _GENE_BITS) - 1, minlength=len(promoters.genes))
    pairs, n_shared = np.unique(_sharing_pairs(words), return_counts=True)
    one, other = np.divmod(pairs, 1 << _GENE_BITS)
    is_alike = n_shared >= np.maximum(SHARED * np.minimum(n_words[one], n_words[other]), 2)
    return _components(len(n_words), one[is_alike], other[is_alike])


def representatives(families: np.ndarray, genes: pd.Index) -> np.ndarray:
    """Mark one gene of each family. A gene whose family is -1 has no promoter, and stands alone.

    The choice goes by a hash of the names, since the order of a file often follows the groups.
    """
    order = np.argsort(pd.util.hash_array(genes.to_numpy(object)), kind="stable")
    is_chosen = families < 0
    is_chosen[order[np.unique(families[order], return_index=True)[1]]] = True
    return is_chosen


@kernel
def _sampled_words(
    codes: np.ndarray, offsets: np.ndarray, one_in: int, either_strand: bool
) -> np.ndarray:
    """Return the words with the lowest hashes, each as its hash and then the bits of its gene."""
    limit = ~uint64(0) // uint64(one_in)
    sampled = [np.int64(0)][:0]
    for gene in range(len(offsets) - 1):
        word, reverse, n_known = uint64(0), uint64(0), 0
        for base in codes[offsets[gene] : offsets[gene + 1]]:
            n_known = 0 if base == UNKNOWN else n_known + 1
            word = (word << uint64(2) | uint64(base & 3)) & uint64((1 << 2 * WORD) - 1)
            reverse = reverse >> uint64(2) | uint64(3 - (base & 3)) << uint64(2 * WORD - 2)
            chosen = min(word, reverse) if either_strand else word
            hashed = (chosen + uint64(1)) * uint64(0x9E3779B97F4A7C15)
            if hashed <= limit and n_known >= WORD:
                # Times `one_in`, the hash fills all its bits again, so that few words collide.
                name = hashed * uint64(one_in) >> uint64(_GENE_BITS + 1)
                sampled.append(np.int64(name) << _GENE_BITS | gene)
    return np.array(sampled)


@kernel
def _sharing_pairs(words: np.ndarray) -> np.ndarray:
    """Return the two genes, packed in one number, for each time that two share a sorted word."""
    gene_mask = (1 << _GENE_BITS) - 1
    pairs = [np.int64(0)][:0]
    first = 0
    for row in range(len(words)):
        if words[row] >> _GENE_BITS != words[first] >> _GENE_BITS:
            first = row
        for earlier in range(max(first, row - _PARTNERS), row):
            pairs.append((words[earlier] & gene_mask) << _GENE_BITS | words[row] & gene_mask)
    return np.array(pairs)


def _components(n_genes: int, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Give each gene the lowest number among the genes that links lead to."""
    family = np.arange(n_genes)
    while (family[one] != family[other]).any():
        np.minimum.at(family, one, family[other])
        np.minimum.at(family, other, family[one])
        family = family[family]
    return family
