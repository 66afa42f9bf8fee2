"""This module works out which columns are compared: the samples, conditions and control."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from ...data.errors import InputError, counted, examples, unknown_name
from ...data.tracks.sheet import is_control, is_reference
from ..core.track_set import TrackSet


@dataclass(frozen=True)
class Design:
    """A Design lays the columns out as sample × condition, and says what contrast is wanted.

    Its columns run through the samples, and within each sample through the conditions.
    """

    samples: list[str]
    conditions: list[str]  # only one, for a matrix
    order: np.ndarray  # the input's column for each of the design's
    sample_target: np.ndarray  # what the wanted sample vector looks like
    condition_target: np.ndarray
    control: str | None

    @property
    def labels(self) -> list[str]:
        """Return the name of each of the design's columns."""
        if len(self.conditions) == 1:
            return list(self.samples)
        pairs = product(self.samples, self.conditions)
        return [f"{sample} {condition}" for sample, condition in pairs]

    @property
    def target(self) -> np.ndarray:
        """Return the wanted weight of each column. It is negative for a control."""
        return np.outer(self.sample_target, self.condition_target).ravel()


def pick_tracks(
    tracks: TrackSet | None, mark: str | None, conditions: list[str], control: str | None
) -> TrackSet | None:
    """Keep one mark's tracks. Inputs that are listed under no mark of their own serve for any."""
    if tracks is None:
        return None
    if mark not in tracks.marks:
        tracks = tracks.as_one_mark()
    marks = [name for name in tracks.marks if not is_control(name)]
    if mark is None and len(marks) > 1:
        raise InputError(
            f"The tracks have several marks ({examples(marks, 8)}). Pick one with `mark`."
        )
    if mark is not None:
        if mark not in tracks.marks:
            raise unknown_name("mark", mark, tracks.marks)
        tracks = tracks.where(lambda track: track.mark == mark or is_control(track.mark))
    return tracks.pick(
        "condition", conditions_with_control(conditions, control)
    ).without_duplicates()


def conditions_with_control(conditions: list[str], control: str | None) -> list[str]:
    """Add the control to the chosen conditions. An empty choice means all, and so stays empty."""
    if conditions and control:
        return [*conditions, control]
    return conditions


def find_target_mark(tracks: TrackSet | None, mark: str | None) -> str:
    """Return the mark under study: the one that is set, or that of the first track but controls."""
    if mark:
        return mark
    if tracks is None:
        return ""
    return next((track.mark for track in tracks.tracks if not track.is_control), "")


def track_columns(tracks: TrackSet) -> list[tuple[str, str]]:
    """Return each track's sample and condition. A track with no sample goes by its file's name."""
    return [(track.sample or track.source.short_name, track.condition) for track in tracks.tracks]


def column_labels(columns: Sequence[tuple[str, str]]) -> list[str]:
    """Name each column by its sample, and also by its condition if there are several."""
    if len({condition for _, condition in columns}) == 1:
        return [sample for sample, _ in columns]
    return [f"{sample} {condition}" for sample, condition in columns]


class Roles(NamedTuple):
    """Roles say which columns give the background, and how the others are decomposed."""

    signals: list[int]
    inputs: list[int]
    design: Design  # of the signals alone
    control: str | None
    notices: tuple[str, ...]


def assign_roles(columns: Sequence[tuple[str, str]], control: str | None) -> Roles:
    """Take a control that is named like an input as background, and any other as a contrast."""
    control = control_in_use(columns, control)
    conditions = [condition for _, condition in columns]
    others = [i for i, condition in enumerate(conditions) if condition != control]
    treated = [i for i in others if not is_control(conditions[i])] or others
    controls = [i for i, condition in enumerate(conditions) if condition == control]
    unused = dict.fromkeys(conditions[i] for i in others if i not in treated)
    notices = [f"Left out the {name} tracks, since the control is {control}." for name in unused]
    if is_control(control or ""):
        notices.append(f"The background is taken from {counted(len(controls), 'control track')}.")
        design = _any_design([columns[i] for i in treated], None)
        return Roles(treated, controls, design, control, tuple(notices))
    signals = sorted(treated + controls)
    design = _any_design([columns[i] for i in signals], control)
    return Roles(signals, [], design, control, tuple(notices))


def _any_design(columns: Sequence[tuple[str, str]], control: str | None) -> Design:
    """Lay the columns out as a tensor if they fill its grid, and otherwise as a matrix."""
    samples = list(dict.fromkeys(sample for sample, _ in columns))
    conditions = list(dict.fromkeys(condition for _, condition in columns))
    if len(samples) * len(conditions) == len(columns):
        return _tensor_design(columns, samples, conditions, control)
    target = _contrast([condition for _, condition in columns], control)
    return Design(
        column_labels(columns), [""], np.arange(len(columns)), target, np.ones(1), control
    )


def control_in_use(columns: Sequence[tuple[str, str]], control: str | None) -> str | None:
    """Return the control that is set or guessed. Raise if it or the columns are at fault."""
    conditions = list(dict.fromkeys(condition for _, condition in columns))
    for sample, condition in columns:
        if columns.count((sample, condition)) > 1:
            raise InputError(
                f"Two tracks are the sample '{sample}' in the condition '{condition}'. Rename one."
            )
    if control is not None and control not in conditions:
        raise unknown_name("condition", control, conditions)
    if len(conditions) > 1:
        return control or _guess_control(conditions)
    if control is not None:
        raise InputError(f"There is no other condition to compare with the control '{control}'.")
    return None


def build_design(columns: Sequence[tuple[str, str]], control: str | None) -> Design:
    """Lay out the columns as the paper does, with the control among them.

    They form a tensor if each sample has each condition. They form a matrix if each sample has
    only one condition, or if the samples share one input.
    """
    samples = list(dict.fromkeys(sample for sample, _ in columns))
    conditions = list(dict.fromkeys(condition for _, condition in columns))
    if len(columns) < 2:
        raise InputError(
            f"The paper's method compares two or more tracks, and there is only {samples[0]}."
        )
    control = control_in_use(columns, control)
    if len(conditions) == 1:
        return _tensor_design(columns, samples, conditions, None)
    if len(samples) == len(columns) or _has_shared_input(columns, control):
        return _unpaired_design(columns, control)
    return _tensor_design(columns, samples, conditions, control)


def _guess_control(conditions: list[str]) -> str | None:
    """Return the first condition that is named like a reference, or else the second of two."""
    for condition in conditions:
        if is_reference(condition):
            return condition
    return conditions[1] if len(conditions) == 2 else None


def _has_shared_input(columns: Sequence[tuple[str, str]], control: str | None) -> bool:
    """Tell whether one input serves all of the samples. It may go by the name of one of them."""
    treated = [sample for sample, condition in columns if condition != control]
    has_one_input = is_control(control or "") and len(treated) == len(columns) - 1
    return has_one_input and len(treated) > 1 and len(set(treated)) == len(treated)


def _unpaired_design(columns: Sequence[tuple[str, str]], control: str | None) -> Design:
    """Make each column a sample of its own, so that the sample vector carries the contrast."""
    treated = [sample for sample, condition in columns if condition != control]
    labels = [
        f"{sample} {condition}" if condition == control and sample in treated else sample
        for sample, condition in columns
    ]
    target = _contrast([condition for _, condition in columns], control)
    return Design(labels, [""], np.arange(len(labels)), target, np.ones(1), control)


def _tensor_design(
    columns: Sequence[tuple[str, str]],
    samples: list[str],
    conditions: list[str],
    control: str | None,
) -> Design:
    """Order the columns as a sample × condition grid. Raise if the grid has a gap."""
    grid = list(product(samples, conditions))
    missing = [
        f"{sample} in {condition}"
        for sample, condition in grid
        if (sample, condition) not in columns
    ]
    if missing:
        raise InputError(
            f"The sample × condition grid is incomplete: there is no track for {examples(missing)}."
            " Add it, or pick one condition with `conditions`."
        )
    order = np.array([columns.index(pair) for pair in grid])
    return Design(
        samples, conditions, order, np.ones(len(samples)), _contrast(conditions, control), control
    )


def _contrast(conditions: list[str], control: str | None) -> np.ndarray:
    """Return weights that sum to 0 and set the rest against the control, or without one, all 1."""
    if control is None:
        return np.ones(len(conditions))
    is_treated = np.array(conditions) != control
    return is_treated - is_treated.mean()
