"""This module simulates the demo's replicates and inputs, for region selection.

One mark lies in narrow peaks, and one in weak, broad domains.
"""

import numpy as np
import pandas as pd

from ..export.text import to_bed, to_tsv
from .chromatin import Landscape
from .organism import Organism, Part

_BACKGROUND = 4.0


def region_part(organism: Organism) -> Part:
    """Simulate three replicates of each mark and of the input, with their true regions."""
    random = organism.random("regions")
    enhancers = organism.enhancers.query("module > 0")
    active = organism.genes.sample(150, random_state=random)
    centre = np.append(enhancers["centre"], active["tss"])
    chrom = pd.concat([enhancers["chrom"], active["chrom"]], ignore_index=True)
    narrow = pd.DataFrame({"chrom": chrom, "start": centre - 400, "end": centre + 400})
    slots = [
        (chrom, start)
        for chrom, size in organism.sizes.items()
        for start in range(0, size - 600_000, 900_000)
    ]
    broad = pd.DataFrame(slots, columns=["chrom", "start"])
    broad["start"] += random.integers(0, 400, len(broad)) * 1000
    broad["end"] = broad["start"] + random.integers(20, 200, len(broad)) * 1000

    files: dict[str, str | bytes] = {}
    sheet = []
    heights = random.uniform(5, 14, len(narrow))
    for mark in ("H3K27ac", "H3K27me3", "Input"):
        landscape = Landscape(organism, _BACKGROUND)
        if mark == "H3K27ac":
            landscape.add_bumps(narrow["chrom"], centre, heights, 450)
        elif mark == "H3K27me3":
            landscape.add_spans(broad["chrom"], broad["start"], broad["end"], 0.25 * _BACKGROUND)
        condition = "Input" if mark == "Input" else "ChIP"
        for number, depth in enumerate((1, 0.8, 1.3), 1):
            path = f"tracks/{mark}_rep{number}.bw"
            sheet.append((path, mark, f"rep{number}", condition))
            files[path] = landscape.bigwig(random, depth)
    files["replicates.tsv"] = to_tsv(
        pd.DataFrame(sheet, columns=["file", "mark", "sample", "condition"])
    )
    files["planted_H3K27ac.bed"] = to_bed(narrow)
    files["planted_H3K27me3.bed"] = to_bed(broad)
    files["gene_sets.gmt"] = _gene_sets(random, organism.genes, active, broad)
    settings = {
        "tracks": "replicates.tsv",
        "mark": "H3K27ac",
        "genes": "genes.gff3",
        "gene_sets": "gene_sets.gmt",
        "peaks": "planted_H3K27ac.bed",
    }
    return Part(files, settings, ["planted_H3K27ac.bed", "planted_H3K27me3.bed"])


def _gene_sets(
    random: np.random.Generator, genes: pd.DataFrame, active: pd.DataFrame, broad: pd.DataFrame
) -> str:
    """Return GMT text with a set of targets for each mark, and 30 random sets."""
    spans = broad.merge(genes, on="chrom", suffixes=("", "_gene"))
    silenced = spans.loc[spans["tss"].between(spans["start"], spans["end"]), "name"].to_numpy()
    sets = {
        "H3K27me3 targets (planted)": silenced[random.random(len(silenced)) < 0.6],
        "H3K27ac targets (planted)": active["name"].to_numpy()[:100],
    }
    for number in range(1, 31):
        sets[f"Random set {number}"] = random.choice(genes["name"], 150, replace=False)
    return "".join("\t".join([term, "simulated", *names]) + "\n" for term, names in sets.items())
