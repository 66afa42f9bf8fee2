"""An input that is a set of the project, written `set:NAME`."""

import hashlib
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import pandas as pd

from ...data.source import Source

PREFIX = "set:"


def is_link(value: Any) -> bool:
    texts = value if isinstance(value, list | tuple) else [value]
    return bool(texts) and all(isinstance(text, str) and text.startswith(PREFIX) for text in texts)


class Link(Source):
    """Its value is a set's members, or for a list of sets, each one's members by its name.

    `readers` give the sets as they were at one moment, so a link never changes. The project puts a
    new link in its place.
    """

    def __init__(
        self,
        text: str | list[str],
        readers: Mapping[str, Callable[[], Any]] | None = None,
        is_shuffled: bool = False,
    ) -> None:
        self.spelling, self._readers, self.is_shuffled = text, readers, is_shuffled
        self.names = [
            each.removeprefix(PREFIX) for each in ([text] if isinstance(text, str) else text)
        ]
        self.path, self.name = None, ", ".join(PREFIX + name for name in self.names)

    @cached_property
    def value(self) -> Any:  # type: ignore[override]
        if self._readers is None:
            raise self.error("a set needs the project that defines it.")
        members = {name: self._readers[name]() for name in self.names}
        return members[self.names[0]] if isinstance(self.spelling, str) else members

    @cached_property
    def checksum(self) -> str:
        parts = self.value.values() if isinstance(self.value, dict) else [self.value]
        return hashlib.sha256(
            "\0".join(pd.DataFrame(part).to_csv() for part in parts).encode()
        ).hexdigest()
