import weakref
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pybigtools
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.sparse.csgraph import csgraph_from_dense, floyd_warshall

from regulens import Biclusters, InputError
from regulens.analyses.biclusters import coherence, pairs
from regulens.analyses.biclusters.merging import merge
from regulens.analyses.biclusters.search import Blocks
from regulens.analyses.core.memory import MEMORY
from regulens.analyses.core.work import child_generator
from regulens.analyses.numerics.bitsets import pack, unpack
from regulens.analyses.project.writing import result_files


def similarity(x, y):
    if min(np.count_nonzero(x), np.count_nonzero(y)) <= 5 or np.ptp(x) * np.ptp(y) == 0:
        return 0
    x, y = x - x.mean(), y - y.mean()
    return max(np.correlate(x, y, "full").max() / np.linalg.norm(x) / np.linalg.norm(y), 0)


def peaks(seed, loci, marks, bins=12):
    random = np.random.default_rng(seed)
    centre, width = (
        random.uniform(3, bins - 3, (loci, 1, 1)),
        random.uniform(2, 12, (loci, marks, 1)),
    )
    height = np.where(random.random((loci, marks, 1)) < 0.75, 7, 0)
    return (
        random.poisson(0.6 + height * np.exp(-((np.arange(bins) - centre) ** 2) / width))
        + np.where(height > 0, random.random((loci, marks, bins)), 0) / 9
    )


def plain(signal, **settings):
    return Biclusters(
        signal=signal, **{"normalise": "none", "merge_overlap": 1, "permutations": 0} | settings
    )


def found(analysis):
    loci = analysis.members.groupby("bicluster")["locus"].agg(
        lambda names: frozenset(map(int, names))
    )
    return {tuple(map(int, name.split("+"))): own for name, own in loci.items()}


@settings(max_examples=25)
@given(
    st.integers(0, 999),
    st.sampled_from([30, 70]),
    st.sampled_from([0.6, 0.75, 0.8123]),
    st.sampled_from([any, all]),
)
def test_every_bicluster_is_coherent_and_maximal_and_none_is_missed(seed, n_loci, alpha, combine):
    signal = peaks(seed, n_loci, 3)
    result = found(plain(signal, alpha=alpha, beta=0.6, min_loci=3, coherence=combine.__name__))
    alike = np.array(
        [
            [[similarity(a, b) >= alpha for a in rows] for b in rows]
            for rows in signal.swapaxes(0, 1)
        ]
    )
    expected = {}
    for marks in ((0, 1), (0, 2), (1, 2), (0, 1, 2)):
        held = [
            i
            for i, own in enumerate(signal)
            if all(similarity(own[a], own[b]) > 0.6 for a, b in combinations(marks, 2))
        ]
        fails = ~getattr(np, combine.__name__)(alike[list(marks)], axis=0) & ~np.eye(
            n_loci, dtype=bool
        )
        kept, removed = held.copy(), []
        while kept and (failures := fails[np.ix_(kept, kept)].sum(axis=1)).any():
            removed.append(kept.pop(len(kept) - 1 - failures[::-1].argmax()))
        for locus in removed[::-1]:
            if not fails[locus, kept].any():
                kept.append(locus)
        expected |= {marks: frozenset(kept)} if len(kept) >= 3 else {}
        if own := list(result.get(marks, ())):
            assert set(own) <= set(held)
            assert not fails[np.ix_(own, own)].any()
            assert all(fails[locus, own].any() for locus in set(held) - set(own))
    whole = expected.get((0, 1, 2), frozenset())
    assert result == {
        marks: loci for marks, loci in expected.items() if len(marks) == 3 or not loci <= whole
    }


def test_the_prior_equals_scipys_shortest_paths_and_never_revives_a_silent_mark():
    signal = peaks(0, 20, 4)
    signal[0, 3] = 0
    prior = ["0 1"] * 2 + ["2 3", "1 2 x"] + ["x y"] * 4
    prior = [line.translate(str.maketrans("0123", "abcd")) for line in prior]
    analysis = plain(signal, marks=list("abcd"), prior=prior)
    weights = np.array([[0, 2, 0, 0], [2, 0, 1, 0], [0, 1, 0, 1], [0, 0, 1, 0]]) / 4
    np.testing.assert_array_equal(analysis.snapshot().study_prior.matrix, weights)
    for locus in np.flatnonzero((np.count_nonzero(signal, axis=2) > 5).all(axis=1)):
        distance = (1 - weights) * [
            [1 - similarity(a, b) for a in signal[locus]] for b in signal[locus]
        ]
        expected = 1 - floyd_warshall(csgraph_from_dense(distance.clip(0), null_value=np.inf))
        np.testing.assert_allclose(
            np.triu(analysis.snapshot().similar[:, :, locus], 1), np.triu(expected, 1), atol=1e-5
        )
    analysis.prior = pd.DataFrame(1.0, list("abcd"), list("abcd"))
    assert analysis.snapshot().similar[3, :3, 0].tolist() == [0, 0, 0]


def test_merging_is_by_complete_linkage_on_the_overlap_ratio():
    def sizes(overlap):
        loci = pack(
            np.array(
                [np.isin(np.arange(64), span) for span in (range(20), range(2, 21), range(5, 23))]
            )
        )
        return merge(Blocks(np.array([7, 7, 7], np.uint64), loci), overlap).blocks.sizes.tolist()

    assert [sizes(1), sizes(0.75), sizes(15 / 23)] == [[20, 19, 18], [21, 18], [23]]


def test_a_shuffle_is_the_search_on_shuffled_marks():
    signal, sizes = peaks(1, 150, 3), []
    analysis = plain(signal, alpha=0.7, beta=0.7, min_loci=12, permutations=4)
    for number in range(4):
        origin = analysis.snapshot().strata.draw(child_generator(0, "marks", number), 3)
        assert (np.sort(origin) == np.arange(150)).all()
        other = plain(signal[origin.T, np.arange(3)], alpha=0.7, beta=0.7, min_loci=2)
        snapshot = other.snapshot()
        sizes.append(pd.Series(snapshot.coherent.sizes, snapshot.coherent.marks))
    expected = pd.concat(sizes, axis=1).mean(axis=1)[analysis.snapshot().merged.blocks.marks]
    assert analysis.biclusters["expected_loci"].tolist() == expected.tolist() != []


def test_at_most_three_of_twenty_mark_shuffled_runs_have_a_significant_bicluster(demo):
    raw, random, tables = demo.biclusters.snapshot().tensor.raw, np.random.default_rng(0), []
    for _ in range(20):
        shuffled = np.stack([random.permutation(raw[:, mark]) for mark in range(5)], axis=1)
        tables.append(
            Biclusters(
                signal=shuffled, alpha=0.6, beta=0.65, min_loci=10, permutations=39
            ).biclusters
        )
    assert all(len(table) for table in tables)
    assert sum(table["significant"].any() for table in tables) <= 3


def test_the_planted_modules_are_found_and_the_prior_raises_enrichment(demo):
    analysis = demo.biclusters
    table = analysis.biclusters.set_index("marks")
    assert table.loc[
        ["H3K4me1,H3K27ac", "H3K4me2,H3K4me3,H3K9ac", "H3K4me1,H3K4me2"], "significant"
    ].all()
    with_prior = analysis.enrichment.set_index("bicluster")
    assert (with_prior["n_label"] >= 0.98 * with_prior["n_loci"]).all()
    analysis.use_prior = False
    without = analysis.enrichment.set_index("bicluster")["p_value"]
    assert (with_prior["p_value"][without.index] < without).all()
    assert with_prior["p_value"]["H3K4me1+H3K4me2"] < without.get("H3K4me1+H3K4me2", 1) * 1e-4
    row = analysis.snapshot().sweep.set_index(["alpha", "beta"]).loc[(0.6, 0.75)]
    assert (row["count"], row["enrichment"]) == pytest.approx(
        (len(without), -np.log2(without.mean()))
    )


def test_values_are_tested_against_the_other_loci(demo):
    analysis = demo.biclusters
    snapshot = analysis.snapshot()
    values = snapshot.locus_values.table["DNA methylation"].set_axis(snapshot.tensor.loci["locus"])
    own = analysis.members.query("bicluster == 'H3K4me2+H3K4me3+H3K9ac'")["locus"]
    tests = analysis.value_tests.set_index(["variable", "group"]).sort_index()
    row = tests.loc[("DNA methylation", "H3K4me2+H3K4me3+H3K9ac")]
    p = stats.ks_2samp(values[own], values.drop(own)).pvalue * len(tests.loc["DNA methylation"])
    assert (row["median"], np.log(row["p_corrected"])) == pytest.approx(
        (values[own].median(), np.log(p))
    )
    assert (
        tests.loc[("expression of the nearest gene (z)", "H3K4me1+H3K27ac"), "p_corrected"] < 1e-6
    )


def test_the_bed_has_each_biclusters_loci_under_its_name(demo):
    names = [
        line.split("\t")[3] for line in result_files(demo.biclusters)["members.bed"].splitlines()
    ]
    table = demo.biclusters.biclusters
    assert pd.Series(names).value_counts().to_dict() == dict(
        zip(table["bicluster"], table["n_loci"], strict=True)
    )


def test_the_sigmoid_takes_its_scale_from_the_whole_track(demo, demo_file):
    with pybigtools.open(str(demo_file.parent / "tracks/enhancers_H3K4me1.bw")) as track:
        bins = np.array([value for chrom in track.chroms() for *_, value in track.records(chrom)])
    snapshot = demo.biclusters.snapshot()
    expected = 1 / (1 + np.exp(-(snapshot.tensor.raw[:, 0] - np.median(bins)) / bins.std()))
    np.testing.assert_allclose(snapshot.normalised[:, 0], expected, atol=1e-5)


def test_promoters_need_no_file_of_loci(demo):
    analysis = demo.biclusters
    analysis.update(
        loci=None, labels=None, values=None, anchor="tss", upstream=4500, downstream=500
    )
    snapshot = analysis.snapshot()
    assert (snapshot.tensor.loci["distance"] == 0).all()
    profile = np.nanmean(snapshot.tensor.raw[:, snapshot.tensor.marks.index("H3K9ac")], axis=0)
    assert snapshot.tensor.positions[profile.argmax()] == pytest.approx(-3000, abs=200)


def test_loci_without_signal_are_left_out_and_counted():
    signal = peaks(0, 9, 2)
    signal[4] = 0
    assert plain(signal).notices == ["Left out 1 locus without signal."]


def test_settings_that_would_explode_end_with_advice():
    with pytest.raises(InputError, match="Raise beta or min_loci"):
        _ = plain(np.tile(peaks(0, 50, 1), (1, 40, 1))).biclusters


@pytest.mark.parametrize(
    ("name", "value"), [("alpha", 1), ("beta", 1), ("min_loci", 500), ("min_marks", 5)]
)
def test_an_empty_result_names_its_cause(demo, name, value):
    setattr(demo.biclusters, name, value)
    assert result_files(demo.biclusters)["biclusters.tsv"].count("\n") == 1
    assert name in demo.biclusters.advice or "beta" in demo.biclusters.advice
    assert "too few" not in demo.biclusters.advice


def test_an_empty_result_among_few_loci_says_that_they_are_few(demo, tmp_path):
    lines = demo.biclusters.inputs["loci"].path.read_text().splitlines(keepends=True)
    few = tmp_path / "few.bed"
    few.write_text("".join(lines[:60]))
    demo.biclusters.update(loci=few, labels=None, values=None, beta=1)
    assert demo.biclusters.advice.endswith(
        "only 60 loci, which may be too few to show a signature."
    )


@pytest.mark.parametrize("combine", [any, all])
def test_a_search_among_many_shuffled_loci_equals_the_definition(combine):
    """The loci span several of the blocks that are transposed together."""
    random, n_loci = np.random.default_rng(0), 1300
    snapshot = plain(peaks(0, n_loci, 2), alpha=0.8).snapshot()
    rows, columns = np.tril_indices(n_loci, -1)
    alike = np.zeros((2, n_loci, n_loci), bool)
    for own, (kept,) in zip(alike, snapshot.between_loci.levels, strict=True):
        is_alike = kept.levels[snapshot.between_loci.first[rows] + columns] >= 160
        own[rows, columns] = own[columns, rows] = is_alike
    origin = np.array([random.permutation(n_loci) for _ in alike])
    is_held = random.random(n_loci) < 0.6
    moved = [own[np.ix_(loci, loci)] for own, loci in zip(alike, origin[:, is_held], strict=True)]
    fails = ~getattr(np, combine.__name__)(moved, axis=0) & ~np.eye(is_held.sum(), dtype=bool)
    kept, removed = np.ones(len(fails), bool), []
    while (failures := np.where(kept, fails[:, kept].sum(axis=1), 0)).any():
        removed.append(np.flatnonzero(failures == failures.max())[-1])
        kept[removed[-1]] = False
    for locus in removed[::-1]:
        kept[locus] = not fails[locus, kept].any()
    expected = np.isin(np.arange(n_loci), np.flatnonzero(is_held)[kept])
    both_marks, held = np.array([3], np.uint64), pack(is_held[None])
    loci = coherence.coherent_loci(both_marks, held, snapshot.pairs, combine.__name__, origin)
    assert 5 < kept.sum() < len(kept) - 20
    np.testing.assert_array_equal(loci, pack(expected[None]))


@pytest.mark.parametrize(("alpha", "room"), [(0.75, 0), (0.8123, 0), (0.75, 400_000)])
def test_results_are_the_same_when_the_similarities_are_too_many_to_keep(monkeypatch, alpha, room):
    signal = peaks(2, 600, 3)
    kept = plain(signal, alpha=alpha, permutations=3)
    expected = result_files(kept), kept.snapshot().sweep
    MEMORY.clear()
    monkeypatch.setattr(pairs, "MAX_KEPT_BYTES", room)
    monkeypatch.setattr(pairs, "_PAIRS_PER_JOB", 50_000)
    analysis = plain(signal, alpha=alpha, permutations=3)
    assert (analysis.snapshot().between_loci.levels is None) == (room == 0)
    assert len(analysis.biclusters)
    assert result_files(analysis) == expected[0]
    pd.testing.assert_frame_equal(analysis.snapshot().sweep, expected[1])
    MEMORY.clear()


@pytest.mark.parametrize("bins", [7, 25, 120])
def test_integers_lose_no_pair_of_loci_and_add_none(bins):
    signal = np.vstack([peaks(0, 300, 2, bins)] * 2)  # a locus and its copy reach an alpha of 1
    kept = plain(signal).snapshot().between_loci
    rows, columns = np.tril_indices(len(signal), -1)
    for alpha in (0, 0.3, 0.55, 0.75, 1):
        words = pairs.coherent_pairs(replace(kept, levels=None), alpha).words
        places = kept.first[rows] + columns
        expected = np.array([run.levels[places] for (run,) in kept.levels]) >= round(
            alpha * pairs.LEVELS
        )
        assert (unpack(words, kept.first[-1])[:, places] == expected).all()


def test_the_highest_similarities_are_kept_and_serve_any_alpha_above_them(monkeypatch):
    whole = plain(peaks(0, 500, 2)).snapshot().between_loci
    rows, columns = np.tril_indices(500, -1)
    places, n_pairs = whole.first[rows] + columns, whole.first[-1]
    monkeypatch.setattr(pairs, "MAX_KEPT_BYTES", n_pairs)  # half a byte for each pair and mark
    highest = pairs.between_loci(whole.signals)
    runs = [run for (run,) in highest.levels]
    assert 0.8 < sum(run.levels.nbytes + run.is_kept.nbytes for run in runs) / n_pairs < 1.03
    monkeypatch.setattr(pairs, "_screened", None)  # no run of loci may be compared again
    lowest = max(run.lowest for run in runs) / pairs.LEVELS
    for alpha in (lowest, lowest + 0.0012, lowest + 0.05, 1):
        found, expected = (pairs.coherent_pairs(each, alpha).words for each in (highest, whole))
        assert (unpack(found, n_pairs)[:, places] == unpack(expected, n_pairs)[:, places]).all()


def test_the_pairs_of_the_last_alpha_are_freed_before_the_next_are_found(monkeypatch):
    analysis = plain(peaks(0, 100, 3), permutations=2)
    assert analysis.snapshot().chance
    last = weakref.ref(analysis.snapshot().pairs.words)
    MEMORY.clear()  # large pairs do not fit in it
    is_held = []
    monkeypatch.setattr(pairs, "reserve_memory", lambda _: is_held.append(last() is not None))
    analysis.alpha += 0.01
    _ = analysis.members
    assert is_held == [False]


def test_too_many_loci_are_refused_before_any_is_compared():
    with pytest.raises(InputError, match="too many for 10 marks; the limit is 63,181"):
        pairs.between_loci(np.zeros((10, 6, 64_000), np.float32))
    held = pack(np.ones((1, 70_000), bool))
    with pytest.raises(InputError, match="holds at 70,000 loci; the limit is 65,536"):
        coherence.coherent_loci(np.array([3], np.uint64), held, None, "any", None)
