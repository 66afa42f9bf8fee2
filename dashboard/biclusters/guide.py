"""This module gives the workbench a sketch, a lesson and a report's methods for biclusters."""

from collections.abc import Sequence

from ...analyses.biclusters.stages import BiclustersSnapshot
from ..components.colours import BLUE, GREY, ORANGE
from ..components.guide import Guide, Step
from . import compare, figures, sweeps, values
from .coverage import Coverage
from .page import BiclustersPage
from .selected import Selected
from .table import reported_biclusters


def _picture() -> str:
    """Draw the start page's sketch of a bicluster, as SVG elements."""
    twin_peak = "h8q7 -34 14 -4q7 -30 14 4h{}"
    noise = "l9 -4l9 3l9 -6l9 5l9 -3l9 5"
    parts = [f'<rect x="4" y="2" width="186" height="60" rx="5" fill="{BLUE}" opacity=".1"/>']
    for row, colour in enumerate((BLUE, ORANGE, GREY)):
        for column, shift in enumerate((2, 12, 7, 0)):
            shape = f"h{shift}{twin_peak.format(18 - shift)}" if row < 2 and column < 3 else noise
            parts.append(
                f'<path d="M{10 + 61 * column} {28 + 29 * row}{shape}" fill="none"'
                f' stroke="{colour}" stroke-width="2"/>'
            )
    return "".join(parts) + '<text x="10" y="107">two marks share a shape at three loci</text>'


_LESSON = (
    Step(
        "Biclusters.",
        "Each bar is a set of marks, shown below it, with the number of enhancers at which they"
        " have one shape. The heat map has a row for each locus of the selected one.",
        view_state={"shows_truth": True},
        card="sizes",
    ),
    Step(
        "Likeness of loci.",
        "This slider is up to 0.8, so the loci must be more like each other. The biclusters shrink,"
        " and the faint one, H3K4me1 with H3K4me2, is lost.",
        {"alpha": 0.8},
        {"shows_truth": True},
        card="sizes",
    ),
    Step(
        "Likeness of marks.",
        "This slider is down to 0.55, so marks need hardly be alike. The bars grow, but so do the"
        " orange lines, which show chance. One large bicluster is now no more than that.",
        {"beta": 0.55},
        card="sizes",
    ),
    Step(
        "Known pairs of marks.",
        "Mass spectrometry says which marks are seen on one histone tail. Those pairs are no longer"
        " favoured, and the faint bicluster has less than half of the loci that it had.",
        {"use_prior": False},
        {"bicluster": "H3K4me1+H3K4me2", "figure": "Known pairs"},
        card="table",
    ),
    Step(
        "What chance gives.",
        "Each mark is now shuffled among the loci. There are still biclusters, because peaks look"
        " alike, but they are as large as expected, and none is significant.",
        {"shuffle": True},
        card="sizes",
    ),
)


def _score(snapshot: BiclustersSnapshot, planted: Sequence[str]) -> list[tuple[bool, str]]:
    """Tell for each planted set of marks whether it is a significant bicluster, and how large."""
    table = snapshot.biclusters.query("significant")
    sizes = {
        frozenset(marks.split(",")): n_loci
        for marks, n_loci in zip(table["marks"], table["n_loci"], strict=True)
    }
    scores = []
    for marks in planted:
        n_loci = sizes.get(frozenset(marks.split(",")), 0)
        text = marks.replace(",", "+")
        if n_loci:
            text += f" at {n_loci} loci"
        scores.append((bool(n_loci), text))
    return scores


def _methods(snapshot: BiclustersSnapshot) -> str:
    """Write the paragraph of a report that says how the biclusters were found and tested."""
    n_loci, n_marks, n_bins = snapshot.tensor.raw.shape
    method = "CoSBI" if snapshot.used_prior is None else "SS-CoSBI"
    text = (
        f"The signals of {n_marks} marks ({', '.join(snapshot.tensor.marks)}) at {n_loci:,} loci"
        f" were biclustered with {method} (Teng and Tan 2012). Each signal had {n_bins} bins"
    )
    positions = snapshot.tensor.positions
    if (bin_size := positions[1] - positions[0]) > 1:
        text += f" of {bin_size:,.0f} bp"
    if snapshot.signal is None:
        anchor = "summit or centre" if snapshot.anchor == "summit" else "5′ end"
        text += (
            f", from {bin_size / 2 - positions[0]:,.0f} bp upstream to"
            f" {positions[-1] + bin_size / 2:,.0f} bp downstream of the locus's {anchor}"
        )
    if snapshot.normalise == "sigmoid":
        text += ", and was normalised with a sigmoid"
    text += ". "
    if snapshot.min_tss_distance:
        text += f"Loci within {snapshot.min_tss_distance:,} bp of a TSS were left out. "
    text += "The similarity of two signals was their largest cross-correlation"
    if snapshot.used_prior is not None:
        text += ", adjusted between marks by a prior of which marks occur together"
    which = "at least one" if snapshot.coherence == "any" else "all"
    text += (
        f". A bicluster had at least {snapshot.min_marks} marks whose pairwise similarity exceeded"
        f" β = {snapshot.beta:g}, at a maximal set of at least {snapshot.min_loci} loci whose"
        f" pairwise similarity reached α = {snapshot.alpha:g} in {which} of those marks."
    )
    if snapshot.merge_overlap < 1:
        text += f" Biclusters that overlapped by {snapshot.merge_overlap:.0%} or more were merged."
    if not snapshot.permutations:
        return text + " Their sizes were not tested."
    text += (
        f" Sizes were tested against {snapshot.permutations:,} shuffles of each mark among loci of"
        " like depth, in which overlapping loci moved together, with correction over the sets of"
        f" marks, at p ≤ {snapshot.max_p:g}."
    )
    if snapshot.control is not None:
        text += (
            " Every pair of a significant bicluster's marks also covaried more with each other than"
            " with the control (paired t-test over the loci, with Bonferroni's correction)."
        )
    return text


GUIDE = Guide(
    BiclustersPage,
    _picture(),
    needs="It needs Loci with Tracks of two or more marks, or a ready Signal.",
    with_inputs=("marks", "conditions", "anchor"),
    whole_set="All biclusters",
    lesson=_LESSON,
    score=_score,
    methods=_methods,
    citation='Teng and Tan 2012, "Finding combinatorial histone code by semi-supervised'
    ' biclustering", BMC Genomics 13:301, doi:10.1186/1471-2164-13-301',
    reported=("biclusters", "signals", "marks", "pairs_of_marks", "values"),
    leading_tables={"biclusters": reported_biclusters},
    figures={
        "biclusters": Coverage,
        "signals": Selected,
        "thresholds": sweeps.Thresholds,
        "marks": figures.MarkShares,
        "pairs_of_marks": figures.MarkPairs,
        "prior": figures.Prior,
        "enrichment": sweeps.EnrichmentOverGrid,
        "values": values.ValueBoxes,
        "values_against_expression": values.AgainstExpression,
        "profiles": values.MeanProfiles,
        "coverage_compared": compare.CoverageCompared,
        "expression_compared": compare.ExpressionCompared,
    },
)
