"""regulens reads the regulatory code of a genome.

Each of the five analyses is a class whose settings are its keyword arguments and attributes, and
whose results are DataFrames: `MotifRules`, `MarkRules`, `Biclusters`, `RegionSelection` and
`TissueSpecificity`. `load_project` makes them from a project file, `view` shows one as a live page
in a notebook, and `figures` gives that page's figures. A fault in an input or a setting is raised
as an `InputError`.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .analyses.biclusters.analysis import Biclusters
    from .analyses.mark_rules.analysis import MarkRules
    from .analyses.motif_rules.analysis import MotifRules
    from .analyses.project.project import load_project
    from .analyses.region_selection.analysis import RegionSelection
    from .analyses.tissue_specificity.analysis import TissueSpecificity
    from .dashboard.figures import figures
    from .dashboard.notebook import view
    from .data.errors import InputError

__version__ = "0.2.0"
__all__ = [
    "Biclusters",
    "InputError",
    "MarkRules",
    "MotifRules",
    "RegionSelection",
    "TissueSpecificity",
    "figures",
    "load_project",
    "view",
]

# Imported on first use, so that `regulens --help` loads neither numba nor Panel.
_MODULES = {
    "Biclusters": ".analyses.biclusters.analysis",
    "InputError": ".data.errors",
    "MarkRules": ".analyses.mark_rules.analysis",
    "MotifRules": ".analyses.motif_rules.analysis",
    "RegionSelection": ".analyses.region_selection.analysis",
    "TissueSpecificity": ".analyses.tissue_specificity.analysis",
    "figures": ".dashboard.figures",
    "load_project": ".analyses.project.project",
    "view": ".dashboard.notebook",
}

# In a checkout these folders lie inside the package's own, but they are no part of it.
for _folder in ("benchmarks", "docs", "examples", "tests"):
    sys.modules[f"{__name__}.{_folder}"] = None  # type: ignore[assignment]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
