"""This module gives the workbench a sketch, a lesson and a report's methods for mark rules."""

from collections.abc import Sequence

from ...analyses.mark_rules.stages import MarkRulesSnapshot
from ..components.colours import GREY, HIGH, LOW
from ..components.guide import Guide, Step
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
    caption = '<text x="10" y="107">two states imply a third, in co-expressed genes</text>'
    return f'{boxes}<path d="{arrow}" fill="none" stroke="{GREY}" stroke-width="2"/>{caption}'


_LESSON = (
    Step(
        "From genes to transactions.",
        "Each mark is high, low or neither at a gene. The funnel keeps the combinations of states"
        " whose genes are expressed together, and not because one ordinary factor binds them all.",
    ),
    Step(
        "Coherence.",
        "The grey histogram is what random sets of genes give. Only the few combinations to the"
        " right of the line go on. The line is now a little further right, and fewer pass.",
        {"min_ec": 0.1},
        {"figure": "Random EC"},
    ),
    Step(
        "Rules.",
        "The confidence slider is down to 0.6, so there are more rules. The graph has two groups"
        " of states that imply each other, and those were planted.",
        {"min_confidence": 0.6},
        {"figure": "States", "shows_truth": True},
    ),
    Step(
        "Two tests.",
        "This rule's genes are expressed together, but H4ac is a passenger: among the genes"
        " themselves the rule does not hold. Only a rule that passes both tests is significant.",
        view_state={"rule": "H4ac[+] & H3K36me3[+] -> H3K79me3[+]"},
    ),
    Step(
        "What chance gives.",
        "Each mark is now shuffled among the genes. As many combinations have enough genes, but"
        " hardly any is coherent, and no rule is left.",
        {"shuffle": True},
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
    text = (
        f"A mark was called high above its percentile {snapshot.high_percentile:g} and low below"
        f" {snapshot.low_percentile:g} (Wang et al. 2010). "
    )
    selection = snapshot.source.selection
    if selection:
        text += (
            f"Combinations of states with at least {snapshot.min_genes} genes were kept if the mean"
            f" pairwise correlation of their expression reached {selection.min_ec:.3f}"
        )
        if selection.binding:
            text += (
                ", and no factor other than a chromatin modifier was bound to them"
                f" (Bonferroni, {snapshot.binding_alpha:g})"
            )
        text += ". "
    text += (
        f"Rules were mined from the {snapshot.transactions} at support {snapshot.min_support:g},"
        f" confidence {snapshot.min_confidence:g} and lift {snapshot.min_lift:g}. A rule was"
        f" significant at {snapshot.fdr:g} by a one-sided Fisher test among the genes, with"
        " Benjamini-Hochberg correction"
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


GUIDE = Guide(
    MarkRulesPage,
    _picture(),
    needs="It needs Marks, or Tracks with Gene models, and Expression. To do without expression,"
    " mine from `genes`.",
    with_inputs=("transactions", "use_marks", "binding_values"),
    whole_set="All significant rules",
    lesson=_LESSON,
    score=_score,
    methods=_methods,
    citation='Wang et al. 2010, "Identifying the combinatorial effects of histone modifications by'
    ' association rule mining in yeast", doi:10.4137/EBO.S5602',
    reported=[{"figure": tab} for tab in ("Funnel", "By EC", "States", "Random EC")],
)
