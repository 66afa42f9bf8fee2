"""Simulated promoters, for the tests of confounders and findings."""

import numpy as np
import pandas as pd
import pytest

from regulens import MotifRules
from regulens.data.sequences.fasta import reverse_complement


class Simulation:
    """Holds random promoters, each with a GC and a length of its own, and 24 random motifs."""

    def __init__(self, n_genes=2500, gc_spread=0.08, lengths=(300, 301)):
        self.random = random = np.random.default_rng(0)
        self.gc = np.clip(random.normal(0.45, gc_spread, n_genes), 0.15, 0.85)
        self.promoters = [
            random.choice(list("ACGT"), length, p=np.array([1 - gc, gc, gc, 1 - gc]) / 2)
            for gc, length in zip(self.gc, random.integers(*lengths, n_genes), strict=True)
        ]
        self.words = {}
        for number, gc in enumerate(np.linspace(0.05, 0.95, 24)):
            letters = random.choice(list("ACGT"), 6, p=np.array([1 - gc, gc, gc, 1 - gc]) / 2)
            self.words[f"m{number}"] = "".join(letters)

    def plant(self, word, is_chosen, starts=(0, 200), strands="+-"):
        """Write a word into the chosen promoters, at a distance from the SoT within `starts`."""
        for gene in np.flatnonzero(is_chosen):
            end = len(self.promoters[gene]) - self.random.integers(*starts)
            letters = word if self.random.choice(list(strands)) == "+" else reverse_complement(word)
            self.promoters[gene][end - len(word) : end] = list(letters)

    def some(self, share):
        return self.random.random(len(self.promoters)) < share

    def expression(self, **labels):
        return pd.DataFrame(labels, index=[f"g{gene}" for gene in range(len(self.promoters))])

    def analysis(self, words=(), **settings):
        motifs = {
            name: 100 * (np.array(list(word))[:, None] == list("ACGT"))
            for name, word in (self.words | dict(words)).items()
        }
        promoters = {f"g{gene}": "".join(letters) for gene, letters in enumerate(self.promoters)}
        return MotifRules(promoters=promoters, motifs=motifs, **settings)


@pytest.fixture
def simulation():
    return Simulation
