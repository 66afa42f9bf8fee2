"""This module writes what Python's help, a prompt and a notebook show of an analysis."""

import inspect
from collections.abc import Mapping
from html import escape
from typing import Any

import param

from ...data.source import Source
from .settings import Input, Rules
from .tables import Table, indented

_MOST_CHARACTERS = 60  # of one setting's value in a summary
_TYPE_NAMES = (  # a subclass comes before its base
    (Input, "path or object"),
    (Rules, "list of str"),
    (param.Boolean, "bool"),
    (param.Integer, "int"),
    (param.Number, "float"),
    (param.String, "str"),
    (param.Range, "(int, int)"),
    (param.List, "list"),
    (param.Dict, "dict"),
)


def signature(declared: Mapping[str, Any]) -> inspect.Signature:
    """Return a signature with one keyword for each setting."""
    return inspect.Signature(
        [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=setting.default)
            for name, setting in declared.items()
        ]
    )


def class_docstring(written: str, declared: Mapping[str, Any], tables: Mapping[str, Table]) -> str:
    """Add a section on the settings and one on the tables to a docstring, before its examples."""
    introduction, heading, examples = inspect.cleandoc(written).partition("Examples\n--------")
    lines = [introduction.rstrip(), "", "Parameters", "----------"]
    for name, setting in declared.items():
        default = "optional" if setting.default is None else f"default {setting.default!r}"
        kind = ", ".join(filter(None, [_type_name(setting), allowed_range(setting), default]))
        lines += [f"{name} : {kind}", indented(f"{setting.label}. {setting.doc}")]
    lines += ["", "Attributes", "----------"]
    for name, table in tables.items():
        lines += [f"{name} : DataFrame", indented(table.summary)]
    return "\n".join([*lines, "", heading + examples]).rstrip()


def allowed_range(setting: Any) -> str:
    """Describe a number's bounds, as in 'above 0 to 1'. Other settings give an empty text."""
    if not isinstance(setting, param.Number | param.Range) or setting.bounds is None:
        return ""
    low, high = setting.bounds
    includes_low, includes_high = setting.inclusive_bounds
    words = []
    if low is not None:
        words.append(f"{'from' if includes_low else 'above'} {low:,}")
    if high is not None:
        words.append(f"{'to' if includes_high else 'below'} {high:,}")
    return " ".join(words)


def _type_name(setting: Any) -> str:
    if isinstance(setting, param.ListSelector):
        return "list of " + ", ".join(map(repr, setting.objects))
    if isinstance(setting, param.Selector):
        return "{" + ", ".join(map(repr, setting.objects)) + "}"
    return next((name for kind, name in _TYPE_NAMES if isinstance(setting, kind)), "object")


def short_text(value: Any) -> str:
    """Show a setting's value in a few characters. An input goes by its name."""
    text = repr(value.short_name if isinstance(value, Source) else value)
    if len(text) > _MOST_CHARACTERS:
        return text[: _MOST_CHARACTERS - 1] + "…"
    return text


def html_summary(
    title: str, question: str, settings: Mapping[str, Any], tables: Mapping[str, Table]
) -> str:
    """Summarise an analysis for a notebook, without reading or computing anything."""

    def section(heading: str, entries: Mapping[str, str]) -> str:
        cell = '<td style="text-align: left">'
        rows = "".join(
            f"<tr>{cell}<code>{name}</code></td>{cell}{escape(text)}</td></tr>"
            for name, text in entries.items()
        )
        return f'<tr><th colspan="2" style="text-align: left">{heading}</th></tr>{rows}'

    values = {name: short_text(value) for name, value in settings.items()}
    summaries = {name: table.summary for name, table in tables.items()}
    return (
        f"<p><b>{escape(title)}.</b> {escape(question)}</p><table>"
        + section("Settings that differ from the defaults", values)
        + section("Tables, which are computed when you read them", summaries)
        + "</table>"
    )
