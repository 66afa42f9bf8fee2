"""This module cuts promoters from a genome."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..cache import cached_json
from ..errors import InputError, counted, examples
from ..genes.models import model_notices, read_transcripts
from ..genes.names import names_by_id
from ..intervals.windows import chromosome_key
from ..source import Source
from .chromosomes import chromosomes
from .fasta import Promoters, encode_promoters, reverse_complement

# Where more than this share of start codons lie so far from their gene's start, as in vertebrates,
# the bases before a start codon are often an intron and no promoter.
_FAR_BASES = 1000
_MOST_FAR_SHARE = 0.1


def cut_promoters(genome: Source, genes: Source, length: int, anchor: str) -> Promoters:
    """Cut the `length` bases before each gene's start of "translation" or "transcription".

    With "automatic", the gene models decide which.

    The result is kept on disk, since the two files may hold gigabytes.
    """
    files = [(each.checksum, each.name, each.short_name) for each in (genome, genes)]
    key = ("promoters", files, dict(genes.corrections), length, anchor)
    cut = cached_json(key, partial(_cut, genome, genes, length, anchor))
    loci = pd.DataFrame(cut["loci"], columns=["chrom", "start", "end", "strand", "name"])
    promoters = encode_promoters(genes.name, cut["sequences"], cut["notices"], loci)
    return replace(promoters, names=cut["names"], anchor=cut["anchor"])


def _cut(genome: Source, genes: Source, length: int, anchor: str) -> dict[str, Any]:
    """Return the promoters' sequences and loci, the genes' names and the notices, as plain data."""
    transcripts = read_transcripts(genes)
    anchor, notices = _usable_anchor(transcripts, anchor)
    anchors, more_notices = _find_anchors(transcripts, anchor)
    notices += more_notices
    keys = anchors["chrom"].map(chromosome_key)
    by_chromosome = dict(list(anchors.groupby(keys)))
    known = []
    renamed = {}  # the genome's name for a chromosome that the genes call otherwise
    loci = {}
    sequences = {}
    for chrom, bases in chromosomes(genome):
        known.append(chrom)
        chrom_anchors = by_chromosome.pop(chromosome_key(chrom), anchors[:0])
        renamed |= {name: chrom for name in chrom_anchors["chrom"].unique() if name != chrom}
        for gene, name, _, strand, position in chrom_anchors.itertuples(index=False):
            if strand == "+":
                start, end = max(position - length, 0), position
            else:
                start, end = position, min(position + length, len(bases))
            if start < end <= len(bases):
                promoter = bases[start:end]
                sequences[gene] = promoter if strand == "+" else reverse_complement(promoter)
                loci[gene] = (chrom, start, end, strand, name)
    if not sequences:
        raise InputError(
            f"No gene of {genes.name} (on {examples(anchors['chrom'].unique())}) lies on a"
            f" sequence of {genome.name} ({examples(known) or 'it has none'})."
        )

    if renamed:
        pairs = (f"{name} = {chrom}" for name, chrom in renamed.items())
        notices.append(f"chromosome names were matched to the genome's ({examples(pairs)}).")
    if outside := [gene for gene in anchors["gene"] if gene not in sequences]:
        notices.append(
            f"left out {counted(len(outside), 'gene')} outside the sequences of"
            f" {genome.short_name} ({examples(outside)})."
        )
    if n_short := sum(len(sequence) < length for sequence in sequences.values()):
        notices.append(f"the end of a chromosome shortens {counted(n_short, 'promoter')}.")
    notices = [*model_notices(transcripts), *(f"{genes.short_name}: {each}" for each in notices)]
    return {
        "sequences": sequences,
        "loci": [*loci.values()],
        "names": names_by_id(transcripts),
        "anchor": anchor,
        "notices": notices,
    }


def _usable_anchor(transcripts: pd.DataFrame, anchor: str) -> tuple[str, list[str]]:
    """Return "translation" or "transcription", and a notice if the gene models decided on it."""
    if anchor == "transcription":
        return anchor, []
    coding = transcripts.dropna(subset="coding_start")
    if coding.empty:
        notice = "no coding sequence is marked, so promoters end at each gene's 5' end."
        return "transcription", [notice]
    leaders = (coding["coding_start"] - coding["start"]).where(
        coding["strand"] == "+", coding["end"] - coding["coding_end"]
    )
    far_share = (leaders.groupby(coding["gene"]).min() > _FAR_BASES).mean()
    if anchor == "automatic" and far_share > _MOST_FAR_SHARE:
        return "transcription", [
            f"promoters end at the start of transcription, since in {far_share:.0%} of the genes"
            f" the start codon lies over {_FAR_BASES:,} bp further on."
        ]
    return "translation", []


def _find_anchors(transcripts: pd.DataFrame, anchor: str) -> tuple[pd.DataFrame, list[str]]:
    """Find the most upstream start among each gene's transcripts, and return it with notices."""
    notices = []
    use_coding = anchor == "translation"
    start, end = ("coding_start", "coding_end") if use_coding else ("start", "end")
    is_plus = transcripts["strand"] == "+"
    position = np.where(is_plus, transcripts[start], transcripts[end])
    starts = transcripts.assign(position=position, upstream=np.where(is_plus, position, -position))
    starts = starts.dropna(subset="position")
    if non_coding := len(set(transcripts["gene"]) - set(starts["gene"])):
        notices.append(
            f"left out {counted(non_coding, 'gene')} with no start of translation;"
            ' anchor = "transcription" keeps them.'
        )
    # The shortest chromosome name prefers chr6 to a haplotype such as chr6_cox_hap2.
    starts = starts.assign(name_length=starts["chrom"].str.len())
    places = starts.sort_values(["name_length", "chrom", "strand", "upstream"], kind="stable")
    places = places.drop_duplicates(["gene", "chrom", "strand"])
    repeated = places.loc[places["gene"].duplicated(), "gene"].unique()
    if len(repeated):
        notices.append(
            f"one place is used for {counted(len(repeated), 'gene')} on several chromosomes or"
            f" strands ({examples(repeated)})."
        )
    places = places.drop_duplicates("gene").sort_index().astype({"position": int})
    return places.loc[:, ["gene", "name", "chrom", "strand", "position"]], notices
