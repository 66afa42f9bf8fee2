"""The demo's atlas and islands, and two cell types whose specific genes carry two planted marks."""

import numpy as np
import pandas as pd

from ..export.text import to_bed, to_tsv
from .chromatin import Landscape
from .organism import Organism, Part

TISSUES = ("blood", "muscle", "brain", "liver", "skin", "gut", "lung", "bone", "kidney", "heart")
MARKS = ("H3K4me3", "H3K27ac", "H3K79me2", "H3K9me3", "H4K20me1")
TRUTH = ["H3K79me2", "H3K27ac"]


def tissue_part(organism: Organism) -> Part:
    random, genes = organism.random("tissues"), organism.genes
    # -1 is housekeeping, and -2 is expressed here and there.
    home = random.choice([-2, -1, *range(10)], len(genes), p=[0.3, 0.26, 0.14, 0.14, *[0.02] * 8])
    noise = np.select([home == -1, home == -2], [0.2, 1.3], 0.5)[:, None]
    levels = random.lognormal(2.5, 0.7, (len(genes), 1)) * random.lognormal(
        0, noise, (len(genes), 10)
    )
    levels *= np.where((home[:, None] < 0) | (home[:, None] == np.arange(10)), 1, 0.02)
    has_island = random.random(len(genes)) < np.where(home == -1, 0.75, 0.5)
    tss, chrom, way = (
        genes["tss"].to_numpy(),
        genes["chrom"],
        np.where(genes["strand"] == "+", 1, -1),
    )
    islands = pd.DataFrame({"chrom": chrom, "start": tss - 300, "end": tss + 300}).loc[has_island]
    atlas = pd.concat(
        [genes[["gene", "name"]], pd.DataFrame(levels.round(2), columns=TISSUES)], axis=1
    )
    files: dict[str, str | bytes] = {"atlas.tsv": to_tsv(atlas), "islands.bed": to_bed(islands)}

    # The second cell type is sequenced deeper, and lacks a mark.
    for column, (depth, marks) in enumerate(((1, MARKS), (3, MARKS[:4]))):
        activity, is_specific = np.log1p(levels[:, column]), home == column
        bumps = {
            "H3K4me3": (200, 3 * activity, 400),
            "H3K27ac": (-300, activity * (1 + 0.6 * is_specific), 300),
            "H3K79me2": (1300, activity * (0.8 + 1.1 * is_specific), 500),
        }
        paths = [f"tracks/{TISSUES[column]}_{mark}.bw" for mark in marks]
        for path, mark in zip(paths, marks, strict=True):
            landscape, (offset, height, width) = (
                Landscape(organism, 0.5),
                bumps.get(mark, (0, 1, 600)),
            )
            landscape.add_bumps(
                chrom, tss + way * offset, height * random.lognormal(0, 0.4, len(tss)), width
            )
            files[path] = landscape.bigwig(random, depth)
        files[f"{TISSUES[column]}_tracks.tsv"] = to_tsv(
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
