"""This module simulates the demo's enhancers, for biclusters.

They fall into three modules of marks with shared shapes, each shifted a little.
"""

import numpy as np
import pandas as pd

from ..export.text import to_bed, to_tsv
from .chromatin import Landscape
from .organism import Organism, Part

MARKS = ("H3K4me1", "H3K4me2", "H3K4me3", "H3K9ac", "H3K27ac")
# A module's marks, the offsets and SD of its bumps, and their height. The last is faint, which is
# where a prior helps.
_MODULES = {
    1: (("H3K4me1", "H3K27ac"), (-700, 700), 220, 14),
    2: (("H3K4me2", "H3K4me3", "H3K9ac"), (0,), 450, 14),
    3: (("H3K4me1", "H3K4me2"), (-1300, 0, 1300), 170, 5),
}
TRUTH = [",".join(marks) for marks, *_ in _MODULES.values()]


def enhancer_landscape(organism: Organism, mark: str) -> Landscape:
    """Return a mark's expected reads, with bumps at the enhancers of the modules that have it."""
    random = organism.random(f"enhancers {mark}")
    enhancers = organism.enhancers
    landscape = Landscape(organism, 0.8)
    for module, (marks, offsets, width, height) in _MODULES.items():
        members = enhancers.loc[enhancers["module"] == module]
        centres = members["centre"] + members["shift"] + random.integers(-150, 150, len(members))
        heights = height * random.uniform(0.7, 1.4, len(members))
        if mark in marks:
            for offset in offsets:
                landscape.add_bumps(members["chrom"], centres + offset, heights, width)
    return landscape


def bicluster_part(organism: Organism) -> Part:
    """Simulate the enhancers' tracks, their labels and values, gene levels and a prior."""
    random = organism.random("biclusters")
    enhancers = organism.enhancers
    files: dict[str, str | bytes] = {
        f"tracks/enhancers_{mark}.bw": enhancer_landscape(organism, mark).bigwig(random)
        for mark in MARKS
    }
    files["enhancer_tracks.tsv"] = to_tsv(pd.DataFrame({"file": list(files), "mark": MARKS}))
    names = enhancers["name"]
    module = enhancers["module"].to_numpy()
    places = {
        "chrom": enhancers["chrom"],
        "start": enhancers["centre"] - 250,
        "end": enhancers["centre"] + 250,
    }
    files["enhancers.bed"] = to_bed(pd.DataFrame(places | {"name": names}))
    labels = pd.DataFrame({"locus": names, "label": np.where(module > 0, "planted", "noise")})
    files["enhancer_labels.tsv"] = to_tsv(
        labels.sort_values("label", ascending=False, kind="stable")
    )
    methylation = random.beta(np.where(module == 2, 3, 7), 4).round(2)
    files["enhancer_values.tsv"] = to_tsv(
        pd.DataFrame({"locus": names, "DNA methylation": methylation})
    )
    is_boosted = organism.genes["gene"].isin(enhancers.loc[module == 1, "gene"])
    levels = random.lognormal(1.5 + np.where(is_boosted, 1.2, 0)).round(2)
    files["gene_levels.tsv"] = to_tsv(
        pd.DataFrame({"gene": organism.genes["gene"], "level": levels})
    )
    # The prior lists histone tails, one on a line, by the marks that were seen together on each.
    tail_counts = dict(zip(TRUTH, (6, 6, 12), strict=True))
    tail_counts |= {"H3K9me3,H3K27me3": 30, "H3K9ac,H3K14ac": 9}
    files["tails.txt"] = "".join(
        f"{marks.replace(',', ' ')}\n" * count for marks, count in tail_counts.items()
    )
    settings = {
        "loci": "enhancers.bed",
        "tracks": "enhancer_tracks.tsv",
        "prior": "tails.txt",
        "genes": "genes.gff3",
        "labels": "enhancer_labels.tsv",
        "values": "enhancer_values.tsv",
        "expression": "gene_levels.tsv",
        "alpha": 0.6,
        "beta": 0.75,
    }
    return Part(files, settings, TRUTH)
