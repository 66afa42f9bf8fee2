"""This module declares the result tables of region selection, and what their columns mean."""

from ..core.tables import Table

_CHROM = "The chromosome, or `rows` if the signal has no coordinates."
_DIRECTION = (
    "`enriched`, or `depleted` if it is below the condition that it is compared with. With"
    " `as_in_paper`, any negative score is `depleted`."
)
_GENE_SET_COLUMNS = {
    "term": "The name of the gene set.",
    "n_genes": "The number of the set's genes that overlap any bin, selected or not.",
    "n_selected": "The number of the set's genes that overlap a tested bin.",
    "expected": "The `n_selected` that as many genes would give if they were drawn at random.",
    "p_fisher": "The one-sided p of Fisher's test, which ignores the genes' lengths and places.",
    "p_value": "How often a circular shift of the tested bins along each chromosome favours the"
    " set at least as much.",
    "q_value": "The false discovery rate of `p_value`, over this table's rows.",
    "names_mark": "Whether the set's name contains the mark's, in any letter case.",
    "significant": "Whether `q_value` is within `enrichment_fdr`.",
}

REGIONS = Table(
    "regions",
    "The bins that are selected at the FDR, one in each row, by chromosome and start.",
    {
        "chrom": _CHROM,
        "start": "The bin's first base, from 0, or its row's number if there are no coordinates.",
        "end": "The position just after the bin's last base.",
        "score": "The bin's value in the region vector, less the background's centre, over σ.",
        "p_value": "The bin's chance of being a false call, which is its local FDR. With"
        " `as_in_paper`, the chance that a bin of the background scores as far from 0.",
        "q_value": "The false discovery rate over all the bins, selected or not.",
        "direction": _DIRECTION,
    },
)
DOMAINS = Table(
    "domains",
    "The runs of adjacent selected bins of one direction, by chromosome and start.",
    {
        "domain": "The domain's name, which is its place written as `chrom:start-end`.",
        "chrom": _CHROM,
        "start": "The start of the domain's first bin, counted from 0.",
        "end": "The end of the domain's last bin, which is just after its last base.",
        "n_bins": "The number of bins in the domain.",
        "score": "The score of the domain's strongest bin, which is the one farthest from 0.",
        "q_value": "The smallest false discovery rate of any of its bins.",
        "direction": _DIRECTION,
        "summit": "The position in the strongest bin where its highest slice and that one's"
        " neighbours balance. Without slices, it is where the bin and its neighbours do.",
        "fold_enrichment": "The domain's reads over those of the smoothed control at equal total"
        " depth, or over the genome's mean if there is no control. Against another condition, it"
        " also allows for how well each immunoprecipitation worked. It is empty with"
        " `as_in_paper`.",
        "genes": "The names of the genes that the domain overlaps, with commas between them.",
    },
)
GENES = Table(
    "genes_table",
    "The genes that overlap a selected bin of `direction`, with the strongest first. A gene with"
    " copies in several places is given at the strongest. It is empty without gene models.",
    {
        "gene": "The gene's id in the gene models.",
        "name": "The gene's symbol, or its id if the gene models give none.",
        "chrom": "The chromosome, as the gene models name it.",
        "start": "The first base of the gene's overlapping transcripts, counted from 0.",
        "end": "The position just after the last base of those transcripts.",
        "strand": "The strand from which the gene is transcribed.",
        "n_bins": "The number of those bins that the gene overlaps.",
        "score": "The score of the strongest of those bins, which is the one farthest from 0.",
        "direction": _DIRECTION,
    },
)
ENRICHMENT = Table(
    "enrichment",
    "The test of each gene set among the genes of the selected bins of `direction`, with the"
    " smallest p first. Sets with fewer than 3 genes in the bins are left out. It needs `genes`"
    " and `gene_sets`.",
    _GENE_SET_COLUMNS,
)
PEAK_ENRICHMENT = Table(
    "peak_enrichment",
    "The same test as in `enrichment`, on the bins that overlap another caller's peaks. It needs"
    " `peaks`, `genes` and `gene_sets`.",
    _GENE_SET_COLUMNS,
)
AGREEMENT = Table(
    "agreement",
    "One row that compares the enriched bins with the bins that overlap another caller's peaks."
    " It is empty without `peaks`.",
    {
        "n_enriched": "The number of bins that are selected as enriched.",
        "n_in_peaks": "The number of bins that overlap a peak.",
        "n_both": "The number of enriched bins that overlap a peak.",
        "precision": "Of the enriched bins, the share that overlap a peak.",
        "recall": "Of the bins that overlap a peak, the share that are enriched.",
    },
)
MIXTURE = Table(
    "mixture",
    "Where the selected bins fall when mixtures of 1 to 4 Gaussians are fitted to all the scores"
    " (the paper's Table 6). A row is one cluster of one mixture.",
    {
        "n_gaussians": "The number of Gaussians in the mixture.",
        "bic": "The mixture's Bayesian information criterion, signed so that larger is better.",
        "cluster": "The Gaussian that the bins most likely come from, from 1 for the lowest mean.",
        "n_other": "The number of the cluster's bins that are not selected.",
        "n_selected": "The number of the cluster's bins that are selected.",
    },
)
