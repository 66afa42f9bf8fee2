"""Merging biclusters that overlap, and their tables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.errors import InputError
from ..numerics.bitsets import pack, unpack
from ..rules.text import joined
from .search import Blocks, overlap_ratios
from .tensor import Tensor

MAX_MERGED = 5000
MAX_MEMBERS = 20_000_000


@dataclass(frozen=True)
class Merged:
    """The biclusters, the largest first."""

    blocks: Blocks
    parts: Blocks
    owner: np.ndarray  # of each part


def merge(parts: Blocks, merge_overlap: float) -> Merged:
    """Complete linkage on the paper's overlap ratio."""
    owner = np.arange(len(parts.marks))
    if merge_overlap < 1 and len(owner) > MAX_MERGED:
        raise InputError(
            f"{len(owner):,} biclusters are too many to merge; the limit is {MAX_MERGED:,}. Raise"
            " beta, min_loci or min_marks, or set merge_overlap to 1."
        )
    if (
        merge_overlap < 1
        and ((ratios := overlap_ratios(*parts, parts.sizes)) >= merge_overlap).any()
    ):
        from scipy.cluster.hierarchy import fcluster, linkage  # slow to import, and seldom needed

        owner = fcluster(linkage(1 - ratios, "complete"), 1 - merge_overlap, "distance")
        owner = pd.factorize(owner)[0]
    count = owner.max(initial=-1) + 1
    blocks = Blocks(np.zeros(count, np.uint64), np.zeros((count, parts.loci.shape[1]), np.uint64))
    for whole, part in zip(blocks, parts, strict=True):
        np.bitwise_or.at(whole, owner, part)
    order = np.argsort(-blocks.sizes, kind="stable")
    return Merged(blocks.take(order), parts, np.argsort(order)[owner])


def has_mark(merged: Merged, tensor: Tensor) -> np.ndarray:
    """Bicluster × mark."""
    return unpack(merged.blocks.marks[:, None], len(tensor.marks))


def has_locus(merged: Merged, tensor: Tensor) -> np.ndarray:
    """Bicluster × locus."""
    return unpack(merged.blocks.loci, len(tensor.loci))


def describe(merged: Merged, tensor: Tensor) -> pd.DataFrame:
    """A bicluster is named by its marks, so the name lasts while sliders move."""
    marks = np.where(has_mark(merged, tensor), np.arange(len(tensor.marks)), -1)
    names = pd.Series(joined(tensor.marks, marks, "+"))
    if not names.is_unique:
        repeats = names.groupby(names).cumcount()
        names = names.where(repeats == 0, names + "#" + (repeats + 1).astype(str))
    sizes, is_real = (
        merged.blocks.sizes,
        np.arange(len(tensor.loci)) < len(tensor.loci) - tensor.n_decoys,
    )
    return pd.DataFrame(
        {
            "bicluster": names,
            "marks": joined(tensor.marks, marks, ","),
            "n_marks": (marks >= 0).sum(axis=1),
            "n_loci": sizes,
            "coverage": Blocks(merged.blocks.marks, merged.blocks.loci & pack(is_real[None])).sizes
            / is_real.sum(),
            "merged": np.bincount(merged.owner) > 1,
        }
    )


def members_table(merged: Merged, described: pd.DataFrame, tensor: Tensor) -> pd.DataFrame:
    if (total := merged.blocks.sizes.sum()) > MAX_MEMBERS:
        raise InputError(f"{total:,} members are too many to list. Raise beta or min_marks.")
    bicluster, locus = np.nonzero(has_locus(merged, tensor))
    known = [
        name for name in ("locus", "chrom", "start", "end", "strand", "gene") if name in tensor.loci
    ]
    members = tensor.loci[known].iloc[locus].reset_index(drop=True)
    members.insert(0, "bicluster", described["bicluster"].array[bicluster])
    return members.astype({name: "Int64" for name in ("start", "end") if name in members})


def as_bed(members: pd.DataFrame) -> pd.DataFrame | None:
    """Each member under its bicluster's name. Decoys lie nowhere."""
    if "chrom" not in members:
        return None
    placed = members.dropna(subset="chrom")
    name = placed["bicluster"].str.replace(r'[\s"]', "_", regex=True)
    return placed[["chrom", "start", "end"]].assign(name=name, score=0, strand=placed["strand"])
