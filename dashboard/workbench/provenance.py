"""This module tells simulated inputs from real ones, so that the two never mix unasked."""

from collections.abc import Iterable
from pathlib import Path

from ...analyses.core.analysis import Analysis
from ...analyses.core.links import Link
from ...analyses.project.project import Project
from ...data.demo.study import TITLE, is_cached_demo_file
from ...data.source import Source

OWN_TITLE = "My study"


class Provenance:
    """Provenance knows the files of the cached demo, and of every simulation that it has noted."""

    def __init__(self, served: Project) -> None:
        self.files: set[Path] = set()
        self._titles = {TITLE}
        self.note(served)

    def note(self, project: Project) -> None:
        """Remember the files of the analyses that this project calls simulated."""
        if keys := project.simulated & project.analyses.keys():
            self.files |= {path.resolve() for path in project.input_files(keys)}
            if all(key in keys for key, each in project.analyses.items() if each.inputs):
                self._titles.add(project.title)

    def is_simulated(self, path: Path) -> bool:
        return path.resolve() in self.files or is_cached_demo_file(path)

    def simulated_inputs(self, project: Project, analysis: Analysis) -> list[str]:
        """List the inputs that have a simulated file, or a set from a simulated analysis."""
        inputs = analysis.inputs.items()
        return [name for name, source in inputs if True in self._kinds(project, source)]

    def is_mixed(self, project: Project, analysis: Analysis) -> bool:
        """Tell whether the analysis has both simulated and real inputs."""
        sources = analysis.inputs.values()
        return len({kind for source in sources for kind in self._kinds(project, source)}) == 2

    def _kinds(self, project: Project, source: Source) -> set[bool]:
        """Tell of each file or set whether it is simulated. Typed words and lists are neither."""
        if isinstance(source, Link):
            origins = (project.sets.definitions[name].origin for name in source.names)
            return {origin in project.simulated for origin in origins if origin}
        return set(map(self.is_simulated, source.files))

    def relabel(self, project: Project, keys: Iterable[str]) -> None:
        """Say anew which analyses are simulated, after the inputs of these have changed.

        One simulated input makes an analysis so. Real data do not go under a simulation's title.
        """
        changed = set(keys)
        for key in sorted(project.analyses, key=lambda key: len(project.sets.upstream(key))):
            if changed.isdisjoint([key, *project.sets.upstream(key)]):
                continue
            analysis = project.analyses[key]
            if self.simulated_inputs(project, analysis):
                project.simulated |= {key}
            else:
                project.simulated -= {key}
                if analysis.inputs and project.title in self._titles:
                    project.title = OWN_TITLE
