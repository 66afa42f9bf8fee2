"""This module lists a study's marks, splits them into the paper's two sets, and picks some."""

import numpy as np
import pandas as pd

from ...data.errors import InputError, unknown_name
from ...data.tables.matrices import Matrix
from ..core.track_set import TrackSet

_COMPONENTS = 4
_SET_I_SHARE = 25 / 40  # of the paper's marks


def all_marks(tracks: TrackSet | None, feature_matrix: Matrix | None) -> list[str]:
    """List the marks of the tracks, or else those that the feature table's columns name."""
    if tracks is not None:
        return tracks.marks
    if feature_matrix is None:
        return []
    return list(dict.fromkeys(name.partition(":")[0] for name in feature_matrix.values))


def mark_sets(near_start: pd.DataFrame) -> pd.DataFrame:
    """Split the marks into Set I, which weighs most in the first principal components, and II."""
    scaled = (near_start / near_start.mean().replace(0, 1)).to_numpy(float)
    centred = scaled - scaled.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)  # ascending
    shares = axes[:, -_COMPONENTS:] ** 2 @ variances[-_COMPONENTS:] / (variances.sum() or 1)
    ranks = pd.Series(shares).rank(ascending=False, method="first")
    is_in_first = ranks <= np.ceil(len(shares) * _SET_I_SHARE)
    return pd.DataFrame(
        {"mark": near_start.columns, "variance": shares, "set": np.where(is_in_first, "I", "II")}
    )


def used_marks(
    known: list[str], sets: pd.DataFrame, marks: list[str], mark_set: str, exclude: list[str]
) -> tuple[str, ...]:
    """Return the marks that the settings `marks`, `mark_set` and `exclude` all let through."""
    for mark in (*marks, *exclude):
        if mark not in known:
            raise unknown_name("mark", mark, known)
    in_set = known if mark_set == "all" else sets.loc[sets["set"] == mark_set, "mark"].tolist()
    wanted = marks or known
    used = tuple(mark for mark in in_set if mark in wanted and mark not in exclude)
    if not used:
        raise InputError("No mark is left. Change marks, mark_set or exclude.")
    return used
