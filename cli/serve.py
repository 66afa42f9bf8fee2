"""`regulens serve` opens the dashboard on a project, or on the simulated demo."""

import errno
import signal
import socket
import webbrowser
from pathlib import Path
from threading import Thread
from typing import Any

import panel as pn
from bokeh.server.auth_provider import NullAuth

from ..analyses.project.project import load_project
from ..dashboard.server.config import ServerConfig
from ..dashboard.server.token import TokenAccess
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
    is_everywhere = address in ("0.0.0.0", "")
    host = socket.getfqdn() if is_everywhere else address
    origins = {f"{name}:{port}" for name in (host, "localhost", "127.0.0.1")}
    access = TokenAccess(port) if needs_token else None
    server: Any = pn.serve(
        lambda: Shell(config).layout,
        port=port,
        address=address,
        websocket_origin=["*"] if is_everywhere else list(origins),
        auth_provider=access or NullAuth(),
        title="regulens",
        show=False,
        start=False,
        verbose=False,
    )
    url = f"http://{host}:{port}/"
    if access:
        url += f"?token={access.token}"
    print(f"regulens is at {url}", flush=True)
    if show:
        Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that uploads are removed
    server.start()
    server.io_loop.start()


def _free_port(address: str, port: int | None) -> int:
    """Return `port` if it is free. Without one, return the default, or else any free port."""
    try:
        with socket.create_server((address, DEFAULT_PORT if port is None else port)) as trial:
            return trial.getsockname()[1]
    except (OSError, OverflowError) as error:
        if port is None and getattr(error, "errno", None) == errno.EADDRINUSE:
            return _free_port(address, 0)
        raise InputError(f"Cannot listen on {address}, port {port}: {error}") from error
