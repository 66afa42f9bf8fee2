import gzip

import numpy as np
import pandas as pd
import pytest

from regulens import MotifRules, load_project
from regulens.cli.main import main


@pytest.fixture
def worm(shared):
    return load_project(shared / "studies/worm.toml").motif_rules


def fasta(path):
    records = (r.split("\n", 1) for r in gzip.decompress(path.read_bytes()).decode().split(">")[1:])
    return {header.split()[0]: bases.replace("\n", "").upper() for header, bases in records}


def test_the_study_runs_and_finds_the_selector_of_adl(shared, tmp_path):
    assert main(["run", str(shared / "studies/worm.toml"), "--out", str(tmp_path)]) == 0
    top = pd.read_csv(tmp_path / "motif_rules/rules.tsv", sep="\t").iloc[0]
    assert top["rule"] == "hlh-2::hlh-4 -> ADL"
    assert top[["n", "n_antecedent", "n_consequent", "n_both"]].tolist() == [2955, 568, 609, 309]
    assert top["p_value"] < 1e-60
    hypotheses = pd.read_csv(tmp_path / "motif_rules/hypotheses.tsv", sep="\t")
    sites = pd.read_csv(tmp_path / "motif_rules/sites.tsv", sep="\t")
    near = sites.query("motif == 'hlh-2::hlh-4' and start <= 200")["gene"].nunique()
    assert hypotheses[["rule", "n_antecedent"]].to_numpy().tolist() == [
        ["hlh-2::hlh-4[0:200] -> ADL", near]
    ]


@pytest.mark.slow
def test_at_most_two_of_twenty_shuffles_give_a_significant_rule(worm):
    levels, random = (
        worm.snapshot().levels.values.loc[worm.snapshot().study.genes],
        np.random.default_rng(0),
    )
    worm.update(min_confidence=0, hypotheses=[])
    called = 0
    for _ in range(20):
        worm.expression = levels.set_axis(random.permutation(levels.index))
        called += worm.rules["significant"].any()
    assert called <= 2


@pytest.mark.slow
@pytest.mark.parametrize(("size", "support"), [(3, 10), (4, 10)])
def test_longer_rules_work_where_support_allows(worm, size, support):
    worm.update(max_motifs=size, min_support=support, prune="none")
    assert worm.rules["antecedent"].str.count(" [&>] ").max() == size - 1


def test_sites_agree_with_moods(worm, shared, peer):
    tools, scan = peer("MOODS.tools"), peer("MOODS.scan")
    background, library = worm.snapshot().scanner.background.tolist(), worm.snapshot().motif_library
    matrices = [
        tools.log_odds(m.counts.T.tolist(), background, 0.1) for m in library.matrices.values()
    ]
    thresholds = [tools.threshold_from_p(matrix, background, 1e-4) for matrix in matrices] * 2
    matrices += [tools.reverse_complement(matrix) for matrix in matrices]
    rounding = 0.01
    scanner = scan.Scanner(4)  # with a wider window, it misses short sites between unknown bases
    scanner.set_motifs(matrices, background, [threshold - rounding for threshold in thresholds])
    promoters, certain, possible = fasta(shared / "data/worm/promoters_500.fa.gz"), set(), set()
    for gene in worm.snapshot().study.genes:
        for row, hits in enumerate(scanner.scan(promoters[gene])):
            strand, motif = divmod(row, len(library.labels))
            for hit in hits:
                site = (gene, library.labels[motif], 500 - hit.pos, "+-"[strand])
                (certain if hit.score > thresholds[row] + rounding else possible).add(site)
    found = set(worm.sites[["gene", "motif", "end", "strand"]].itertuples(index=False, name=None))
    assert len(certain) > 0.95 * len(found) > 30_000
    assert {motif for _, motif, _, _ in found} == set(library.labels)  # the 17 short ones too
    assert certain <= found <= certain | possible


def test_meme_and_jaspar_files_give_the_same_motifs(worm, shared):
    from_meme = worm.snapshot().motif_library.matrices
    worm.motifs = shared / "data/worm/motifs.jaspar"
    assert list(worm.snapshot().motif_library.matrices) == list(from_meme)
    for id_, motif in worm.snapshot().motif_library.matrices.items():
        np.testing.assert_allclose(motif.probabilities, from_meme[id_].probabilities, atol=1e-5)


def test_promoters_cut_from_the_genome_equal_the_ready_ones(shared):
    folder = shared / "data/worm"
    cut = (
        MotifRules(
            genome=folder / "genome_slice.fa.gz",
            genes=folder / "genome_slice.gff3.gz",
            promoter_length=500,
        )
        .snapshot()
        .sequences
    )
    ready = fasta(folder / "promoters_500.fa.gz")
    letters = np.array(list("ACGTN"))
    same = [
        all(a in (b, "N") for a, b in zip(ready[gene][:200], letters[cut.codes[at:]], strict=False))
        for gene, at in zip(cut.genes, cut.offsets, strict=False)
        if gene in ready
    ]
    assert len(same) > 100
    assert np.mean(same) > 0.85  # the two come from different releases of the gene models
