"""Simulated studies in which the marks tell nothing, but a confounder of real data is kept."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from regulens import TissueSpecificity
from regulens.analyses.tissue_specificity.paired import paired_p
from regulens.analyses.tissue_specificity.scoring import Trial
from regulens.analyses.tissue_specificity.validation import Cohort, Runs, draw_split


def from_table(values, is_specific, **settings):
    table = pd.DataFrame(values).rename(index="g{}".format, columns="m{}".format)
    return TissueSpecificity(
        feature_table=table,
        specific_genes=table.index[is_specific].tolist(),
        housekeeping_genes=table.index[~is_specific].tolist(),
        **{"replicates": 3, "rounds": 30, "shrinkage": 0.3} | settings,
    )


@pytest.fixture
def from_tracks(saved):
    """A study of genes on chr1, given as start, end and strand, with marks in 1 kb bins."""

    def build(genes, marks, **settings):
        lines = [f"chr1\t{s}\t{e}\tg{n}\t0\t{way}\n" for n, (s, e, way) in enumerate(genes)]
        tracks = []
        for mark, values in marks.items():
            rows = (f"chr1\t{n}000\t{n + 1}000\t{value:.3f}\n" for n, value in enumerate(values))
            tracks.append(saved("".join(rows), f"{mark}.bedGraph").path)
        genes = saved("".join(lines), "genes.bed").path
        return TissueSpecificity(tracks=tracks, genes=genes, **{"rounds": 30} | settings)

    return build


def lists(is_specific):
    names = np.array([f"g{number}" for number in range(len(is_specific))])
    return {
        "specific_genes": names[is_specific].tolist(),
        "housekeeping_genes": names[~is_specific].tolist(),
    }


def test_duplicate_rows_of_noise_tell_nothing():
    values = np.repeat(np.random.default_rng(0).normal(size=(100, 100)), 3, axis=0)
    analysis = from_table(values, np.repeat(np.arange(100) % 2 == 0, 3))
    assert analysis.performance["auc"].item() < 0.62


def test_rows_that_are_equal_because_features_have_few_values_are_still_learned():
    values = np.random.default_rng(0).integers(1, 3, size=(200, 2))
    assert from_table(values, values[:, 0] == 2).performance["auc"].item() == 1


@pytest.mark.parametrize(
    ("first", "second", "are_together"),
    [
        ((0, 500, "+"), (4000, 4500, "+"), True),
        ((0, 500, "+"), (4600, 5100, "+"), False),
        ((0, 500, "+"), (5500, 6000, "-"), True),  # each promoter's window reaches 3 kb onwards
        ((0, 30_000, "+"), (20_000, 21_000, "+"), True),  # one lies in the other's body
        ((100_000, 100_500, "+"), (-500, 0, "-"), True),  # their control windows meet
    ],
)
def test_genes_whose_windows_overlap_share_a_fold(from_tracks, first, second, are_together):
    genes = [
        (origin + start, origin + end, strand)
        for origin in range(100_000, 3_100_000, 300_000)
        for start, end, strand in (first, second)
    ]
    analysis = from_tracks(genes, {"H3K4me3": np.ones(3200)}, **lists(np.arange(20) % 4 < 2))
    (cohort,) = analysis.snapshot().cohorts.usable
    _, fold = draw_split(cohort, 5, np.random.default_rng(0))
    assert (fold[::2] == fold[1::2]).all() == are_together


def test_genes_that_all_overlap_are_not_cross_validated(from_tracks):
    genes = [(start, start + 500, "+") for start in range(60_000, 180_000, 3000)]
    analysis = from_tracks(genes, {"H3K4me3": np.ones(200)}, **lists(np.arange(40) % 2 == 0))
    assert analysis.performance.empty
    assert "overlap or are identical" in analysis.advice


def test_gene_length_does_not_pass_for_the_marks_of_the_body(from_tracks):
    random = np.random.default_rng(0)
    is_specific = np.arange(200) % 2 == 0
    starts = 60_000 + 40_000 * np.arange(200)
    lengths = random.integers(1000, 15_000, 200) + 10_000 * is_specific
    genes = [(start, start + length, "+") for start, length in zip(starts, lengths, strict=True)]
    marks = {"H3K36me3": random.gamma(9, size=8100)}
    analysis = from_tracks(genes, marks, replicates=4, **lists(is_specific))
    found = analysis.performance.set_index("features")
    assert found.loc["body", "auc"] > found.loc["control", "auc"] + 0.25
    assert (found.loc[["promoter", "body"], "p_baseline"] > 0.05).all()
    assert found.loc["length", "auc"] > 0.85


def test_the_paired_test_is_delongs_with_twice_the_variance():
    random = np.random.default_rng(0)
    labels = np.arange(400) % 2
    scores = (random.normal(size=(2, 400)) + [[0.8], [0.4]] * labels).round(1)
    cohort = Cohort("all", np.arange(400), labels, np.arange(400), np.zeros(400, int))
    runs = [Runs(np.ones((1, 400), bool), own[None], None, None) for own in scores]
    one, other = (Trial(cohort, "", None, None, own) for own in runs)
    wins = np.sign(scores[:, labels == 1, None] - scores[:, None, labels == 0]) / 2
    gain = wins[0] - wins[1]
    variance = gain.mean(axis=0).var() / 200 + gain.mean(axis=1).var() / 200
    expected = stats.t.sf(gain.mean() / np.sqrt(2 * variance), 199)
    assert paired_p(one, other) == pytest.approx(expected)


def test_the_promoter_beats_the_control_but_not_after_a_shuffle(demo):
    analysis = demo.tissue_specificity
    analysis.update(features=["promoter", "control"], replicates=3, rounds=30)

    def p_values(**settings):
        analysis.update(**settings)
        return analysis.performance.query("features == 'promoter'")["p_baseline"].tolist()

    assert max(p_values()) < 1e-4
    shuffled = np.array([p_values(shuffle=True, seed=seed) for seed in range(10)])
    assert (shuffled <= 0.05).sum() <= 3


def test_the_entropy_contrast_is_significant_but_not_after_a_shuffle():
    """A mark follows the entropy, and so does the level, whatever the labels are."""
    random = np.random.default_rng(0)
    focus = random.gamma(1, size=800)
    levels = random.lognormal(3, 0.5, (800, 1)) * random.lognormal(0, 0.1, (800, 5))
    levels[:, 1:] *= np.exp(-focus)[:, None]
    levels *= np.exp(0.2 * focus)[:, None]
    values = random.normal(5, 1, (800, 12))
    values[:, :3] += focus[:, None]
    analysis = TissueSpecificity(
        feature_table=pd.DataFrame(values).rename(index="g{}".format, columns="m{}".format),
        atlas=pd.DataFrame(levels, columns=list("abcde")).rename(index="g{}".format),
        tissue="a",
        n_specific=80,
        n_housekeeping=80,
        rounds=30,
    )
    assert analysis.entropy_contrast["p_value"][0] <= 0.05
    shuffled = []
    for seed in range(20):
        analysis.update(shuffle=True, seed=seed)
        shuffled.append(analysis.entropy_contrast["p_value"][0])
    assert (np.array(shuffled) <= 0.05).sum() <= 3


def test_a_mark_that_follows_the_level_does_not_differ_along_the_genes(from_tracks):
    random = np.random.default_rng(0)
    is_specific = np.arange(400) % 2 == 0
    level = random.lognormal(2 + is_specific, 0.8)
    noise = random.lognormal(0, 0.2, (2, 400))
    marks = {"H3K36me3": level * noise[0], "H3K79me2": level * noise[1] * (1 + 2 * is_specific)}
    analysis = from_tracks(
        [(start + 2000, start + 5000, "+") for start in range(0, 4_000_000, 10_000)],
        {mark: np.repeat(values, 10) for mark, values in marks.items()},
        atlas=pd.DataFrame({"a": level, "b": 1.5, "c": 2.5}).rename(index="g{}".format),
        tissue="a",
        **lists(is_specific),
    )
    q_values = analysis.body_contrast.groupby("track")["q_value"].min()
    assert q_values["H3K79me2"] < 1e-6 < 0.05 < q_values["H3K36me3"]
    assert analysis.body_contrast["matched"].all()
    analysis.update(atlas=None, tissue=None)
    assert not analysis.body_contrast["matched"].any()


def test_genes_unlike_the_training_genes_are_not_called_and_the_table_says_why():
    """Specific genes have less of the first feature, and silent ones have less still."""
    random = np.random.default_rng(0)
    kinds = ["specific", "housekeeping", "new", "silent", "silent, unknown", "empty", "artefact"]
    kind = pd.Series(np.repeat(kinds, 60)).rename(index="g{}".format)
    means = np.repeat([[4, 6], [9, 6], [4, 6], [2, 5], [2, 5], [0, 0], [2, 500]], 60, axis=0)
    table = pd.DataFrame(means * random.lognormal(0, 0.15, means.shape), kind.index, ["a:1", "a:2"])
    level = kind.map({"specific": 9.5, "housekeeping": 9.5, "silent": 0.1}).dropna()
    analysis = TissueSpecificity(
        feature_table=table,
        atlas=pd.DataFrame({"here": level, "there": 5.5, "beyond": 2.5}),
        tissue="here",
        specific_genes=kind.index[kind == "specific"].tolist(),
        housekeeping_genes=kind.index[kind == "housekeeping"].tolist(),
        replicates=1,
    )
    genes = analysis.predictions.set_index("gene")
    called = genes["predicted"].groupby(kind).mean()
    assert called["new"] > 0.9 > 0.05 > called[kinds[3:]].max()
    assert ((genes["withheld"] != "") == ((genes["score"] >= 0.5) & ~genes["predicted"])).all()
    assert genes["withheld"].groupby(kind).max()[kinds[3:]].tolist() == [
        "not expressed",
        "looks silent",
        "no signal",
        "out of range",
    ]


@pytest.mark.parametrize("n_silent", [0, 100, 600])
def test_without_an_atlas_silent_genes_are_withheld_and_new_specific_ones_are_not(n_silent):
    random = np.random.default_rng(0)
    sizes = [100, 100, 150, n_silent]
    kind = pd.Series(np.repeat(["specific", "housekeeping", "new", "silent"], sizes))
    means = np.repeat([[4, 6], [9, 6], [4, 6], [2, 5]], sizes, axis=0)
    values = np.tile(means, 4) * random.lognormal(0, 0.2, (len(kind), 8))
    analysis = from_table(values, np.arange(len(kind)) < 100)
    analysis.housekeeping_genes = [f"g{number}" for number in range(100, 200)]
    called = analysis.snapshot().final_predictions["predicted"].groupby(kind).mean()
    assert called["new"] > 0.9
    assert called.get("silent", 0) < 0.05
