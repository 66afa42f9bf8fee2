"""Motif rules in the workbench: the sketch, the lesson, and the methods for a report."""

from collections.abc import Sequence

from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ..components.colours import BLUE, GREY, ORANGE
from ..components.guide import Guide, Step
from .page import MotifRulesPage


def _picture() -> str:
    parts = [f'<rect x="92" y="2" width="66" height="92" fill="{ORANGE}" opacity=".14"/>']
    sites = ((100, 136), (106, 146), (98, 128), (170, 30), (24, 182))
    for row, (first, second) in enumerate(sites):
        y, is_on = 12 + 18 * row, row < 3
        parts.append(
            f'<path d="M10 {y}h195" stroke="{GREY}"/>'
            f'<circle cx="{first}" cy="{y}" r="5" fill="{BLUE}"/>'
            f'<path d="M{second} {y - 6}l6 11h-12z" fill="{ORANGE}"/>'
            f'<text x="212" y="{y + 3}" opacity="{1 if is_on else 0.6}">'
            f"{'muscle' if is_on else 'silent'}</text>"
        )
    return "".join(parts) + '<text x="10" y="107">promoters, with the sites of two motifs</text>'


def _rule(text: str, origin: str = "", **view_state: str) -> dict[str, str]:
    return {"text": text, "origin": origin or text} | view_state


_LESSON = (
    Step(
        "Rules.",
        "Each dot is a rule: genes with these motifs tend to be expressed in that cell type. Blue"
        " ones survive the correction for all that were tried. Three were planted; move on to see"
        " how each shows itself.",
    ),
    Step(
        "Confidence is not significance.",
        "The confidence slider is now at 0.45, and one rule is left. The planted `alder -> neuron`"
        " has gone, though its q has not changed: a real motif may hold in under half its genes.",
        {"min_confidence": 0.45},
    ),
    Step(
        "Order matters.",
        "This is the top rule with its two motifs swapped. Its p is no longer small, so it is the"
        " order that goes with muscle, and not just having both.",
        view_state=_rule("cedar > birch -> muscle", "birch > cedar -> muscle"),
    ),
    Step(
        "A real window.",
        "Sites of elm in gut genes crowd between 100 and 250 bp. With that window the confidence"
        " doubles, and `p search` is as small as the shuffles can show.",
        view_state=_rule("elm[100:250] -> gut", "elm -> gut", question="Best window"),
    ),
    Step(
        "A window by eye manufactures significance.",
        "Nothing was planted for maple. Yet its best window takes p from 0.07 to 0.001, because"
        " over a thousand windows were tried. `p search` repeats that search on shuffled labels,"
        " and is not fooled.",
        view_state=_rule("maple[280:370] -> neuron", "maple -> neuron", question="Best window"),
    ),
    Step(
        "What chance gives.",
        "Expression is now shuffled among the genes. Rules still pass the sliders, and some have a"
        " small p, but none is significant.",
        {"shuffle": True},
    ),
)


def _score(snapshot: MotifRulesSnapshot, planted: Sequence[str]) -> list[tuple[bool, str]]:
    tables = (snapshot.rules, snapshot.hypotheses_table, snapshot.windows)
    found = [snapshot.parse(text) for t in tables for text in t.loc[t["significant"], "rule"]]
    marks = []
    for text in planted:
        rule = snapshot.parse(text)
        alike = [each for each in found if each.unbounded() == rule.unbounded()]
        window = rule.conditions[0].window
        windows = [each.conditions[0].window for each in alike if each.conditions[0].window]
        if window and windows:
            low, high = windows[0] or window
            marks.append((low < window[1] and high > window[0], f"{text}, as {low}–{high}"))
        else:
            marks.append((bool(alike) and not window, text))
    return marks


def _methods(snapshot: MotifRulesSnapshot) -> str:
    sites = (
        "Motif sites were taken from a table."
        if snapshot.given_sites
        else f"Both strands of the promoters were scanned with {len(snapshot.motif_library.ids):,}"
        f" motifs, keeping sites with p < {snapshot.site_p_value:g}"
        + (" on MAST's scores" if snapshot.scoring == "mast" else "")
        + (
            f", in promoters with a MAST E-value up to {snapshot.max_e_value:g}"
            * snapshot.sequence_filter
        )
        + "."
    )
    window = (
        " Only sites {} to {} bp from the SoT counted.".format(*snapshot.window)
        if snapshot.window
        else ""
    )
    test = "one-sided Fisher's exact" if snapshot.test == "fisher" else "chi-square"
    family = "every rule tested" if snapshot.fdr_family == "tested" else "the rules that passed"
    pruned = " Rules with a motif that added nothing to the others were hidden."
    return (
        f"{sites}{window} Rules of up to {snapshot.max_motifs} motifs, ordered and unordered, were mined"
        f" in {len(snapshot.study.genes):,} genes at support {snapshot.min_support:g}, confidence"
        f" {snapshot.min_confidence:g} and lift {snapshot.min_lift:g} (Wan et al. 2013). Each had a {test}"
        f" test, with Benjamini-Hochberg correction over {family} at an FDR of {snapshot.fdr:g}."
        f"{pruned * (snapshot.prune == 'longer')} A distance window was tested by repeating its search"
        f" on {snapshot.permutations:,} shuffles of the labels among the genes with the motif."
    )


GUIDE = Guide(
    MotifRulesPage,
    _picture(),
    needs="It needs Expression, and Promoters with Motifs. A Genome with Gene models can stand in"
    " for the promoters, and Sites for both.",
    with_inputs=("cell_types", "max_cell_types", "min_expression"),
    whole_set="All significant rules",
    lesson=_LESSON,
    score=_score,
    methods=_methods,
    citation="Wan, Barrett, Ruiz and Ryder 2013, doi:10.5220/0004252300810089",
    reported=[{}],
)
