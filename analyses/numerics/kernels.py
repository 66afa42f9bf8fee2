"""The decorator that compiles a hot loop."""

from functools import partial
from typing import Any

from numba import njit

kernel: Any = partial(njit, nogil=True, cache=True)
