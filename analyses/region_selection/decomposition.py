"""HOSVD of region × sample × condition, which for one condition is PCA.

The long axis is never decomposed. With Z the standardised bins × columns and Z'Z = VΛV', the small
tensor √Λ V' has the same sample vectors, condition vectors and core as Z.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...data.errors import InputError
from ..core.work import blocks
from .bins import Bins
from .design import Design

_AS_GOOD = 0.75
_ROWS = 4096  # a block stays in the processor's cache


@dataclass(frozen=True)
class Decomposition:
    core: np.ndarray  # region vector × sample vector × condition vector
    samples: np.ndarray  # sample × vector
    conditions: np.ndarray
    weights: np.ndarray  # column × region vector: U = Z · weights
    mean: np.ndarray  # this and `spread` are by the design's columns
    spread: np.ndarray
    gram: np.ndarray


def decompose(bins: Bins, design: Design) -> Decomposition:
    from tensorly.decomposition import tucker  # slow to import

    mean, spread, gram = _moments(bins.values)
    mean, spread, gram = (
        mean[design.order],
        spread[design.order],
        gram[np.ix_(design.order, design.order)],
    )
    if (is_flat := spread <= 1e-7 * np.abs(mean)).any():
        raise InputError(f"The track '{design.labels[is_flat.argmax()]}' is constant. Remove it.")
    gram = gram / np.outer(spread, spread)
    variances, axes = np.linalg.eigh(gram)
    lengths = np.sqrt(np.maximum(variances, 1e-14 * variances[-1]))
    small = (axes * lengths).T.reshape(len(gram), len(design.samples), len(design.conditions))
    found: Any = tucker(small, rank=list(small.shape), init="svd", n_iter_max=0)
    regions, samples, conditions = found.factors
    weights, samples, conditions = map(_signed, (axes / lengths @ regions, samples, conditions))
    core = np.einsum("rjk,jb,kc->rbc", (weights.T @ gram).reshape(small.shape), samples, conditions)
    return Decomposition(core, samples, conditions, weights, mean, spread, gram)


def _moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's mean and SD, and the centred Gram matrix, summed in float64."""
    origin = values[:: len(values) // 1000 + 1].mean(axis=0, dtype=float)  # keeps the sums small
    total, gram = np.zeros(values.shape[1]), np.zeros((values.shape[1],) * 2)
    for rows in blocks(len(values), _ROWS):
        block = values[rows] - origin
        total += np.ones(len(block)) @ block
        gram += block.T @ block
    gram -= np.outer(total, total) / len(values)
    return origin + total / len(values), np.sqrt(np.maximum(np.diag(gram), 0) / len(values)), gram


def _signed(vectors: np.ndarray) -> np.ndarray:
    """Each with its first large entry positive. Two entries are often equal but for rounding."""
    sizes = np.abs(vectors)
    first = (sizes > 0.999 * sizes.max(axis=0)).argmax(axis=0)
    return vectors * np.sign(vectors[first, np.arange(vectors.shape[1])])


@dataclass(frozen=True)
class Component:
    """Vectors are counted from 0 here, and from 1 in settings and messages."""

    sample: int
    condition: int
    region: int
    reason: str


def choose(
    found: Decomposition,
    design: Design,
    sample: int | None,
    condition: int | None,
    region: int | None,
) -> Component:
    reasons = []

    def pick(name: str, given: int | None, merits: np.ndarray, why: str) -> int:
        if given is not None and given > len(merits):
            raise InputError(f"{name}_vector must be at most {len(merits)}, not {given}.")
        chosen = int(merits.argmax()) if given is None else given - 1
        if len(merits) > 1:
            reasons.append(
                f"{name.capitalize()} vector {chosen + 1}"
                f" {why if given is None else 'is your choice'}."
            )
        return chosen

    def why(target: np.ndarray, across: str) -> str:
        is_constant = np.ptp(target) == 0
        return (
            f"is the most nearly constant across {across}"
            if is_constant
            else f"best separates '{design.control}' from the rest, so enriched is above it"
        )

    merits = np.abs(design.sample_target @ found.samples)
    # Unpaired ChIP and input that share nothing are a vector each, and separate equally well. The
    # stronger then holds the signal.
    merits = merits >= _AS_GOOD * merits.max() if np.ptp(design.sample_target) else merits
    j = pick("sample", sample, merits, why(design.sample_target, "samples"))
    merits = np.abs(design.condition_target @ found.conditions)
    k = pick("condition", condition, merits, why(design.condition_target, "conditions"))
    if len(design.conditions) == 1 and region is None:
        return Component(j, k, int(np.abs(found.core[:, j, k]).argmax()), " ".join(reasons))
    i = pick("region", region, np.abs(found.core[:, j, k]), "has the largest |G| with them")
    return Component(j, k, i, " ".join(reasons))


def project(bins: Bins, design: Design, found: Decomposition, component: Component) -> np.ndarray:
    """The region vector, scaled to SD 1 and turned so that enriched is positive."""
    weights = found.weights[:, component.region]
    weights = (
        weights * (np.sign(weights @ found.gram @ design.target) or 1) * np.sqrt(len(bins.start))
    )
    per_column, mean = np.zeros((2, bins.values.shape[1]))
    per_column[design.order], mean[design.order] = weights / found.spread, found.mean
    return np.concatenate(
        [(bins.values[rows] - mean) @ per_column for rows in blocks(len(bins.start), _ROWS)]
    )
