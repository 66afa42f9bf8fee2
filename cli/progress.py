"""This module shows progress bars, but only on a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a function that takes a task, its steps done and its total, and moves its bar."""
    bars: dict[str, tqdm] = {}

    def report(task: str, done: int, total: int) -> None:
        if task not in bars:
            bars[task] = tqdm(desc=task, total=total, leave=False, disable=None)
        bars[task].update(done - bars[task].n)
        if done == total:
            bars.pop(task).close()

    try:
        yield report
    finally:
        for bar in bars.values():
            bar.close()
