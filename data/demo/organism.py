"""This module simulates the chromosomes and genes that every part of the demo shares."""

import zlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

CHROMOSOMES = {"chr1": 800, "chr2": 700, "chr3": 500}  # genes on each
SPACING = 12_000  # bp for each gene; it lies in the middle half
UTR = 60


@dataclass(frozen=True)
class Part:
    """A Part holds the demo's files, settings and planted truth for one analysis."""

    files: dict[str, str | bytes]
    settings: dict[str, Any]
    truth: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Organism:
    """An Organism holds the genes and enhancers that are simulated from one seed."""

    seed: int

    def random(self, purpose: str) -> np.random.Generator:
        """Return a random stream for one purpose, so that adding a part changes no other."""
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode())])

    @property
    def sizes(self) -> dict[str, int]:
        return {chrom: genes * SPACING for chrom, genes in CHROMOSOMES.items()}

    @cached_property
    def genes(self) -> pd.DataFrame:
        """Simulate genes with two exons each, and a coding sequence that starts `UTR` bases in."""
        random = self.random("genes")
        slot = np.concatenate([np.arange(count) for count in CHROMOSOMES.values()])
        start = slot * SPACING + random.integers(3000, 4000, len(slot))
        end = start + random.integers(2500, 5000, len(slot))
        is_plus = random.random(len(slot)) < 0.5
        return pd.DataFrame(
            {
                "gene": [f"SIM{number:05}" for number in range(1, len(slot) + 1)],
                "name": [f"sim-{number}" for number in range(1, len(slot) + 1)],
                "chrom": np.repeat(list(CHROMOSOMES), list(CHROMOSOMES.values())),
                "strand": np.where(is_plus, "+", "-"),
                "start": start,
                "end": end,
                "tss": np.where(is_plus, start, end - 1),
                "intron_start": start + random.integers(300, 800, len(slot)),
                "intron_end": end - random.integers(300, 800, len(slot)),
            }
        )

    @cached_property
    def enhancers(self) -> pd.DataFrame:
        """Simulate enhancers, each 3 kb upstream of its gene. Those of module 0 are noise."""
        random = self.random("enhancers")
        genes = (
            self.genes.iloc[2:-2:2]
            .loc[lambda genes: genes["start"] > SPACING]
            .sample(600, random_state=random)
            .sort_index()
        )
        return pd.DataFrame(
            {
                "name": [f"enh{number:03}" for number in range(1, len(genes) + 1)],
                "gene": genes["gene"].to_numpy(),
                "chrom": genes["chrom"].to_numpy(),
                "centre": genes["tss"].to_numpy() + np.where(genes["strand"] == "+", -3000, 3000),
                "shift": random.integers(-400, 400, len(genes)),
                "module": random.permutation(np.repeat([0, 1, 2, 3], [260, 140, 100, 100])),
            }
        )

    def gff3(self) -> str:
        """Return the genes as the text of a GFF3 file."""
        lines = ["##gff-version 3", "# Simulated by regulens. No real organism."]
        for row in self.genes.to_dict("records"):
            gene, start, end = row["gene"], row["start"], row["end"]
            intron_start, intron_end = row["intron_start"], row["intron_end"]
            parent = f"Parent={gene}.1"
            features = (
                ("gene", start, end, f"ID={gene};Name={row['name']}"),
                ("mRNA", start, end, f"ID={gene}.1;Parent={gene}"),
                ("exon", start, intron_start, parent),
                ("exon", intron_end, end, parent),
                ("CDS", start + UTR, intron_start, parent),
                ("CDS", intron_end, end - UTR, parent),
            )
            for kind, feature_start, feature_end, attributes in features:
                lines.append(
                    f"{row['chrom']}\tsimulated\t{kind}\t{feature_start + 1}\t{feature_end}"
                    f"\t.\t{row['strand']}\t.\t{attributes}"
                )
        return "\n".join(lines) + "\n"
