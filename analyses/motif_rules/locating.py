"""This module goes from the inputs to sites: it loads the promoters, and has them scanned."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...data.errors import InputError, examples
from ...data.export.text import bed_score
from ...data.motifs.sites import GivenSites, Sites
from ...data.sequences.fasta import Promoters, read_promoters
from ...data.sequences.genome import cut_promoters
from ...data.sequences.peaks import Peaks
from ...data.source import Source
from ..core.settings import required
from . import mast
from .library import Library
from .scan import refuse_too_many, scan
from .scoring import Matrix, scoring_matrix
from .site_index import RuleSites, SiteIndex, index_sites, of_motif, sorted_by
from .study import GeneOrder, Study

DEFAULT_LENGTH = 1000


def load_promoters(
    promoters: Source | None,
    genome: Source | None,
    genes: Source | None,
    length: int | None,
    anchor: str,
    peaks: Peaks | None,
) -> Promoters | None:
    """Read the promoters, or cut them from a genome. There are none if only sites are given."""
    if peaks is not None:
        if promoters is not None or genes is not None:
            raise InputError("'peaks' takes the place of 'promoters' and 'genes'. Unset those.")
        return peaks.sequences
    if genome is None:
        if genes is not None:
            raise InputError(
                "'genes' says where to cut promoters from a 'genome', which is not set."
            )
        return None if promoters is None else read_promoters(promoters).cut_to(length)
    if promoters is not None:
        raise InputError("Set 'promoters' or 'genome', not both.")
    return cut_promoters(genome, required(genes, "genes"), length or DEFAULT_LENGTH, anchor)


@dataclass(frozen=True)
class Scanner:
    """A Scanner holds all that a scan needs but the threshold."""

    promoters: Promoters | None
    library: Library
    background: np.ndarray
    pseudocount: float
    scoring: str

    def sequences(self, purpose: str) -> Promoters:
        if self.promoters is None:
            raise InputError(f"{purpose} needs the sequences: set 'promoters' beside 'sites'.")
        return self.promoters

    def matrix(self, label: str) -> Matrix:
        motif = self.library.motif(label)
        if motif is None:
            raise InputError(f"There is no matrix for '{label}': set 'motifs' beside 'sites'.")
        return scoring_matrix(motif, self.background, self.pseudocount, self.scoring)

    def mined_matrices(self) -> list[Matrix]:
        rows = np.flatnonzero(~self.library.dropped)
        return [self.matrix(self.library.labels[row]) for row in rows]

    def check_size(self, threshold: float) -> None:
        """Raise the error that a scan would, if it would find too many sites."""
        refuse_too_many(len(self.sequences("A scan").codes), self.mined_matrices(), threshold)


def build_scanner(
    promoters: Promoters | None,
    library: Library,
    background: list[float],
    pseudocount: float,
    scoring: str,
) -> Scanner:
    """Check the background, or take the promoters' own if none is given."""
    if not background:
        frequencies = promoters.base_frequencies() if promoters else np.full(4, 0.25)
    elif len(background) != 4 or min(background) <= 0 or abs(sum(background) - 1) > 0.02:
        raise InputError("background must be the four frequencies of A, C, G and T, with sum 1.")
    else:
        # MAST takes its own background as it stands, though that sums to 0.9989.
        frequencies = np.array(background) / (1 if scoring == "mast" else sum(background))
    return Scanner(promoters, library, frequencies, pseudocount, scoring)


def find_sites(scanner: Scanner, given: GivenSites | None, threshold: float) -> Sites:
    """Return the sites of the mined motifs, as they were given or from a scan."""
    dropped = scanner.library.dropped
    if given is not None:
        return given.sites.take(~dropped[given.sites.motif])
    sites = scan(scanner.sequences("A scan"), scanner.mined_matrices(), threshold)
    if not dropped.any():
        return sites
    return replace(sites, motif=np.flatnonzero(~dropped).astype(np.int32).take(sites.motif))


def resolve_overlaps(sites: Sites, overlaps: str) -> Sites:
    if overlaps == "keep":
        return sites
    if not (sites.p_value > 0).all():
        raise InputError("MAST's overlap rule needs a p_value above 0 for every site.")
    return mast.without_overlaps(sites)


def scan_notices(scanner: Scanner, given: GivenSites | None, threshold: float) -> tuple[str, ...]:
    """Say what decides whether a word is a site."""
    if given is not None:
        used = "All of the given sites are used: site_p_value and promoter_length do not cut them."
        return (*given.notices, used)
    labels = np.array(scanner.library.labels)[~scanner.library.dropped]
    weak = [
        label
        for label, matrix in zip(labels, scanner.mined_matrices(), strict=True)
        if not matrix.is_consensus and matrix.p_values(0)[0] >= threshold
    ]
    shares = ", ".join(f"{b} {f:.1%}" for b, f in zip("ACGT", scanner.background, strict=True))
    notices = [f"Sites are judged against the background {shares}."]
    if weak:
        sites = "have no sites" if scanner.scoring == "mast" else "match only their best word"
        notices.append(
            f"Motifs that are too short to reach p < {threshold:g} {sites}. There are"
            f" {len(weak):,} ({examples(weak)})."
        )
    return tuple(notices)


def log_combined_p(scanner: Scanner, study: Study) -> np.ndarray:
    promoters = scanner.sequences("MAST's sequence filter")
    rows = promoters.genes.get_indexer(study.genes)
    log_p = np.zeros(len(rows))
    log_p[rows >= 0] = mast.log_combined_p(promoters, rows[rows >= 0], scanner.mined_matrices())
    return log_p


def index_study(sites: Sites, study: GeneOrder, library: Library) -> SiteIndex:
    return index_sites(sites, study.genes, len(library.ids), study.peak_widths)


def scan_one(scanner: Scanner, given: GivenSites | None, threshold: float, label: str) -> Sites:
    """Find the sites of a motif that is not mined: a typed consensus, or a dropped look-alike."""
    if given is None or label not in scanner.library.rows:
        return scan(scanner.sequences("A consensus"), [scanner.matrix(label)], threshold)
    sites = given.sites.take(given.sites.motif == scanner.library.rows[label])
    return replace(sites, motif=np.zeros_like(sites.motif))


def sites_of_motif(
    index: SiteIndex,
    study: GeneOrder,
    library: Library,
    scan_one: Callable[[str], Sites],
    label: str,
) -> RuleSites:
    """Return the sites of one motif, whether or not it is mined."""
    row = library.rows.get(label)
    if row is None or library.dropped[row]:
        return of_motif(index_sites(scan_one(label), study.genes, 1, study.peak_widths), 0)
    return of_motif(index, row)


def reach(promoters: Promoters | None, length: int | None, sites: Sites) -> int:
    """Return how far the promoters go from the SoT, or the peaks from their centres."""
    if promoters is not None and promoters.are_peaks:
        return int(promoters.lengths.max()) // 2
    known = int(promoters.lengths.max()) if promoters else length
    return max(known or 1, int(sites.end.max(initial=0)))


def list_sites(index: SiteIndex, study: GeneOrder, library: Library) -> pd.DataFrame:
    """List every site, by gene and then by its distance from the SoT."""
    motif, gene = index.motif, index.gene
    rows = sorted_by(gene, sorted_by(index.start, np.arange(len(gene), dtype=np.int32)))
    return pd.DataFrame(
        {
            "gene": study.genes[gene[rows]],
            "motif": pd.Index(library.labels)[motif[rows]],
            "start": index.start[rows].astype(np.int64),
            "end": index.end[rows].astype(np.int64),
            "strand": pd.Index([".", "+", "-"])[index.strand[rows]],
            "p_value": index.p_value[rows],
        }
    )


def sites_table(sites: pd.DataFrame, promoters: Promoters | None) -> pd.DataFrame:
    """Return the sites as users see them. In a peak they count from its centre, left to right."""
    if promoters is None or not promoters.are_peaks:
        return sites
    lengths = promoters.lengths[_promoter_rows(sites, promoters)]
    after_centre = lengths - lengths // 2
    distance = np.abs(sites["start"] + sites["end"] - lengths) // 2
    start, end = after_centre - sites["end"], after_centre - sites["start"]
    return sites.assign(start=start, end=end, distance=distance)


def _promoter_rows(sites: pd.DataFrame, promoters: Promoters) -> np.ndarray:
    """Return the row of each site's promoter, or -1. Each gene is looked up only once."""
    codes, genes = sites["gene"].factorize()
    return promoters.genes.get_indexer(genes)[codes]


def site_regions(sites: pd.DataFrame, promoters: Promoters | None) -> pd.DataFrame | None:
    """Place the sites on the genome, in BED's columns, if the promoters were cut from one."""
    if promoters is None or promoters.loci is None:
        return None
    rows = _promoter_rows(sites, promoters)
    is_placed = (rows >= 0) & promoters.loci["chrom"].notna().to_numpy()[rows]  # shuffles are not
    sites = sites.loc[is_placed].reset_index(drop=True)
    loci = promoters.loci.iloc[rows[is_placed]].reset_index(drop=True)
    loci = loci.astype({"start": int, "end": int})
    is_plus = loci["strand"] == "+"
    start = np.where(is_plus, loci["end"] - sites["end"], loci["start"] + sites["start"])
    regions = {
        "chrom": loci["chrom"],
        "start": start,
        "end": start + sites["end"] - sites["start"],
        "name": (sites["motif"] + "|" + sites["gene"]).str.replace(r'[\s"]', "_", regex=True),
        "score": bed_score(sites["p_value"]),
        "strand": sites["strand"].where(is_plus, sites["strand"].replace({"+": "-", "-": "+"})),
    }
    return pd.DataFrame(regions).sort_values(["chrom", "start"], kind="stable", ignore_index=True)
