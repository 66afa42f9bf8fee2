"""What a server offers to every visitor."""

import hashlib
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import pandas as pd

from ...analyses.core.analysis import Analysis
from ...analyses.project.project import Project, load_project
from ...data.demo.study import cached_demo
from ...data.source import whole_path
from .file_access import FileAccess


@dataclass(frozen=True, eq=False)
class ServerConfig:
    """Without a project it is the demo, which is written when it is first needed."""

    given: Project | None = None
    data_dir: Path | None = None

    @cached_property
    def project(self) -> Project:
        return self.given or load_project(cached_demo())

    @cached_property
    def key(self) -> str:
        content = self.given.content() if self.given else "demo"
        return f"regulens-{hashlib.sha256(repr(content).encode()).hexdigest()[:16]}"

    def file_access(self) -> FileAccess:
        if self.given:
            files = [path for source in self.given.inputs().values() for path in source.files]
            return FileAccess(files, self.data_dir)
        folder = cached_demo().parent
        own = [
            p for p in sorted(folder.rglob("*.*")) if p.name not in ("project.toml", "truth.tsv")
        ]
        return FileAccess(own, self.data_dir, folder.parent.glob("demo-*/**/*.*"))

    def planted(self, analysis: Analysis) -> list[str]:
        """What the simulation planted, if the analysis has its files. Files go by their paths."""
        project, key = self.project, analysis.key
        if key not in project.simulated or project.path is None:
            return []
        folder, files = project.path.parent.resolve(), (s.files for s in analysis.inputs.values())
        if not all(own and whole_path(own[0]).is_relative_to(folder) for own in files):
            return []
        if not (path := project.path.with_name("truth.tsv")).is_file():
            return []
        truth = pd.read_csv(path, sep="\t")
        texts = truth.loc[truth["analysis"] == key, "planted"]
        return [str(path.with_name(text)) if text.endswith(".bed") else text for text in texts]


@cache
def demo_config() -> ServerConfig:
    return ServerConfig()
