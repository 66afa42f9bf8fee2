"""`regulens serve` opens the dashboard on a project, or on the simulated demo."""

import errno
import socket
import webbrowser
from pathlib import Path
from threading import Thread
from typing import Any

import panel as pn

from ..analyses.core.work import stop_all_work
from ..analyses.project.project import load_project
from ..dashboard.server.access import Access
from ..dashboard.server.config import ServerConfig
from ..dashboard.server.startup import announce, set_budget
from ..dashboard.shell import Shell
from ..data.errors import InputError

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
    if study:
        for analysis in study.analyses.values():
            analysis.check()  # a fault in a file is better reported here than on a page
    config = ServerConfig(study, data_dir)
    port = _free_port(address, port)
    set_budget(memory, has_own_files=bool(study or data_dir))
    server: Any = pn.serve(
        lambda: Shell(config).layout,
        port=port,
        address=address,
        prefix=prefix,
        title="regulens",
        show=False,
        start=False,
        verbose=False,
    )
    access = Access(server, "/", needs_token)
    announce(access)
    if show:
        Thread(target=webbrowser.open, args=[access.local_address()], daemon=True).start()
    server.start()
    try:
        server.io_loop.start()
    finally:
        stop_all_work()


def _free_port(address: str, port: int | None) -> int:
    """Return `port` if it is free. Without one, return the default, or else any free port."""
    try:
        with socket.create_server((address, DEFAULT_PORT if port is None else port)) as trial:
            return trial.getsockname()[1]
    except (OSError, OverflowError) as error:
        if port is None and getattr(error, "errno", None) == errno.EADDRINUSE:
            return _free_port(address, 0)
        raise InputError(f"Cannot listen on {address}, port {port}: {error}") from error
