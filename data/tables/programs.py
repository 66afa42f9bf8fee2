"""This module holds all that is known about how other programs name their columns.

Names are patterns for a header without its case and punctuation, as `fold` gives it.
"""

from typing import NamedTuple

from .cells import CHROMOSOME_HEADERS, ID_HEADER

# The role that a whole header suggests. The first match counts.
HEADERS = {
    "group": "celltypes?|(seurat)?clusters?(id)?|group|leiden|louvain|ident|module",
    "id": f"{ID_HEADER}|y?orf|uid|idref|probe(set)?(id)?|peakid|feature(name)?|geneshortname",
    "chrom": "|".join(CHROMOSOME_HEADERS),
    "start": "(chrom|tx|gene|transcript)?start(bp|position)?|begin",
    "end": "(chrom|tx|gene|transcript)?end(bp|position)?|stop",
    "strand": "strand",
    "summit": "(abs)?summit|peak",
    "annotation": "gweight|gorder|width|eff(ective)?length|genelength|(percentage)?genegccontent",
    "fold_change": "avgdiff|postfc",
    "p_value": "ppee",
    "statistic": "basemean|lfcse|aveexpr|logcpm|pct[12]|scores?|rank",
}
# The role that the first or last words of a header suggest, as in `heat_padj` or `Wormbase_ID`.
HEADER_PARTS = {
    "adjusted_p": "padj|p(val|value)?s?adj(ust|usted)?|adj(usted)?p(val|value)?|fdr|[qs]val(ue)?",
    "p_value": "pval(ue)?s?",
    "fold_change": "(avg)?log2?(fc|foldchanges?)|foldchange|lfc",
    "id": "id|symbol|entrez(gene)?(id)?|geneid|genename",
    "annotation": "length",
}
# These are a sheet's remarks and totals. In a DataFrame, a column of numbers keeps such a name.
SHEET_HEADERS = {
    "annotation": "(description|remark|comment|note)s?|weight",
    "statistic": "totals?|sum|mean|average",
}
# These name a column of groups if it holds words, and otherwise one sample.
GROUP_OR_SAMPLE = "cell|tissue|neuron|type|condition|sample|label"
# STAR writes no header. Its first row starts with this, and these are its columns.
STAR_START, STAR_HEADER = "N_unmapped", ["gene", "unstranded", "stranded_first", "stranded_second"]


class Program(NamedTuple):
    """A Program describes a table in which names alone do not tell the values or the first base."""

    name: str
    signs: str  # headers that it always has; one with capitals must be spelled so
    values: str = ".*"  # which of its columns of numbers are values
    first_base: int = 0


PROGRAMS = (
    Program("Salmon", "effectivelength tpm numreads", "tpm"),
    Program("kallisto", "efflength estcounts tpm", "tpm"),
    Program("RSEM", "expectedcount tpm", "tpm"),
    Program("StringTie", "reference coverage fpkm tpm", "tpm", first_base=1),
    Program("Cufflinks", "trackingid classcode", ".*fpkm"),
    Program("the GDC", "strandedfirst tpmunstranded", "tpmunstranded"),
    Program("STAR", "unstranded strandedfirst", "unstranded"),
    Program("featureCounts", "Geneid Chr Start End Strand", first_base=1),
    Program("featureCounts (SAF)", "GeneID Chr Start End Strand", first_base=1),
    Program("BioMart", "genestartbp", first_base=1),
    Program("BioMart", "transcriptstartbp", first_base=1),
    Program("biomaRt", "chromosomename startposition", first_base=1),
    Program("biomaRt", "chromosomename transcriptstart", first_base=1),
    Program("HOMER", "peakid chr start", first_base=1),
    Program("MACS", "length pileup foldenrichment", "foldenrichment", first_base=1),
)
