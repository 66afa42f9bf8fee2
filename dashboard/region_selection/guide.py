"""This module gives the workbench region selection's sketch, lesson and methods for a report."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...analyses.region_selection.analysis import RegionSelection
from ...analyses.region_selection.stages import RegionSelectionSnapshot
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
        "Each bin's score is what the replicates share. The background is fitted as a Gaussian, so"
        " the histogram of 1 − P is flat, but for its last cell: the enriched bins.",
        view_state=_TRUTH,
    ),
    Step(
        "σ too large.",
        "σ is now the SD of all the scores, peaks included. The histogram slopes, and almost half"
        " of the planted bins are missed.",
        {"sigma": 1.0},
        _TRUTH,
    ),
    Step(
        "σ too small.",
        "Now noise passes for signal, in both directions, and most selected bins are false. The"
        " FDR holds only if the histogram is flat.",
        {"sigma": 0.2},
        _TRUTH,
    ),
    Step(
        "Weak, broad domains.",
        "This is H3K27me3, where no single bin of 1 kb stands out. The bins have been widened to"
        " 10 kb, and the domains appear. The peaks under Checks are still those of H3K27ac.",
        {"mark": "H3K27me3"},
        _TRUTH | {"listing": "Enrichment"},
    ),
    Step(
        "What chance gives.",
        "The bins are now shuffled along the genome. As many are selected, and they still lie in"
        " hundreds of genes, but no set of genes is enriched.",
        {"shuffle": True},
        _TRUTH | {"listing": "Enrichment"},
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
    divided = " divided by their controls," if snapshot.divide_by_control else ""
    method = "HOSVD" if len(snapshot.design.conditions) > 1 else "PCA"
    origin = "fitted to flatten the histogram of 1 − P" if snapshot.sigma is None else "set by hand"
    text = (
        f"{len(bins.columns)} tracks in {len(bins):,} bins{size} were{divided} standardised and"
        f" decomposed by {method} (Algorithms 16:401, 2023). {snapshot.component.reason} Scores"
        f" were tested against a Gaussian background with σ = {snapshot.used_sigma:.3g}, {origin},"
        f" with Benjamini-Hochberg correction at an FDR of {snapshot.fdr:g}. Adjacent selected bins"
        " were merged into domains."
    )
    if snapshot.terms is not None:
        text += (
            f" Gene sets were tested against {snapshot.shifts:,} or more circular shifts of the"
            f" selection along each chromosome, at an FDR of {snapshot.enrichment_fdr:g}."
        )
    return text


GUIDE = Guide(
    RegionSelectionPage,
    _picture(),
    needs="It needs two or more Tracks of one mark, or a ready Signal.",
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
