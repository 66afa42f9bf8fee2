"""This module has the changes that the workbench makes to an analysis, beyond a plain `update`."""

from typing import Any

from ...data.source import Source
from .analysis import Analysis


def replace_inputs(analysis: Analysis, **inputs: Source | None) -> list[str]:
    """Set these inputs, unset those that they stand in for, and return the names of the latter."""
    displaced = [
        other
        for name, source in inputs.items()
        if source is not None
        for other in analysis.declared[name].displaces
        if other in analysis.inputs and other not in inputs
    ]
    analysis.update(**dict.fromkeys(displaced), **inputs)
    return displaced


def changes_between(start: Analysis, goal: Analysis) -> dict[str, Any]:
    """Return the fewest settings that turn `start` into `goal`. Switches come first."""
    switches = {
        name: goal.setting(name)
        for name in goal._presets
        if goal.setting(name) != start.setting(name)
    }
    switched = start.copy()
    switched.update(**switches)
    rest = {name: v for name, v in goal.settings.items() if v != switched.setting(name)}
    return switches | rest


def adopt_settings(analysis: Analysis, trial: Analysis) -> None:
    """Give the analysis a trial copy's settings, along with the results computed on that copy."""
    analysis._latest_results.update(trial._latest_results)
    analysis.update(**trial.settings)
