"""These are the page's words and colours for the kinds of features and the groups of genes."""

from ...analyses.tissue_specificity.calls import NOT_EXPRESSED, REASONS
from ..components.colours import BLUE, GREEN, GREY, ORANGE, PINK, SKY

KINDS = {
    "promoter": "Marks at the promoter",
    "table": "Features in the table",
    "body": "Marks in the gene body",
    "control": "Marks 50 kb away",
    "length": "Gene length alone",
    "expression": "Expression alone",
}
KIND_COLOURS = dict(zip(KINDS, (BLUE, BLUE, GREEN, GREY, SKY, PINK), strict=True))
GROUP_COLOURS = {
    "specific": ORANGE,
    "housekeeping": BLUE,
    "predicted": GREEN,
    "highly expressed": GREY,
}
# The name of this position is too long for an axis.
SHORT_POSITIONS = {"20 nucleosomes after the first exon": "3 kb after exon 1"}
CLASSES = {"cpg": "CpG island", "non_cpg": "No CpG island", "all": "All"}
# Why a gene with a high score is not predicted, as the end of a sentence about it.
WITHHELD = REASONS | {NOT_EXPRESSED: "below the minimum expression"}
MEASURES = {"auc": "AUC", "sensitivity": "Sensitivity", "ppv": "PPV"}
