"""This module lists each analysis's guide, and so its page, by its name in a project file."""

from .biclusters.guide import GUIDE as BICLUSTERS
from .mark_rules.guide import GUIDE as MARK_RULES
from .motif_rules.guide import GUIDE as MOTIF_RULES
from .region_selection.guide import GUIDE as REGION_SELECTION
from .tissue_specificity.guide import GUIDE as TISSUE_SPECIFICITY

GUIDES = {
    "motif_rules": MOTIF_RULES,
    "mark_rules": MARK_RULES,
    "biclusters": BICLUSTERS,
    "region_selection": REGION_SELECTION,
    "tissue_specificity": TISSUE_SPECIFICITY,
}
