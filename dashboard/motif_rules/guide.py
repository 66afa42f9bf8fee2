"""The workbench takes the sketch, the lesson and the methods of motif rules from here."""

from collections.abc import Sequence

from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ..components.colours import BLUE, GREY, ORANGE
from ..components.guide import Guide, Step
from .comparisons import BesidePins, CombinedEffect, EachGroup
from .density_plot import DensityPlot
from .finding_figures import AllRules, FindingMap, FindingShares
from .gap_plots import AllGaps, CloseGaps
from .methods import methods
from .page import MotifRulesPage
from .reporting import findings_by_group
from .sequence_plot import SequencePlot
from .sidebar import idle_settings
from .window_map import WindowMap
from .wording import reworded, words_of


def _picture() -> str:
    """Return a sketch of five promoters. The three with both sites in a window are expressed."""
    parts = [f'<rect x="92" y="2" width="66" height="92" fill="{ORANGE}" opacity=".14"/>']
    sites = ((100, 136), (106, 146), (98, 128), (170, 30), (24, 182))
    for row, (first, second) in enumerate(sites):
        y = 12 + 18 * row
        is_expressed = row < 3
        parts.append(
            f'<path d="M10 {y}h195" stroke="{GREY}"/>'
            f'<circle cx="{first}" cy="{y}" r="5" fill="{BLUE}"/>'
            f'<path d="M{second} {y - 6}l6 11h-12z" fill="{ORANGE}"/>'
            f'<text x="212" y="{y + 3}" opacity="{1 if is_expressed else 0.6}">'
            f"{'muscle' if is_expressed else 'silent'}</text>"
        )
    return "".join(parts) + '<text x="10" y="107">promoters, with the sites of two motifs</text>'


def _view_of_rule(text: str, origin: str = "", **view_state: str) -> dict[str, str]:
    """Return the view state in which this rule is being refined."""
    return {"text": text, "origin": origin or text} | view_state


_LESSON = (
    Step(
        "Rules and findings.",
        "Each row is a finding: a cell type's genes have these motifs more often than the others"
        " do, even after the correction for all that were tried. There are three, and three were"
        " planted. Click `alder -> neuron` to see its look-alike, aspen, folded under it.",
        card="findings",
    ),
    Step(
        "Confidence is not significance.",
        "The confidence slider is now at 0.45, and one finding is left. The planted"
        " `alder -> neuron` has gone, though its q has not changed: a real motif may hold in under"
        " half its genes.",
        {"min_confidence": 0.45},
        card="findings",
    ),
    Step(
        "Order matters.",
        "This is the top rule with its two motifs swapped. It is far from significant, so it is the"
        " order that goes with muscle, and not just having both.",
        view_state=_view_of_rule("cedar > birch -> muscle", "birch > cedar -> muscle"),
        card="rule",
    ),
    Step(
        "A real window.",
        "Sites of elm in gut genes crowd between 100 and 250 bp. With that window the confidence"
        " doubles, and `p search` is as small as the shuffles can show.",
        view_state=_view_of_rule("elm[100:250] -> gut", "elm -> gut", question="Best window"),
        card="sites",
    ),
    Step(
        "A window by eye manufactures significance.",
        "Nothing was planted for maple. Yet its best window takes p from 0.09 to 0.002, because"
        " over a thousand windows were tried. `p search` repeats that search on shuffled labels,"
        " and is not fooled.",
        view_state=_view_of_rule(
            "maple[280:370] -> neuron", "maple -> neuron", question="Best window"
        ),
        card="questions",
    ),
    Step(
        "A finding that is only GC.",
        "“Correct for” is now empty, and a fourth finding appears: `willow -> germline`. Nothing"
        " was planted for it. Germline promoters are richer in GC than others, and so is willow.",
        {"adjust_for": []},
        _view_of_rule("willow -> germline"),
        card="findings",
    ),
    Step(
        "Compare like with like.",
        "The correction is back on, so germline genes are compared with genes of the same GC."
        " Willow is no commoner in them than chance gives, and the three planted findings stay.",
        view_state=_view_of_rule("willow -> germline"),
        card="rule",
    ),
    Step(
        "What chance gives.",
        "Expression is now shuffled among genes of similar GC. Rules still pass the sliders, and"
        " some have a small p, but none is significant and there is no finding.",
        {"shuffle": True},
        card="rules",
    ),
)


def _score(snapshot: MotifRulesSnapshot, planted: Sequence[str]) -> list[tuple[bool, str]]:
    """Tell for each planted rule whether it was found, with the text to show for it.

    A rule that was planted with a window counts only if the window that was found overlaps it.
    """
    significant = [
        snapshot.parse(text)
        for table in (snapshot.rules, snapshot.hypotheses_table, snapshot.windows)
        for text in table.loc[table["significant"], "rule"]
    ]
    scores = []
    for text in planted:
        planted_rule = snapshot.parse(text)
        planted_window = planted_rule.conditions[0].window
        matches = [rule for rule in significant if rule.unbounded() == planted_rule.unbounded()]
        windows = [rule.conditions[0].window for rule in matches if rule.conditions[0].window]
        if not planted_window:
            scores.append((bool(matches), text))
        elif not windows:
            scores.append((False, text))
        else:
            low, high = windows[0]
            overlaps = low < planted_window[1] and high > planted_window[0]
            scores.append((overlaps, f"{text}, as {low}–{high}"))
    return scores


GUIDE = Guide(
    MotifRulesPage,
    _picture(),
    needs="There are three ways to start, and each needs Motifs, such as `jaspar:vertebrates`.\n"
    "1. Groups (a gene list, markers or differential expression), with a Genome and Gene models,"
    " or with Promoters.\n"
    "2. Expression (a table of cell types, or .h5ad), with the same.\n"
    "3. Peaks (a file for each group), as BED with a Genome, or as FASTA.",
    with_inputs=("group_by", "cell_types", "max_cell_types", "min_expression", "promoter_length"),
    whole_set="All significant rules",
    lesson=_LESSON,
    score=_score,
    methods=methods,
    citation="Wan, Barrett, Ruiz and Ryder 2013, doi:10.5220/0004252300810089",
    reported=["findings", "findings_map", "sites", "site_density"],
    figures={
        "findings": FindingShares,
        "findings_map": FindingMap,
        "rules": AllRules,
        "sites": SequencePlot,
        "site_density": DensityPlot,
        "combined_effect": CombinedEffect,
        "windows": WindowMap,
        "gaps": AllGaps,
        "short_gaps": CloseGaps,
        "each_group": EachGroup,
        "hypotheses": BesidePins,
    },
    # The top rows of the other two would be many spellings of one finding, and arbitrary sites.
    leading_tables={"findings": findings_by_group, "rules": lambda _: "", "sites": lambda _: ""},
    input_sections={
        "Start from one of these": ("groups", "expression", "peaks"),
        "Sequences": ("genome", "genes", "promoters"),
        "What to look for": ("motifs",),
        "Another background": ("background_genes", "background_peaks"),
    },
    idle_settings=idle_settings,
    set_members=lambda snapshot: "genes or regions" if snapshot.peaks is None else "peaks",
    reworded=lambda snapshot, text: reworded(text, words_of(snapshot)),
)
