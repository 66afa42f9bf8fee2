import numpy as np
import pandas as pd
import pytest
from scipy import stats

from regulens import TissueSpecificity


@pytest.fixture
def analysis(demo):
    demo.tissue_specificity.update(replicates=1, features="promoter")
    return demo.tissue_specificity


def from_table(columns, **settings):
    values = np.random.default_rng(0).normal(size=(60, len(columns)))
    table = pd.DataFrame(values, columns=columns).rename(index="g{}".format)
    table.iloc[0, :4] = 0.1
    genes = table.index.tolist()
    lists = {"specific_genes": genes[:25], "housekeeping_genes": genes[25:]}
    return table, TissueSpecificity(feature_table=table, **lists, **settings)


def test_correlations_are_medians_over_the_genes_on_shared_positions():
    table, analysis = from_table(["a:1", "a:2", "a:3", "a:4", "b:4", "b:3", "b:2", "b:9", "c"])
    found = analysis.correlations.set_index("group")
    assert found[["mark", "other_mark"]].to_numpy().tolist() == [["a", "b"]] * 2
    for group, own in (("specific", table[1:25]), ("housekeeping", table[25:])):  # g0 is flat
        r = stats.pearsonr(own[["a:2", "a:3", "a:4"]], own[["b:2", "b:3", "b:4"]], axis=1)[0]
        assert found.loc[group, "n_genes"] == len(own)
        assert found.loc[group, "r"] == pytest.approx(np.median(r), abs=1e-5)


def test_a_profile_has_the_mean_and_sd_of_its_group():
    table, analysis = from_table(["a:1", "b:1", "a:2", "b:2"])
    found = analysis.snapshot().profiles("all").summary("housekeeping", "b")
    np.testing.assert_allclose(found.T, table[25:][["b:1", "b:2"]].agg(["mean", "std"]), atol=1e-5)


def test_each_mark_is_dropped_and_f_follows_the_threshold():
    table, analysis = from_table([f"m{number}" for number in range(14)], rounds=5, threshold=0)
    ablation = analysis.ablation
    assert set(ablation.query("n_dropped == 1")["dropped"]) == set(table)
    assert ablation["f_score"].tolist() == pytest.approx([2 / 3] * len(ablation))  # all are called
    analysis.update(exclude=["m3"], replicates=8)
    assert ablation.set_index("dropped")["auc"]["m3"] == pytest.approx(
        analysis.performance["auc"][0]
    )


def test_mark_sets_follow_the_first_four_principal_components(analysis):
    near = analysis.snapshot().near_start.to_numpy(float)
    scaled = near / near.mean(axis=0) - 1
    u, s, v = np.linalg.svd(scaled, full_matrices=False)
    shares = np.square(u[:, :4] * s[:4] @ v[:4]).sum(axis=0) / np.square(scaled).sum()
    sets = analysis.mark_sets
    np.testing.assert_allclose(sets["variance"], shares, atol=1e-5)
    analysis.mark_set = "II"
    snapshot = analysis.snapshot()
    assert snapshot.used_marks == (snapshot.all_marks[shares.argmin()],)


def test_the_entropy_contrast_is_among_expressed_genes_without_a_label(analysis):
    free = analysis.predictions.query("label == '' and expression >= 1")
    count = min(
        (free["predicted"] | (free["withheld"] == "as high elsewhere")).sum(), len(free) // 4
    )
    sides = [free.sort_values(by)["entropy"][-count:] for by in ("score", "expression")]
    found = analysis.entropy_contrast
    assert found["n_genes"].tolist() == [count] * 2
    assert found["median"].tolist() == pytest.approx([side.median() for side in sides])


def test_specific_genes_peak_in_their_tissue_and_housekeeping_genes_are_even(analysis):
    groups = analysis.snapshot().tissue_levels
    assert [len(own) for own in groups.values()] == [
        250,
        400,
        *analysis.entropy_contrast["n_genes"],
    ]
    assert (groups["specific"]["blood"] == 1).all()
    assert groups["specific"].drop(columns="blood").mean().max() < 0.05
    assert groups["housekeeping"].mean().min() > 0.6


def test_a_genes_tracks_exons_and_islands_lie_where_the_files_put_them(saved):
    genes = "chr1\t10000\t12600\tg\t0\t-\t10000\t12600\t0\t2\t100,600\t0,2000\n"
    analysis = TissueSpecificity(
        tracks=[saved("chr1\t9800\t9860\t4\nchr1\t11000\t11030\t2\n", "H3K4me3.bedGraph").path],
        extra_tracks=[saved("chr1\t12200\t12215\t6\n", "CAGE.bedGraph").path],
        genes=saved(genes, "genes.bed").path,
        cpg_islands=saved("chr1\t12500\t12560\n", "islands.bed").path,
    )
    found = analysis.snapshot().gene_tracks(0)
    assert found.span == (6800, 15800)
    means = found.means.set_axis(found.start)
    assert {name: own[own > 0].to_dict() for name, own in means.items()} == {
        "H3K4me3": {9800: 4, 9830: 4, 11000: 2},
        "CAGE": {12200: 3},
        "CpG islands": {12500: 1, 12530: 1},
    }
    assert found.exons.to_numpy().tolist() == [[10000, 10100], [12000, 12600]]
