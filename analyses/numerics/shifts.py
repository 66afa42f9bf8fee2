"""This module tests gene sets among the genes of some bins, against circular shifts of those bins.

Long genes are hit more often and neighbours are hit together, which Fisher's test ignores. A shift
keeps both.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ...data.errors import counted
from ...data.genes.matching import match_sets
from ...data.genes.names import names_by_id
from ..core.work import blocks, child_generator, parallel_map
from .bitsets import count_shared, pack
from .kernels import kernel
from .stats import benjamini_hochberg, p_values

MIN_TERM_GENES = 3
MAX_SHIFTS = 1_000_000
_SHIFTS_PER_JOB = 250


@dataclass(frozen=True)
class Terms:
    """Holds the gene sets that are tested, and where the genes of their universe lie."""

    names: list[str]
    members: np.ndarray  # term × word: a bitset over the universe
    n_universe: int
    # A row has a gene's place in the universe, its chromosome, and its first bin and the one after
    # its last, both counted within that chromosome.
    spans: np.ndarray
    notices: tuple[str, ...]


def place_terms(
    gene_sets: Mapping[str, Iterable[str]],
    genes: pd.DataFrame,
    bin_chroms: np.ndarray,
    sides: tuple[str, str],
) -> Terms:
    """Match the gene sets to the genes, of which those that are in some set are the universe.

    A row of `genes` has a `gene`, its `name`, its `first` bin, and in `last` the one after its
    last. `bin_chroms` numbers each bin's chromosome, and ascends. `sides` are for the notices.
    """
    membership, matches = match_sets(gene_sets, genes["gene"], names_by_id(genes), sides=sides)
    is_listed = matches.is_listed
    # Genes of one name count once, or else a family such as Y_RNA would outweigh its sets.
    codes, universe = pd.factorize(genes["name"][is_listed])
    is_member = np.zeros((len(gene_sets), len(universe)), bool)
    term, listed_gene = membership[:, matches.codes[is_listed]].nonzero()
    is_member[term, codes[listed_gene]] = True
    is_large = is_member.sum(axis=1) >= MIN_TERM_GENES
    names = [term for term, is_kept in zip(gene_sets, is_large, strict=True) if is_kept]

    first = genes["first"].to_numpy()[is_listed]
    last = genes["last"].to_numpy()[is_listed]
    chrom = bin_chroms[first]
    origin = bin_chroms.searchsorted(chrom)
    spans = np.column_stack([codes, chrom, first - origin, last - origin]).astype(np.int64)
    notice = (
        f"Gene sets are tested among the {counted(len(universe), 'gene')} that are in any;"
        f" {counted(int((~is_large).sum()), 'set')} with fewer than {MIN_TERM_GENES} of"
        " them are left out."
    )
    return Terms(names, pack(is_member[is_large]), len(universe), spans, (matches.notice, notice))


def shifted_enrichment(
    terms: Terms,
    bin_chroms: np.ndarray,
    tested_rows: np.ndarray,
    shifts: int,
    fdr: float,
    seed: int,
) -> pd.DataFrame:
    """Test each gene set among the genes of the bins in `tested_rows`, and sort by p."""
    count_hits, chrom_sizes = _hit_counter(terms.spans, bin_chroms, tested_rows)
    observed = count_hits(terms.members, np.zeros((1, len(chrom_sizes)), int))

    def shift_p_values(term_rows: np.ndarray, n_shifts: int) -> np.ndarray:
        job = partial(
            _count_exceeding,
            count_hits,
            terms.members[term_rows],
            terms.n_universe,
            observed[:, [*term_rows, -1]],
        )
        batches = _random_offsets(chrom_sizes, n_shifts, seed)
        n_exceeding = np.sum(parallel_map(job, batches, "Shifting the selection"), axis=0)
        return (1 + n_exceeding) / (1 + n_shifts)

    p_value = shift_p_values(np.arange(len(terms.names)), shifts)
    # In a large library, the smallest p that `shifts` can give does not survive the correction.
    enough_shifts = min(int(2 * len(p_value) / max(fdr, 1e-9)), MAX_SHIFTS)
    unsettled = np.flatnonzero((p_value * shifts < 3) & (benjamini_hochberg(p_value) > fdr))
    if len(unsettled) and enough_shifts > shifts:
        p_value[unsettled] = shift_p_values(unsettled, enough_shifts)
    q_value = benjamini_hochberg(p_value)

    term_sizes = np.bitwise_count(terms.members).sum(axis=1)
    n_hit = observed[0, -1]
    n_hit_by_term = observed[0, :-1]
    table = pd.DataFrame(
        {
            "term": terms.names,
            "n_genes": term_sizes.astype(int),
            "n_selected": n_hit_by_term.astype(int),
            "expected": (term_sizes * (n_hit / terms.n_universe)).round(2),
            "p_fisher": p_values(terms.n_universe, n_hit, term_sizes, n_hit_by_term),
            "p_value": p_value,
            "q_value": q_value,
            "significant": q_value <= fdr,
        }
    )
    return table.sort_values(["p_value", "p_fisher"], kind="stable", ignore_index=True)


def shifted_counts(
    spans: np.ndarray,
    members: np.ndarray,
    bin_chroms: np.ndarray,
    tested_rows: np.ndarray,
    shifts: int,
    seed: int,
) -> np.ndarray:
    """Count each term's genes that the tested bins hit, as shift × term. The first is no shift."""
    count_hits, chrom_sizes = _hit_counter(spans, bin_chroms, tested_rows)
    batches = [np.zeros((1, len(chrom_sizes)), int), *_random_offsets(chrom_sizes, shifts, seed)]
    counts = parallel_map(partial(count_hits, members), batches, "Shifting the selection")
    return np.vstack(counts)[:, :-1]


def _hit_counter(
    spans: np.ndarray, bin_chroms: np.ndarray, tested_rows: np.ndarray
) -> tuple[Callable[..., np.ndarray], np.ndarray]:
    """Return `_count_hit_genes` for these bins, and the number of bins in each chromosome."""
    is_tested = np.zeros(len(bin_chroms), np.int32)
    is_tested[tested_rows] = 1
    n_tested_before = np.append(np.int32(0), np.cumsum(is_tested, dtype=np.int32))
    chrom_bounds = bin_chroms.searchsorted(np.arange(int(bin_chroms.max(initial=0)) + 2))
    return partial(_count_hit_genes, spans, n_tested_before, chrom_bounds), np.diff(chrom_bounds)


def _random_offsets(chrom_sizes: np.ndarray, n_shifts: int, seed: int) -> list[np.ndarray]:
    """Draw how far each chromosome is shifted, as one array of shift × chromosome for each job."""
    random = child_generator(seed, "shifts", n_shifts)
    offsets = (random.random((n_shifts, len(chrom_sizes))) * chrom_sizes).astype(int)
    return [offsets[part] for part in blocks(n_shifts, _SHIFTS_PER_JOB)]


def _count_exceeding(
    count_hits: Callable[..., np.ndarray],
    members: np.ndarray,
    n_universe: int,
    observed: np.ndarray,
    offsets: np.ndarray,
) -> np.ndarray:
    """Count for each term the shifts that favour it at least as much as the selection does.

    A shift hits more or fewer genes than the selection does, so the overlaps are standardised.
    """
    counts = np.vstack([observed, count_hits(members, offsets)])
    term_sizes = np.bitwise_count(members).sum(axis=1)
    share_hit = counts[:, -1:] / n_universe
    spread = np.sqrt(np.maximum(share_hit * (1 - share_hit), 1e-12))
    excess = (counts[:, :-1] - share_hit * term_sizes) / spread
    return (excess[1:] >= excess[0] - 1e-9).sum(axis=0)


@kernel
def _count_hit_genes(
    spans: np.ndarray,
    n_tested_before: np.ndarray,
    chrom_bounds: np.ndarray,
    members: np.ndarray,
    offsets: np.ndarray,
) -> np.ndarray:
    """Count each term's genes that overlap a tested bin, after each shift.

    `offsets` is shift × chromosome. The result is shift × term, with a last column that counts
    all the genes that are hit.
    """
    counts = np.empty((len(offsets), len(members) + 1), np.int32)
    hit = np.empty(members.shape[1], np.uint64)  # a bitset over the universe
    for shift in range(len(offsets)):
        hit[:] = 0
        for row in range(len(spans)):
            gene, chrom = spans[row, 0], spans[row, 1]
            origin = chrom_bounds[chrom]
            size = chrom_bounds[chrom + 1] - origin
            first = spans[row, 2] + offsets[shift, chrom]
            first -= size * (first >= size)
            last = first + spans[row, 3] - spans[row, 2]
            n_tested = n_tested_before[origin + min(last, size)] - n_tested_before[origin + first]
            # What runs past the chromosome's end wraps around to its start.
            n_tested += n_tested_before[origin + max(last - size, 0)] - n_tested_before[origin]
            hit[gene // 64] |= np.uint64(n_tested > 0) << np.uint64(gene % 64)
        for term in range(len(members)):
            counts[shift, term] = count_shared(members[term], hit)
        counts[shift, -1] = count_shared(hit, hit)
    return counts
