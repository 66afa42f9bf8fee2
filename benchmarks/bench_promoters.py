"""This suite times cutting promoters from a genome of 1 GB, by a GTF of 3 million lines.

Both files are simulated. The GTF has the rows and attributes of Ensembl's, with about eight
transcripts for each gene and seven exons for each transcript.
"""

import os
import tempfile
from pathlib import Path
from time import sleep

import numpy as np
import pandas as pd
from harness import SEED, report_time, seconds

from regulens import MotifRules
from regulens.analyses.core.memory import MEMORY

N_CHROMOSOMES, N_BASES, LINE = 20, 50_000_040, 60
N_GENES = 25_000
random = np.random.default_rng(SEED)


def write_genome(path):
    letters = np.frombuffer(b"ACGTacgt", np.uint8)
    with path.open("wb") as file:
        for chrom in range(1, N_CHROMOSOMES + 1):
            lines = letters[random.integers(0, 8, (N_BASES // LINE, LINE + 1), np.uint8)]
            lines[:, -1] = ord("\n")
            file.write(b">%d\n" % chrom + lines.tobytes())


def gene_rows(gene):
    """Yield the kind, start, end and attributes of each row of a gene."""
    start = 2000 + gene % (N_GENES // N_CHROMOSOMES) * 39_000
    own = f'gene_id "G{gene:011}"; gene_version "1";'
    about = f'gene_name "NAME{gene}"; gene_source "simulated"; gene_biotype "protein_coding";'
    yield "gene", start, start + 30_000, f"{own} {about}"
    for number in range(random.integers(1, 14)):
        edges = np.sort(random.choice(30_000, 2 * random.integers(2, 13), replace=False))
        exons = (start + edges).reshape(-1, 2).tolist()
        ids = f'{own} transcript_id "T{gene:09}{number:02}"; transcript_version "1";'
        more = f'{about} transcript_name "NAME{gene}-{number}"; transcript_source "simulated";'
        more += ' transcript_biotype "protein_coding"; tag "basic";'
        yield "transcript", exons[0][0], exons[-1][1], f"{ids} {more}"
        for rank, exon in enumerate(exons, 1):
            text = f'{ids} exon_number "{rank}"; {more}'
            yield "exon", *exon, f'{text} exon_id "E{exon[0]:011}";'
            yield "CDS" if rank > 1 else "five_prime_utr", *exon, text
        yield "start_codon", exons[1][0], exons[1][0] + 2, f"{ids} {more}"
        yield "stop_codon", exons[-1][1] - 2, exons[-1][1], f"{ids} {more}"


def write_genes(path):
    with path.open("w") as file:
        for gene in range(N_GENES):
            chrom, strand = gene * N_CHROMOSOMES // N_GENES + 1, "+-"[gene % 2]
            for kind, start, end, text in gene_rows(gene):
                phase = "0" if kind == "CDS" else "."
                file.write(f"{chrom}\tsim\t{kind}\t{start}\t{end}\t.\t{strand}\t{phase}\t{text}\n")


def list_sites(folder):
    """Go from the files to the sites of one word, which adds little to the cutting."""
    MEMORY.clear()
    expression = pd.DataFrame({"x": np.arange(N_GENES) % 2}, [f"G{g:011}" for g in range(N_GENES)])
    files = {"genome": folder / "genome.fa", "genes": folder / "genes.gtf"}
    return MotifRules(**files, motifs=["TGACGTCA"], expression=expression).sites


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    os.environ["REGULENS_CACHE"] = str(folder / "cache")
    write_genome(folder / "genome.fa")
    write_genes(folder / "genes.gtf")
    sleep(2)  # the checksum of a file that is younger than this is not remembered
    work = f"{N_GENES:,} promoters from a 1 GB genome and a GTF of 3 million lines"
    report_time(work, seconds(lambda: list_sites(folder)))
    report_time("The same, the second time", seconds(lambda: list_sites(folder)))
