"""This module runs the server of `regulens serve`."""

import webbrowser
from threading import Thread
from typing import Any

import panel as pn

from ..analyses.core.work import stop_all_work
from .server.access import Access
from .server.config import ServerConfig
from .server.startup import announce, set_budget
from .shell import Shell


def run_server(
    config: ServerConfig,
    *,
    address: str,
    port: int,
    prefix: str,
    memory: float | None,
    needs_token: bool,
    show: bool,
) -> None:
    """Print the dashboard's address, and serve it until interrupted. `show` opens a browser."""
    set_budget(memory, has_own_files=bool(config.user_project or config.data_dir))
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
