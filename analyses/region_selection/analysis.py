"""This module declares the settings and tables of region selection (Algorithms 16:401, 2023)."""

import param

from ...data.intervals.reader import gene_table_roles, interval_roles
from ...data.tables.roles import signal_roles
from ..core.settings import FilesInput, Input, InputAndTable, TrackInput
from ..core.track_analysis import TrackAnalysis
from ..rules import settings as shared
from . import tables as results
from .stages import RegionSelectionSnapshot


def _vector_setting(name: str) -> param.Integer:
    doc = f"Which {name} vector to use, from 1. Unset, it is chosen, and the reason is given."
    return param.Integer(None, bounds=(1, None), label=f"{name.capitalize()} vector", doc=doc)


class RegionSelection(TrackAnalysis[RegionSelectionSnapshot]):
    """Where along the genome do the replicates agree that a mark is enriched?

    The genome is tiled into bins, each track is set against its smoothed control, and the tracks
    are decomposed by PCA, or by HOSVD if each sample has several conditions. The component that
    the replicates share pools their reads, and a model along the genome tells domains from
    background. No shape of peak is assumed. It needs `tracks` of one mark, or a ready `signal`.

    Examples
    --------
    These three replicates are simulated, with one domain planted from 200 to 205 kb.

    >>> import numpy as np
    >>> import pandas as pd
    >>> from regulens import RegionSelection
    >>> depth = np.random.default_rng(0).poisson(20, size=(1000, 3))
    >>> depth[200:205] += 40
    >>> start = np.arange(1000) * 1000
    >>> signal = pd.DataFrame(depth, columns=["rep1", "rep2", "rep3"])
    >>> signal = signal.assign(chrom="chr1", start=start, end=start + 1000)
    >>> analysis = RegionSelection(signal=signal)
    >>> analysis.domains[["domain", "n_bins", "direction"]]
                   domain  n_bins direction
    0  chr1:200000-205000       5  enriched
    """

    key = "region_selection"
    title = "Region selection"
    _snapshot_type = RegionSelectionSnapshot

    regions = results.REGIONS
    domains = results.DOMAINS
    enrichment = results.ENRICHMENT
    peak_enrichment = results.PEAK_ENRICHMENT
    agreement = results.AGREEMENT
    mixture = results.MIXTURE

    tracks = TrackInput(
        displaces=("signal",), label="Tracks", doc="A sample sheet, a list of files, or a glob."
    )
    signal = Input(
        displaces=("tracks",),
        roles=signal_roles,
        label="Signal",
        doc="A ready bins × samples table or array, in place of tracks.",
    )
    chrom_sizes = Input(
        label="Chromosome sizes", doc="The chromosomes to tile. Unset, the tracks' own."
    )
    blacklist = FilesInput(
        roles=interval_roles, label="Blacklist", doc="BED of regions to leave out."
    )
    genes = InputAndTable(
        results.GENES, roles=gene_table_roles, label="Gene models", doc="GFF3, GTF, refGene or BED."
    )
    gene_sets = Input(label="Gene sets", doc="GMT, to test the selected genes against.")
    peaks = FilesInput(
        roles=interval_roles,
        label="Peaks",
        doc="Another caller's peak files, for precision, recall and the same test of gene sets.",
    )

    fdr = shared.fdr(0.01)
    as_in_paper = param.Boolean(
        False,
        label="Test as in the 2023 paper",
        doc="Test each bin on its own against a Gaussian, as in Algorithms 16:401 (2023), in place"
        " of the model along the genome.",
    )
    sigma = param.Number(
        None,
        bounds=(0, None),
        inclusive_bounds=(False, True),
        softbounds=(0.01, 1.5),
        step=0.002,
        label="σ of the background",
        doc="With `as_in_paper`, how much the scores vary by noise alone, as a share of the SD of"
        " all scores. Unset, it is fitted.",
    )
    bin_size = param.Integer(
        None,
        bounds=(10, None),
        label="Bin width (bp)",
        doc="The width of the windows that the genome is cut into. Unset, it is 1,000. With"
        " `as_in_paper`, sparse counts or weak domains widen it.",
    )
    mark = param.String(
        None, allow_None=True, label="Mark", doc="Needed if the tracks have several."
    )
    conditions = param.List(
        [], item_type=str, label="Conditions", doc="The tracks to use. Empty means all."
    )
    control = param.String(
        None,
        allow_None=True,
        label="Control",
        doc="The condition that the others are set against. Unset, it is told from the names.",
    )
    divide_by_control = param.Boolean(
        False,
        label="Divide by the control",
        doc="With `as_in_paper`, each sample over its control, in place of a tensor.",
    )
    sample_vector = _vector_setting("sample")
    condition_vector = _vector_setting("condition")
    region_vector = _vector_setting("region")
    direction = param.Selector(
        objects=["enriched", "depleted", "both"],
        label="List the genes of",
        doc="Which bins' genes are listed in `genes` and tested in `enrichment`.",
    )
    shifts = param.Integer(
        5000,
        bounds=(20, 100_000),
        step=1000,
        label="Shifts to test gene sets",
        doc="How many circular shifts the p-values in `enrichment` are estimated from.",
    )
    enrichment_fdr = param.Number(
        0.05,
        bounds=(0, 1),
        step=0.01,
        label="FDR of gene sets",
        doc="The false discovery rate at which a gene set is called significant.",
    )
