"""This module defines motif sites in promoters, and reads them from regulens' own table or FIMO."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..genes.matching import match_genes
from ..sequences.fasta import Promoters
from ..source import Source
from ..tables.table import Table, read_table

MAX_DISTANCE = 1_000_000


@dataclass(frozen=True)
class Sites:
    """Sites holds arrays with one entry for each site.

    `start` is the number of bases between the site and the start of translation (SoT).
    """

    genes: pd.Index
    gene: np.ndarray
    motif: np.ndarray
    start: np.ndarray
    end: np.ndarray
    strand: np.ndarray  # 1, -1, or 0 where it is not known
    p_value: np.ndarray

    def take(self, rows: np.ndarray) -> "Sites":
        """Return only the sites that `rows` selects."""
        columns = ("gene", "motif", "start", "end", "strand", "p_value")
        return replace(self, **{name: getattr(self, name)[rows] for name in columns})


@dataclass(frozen=True)
class GivenSites:
    """GivenSites holds sites that were read from a table, with the motifs that they refer to."""

    name: str
    sites: Sites
    motif_ids: list[str]
    motif_names: list[str]
    notices: tuple[str, ...]


def read_sites(
    source: Source | None, promoters: Promoters | None, promoter_length: int | None
) -> GivenSites | None:
    """Read sites from regulens' own table or from FIMO's.

    FIMO counts from the far end of a promoter, so its sites need the promoters' lengths.
    """
    if source is None:
        return None
    table = read_table(source)
    is_fimo = table.find("sequence_name") is not None and table.find("stop") is not None
    gene_column = table.require("sequence_name") if is_fimo else table.require("gene", "gene_id")
    gene, genes = pd.factorize(table.text(gene_column))
    motif, ids = pd.factorize(table.text(table.require("motif", "motif_id", "pattern_name")))
    names = ids.copy()
    name_column = table.find("motif_alt_id")
    if name_column is not None:
        names[motif] = table.text(name_column, allow_empty=True)
        names = np.where(names == "", ids, names)

    bounds = table.positions([table.require("start"), table.require("stop" if is_fimo else "end")])
    first_base = 1 if is_fimo else 0
    is_within = (bounds >= first_base) & (bounds <= MAX_DISTANCE)
    cause = f"positions must be whole numbers from {first_base} to {MAX_DISTANCE:,}."
    table.refuse(~is_within.all(axis=1), cause)
    start, end = bounds[:, 0] - first_base, bounds[:, 1]
    table.refuse(end <= start, "the site ends before it starts.")

    notices = list(table.notices)
    promoter_rows = np.full(len(genes), -1)
    if promoters is not None:  # the sites' genes take the promoters' ids
        matches = match_genes(
            genes, promoters.genes, promoters.names, sides=(source.name, promoters.name)
        )
        with_promoter, promoter_ids = matches.shared_rows()
        genes[with_promoter] = promoter_ids
        promoter_rows[with_promoter] = promoters.genes.get_indexer(promoter_ids)
        notices.append(matches.notice)
    if is_fimo:
        if promoters is not None:
            rows = promoter_rows[gene]
            table.refuse(rows < 0, f"this sequence is not in {promoters.name}.")
            length = promoters.lengths[rows]
        else:
            length = promoter_length or int(end.max())
            if promoter_length is None:
                notices.append(
                    f"{source.short_name}: FIMO does not record how long the promoters are."
                    f" Distances assume {length:,} bp, the last base of any site; set"
                    " promoter_length or promoters to make them exact."
                )
        table.refuse(end > length, "the site lies past the end of its promoter.")
        start, end = length - end, length - start

    p_column = table.find("p_value")
    p_value = np.full(len(gene), np.nan) if p_column is None else table.numbers([p_column])[:, 0]
    table.refuse((p_value < 0) | (p_value > 1), "a p-value must be from 0 to 1.")
    sites = Sites(
        genes=pd.Index(genes),
        gene=gene.astype(np.int32),
        motif=motif.astype(np.int32),
        start=start.astype(np.int32),
        end=end.astype(np.int32),
        strand=_strands(table),
        p_value=p_value,
    )
    return GivenSites(source.name, sites, list(ids), list(names), tuple(notices))


def _strands(table: Table) -> np.ndarray:
    """Return each row's strand as 1, -1, or 0 where it is not known."""
    column = table.find("strand")
    if column is None:
        return np.zeros(len(table.lines), dtype=np.int8)
    strand = table.text(column, allow_empty=True)
    table.refuse(~np.isin(strand, ["+", "-", ".", ""]), "the strand must be +, - or a dot.")
    return (strand == "+").astype(np.int8) - (strand == "-")
