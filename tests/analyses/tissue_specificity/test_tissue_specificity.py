import numpy as np
import pandas as pd
import pytest
from scipy import stats

from regulens import InputError, TissueSpecificity
from regulens.analyses.project.writing import result_files
from regulens.analyses.tissue_specificity.boosting import bin_features, fit
from regulens.analyses.tissue_specificity.scoring import auc
from regulens.analyses.tissue_specificity.validation import (
    Cohort,
    Training,
    cross_validate,
    draw_split,
)


@pytest.fixture
def analysis(demo):
    demo.tissue_specificity.replicates = 4
    return demo.tissue_specificity


def logitboost(values, cuts, labels, weights, rounds, shrinkage):
    """Weighted least squares on the working response, trying each stump in turn."""
    log_odds = np.zeros(len(labels))
    for _ in range(rounds):
        p = 1 / (1 + np.exp(-log_odds))
        z, w, fits = np.clip((labels - p) / (p * (1 - p)), -4, 4), weights * p * (1 - p), []
        for column, own in zip(values.T, cuts, strict=True):
            for is_high in column > own[:, None]:
                leaves = np.array(
                    [w[side] @ z[side] / (w[side].sum() + 1) for side in (~is_high, is_high)]
                )
                fits.append(
                    (
                        w @ (z - leaves[is_high.astype(int)]) ** 2 + leaves @ leaves,
                        leaves[is_high.astype(int)],
                    )
                )
        log_odds += shrinkage * min(fits, key=lambda found: found[0])[1]
    return log_odds


def test_the_booster_equals_a_plain_reference():
    random = np.random.default_rng(0)
    values = np.maximum(random.normal(size=(200, 6)), -0.3).astype(np.float32)
    labels = (values[:, 0] - values[:, 3] + random.normal(size=200) > 0).astype(int)
    weights, binned = random.choice([0, 1, 0.5], (3, 200)), bin_features(values)
    stumps = fit(binned.codes, labels, weights, 25, 0.5)
    for model, own in enumerate(weights):
        expected = logitboost(values, binned.cuts, labels, own, 25, 0.5)
        found = stumps.steps(binned.codes, model).sum(axis=0)
        np.testing.assert_allclose(found[own > 0], expected[own > 0], atol=1e-3)


def test_auc_equals_the_rank_sum_statistic():
    random = np.random.default_rng(0)
    labels, scores = random.integers(0, 2, 99), random.integers(0, 9, 99)
    u = stats.mannwhitneyu(scores[labels == 1], scores[labels == 0]).statistic
    assert auc(labels, scores) == pytest.approx(u / labels.sum() / (1 - labels).sum())


@pytest.mark.parametrize("rounds", [30, 0])
def test_genes_that_share_a_promoter_cannot_leak_their_label(rounds):
    random = np.random.default_rng(0)
    codes = bin_features(np.repeat(random.normal(size=(80, 150)), 3, axis=0)).codes
    labels = np.repeat(np.arange(80) % 2, 3)

    def area(groups):
        cohort = Cohort("all", np.arange(240), labels, groups, np.zeros(240, int))
        runs = cross_validate(codes, cohort, Training(rounds, 0.3, 5, 0), range(2))
        return np.mean([auc(labels, scores) for scores in runs.scores])

    assert area(np.arange(240) // 3) < 0.62 < 0.85 < area(np.arange(240))


def test_samples_are_balanced_and_can_be_matched_on_expression(analysis):
    analysis.update(match_expression=True, min_expression=0)
    snapshot = analysis.snapshot()
    cohort = snapshot.cohorts.usable[0]
    is_sampled, fold = draw_split(cohort, 5, np.random.default_rng(0))
    sizes = pd.crosstab(fold[is_sampled], cohort.labels[is_sampled])
    assert sizes.sum().nunique() == 1
    assert np.ptp(sizes.to_numpy()) <= 1
    level = snapshot.measures["expression"].to_numpy()[cohort.rows]
    assert auc(cohort.labels[is_sampled], level[is_sampled]) == pytest.approx(0.5, abs=0.01)


def test_labels_follow_the_entropies(analysis):
    atlas = analysis.snapshot().atlas_table
    levels = atlas.values.set_axis(atlas.keys[0])
    entropy = pd.Series(stats.entropy(levels, base=2, axis=1), levels.index)
    expressed = levels["blood"] >= 1
    q = (entropy - np.log2(levels["blood"][expressed] / levels.sum(axis=1)))[expressed]
    labels = analysis.predictions.groupby("label")["gene"].agg(set)
    assert labels["specific"] == set(q.nsmallest(250).index)
    assert labels["housekeeping"] == set(entropy[expressed].nlargest(400).index)
    analysis.update(max_q=1.5, housekeeping_genes=[f"sim-{n}" for n in range(1, 200)] + ["nobody"])
    assert (analysis.snapshot().labelled.label == 1).sum() == (
        q[q.index >= "SIM00200"] <= 1.5
    ).sum()
    assert any("Not matched: 1 (nobody)" in notice for notice in analysis.notices)


@pytest.mark.parametrize("strand", "+-")
def test_features_lie_where_the_paper_puts_them(saved, strand):
    def span(start, end):
        return (
            (100_000 + start, 100_000 + end) if strand == "+" else (100_001 - end, 100_001 - start)
        )

    signal = [(*span(-45, 135), 2), (*span(2960, 3110), 5), (*span(-50_370, -50_195), 7)]
    track = saved("".join(f"chr1\t{s}\t{e}\t{v}\n" for s, e, v in signal), "m.bedGraph")
    sizes, starts = ("135,1000", "0,3000") if strand == "+" else ("1000,135", "0,3865")
    start, end = span(0, 4000)
    genes = saved(
        f"chr1\t{start}\t{end}\tg\t0\t{strand}\t{start}\t{end}\t0\t2\t{sizes}\t{starts}\n", "g.bed"
    )
    island = saved("chr1\t{}\t{}\n".format(*span(499, 600)), "i.bed")
    analysis = TissueSpecificity(tracks=[track.path], genes=genes.path, cpg_islands=island.path)

    def found(kind):
        own = analysis.snapshot().features_of(kind)
        return {p: v * 0.09 for p, v in zip(own.positions, own.values[0], strict=True) if v}

    assert found("promoter") == pytest.approx({"+1": 2, "+20": 5})
    assert found("control") == pytest.approx({"-2": 7})
    body = found("body")
    assert [
        body[name] for name in ("first exon mean", "first intron sum", "gene sum")
    ] == pytest.approx([2, 0.2, 1.02])
    assert body["20 nucleosomes after the first exon"] == pytest.approx(0.75)
    assert analysis.snapshot().study.classes == ["cpg"]
    analysis.cpg_islands = saved("chr1\t{}\t{}\n".format(*span(500, 600)), "j.bed").path
    assert analysis.snapshot().study.classes == ["non_cpg"]


def test_the_planted_marks_rank_first_and_the_control_knows_nothing(analysis):
    scores = analysis.performance.groupby("features")["auc"].mean()
    assert scores["promoter"] > 0.8
    assert scores["control"] == pytest.approx(0.5, abs=0.07)
    gains = (
        analysis.importance.query("features == 'promoter'").groupby("mark")[["n_top", "gain"]].sum()
    )
    assert gains["n_top"].idxmax() == "H3K79me2"
    assert set(gains["gain"].nlargest(2).index) == {"H3K79me2", "H3K27ac"}
    ablation = analysis.ablation.query("promoter_class == 'cpg'").set_index("dropped")["auc"]
    assert (
        ablation["H3K9me3"]
        > ablation[""] - 0.02
        > ablation["H3K79me2"]
        > ablation["H3K79me2,H3K27ac"]
    )
    contrast = (
        analysis.body_contrast.query("part == 'introns' and length == 'all'")
        .groupby("track")["q_value"]
        .min()
    )
    assert contrast["H3K79me2"] < 1e-10 < 0.01 < contrast["H3K9me3"]
    assert analysis.mark_sets.set_index("mark")["set"].value_counts().to_dict() == {"I": 4, "II": 1}


def test_shuffled_labels_give_an_auc_near_a_half(analysis):
    random, areas = np.random.default_rng(0), []
    for _ in range(6):
        genes = random.permutation(analysis.snapshot().study.table["gene"]).tolist()
        analysis.update(
            specific_genes=genes[:300], housekeeping_genes=genes[300:600], features="promoter"
        )
        areas += analysis.performance.query("features == 'promoter'")["auc"].tolist()
    assert np.mean(areas) == pytest.approx(0.5, abs=0.03)


def test_transfer_works_across_depths_and_a_saved_model_scores_the_same(analysis, saved):
    scores = analysis.transfer_performance.set_index("features")
    assert scores.index.tolist() == ["promoter", "body", "control"] * 2
    assert (scores.loc["promoter", ["auc", "f_score"]] > 0.7).all(axis=None)
    assert scores.loc["control", "auc"].tolist() == pytest.approx([0.5, 0.5], abs=0.1)
    snapshot = analysis.snapshot()
    model = saved(snapshot.model_text(), "models.json").path
    inputs = {name: analysis.inputs[name] for name in ("tracks", "genes", "cpg_islands")}
    again = TissueSpecificity(model=model, **inputs)
    np.testing.assert_array_equal(again.snapshot().scores, snapshot.scores)
    assert result_files(again)["predictions.tsv"].count("\n") == 2001
    total = snapshot.explain(7)["log_odds"].sum()
    assert 1 / (1 + np.exp(-total)) == pytest.approx(snapshot.scores[7])


def test_a_ready_feature_table():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(200, 3)), columns=["a:1", "a:2", "b"]).rename(
        index="g{}".format
    )
    ranked = table["a:2"].sort_values().index.tolist()
    analysis = TissueSpecificity(
        feature_table=table,
        specific_genes=ranked[:60],
        housekeeping_genes=ranked[90:],
        replicates=2,
    )
    assert analysis.performance[["promoter_class", "features"]].to_numpy().tolist() == [
        ["all", "table"]
    ]
    assert analysis.importance.iloc[0][["mark", "position", "n_top"]].tolist() == ["a", "2", 10]
    assert len(result_files(analysis)) == 11


def test_replicates_stream_in_and_end_on_the_same_result(analysis):
    analysis.update(seed=991, replicates=20, features="promoter")
    snapshot = analysis.snapshot()
    trials, wave = snapshot.trials_so_far()
    assert (len(trials[0].runs.scores), wave) == (1, range(1, 17))
    np.testing.assert_array_equal(snapshot.trials[0].runs.scores[:1], trials[0].runs.scores)
    assert snapshot.trials_so_far()[1] is None


def test_an_unknown_tissue_suggests_the_nearest(analysis):
    analysis.tissue = "Blod"
    with pytest.raises(InputError, match="Did you mean 'blood'"):
        analysis.check()


def test_a_class_too_small_is_named_and_skipped(analysis):
    analysis.n_housekeeping = 25
    assert set(analysis.performance["promoter_class"]) == {"cpg"}
    assert any("No model is trained for non-CpG" in notice for notice in analysis.notices)
    analysis.n_housekeeping = 5
    assert result_files(analysis)["performance.tsv"].count("\n") == 1
    assert "Raise n_specific or n_housekeeping" in analysis.advice


def test_transfer_within_the_same_tracks_does_not_score_the_training_genes(analysis):
    analysis.update(transfer_tracks=None, transfer_genes=analysis.genes, transfer_tissue="blood")
    assert analysis.transfer["in_training"].sum() == 650
    assert analysis.transfer_performance.empty
