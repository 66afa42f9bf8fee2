"""`regulens pack` writes a project and its inputs as one zip."""

from pathlib import Path

from ..analyses.core.work import Work
from ..analyses.project.project import load_project
from ..analyses.project.saving import size_in_bytes, size_text, write_bundle
from ..data.errors import InputError, counted
from .progress import progress_bars


def pack(project: Path, out: Path) -> None:
    """Say how large the inputs are, and write the zip. No file is replaced, or left half made."""
    study = load_project(project)
    files = set(study.input_files())
    print(f"Packing {counted(len(files), 'file')}, {size_text(size_in_bytes(files))}", flush=True)
    try:
        with out.open("xb") as file:
            try:
                with progress_bars() as show_progress, Work(report=show_progress).active():
                    write_bundle(file, study, files)
                file.flush()
            except BaseException:
                file.close()
                out.unlink()
                raise
    except FileExistsError as error:
        raise InputError(f"{out} exists and would be overwritten. Choose another name.") from error
    except OSError as error:
        raise InputError(f"{error.filename or out}: {error.strerror}.") from error
    print(f"Wrote {out}, {size_text(out.stat().st_size)}")
