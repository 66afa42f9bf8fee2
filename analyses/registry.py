"""This module lists the analyses, by their names in a project file."""

from .biclusters.analysis import Biclusters
from .core.analysis import Analysis
from .mark_rules.analysis import MarkRules
from .motif_rules.analysis import MotifRules
from .region_selection.analysis import RegionSelection
from .tissue_specificity.analysis import TissueSpecificity

ANALYSES: dict[str, type[Analysis]] = {
    kind.key: kind
    for kind in (MotifRules, MarkRules, Biclusters, RegionSelection, TissueSpecificity)
}
