"""This module measures what promoters are made of: their length, GC and CpG."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.sequences.fasta import UNKNOWN, Promoters
from ..numerics.kernels import kernel
from ..rules.measures import share
from ..rules.text import as_text, quote
from .carriers import WHOLE
from .study import GeneOrder, Study

_C, _G = 1, 2


class Composition(NamedTuple):
    """These arrays have an entry for each gene of a study."""

    length: np.ndarray  # the bases that can be scanned, which leaves out N
    gc: np.ndarray  # a share of those
    cpg: np.ndarray  # the CG dinucleotides, over the number that the GC leads one to expect


def measure_composition(
    promoters: Promoters | None, study: Study | GeneOrder, length: int = WHOLE
) -> Composition | None:
    """Measure the `length` bases of each promoter that are nearest the SoT, or a peak's centre."""
    if promoters is None:
        return None
    rows, promoters = promoters.genes.get_indexer(study.genes), promoters.cut_to(length)
    known, strong, cpg = _count_bases(promoters.codes, promoters.offsets, rows)
    gc = strong / np.maximum(known, 1)
    return Composition(known, gc, (cpg + 1) / (known * gc**2 / 4 + 1))


def composition_table(composition: Composition | None, study: Study) -> pd.DataFrame:
    """Set the mean GC, length and breadth of each consequent's genes beside those of the others."""
    unknown = np.full(len(study.genes), np.nan)
    length, gc, _cpg = composition or (unknown, unknown, unknown)
    breadth = unknown if study.broad_column is None else study.breadth
    expressed = study.expressed[:, study.mined]
    n_inside = study.n_expressing[study.mined]
    columns = {"consequent": as_text(list(map(quote, study.consequents))), "n_consequent": n_inside}
    for name, values in (("gc", gc), ("length", length), ("breadth", breadth)):
        inside = np.array([values[column].sum() for column in expressed.T], float)
        columns[name] = share(inside, n_inside)
        columns[f"{name}_background"] = share(values.sum() - inside, len(values) - n_inside)
    return pd.DataFrame(columns)


@kernel
def _count_bases(codes: np.ndarray, offsets: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Count the known bases, the C and G, and the CG of these promoters. The row -1 has none."""
    counts = np.zeros((3, len(rows)), np.int64)
    for gene, row in enumerate(rows):
        if row < 0:
            continue
        bases = codes[offsets[row] : offsets[row + 1]]  # with the unknown base that closes them
        known = strong = cpg = 0
        for i in range(len(bases) - 1):
            known += bases[i] != UNKNOWN
            strong += (bases[i] == _C) | (bases[i] == _G)
            cpg += (bases[i] == _C) & (bases[i + 1] == _G)
        counts[0, gene], counts[1, gene], counts[2, gene] = known, strong, cpg
    return counts
