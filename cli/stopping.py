"""This module lets SIGTERM, which SLURM and Docker send, stop a command as Ctrl+C does."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


class Terminated(KeyboardInterrupt):
    """Terminated is raised in the main thread when the process gets SIGTERM."""


@contextmanager
def stopping_on_sigterm() -> Iterator[None]:
    """Raise `Terminated` on SIGTERM, so that drafts, uploads and workers are cleared away."""

    def stop(*_arguments: object) -> None:
        raise Terminated

    earlier = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)
