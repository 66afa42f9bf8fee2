"""This module finds places on the genome, and cuts the data down to what a plot of them needs."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.errors import InputError, unknown_name
from ...data.genes.matching import find_genes
from ...data.genes.names import names_by_id
from ...data.intervals.windows import chromosome_key
from .bins import Bins
from .calling import Fit
from .design import column_labels
from .null import Null

_GENOME_COLUMNS = 900  # on the screen
_LOCUS_COLUMNS = 300
_MOST_TRACKS = 12
_MOST_GENES = 60
_SAMPLED_BINS = 100_000  # for a track's mean, much of which may lie in a few peaks
_COORDINATES = re.compile(r"(\S+)\s*:\s*([\d,]{1,15})(?:\s*(?:-|–|\.\.)\s*([\d,]{1,15}))?")
_BED_LINE = re.compile(r"(\S+)\s+([\d,]{1,15})[\s–-]+([\d,]{1,15})(?:\s.*)?")


@dataclass(frozen=True)
class GenomeAxis:
    """A GenomeAxis lays the chromosomes end to end, and measures along them in Mb."""

    chroms: pd.Index
    origins: np.ndarray  # of each chromosome, with the whole length last
    left: np.ndarray  # of each bin

    @property
    def length(self) -> float:
        return float(self.origins[-1])

    def place_at(self, x: float) -> str:
        """Return `chrom:start` of the first bin that starts at or after x, or of the last bin."""
        row = min(int(self.left.searchsorted(x)), len(self.left) - 1)
        chrom = self.origins.searchsorted(self.left[row], "right") - 1
        return f"{self.chroms[chrom]}:{round((self.left[row] - self.origins[chrom]) * 1e6)}"


def lay_out(bins: Bins) -> GenomeAxis:
    """Lay the chromosomes end to end, each as far as its last bin reaches."""
    ends = np.zeros(len(bins.chroms), np.int64)
    np.maximum.at(ends, bins.chrom, bins.end)
    origins = np.append(0, np.cumsum(ends))
    return GenomeAxis(bins.chroms, origins / 1e6, (origins[bins.chrom] + bins.start) / 1e6)


class Envelope(NamedTuple):
    """Holds the edges of each column of the screen, in Mb, and its extremes of u − centre."""

    left: np.ndarray
    right: np.ndarray
    low: np.ndarray
    high: np.ndarray
    edges: np.ndarray  # the first row of each column, and the one after the last


def envelope(
    bins: Bins, axis: GenomeAxis, null: Null | Fit, span: tuple[float, float] | None
) -> Envelope:
    """Reduce the scores in a span to their extremes in each column, so that no peak is lost."""
    left, right = span or (axis.left[0], axis.length)
    width = bins.size / 1e6
    edges = np.unique(axis.left.searchsorted(np.linspace(left - width, right, _GENOME_COLUMNS)))
    first_rows = edges[:-1]
    last_rows = edges[1:] - 1
    scores = null.scores[: edges[-1]]
    low = np.minimum.reduceat(scores, first_rows) - null.centre
    high = np.maximum.reduceat(scores, first_rows) - null.centre
    return Envelope(axis.left[first_rows], axis.left[last_rows] + width, low, high, edges)


class Place(NamedTuple):
    """A Place is a stretch of one chromosome, in bp."""

    chrom: int  # its number among the bins' chromosomes
    start: int
    end: int


def find_place(bins: Bins, genes: pd.DataFrame, text: str) -> Place:
    """Return the place of a gene, a chromosome, a position, a range or a line of a BED file."""
    text = text.strip()
    keys = [chromosome_key(name) for name in bins.chroms]
    if match := _COORDINATES.fullmatch(text) or _BED_LINE.fullmatch(text):
        chrom, start = match[1], _parse_position(match[2])
        end = _parse_position(match[3]) if match[3] else start + 1
    elif chromosome_key(text) in keys:
        chrom, start, end = text, 0, int(bins.end.max())
    else:
        chrom, start, end = _find_gene(bins, genes, text)
    if chromosome_key(chrom) not in keys:
        raise unknown_name("chromosome", chrom, bins.chroms)
    number = keys.index(chromosome_key(chrom))
    start, end = sorted((start, end))
    reach = _reach(bins, number)
    if not reach:
        raise InputError(f"There are no data on {bins.chroms[number]}.")
    if start >= reach:
        raise InputError(
            f"That is past the end: the data on {bins.chroms[number]} stop at {reach:,}."
        )
    return Place(number, start, min(end, reach))


def _find_gene(bins: Bins, genes: pd.DataFrame, text: str) -> tuple[str, int, int]:
    if genes.empty:
        raise InputError(
            f"Type a position, such as {bins.chroms[0]}:1,000-2,000. A gene's name needs gene"
            " models among the inputs."
        )
    is_named = find_genes([text], genes["gene"], names_by_id(genes)).is_listed
    if not is_named.any():
        raise unknown_name("gene or chromosome", text, [*genes["name"], *bins.chroms])
    chrom, start, end = genes.loc[is_named, ["chrom", "start", "end"]].iloc[0]
    return chrom, start, end


def _reach(bins: Bins, chrom: int) -> int:
    """Return the end of a chromosome's last bin, or 0 if it has none."""
    first, last = bins.chrom.searchsorted([chrom, chrom + 1])
    return int(bins.end[last - 1]) if first < last else 0


def _parse_position(text: str) -> int:
    return int(text.replace(",", "") or 0)


@dataclass(frozen=True)
class Locus:
    """Holds the tracks and genes around one place, ready to be drawn."""

    chrom: str
    span: tuple[int, int]
    rows: slice  # of the bins in the span
    start: np.ndarray  # this and `end` are by column of the screen
    end: np.ndarray
    heights: np.ndarray  # column × track, on one scale from 0 to 1
    top: float  # what a height of 1 stands for, in each track's mean over the genome
    labels: list[str]  # this and `is_control` are by track
    is_control: np.ndarray
    genes: pd.DataFrame  # empty if they are too many to draw
    n_genes: int
    exons: pd.DataFrame  # `start`, `end`, and `gene` as a place in `genes`

    @property
    def place(self) -> str:
        return f"{self.chrom}:{self.span[0]:,}-{self.span[1]:,}"


def locus_at(
    bins: Bins,
    control: str | None,
    genes: pd.DataFrame,
    transcripts: pd.DataFrame | None,
    place: Place,
) -> Locus:
    """Cut out the tracks and genes at a place, with a margin on each side.

    Tracks are divided by their genome-wide means, so depth does not show.
    """
    margin = max((place.end - place.start) // 2, 25 * bins.size)
    left = max(place.start - margin, 0)
    right = min(place.end + margin, _reach(bins, place.chrom))
    first, last = bins.chrom.searchsorted([place.chrom, place.chrom + 1])
    rows = slice(
        first + bins.end[first:last].searchsorted(left, "right"),
        first + bins.start[first:last].searchsorted(right),
    )
    is_control = np.array([condition == control for _, condition in bins.columns])
    columns = _shown_columns(is_control)
    labels = column_labels(bins.columns)
    typical = np.abs(bins.values[:: len(bins) // _SAMPLED_BINS + 1, columns]).mean(axis=0)
    values = np.maximum(bins.values[rows][:, columns], 0) / np.where(typical > 0, typical, 1)
    first_rows = np.arange(0, len(values), len(values) // _LOCUS_COLUMNS + 1)
    is_in_sight = (genes["last"] > rows.start) & (genes["first"] < rows.stop)
    n_genes = int(is_in_sight.sum())
    genes = genes.loc[is_in_sight] if n_genes <= _MOST_GENES else genes[:0]
    top = float(values.max(initial=0) or 1)
    return Locus(
        chrom=bins.chroms[place.chrom],
        span=(left, right),
        rows=rows,
        start=bins.start[rows][first_rows],
        end=np.maximum.reduceat(bins.end[rows], first_rows),
        heights=np.maximum.reduceat(values, first_rows) / top,
        top=top,
        labels=[labels[column] for column in columns],
        is_control=is_control[columns],
        genes=genes,
        n_genes=n_genes,
        exons=_exons(genes, transcripts),
    )


def _exons(genes: pd.DataFrame, transcripts: pd.DataFrame | None) -> pd.DataFrame:
    """List the distinct exons of all transcripts of these genes."""
    exons = set()
    if transcripts is not None:
        places = genes[["gene", "chrom", "start", "end"]].assign(place=np.arange(len(genes)))
        own = transcripts.loc[transcripts["gene"].isin(genes["gene"]), ["gene", "chrom", "exons"]]
        pairs = places.merge(own)[["place", "start", "end", "exons"]]
        for place, start, end, bounds in pairs.to_numpy():
            spans = zip(bounds[::2], bounds[1::2], strict=True)
            exons |= {(left, right, place) for left, right in spans if start <= left < end}
    return pd.DataFrame(sorted(exons), columns=["start", "end", "gene"], dtype=int)


def _shown_columns(is_control: np.ndarray) -> np.ndarray:
    """Return the columns with the controls last, evenly thinned if there are too many."""
    controls_last = np.argsort(is_control, kind="stable")
    evenly_spaced = np.linspace(0, len(is_control) - 1, _MOST_TRACKS).round().astype(int)
    return controls_last[np.unique(evenly_spaced)]
