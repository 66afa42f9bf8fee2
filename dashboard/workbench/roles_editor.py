"""This module shows the role of each column of a table, and lets a visitor correct it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd
import panel as pn
import panel_material_ui as mui

from ...data.tables.cells import cell_text
from ...data.tables.columns import Table
from ...data.tables.roles import ONE_COLUMN_ROLES, ROLES
from ..components.fields import FIELD, Field
from ..components.page import stack
from ..components.result_table import ResultTable

_TOLD = "Told from the file"
# For each correction besides the roles: its label, and the value of each choice.
_MENUS: dict[str, tuple[str, dict[str, Any]]] = {
    "header": ("First row", {_TOLD: None, "Names the columns": True, "Is data": False}),
    "first_base": ("Positions count from", {_TOLD: None, "0, as in BED": 0, "1, as in GFF": 1}),
}


class RolesEditor:
    """A RolesEditor lists a table's columns. `on_change` is given all the corrections."""

    def __init__(self, on_change: Callable[[dict[str, Any]], object]) -> None:
        self._on_change = on_change
        self._corrections: Mapping[str, Any] = {}
        self._table = ResultTable(
            "columns",
            ("column", "first_value", "role", "meaning"),
            titles={"first_value": "First value"},
            disabled=False,
            shrinks=True,
            editors=dict.fromkeys(("column", "first_value", "meaning"))
            | {"role": {"type": "list", "values": list(ROLES)}},
            widths={"meaning": "40%"},
        )
        self._table.widget.on_edit(self._on_edit)
        self._menus = {
            key: Field(
                mui.Select(label=label, options=list(choices), value=_TOLD, **FIELD),
                partial(self._on_choice, key),
            )
            for key, (label, choices) in _MENUS.items()
        }
        menus = pn.Row(*(menu.widget for menu in self._menus.values()), sizing_mode="stretch_width")
        self.layout = stack(self._table.layout, menus)
        self.hide()

    def hide(self) -> None:
        self.layout.visible = False

    def show(self, table: Table | None, corrections: Mapping[str, Any]) -> None:
        """Show a table's roles. Without one, as after a fault, only the first row can be set."""
        self._corrections = corrections
        for key, (_, choices) in _MENUS.items():
            chosen = next(text for text, value in choices.items() if value == corrections.get(key))
            self._menus[key].show(value=chosen)
        self._menus["first_base"].widget.visible = table is not None and "start" in table.roles
        self._table.layout.visible = table is not None
        self.layout.visible = True
        if table is not None:
            columns = {
                "column": table.header,
                "first_value": [cell_text(cell) for cell in table.frame.head(1).to_numpy().flat]
                or "",
                "role": table.roles,
                "meaning": [ROLES[role] for role in table.roles],
            }
            self._table.show(pd.DataFrame(columns), "Click a column's role to correct it.")

    def _on_edit(self, event: Any) -> None:
        earlier = self._corrections.get("roles", {})
        if event.value in ONE_COLUMN_ROLES:  # it moves here from the column that had it
            earlier = {name: role for name, role in earlier.items() if role != event.value}
        roles = {**earlier, self._table.id_at(event.row): event.value}
        self._on_change({**self._corrections, "roles": roles})

    def _on_choice(self, key: str, choice: str) -> None:
        corrections = {**self._corrections, key: _MENUS[key][1][choice]}
        if key == "header":  # the columns get other names
            corrections["roles"] = None
        self._on_change({name: value for name, value in corrections.items() if value is not None})
