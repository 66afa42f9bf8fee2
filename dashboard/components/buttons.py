"""All buttons are made here, so that they share one style."""

from collections.abc import Callable
from typing import Any

import panel_material_ui as mui
import param

_STYLE: dict[str, Any] = {"size": "small", "variant": "text", "margin": (0, 2), "align": "center"}


def button(label: str | param.rx, action: Callable[[], object], **options: Any) -> mui.Button:
    return mui.Button(label=label, on_click=lambda _: action(), **_STYLE | options)
