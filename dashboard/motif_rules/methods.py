"""These functions write the methods of motif rules, as a paper would state them."""

from ...analyses.motif_rules.carriers import WHOLE
from ...analyses.motif_rules.duplicates import SHARED, WORD
from ...analyses.motif_rules.spacing import MAX_GAP
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...data.errors import counted
from ...data.motifs.jaspar import COLLECTION
from .confounders import in_words
from .wording import reworded

_TRAITS = {
    "gc": ["GC", "CpG content"],
    "length": ["promoter length"],
    "breadth": ["the number of cell types that a gene is in"],
}
_GRAMMAR = {
    "copies": "Two and three copies of each motif were mined too.",
    "strand": "Each group's strongest motifs were tested on each strand of the gene, among genes"
    " with as many sites.",
    "spacing": "Each group's strongest motifs were paired with every motif at each gap from 0 to"
    f" {MAX_GAP} bp and in ranges of those, in each order and relative strand. A gap was tested"
    " among the genes with both motifs, and corrected for the whole search.",
}
_FAMILIES = {
    "tested": "over all tested rules of one kind (single motifs, and for each larger size,"
    " unordered and ordered rules), in all groups together",
    "pooled": "over all tested rules together",
    "mined": "over the rules that reached the support, confidence and lift",
}


def methods(snapshot: MotifRulesSnapshot) -> str:
    """Return the methods in three paragraphs: on the data, the tests, and the findings."""
    study = snapshot.study

    def worded(sentences: list[str]) -> list[str]:
        return [reworded(sentence, study.words) for sentence in sentences]

    of_data = [
        *_group_methods(snapshot),
        *worded(_selection_methods(snapshot)),
        f"Each {study.words.group} was compared with {study.background}.",
        *_motif_file_methods(snapshot),
        *worded([_site_methods(snapshot)]),
    ]
    paragraphs = (of_data, worded(_mining_methods(snapshot)), worded(_finding_methods(snapshot)))
    return "\n".join(map(" ".join, paragraphs))


def _selection_methods(snapshot: MotifRulesSnapshot) -> list[str]:
    """Return the sentences on the genes and the groups that were left out, or added."""
    study, sentences = snapshot.study, []
    if (most := snapshot.max_cell_types) is not None:
        extent = f"at most {most}" if study.has_ungrouped_background else f"1 to {most}"
        sentences.append(f"Only genes in {extent} cell types were kept.")
    n_groups = sum(column != study.broad_column for column in range(len(study.cell_types)))
    n_mined = sum(column != study.broad_column for column in study.mined)
    if n_mined < n_groups:
        sentences.append(f"Rules were sought for {n_mined} of the {n_groups} cell types.")
    if study.broad_column is not None and study.broad_column in study.mined:
        least = study.breadth[study.expressed[:, study.broad_column]].min()
        sentences.append(f"The genes in {least} or more cell types were one further group.")
    return sentences


def _group_methods(snapshot: MotifRulesSnapshot) -> list[str]:
    """Return the sentences that say what the sequences were, and what put one in a group."""
    sequences = snapshot.sequences
    if (widths := snapshot.study.peak_widths) is not None:
        width = f"{widths.max():,}"
        if widths.min() < widths.max():
            width = f"{widths.min():,} to {width}"
        has_summits = sequences is not None and sequences.loci is not None
        centre = "summits, or else their middles" if has_summits else "middles"
        return [
            f"Each set of peaks was a group. Peaks were {width} bp wide, and distances were"
            f" measured from their {centre}. A peak that was in several groups counted once."
        ]
    sentences = []
    if sequences is not None and snapshot.genome is not None:
        sentences.append(
            f"Promoters were up to {sequences.lengths.max():,} bp upstream of the start of"
            f" {sequences.anchor}."
        )
    elif sequences is not None:
        sentences.append(
            f"Promoters were given as sequences, of which up to {sequences.lengths.max():,} bp were"
            " used. The 3' end of each was taken as the gene start."
        )
    if (groups := snapshot.gene_groups) is None:
        level = f"its level was above {snapshot.min_expression:g}"
        if snapshot.has_single_cells:
            level = f"it was detected in at least {100 * snapshot.min_cell_share:g}% of the cells"
        return [*sentences, f"A cell type expressed a gene if {level}."]
    cut_offs = []
    if groups.rows["log2_change"].notna().any():
        least = snapshot.min_log2_fold_change
        if least is None:
            least = groups.rows["usual_change"].max()
        cut_offs.append(f"its log2 fold change was above {least:g} in the group's direction")
    if groups.rows["adjusted_p"].notna().any():
        cut_offs.append(f"its adjusted p was below {snapshot.max_adjusted_p:g}")
    if not cut_offs:
        return [*sentences, "The groups were given as lists of genes."]
    return [*sentences, f"A gene of the table was in a group if {' and '.join(cut_offs)}."]


def _motif_file_methods(snapshot: MotifRulesSnapshot) -> list[str]:
    """Return the sentence that names a file of motifs, whose checksum stands in for a release."""
    source = snapshot.motifs
    if source is None or not source.files:
        return []
    return [f"The motifs were read from {source.short_name} (SHA-256 {source.checksum[:12]}…)."]


def _grammar_methods(snapshot: MotifRulesSnapshot) -> list[str]:
    """Return a sentence for each kind of layout that was mined."""
    can_be_mined = {
        "copies": snapshot.mines_copies,
        "strand": not snapshot.study.are_peaks,
        "spacing": snapshot.max_motifs > 1,
    }
    return [_GRAMMAR[name] for name in _GRAMMAR if name in snapshot.grammar and can_be_mined[name]]


def _mining_methods(snapshot: MotifRulesSnapshot) -> list[str]:
    """Return the sentences on rules and their tests. They hold no text of the user's."""
    sentences = []
    orders = "" if snapshot.study.are_peaks else ", ordered and unordered,"
    if snapshot.window:
        near, far = snapshot.window
        sentences.append(f"Only sites {near} to {far} bp from the gene start counted.")
    support = counted(int(snapshot.min_support), "gene")
    if snapshot.min_support < 1:
        support = f"{100 * snapshot.min_support:g}% of the genes"
    sentences.append(
        f"Association rules of up to {counted(snapshot.max_motifs, 'motif')}{orders} were mined in"
        f" {snapshot.study.size_text} (Wan et al. 2013), with a minimum support of"
        f" {support}, confidence of {snapshot.min_confidence:g} and lift of {snapshot.min_lift:g}."
    )
    if 0 < snapshot.min_lift <= 1 and snapshot.adjustment.held_equal:
        sentences.append("A significant rule was kept whatever its lift.")
    sentences += _grammar_methods(snapshot)
    sentences += _test_methods(snapshot)
    sentences.append(
        "P-values were corrected by the Benjamini-Hochberg method"
        f" {_FAMILIES[snapshot.fdr_family]}, at an FDR of {snapshot.fdr:g}."
    )
    if snapshot.prune == "longer":
        sentences.append(
            "A rule of several motifs was listed only if each motif, and any order, passed a"
            " corrected test of its own among the genes that fit the rest of the rule."
        )
    return sentences


def _finding_methods(snapshot: MotifRulesSnapshot) -> list[str]:
    """Return the sentences on how rules became findings, and how windows were tested."""
    folding = (
        "The significant rules of each group were folded into findings. Motifs with similar"
        " matrices or shared sites were grouped. Going from the strongest rule down, one opened a"
        " finding only if no stronger rule was on the same groups of motifs, and if it stayed"
        " significant given the stronger findings (up to five that explained it best) and without"
        " their sites. A combination that shared a motif with a stronger finding also had to do"
        " more than its motifs apart."
    )
    within = ", within the strata" if _stratified_by(snapshot) else ""
    windows = (
        f"A distance window was tested by repeating its search on {snapshot.permutations:,}"
        f" shuffles of the labels among the genes with the motif{within}."
    )
    return [folding, windows]


def _stratified_by(snapshot: MotifRulesSnapshot) -> list[str]:
    return [trait for name in snapshot.adjustment.held_equal for trait in _TRAITS.get(name, ())]


def _test_methods(snapshot: MotifRulesSnapshot) -> list[str]:
    """Return the sentences that say how a rule was tested, and what was held equal."""
    if traits := _stratified_by(snapshot):
        sentences = [
            "For each group, genes were sorted into strata by their propensity to belong to it,"
            f" from a logistic regression on {in_words(traits)}.",
            "Each rule had a one-sided conditional test across the strata (the exact form of the"
            " Cochran-Mantel-Haenszel test, with a saddlepoint tail). Counts, confidence and lift"
            " are unadjusted.",
        ]
    else:
        test = "one-sided Fisher's exact" if snapshot.test == "fisher" else "chi-square"
        sentences = [f"Each rule had a {test} test, with no adjustment for GC or length."]
    if "duplicates" in snapshot.adjustment.held_equal:
        sentences.append(
            f"Promoters that shared at least {SHARED:.0%} of their {WORD}-mers on the same strand"
            " counted once in the tests."
        )
    if (snapshot.adjustment.lengths[snapshot.study.mined] != WHOLE).any():
        sentences.append(
            "Where length alone told a group from the other genes, its tests looked at the same"
            " number of bases in every sequence."
        )
    return sentences


def _site_methods(snapshot: MotifRulesSnapshot) -> str:
    """Return the sentence that says where the sites came from."""
    if snapshot.given_sites:
        return "Motif sites were taken from a table."
    motifs = counted(len(snapshot.motif_library.ids), "motif")
    value = snapshot.motifs.value
    if isinstance(value, str) and (collection := COLLECTION.fullmatch(value)):
        motifs = f"the {motifs} of JASPAR {collection[1]} CORE {collection[2]}"
    sentence = (
        f"Both strands of the promoters were scanned with {motifs},"
        f" keeping sites with p < {snapshot.site_p_value:g}"
    )
    if snapshot.scoring == "mast":
        sentence += " on MAST's scores"
    if snapshot.background:
        frequencies = ", ".join(f"{share:.3g}" for share in snapshot.background)
        sentence += f" against the frequencies {frequencies} of A, C, G and T"
    else:
        sentence += " against the promoters' own base frequencies"
    if snapshot.sequence_filter:
        sentence += f", in promoters with a MAST E-value up to {snapshot.max_e_value:g}"
    return f"{sentence}."
