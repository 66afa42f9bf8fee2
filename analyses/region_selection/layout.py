"""Finding places on the genome, and the little of it that a plot needs."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.errors import InputError, unknown_name
from ...data.intervals.windows import chromosome_key
from .bins import Bins
from .design import Design
from .null import Null

_COLUMNS, _LOCUS_COLUMNS, _MOST_TRACKS, _MOST_GENES = 900, 300, 12, 40
_PLACE = re.compile(r"(.+):\s*([\d,]{1,15})(?:\s*(?:-|–|\.\.)\s*([\d,]{1,15}))?")


@dataclass(frozen=True)
class Line:
    """The chromosomes end to end, in Mb."""

    chroms: pd.Index
    origins: np.ndarray  # with the whole length last
    left: np.ndarray  # of each bin

    @property
    def length(self) -> float:
        return float(self.origins[-1])

    def place_at(self, x: float) -> str:
        row = min(int(self.left.searchsorted(x)), len(self.left) - 1)
        chrom = self.origins.searchsorted(self.left[row], "right") - 1
        return f"{self.chroms[chrom]}:{round((self.left[row] - self.origins[chrom]) * 1e6)}"


def lay_out(bins: Bins) -> Line:
    ends = np.zeros(len(bins.chroms), np.int64)
    np.maximum.at(ends, bins.chrom, bins.end)
    origins = np.append(0, np.cumsum(ends))
    return Line(bins.chroms, origins / 1e6, (origins[bins.chrom] + bins.start) / 1e6)


class Envelope(NamedTuple):
    left: np.ndarray
    right: np.ndarray
    low: np.ndarray
    high: np.ndarray


def envelope(bins: Bins, line: Line, null: Null, span: tuple[float, float] | None) -> Envelope:
    """The extremes of u − centre in each of a screen's columns, so that no peak is lost."""
    left, right = span or (0, line.length)
    width = bins.size / 1e6
    edges = np.unique(line.left.searchsorted(np.linspace(left - width, right, _COLUMNS)))
    first, scores = edges[:-1], null.scores[: edges[-1]]
    low, high = (
        extreme.reduceat(scores, first) - null.centre for extreme in (np.minimum, np.maximum)
    )
    return Envelope(line.left[first], line.left[edges[1:] - 1] + width, low, high)


def find_place(bins: Bins, genes: pd.DataFrame, text: str) -> tuple[int, int, int]:
    """The chromosome, start and end of a gene, a position or a range."""
    keys, text = list(map(chromosome_key, bins.chroms)), text.strip()
    if match := _PLACE.fullmatch(text):
        chrom, start = match[1], int("0" + match[2].replace(",", ""))
        end = int("0" + match[3].replace(",", "")) if match[3] else start + 1
    else:
        is_named = (genes["name"].astype(str).str.lower() == text.lower()) | (genes["gene"] == text)
        if not is_named.any():
            raise (
                unknown_name("gene", text, genes["name"])
                if len(genes)
                else InputError("Type chrom:start-end.")
            )
        chrom, start, end = genes.loc[is_named, ["chrom", "start", "end"]].iloc[0]
    if chromosome_key(chrom) not in keys:
        raise unknown_name("chromosome", chrom, bins.chroms)
    return keys.index(chromosome_key(chrom)), min(start, end), max(start, end)


@dataclass(frozen=True)
class Locus:
    chrom: str
    span: tuple[int, int]
    rows: slice
    start: np.ndarray
    end: np.ndarray
    heights: np.ndarray  # column × track, on one scale from 0 to 1
    labels: list[str]
    is_control: np.ndarray
    genes: pd.DataFrame

    @property
    def place(self) -> str:
        return f"{self.chrom}:{self.span[0]:,}-{self.span[1]:,}"


def locus_at(
    bins: Bins, design: Design, genes: pd.DataFrame, chrom: int, start: int, end: int
) -> Locus:
    """With a margin. Tracks are divided by their genome-wide means, so depth does not show."""
    margin = max((end - start) // 2, 25 * bins.size)
    span, (first, last) = (
        (max(start - margin, 0), end + margin),
        bins.chrom.searchsorted([chrom, chrom + 1]),
    )
    rows = slice(
        first + bins.end[first:last].searchsorted(span[0], "right"),
        first + bins.start[first:last].searchsorted(span[1]),
    )
    shown = np.argsort(design.target < 0, kind="stable")[
        np.unique(np.linspace(0, len(design.order) - 1, _MOST_TRACKS).round().astype(int))
    ]
    typical = np.abs(bins.values[:: len(bins.start) // 2000 + 1, design.order[shown]]).mean(axis=0)
    values = np.maximum(bins.values[rows][:, design.order[shown]], 0) / np.where(
        typical > 0, typical, 1
    )
    firsts = np.arange(0, len(values), len(values) // _LOCUS_COLUMNS + 1)
    heights = np.maximum.reduceat(values, firsts) / (values.max(initial=0) or 1)
    return Locus(
        bins.chroms[chrom],
        span,
        rows,
        bins.start[rows][firsts],
        np.maximum.reduceat(bins.end[rows], firsts),
        heights,
        [design.labels[column] for column in shown],
        design.target[shown] < 0,
        genes.loc[(genes["last"] > rows.start) & (genes["first"] < rows.stop)][:_MOST_GENES],
    )
