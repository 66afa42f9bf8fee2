"""This module describes what a server offers to every visitor."""

import hashlib
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import pandas as pd

from ...analyses.core.analysis import Analysis
from ...analyses.project.project import Project, load_project
from ...data.demo.study import cached_demo
from ...data.examples.catalogue import cached_example_files
from ...data.source import whole_path
from .file_access import FileAccess


@dataclass(frozen=True, eq=False)
class ServerConfig:
    """A ServerConfig holds the study that is served, and the folder that visitors may pick from.

    Without a `user_project` the study is the demo, which is written when it is first needed.
    """

    user_project: Project | None = None
    data_dir: Path | None = None

    @cached_property
    def project(self) -> Project:
        return self.user_project or load_project(cached_demo())

    @cached_property
    def key(self) -> str:
        """Return the name under which a tab stores its work. It differs from study to study."""
        content = self.user_project.content() if self.user_project else "demo"
        return f"regulens-{hashlib.sha256(repr(content).encode()).hexdigest()[:16]}"

    def file_access(self) -> FileAccess:
        """Return a new visitor's access to the study's files, the examples and the data folder."""
        unlisted = cached_example_files()
        if self.user_project:
            return FileAccess(self.user_project.input_files(), self.data_dir, unlisted)
        folder = cached_demo().parent
        demo_inputs = [
            path
            for path in sorted(folder.rglob("*.*"))
            if path.name not in ("project.toml", "truth.tsv")
        ]
        # Saved work may name the files of another cached copy of the demo.
        unlisted += folder.parent.glob("demo-*/**/*.*")
        return FileAccess(demo_inputs, self.data_dir, unlisted)

    def planted(self, analysis: Analysis) -> list[str]:
        """List what the simulation planted, if the analysis still has the simulation's files.

        What was planted as a BED file goes by that file's path.
        """
        project = self.project
        if analysis.key not in project.simulated or project.path is None:
            return []
        folder = project.path.parent.resolve()
        for source in analysis.inputs.values():
            if not source.files or not whole_path(source.files[0]).is_relative_to(folder):
                return []
        truth_file = project.path.with_name("truth.tsv")
        if not truth_file.is_file():
            return []
        truth = pd.read_csv(truth_file, sep="\t")
        texts = truth.loc[truth["analysis"] == analysis.key, "planted"]
        return [str(truth_file.with_name(t)) if t.endswith(".bed") else t for t in texts]


@cache
def demo_config() -> ServerConfig:
    return ServerConfig()
