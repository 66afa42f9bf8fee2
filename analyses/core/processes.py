"""This module provides worker processes, which end when the process that started them does."""

import os
from contextlib import suppress
from functools import cache
from multiprocessing import Pipe
from threading import Thread
from typing import Any

# Unlike Python's own process pool, loky needs no `__main__` guard in a user's script.
from loky import get_reusable_executor

_IDLE_SECONDS = 30  # after which a worker ends


def process_pool(count: int) -> Any:
    """Return the calling thread's pool, with `count` workers."""
    receiver, _sender = _lifeline()
    return get_reusable_executor(
        count, timeout=_IDLE_SECONDS, initializer=_end_with_parent, initargs=(receiver,)
    )


@cache
def _lifeline() -> tuple[Any, Any]:
    """Return a pipe that carries nothing. It closes with this process, however that ends."""
    return Pipe(duplex=False)


def _end_with_parent(receiver: Any) -> None:
    """Have this worker end as soon as its parent's end of the pipe is closed."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            receiver.recv()
        os._exit(1)

    Thread(target=watch, daemon=True).start()
