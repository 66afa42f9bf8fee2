"""The demo's genome, motifs and cell types, with three planted rules among decoys."""

import numpy as np
import pandas as pd

from ..export.text import to_tsv
from ..sequences.fasta import BASES
from .organism import UTR, Organism, Part

LENGTH = 600
CELL_TYPES = ("neuron", "muscle", "gut", "skin", "glia", "germline")
MOTIFS = (
    *("alder", "birch", "cedar", "elm", "aspen", "fir", "hazel", "holly", "juniper", "larch"),
    *("linden", "maple", "oak", "pine", "poplar", "rowan", "spruce", "walnut", "willow", "yew"),
)
WINDOW = (100, 250)
TRUTH = ["alder -> neuron", "birch > cedar -> muscle", f"elm[{WINDOW[0]}:{WINDOW[1]}] -> gut"]
_BASE_POOL = np.repeat(np.arange(4, dtype=np.uint8), [3, 2, 2, 3])  # 40% GC
_LETTERS = np.frombuffer(BASES.encode(), dtype=np.uint8)


def motif_part(organism: Organism) -> Part:
    random = organism.random("motifs")
    genes = organism.genes
    matrices = _matrices(random)
    promoters = _BASE_POOL[random.integers(0, 10, (len(genes), LENGTH))]
    enhanced = organism.enhancers.loc[organism.enhancers["module"] == 1, "gene"]
    chance = _plant(random, promoters, matrices, np.flatnonzero(genes["gene"].isin(enhanced)))
    levels = np.round(random.lognormal(2, 1, chance.shape) + 0.1, 1)
    expression = pd.DataFrame(levels * (random.random(chance.shape) < chance), columns=CELL_TYPES)
    expression.insert(0, "gene", genes["gene"])
    files: dict[str, str | bytes] = {
        "genome.fa": _fasta(_genome(organism, promoters)),
        "genes.gff3": organism.gff3(),
        "promoters.fa": _fasta(dict(zip(genes["gene"], promoters, strict=True))),
        "motifs.jaspar": _jaspar(matrices),
        "cell_types.tsv": to_tsv(expression),
        "gene_names.tsv": to_tsv(genes.loc[:, ["gene", "name"]]),
    }
    settings = {
        "promoters": "promoters.fa",
        "motifs": "motifs.jaspar",
        "expression": "cell_types.tsv",
        "gene_names": "gene_names.tsv",
        "min_support": 10,
        "min_confidence": 0.2,
    }
    return Part(files, settings, TRUTH)


def _matrices(random: np.random.Generator) -> dict[str, np.ndarray]:
    """Counts, width × ACGT. Each motif has a firm core between vaguer edges."""
    matrices, words = {}, set()
    while len(matrices) < len(MOTIFS):
        firmness = np.array([6, *random.choice([25, 80, 80], random.integers(8, 11)), 6])
        consensus = random.integers(0, 4, len(firmness))
        strands = (consensus, 3 - consensus[::-1])
        own = {tuple(strand[i : i + 5]) for strand in strands for i in range(len(consensus) - 4)}
        if not own & words:  # or a decoy would match a planted site
            words |= own
            weights = 0.7 + firmness[:, None] * np.eye(4)[consensus]
            counts = [random.multinomial(100, random.dirichlet(each)) for each in weights]
            matrices[MOTIFS[len(matrices)]] = np.array(counts)
    # A second matrix for the same factor, as motif collections are full of.
    matrices["aspen"] = (0.9 * matrices["alder"][1:] + random.integers(0, 6, 4)).astype(int)
    return matrices


def _plant(
    random: np.random.Generator,
    promoters: np.ndarray,
    matrices: dict[str, np.ndarray],
    enhanced: np.ndarray,
) -> np.ndarray:
    """Write sites into the promoters. Returns the chance of expression, gene × cell type."""
    count = len(promoters)

    def write(name: str, genes: np.ndarray, starts: np.ndarray | None = None) -> np.ndarray:
        matrix = matrices[name] / matrices[name].sum(axis=1, keepdims=True)
        starts = random.integers(0, LENGTH - 15, len(genes)) if starts is None else starts
        sites = (random.random((len(genes), len(matrix), 1)) > matrix.cumsum(axis=1)[:, :3]).sum(2)
        sites = np.where(random.random((len(genes), 1)) < 0.5, sites, 3 - sites[:, ::-1])
        promoters[genes[:, None], LENGTH - starts[:, None] + np.arange(-len(matrix), 0)] = sites
        return starts

    def some(share: float) -> np.ndarray:
        return random.permutation(count)[: round(share * count)]

    for decoy in MOTIFS[5:]:
        write(decoy, some(random.uniform(0.03, 0.25)))
    chance = np.tile(random.uniform(0.12, 0.18, len(CELL_TYPES)), (count, 1))

    write("alder", genes := some(0.14))
    chance[genes, 0] = 0.55

    starts = write("elm", genes := some(0.35))
    chance[genes[(starts >= WINDOW[0]) & (starts <= WINDOW[1])], 2] = 0.7

    # As many genes have the pair the other way round, and as many again only one of the two.
    in_order, reversed_, only_birch, only_cedar = np.array_split(some(0.32), 4)
    for genes, (far, near) in ((in_order, ("birch", "cedar")), (reversed_, ("cedar", "birch"))):
        starts = write(near, genes, random.integers(0, LENGTH - 120, len(genes)))
        write(far, genes, starts + len(matrices[near]) + random.integers(10, 80, len(genes)))
    write("birch", only_birch)
    write("cedar", only_cedar)
    chance[in_order, 1] = 0.75

    # It tells of no cell type, but of the genes next to one kind of enhancer.
    write("hazel", enhanced)
    return chance


def _genome(organism: Organism, promoters: np.ndarray) -> dict[str, np.ndarray]:
    random = organism.random("genome")
    sizes = organism.sizes.items()
    genome = {chrom: _BASE_POOL[random.integers(0, 10, size, np.uint8)] for chrom, size in sizes}
    for gene, promoter in zip(organism.genes.to_dict("records"), promoters, strict=True):
        if gene["strand"] == "+":
            genome[gene["chrom"]][gene["start"] + UTR - LENGTH :][:LENGTH] = promoter
        else:
            genome[gene["chrom"]][gene["end"] - UTR :][:LENGTH] = 3 - promoter[::-1]
    return genome


def _fasta(sequences: dict[str, np.ndarray]) -> bytes:
    """Lengths are multiples of 60."""
    records = []
    for name, codes in sequences.items():
        lines = np.full((len(codes) // 60, 61), ord("\n"), dtype=np.uint8)
        lines[:, :60] = _LETTERS[codes].reshape(-1, 60)
        records += [f">{name} simulated\n".encode(), lines.tobytes()]
    return b"".join(records)


def _jaspar(matrices: dict[str, np.ndarray]) -> str:
    lines = []
    for number, (name, counts) in enumerate(matrices.items(), 1):
        lines.append(f">SIM{number:03}.1 {name}")
        rows = zip(BASES, counts.T, strict=True)
        lines += [f"{base} [{''.join(f'{count:4}' for count in row)} ]" for base, row in rows]
    return "\n".join(lines) + "\n"
