"""These functions write what a report says of motif rules: the findings, and the methods."""

from collections.abc import Mapping
from html import escape
from typing import Any

from ...analyses.motif_rules.carriers import WHOLE
from ...analyses.motif_rules.duplicates import SHARED, WORD
from ...analyses.motif_rules.spacing import MAX_GAP
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...data.errors import counted, examples
from ...data.motifs.jaspar import COLLECTION
from ..components.html import hint, number_text, p_text, table
from .columns import TIPS, TITLES
from .confounders import in_words
from .findings import further_shares, no_finding, telling_readings
from .logo import rule_logos
from .wording import reworded

_MOST_IN_A_GROUP = 10
_SHARES = ("within_cell_support", "others_share", "chance_share")
_HEADER = (
    "Best rule",
    "Motifs",
    "Genes",
    *(TITLES[name] for name in _SHARES),
    "Lift",
    "q",
    "p layout",
    "Folded under it",
)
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


def findings_by_group(snapshot: MotifRulesSnapshot) -> str:
    """Return the markup of each group's findings. The group with the strongest comes first."""
    findings = snapshot.findings
    if findings.empty:
        return f"<h3>Findings</h3><p>{no_finding(snapshot)}</p>"
    findings = findings.assign(reads_as=telling_readings(findings), **further_shares(findings))
    key = " ".join(f"{TITLES[name]}: {TIPS[name]}" for name in _SHARES)
    words = snapshot.study.words
    header = [reworded(title, words) for title in _HEADER]
    compared = f"<p>Each {words.group} is compared with {escape(snapshot.study.background)}.</p>"
    parts = [f"<h3>Findings</h3>{compared}{hint(reworded(key, words))}"]
    for group, own in findings.groupby("consequent", sort=False):
        extent = counted(len(own), "finding")
        if len(own) > _MOST_IN_A_GROUP:
            extent = f"the first {_MOST_IN_A_GROUP} of {extent}"
        rows = [_row(snapshot, each) for each in own.head(_MOST_IN_A_GROUP).to_dict("records")]
        parts.append(
            f'<h3 class="group">{escape(str(group))}'
            f" ({counted(int(own['n_consequent'].iloc[0]), words.row)}): {extent}</h3>"
            f'<div class="wide">{table(header, rows, "findings")}</div>'
        )
    groups = snapshot.composition_table["consequent"]
    if without := groups[~groups.isin(findings["consequent"])].tolist():
        parts.append(hint(f"There is no finding for {examples(without, 30)}."))
    return "".join(parts)


def _row(snapshot: MotifRulesSnapshot, finding: Mapping[Any, Any]) -> list[str]:
    name = escape(finding["rule"])
    if finding["reads_as"]:
        name += hint(f"Reads as {finding['reads_as']}")
    folded = escape(finding["similar"])
    return [
        name,
        rule_logos(snapshot.motif_library, snapshot.parse(finding["rule"])),
        f"{finding['n_both']:,}",
        *(f"{finding[name]:.1%}" for name in _SHARES),
        number_text(finding["lift"]),
        p_text(finding["q_value"]),
        p_text(finding["p_layout"]),
        f"{counted(finding['n_similar'], 'rule')}, led by {folded}" if folded else "–",
    ]


def methods(snapshot: MotifRulesSnapshot) -> str:
    """Return the paragraph of methods for a report."""
    study = snapshot.study
    return " ".join(
        [
            *_group_methods(snapshot),
            f"Each {study.words.group} was compared with {study.background}.",
            *_motif_file_methods(snapshot),
            *(reworded(sentence, study.words) for sentence in _mining_methods(snapshot)),
        ]
    )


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
    """Return the sentences on sites, rules and tests. They hold no text of the user's."""
    sentences = [_site_methods(snapshot)]
    orders = "" if snapshot.study.are_peaks else ", ordered and unordered,"
    if snapshot.window:
        near, far = snapshot.window
        sentences.append(f"Only sites {near} to {far} bp from the gene start counted.")
    sentences.append(
        f"Rules of up to {snapshot.max_motifs} motifs{orders} were mined in"
        f" {len(snapshot.study.genes):,} genes at support {snapshot.min_support:g}, confidence"
        f" {snapshot.min_confidence:g} and lift {snapshot.min_lift:g} (Wan et al. 2013)."
    )
    sentences += _grammar_methods(snapshot)
    sentences += _test_methods(snapshot)
    sentences.append(
        f"P-values had Benjamini-Hochberg correction {_FAMILIES[snapshot.fdr_family]}, at an FDR"
        f" of {snapshot.fdr:g}."
    )
    if snapshot.prune == "longer":
        sentences.append(
            "A rule of several motifs was listed only if each motif, and any order, passed a"
            " corrected test of its own among the genes that fit the rest of the rule."
        )
    sentences.append(
        "The significant rules of each group were folded into findings. Motifs with similar"
        " matrices or shared sites were grouped. Going from the strongest rule down, one opened a"
        " finding only if no stronger rule was on the same groups of motifs, and if it stayed"
        " significant given the stronger findings (up to five that explained it best) and without"
        " their sites. A combination that shared a motif with a stronger finding also had to do"
        " more than its motifs apart."
    )
    within = ", within the strata" if _stratified_by(snapshot) else ""
    sentences.append(
        f"A distance window was tested by repeating its search on {snapshot.permutations:,}"
        f" shuffles of the labels among the genes with the motif{within}."
    )
    return sentences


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
            f"Promoters that shared {SHARED:.0%} of their {WORD}-mers on the same strand counted"
            " once in the tests."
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
