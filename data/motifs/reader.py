"""This module reads motifs from a file, from JASPAR's collections, or from objects in memory."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..errors import counted, examples
from ..sequences.fasta import BASES
from ..source import Source
from .file_formats import Entry, motif_entries
from .jaspar import COLLECTION, jaspar_motifs
from .motif import CONSENSUS, MAX_WIDTH, Motif, consensus_motif

MOTIFS_WITHOUT_FILE = re.compile(f"{COLLECTION.pattern}|{CONSENSUS.pattern}")


class Motifs(tuple[Motif, ...]):
    """Motifs is a tuple of motifs that also carries the notices from reading them."""

    notices: tuple[str, ...] = ()


def read_motifs(source: Source) -> Motifs:
    """Read motifs from a file, a name such as "jaspar:insects", consensus sequences or a dict."""
    if isinstance(source.value, str) and COLLECTION.fullmatch(source.value):
        return Motifs(jaspar_motifs(source.value))
    return _from_file(source) if source.path else _from_memory(source)


def _from_file(source: Source) -> Motifs:
    """Read a file's motifs, leaving out with a notice those that are empty or repeated."""
    by_id: dict[str, Motif] = {}
    repeats, empty = [], []
    for entry in motif_entries(source):
        if not len(entry.matrix):
            empty.append(entry.id)
            continue
        motif = _checked_motif(source, entry)
        earlier = by_id.setdefault(motif.id, motif)
        if earlier is not motif:
            if not np.array_equal(earlier.counts, motif.counts):
                raise source.error(f"two motifs have the id '{motif.id}'. Rename one.", entry.line)
            repeats.append(motif.id)  # CIS-BP lists a motif under each factor that it stands for
    if not by_id:
        raise source.error(
            "holds no motif in MEME, JASPAR, TRANSFAC, HOMER, CIS-BP or UniPROBE format."
        )
    motifs = Motifs(by_id.values())
    motifs.notices = tuple(
        f"{source.short_name}: left out {counted(len(ids), kind)} ({examples(ids)})."
        for ids, kind in ((repeats, "repeated motif"), (empty, "empty motif"))
        if ids
    )
    return motifs


def _checked_motif(source: Source, entry: Entry) -> Motif:
    """Check an entry's matrix and make a Motif of it.

    Probabilities are scaled to the number of sites, which sets a pseudocount's weight.
    """
    line, id_, name, matrix, sites, log_odds = entry
    if matrix.ndim != 2 or matrix.shape[1] != 4 or not 1 <= len(matrix) <= MAX_WIDTH:
        raise source.error(f"'{id_}' must have 1 to {MAX_WIDTH} positions of 4 values.", line)
    totals = matrix.sum(axis=1, keepdims=True)
    if not (np.isfinite(matrix).all() and (matrix >= 0).all() and (totals > 0).all()):
        raise source.error(f"'{id_}' has a negative or missing value, or an empty position.", line)
    counts = matrix / totals * sites if np.allclose(totals, 1, atol=0.06) else matrix
    return Motif(id_, name, counts, log_odds)


def _from_memory(source: Source) -> Motifs:
    """Make motifs of one consensus sequence, a list of them, or a dict by name."""
    value: Any = source.value
    if not isinstance(value, Mapping | str | list | tuple) or not value:
        raise source.error("expected a path, consensus sequences or a dict of matrices.")
    if isinstance(value, str):
        value = [value]
    if not isinstance(value, Mapping):
        value = {str(consensus): str(consensus) for consensus in value}
    return Motifs(_motif_from_value(source, str(name), matrix) for name, matrix in value.items())


def _motif_from_value(source: Source, name: str, matrix: Any) -> Motif:
    """Make a Motif of a matrix or a consensus sequence."""
    if not isinstance(matrix, str):
        return _checked_motif(source, Entry(None, name, name, _as_array(source, name, matrix)))
    if not CONSENSUS.fullmatch(matrix):
        raise source.error(f"'{matrix}' is no consensus of 5 or more capital IUPAC letters.")
    return Motif(name, name, consensus_motif(matrix).counts, is_consensus=True)


def _as_array(source: Source, name: str, matrix: Any) -> np.ndarray:
    """Convert a matrix to position × ACGT, following its labels if they name the bases."""
    try:
        if hasattr(matrix, "keys") and set(BASES) <= set(matrix.keys()):
            return np.array([matrix[base] for base in BASES], float).T
        if hasattr(matrix, "loc") and set(BASES) <= set(matrix.index):
            return matrix.loc[list(BASES)].to_numpy(float).T
        return np.asarray(matrix, float)
    except (TypeError, ValueError) as error:
        raise source.error(f"'{name}' is no matrix of positions × A, C, G, T.") from error
