"""This module holds the motifs of a study, under the names that rules use."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ...data.errors import InputError, counted, examples, unknown_name
from ...data.motifs.motif import CONSENSUS, Motif, consensus_motif, motif_labels
from ...data.motifs.reader import read_motifs
from ...data.motifs.sites import GivenSites
from ...data.source import Source
from ..rules.text import quote
from .similarity import LOOK_ALIKE, redundant, similarities, stacked_columns


@dataclass(frozen=True)
class Library:
    """A Library holds the motifs of a study. A motif's row is its place in these lists."""

    ids: list[str]
    names: list[str]
    matrices: dict[str, Motif]  # by id; given sites may come without any
    dropped: np.ndarray  # left out of mining as look-alikes; a typed rule may still use them
    notices: tuple[str, ...] = ()

    @cached_property
    def labels(self) -> list[str]:
        return motif_labels(self.ids, self.names)

    @cached_property
    def quoted_labels(self) -> list[str]:
        return list(map(quote, self.labels))

    @cached_property
    def rows(self) -> dict[str, int]:
        """Return the row of each motif, both by its label and by its id."""
        return {word: row for words in (self.ids, self.labels) for row, word in enumerate(words)}

    def label(self, word: str) -> str:
        """Return the label of the motif that a user typed: an id, a unique name or a consensus."""
        if word in self.rows:
            return self.labels[self.rows[word]]
        if ids := [id_ for id_, name in zip(self.ids, self.names, strict=True) if name == word]:
            raise InputError(f"Several motifs are called '{word}'. Use an id: {examples(ids, 8)}")
        if CONSENSUS.fullmatch(word):
            return word
        if CONSENSUS.fullmatch(word.upper()) and set(word) <= set("acgtswn"):
            raise InputError(f"There is no motif '{word}'. Write a consensus in capitals.")
        raise unknown_name("motif", word, [*self.rows, *self.names])

    def name(self, label: str) -> str:
        return self.names[self.rows[label]] if label in self.rows else label

    def motif(self, label: str) -> Motif | None:
        if label in self.rows:
            return self.matrices.get(self.ids[self.rows[label]])
        return consensus_motif(label)


def build_library(
    source: Source | None, given: GivenSites | None, max_similarity: float
) -> Library:
    """Read the motifs. With given sites, these decide which motifs there are."""
    if source is None and given is None:
        raise InputError("Set 'motifs': a file, or a group of JASPAR such as jaspar:vertebrates.")
    read = read_motifs(source) if source else None
    motifs = {motif.id: motif for motif in read or ()}
    if given is None:
        ids, names = list(motifs), [motif.name for motif in motifs.values()]
    else:
        # regulens' own table names a motif by its label, and FIMO's by its id.
        labels = motif_labels(list(motifs), [motif.name for motif in motifs.values()])
        motifs = dict(zip(labels, motifs.values(), strict=True)) | motifs
        ids, names = given.motif_ids, given.motif_names
        motifs = {id_: motif for id_, motif in motifs.items() if id_ in set(ids)}
    alike = redundant(list(motifs.values()), max_similarity) if motifs else []
    dropped = pd.Index(ids).isin([id_ for id_, drop in zip(motifs, alike, strict=True) if drop])
    notices = [*read.notices] if read else []
    if dropped.any():
        labels = np.array(motif_labels(ids, names))[dropped]
        notices.append(
            f"Not mined: {counted(len(labels), 'motif')} with a similarity above"
            f" {max_similarity:g} to an earlier one ({examples(labels)})."
        )
    return Library(ids, names, motifs, dropped, tuple(notices))


def look_alikes(library: Library, label: str) -> pd.DataFrame:
    """List the motifs that resemble this one on either strand, the most alike first."""
    motif = library.motif(label)
    others = {library.label(id_): each for id_, each in library.matrices.items()}
    others.pop(label, None)
    scores = similarities(stacked_columns([motif, *others.values()]), 0, True)[1:] if motif else []
    table = pd.DataFrame(zip(others, scores, strict=False), columns=["motif", "similarity"])
    table = table.loc[table["similarity"] > LOOK_ALIKE]
    return table.sort_values("similarity", ascending=False, kind="stable", ignore_index=True)
