"""This module gives the workbench a sketch, a lesson and a report's methods for mark rules."""

from collections.abc import Sequence

from ...analyses.mark_rules.levels import FLANK
from ...analyses.mark_rules.stages import MarkRulesSnapshot
from ...analyses.mark_rules.transactions import Selection
from ..components.colours import GREY, HIGH, LOW
from ..components.guide import Guide, Step
from . import combination, figures, tables
from .graph import RuleGraph
from .page import MarkRulesPage


def _picture() -> str:
    """Draw the start page's sketch of a rule, as SVG elements."""
    states = (("H3K9ac +", 10, 14, HIGH), ("H3K4me2 −", 10, 62, LOW), ("H3K4me3 +", 175, 38, HIGH))
    boxes = "".join(
        f'<rect x="{x}" y="{y}" width="76" height="24" rx="12" fill="{colour}"/>'
        f'<text x="{x + 38}" y="{y + 16}" text-anchor="middle" fill="white">{name}</text>'
        for name, x, y, colour in states
    )
    arrow = "M88 26Q120 26 130 50M88 74Q120 74 130 50h40m-7 -5l7 5l-7 5"
    caption = '<text x="10" y="107">two marks predict a third, in co-expressed genes</text>'
    return f'{boxes}<path d="{arrow}" fill="none" stroke="{GREY}" stroke-width="2"/>{caption}'


_PRUNING = {
    "none": "",
    "longer": "Rules that were no more confident than a shorter one were removed. ",
    "both": "Rules that were no more confident than a shorter one, or that a longer one beat, were"
    " removed. ",
}
_LESSON = (
    Step(
        "From genes to combinations.",
        "Each mark is high, low or neither at a gene. A combination of marks is kept if its genes"
        " are expressed together, and not because an ordinary transcription factor binds them.",
        card="combinations",
    ),
    Step(
        "Coherence.",
        "The grey histogram is what random sets of genes give. Only the few combinations to the"
        " right of the line go on. The line is now a little further right, and fewer pass.",
        {"min_ec": 0.1},
        card="combinations",
    ),
    Step(
        "Rules.",
        "The confidence slider is down to 0.6, so there are more rules. The network has two groups"
        " of marks that predict each other, and those were planted.",
        {"min_confidence": 0.6},
        {"shows_truth": True},
        card="plots",
    ),
    Step(
        "Two tests.",
        "This rule's genes are expressed together, but H4ac is a passenger: among the genes"
        " themselves the rule is not true. Only a rule that passes both tests is significant.",
        view_state={"rule": "H4ac[+] & H3K36me3[+] -> H3K79me3[+]"},
        card="evidence",
    ),
    Step(
        "What chance gives.",
        "Each mark is now shuffled among the genes. As many combinations have enough genes, but"
        " hardly any is co-expressed, and no rule is left.",
        {"shuffle": True},
        card="combinations",
    ),
)


def _score(snapshot: MarkRulesSnapshot, planted: Sequence[str]) -> list[tuple[bool, str]]:
    """Tell for each planted combination whether a significant rule has exactly its states."""
    states = snapshot.all_states
    rules = snapshot.rules.query("significant")["rule"]
    significant = {frozenset(states.parse(text)) for text in rules}
    return [(frozenset(states.parse_combination(text)) in significant, text) for text in planted]


def _methods(snapshot: MarkRulesSnapshot) -> str:
    """Write the paragraph of a report that says how the rules were found and tested."""
    states = snapshot.source.states
    text = (
        f"The levels of {len(states.marks)} histone marks ({', '.join(states.marks)}) at"
        f" {len(states.genes):,} genes were analysed by association rule mining (Wang et al. 2010)."
        f" {_level_methods(snapshot)}Each mark was called high at the"
        f" genes above percentile {snapshot.high_percentile:g} of its levels, and low at those"
        f" below percentile {snapshot.low_percentile:g}. "
    )
    selection = snapshot.source.selection
    if selection:
        text += _selection_methods(snapshot, selection)
    rows = snapshot.transactions
    text += (
        f"Rules were mined from the {len(snapshot.source.has_item):,} {rows}, with a support of at"
        f" least {snapshot.support_count:,} {rows}, a confidence of at least"
        f" {snapshot.min_confidence:g} and a lift of at least {snapshot.min_lift:g}. "
    )
    if snapshot.max_items:
        text += f"A rule had at most {snapshot.max_items} marks. "
    if snapshot.exclude:
        text += f"Rules that named {' or '.join(snapshot.exclude)} were left out. "
    text += _PRUNING[snapshot.prune]
    text += (
        f"A rule was called significant, at a false discovery rate of {snapshot.fdr:g}, if its two"
        " sides were associated among the genes (one-sided Fisher test with Benjamini-Hochberg"
        " correction)"
    )
    if selection and snapshot.permutations:
        text += (
            ", and if its genes were more coherent in expression than random sets of the genes that"
            f" fit either of its sides ({snapshot.side_draws} sets a side, with the standard scores"
            " pooled, and Benjamini-Hochberg correction over all rules with enough genes)"
        )
    elif selection:
        text += ". The rules' co-expression was not tested"
    return text + "."


def _level_methods(snapshot: MarkRulesSnapshot) -> str:
    """Write the sentence that says where the tracks were read, if the levels came from tracks."""
    if snapshot.tracks is None:
        return ""
    wanted = {mark.casefold() for mark in snapshot.body_marks}
    in_body = [mark for mark in snapshot.all_states.marks if mark.casefold() in wanted]
    text = (
        f"A level was the mean signal within {FLANK:,} bp of the start of a gene's longest"
        " transcript"
    )
    if in_body:
        text += f", or over that transcript for {', '.join(in_body)}"
    return f"{text}. "


def _selection_methods(snapshot: MarkRulesSnapshot, selection: Selection) -> str:
    """Write the sentences that say which combinations of marks were kept."""
    text = (
        f"Combinations of high and low marks that at least {snapshot.min_genes} genes shared were"
        " kept if the mean pairwise Pearson correlation of those genes' expression, over"
        f" {snapshot.profiles.z.shape[1]:,} conditions, reached {selection.min_ec:.3f}"
    )
    if snapshot.min_ec is None:
        text += f" (the 95th percentile of {snapshot.random_sets:,} random sets of that size)"
    if selection.binding:
        text += (
            f", and if none of {len(selection.binding.factors):,} transcription factors, other than"
            " those that recruit chromatin modifiers, was enriched at them (Bonferroni-corrected"
            f" p ≤ {snapshot.binding_alpha:g})"
        )
    if snapshot.max_states:
        text += f". A combination had at most {snapshot.max_states} marks"
    return text + ". "


GUIDE = Guide(
    MarkRulesPage,
    _picture(),
    needs="It needs Marks, or Tracks with Gene models, and Expression. To do without expression,"
    " look for rules among all genes.",
    with_inputs=("transactions", "use_marks", "binding_values"),
    whole_set="All significant rules",
    lesson=_LESSON,
    score=_score,
    methods=_methods,
    citation='Wang et al. 2010, "Identifying the combinatorial effects of histone modifications by'
    ' association rule mining in yeast", doi:10.4137/EBO.S5602',
    reported=("network", "support_and_confidence", "marks_in_rules", "coherence", "combinations"),
    leading_tables={"rules": tables.reported_rules},
    figures={
        "network": RuleGraph,
        "support_and_confidence": figures.Strength,
        "marks_in_rules": figures.MarkShares,
        "expression": combination.Expression,
        "binding": combination.Binding,
        "coherence": figures.Coherence,
        "combinations": figures.Outcomes,
        "marks_by_coherence": figures.ByCoherence,
    },
)
