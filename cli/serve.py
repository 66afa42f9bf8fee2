"""`regulens serve` opens the dashboard on a project, or on the simulated demo."""

import errno
import socket
from pathlib import Path

from ..analyses.project.project import load_project
from ..dashboard.server.config import ServerConfig
from ..data.errors import InputError
from .importing import importing_meanwhile

DEFAULT_PORT = 5006


def serve(
    project: Path | None,
    port: int | None,
    address: str,
    data_dir: Path | None,
    show: bool,
    needs_token: bool,
    prefix: str,
    memory: float | None,
) -> None:
    """Check the study, print the dashboard's address, and serve it until interrupted."""
    if data_dir and not data_dir.is_dir():
        raise InputError(f"--data-dir {data_dir} is not a folder.")
    study = load_project(project) if project else None
    with importing_meanwhile("..dashboard.serving") as running:
        if study:
            for analysis in study.analyses.values():
                analysis.check()  # a fault in a file is better reported here than on a page
    running.result().run_server(
        ServerConfig(study, data_dir),
        address=address,
        port=_free_port(address, port),
        prefix=prefix,
        memory=memory,
        needs_token=needs_token,
        show=show,
    )


def _free_port(address: str, port: int | None) -> int:
    """Return `port` if it is free. Without one, return the default, or else any free port."""
    try:
        with socket.create_server((address, DEFAULT_PORT if port is None else port)) as trial:
            return trial.getsockname()[1]
    except (OSError, OverflowError) as error:
        if port is None and getattr(error, "errno", None) == errno.EADDRINUSE:
            return _free_port(address, 0)
        raise InputError(f"Cannot listen on {address}, port {port}: {error}") from error
