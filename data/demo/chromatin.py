"""This module simulates read counts along the demo's genome, and writes them as bigWig."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pybigtools

from .organism import Organism

BIN = 200


class Landscape:
    """A Landscape holds the expected reads in each bin of one track."""

    def __init__(self, organism: Organism, level: float) -> None:
        self._sizes = organism.sizes
        bins = [size // BIN for size in self._sizes.values()]
        self._first_bin = dict(zip(self._sizes, np.cumsum([0, *bins]), strict=False))
        self.rate = np.full(sum(bins), level)

    def bins_at(self, chrom: pd.Series, position: object) -> np.ndarray:
        """Return the index in `rate` of the bin that holds each position."""
        return chrom.map(self._first_bin).to_numpy() + np.asarray(position) // BIN

    def add_bumps(self, chrom: pd.Series, centre: object, height: object, width: float) -> None:
        """Add a Gaussian bump at each centre. `width` is their SD in bp."""
        offsets = np.arange(-int(3 * width / BIN) - 1, int(3 * width / BIN) + 2)
        centre = np.asarray(centre, int)
        distance = offsets * BIN + (BIN / 2 - centre % BIN)[:, None]
        bumps = np.asarray(height, float).reshape(-1, 1) * np.exp(-0.5 * (distance / width) ** 2)
        bins = np.clip(self.bins_at(chrom, centre)[:, None] + offsets, 0, len(self.rate) - 1)
        np.add.at(self.rate, bins, bumps)

    def add_spans(self, chrom: pd.Series, start: object, end: object, height: object) -> None:
        """Raise the rate by `height` from each start to its end."""
        steps = np.zeros(len(self.rate) + 1)
        np.add.at(steps, self.bins_at(chrom, start), np.asarray(height, float))
        np.add.at(steps, self.bins_at(chrom, end), -np.asarray(height, float))
        self.rate += np.maximum(np.cumsum(steps)[:-1], 0)

    def bigwig(self, random: np.random.Generator, depth: float = 1) -> bytes:
        """Draw Poisson counts at this sequencing depth, and return them as a bigWig file."""
        counts = random.poisson(depth * self.rate).astype(float)

        def records() -> object:
            for chrom, size in self._sizes.items():
                chrom_counts = counts[self._first_bin[chrom] :][: size // BIN]
                starts = np.flatnonzero(chrom_counts) * BIN
                ends = starts + BIN
                values = chrom_counts[chrom_counts > 0]
                names = [chrom] * len(starts)
                yield from zip(names, starts.tolist(), ends.tolist(), values.tolist(), strict=True)

        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "track.bw"
            pybigtools.open(str(path), "w").write(self._sizes, records())
            return path.read_bytes()
