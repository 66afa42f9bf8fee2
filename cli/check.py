"""`regulens check` reads every input of a project and reports on it."""

from pathlib import Path

from ..analyses.project.project import load_project


def check(project: Path) -> None:
    study = load_project(project)
    for key, analysis in study.analyses.items():
        print(f"[{key}]", *analysis.check(), sep="\n  ")
    for name, definition in study.sets.definitions.items():
        print(f"set {name}: {definition.size(study.sets[name])}")
    for notice in study.changed_inputs():
        print(f"note: {notice}")
