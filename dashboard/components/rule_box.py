"""A rule is typed in a box that is as high as its text, and in which Enter ends the typing."""

from typing import Any

import panel_material_ui as mui

from .fields import FIELD
from .html import Html

_AS_HIGH_AS_ITS_TEXT = {"fieldSizing": "content", "height": "auto !important"}


class BesideRuleBox(Html):
    """Shows markup, and brings the script that keeps Enter from breaking a rule's line.

    A page that has a `rule_box` must have one of these too.
    """

    _esm = f"""
    addEventListener("keydown", event => {{
      const is_rule = event.composedPath()[0].matches?.("textarea[enterkeyhint=go]")
      if (is_rule && event.key === "Enter") event.preventDefault()
    }})
    {Html._esm}"""


def rule_box(label: str, placeholder: str, **options: Any) -> mui.TextInput:
    """Return a text box in which a long rule wraps."""
    box: Any = mui.TextInput(
        label=label,
        placeholder=placeholder,
        enter_key_hint="go",
        sx={"& textarea": _AS_HIGH_AS_ITS_TEXT},
        **FIELD | options,
    )
    # The `TextAreaInput` of panel-material-ui 0.18 takes Enter as a new line.
    box._constants = box._constants | {"multiline": True}
    return box
