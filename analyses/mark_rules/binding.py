"""This module tests whether a factor binds a combination's genes more than the genome's."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr

from ...data.errors import InputError, counted, examples
from ...data.genes.matching import Names, match_genes
from ...data.tables.matrices import Matrix
from ..numerics.bitsets import members_of
from ..numerics.kernels import kernel
from ..numerics.stats import SMALLEST_P, p_values
from ..numerics.sums import add_rows
from .coherence import Profiles
from .combinations import Combinations, column_blocks
from .itemsets import intersect
from .summing import sums

# The kinds of combination. The first three are coherent too.
N1 = "N1"  # no factor is bound
N2 = "N2"  # only modifiers are bound
BOUND = "bound"  # another factor is bound
INCOHERENT = "incoherent"
COHERENT = "coherent"  # there is no binding table to tell more
KINDS = (N1, N2, BOUND, INCOHERENT, COHERENT)


@dataclass(frozen=True)
class Binding:
    """Holds how strongly each factor binds each gene, in the order of the expression profiles."""

    factors: np.ndarray
    is_modifier: np.ndarray
    # Gene × factor: 0/1 calls, or else standard scores. A gap is 0, and so adds nothing.
    values: np.ndarray
    is_calls: bool
    notices: tuple[str, ...]


def prepare_binding(
    table: Matrix | None,
    marks: Matrix,
    profiles: Profiles,
    kind: str,
    modifiers: list[str],
    names: Names = None,
) -> Binding | None:
    """Align the binding table with the profiles' genes, scale it, and find its modifiers."""
    if table is None:
        return None
    genes = marks.values.index
    matches = match_genes(table.values.index, genes, names, sides=(table.name, marks.name))
    with_profile = genes.get_indexer(profiles.genes)
    frame = matches.aligned(table.values).iloc[with_profile]
    kind = _checked_kind(table, kind)
    if kind == "p_values":
        # A p of 0 is one that was rounded away: it counts as the smallest that was not.
        frame = -np.log10(frame.clip(lower=frame.where(frame > 0).min(axis=None)))
    if kind != "calls":
        frame = (frame - frame.mean()) / frame.std().where(lambda spread: spread > 0)
    notices = [*table.notices, matches.notice]
    if lacking := int((matches.rows[with_profile] < 0).sum()):
        notices.append(f"{counted(lacking, 'gene')} with no row in the binding table add nothing.")
    is_modifier, unmatched = _match_modifiers(frame.columns, modifiers)
    if unmatched:
        notices.append(
            f"No column of the binding table matches {counted(len(unmatched), 'modifier')}:"
            f" {examples(unmatched, 40)}."
        )
    values = np.ascontiguousarray(frame.fillna(0).to_numpy(np.float32))
    return Binding(frame.columns.to_numpy(), is_modifier, values, kind == "calls", tuple(notices))


def _match_modifiers(factors: pd.Index, modifiers: list[str]) -> tuple[np.ndarray, list[str]]:
    """Return whether each factor is a modifier, and the modifiers that match no factor."""
    # A column may be called "GRF10 (Pho2)".
    aliases = [{name, *re.split(r"[\s()]+", name)} for name in factors.str.casefold()]
    all_aliases = set().union(*aliases)
    wanted = {name.casefold() for name in modifiers}
    is_modifier = np.array([bool(names & wanted) for names in aliases])
    return is_modifier, [name for name in modifiers if name.casefold() not in all_aliases]


def _checked_kind(table: Matrix, kind: str) -> str:
    """Return "calls", "ratios" or "p_values", and refuse a `kind` that the values contradict."""
    values = table.values.to_numpy()
    values = values[~np.isnan(values)]
    is_binary = bool(((values == 0) | (values == 1)).all())
    is_share = bool(((values >= 0) & (values <= 1)).all())
    if kind == "auto" and is_share and not is_binary:
        raise InputError(
            f"{table.name}: values from 0 to 1 could be p-values or strengths. Set binding_values"
            ' to "p_values" or "ratios".'
        )
    if (kind == "calls" and not is_binary) or (kind == "p_values" and (is_binary or not is_share)):
        span = "only 0 and 1" if is_binary else f"{values.min():g} to {values.max():g}"
        raise InputError(f'{table.name}: binding_values is "{kind}", but the values are {span}.')
    if is_binary:
        return "calls"
    return "ratios" if kind == "auto" else kind


@dataclass(frozen=True)
class Strongest:
    """Holds each combination's smallest p among the modifiers, and among the other factors."""

    p_modifier: np.ndarray
    p_other: np.ndarray
    factor: np.ndarray  # the column of the smaller


def strongest_factors(combinations: Combinations, binding: Binding | None) -> Strongest | None:
    """Test every factor at every combination, and keep the strongest."""
    if binding is None:
        return None
    plan = combinations.plan
    n_genes = combinations.n_genes
    evidence = np.empty((len(n_genes), len(binding.factors)), np.float32)
    for columns in column_blocks(plan, len(binding.factors)):
        values = binding.values[:, columns]
        evidence[:, columns] = _evidence(
            binding, columns, n_genes, sums(plan, values), sums(plan, values**2)
        )
    return _strongest(binding, n_genes, evidence)


def strongest_after_shuffle(
    combinations: Combinations, binding: Binding, rows: np.ndarray, shuffle: np.ndarray
) -> Strongest:
    """Find the strongest factors of the combinations in `rows`, with the genes permuted.

    Few combinations are still coherent after a shuffle, so each is summed on its own.
    """
    evidence = _evidence_of(combinations.states.bits, combinations.items[rows], binding, shuffle)
    return _strongest(binding, combinations.n_genes[rows], evidence)


def kinds(
    is_coherent: np.ndarray, strongest: Strongest | None, n_tests: int, alpha: float
) -> np.ndarray:
    """Return each combination's kind, as an index into `KINDS`.

    `strongest` is for the same combinations, and `n_tests` is Bonferroni's factor.
    """
    if strongest is None:
        return np.where(is_coherent, KINDS.index(COHERENT), KINDS.index(INCOHERENT))
    cases = {  # the first that applies decides
        INCOHERENT: ~is_coherent,
        BOUND: strongest.p_other * n_tests <= alpha,
        N2: strongest.p_modifier * n_tests <= alpha,
    }
    return np.select(list(cases.values()), [KINDS.index(kind) for kind in cases], KINDS.index(N1))


def binding_profile(
    combinations: Combinations, binding: Binding, items: tuple[int, ...], n_genes: int
) -> pd.DataFrame:
    """Return each factor's p of binding at one combination, which has `n_genes` genes."""
    unshuffled = np.arange(len(binding.values))
    evidence = _evidence_of(
        combinations.states.bits, np.array([items], np.int16), binding, unshuffled
    )
    p_value = _p_values(binding, np.array(n_genes), evidence[0])
    return pd.DataFrame(
        {"factor": binding.factors, "is_modifier": binding.is_modifier, "p_value": p_value}
    )


def _evidence_of(
    bits: np.ndarray, items: np.ndarray, binding: Binding, shuffle: np.ndarray
) -> np.ndarray:
    """Return every factor's evidence at the combinations in `items`, summing each on its own."""
    n_genes, total, squares = _direct_sums(bits, items, binding.values, shuffle)
    return _evidence(binding, slice(None), n_genes, total, squares)


def _evidence(
    binding: Binding, columns: slice, n_genes: np.ndarray, total: np.ndarray, squares: np.ndarray
) -> np.ndarray:
    """Return the evidence of binding, as combination × factor, from sums over the genes.

    It is t against the genome's mean, or for calls the hypergeometric −ln p.
    """
    size = n_genes[:, None].astype(np.float32)
    if not binding.is_calls:
        return total * np.sqrt((size - 1) / np.maximum(size * squares - total**2, 1e-6))
    n_bound = binding.values[:, columns].sum(axis=0)
    return -np.log(p_values(len(binding.values), n_genes[:, None], n_bound, total))


def _p_values(binding: Binding, n_genes: np.ndarray, evidence: np.ndarray) -> np.ndarray:
    evidence = evidence.astype(float)
    p = np.exp(-evidence) if binding.is_calls else stdtr(np.maximum(n_genes - 1, 1), -evidence)
    return np.clip(p, SMALLEST_P, 1)


def _strongest(binding: Binding, n_genes: np.ndarray, evidence: np.ndarray) -> Strongest:
    def smallest_p(is_included: np.ndarray) -> np.ndarray:
        largest = evidence[:, is_included].max(axis=1, initial=-100)  # a group may have no factor
        return _p_values(binding, n_genes, largest)

    return Strongest(
        smallest_p(binding.is_modifier), smallest_p(~binding.is_modifier), evidence.argmax(axis=1)
    )


@kernel(fastmath=True)
def _direct_sums(
    bits: np.ndarray, items: np.ndarray, values: np.ndarray, shuffle: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Count each combination's genes, and sum their values and squared values for each factor.

    Gene g takes its values from row `shuffle[g]`.
    """
    total, squares = np.zeros((2, len(items), values.shape[1]), values.dtype)
    gene_bits = np.empty(bits.shape[1], np.uint64)
    genes = np.empty(len(values), np.uint32)
    n_genes = np.zeros(len(items), np.int64)
    for row in range(len(items)):
        intersect(bits, items[row], gene_bits)
        n_genes[row] = members_of(gene_bits, genes)
        for i in range(n_genes[row]):
            genes[i] = shuffle[genes[i]]
        add_rows(values, genes[: n_genes[row]], total[row])
        for gene in genes[: n_genes[row]]:
            for column in range(values.shape[1]):
                squares[row, column] += values[gene, column] ** 2
    return n_genes, total, squares
