"""A link is an input that is a set of the project. It is written `set:NAME`."""

import hashlib
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import pandas as pd

from ...data.source import Source

PREFIX = "set:"


def is_link(value: Any) -> bool:
    """Tell whether a value is `set:NAME`, or a list of such texts."""
    texts = value if isinstance(value, list | tuple) else [value]
    return bool(texts) and all(isinstance(text, str) and text.startswith(PREFIX) for text in texts)


class Link(Source):
    """A Link is an input whose value is a set's members.

    `reference` is what the user wrote. If that is a list of sets, the value holds each one's
    members by its name. `readers` give the sets as they were at one moment, so a link never
    changes. The project puts a new link in its place.
    """

    def __init__(
        self,
        reference: str | list[str],
        readers: Mapping[str, Callable[[], Any]] | None = None,
        is_shuffled: bool = False,
    ) -> None:
        self.reference = reference
        self._readers = readers
        self.is_shuffled = is_shuffled
        texts = [reference] if isinstance(reference, str) else reference
        self.names = [text.removeprefix(PREFIX) for text in texts]
        self.name = ", ".join(PREFIX + name for name in self.names)
        self.path = None

    @cached_property
    def value(self) -> Any:  # type: ignore[override]
        if self._readers is None:
            raise self.error("a set needs the project that defines it.")
        members = {name: self._readers[name]() for name in self.names}
        return members[self.names[0]] if isinstance(self.reference, str) else members

    @cached_property
    def checksum(self) -> str:
        sets = self.value.values() if isinstance(self.value, dict) else [self.value]
        text = "\0".join(pd.DataFrame(members).to_csv() for members in sets)
        return hashlib.sha256(text.encode()).hexdigest()
