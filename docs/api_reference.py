"""This script prints api.md from the docstrings of the public names. `make docs` runs it."""

import inspect
import re
from textwrap import dedent
from typing import Any

import regulens
from regulens.analyses.core.analysis import Analysis
from regulens.analyses.project.project import Project
from regulens.analyses.registry import ANALYSES
from regulens.analyses.rules.hypotheses import RuleAnalysis
from regulens.dashboard.registry import GUIDES

_PROJECT_METHODS = ("copy", "to_toml", "write_results")  # the others serve the dashboard
_NOT_FOR_FIGURES = ("name", "listing", "question", "figure", "background", "fallback")
_SECTION = re.compile(r"^(\w+)\n-+\n", re.MULTILINE)
_ENTRY = re.compile(r"^(\S.*)\n((?: +.*\n?)+)", re.MULTILINE)


def _markdown(documented: Any, without: tuple[str, ...] = ()) -> str:
    """Turn a docstring in numpy's style into Markdown, without the sections that are named."""
    introduction, *sections = _SECTION.split(inspect.getdoc(documented) or "")
    parts = [introduction.strip()]
    for title, text in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            parts.append(_examples(text.strip()))
        elif title not in without:
            entries = (
                f"- `{name}`: {' '.join(about.split())}" for name, about in _ENTRY.findall(text)
            )
            parts += [f"**{title}**", "\n".join(entries)]
    return "\n\n".join(parts)


def _examples(text: str) -> str:
    words, prompt, session = text.partition(">>>")
    if prompt:
        return f"{words}```pycon\n{prompt}{session}\n```"
    words, _, code = text.partition("::")
    return f"{words}\n\n```python\n{dedent(code).strip()}\n```".lstrip()


def _call(name: str, function: Any) -> str:
    """Write how a function is called, without the annotations of types."""
    parameters = inspect.signature(function).parameters.values()
    plain = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return f"{name}{inspect.Signature(plain)}"


def _print_members(kind: type, prefix: str, names: list[str] | tuple[str, ...]) -> None:
    for name in names:
        member = inspect.getattr_static(kind, name)
        usage = name if isinstance(member, property) else _call(name, member)
        print(f"\n### `{prefix}.{usage}`\n\n{_markdown(member)}")


def _public_members(kind: type) -> list[str]:
    return [
        name
        for name, member in vars(kind).items()
        if (inspect.isfunction(member) or type(member) is property)
        and not name.startswith("_")
        and name != "snapshot"
    ]


print("# Python reference\n")
print(
    "This page is generated from the code. [Using regulens from Python](python.md) introduces it."
)

print("\n## Functions")
for name in regulens.__all__:
    if inspect.isfunction(function := getattr(regulens, name)):
        print(f"\n### `{_call(name, function)}`\n\n{_markdown(function)}")

print("\n## The analyses")
for kind in ANALYSES.values():
    anchor = kind.title.lower().replace(" ", "-")
    tables = ", ".join(f"[`{name}`](columns.md#{anchor}-{name})" for name in kind.tables)
    print(f"\n### `{kind.__name__}(**settings)`\n")
    print(_markdown(kind, without=("Parameters", "Attributes")))
    print(f"\nIt takes [these settings](settings.md#{anchor}). Its tables are {tables}.")

print("\n## The figures")
for key, kind in ANALYSES.items():
    guide = GUIDES[key]
    selectable = ", ".join(f"`{name}`" for name in guide.page.param if name not in _NOT_FOR_FIGURES)
    print(f"\n### Figures of {kind.title.lower()}\n\nYou can select {selectable}.\n")
    print("| Figure | How to read it |\n|---|---|")
    for name, figure in guide.figures.items():
        about = figure.help or _markdown(figure).partition("\n\n")[0]
        print(f"| `{name}` | {' '.join(about.split())} |")

print("\n## What every analysis has")
_print_members(Analysis, "analysis", _public_members(Analysis))
print("\n## What the two rule analyses also have")
_print_members(RuleAnalysis, "analysis", _public_members(RuleAnalysis))
print(f"\n## Project\n\n{_markdown(Project)}")
_print_members(Project, "project", _PROJECT_METHODS)
print(f"\n## InputError\n\n{_markdown(regulens.InputError)}")
