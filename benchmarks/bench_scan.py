"""This suite times the motif scan and its peers: one thread, both strands, thresholds included.

regulens is timed from sequences and matrices in memory to the table `sites`, which is sorted and
has each site's p. The peers stop at their own lists of hits.
"""

import lightmotif
import memelite
import MOODS.scan
import MOODS.tools
import numba
import numpy as np
import pandas as pd
from harness import SEED, duration, report, side_by_side, threads
from pyjaspar import jaspardb

from regulens import MotifRules
from regulens.analyses.core.memory import MEMORY

P, BACKGROUND = 1e-4, np.full(4, 0.25)
random = np.random.default_rng(SEED)
VERTEBRATES = jaspardb("JASPAR2026").fetch_motifs(collection="CORE", tax_group="vertebrates")
# Every peer treats a motif that is too short to reach P in a way of its own.
JASPAR = [
    np.column_stack([motif.counts[base] for base in "ACGT"])
    for motif in VERTEBRATES
    if motif.length >= 7
]


def with_regulens(sequences, motifs, n_threads=1):
    MEMORY.clear()
    matrices = {f"m{at}": motif for at, motif in enumerate(motifs)}
    expression = pd.DataFrame({"x": np.arange(len(sequences)) % 2}, list(sequences))
    with threads(n_threads):
        return len(MotifRules(promoters=sequences, motifs=matrices, expression=expression).sites)


def with_moods(sequences, motifs):
    background = BACKGROUND.tolist()
    matrices = [MOODS.tools.log_odds(m.T.tolist(), background, 0.1) for m in motifs]
    thresholds = [MOODS.tools.threshold_from_p(matrix, background, P) for matrix in matrices]
    scanner = MOODS.scan.Scanner(7)
    reverse = [MOODS.tools.reverse_complement(matrix) for matrix in matrices]
    scanner.set_motifs(matrices + reverse, background, thresholds * 2)
    return sum(map(len, scanner.scan("N".join(sequences.values()))))


def with_lightmotif(sequences, motifs):
    striped, found = lightmotif.stripe("N".join(sequences.values())), 0
    for motif in motifs:
        counts = dict(zip("ACGT", np.rint(motif).astype(int).T.tolist(), strict=True))
        matrix = lightmotif.CountMatrix(counts).normalize(0.025).log_odds()
        threshold = matrix.score(P)
        for strand in (matrix, matrix.reverse_complement()):
            found += len(strand.calculate(striped).threshold(threshold))
    return found


def with_memelite(one_hot, motifs):
    """Scan with memelite. It is handed the promoters one-hot, so encoding them is not timed."""
    numba.set_num_threads(1)
    smoothed = (motif.T + 0.025 for motif in motifs)
    matrices = {str(at): counts / counts.sum(axis=0) for at, counts in enumerate(smoothed)}
    return sum(map(len, memelite.fimo(matrices, one_hot, eps=0, threshold=P)))


def report_times(work, times):
    """Report the times, and how much faster the first is than the best of the others."""
    (_, own), *others = times.items()
    figures = ", ".join(f"{name} {duration(time)}" for name, time in others)
    report(work, f"{duration(own)}; {figures}: {min(time for _, time in others) / own:.1f}×")


def compare(n_promoters, n_motifs, repeats):
    letters = np.frombuffer(b"ACGT", np.uint8)[random.integers(0, 4, (n_promoters, 1000), np.uint8)]
    sequences = {f"g{i}": row.tobytes().decode() for i, row in enumerate(letters)}
    motifs = [JASPAR[i] for i in np.resize(random.permutation(len(JASPAR)), n_motifs)]
    tools = {"regulens": with_regulens, "MOODS": with_moods, "lightmotif": with_lightmotif}
    one_hot = (letters[:, None] == np.frombuffer(b"ACGT", np.uint8)[:, None]).astype(np.int8)
    tools["memelite"], found = lambda _, motifs: with_memelite(one_hot, motifs), {}
    actions = {n: lambda n=n: found.update({n: tools[n](sequences, motifs)}) for n in tools}
    times = side_by_side(actions, repeats, is_warm=n_promoters > 1000)
    assert np.ptp(list(found.values())) < 0.15 * found["regulens"], found  # each rounds scores
    report_times(f"Scan {n_promoters:,} × 1 kb × {n_motifs:,} motifs", times)
    if n_motifs == 100 and n_promoters > 1000:
        both = {
            "two": lambda: with_regulens(sequences, motifs, 2),
            "one thread": actions["regulens"],
        }
        report_times("Two threads: the same scan", side_by_side(both))


compare(1000, 100, 3)
compare(20_000, 100, 2)
compare(20_000, 1000, 1)
