"""Gene sets among the selected genes, against circular shifts of the selection.

Long genes are hit more often and neighbours are hit together, which Fisher's test ignores. A shift
keeps both.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ...data.errors import InputError, counted, examples
from ..core.work import blocks, child_generator, parallel_map
from ..numerics.bitsets import count_shared, pack
from ..numerics.kernels import kernel
from ..numerics.stats import benjamini_hochberg, p_values
from .bins import Bins

MIN_TERM_GENES = 3
MAX_SHIFTS = 1_000_000
COLUMNS = [
    "term",
    "n_genes",
    "n_selected",
    "expected",
    "p_fisher",
    "p_value",
    "q_value",
    "names_mark",
    "significant",
]


@dataclass(frozen=True)
class Terms:
    names: list[str]
    members: np.ndarray  # term × word, over the universe
    n_universe: int
    spans: np.ndarray  # gene in the universe, chromosome, and its bins within that
    notices: tuple[str, ...]


def match_terms(
    gene_sets: dict[str, list[str]] | None, genes: pd.DataFrame, bins: Bins
) -> Terms | None:
    """The universe is the genes that overlap a bin and are in some set. Letter case is ignored."""
    if gene_sets is None:
        return None
    sets = {term: {gene.upper() for gene in own} for term, own in gene_sets.items()}
    listed = set().union(*sets.values())
    symbols = max(
        (genes[key].astype(str).str.upper() for key in ("name", "gene")),
        key=lambda s: s.isin(listed).sum(),
    )
    is_listed = symbols.isin(listed).to_numpy()
    if not is_listed.any():
        raise InputError(
            f"'gene_sets' ({examples(sorted(listed))}) and 'genes'"
            f" ({examples(genes['name']) or 'not set'})"
            " have no gene in common."
        )
    codes, universe = pd.factorize(symbols[is_listed])
    row_of, members = (
        dict(zip(universe, range(len(universe)), strict=True)),
        np.zeros((len(sets), len(universe)), bool),
    )
    for own, row in zip(sets.values(), members, strict=True):
        row[[row_of[gene] for gene in own if gene in row_of]] = True
    is_large = members.sum(axis=1) >= MIN_TERM_GENES
    first, last = (genes[end].to_numpy()[is_listed] for end in ("first", "last"))
    chrom = bins.chrom[first]
    origin = bins.chrom.searchsorted(chrom)
    notice = (
        f"Gene sets are tested among the {counted(len(universe), 'gene')} that are in any;"
        f" {counted(int((~is_large).sum()), 'set')} with fewer than {MIN_TERM_GENES} of"
        " them are left out."
    )
    names = [term for term, large in zip(sets, is_large, strict=True) if large]
    spans = np.column_stack([codes, chrom, first - origin, last - origin]).astype(np.int64)
    return Terms(names, pack(members[is_large]), len(universe), spans, (notice,))


def enrichment_table(
    terms: Terms | None,
    bins: Bins,
    chosen: np.ndarray | None,
    mark: str,
    shifts: int,
    fdr: float,
    seed: int,
) -> pd.DataFrame:
    """`chosen` are the rows of the bins whose genes are tested."""
    if terms is None or chosen is None:
        return pd.DataFrame(columns=COLUMNS)
    is_selected = np.zeros(len(bins.start), np.int32)
    is_selected[chosen] = 1
    before = np.append(np.int32(0), np.cumsum(is_selected, dtype=np.int32))
    bounds = bins.chrom.searchsorted(np.arange(len(bins.chroms) + 1))
    count = partial(_overlaps, terms.spans, before, bounds)
    observed = count(terms.members, np.zeros((1, len(bins.chroms)), int))

    def shifted_p(rows: np.ndarray, shifts: int) -> np.ndarray:
        sizes, random = np.diff(bounds), child_generator(seed, "shifts", shifts)
        offsets = (random.random((shifts, len(sizes))) * sizes).astype(int)
        job = partial(
            _exceeding, count, terms.members[rows], terms.n_universe, observed[:, [*rows, -1]]
        )
        found = parallel_map(
            job, [offsets[part] for part in blocks(shifts, 250)], "Shifting the selection"
        )
        return (1 + np.sum(found, axis=0)) / (1 + shifts)

    p_value = shifted_p(np.arange(len(terms.names)), shifts)
    # In a large library, the least p that `shifts` can give does not survive the correction.
    enough = min(int(2 * len(p_value) / max(fdr, 1e-9)), MAX_SHIFTS)
    unsettled = np.flatnonzero((p_value * shifts < 3) & (benjamini_hochberg(p_value) > fdr))
    if len(unsettled) and enough > shifts:
        p_value[unsettled] = shifted_p(unsettled, enough)
    q_value = benjamini_hochberg(p_value)
    n, sizes = terms.n_universe, np.bitwise_count(terms.members).sum(axis=1)
    hit, both = observed[0, -1], observed[0, :-1]
    named = re.compile(rf"{re.escape(mark)}(?![0-9a-z])", re.IGNORECASE)
    names_mark = [bool(mark and named.search(term)) for term in terms.names]
    p_fisher = p_values(n, hit, sizes, both)
    values = (
        terms.names,
        sizes.astype(int),
        both.astype(int),
        (sizes * (hit / n)).round(2),
        p_fisher,
        p_value,
        q_value,
        names_mark,
        q_value <= fdr,
    )
    table = pd.DataFrame(dict(zip(COLUMNS, values, strict=True)))
    return table.sort_values(["p_value", "p_fisher"], kind="stable", ignore_index=True)


def _exceeding(
    count: Callable[..., np.ndarray],
    members: np.ndarray,
    n: int,
    observed: np.ndarray,
    offsets: np.ndarray,
) -> np.ndarray:
    """A shift hits more or fewer genes than the selection does, so overlaps are standardised."""
    counts, sizes = (
        np.vstack([observed, count(members, offsets)]),
        np.bitwise_count(members).sum(axis=1),
    )
    share = counts[:, -1:] / n
    excess = (counts[:, :-1] - share * sizes) / np.sqrt(np.maximum(share * (1 - share), 1e-12))
    return (excess[1:] >= excess[0] - 1e-9).sum(axis=0)


@kernel
def _overlaps(
    spans: np.ndarray,
    before: np.ndarray,
    bounds: np.ndarray,
    members: np.ndarray,
    offsets: np.ndarray,
) -> np.ndarray:
    """Shift × term: the genes that are hit in it; and last, in all."""
    counts, hit = (
        np.empty((len(offsets), len(members) + 1), np.int32),
        np.empty(members.shape[1], np.uint64),
    )
    for shift in range(len(offsets)):
        hit[:] = 0
        for row in range(len(spans)):
            gene, chrom = spans[row, 0], spans[row, 1]
            origin, size = bounds[chrom], bounds[chrom + 1] - bounds[chrom]
            first = spans[row, 2] + offsets[shift, chrom]
            first -= size * (first >= size)
            last = first + spans[row, 3] - spans[row, 2]
            found = before[origin + min(last, size)] - before[origin + first]
            found += before[origin + max(last - size, 0)] - before[origin]
            hit[gene // 64] |= np.uint64(found > 0) << np.uint64(gene % 64)
        for term in range(len(members)):
            counts[shift, term] = count_shared(members[term], hit)
        counts[shift, -1] = count_shared(hit, hit)
    return counts
