"""This module decides which genes a test compares with each other.

A motif is commoner in long promoters and in those of a GC like its own, and some motifs go with
broad expression. So for each cell type, genes are sorted into strata in which these say nothing
about expression there, and the tests compare genes only within a stratum.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ...data.errors import counted, examples
from ...data.sequences.fasta import Promoters
from ..core.work import child_generator, parallel_map
from ..numerics.propensity import information_kept, model_terms, propensity_strata
from ..numerics.stratified import cells_of
from .carriers import WHOLE
from .composition import Composition, measure_composition
from .duplicates import representatives
from .study import Study

CONFOUNDERS = ("gc", "length", "breadth", "duplicates")
LEFT_OUT = 0  # the cell of a gene that is not counted: its stratum has no label, and so no weight
_LENGTH_STEP = 0.01  # lengths within about 1% of each other count as equal
_LEAST_OVERLAP = 0.25  # the share of information that strata of length must keep
_BASES_IN_A_SITE = 12
_HARDLY_TESTABLE = 0.05
_MOST_STRATA = 127  # so that a cell fits in a byte
_GENES_PER_STRATUM = 150  # strata are split by GC only while they stay this large on average


@dataclass(frozen=True)
class Adjustment:
    """An Adjustment holds the strata of every cell type of a study."""

    cells: np.ndarray  # cell type × gene: twice the stratum, plus 1 if the gene is expressed
    lengths: np.ndarray  # for each cell type, the length that its tests cut the sequences to
    gene_lengths: np.ndarray  # all 1 if the sequences are not known
    held_equal: tuple[str, ...]  # those of `CONFOUNDERS` that apply to this study
    notices: tuple[str, ...] = ()

    def crowding(self, column: int) -> np.ndarray:
        """Return how many times shorter each gene's tested sequence is than the longest."""
        lengths = np.clip(self.gene_lengths, 1, self.lengths[column])
        return lengths.max() / lengths


def wanted_confounders(adjust_for: Sequence[str], test: str) -> frozenset[str]:
    """Return what is to be held equal. The chi-square test has only the plain table."""
    return frozenset(adjust_for if test == "fisher" else ())


def build_adjustment(
    study: Study,
    promoters: Promoters | None,
    composition: Composition | None,
    families: np.ndarray | None,
    wanted: frozenset[str],
) -> Adjustment:
    """Sort the genes into strata for each cell type, by those confounders that are known."""
    held_equal = _applicable(wanted, study, composition)
    is_counted, notices = np.ones(len(study.genes), dtype=bool), []
    if "duplicates" in held_equal and promoters is not None and families is not None:
        rows = promoters.genes.get_indexer(study.genes)
        is_counted = representatives(np.where(rows >= 0, families[rows], -1), study.genes)
    stratifier = _Stratifier(study, promoters, composition, held_equal, is_counted)
    columns = range(len(study.cell_types))
    stratify = partial(stratifier.stratify, stratifier.terms(composition, held_equal))
    strata, lengths, kept = zip(*parallel_map(stratify, columns), strict=True)
    cells = np.full((len(columns), len(study.genes)), LEFT_OUT, np.uint8)
    cells[:, is_counted] = cells_of(np.array(strata) + 1, study.expressed[is_counted].T)

    if promoters is None and wanted - {"breadth"}:
        notices.append(
            "The tests cannot hold GC, length and duplicates equal without the sequences. Set"
            " 'promoters' beside 'sites'."
        )
    if not is_counted.all():
        copies = study.genes[~is_counted]
        notices.append(
            f"The tests count near-identical {study.words.sequence}s once, which passes over"
            f" {counted(len(copies), study.words.row)} ({examples(copies)}). Counts and lists keep"
            " them."
        )
    notices += _overlap_notices(study, lengths, kept)
    gene_lengths = np.ones(len(study.genes), int) if composition is None else composition.length
    return Adjustment(cells, np.array(lengths), gene_lengths, held_equal, tuple(notices))


def _applicable(
    wanted: frozenset[str], study: Study, composition: Composition | None
) -> tuple[str, ...]:
    """Return those of the wanted confounders that are known, and that can confound this study."""
    known = set()
    if composition is not None:
        known = {"length", "duplicates"}
        # Where one site could make all the difference in GC, holding GC equal would hide that site.
        if np.ptp(composition.gc) * np.median(composition.length) > _BASES_IN_A_SITE:
            known.add("gc")
    if study.broad_column is not None:
        known.add("breadth")
    return tuple(name for name in CONFOUNDERS if name in wanted & known)


@dataclass(frozen=True)
class _Stratifier:
    """A _Stratifier holds what is needed to make the strata of any one cell type."""

    study: Study
    promoters: Promoters | None
    composition: Composition | None
    held_equal: tuple[str, ...]
    is_counted: np.ndarray

    @cached_property
    def gc_ranks(self) -> np.ndarray:
        """Return the share of the counted genes that have a lower GC than each."""
        gc = self.composition.gc[self.is_counted]  # type: ignore[union-attr]
        return np.sort(gc).searchsorted(gc) / len(gc)

    def terms(self, composition: Composition | None, confounders: Sequence[str]) -> np.ndarray:
        """Return the terms of the regression on these confounders, for the counted genes."""
        covariates = []
        if composition is not None and "gc" in confounders:
            covariates += [composition.gc, np.log(composition.cpg)]
        if composition is not None and "length" in confounders:
            covariates.append(np.round(np.log1p(composition.length) / _LENGTH_STEP))
        if "breadth" in confounders:
            breadth = self.study.breadth
            covariates.append(np.log((breadth + 0.1) / (breadth.max() - breadth + 0.1)))
        counted_only = [values[self.is_counted] for values in covariates]
        return model_terms(counted_only, int(self.is_counted.sum()))

    def stratify(self, usual_terms: np.ndarray, column: int) -> tuple[np.ndarray, int, float]:
        """Return the counted genes' strata, the length to test, and the information kept."""
        labels = self.study.expressed[self.is_counted, column]
        confounders, terms = self.held_equal, usual_terms
        if column == self.study.broad_column:
            confounders = [name for name in confounders if name != "breadth"]
            terms = self.terms(self.composition, confounders)
        strata, length = propensity_strata(terms, labels), WHOLE
        if information_kept(strata, labels) < _LEAST_OVERLAP:
            length = self._comparable_length(labels)
        if length != WHOLE:
            cut = measure_composition(self.promoters, self.study, length)
            strata = propensity_strata(self.terms(cut, confounders), labels)
        if self.composition is not None and "gc" in confounders:
            strata = _split_by_gc(strata, self.gc_ranks)
        return strata, length, information_kept(strata, labels)

    def _comparable_length(self, labels: np.ndarray) -> int:
        """Return the length to cut to, if length alone tells the two sides apart.

        Strata could then compare nothing, as when two sets of peaks have different fixed widths.
        """
        if self.composition is None or "length" not in self.held_equal:
            return WHOLE
        by_length = propensity_strata(self.terms(self.composition, ["length"]), labels)
        if information_kept(by_length, labels) >= _LEAST_OVERLAP:
            return WHOLE
        lengths = self.composition.length[self.is_counted]
        return int(min(np.median(lengths[labels]), np.median(lengths[~labels])))


def _split_by_gc(strata: np.ndarray, gc_ranks: np.ndarray) -> np.ndarray:
    """Split the strata into classes of GC, as finely as their sizes allow.

    Even a cell type that leans to no GC does so among the carriers of its motif, since a site is
    likelier to be real where chance gives fewer. Any motif of that GC would seem to add to it.
    """
    most = min(len(strata) // _GENES_PER_STRATUM, _MOST_STRATA)
    # The bias falls with the square of the classes, and its standard error with the root of n.
    for n_classes in range(round(len(strata) ** 0.25 / 3), 1, -1):
        finer = strata.astype(int) * n_classes + (gc_ranks * n_classes).astype(int)
        is_used = np.bincount(finer) > 0
        if is_used.sum() <= most:
            return (np.cumsum(is_used) - 1).astype(np.uint8)[finer]
    return strata


def _overlap_notices(study: Study, lengths: Sequence[int], kept: Sequence[float]) -> list[str]:
    """Name the mined cell types whose genes are too unlike the others to compare as they are."""
    notices = []
    for length in sorted({lengths[column] for column in study.mined} - {WHOLE}):
        names = [study.cell_types[column] for column in study.mined if lengths[column] == length]
        notices.append(
            f"The sequences of {examples(names)} differ in length from nearly all others, so their"
            f" tests look only at the {length:,} bases nearest the {study.words.origin}."
        )
    apart = [study.cell_types[column] for column in study.mined if kept[column] < _HARDLY_TESTABLE]
    if apart:
        notices.append(
            f"Hardly any other {study.words.row} is like those of {examples(apart)} in what"
            " adjust_for holds equal, so their tests have little to compare."
        )
    return notices


def shuffle_within_strata(
    study: Study, adjustment: Adjustment, is_on: bool, seed: int
) -> tuple[Study, Adjustment]:
    """Shuffle expression within each stratum, which keeps the confounders' part in it."""
    if not is_on:
        return study, adjustment
    drawn = child_generator(seed, "shuffle").permutation(len(study.genes))
    expressed, cells = study.expressed.copy(), adjustment.cells.copy()
    for column, strata in enumerate(adjustment.cells // 2):
        takers = np.argsort(strata, kind="stable")
        givers = drawn[np.argsort(strata[drawn], kind="stable")]
        expressed[takers, column] = study.expressed[givers, column]
        cells[column, takers] = adjustment.cells[column, givers]
    return replace(study, expressed=expressed), replace(adjustment, cells=cells)
