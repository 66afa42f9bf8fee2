"""This module sets up a server, in the same way for `regulens serve` and for `panel serve`."""

import argparse
import gc
from collections.abc import Sequence
from pathlib import Path
from threading import Thread
from typing import Any

import panel as pn
from bokeh.server.server import BaseServer

from ...data.budget import BUDGET, machine_memory
from ...data.errors import InputError
from .access import Access
from .warming import compile_ahead

DEMO_GIGABYTES = 4  # the most that a server with no files of its own takes by default
_IS_SET_UP = "regulens.is_set_up"  # a key in Panel's cache, which outlives a reload of modules


def set_budget(memory: float | None, has_own_files: bool) -> None:
    """Give the server's jobs `memory` GB in all, or by default half of the machine's memory."""
    if memory is None:
        memory = machine_memory() / 2e9
        if not has_own_files:
            memory = min(memory, DEMO_GIGABYTES)
    elif not 1 <= memory < 1e6:
        raise InputError(f"--memory is in GB, and must be from 1 to 999,999, not {memory:g}.")
    BUDGET.max_bytes = int(memory * 1e9)


def announce(access: Access) -> None:
    """Print where the dashboard is, and get ready for its first visitor.

    The address for other visitors follows, if it differs.
    """
    local = access.local_address()
    print(f"regulens is at {local}", flush=True)

    def announce_remote() -> None:
        if (remote := access.remote_address()) != local:
            print(f"From another machine or through a proxy: {remote}", flush=True)

    Thread(target=announce_remote, daemon=True).start()
    compile_ahead()


def panel_options(arguments: Sequence[str]) -> argparse.Namespace:
    """Parse what follows `--args` in `panel serve dashboard`."""
    parser = argparse.ArgumentParser(prog="panel serve dashboard --args")
    parser.add_argument("project", nargs="?", type=Path, metavar="PROJECT.toml")
    parser.add_argument("--no-token", dest="needs_token", action="store_false")
    parser.add_argument("--memory", type=float, metavar="GB")
    return parser.parse_args(arguments)


def set_up_panel_serve(context: Any, options: argparse.Namespace) -> None:
    """Guard the app of this context, unless Panel's own authentication does."""
    # Bokeh 3.10 gives its hooks no way to the server.
    servers = (each for each in gc.get_objects() if issubclass(type(each), BaseServer))
    (server,) = [each for each in servers if context in each._tornado._applications.values()]
    provider = server._tornado.auth_provider
    if not (provider.get_user or provider.get_user_async):
        is_demo = options.project is None
        announce(Access(server, context.url, options.needs_token, trusts_this_machine=is_demo))
    pn.state.cache[_IS_SET_UP] = True


def is_set_up() -> bool:
    """Tell whether `set_up_panel_serve` has run. Without that, nothing may be shown."""
    return _IS_SET_UP in pn.state.cache
