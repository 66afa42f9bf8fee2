"""These functions put the strongest finding, or the lack of one, into a sentence."""

from collections import Counter

import numpy as np

from ...analyses.motif_rules.library import Library
from ...analyses.motif_rules.rule import MINUS, PLUS, Rule
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...analyses.motif_rules.study import Study
from ...data.errors import counted
from ...data.motifs.families import jaspar_family
from ...data.motifs.motif import Motif
from ...data.sequences.fasta import BASES, IUPAC
from .confounders import in_words
from .findings import further_shares
from .logo import information

_LETTERS = {frozenset(bases): letter for letter, bases in IUPAC.items() if letter != "U"}
_FEW_ROWS = 1000
_STRANDS = {PLUS: "on the gene's own strand", MINUS: "on the opposite strand"}


def summary(snapshot: MotifRulesSnapshot) -> str:
    """Say what the strongest finding is, and how many there are."""
    findings, study = snapshot.findings, snapshot.study
    words = study.words
    if findings.empty:
        return _without_findings(snapshot)
    best = findings.iloc[:1]
    rule = snapshot.parse(best["rule"].iloc[0])
    in_group = _percent(best["within_cell_support"].iloc[0])
    in_others = _percent(further_shares(best)["others_share"][0])
    first = (
        f"{_subject(snapshot, rule)} in {in_group} of {rule.cell_type}'s {words.row}s and"
        f" {in_others} of {_others(study, str(rule.cell_type))}."
    )
    if len(findings) == 1:
        return f"{first} It is the only finding."
    groups = counted(findings["consequent"].nunique(), words.group)
    return f"{first} It is the strongest of {len(findings):,} findings in {groups}."


def consensus(motif: Motif) -> str:
    """Return a motif in IUPAC letters by Cavener's rule (1987), less ends of under one bit."""
    (firm,) = (information(motif) >= 1).nonzero()
    if not len(firm):
        return ""
    letters = ""
    for shares in motif.probabilities[firm[0] : firm[-1] + 1]:
        order = np.argsort(-shares, kind="stable")
        first, second = shares[order[:2]]
        n_bases = 4
        if first > 0.5 and first > 2 * second:
            n_bases = 1
        elif first + second > 0.75:
            n_bases = 2
        letters += _LETTERS[frozenset(BASES[base] for base in order[:n_bases])]
    return letters


def _others(study: Study, group: str) -> str:
    """Name what a group is compared with, which of just two groups is the other one."""
    if len(study.cell_types) == 2 and study.expressed.any(axis=1).all():
        (other,) = (name for name in study.cell_types if name != group)
        return f"the others, which are {other}'s"
    return study.background if study.are_peaks else "the others"


def _without_findings(snapshot: MotifRulesSnapshot) -> str:
    if any(snapshot.listed.hidden_by.values()):
        return "No finding passes the sliders, which hide some significant rules."
    if snapshot.rules.empty:
        return "No rule passes the present settings."
    if snapshot.rules["significant"].any():
        return "There is no finding: each significant rule has a part that adds nothing."
    study = snapshot.study
    said = (
        f"No motif is significantly enriched in any {study.words.group}, at an FDR of"
        f" {snapshot.fdr:g}."
    )
    if len(study.genes) < _FEW_ROWS:
        rows = counted(len(study.genes), study.words.row)
        said += f" With only {rows} in all, a weak motif would be missed."
    return said


def _percent(share: float) -> str:
    """Write a share in whole percent, unless that would hide most of a small one."""
    return f"{share:.1%}" if 0 < share < 0.02 else f"{share:.0%}"


def _site(library: Library, label: str, with_family: bool) -> str:
    """Name a site by its consensus, with its motif's name and family in brackets."""
    motif = library.motif(label)
    if motif is None or motif.is_consensus or not consensus(motif):
        return label
    family = jaspar_family(motif.id, motif.name) if with_family else ""
    return f"{consensus(motif)} ({', '.join(filter(None, [motif.name, family]))})"


def _subject(snapshot: MotifRulesSnapshot, rule: Rule) -> str:
    """Return the words for a mined rule's left side, up to and with the verb."""
    copies = Counter(rule.motifs)
    sites = []
    for label, count in copies.items():
        site = _site(snapshot.motif_library, label, with_family=len(copies) == 1)
        sites.append(site if count == 1 else f"{count} copies of {site}")
    layout = []
    if rule.is_ordered and len(copies) > 1 and not rule.reads_either_way:
        layout.append("in this order")
    for near, far in (link.gap for link in rule.links if link.gap):
        layout.append(f"{near} bp apart" if near == far else f"{near} to {far} bp apart")
    if strand := next((each.strand for each in rule.conditions if each.strand), None):
        layout.append(_STRANDS.get(strand, "in one orientation"))
    if snapshot.window:
        near, far = snapshot.window
        layout.append(f"{near:,} to {far:,} bp from the {snapshot.study.words.origin}")
    subject = in_words(sites, names={})
    if max(copies.values()) == 1:
        subject = f"The sites {subject}" if rule.links else f"The site {subject}"
    if layout:
        subject += f", {in_words(layout)},"
    return f"{subject} {'are' if rule.links else 'is'}"
