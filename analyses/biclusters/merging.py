"""This module merges biclusters that overlap, and makes their tables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.errors import InputError
from ..numerics.bitsets import unpack
from ..rules.text import joined
from .search import Blocks, overlap_ratios
from .tensor import Tensor, numbered_repeats

MAX_MERGED = 5000
MAX_MEMBERS = 20_000_000


@dataclass(frozen=True)
class Merged:
    """Holds the biclusters, the largest first, and the parts that they were merged from."""

    blocks: Blocks
    parts: Blocks
    owner: np.ndarray  # for each part, the bicluster that it went into


def merge(parts: Blocks, merge_overlap: float) -> Merged:
    """Merge the biclusters that overlap by at least `merge_overlap`. With 1, none is merged."""
    owner = _clusters(parts, merge_overlap)
    blocks = united(parts, owner)
    order = np.argsort(-blocks.sizes, kind="stable")
    return Merged(blocks.take(order), parts, np.argsort(order)[owner])


def united(parts: Blocks, owner: np.ndarray) -> Blocks:
    """Return, for each owner, all marks and all loci of its parts."""
    count = owner.max(initial=-1) + 1
    blocks = Blocks(np.zeros(count, np.uint64), np.zeros((count, parts.loci.shape[1]), np.uint64))
    np.bitwise_or.at(blocks.marks, owner, parts.marks)
    np.bitwise_or.at(blocks.loci, owner, parts.loci)
    return blocks


def _clusters(parts: Blocks, merge_overlap: float) -> np.ndarray:
    """Return each part's cluster, by complete linkage on the paper's overlap ratio."""
    n_parts = len(parts.marks)
    if merge_overlap >= 1:
        return np.arange(n_parts)
    if n_parts > MAX_MERGED:
        raise InputError(
            f"{n_parts:,} biclusters are too many to merge; the limit is {MAX_MERGED:,}. Raise"
            " beta, min_loci or min_marks, or set merge_overlap to 1."
        )
    ratios = overlap_ratios(parts.marks, parts.loci, parts.sizes)
    if not (ratios >= merge_overlap).any():
        return np.arange(n_parts)
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import, and seldom needed

    clusters = fcluster(linkage(1 - ratios, "complete"), 1 - merge_overlap, "distance")
    return pd.factorize(clusters)[0]


def has_mark(merged: Merged, tensor: Tensor) -> np.ndarray:
    """Return which marks each bicluster has, as bicluster × mark booleans."""
    return unpack(merged.blocks.marks[:, None], len(tensor.marks))


def has_locus(merged: Merged, tensor: Tensor) -> np.ndarray:
    """Return which loci each bicluster has, as bicluster × locus booleans."""
    return unpack(merged.blocks.loci, len(tensor.loci))


def describe(merged: Merged, tensor: Tensor) -> pd.DataFrame:
    """Return the table of biclusters, without the columns that need shuffles.

    A bicluster is named by its marks, so the name lasts while sliders move.
    """
    marks = np.where(has_mark(merged, tensor), np.arange(len(tensor.marks)), -1)
    return pd.DataFrame(
        {
            "bicluster": numbered_repeats(pd.Series(joined(tensor.marks, marks, "+"))),
            "marks": joined(tensor.marks, marks, ","),
            "n_marks": (marks >= 0).sum(axis=1),
            "n_loci": merged.blocks.sizes,
            "coverage": merged.blocks.sizes / len(tensor.loci),
            "merged": np.bincount(merged.owner) > 1,
        }
    )


def members_table(merged: Merged, described: pd.DataFrame, tensor: Tensor) -> pd.DataFrame:
    """List the loci of each bicluster, with their coordinates and genes where they are known."""
    total = merged.blocks.sizes.sum()
    if total > MAX_MEMBERS:
        raise InputError(f"{total:,} members are too many to list. Raise beta or min_marks.")
    bicluster, locus = np.nonzero(has_locus(merged, tensor))
    known = [
        name for name in ("locus", "chrom", "start", "end", "strand", "gene") if name in tensor.loci
    ]
    members = tensor.loci[known].iloc[locus].reset_index(drop=True)
    members.insert(0, "bicluster", described["bicluster"].array[bicluster])
    return members


def as_bed(members: pd.DataFrame) -> pd.DataFrame | None:
    """Return the members as BED columns, each under its bicluster's name.

    Loci without coordinates give None.
    """
    if "chrom" not in members:
        return None
    name = members["bicluster"].str.replace(r'[\s"]', "_", regex=True)
    return members[["chrom", "start", "end"]].assign(name=name, score=0, strand=members["strand"])
