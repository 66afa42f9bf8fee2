"""This module hands a set, or an analysis's tracks, to another analysis."""

from collections.abc import Callable
from typing import NamedTuple

from ...analyses.core.changes import replace_inputs
from ...analyses.core.links import PREFIX, Link
from ...analyses.core.settings import SETS_OF_GENES
from ...analyses.project.project import Project
from ...data.errors import InputError
from .input_draft import check_inputs
from .notices import Notice, undoable
from .provenance import Provenance
from .workspace import Workspace


class HandOver(NamedTuple):
    """A HandOver changes the inputs of the analysis `key`. `change` returns what made way."""

    key: str
    change: Callable[[Project], list[str]]

    def objection(self, trial: Project, provenance: Provenance) -> str:
        """Try the change on a copy of the project, and return what speaks against it, or ""."""
        analysis = trial.analyses[self.key]
        was_mixed = provenance.is_mixed(trial, analysis)
        self.change(trial)
        if provenance.is_mixed(trial, analysis) and not was_mixed:
            return f"{analysis.title} would then mix simulated data with real data."
        try:
            check_inputs(analysis)
        except InputError as error:
            return f"{analysis.title} would then have a fault. {error}"
        return ""

    def make(self, workspace: Workspace) -> list[Notice]:
        """Make the change. If anything made way, return a notice that can bring it back."""
        analysis = workspace.project.analyses[self.key]
        before = analysis.settings
        displaced = self.change(workspace.project)
        workspace.relabel([self.key])
        if not displaced:
            return []
        earlier = {name: v for name, v in before.items() if v != analysis.setting(name)}
        text = f"These made way: {', '.join(displaced)}."
        return [undoable(text, lambda: workspace.change({self.key: earlier}))]


def of_set(name: str, key: str, setting: str) -> HandOver:
    return HandOver(key, lambda project: project.sets.hand_over(name, key, setting))


def of_tracks(origin: str) -> HandOver:
    """Return the hand-over of this analysis's tracks and gene models to mark rules."""

    def change(project: Project) -> list[str]:
        rules = project.mark_rules
        inputs = {name: project.analyses[origin].setting(name) for name in ("tracks", "genes")}
        replaced = [name for name in inputs if name in rules.inputs]
        # These settings name the old marks.
        outdated = {name: rules.setting(name) for name in ("use_marks", "exclude", "hypotheses")}
        displaced = replace_inputs(rules, **inputs) + replaced
        displaced += [f"{name} ({'; '.join(value)})" for name, value in outdated.items() if value]
        rules.update(**{name: [] for name in outdated})
        if "expression" not in rules.inputs:
            rules.transactions = "genes"
        return displaced

    return HandOver("mark_rules", change)


def remove_set(workspace: Workspace, name: str) -> None:
    """Remove a set, also from the inputs that use it, and note how to bring it back there."""
    sets = workspace.project.sets
    analyses = workspace.project.analyses
    definition = sets.definitions[name]
    links = {(key, setting): analyses[key].setting(setting) for key, setting in sets.uses(name)}
    sets.remove(name)
    workspace.relabel([key for key, _ in links])

    def undo() -> None:
        sets.restore(name, definition)
        del workspace.removed_sets[name]
        for (key, setting), link in links.items():
            present = analyses[key].setting(setting)
            if isinstance(present, Link) and analyses[key].declared[setting].takes == SETS_OF_GENES:
                references = [PREFIX + each for each in dict.fromkeys([*present.names, name])]
                workspace.change({key: {setting: references}})
            elif present is None:  # an input that was given meanwhile does not make way
                is_single = isinstance(link.reference, str)
                workspace.change({key: {setting: PREFIX + name if is_single else [PREFIX + name]}})

    workspace.removed_sets[name] = undo
