"""This module gives the workbench region selection's sketch, lesson and methods for a report."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...analyses.region_selection.analysis import RegionSelection
from ...analyses.region_selection.stages import RegionSelectionSnapshot
from ...data.errors import counted
from ..components.colours import BLUE, TEAL
from ..components.guide import Guide, Step
from . import fit, weights
from .genome_plot import GenomePlot
from .listings import reported_domains
from .page import RegionSelectionPage
from .places import Tracks


def _picture() -> str:
    """Sketch three noisy replicates that share a peak and a domain, as the inside of an SVG."""
    random = np.random.default_rng(0)
    position = np.arange(60)
    peak = 17 * np.exp(-(((position - 14) / 2.2) ** 2))
    domain = np.where(abs(position - 42) < 6, 10, 0)
    parts = [
        f'<rect x="{x}" y="0" width="{width}" height="92" fill="{BLUE}" opacity=".14"/>'
        for x, width in ((54, 28), (158, 44))
    ]
    for row in range(3):
        heights = peak + domain + random.uniform(1, 8, len(position))
        bars = "".join(
            f"M{12 + 4 * x} {28 + 30 * row}v-{height:.0f}" for x, height in enumerate(heights)
        )
        parts.append(f'<path d="{bars}" stroke="{TEAL}" stroke-width="3.5"/>')
    return "".join(parts) + '<text x="10" y="107">three replicates, a peak and a domain</text>'


_TRUTH = {"shows_truth": True}
_LESSON = (
    Step(
        "One score from three replicates.",
        "The genome is cut into bins, and each bin's score is what the replicates share. The blue"
        " bins are surely enriched, and neighbours among them are joined into domains. Click a"
        " domain in the table to see its tracks.",
        view_state=_TRUTH,
        card="genome",
    ),
    Step(
        "A loose FDR.",
        "Less certain bins are now let in, and the blue reaches into the background's hump. Few of"
        " the new bins were planted, so a smaller share of the calls is right.",
        {"fdr": 0.25},
        _TRUTH | {"figure": "Signal histogram"},
        card="figures",
    ),
    Step(
        "The paper's test, with σ too small.",
        "The paper tests each bin against a bell curve of width σ, which must make the histogram of"
        " p-values flat. This σ is too small, so noise passes for signal in both directions.",
        {"as_in_paper": True, "sigma": 0.2},
        _TRUTH | {"figure": "Signal histogram"},
        card="figures",
    ),
    Step(
        "Weak, broad domains.",
        "This is H3K27me3, where no single bin of 1 kb stands out. Many weak bins in a row do, and"
        " the domains appear. Their genes are those of the gene set that was planted.",
        {"mark": "H3K27me3"},
        _TRUTH | {"listing": "Enriched gene sets"},
        card="tables",
    ),
    Step(
        "What chance gives.",
        "Each replicate's bins are now shuffled on their own. Every track keeps its high bins, but"
        " they no longer agree, and nothing is selected.",
        {"shuffle": True},
        _TRUTH,
        card="genome",
    ),
)


def _score(snapshot: RegionSelectionSnapshot, planted: Sequence[str]) -> list[tuple[bool, str]]:
    """Check the selection against the demo's files of planted regions, of which a mark has one."""
    paths = [path for path in map(Path, planted) if path.stem == f"planted_{snapshot.target_mark}"]
    if not paths:
        return [(snapshot.regions.empty, "nothing in these tracks")]
    peaks = RegionSelection.declared["peaks"].to_source(paths)
    agreement = snapshot.with_settings(peaks=peaks).agreement.fillna(0).iloc[0]
    recall, precision = agreement["recall"], agreement["precision"]
    return [
        (recall >= 0.85, f"{recall:.0%} of the planted bins are selected"),
        (precision >= 0.85, f"{precision:.0%} of the enriched bins were planted"),
    ]


def _methods(snapshot: RegionSelectionSnapshot) -> str:
    """Write a report's paragraph on the methods, with the settings that were used."""
    bins = snapshot.bins
    size = f" of {bins.size:,} bp" if bins.is_placed else ""
    is_tensor = len(snapshot.design.conditions) > 1
    method = "higher-order singular value decomposition" if is_tensor else "principal components"
    describe = _paper_methods if snapshot.method == "paper" else _model_methods
    preparation, test = describe(snapshot)
    mark = f" of {snapshot.target_mark}" if snapshot.target_mark else ""
    excluded = " outside a blacklist" if snapshot.blacklist else ""
    text = (
        f"The signal{mark} in {counted(len(bins.columns), 'track')} was measured in"
        f" {len(bins):,} bins{size}{excluded}. The tracks were {preparation}, and decomposed by"
        f" {method} (Algorithms 16:401, 2023). {_component_methods(snapshot)} {test} Adjacent"
        " selected bins were merged into domains."
    )
    if snapshot.transcripts is not None:
        kind = "selected" if snapshot.direction == "both" else snapshot.direction
        text += f" Genes were listed if a transcript overlapped any of the {kind} bins."
    if snapshot.terms is not None:
        text += (
            f" Gene sets were tested against {snapshot.shifts:,} or more circular shifts of the"
            " selection along each chromosome, with Benjamini-Hochberg correction at an FDR of"
            f" {snapshot.enrichment_fdr:g}."
        )
    return text


def _component_methods(snapshot: RegionSelectionSnapshot) -> str:
    """Say which component scored the bins."""
    component = snapshot.component
    if not component.is_automatic:
        return (
            f"Bins were scored by a component that was chosen by hand (sample vector"
            f" {component.sample + 1}, condition vector {component.condition + 1} and region vector"
            f" {component.region + 1})."
        )
    if control := snapshot.design.control:
        return f"Bins were scored by the component that best separates {control} from the rest."
    return "Bins were scored by the component that is most nearly equal across the samples."


def _model_methods(snapshot: RegionSelectionSnapshot) -> tuple[str, str]:
    """Say how the tracks were prepared, and how the bins were called, by default."""
    background = "their smoothed control" if snapshot.roles.inputs else "their own means"
    counts = "binomial" if snapshot.fit.is_contrast else "Poisson"
    shape = ""
    if snapshot.slices is not None and not snapshot.fit.is_contrast:
        shape = " The spread of the reads within each bin was weighed too."
    return (
        f"square-root transformed and set against {background}",
        "The reads were pooled by that component and fitted by a hidden Markov model of"
        f" overdispersed {counts} counts.{shape} Bins and domains were selected by their"
        f" posterior probabilities, at a false discovery rate (FDR) of"
        f" {snapshot.fdr:g}.",
    )


def _paper_methods(snapshot: RegionSelectionSnapshot) -> tuple[str, str]:
    """Say how the tracks were prepared, and how the bins were called, as in the paper."""
    divided = "divided by their controls, " if snapshot.divide_by_control else ""
    origin = "fitted to flatten the histogram of 1 − P" if snapshot.sigma is None else "set by hand"
    return (
        f"{divided}standardised",
        f"Scores were tested against a Gaussian background with σ = {snapshot.used_sigma:.3g},"
        f" {origin}, with Benjamini-Hochberg correction at a false discovery rate (FDR) of"
        f" {snapshot.fdr:g}.",
    )


GUIDE = Guide(
    RegionSelectionPage,
    _picture(),
    needs="It needs Tracks of one mark, or a ready Signal.",
    with_inputs=("mark", "conditions", "control", "bin_size"),
    whole_set="Enriched and depleted domains",
    lesson=_LESSON,
    score=_score,
    methods=_methods,
    citation='"Optimized Tensor Decomposition and Principal Component Analysis Outperforming'
    " State-of-the-Art Methods When Analyzing Histone Modification Chromatin Immunoprecipitation"
    ' Profiles", Algorithms 16(9):401, 2023, doi:10.3390/a16090401',
    reported=("genome", "tracks", "fold_changes", "p_values", "sigma", "sample_weights"),
    # The first bins in the genome's order would say nothing.
    leading_tables={"domains": reported_domains, "regions": lambda _: ""},
    figures={
        "genome": GenomePlot,
        "tracks": Tracks,
        "fold_changes": fit.FoldChanges,
        "states": fit.States,
        "p_values": fit.PValues,
        "sigma": fit.Sigma,
        "sample_weights": weights.SampleWeights,
        "condition_weights": weights.ConditionWeights,
        "core": weights.Core,
    },
)
