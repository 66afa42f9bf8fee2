"""This module gives the workbench region selection's sketch, lesson and methods for a report."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...analyses.region_selection.analysis import RegionSelection
from ...analyses.region_selection.stages import RegionSelectionSnapshot
from ...data.errors import counted
from ..components.colours import BLUE, TEAL
from ..components.guide import Guide, Step
from .page import RegionSelectionPage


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
        "Each bin's score is what the replicates share. A model along the genome finds a background"
        " and an enriched state, which Fit shows, and selects the bins that are surely enriched.",
        view_state=_TRUTH,
    ),
    Step(
        "A loose FDR.",
        "The fit stays as it is, and less certain bins are let in. Few of them were planted, so"
        " precision falls.",
        {"fdr": 0.25},
        _TRUTH,
    ),
    Step(
        "The paper's test, with σ too small.",
        "The paper tests each bin against a Gaussian, whose σ must make the histogram of 1 − P"
        " flat. With this one, noise passes for signal in both directions.",
        {"as_in_paper": True, "sigma": 0.2},
        _TRUTH,
    ),
    Step(
        "Weak, broad domains.",
        "This is H3K27me3, where no single bin of 1 kb stands out. Many weak bins in a row do, and"
        " the domains appear. The peaks under Checks are still those of H3K27ac.",
        {"mark": "H3K27me3"},
        _TRUTH | {"listing": "Enrichment"},
    ),
    Step(
        "What chance gives.",
        "Each replicate's bins are now shuffled on their own. Every track keeps its high bins, but"
        " they no longer agree, and nothing is selected.",
        {"shuffle": True},
        _TRUTH,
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
    method = "HOSVD" if len(snapshot.design.conditions) > 1 else "PCA"
    describe = _paper_methods if snapshot.method == "paper" else _model_methods
    preparation, test = describe(snapshot)
    text = (
        f"{counted(len(bins.columns), 'track')} in {len(bins):,} bins{size} were {preparation} and"
        f" decomposed by {method} (Algorithms 16:401, 2023). {snapshot.component.reason} {test}"
        " Adjacent selected bins were merged into domains."
    )
    if snapshot.terms is not None:
        text += (
            f" Gene sets were tested against {snapshot.shifts:,} or more circular shifts of the"
            f" selection along each chromosome, at an FDR of {snapshot.enrichment_fdr:g}."
        )
    return text


def _model_methods(snapshot: RegionSelectionSnapshot) -> tuple[str, str]:
    """Say how the tracks were prepared, and how the bins were called, by default."""
    background = "their smoothed control" if snapshot.roles.inputs else "their means"
    counts = "binomial" if snapshot.fit.is_contrast else "Poisson"
    shape = ""
    if snapshot.slices is not None and not snapshot.fit.is_contrast:
        shape = " The spread of the reads within each bin was weighed too."
    return (
        f"set against {background} as square roots",
        "The reads were pooled by that component and fitted by a hidden Markov model of"
        f" overdispersed {counts} counts.{shape} Bins and domains were selected by their"
        f" posterior probabilities, at an FDR of {snapshot.fdr:g}.",
    )


def _paper_methods(snapshot: RegionSelectionSnapshot) -> tuple[str, str]:
    """Say how the tracks were prepared, and how the bins were called, as in the paper."""
    divided = "divided by their controls, " if snapshot.divide_by_control else ""
    origin = "fitted to flatten the histogram of 1 − P" if snapshot.sigma is None else "set by hand"
    return (
        f"{divided}standardised",
        f"Scores were tested against a Gaussian background with σ = {snapshot.used_sigma:.3g},"
        f" {origin}, with Benjamini-Hochberg correction at an FDR of {snapshot.fdr:g}.",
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
    reported=[{"figure": tab} for tab in ("Fit", "Vectors")],
)
