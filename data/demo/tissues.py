"""This module simulates the demo's atlas, CpG islands and tracks, for tissue specificity."""

import numpy as np
import pandas as pd

from ..export.text import to_bed, to_tsv
from .chromatin import Landscape
from .organism import Organism, Part

TISSUES = ("blood", "muscle", "brain", "liver", "skin", "gut", "lung", "bone", "kidney", "heart")
MARKS = ("H3K4me3", "H3K27ac", "H3K79me2", "H3K9me3", "H4K20me1")
TRUTH = ["H3K79me2", "H3K27ac"]
# A gene's home is the index of the tissue that it is specific to, or else one of these.
_HOUSEKEEPING = -1
_SCATTERED = -2  # expressed here and there


def tissue_part(organism: Organism) -> Part:
    """Simulate an atlas, and two cell types whose specific genes carry two planted marks."""
    random = organism.random("tissues")
    genes = organism.genes
    homes = [_SCATTERED, _HOUSEKEEPING, *range(len(TISSUES))]
    shares = [0.3, 0.26, 0.14, 0.14] + [0.02] * 8
    home = random.choice(homes, len(genes), p=shares)
    noise = np.select([home == _HOUSEKEEPING, home == _SCATTERED], [0.2, 1.3], 0.5)[:, None]
    base_levels = random.lognormal(2.5, 0.7, (len(genes), 1))
    levels = base_levels * random.lognormal(0, noise, (len(genes), len(TISSUES)))
    is_expressed = (home[:, None] < 0) | (home[:, None] == np.arange(len(TISSUES)))
    levels *= np.where(is_expressed, 1, 0.02)
    has_island = random.random(len(genes)) < np.where(home == _HOUSEKEEPING, 0.75, 0.5)
    tss = genes["tss"].to_numpy()
    chrom = genes["chrom"]
    direction = np.where(genes["strand"] == "+", 1, -1)
    islands = pd.DataFrame({"chrom": chrom, "start": tss - 300, "end": tss + 300}).loc[has_island]
    atlas = pd.concat(
        [genes[["gene", "name"]], pd.DataFrame(levels.round(2), columns=TISSUES)], axis=1
    )
    files: dict[str, str | bytes] = {"atlas.tsv": to_tsv(atlas), "islands.bed": to_bed(islands)}

    # The second cell type is sequenced deeper, and lacks a mark.
    for tissue, (depth, marks) in enumerate(((1, MARKS), (3, MARKS[:4]))):
        activity = np.log1p(levels[:, tissue])
        is_specific = home == tissue
        bumps = {  # the offset from the TSS, the height and the width
            "H3K4me3": (200, 3 * activity, 400),
            "H3K27ac": (-300, activity * np.where(is_specific, 1.6, 1), 300),
            "H3K79me2": (1300, activity * np.where(is_specific, 1.9, 0.8), 500),
        }
        paths = [f"tracks/{TISSUES[tissue]}_{mark}.bw" for mark in marks]
        for path, mark in zip(paths, marks, strict=True):
            offset, height, width = bumps.get(mark, (0, 1, 600))
            heights = height * random.lognormal(0, 0.4, len(tss))
            landscape = Landscape(organism, 0.5)
            landscape.add_bumps(chrom, tss + direction * offset, heights, width)
            files[path] = landscape.bigwig(random, depth)
        files[f"{TISSUES[tissue]}_tracks.tsv"] = to_tsv(
            pd.DataFrame({"file": paths, "mark": marks})
        )
    settings = {
        "tracks": "blood_tracks.tsv",
        "genes": "genes.gff3",
        "cpg_islands": "islands.bed",
        "atlas": "atlas.tsv",
        "tissue": "blood",
        "n_specific": 250,
        "n_housekeeping": 400,
        "transfer_tracks": "muscle_tracks.tsv",
        "transfer_tissue": "muscle",
    }
    return Part(files, settings, TRUTH)
