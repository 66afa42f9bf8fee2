"""This module takes and gives an input in the form that also says how its table is to be read.

In a project file, that is `{ file = "counts.txt", roles = { Length = "value" } }`.
"""

from collections.abc import Mapping
from copy import copy
from typing import Any

from ...data.errors import InputError, examples, unknown_name
from ...data.source import Source
from ...data.tables.columns import Table
from ...data.tables.roles import ROLES
from .frozen import frozen

_KEYS = ("roles", "header", "first_base")


def has_corrections(value: Any) -> bool:
    """Tell this form from a dict of columns, which may have one called `file`."""
    return isinstance(value, Mapping) and "file" in value and not isinstance(value["file"], list)


def corrected(source: Source, corrections: Mapping[str, Any]) -> Source:
    """Return a copy of an input with these corrections, after checking them."""
    for key in corrections:
        if key not in _KEYS:
            raise unknown_name("key of an input called", key, ("file", *_KEYS))
    roles = corrections.get("roles", {})
    if not isinstance(roles, Mapping):
        raise InputError('roles must be a table such as { Length = "value" }.')
    for role in map(str, roles.values()):
        if role not in ROLES:
            raise unknown_name("role", role, ROLES)
    if not isinstance(corrections.get("header", True), bool):
        raise InputError("header must be true or false.")
    if corrections.get("first_base", 0) not in (0, 1):
        raise InputError("first_base must be 0 or 1.")
    if roles:  # clusters are often named by numbers
        corrections = {**corrections, "roles": {str(name): role for name, role in roles.items()}}
    twin = copy(source)
    twin.corrections = frozen(dict(corrections))
    return twin


def describe_roles(table: Table) -> str:
    """Say in one line which columns have which role."""
    parts = [
        f"{role}: {examples((name or '(no name)' for name in table.names(role)), 12)}"
        for role in ROLES
        if role in table.roles
    ]
    if "start" in table.roles:
        parts.append(f"positions count from {table.first_base}")
    origin = f", as {table.program} writes them" if table.program else ""
    return f"columns of {table.source.short_name}{origin}: {'; '.join(parts)}"
