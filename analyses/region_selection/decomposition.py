"""This module computes the HOSVD of region × sample × condition, which for one condition is PCA.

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

_NEARLY_AS_GOOD = 0.75  # of the best separation that any sample vector gives
_BLOCK_ROWS = 4096  # a block stays in the processor's cache


@dataclass(frozen=True)
class Decomposition:
    """Holds the factors of the HOSVD, with the region vectors as weights on the columns."""

    core: np.ndarray  # region vector × sample vector × condition vector
    samples: np.ndarray  # sample × vector
    conditions: np.ndarray  # condition × vector
    weights: np.ndarray  # column × region vector: U = Z · weights
    mean: np.ndarray  # this and `spread` are by the design's columns
    spread: np.ndarray
    gram: np.ndarray  # Z'Z


def decompose(bins: Bins, design: Design) -> Decomposition:
    """Standardise each column, and decompose the tensor that the design makes of them."""
    from tensorly.decomposition import tucker  # slow to import

    mean, spread, gram = _moments(bins.values)
    mean = mean[design.order]
    spread = spread[design.order]
    is_constant = spread <= 1e-7 * np.abs(mean)
    if is_constant.any():
        label = design.labels[is_constant.argmax()]
        raise InputError(f"The track '{label}' is constant. Remove it.")
    gram = gram[np.ix_(design.order, design.order)] / np.outer(spread, spread)
    variances, axes = np.linalg.eigh(gram)
    lengths = np.sqrt(np.maximum(variances, 1e-14 * variances[-1]))
    small = (axes * lengths).T.reshape(len(gram), len(design.samples), len(design.conditions))
    hosvd: Any = tucker(small, rank=list(small.shape), init="svd", n_iter_max=0)
    regions, samples, conditions = hosvd.factors
    weights = _with_fixed_signs(axes / lengths @ regions)
    samples = _with_fixed_signs(samples)
    conditions = _with_fixed_signs(conditions)
    core = np.einsum("rjk,jb,kc->rbc", (weights.T @ gram).reshape(small.shape), samples, conditions)
    return Decomposition(core, samples, conditions, weights, mean, spread, gram)


def _moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each column's mean and SD, and the centred Gram matrix, all summed in float64."""
    n_rows, n_columns = values.shape
    origin = values[:: n_rows // 1000 + 1].mean(axis=0, dtype=float)  # keeps the sums small
    total = np.zeros(n_columns)
    gram = np.zeros((n_columns, n_columns))
    for rows in blocks(n_rows, _BLOCK_ROWS):
        block = values[rows] - origin
        total += np.ones(len(block)) @ block
        gram += block.T @ block
    gram -= np.outer(total, total) / n_rows
    return origin + total / n_rows, np.sqrt(np.maximum(np.diag(gram), 0) / n_rows), gram


def _with_fixed_signs(vectors: np.ndarray) -> np.ndarray:
    """Turn each column so that its first large entry is positive.

    The largest entry would not do, since two entries are often equal but for rounding.
    """
    sizes = np.abs(vectors)
    first = (sizes > 0.999 * sizes.max(axis=0)).argmax(axis=0)
    return vectors * np.sign(vectors[first, np.arange(vectors.shape[1])])


@dataclass(frozen=True)
class Component:
    """A Component names the three vectors that give the scores, and says why they were chosen.

    Vectors are counted from 0 here, and from 1 in settings and messages.
    """

    sample: int
    condition: int
    region: int
    reason: str
    is_automatic: bool


def choose_component(
    decomposition: Decomposition,
    design: Design,
    sample_vector: int | None,
    condition_vector: int | None,
    region_vector: int | None,
) -> Component:
    """Take the vectors that are set, and choose the others to fit the design's targets."""
    merits = np.abs(design.sample_target @ decomposition.samples)
    if np.ptp(design.sample_target):
        # Unpaired ChIP and input that share nothing are a vector each, and separate equally well.
        # The stronger, which comes first, then holds the signal.
        merits = merits >= _NEARLY_AS_GOOD * merits.max()
    criterion = _describe_target(design.sample_target, "samples", design.control)
    sample, sample_reason = _choose_vector("sample", sample_vector, merits, criterion)

    merits = np.abs(design.condition_target @ decomposition.conditions)
    criterion = _describe_target(design.condition_target, "conditions", design.control)
    condition, condition_reason = _choose_vector("condition", condition_vector, merits, criterion)

    merits = np.abs(decomposition.core[:, sample, condition])
    criterion = "has the largest |G| with them"
    region, region_reason = _choose_vector("region", region_vector, merits, criterion)
    if len(design.conditions) == 1 and region_vector is None:
        region_reason = ""  # in PCA, the region vector follows from the sample vector

    reasons = filter(None, [sample_reason, condition_reason, region_reason])
    is_automatic = not (sample_vector or condition_vector or region_vector)
    return Component(sample, condition, region, " ".join(reasons), is_automatic)


def _choose_vector(
    axis: str, setting: int | None, merits: np.ndarray, criterion: str
) -> tuple[int, str]:
    """Return the vector that is set, or else the first of most merit, and a sentence on why.

    The sentence is empty if the axis has only one vector.
    """
    if setting is None:
        vector = int(merits.argmax())
    elif setting > len(merits):
        raise InputError(f"{axis}_vector must be at most {len(merits)}, not {setting}.")
    else:
        vector = setting - 1
        criterion = "is your choice"
    if len(merits) == 1:
        return vector, ""
    return vector, f"{axis.capitalize()} vector {vector + 1} {criterion}."


def _describe_target(target: np.ndarray, across: str, control: str | None) -> str:
    if np.ptp(target) == 0:
        return f"is the most nearly constant across {across}"
    return f"best separates '{control}' from the rest, so enriched is above it"


def column_weights(
    design: Design, decomposition: Decomposition, component: Component
) -> np.ndarray:
    """Return each input column's weight in the region vector, so turned that enriched is above."""
    weights = decomposition.weights[:, component.region]
    sign = np.sign(weights @ decomposition.gram @ design.target) or 1
    return (sign * weights / decomposition.spread)[np.argsort(design.order)]


def project(
    bins: Bins, design: Design, decomposition: Decomposition, component: Component
) -> np.ndarray:
    """Return the region vector, scaled to SD 1 and turned so that enriched is positive."""
    # These two are in the order of the input's columns, so that the large matrix is not reordered.
    weights = column_weights(design, decomposition, component) * np.sqrt(len(bins))
    mean = decomposition.mean[np.argsort(design.order)]
    return np.concatenate(
        [(bins.values[rows] - mean) @ weights for rows in blocks(len(bins), _BLOCK_ROWS)]
    )
