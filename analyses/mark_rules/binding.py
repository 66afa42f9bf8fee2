"""Whether a factor is bound to a combination's genes more than to the genome's."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr

from ...data.errors import InputError, counted, examples
from ...data.tables.matrices import Matrix, shared_genes
from ..numerics.bitsets import lowest_bit
from ..numerics.kernels import kernel
from ..numerics.stats import SMALLEST_P, p_values
from ..numerics.sums import add_rows
from .coherence import Profiles
from .combinations import Combinations, column_blocks, sums
from .itemsets import intersect

N1, N2, BOUND, INCOHERENT, COHERENT = KINDS = ("N1", "N2", "bound", "incoherent", "coherent")


@dataclass(frozen=True)
class Binding:
    factors: np.ndarray
    is_modifier: np.ndarray
    # Gene × factor: 0/1 calls, or else standard scores. A gap is 0, and so adds nothing.
    values: np.ndarray
    is_calls: bool
    notices: tuple[str, ...]


def prepare_binding(
    table: Matrix | None, marks: Matrix, profiles: Profiles, kind: str, modifiers: list[str]
) -> Binding | None:
    if table is None:
        return None
    shared_genes(marks, table)
    frame = table.values.reindex(profiles.genes)
    kind = _checked_kind(table, kind)
    if kind == "p_values":
        # A p of 0 is one that was rounded away: it counts as the smallest that was not.
        frame = -np.log10(frame.clip(lower=frame.where(frame > 0).min(axis=None)))
    if kind != "calls":
        frame = (frame - frame.mean()) / frame.std().where(lambda spread: spread > 0)
    notices = [*table.notices]
    if lacking := int((~profiles.genes.isin(table.values.index)).sum()):
        notices.append(f"{counted(lacking, 'gene')} with no row in the binding table add nothing.")
    # A column may be called "GRF10 (Pho2)".
    aliases = [{name, *re.split(r"[\s()]+", name)} for name in frame.columns.str.casefold()]
    wanted = {name.casefold() for name in modifiers}
    if unmatched := [name for name in modifiers if not any(name.casefold() in a for a in aliases)]:
        notices.append(
            f"No column of the binding table matches {counted(len(unmatched), 'modifier')}:"
            f" {examples(unmatched, 40)}."
        )
    values = np.ascontiguousarray(frame.fillna(0).to_numpy(np.float32))
    is_modifier = np.array([bool(names & wanted) for names in aliases])
    return Binding(frame.columns.to_numpy(), is_modifier, values, kind == "calls", tuple(notices))


def _checked_kind(table: Matrix, kind: str) -> str:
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
        found = f"{values.min():g} to {values.max():g}" if not is_binary else "only 0 and 1"
        raise InputError(f'{table.name}: binding_values is "{kind}", but the values are {found}.')
    return "calls" if is_binary else "ratios" if kind == "auto" else kind


@dataclass(frozen=True)
class Strongest:
    """For each combination, the smallest p among the modifiers and among the other factors."""

    p_modifier: np.ndarray
    p_other: np.ndarray
    factor: np.ndarray  # the column of the smaller


def strongest_factors(combinations: Combinations, binding: Binding | None) -> Strongest | None:
    if binding is None:
        return None
    plan, n_genes = combinations.plan, combinations.n_genes
    evidence = np.empty((len(n_genes), len(binding.factors)), np.float32)
    for columns in column_blocks(plan, len(binding.factors)):
        values = np.ascontiguousarray(binding.values[:, columns])
        evidence[:, columns] = _evidence(
            binding, columns, n_genes, sums(plan, values), sums(plan, values**2)
        )
    return _strongest(binding, n_genes, evidence)


def strongest_after_shuffle(
    combinations: Combinations, binding: Binding, rows: np.ndarray, shuffle: np.ndarray
) -> Strongest:
    """For the few combinations that are still coherent, so each is summed on its own."""
    evidence = _evidence_of(combinations.states.bits, combinations.items[rows], binding, shuffle)
    return _strongest(binding, combinations.n_genes[rows], evidence)


def kinds(
    is_coherent: np.ndarray, strongest: Strongest | None, tests: int, alpha: float
) -> np.ndarray:
    """Indices into `KINDS`. `strongest` is for the same combinations; `tests` is Bonferroni's."""
    if strongest is None:
        return np.where(is_coherent, KINDS.index(COHERENT), KINDS.index(INCOHERENT))
    cases = (
        ~is_coherent,
        strongest.p_other * tests <= alpha,
        strongest.p_modifier * tests <= alpha,
    )
    return np.select(cases, list(map(KINDS.index, (INCOHERENT, BOUND, N2))), KINDS.index(N1))


def binding_profile(
    combinations: Combinations, binding: Binding, items: tuple[int, ...], n_genes: int
) -> pd.DataFrame:
    everyone = np.arange(len(binding.values))
    evidence = _evidence_of(
        combinations.states.bits, np.array([items], np.int16), binding, everyone
    )
    p_value = _p_values(binding, np.array(n_genes), evidence[0])
    return pd.DataFrame(
        {"factor": binding.factors, "is_modifier": binding.is_modifier, "p_value": p_value}
    )


def _evidence_of(
    bits: np.ndarray, items: np.ndarray, binding: Binding, shuffle: np.ndarray
) -> np.ndarray:
    return _evidence(binding, slice(None), *_direct_sums(bits, items, binding.values, shuffle))


def _evidence(
    binding: Binding, columns: slice, n_genes: np.ndarray, total: np.ndarray, squares: np.ndarray
) -> np.ndarray:
    """Combination × factor: t against the genome's mean, or for calls the hypergeometric −ln p."""
    m = n_genes[:, None].astype(np.float32)
    if not binding.is_calls:
        return total * np.sqrt((m - 1) / np.maximum(m * squares - total**2, 1e-6))
    n_bound = binding.values[:, columns].sum(axis=0)
    return -np.log(p_values(len(binding.values), n_genes[:, None], n_bound, total))


def _p_values(binding: Binding, n_genes: np.ndarray, evidence: np.ndarray) -> np.ndarray:
    evidence = evidence.astype(float)
    p = np.exp(-evidence) if binding.is_calls else stdtr(np.maximum(n_genes - 1, 1), -evidence)
    return np.clip(p, SMALLEST_P, 1)


def _strongest(binding: Binding, n_genes: np.ndarray, evidence: np.ndarray) -> Strongest:
    groups = (binding.is_modifier, ~binding.is_modifier)
    largest = (evidence[:, group].max(axis=1, initial=-100) for group in groups)
    p_modifier, p_other = (_p_values(binding, n_genes, each) for each in largest)
    return Strongest(p_modifier, p_other, evidence.argmax(axis=1))


@kernel(fastmath=True)
def _direct_sums(
    bits: np.ndarray, items: np.ndarray, values: np.ndarray, shuffle: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    total, squares = np.zeros((2, len(items), values.shape[1]), values.dtype)
    own, genes = np.empty(bits.shape[1], np.uint64), np.empty(len(values), np.uint32)
    n_genes = np.zeros(len(items), np.int64)
    for row in range(len(items)):
        intersect(bits, items[row], own)
        for word in range(len(own)):
            while own[word]:
                genes[n_genes[row]] = shuffle[64 * word + lowest_bit(own[word])]
                own[word] &= own[word] - np.uint64(1)
                n_genes[row] += 1
        add_rows(values, genes[: n_genes[row]], total[row])
        for gene in genes[: n_genes[row]]:
            for column in range(values.shape[1]):
                squares[row, column] += values[gene, column] ** 2
    return n_genes, total, squares
