"""Simulated loci that have a confounder of real data, with and without a planted pattern."""

import numpy as np
import pandas as pd
import pytest

from regulens import Biclusters
from regulens.analyses.project.writing import result_files

BINS = np.arange(20)
MARKS = list("abcde")


def bump(centre, width=2.0):
    return np.exp(-(((BINS - centre) / width) ** 2) / 2)


def rough_profiles(random, *shape):
    """Each profile has two peaks, at places of its own."""
    return 0.3 + bump(random.uniform(3, 17, (*shape, 2, 1))).sum(axis=-2)


def biclusters_of(signal, **settings):
    return Biclusters(signal=signal, permutations=19, **settings).biclusters


def as_table(signal, loci, marks):
    index = pd.MultiIndex.from_product([loci, marks], names=["locus", "mark"])
    columns = [str(200 * position) for position in BINS]
    return pd.DataFrame(signal.reshape(len(index), -1), index, columns).reset_index()


def one_shape(random, depth):
    if depth == "of the peak alone":
        return 1 + 4 * random.lognormal(0, 1, (300, 1, 1)) * bump(10) * np.ones((5, 1))
    own = random.lognormal(0, 0.5 if depth == "and of each mark" else 0, (300, 5, 1))
    return random.lognormal(0, 1, (300, 1, 1)) * own * (1 + 4 * bump(10))


@pytest.mark.parametrize("depth", ["of the locus", "of the peak alone", "and of each mark"])
def test_depth_is_no_pattern(depth):
    random = np.random.default_rng(0)
    tables = [biclusters_of(random.poisson(one_shape(random, depth))) for _ in range(20)]
    assert min(map(len, tables)) >= 10
    assert sum(table["significant"].any() for table in tables) <= 3


def test_a_pattern_is_found_among_loci_of_any_depth():
    random = np.random.default_rng(0)
    shapes = np.full((300, 5, len(BINS)), 3.0)
    shapes[:90, :2] += 12 * bump(10)
    table = biclusters_of(random.poisson(random.lognormal(0, 1, (300, 1, 1)) * shapes), marks=MARKS)
    assert table.query("significant")["bicluster"].tolist() == ["a+b"]


def like_inputs(random, control_depth):
    """Five marks and a control that share each locus's profile and nothing else."""
    depths = np.array([8, 8, 8, 8, 8, control_depth])[:, None]
    return rough_profiles(random, 300, 1) * depths


@pytest.mark.parametrize("control_depth", [1, 8, 40])
def test_a_profile_that_the_control_has_too_is_no_pattern(control_depth):
    random = np.random.default_rng(0)
    signals = [random.poisson(like_inputs(random, control_depth)) for _ in range(10)]
    tables = [biclusters_of(signal, marks=[*MARKS, "Input"]) for signal in signals]
    assert sum(table["significant"].any() for table in tables) <= 1
    assert all(table["p_corrected"].min() == 0.05 for table in tables)
    assert pd.concat(tables)["control_share"].median() == pytest.approx(1, abs=0.1)


def test_a_peak_that_the_control_lacks_does_not_vouch_for_its_profile():
    random = np.random.default_rng(0)
    shapes = np.array([4 + 24 * bump(10)] * 2 + [np.full(len(BINS), 40)])
    for _ in range(3):
        signal = random.poisson(random.lognormal(0, 0.7, (5000, 1, len(BINS))) * shapes)
        assert Biclusters(signal=signal, marks=["a", "b", "IgG"]).snapshot().control.p[0, 1] > 0.05


@pytest.mark.parametrize("shift", [0, 4])
def test_a_pattern_is_found_on_top_of_the_controls_profile(shift):
    random = np.random.default_rng(0)
    means = random.lognormal(2, 0.6, (300, 1, len(BINS))).repeat(6, axis=1)
    means[:90, 0] *= 1 + 8 * bump(8, 1.5)
    means[:90, 1] *= 1 + 8 * bump(8 + shift, 1.5)
    table = biclusters_of(random.poisson(means), marks=[*MARKS, "Input"], alpha=0.6, min_loci=10)
    assert (table["p_corrected"] <= 0.05).sum() >= 5
    assert table.query("significant")["bicluster"].tolist() == ["a+b"]
    assert table.query("significant")["control_share"].item() < 0.8


def test_the_control_of_a_sheet_is_that_of_a_table(saved):
    random = np.random.default_rng(0)
    signal = random.poisson(like_inputs(random, 8))[:100] + 1
    starts = 200 * np.arange(100 * len(BINS))
    names = ["H3K4me1", "H3K4me2", "H3K4me3", "H3K9ac", "H3K27ac", "Input"]
    tracks = []
    for name, values in zip(names, signal.swapaxes(0, 1), strict=True):
        rows = zip(starts, values.ravel(), strict=True)
        text = "".join(f"chr1\t{start}\t{start + 200}\t{value}\n" for start, value in rows)
        tracks.append(saved(text, f"{name}.bedGraph").path)
    loci = pd.DataFrame({"chrom": "chr1", "start": starts[::20], "end": starts[::20] + 4000})
    from_tracks = Biclusters(
        loci=loci, tracks=tracks, upstream=2000, downstream=2000, min_loci=5, permutations=19
    )
    from_table = biclusters_of(as_table(signal, range(100), names), min_loci=5)
    assert from_tracks.biclusters["control_share"].notna().any()
    pd.testing.assert_frame_equal(from_tracks.biclusters, from_table)
    assert not any("Left out" in notice for notice in from_tracks.notices)


@pytest.mark.parametrize("repeats", ["overlap", "are the same"])
def test_loci_that_repeat_each_other_are_no_pattern(repeats):
    """Marks are independent, and each place is listed one to five times, as summits are."""
    random, tables = np.random.default_rng(0), []
    for _ in range(20):
        places = random.poisson(6 * rough_profiles(random, 120, 3))
        place = np.repeat(np.arange(120), random.integers(1, 6, 120))
        signal = places[place]
        if repeats == "overlap":
            step = np.arange(len(place)) - place.searchsorted(place)
            rolled = [np.roll(own, -by, axis=1) for own, by in zip(signal, step, strict=True)]
            loci = [f"chr1:{at}-{at + 500}" for at in 50_000 * place + 200 * step]
            signal = as_table(np.array(rolled), loci, MARKS[:3])
        tables.append(biclusters_of(signal, min_loci=5))
    assert min(map(len, tables)) >= 2
    assert sum(table["significant"].any() for table in tables) <= 3


def test_decoys_change_no_real_result(demo):
    analysis = demo.biclusters
    analysis.update(permutations=19, alpha=0.5, beta=0.5)
    before, grid = result_files(analysis), analysis.snapshot().sweep
    analysis.decoys = 300
    after = result_files(analysis)
    assert after.pop("enrichment.tsv").startswith(before.pop("enrichment.tsv"))
    assert after == before
    pd.testing.assert_frame_equal(analysis.snapshot().sweep, grid)
    analysis.labels = None
    real = ["alpha", "beta", "count", "coverage"]
    pd.testing.assert_frame_equal(analysis.snapshot().sweep[real], grid[real])
    assert analysis.snapshot().sweep["enrichment"].max() > 50


def test_noise_takes_in_its_share_of_decoys():
    noise = np.random.default_rng(0).random((300, 4, 12))
    analysis = Biclusters(signal=noise, alpha=0.4, beta=0.4, decoys=300, permutations=0)
    table = analysis.enrichment
    assert table["n_label"].sum() / table["n_loci"].sum() == pytest.approx(0.5, abs=0.07)
    assert table["q_value"].min() > 0.05


def test_untested_biclusters_are_blank(demo):
    analysis = demo.biclusters
    analysis.seed = 4242
    assert analysis.snapshot().biclusters_so_far()["significant"].isna().all()
    assert analysis.snapshot().funnel(wait=False).endswith("not tested yet")
    analysis.permutations = 0
    assert analysis.biclusters["significant"].isna().all()
    assert analysis.funnel.endswith("→ not tested")
    assert result_files(analysis)["biclusters.tsv"].splitlines()[1].endswith("\t")
