"""regulens: read the regulatory code of a genome."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .analyses.biclusters.analysis import Biclusters
    from .analyses.mark_rules.analysis import MarkRules
    from .analyses.motif_rules.analysis import MotifRules
    from .analyses.project.project import load_project
    from .analyses.region_selection.analysis import RegionSelection
    from .analyses.tissue_specificity.analysis import TissueSpecificity
    from .dashboard.notebook import view
    from .data.errors import InputError

__all__ = [
    "Biclusters",
    "InputError",
    "MarkRules",
    "MotifRules",
    "RegionSelection",
    "TissueSpecificity",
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
    "load_project": ".analyses.project.project",
    "view": ".dashboard.notebook",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
