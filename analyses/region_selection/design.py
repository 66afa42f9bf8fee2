"""Which columns are compared: samples, conditions and the control."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from ...data.errors import InputError, examples, unknown_name
from ...data.tracks.sheet import is_control, is_reference
from ..core.track_set import TrackSet


@dataclass(frozen=True)
class Design:
    """Columns run through the samples, and within each through the conditions."""

    samples: list[str]
    conditions: list[str]  # one, for a matrix
    order: np.ndarray  # the input's column for each
    sample_target: np.ndarray  # what the wanted sample vector looks like
    condition_target: np.ndarray
    control: str | None

    @property
    def labels(self) -> list[str]:
        pairs = product(self.samples, self.conditions)
        return [f"{s} {c}" if len(self.conditions) > 1 else s for s, c in pairs]

    @property
    def target(self) -> np.ndarray:
        return np.outer(self.sample_target, self.condition_target).ravel()


def pick_tracks(
    tracks: TrackSet | None, mark: str | None, conditions: list[str], control: str | None
) -> TrackSet | None:
    """One mark's tracks. Inputs that are listed under no mark of their own serve for any."""
    if tracks is None:
        return None
    marks = [name for name in tracks.marks if not is_control(name)]
    if mark is None and len(marks) > 1:
        raise InputError(
            f"The tracks have several marks ({examples(marks, 8)}). Pick one with `mark`."
        )
    if mark is not None and mark not in tracks.marks:
        raise unknown_name("mark", mark, tracks.marks)
    own = tracks.where(lambda track: mark in (None, track.mark) or is_control(track.mark))
    return own.pick("condition", [*conditions, *filter(None, [control])] if conditions else [])


def track_columns(tracks: TrackSet) -> list[tuple[str, str]]:
    return [(track.sample or track.source.short_name, track.condition) for track in tracks.tracks]


def build_design(columns: Sequence[tuple[str, str]], control: str | None) -> Design:
    """A tensor if each sample has each condition; a matrix if it has one, or shares an input."""
    samples, conditions = (list(dict.fromkeys(names)) for names in zip(*columns, strict=True))
    if len(columns) < 2:
        raise InputError(
            f"Region selection compares two or more tracks, and there is only {samples[0]}."
        )
    if twice := [pair for pair in columns if columns.count(pair) > 1]:
        raise InputError(
            "Two tracks are the sample '{}' in the condition '{}'. Rename one.".format(*twice[0])
        )
    if control is not None and control not in conditions:
        raise unknown_name("condition", control, conditions)
    if len(conditions) == 1:
        if control is not None:
            raise InputError(
                f"There is no other condition to compare with the control '{control}'."
            )
        return Design(
            samples, conditions, np.arange(len(samples)), np.ones(len(samples)), np.ones(1), None
        )
    control = control or next(
        filter(is_reference, conditions), conditions[1] if len(conditions) == 2 else None
    )
    # One input serves all of the samples, even if it goes by the name of one of them.
    treated = [sample for sample, condition in columns if condition != control]
    is_shared = (
        is_control(control or "") and 1 < len({*treated}) == len(treated) == len(columns) - 1
    )
    if is_shared or len(samples) == len(columns):
        labels = [f"{s} {c}" if c == control and s in treated else s for s, c in columns]
        target = _contrast([condition for _, condition in columns], control)
        return Design(labels, [""], np.arange(len(labels)), target, np.ones(1), control)
    grid = list(product(samples, conditions))
    if lacking := [
        f"{sample} in {condition}"
        for sample, condition in grid
        if (sample, condition) not in columns
    ]:
        raise InputError(
            f"The sample × condition grid is incomplete: there is no track for {examples(lacking)}."
            " Add it, or pick one condition with `conditions`."
        )
    order = np.array(list(map(columns.index, grid)))
    return Design(
        samples, conditions, order, np.ones(len(samples)), _contrast(conditions, control), control
    )


def _contrast(conditions: list[str], control: str | None) -> np.ndarray:
    is_treated = np.array(conditions) != control
    return is_treated - is_treated.mean() * (control is not None)
