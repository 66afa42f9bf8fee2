"""This module reads AnnData, as the share of each type's cells that express each gene."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..errors import InputError, counted, examples, unknown_name
from ..limits import check_cells
from ..source import Source
from .matrices import Matrix
from .stated_sizes import check_hdf5

MAX_CELL_TYPES = 2000
MAX_VALUES = 200_000_000_000  # cells × genes
_HDF5 = b"\x89HDF"
_VALUES_PER_BLOCK = 20_000_000
# The arrays that are read whole: here, and by anndata from a file of the older layout.
_LABELS = re.compile(r"(obs|var|raw/var)\b|.*/indptr$")
_ALL_BUT_X = re.compile(r"(?!(raw[/.])?X(/data|/indices)?$)")


def is_single_cells(source: Source) -> bool:
    if source.path is None:
        return hasattr(source.value, "obs") and hasattr(source.value, "var_names")
    return source.head() == _HDF5


def cell_labels(source: Source) -> list[str]:
    """List the columns that could give the cell types."""
    with _opened(source) as cells:
        return _label_columns(cells.obs)


def read_cell_shares(source: Source, group_by: str | None) -> Matrix:
    """Return gene × cell type: the share of that type's cells in which the gene is above 0."""
    with _opened(source) as cells:
        column = _group_column(source, cells.obs, group_by)
        labels = cells.obs[column].astype("category").cat.remove_unused_categories()
        codes, types = labels.cat.codes.to_numpy(), list(map(str, labels.cat.categories))
        labelled = np.flatnonzero(codes >= 0)
        members = sparse.csr_array(
            (np.ones(len(labelled)), (codes[labelled], labelled)), shape=(len(types), len(codes))
        )
        for place, values, genes in _candidates(cells):
            with source.named():
                _check_shape(values, len(codes), len(genes), len(types))
            counts = _count_expressing(values, members)
            if counts is not None:
                shares = pd.DataFrame((counts / members.sum(axis=1)[:, None]).T, genes, types)
                notices = [
                    f"{counted(len(labelled), 'cell')} are grouped by '{column}', from {place}."
                ]
                if n_unlabelled := len(codes) - len(labelled):
                    notices.append(f"left out {counted(n_unlabelled, 'cell')} with no '{column}'.")
                return _as_matrix(source, shares, notices)
    raise source.error(
        "X is scaled, so a value above 0 does not mean that a gene is expressed, and neither .raw"
        " nor a layer has counts. Save those in .raw."
    )


@contextmanager
def _opened(source: Source) -> Iterator[Any]:
    """Give the AnnData. That of a file leaves its matrices on disk."""
    if source.path is None:
        yield source.value
        return
    import anndata
    import h5py

    try:
        with h5py.File(source.path) as file:
            is_current = file.attrs.get("encoding-type") == "anndata"
            with source.named():
                check_hdf5(file, _LABELS if is_current else _ALL_BUT_X)
            if is_current:
                yield _on_disk(file)
                return
        with warnings.catch_warnings(action="ignore"):  # about this older layout
            cells = anndata.read_h5ad(source.path, backed="r")
        try:
            yield cells
        finally:
            cells.file.close()
    except InputError:
        raise
    except (OSError, LookupError, TypeError, ValueError, RuntimeError) as error:
        raise source.error("is no .h5ad file, or it is truncated or damaged.") from error


def _on_disk(file: Any) -> SimpleNamespace:
    """Stand in for a file's AnnData. anndata's own backed mode would load every layer whole."""
    from anndata.io import read_elem, sparse_dataset

    def matrix(element: Any) -> Any:
        return sparse_dataset(element) if hasattr(element, "keys") else element

    def with_genes(group: Any) -> SimpleNamespace:
        genes: Any = read_elem(group["var"])
        return SimpleNamespace(X=matrix(group.get("X")), var_names=genes.index)

    cells = with_genes(file)
    cells.obs = read_elem(file["obs"])
    cells.raw = with_genes(file["raw"]) if "raw/X" in file else None
    cells.layers = {name: matrix(layer) for name, layer in file.get("layers", {}).items()}
    return cells


def _label_columns(obs: pd.DataFrame) -> list[str]:
    return [
        str(name)
        for name, column in obs.items()
        if column.dtype.kind not in "iuf" and 1 < column.nunique() <= MAX_CELL_TYPES
    ]


def _group_column(source: Source, obs: pd.DataFrame, group_by: str | None) -> str:
    choices = _label_columns(obs)
    if group_by is None:
        if len(choices) == 1:
            return choices[0]
        raise source.error(
            "set group_by to the column of cell types. There are:"
            f" {examples(choices, 12) or 'none'}"
        )
    if group_by not in obs:
        raise source.error(str(unknown_name("column of cells called", group_by, map(str, obs))))
    if obs[group_by].nunique() > MAX_CELL_TYPES:
        raise source.error(
            f"'{group_by}' has over {MAX_CELL_TYPES:,} values, so it is no cell type."
        )
    return group_by


def _candidates(cells: Any) -> Iterator[tuple[str, Any, pd.Index]]:
    """Yield each matrix that may hold unscaled values, with what it is called and its genes."""
    if cells.X is not None:
        yield "X", cells.X, cells.var_names
    if cells.raw is not None:
        yield ".raw", cells.raw.X, cells.raw.var_names
    # A layer of counts comes first, since others may be smoothed and hold no zeros.
    for name in sorted(filter(None, cells.layers), key=lambda name: "count" not in name.lower()):
        yield f"the layer '{name}'", cells.layers[name], cells.var_names


def _check_shape(values: Any, n_cells: int, n_genes: int, n_types: int) -> None:
    """Refuse a matrix that does not fit its labels, or that is past a limit."""
    if tuple(values.shape) != (n_cells, n_genes):
        raise InputError("has a matrix that does not fit its cells and genes, so it is damaged.")
    if n_cells * n_genes > MAX_VALUES:
        raise InputError(
            f"has {n_cells:,} cells × {n_genes:,} genes, past the limit of {MAX_VALUES:,} values."
        )
    check_cells(n_types * n_genes)
    if hasattr(values, "group"):  # sparse, and on disk
        longest = n_cells if values.format == "csc" else n_genes
        lengths = np.diff(values.group["indptr"][:].astype(np.int64))
        if ((lengths < 0) | (lengths > longest)).any():
            raise InputError("has more values than its matrix has room for, so it is damaged.")


def _count_expressing(values: Any, members: Any) -> np.ndarray | None:
    """Count each type's cells above 0, in blocks. Return None if a negative value shows scaling."""
    n_cells, n_genes = values.shape
    counts = np.zeros((members.shape[0], n_genes))
    is_by_gene = getattr(values, "format", "") == "csc"
    size, other_size = (n_genes, n_cells) if is_by_gene else (n_cells, n_genes)
    step = max(_VALUES_PER_BLOCK // max(other_size, 1), 1)
    for first in range(0, size, step):
        part, whole = slice(first, min(first + step, size)), slice(None)
        cells, genes = (whole, part) if is_by_gene else (part, whole)
        block = sparse.csr_array(values[cells, genes])
        block.check_format()  # an index out of range would crash the product below
        if (block.data < 0).any():
            return None
        counts[:, genes] += (members[:, cells] @ (block > 0).astype(np.float32)).toarray()
    return counts


def _as_matrix(source: Source, shares: pd.DataFrame, notices: list[str]) -> Matrix:
    shares.index = pd.Index(shares.index.tolist(), dtype="str")
    if shares.index.has_duplicates:
        repeated = shares.index[shares.index.duplicated()].unique()
        notices.append(f"a gene that occurs twice takes its larger share ({examples(repeated)}).")
        shares = shares.groupby(level=0, sort=False).max()
    return Matrix(source.name, shares, tuple(f"{source.short_name}: {text}" for text in notices))
