"""This module describes each input's format in a sentence, with a small example."""

from typing import NamedTuple


class Format(NamedTuple):
    """A Format holds a description, and an example with the file name that it downloads as."""

    text: str
    file_name: str
    example: str


_TABLE = "A table as TSV, CSV, xlsx or Parquet: "


def _table(text: str, name: str, *rows: str) -> Format:
    """Describe a table. In the example's rows, spaces stand for tabs."""
    lines = "".join(row.replace(" ", "\t") + "\n" for row in rows)
    return Format(_TABLE + text, f"{name}.tsv", lines)


_FASTA = Format(
    "FASTA, which may be gzipped.",
    "sequences.fa",
    ">gene1\nTTGATAAGCAGCTGTTAC\n>gene2\nACCAGCTGTTTGACTCAT\n",
)
_BED = Format(
    "BED, narrowPeak or broadPeak.", "regions.bed", "chr1\t1000\t1500\nchr1\t8200\t9000\n"
)
_GENES = Format(
    "GFF3, GTF, refGene, or BED with strands.",
    "genes.bed",
    "chr1\t1000\t5000\tgene1\t0\t+\nchr1\t9000\t12000\tgene2\t0\t-\n",
)
_LIST = Format("One name a line.", "names.txt", "name1\nname2\nname3\n")
_TRACKS = Format(
    "BAM, bigWig, bedGraph, wig, peaks or BED of reads. Their marks are told from their names, and"
    " can be corrected below. Or a sample sheet that names such files.",
    "tracks.tsv",
    "file\tmark\tsample\tcondition\nrep1.bw\tH3K27ac\trep1\tChIP\ninput1.bw\tH3K27ac\trep1\tInput\n",
)

# The key is an input's name, or ANALYSIS.INPUT where the analyses differ.
FORMATS = {
    **dict.fromkeys(("promoters", "genome"), _FASTA),
    **dict.fromkeys(("loci", "blacklist", "peaks", "cpg_islands"), _BED),
    **dict.fromkeys(("genes", "transfer_genes"), _GENES),
    **dict.fromkeys(("tracks", "extra_tracks", "transfer_tracks"), _TRACKS),
    **dict.fromkeys(("modifiers", "specific_genes", "housekeeping_genes"), _LIST),
    "groups": Format(
        "A list has one gene a line, and is a group by its file's name. A GMT or a table of markers"
        " names its own groups. A table of differential expression gives `up` and `down`, and its"
        " cut-offs are sliders on the page.",
        "group.txt",
        "gene1\ngene2\ngene3\n",
    ),
    "motif_rules.background_genes": _LIST._replace(
        text="One gene a line. Without it, groups are compared with all other promoters, or with"
        " the other genes of a table that lists all that it tested."
    ),
    "motif_rules.genome": Format(
        "FASTA, which may be gzipped, or 2bit. Its chromosomes must be those of the gene models or"
        " the peaks.",
        "genome.fa",
        ">chr1\nTTGATAAGCAGCTGTTAC\n>chr2\nACCAGCTGTTTGACTCAT\n",
    ),
    "motif_rules.peaks": _BED._replace(
        text="BED or narrowPeak, which is cut from the genome around each summit or middle. Or"
        " FASTA, which needs no genome. Files are compared with each other, and one alone with"
        " shuffles of itself.",
        file_name="peaks.bed",
    ),
    "motif_rules.background_peaks": _BED._replace(
        text="BED or narrowPeak with a genome, or FASTA, such as all open chromatin."
    ),
    "extra_consequents": _LIST,
    "motifs": Format(
        "MEME, JASPAR, TRANSFAC, HOMER, CIS-BP or UniPROBE.",
        "motifs.jaspar",
        ">M1 E-box\nA [ 0 20  0  0  0  0 ]\nC [20  0  2 18  0  0 ]\nG [ 0  0 18  2  0 20 ]\n"
        "T [ 0  0  0  0 20  0 ]\n",
    ),
    "sites": _table(
        "a row for each site. Or FIMO's TSV.",
        "sites",
        "gene motif start end",
        "gene1 E-box 4 10",
        "gene2 E-box 10 16",
    ),
    "motif_rules.expression": _table(
        "genes, then a column for each cell type. Or two columns, `gene` and `cell_type`."
        " Or single cells as .h5ad, with their column of cell types chosen in the sidebar.",
        "expression",
        "gene neuron muscle",
        "gene1 12.5 0",
        "gene2 0 3.1",
    ),
    "expression": _table(
        "genes, then a column for each condition.",
        "expression",
        "gene heat cold salt",
        "gene1 1.2 -0.4 0.3",
        "gene2 0.1 0.9 -1.1",
    ),
    "gene_names": _table("ids, then `name`.", "names", "gene name", "gene1 hlh-4", "gene2 pha-4"),
    "marks": _table(
        "genes, then a column for each mark.",
        "marks",
        "gene H3K9ac H3K4me3",
        "gene1 0.8 1.4",
        "gene2 -0.2 0.1",
    ),
    "binding": _table(
        "genes, then ratios, 0/1 calls or p-values for each factor.",
        "binding",
        "gene ABF1 RAP1",
        "gene1 1.1 2.9",
        "gene2 0.9 1.0",
    ),
    "biclusters.signal": _table(
        "`locus`, `mark`, then a column for each bin, named by where it starts.",
        "signal",
        "locus mark -600 -400 -200 0 200 400",
        "enh1 H3K4me1 1 4 9 8 3 1",
        "enh1 H3K27ac 1 2 7 9 4 1",
    ),
    "signal": _table(
        "`chrom`, `start`, `end`, then a column for each sample, or each `sample:condition`.",
        "bins",
        "chrom start end rep1 rep2",
        "chr1 0 1000 12 15",
        "chr1 1000 2000 48 51",
    ),
    "prior": Format(
        "One combination a line, or a square matrix.",
        "tails.txt",
        "H3K4me1 H3K27ac\nH3K4me3 H3K9ac H3K14ac\nH3K4me1 H3K27ac\n",
    ),
    "chrom_sizes": Format(
        "A chromosome and its length on each line.", "chrom.sizes", "chr1\t1500000\nchr2\t900000\n"
    ),
    "labels": _table(
        "loci, then `label`. Or BED or peaks, which label the loci that they overlap.",
        "labels",
        "locus label",
        "enh1 active",
        "enh2 silent",
    ),
    "values": _table(
        "loci, then a column for each variable.",
        "values",
        "locus methylation",
        "enh1 0.12",
        "enh2 0.85",
    ),
    "compare_with": _table(
        "the download of another result's biclusters.",
        "biclusters",
        "marks coverage",
        "H3K4me1,H3K27ac 0.21",
        "H3K4me3,H3K9ac 0.08",
    ),
    "gene_sets": Format(
        "GMT: a term, a description and its genes, with tabs between.",
        "sets.gmt",
        "Muscle\tan example\tgene1\tgene2\nNeuron\tan example\tgene2\tgene3\n",
    ),
    "atlas": _table(
        "genes, then a column for each of three or more tissues.",
        "atlas",
        "gene blood liver brain",
        "gene1 55 0.4 0",
        "gene2 12 14 11",
    ),
    "feature_table": _table(
        "genes, then a column for each `mark:position`.",
        "features",
        "gene H3K4me3:+1 H3K4me3:+2",
        "gene1 4.1 2.2",
        "gene2 0.3 0.5",
    ),
    "model": Format("The `models.json` of a run, or of the Transfer tab.", "", ""),
}


def format_of(key: str, name: str) -> Format:
    """Return the format of the input `name` in the analysis `key`."""
    return FORMATS.get(f"{key}.{name}") or FORMATS[name]
