"""This module lets a visitor paste genes in place of a file."""

from collections.abc import Callable

import panel_material_ui as mui

from ...analyses.motif_rules.inputs import pasted_genes
from ...data.source import Source
from ..components.buttons import button
from ..components.fields import FIELD
from ..components.page import row, stack


def pasted_lists(source: Source | None) -> dict[str, list[str]]:
    """Return the lists of an input that holds them itself, by name. A file or a set gives none."""
    value = source.value if type(source) is Source else None
    return dict(value) if isinstance(value, dict) else {}


class ListPaster:
    """A ListPaster takes a list of genes, and calls `on_lists` with all of the input's lists."""

    def __init__(self, on_lists: Callable[[dict[str, list[str]]], object]) -> None:
        self._on_lists = on_lists
        self._earlier: dict[str, list[str]] = {}
        style = FIELD | {"margin": (7, 0)}
        self.genes = mui.TextAreaInput(
            label="Or paste gene ids or names", rows=4, max_length=10**7, **style
        )
        self.name = mui.TextInput(label="Name of the group", **style)
        add = button("Add the list", self.add, variant="outlined", margin=(0, 0, 0, 8))
        self.layout = stack(self.genes, row(self.name, add))

    def show(self, source: Source | None, takes_many: bool) -> None:
        """Prepare for an input. One that takes many lists keeps those that it has."""
        self._earlier = pasted_lists(source) if takes_many else {}
        self.name.visible = takes_many

    def add(self) -> None:
        """Hand over what was pasted. It replaces a list only if it was given that list's name."""
        genes = pasted_genes(self.genes.value)
        if not genes:
            return
        name = self.name.value.strip()
        if not name:
            numbered = (f"list{number}" for number in range(2, len(self._earlier) + 2))
            name = next(each for each in ("list", *numbered) if each not in self._earlier)
        for box in (self.genes, self.name):
            box.value = ""
        self._on_lists(self._earlier | {name: genes})
