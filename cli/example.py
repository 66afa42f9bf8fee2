"""`regulens example` lists the real studies that it can download, or downloads one."""

import shlex
from pathlib import Path

from ..analyses.project.project import load_project
from ..analyses.project.saving import size_text
from ..data.examples.catalogue import EXAMPLES, Example, find_example
from ..data.examples.download import write_example
from .progress import progress_bars


def example(name: str | None, folder: Path | None, mirror: str | None) -> None:
    """Download the study, read it as `regulens check` would, and say how to open it."""
    if name is None:
        print(*map(_description, EXAMPLES.values()), sep="\n\n")
        print("\nDownload one with: regulens example NAME DIR")
        return
    chosen = find_example(name)
    print(_description(chosen), end="\n\n", flush=True)
    with progress_bars() as show_progress:
        project_file = write_example(
            chosen,
            folder or Path(name),
            mirror,
            lambda n_bytes: show_progress("Downloading", n_bytes, chosen.n_bytes),
        )
    print(*load_project(project_file).analyses[chosen.analysis].check(), sep="\n")
    print(f"\nOpen it with: regulens serve {shlex.quote(project_file.as_posix())}")


def _description(example: Example) -> str:
    return (
        f"{example.name}: {example.title} ({size_text(example.n_bytes)})\n"
        f"  Source:   {example.source}\n"
        f"  Licence:  {example.licence}\n"
        f"  Look for: {example.look_for}"
    )
