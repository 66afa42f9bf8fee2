"""This script prints settings.md from the params. `make docs` runs it."""

import json
from typing import Any

from regulens.analyses.core.analysis import Analysis
from regulens.analyses.core.documentation import allowed_range
from regulens.analyses.core.settings import Input
from regulens.analyses.registry import ANALYSES

_COMMON = ("seed", "shuffle")


def _allowed(declared: Any) -> str:
    if objects := getattr(declared, "objects", None):
        return ", ".join(f"`{each}`" for each in objects)
    return allowed_range(declared)


def _table(settings: dict[str, Any]) -> str:
    rows = ["| Setting | Default | Allowed | Meaning |", "|---|---|---|---|"]
    for name, declared in settings.items():
        default = "" if declared.default is None else f"`{json.dumps(declared.default)}`"
        allowed = "an input" if isinstance(declared, Input) else _allowed(declared)
        rows.append(f"| `{name}` | {default} | {allowed} | {declared.label}. {declared.doc} |")
    return "\n".join(rows)


print("# Settings\n\nGenerated from the code. A setting with no default is unset.")
print(f"\n## Every analysis\n\n{_table({name: vars(Analysis)[name] for name in _COMMON})}")
for key, kind in ANALYSES.items():
    own = {name: each for name, each in kind.declared.items() if name not in _COMMON}
    print(f"\n## {kind.title}\n\n`[{key}]` in a project file, and `{kind.__name__}` in Python.")
    print(f"Its tables are {', '.join(f'`{name}`' for name in kind.tables)}.\n\n{_table(own)}")
