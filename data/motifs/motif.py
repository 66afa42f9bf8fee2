"""This module defines motifs, and the names by which rules refer to them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..sequences.fasta import BASES, IUPAC

MAX_WIDTH = 100
DEFAULT_SITES = 20  # MEME's own default, for a matrix that gives only probabilities
# Capitals, and five or more: a shorter word, such as STAT, is more likely a factor's name.
CONSENSUS = re.compile(f"[{''.join(IUPAC)}]{{5,{MAX_WIDTH}}}")


@dataclass(frozen=True, eq=False)
class Motif:
    """A Motif holds the counts of the four bases at each position of a binding site."""

    id: str
    name: str
    counts: np.ndarray  # width × ACGT
    log_odds: np.ndarray | None = None  # the file's own, which MAST scores with
    is_consensus: bool = False  # matched letter for letter, whatever its p

    @property
    def width(self) -> int:
        return len(self.counts)

    @property
    def probabilities(self) -> np.ndarray:
        return self.counts / self.counts.sum(axis=1, keepdims=True)


def consensus_motif(consensus: str) -> Motif:
    """Build a motif from IUPAC letters, sharing each position among the bases that it allows."""
    allowed = np.array([[base in IUPAC[letter] for base in BASES] for letter in consensus])
    counts = DEFAULT_SITES * allowed / allowed.sum(axis=1, keepdims=True)
    return Motif(consensus, consensus, counts, is_consensus=True)


def motif_labels(ids: Sequence[str], names: Sequence[str]) -> list[str]:
    """Label each motif by its name, with its id beside it if another motif goes by that name."""
    uses = Counter(word for pair in zip(ids, names, strict=True) for word in set(pair))
    return [
        name if uses[name] == 1 or name == id_ else f"{name} ({id_})"
        for id_, name in zip(ids, names, strict=True)
    ]
