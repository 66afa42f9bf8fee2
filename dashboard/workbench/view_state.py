"""This module restores what a visitor was looking at, from their tab or from a link."""

from collections.abc import Mapping
from typing import Any

from ..components.page import Page


def show_view(page: Page[Any], view_state: Mapping[str, Any]) -> None:
    """Give a page this view. One that it cannot take, as from a mangled link, changes nothing."""
    first = page.view_state
    try:
        page.set_view_state(view_state)
    except (ValueError, TypeError, LookupError):
        page.set_view_state(first)
