"""`regulens demo` writes the simulated study as ordinary files."""

from pathlib import Path

from ..data.demo.study import write_demo


def demo(folder: Path, seed: int) -> None:
    project_file = write_demo(folder, seed)
    print(f"Wrote a simulated study. Open it with: regulens serve {project_file}")
