"""This module simulates the demo's genome, motifs and cell types, for motif rules."""

import numpy as np
import pandas as pd

from ..export.text import to_tsv
from ..sequences.fasta import BASES
from .organism import UTR, Organism, Part

LENGTH = 600
CELL_TYPES = ("neuron", "muscle", "gut", "skin", "glia", "germline")
MOTIFS = (
    "alder",
    "birch",
    "cedar",
    "elm",
    "aspen",
    "fir",
    "hazel",
    "holly",
    "juniper",
    "larch",
    "linden",
    "maple",
    "oak",
    "pine",
    "poplar",
    "rowan",
    "spruce",
    "walnut",
    "willow",
    "yew",
)
WINDOW = (100, 250)
TRUTH = ["alder -> neuron", "birch > cedar -> muscle", f"elm[{WINDOW[0]}:{WINDOW[1]}] -> gut"]
_BASE_POOL = np.repeat(np.arange(4, dtype=np.uint8), [3, 2, 2, 3])  # 40% GC
_LETTERS = np.frombuffer(BASES.encode(), dtype=np.uint8)


def motif_part(organism: Organism) -> Part:
    """Simulate promoters, motifs and expression, with three planted rules among decoys."""
    random = organism.random("motifs")
    genes = organism.genes
    matrices = _draw_matrices(random)
    promoters = _BASE_POOL[random.integers(0, 10, (len(genes), LENGTH))]
    enhanced = organism.enhancers.loc[organism.enhancers["module"] == 1, "gene"]
    chance = _plant_sites(random, promoters, matrices, np.flatnonzero(genes["gene"].isin(enhanced)))
    chance[:, CELL_TYPES.index("germline")] = _chance_by_gc(promoters)
    levels = np.round(random.lognormal(2, 1, chance.shape) + 0.1, 1)
    is_expressed = random.random(chance.shape) < chance
    expression = pd.DataFrame(np.where(is_expressed, levels, 0), columns=CELL_TYPES)
    expression.insert(0, "gene", genes["gene"])
    files: dict[str, str | bytes] = {
        "genome.fa": _to_fasta(_draw_genome(organism, promoters)),
        "genes.gff3": organism.gff3(),
        "promoters.fa": _to_fasta(dict(zip(genes["gene"], promoters, strict=True))),
        "motifs.jaspar": _to_jaspar(matrices),
        "cell_types.tsv": to_tsv(expression),
        "gene_names.tsv": to_tsv(genes.loc[:, ["gene", "name"]]),
    }
    settings = {
        "promoters": "promoters.fa",
        "motifs": "motifs.jaspar",
        "expression": "cell_types.tsv",
        "gene_names": "gene_names.tsv",
        "min_support": 10,
    }
    return Part(files, settings, TRUTH)


def _draw_matrices(random: np.random.Generator) -> dict[str, np.ndarray]:
    """Draw each motif's counts, width × ACGT. A motif has a firm core between vaguer edges."""
    matrices = {}
    used_words = set()  # of five bases, from both strands of each consensus so far
    while len(matrices) < len(MOTIFS):
        firmness = np.array([6, *random.choice([25, 80, 80], random.integers(8, 11)), 6])
        consensus = random.integers(0, 4, len(firmness))
        strands = (consensus, 3 - consensus[::-1])
        new_words = {
            tuple(strand[i : i + 5]) for strand in strands for i in range(len(consensus) - 4)
        }
        if not new_words & used_words:  # or a decoy would match a planted site
            used_words |= new_words
            weights = 0.7 + firmness[:, None] * np.eye(4)[consensus]
            counts = [
                random.multinomial(100, random.dirichlet(position_weights))
                for position_weights in weights
            ]
            matrices[MOTIFS[len(matrices)]] = np.array(counts)
    # A relative of alder, as motif collections are full of. It is shorter and prefers another base
    # at one position, or it would fit alder's sites as well as alder does.
    relative = matrices["alder"][3:].astype(float)
    relative[-2] = 0.2 * relative[-2] + 0.8 * np.roll(relative[-2], 2)
    matrices["aspen"] = (0.9 * relative + random.integers(0, 6, 4)).astype(int)
    return matrices


def _plant_sites(
    random: np.random.Generator,
    promoters: np.ndarray,
    matrices: dict[str, np.ndarray],
    enhanced: np.ndarray,
) -> np.ndarray:
    """Write sites into the promoters, and return the chance of expression, gene × cell type."""
    n_genes = len(promoters)

    def write_sites(name: str, genes: np.ndarray, starts: np.ndarray | None = None) -> np.ndarray:
        """Write a site into each gene's promoter, on either strand, and return their starts."""
        matrix = matrices[name] / matrices[name].sum(axis=1, keepdims=True)
        if starts is None:
            starts = np.asarray(random.integers(0, LENGTH - 15, len(genes)))
        # A base's code is the number of cumulative probabilities that a uniform draw exceeds.
        draws = random.random((len(genes), len(matrix), 1))
        sites = (draws > matrix.cumsum(axis=1)[:, :3]).sum(axis=2)
        sites = np.where(random.random((len(genes), 1)) < 0.5, sites, 3 - sites[:, ::-1])
        promoters[genes[:, None], LENGTH - starts[:, None] + np.arange(-len(matrix), 0)] = sites
        return starts

    def sample_genes(share: float) -> np.ndarray:
        return random.permutation(n_genes)[: round(share * n_genes)]

    for decoy in MOTIFS[5:]:
        write_sites(decoy, sample_genes(random.uniform(0.03, 0.25)))
    chance = np.tile(random.uniform(0.12, 0.18, len(CELL_TYPES)), (n_genes, 1))

    genes = sample_genes(0.14)
    write_sites("alder", genes)
    chance[genes, CELL_TYPES.index("neuron")] = 0.55

    genes = sample_genes(0.35)
    starts = write_sites("elm", genes)
    in_window = (starts >= WINDOW[0]) & (starts <= WINDOW[1])
    chance[genes[in_window], CELL_TYPES.index("gut")] = 0.7

    # As many genes have the pair the other way round, and as many again only one of the two.
    in_order, reversed_, only_birch, only_cedar = np.array_split(sample_genes(0.32), 4)
    for genes, (far, near) in ((in_order, ("birch", "cedar")), (reversed_, ("cedar", "birch"))):
        starts = write_sites(near, genes, random.integers(0, LENGTH - 120, len(genes)))
        write_sites(far, genes, starts + len(matrices[near]) + random.integers(10, 80, len(genes)))
    write_sites("birch", only_birch)
    write_sites("cedar", only_cedar)
    chance[in_order, CELL_TYPES.index("muscle")] = 0.75

    # It tells of no cell type, but of the genes next to one kind of enhancer.
    write_sites("hazel", enhanced)
    return chance


def _chance_by_gc(promoters: np.ndarray) -> np.ndarray:
    """Return a chance of expression that follows GC alone, so that GC-rich motifs seem to tell."""
    gc = np.isin(promoters, [BASES.index("C"), BASES.index("G")]).mean(axis=1)
    return 1 / (1 + np.exp(2.6 - 2.5 * (gc - gc.mean()) / gc.std()))


def _draw_genome(organism: Organism, promoters: np.ndarray) -> dict[str, np.ndarray]:
    """Draw random chromosomes, and put each promoter before its gene's coding sequence."""
    random = organism.random("genome")
    sizes = organism.sizes.items()
    genome = {chrom: _BASE_POOL[random.integers(0, 10, size, np.uint8)] for chrom, size in sizes}
    for gene, promoter in zip(organism.genes.to_dict("records"), promoters, strict=True):
        bases = genome[gene["chrom"]]
        if gene["strand"] == "+":
            coding_start = gene["start"] + UTR
            bases[coding_start - LENGTH : coding_start] = promoter
        else:
            coding_end = gene["end"] - UTR
            bases[coding_end : coding_end + LENGTH] = 3 - promoter[::-1]  # reverse complement
    return genome


def _to_fasta(sequences: dict[str, np.ndarray]) -> bytes:
    """Format base codes as FASTA. Each length must be a multiple of 60, the width of a line."""
    records = []
    for name, codes in sequences.items():
        lines = np.full((len(codes) // 60, 61), ord("\n"), dtype=np.uint8)
        lines[:, :60] = _LETTERS[codes].reshape(-1, 60)
        records += [f">{name} simulated\n".encode(), lines.tobytes()]
    return b"".join(records)


def _to_jaspar(matrices: dict[str, np.ndarray]) -> str:
    lines = []
    for number, (name, counts) in enumerate(matrices.items(), 1):
        lines.append(f">SIM{number:03}.1 {name}")
        for base, row in zip(BASES, counts.T, strict=True):
            cells = "".join(f"{count:4}" for count in row)
            lines.append(f"{base} [{cells} ]")
    return "\n".join(lines) + "\n"
