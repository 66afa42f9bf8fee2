"""This suite times the motif scan and its peers: one thread, both strands, thresholds included."""

import lightmotif
import memelite
import MOODS.scan
import MOODS.tools
import numba
import numpy as np
from harness import SEED, report_ratio, side_by_side, threads

from regulens.analyses.motif_rules.scan import scan
from regulens.analyses.motif_rules.scoring import scoring_matrix
from regulens.data.motifs.reader import read_motifs
from regulens.data.sequences.fasta import encode_promoters
from regulens.data.source import Source

P, BACKGROUND = 1e-4, np.full(4, 0.25)
random = np.random.default_rng(SEED)
# Every peer treats a motif that is too short to reach P in a way of its own.
JASPAR = [motif for motif in read_motifs(Source("jaspar:vertebrates")) if motif.width >= 7]


def with_regulens(sequences, motifs, n_threads=1):
    matrices = [scoring_matrix(motif, BACKGROUND, 0.1, "exact") for motif in motifs]
    with threads(n_threads):
        return len(scan(encode_promoters("", sequences), matrices, P).start)


def with_moods(sequences, motifs):
    background = BACKGROUND.tolist()
    matrices = [MOODS.tools.log_odds(m.counts.T.tolist(), background, 0.1) for m in motifs]
    thresholds = [MOODS.tools.threshold_from_p(matrix, background, P) for matrix in matrices]
    scanner = MOODS.scan.Scanner(7)
    reverse = [MOODS.tools.reverse_complement(matrix) for matrix in matrices]
    scanner.set_motifs(matrices + reverse, background, thresholds * 2)
    return sum(map(len, scanner.scan("N".join(sequences.values()))))


def with_lightmotif(sequences, motifs):
    striped, found = lightmotif.stripe("N".join(sequences.values())), 0
    for motif in motifs:
        counts = dict(zip("ACGT", np.rint(motif.counts).astype(int).T.tolist(), strict=True))
        matrix = lightmotif.CountMatrix(counts).normalize(0.025).log_odds()
        threshold = matrix.score(P)
        for strand in (matrix, matrix.reverse_complement()):
            found += len(strand.calculate(striped).threshold(threshold))
    return found


def with_memelite(one_hot, motifs):
    """Scan with memelite. It is handed the promoters one-hot, so encoding them is not timed."""
    numba.set_num_threads(1)
    smoothed = (motif.counts.T + 0.025 for motif in motifs)
    matrices = {str(at): counts / counts.sum(axis=0) for at, counts in enumerate(smoothed)}
    return sum(map(len, memelite.fimo(matrices, one_hot, eps=0, threshold=P)))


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
    report_ratio(f"Scan {n_promoters:,} × 1 kb × {n_motifs:,} motifs", times, 2)
    if n_motifs == 100 and n_promoters > 1000:
        both = {
            "two": lambda: with_regulens(sequences, motifs, 2),
            "one thread": actions["regulens"],
        }
        report_ratio("Two threads: the same scan", side_by_side(both), 1.7)


compare(1000, 100, 3)
compare(20_000, 100, 2)
compare(20_000, 1000, 1)
