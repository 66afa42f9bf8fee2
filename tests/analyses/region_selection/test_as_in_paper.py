from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from tensorly.decomposition import tucker

from regulens import InputError, RegionSelection
from regulens.analyses.project.writing import result_files

as_in_paper = partial(RegionSelection, as_in_paper=True)


def tiled(values, names=None):
    start = np.arange(len(values)) * 1000
    places = pd.DataFrame({"chrom": "chr1", "start": start, "end": start + 1000})
    return places.join(pd.DataFrame(values, columns=names).add_prefix("" if names else "s"))


def planted(random, bins, share, shortest, longest):
    is_inside = np.zeros(bins, bool)
    while is_inside.mean() < share:
        is_inside[random.integers(bins) :][: random.integers(shortest, longest + 1)] = True
    return is_inside


def called(analysis, bins):
    is_called = np.zeros(bins, bool)
    for start, end in analysis.regions[["start", "end"]].to_numpy() // 1000:
        is_called[start:end] = True
    return is_called


@pytest.mark.parametrize("shape", [(5,), (4, 2), (3, 3)])
def test_the_decomposition_equals_tensorly_on_the_whole_tensor(shape):
    random = np.random.default_rng(0)
    size = int(np.prod(shape))
    signal = (random.normal(size=(400, size)) @ random.normal(size=(size, size)) + 1e4).reshape(
        400, *shape
    )
    analysis = as_in_paper(signal=signal)
    whole = stats.zscore(signal).reshape(400, shape[0], -1)
    core, factors = tucker(whole, rank=[size, *whole.shape[1:]], init="svd", n_iter_max=0)
    snapshot = analysis.snapshot()
    found = snapshot.decomposed
    regions = whole.reshape(400, -1) @ found.weights
    for own, theirs in zip((regions, found.samples, found.conditions), factors, strict=True):
        np.testing.assert_allclose(np.abs(own), np.abs(theirs), atol=1e-6)
    np.testing.assert_allclose(np.abs(found.core), np.abs(core), atol=1e-6)
    rebuilt = np.einsum("abc,ia,jb,kc->ijk", found.core, regions, found.samples, found.conditions)
    np.testing.assert_allclose(rebuilt, whole, atol=1e-6)
    chosen = regions[:, snapshot.component.region]
    np.testing.assert_allclose(np.abs(snapshot.scores), 20 * np.abs(chosen), atol=1e-6)


@pytest.mark.parametrize(("sigma", "fdr"), [(None, 0.01), (0.3, 0.2), (0.001, 0.01), (5, 0.01)])
def test_p_and_q_equal_scipys(sigma, fdr):
    random = np.random.default_rng(0)
    analysis = as_in_paper(
        signal=random.normal(size=(5000, 3)) + random.standard_t(3, (5000, 1)), sigma=sigma, fdr=fdr
    )
    snapshot = analysis.snapshot()
    p = stats.chi2.sf(((snapshot.scores - snapshot.null.centre) / snapshot.used_sigma) ** 2, 1)
    q, regions = stats.false_discovery_control(p), analysis.regions
    assert regions["start"].tolist() == np.flatnonzero(q <= fdr).tolist()
    np.testing.assert_allclose(
        regions[["p_value", "q_value"]].T, [p[q <= fdr], q[q <= fdr]], atol=1e-290, rtol=1e-6
    )


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_gaussian_noise_selects_nothing_at_any_scale(scale):
    for seed in range(4):
        analysis = as_in_paper(
            signal=tiled(np.random.default_rng(seed).normal(0, scale, (100_000, 4)))
        )
        assert analysis.regions.empty
        snapshot = analysis.snapshot()
        assert (snapshot.bins.size, snapshot.used_sigma) == pytest.approx((1000, 1), rel=0.02)
    assert "No bin stands out" in analysis.advice


@pytest.mark.parametrize("share", [0.02, 0.1, 0.3])
@pytest.mark.parametrize(("fold", "shortest", "longest"), [(2.5, 1, 8), (1.3, 20, 200)])
def test_planted_domains_are_found_by_default(share, fold, shortest, longest):
    random = np.random.default_rng(1)
    truth = planted(random, 100_000, share, shortest, longest)
    analysis = as_in_paper(
        signal=tiled(random.poisson(np.where(truth, 15 * fold, 15)[:, None], (100_000, 3)))
    )
    is_called = called(analysis, 100_000)
    assert is_called[truth].mean() > 0.85
    assert (analysis.snapshot().bins.size > 2000) == (fold < 2)
    is_false = [
        not truth[start:end].any()
        for start, end in analysis.regions[["start", "end"]].to_numpy() // 1000
    ]
    assert np.mean(is_false) < 0.025


def test_sparse_counts_widen_the_bins_or_are_refused_with_a_size_that_works():
    analysis = as_in_paper(signal=tiled(np.random.default_rng(0).poisson(0.2, (200_000, 3))))
    assert len(analysis.regions) <= 1
    assert "too few reads" in analysis.notices[0]
    size, analysis.bin_size = analysis.snapshot().bins.size, 1000
    with pytest.raises(InputError, match=f"too sparse.*Set bin_size to {size},"):
        _ = analysis.regions
    analysis.bin_size = size
    assert len(analysis.regions) <= 1


@pytest.mark.parametrize("shared", [0, 3])
@pytest.mark.parametrize(
    "names",
    [["a:ChIP", "a:Input", "b:ChIP", "b:Input"], ["a:ChIP", "c:Input", "b:ChIP", "d:Input"]],
)
def test_a_contrast_finds_what_the_control_lacks(names, shared):
    random = np.random.default_rng(0)
    signal = random.normal(20, 1, (20_000, 4)) + shared * random.normal(size=(20_000, 1))
    signal[:100, ::2] += 12
    analysis = as_in_paper(signal=tiled(signal, names), bin_size=1000)
    enriched = analysis.regions.query("direction == 'enriched'")["start"] // 1000
    assert 95 <= (enriched < 100).sum() >= len(enriched) - 5
    assert "best separates 'Input'" in analysis.snapshot().component.reason
    analysis.control = "ChIP"
    assert (analysis.regions["direction"][:90] == "depleted").all()


def test_dividing_by_the_control_cancels_what_both_have():
    signal = np.random.default_rng(0).normal(20, 1, (5000, 4))
    signal[:50] *= 3
    signal[50:100, ::2] *= 3
    analysis = as_in_paper(
        signal=tiled(signal, ["a:x", "a:Input", "b:x", "b:Input"]),
        divide_by_control=True,
        bin_size=1000,
    )
    assert analysis.domains.query("n_bins > 1")["domain"].tolist() == ["chr1:50000-100000"]


def test_domains_genes_blacklist_and_peaks(saved):
    signal = np.random.default_rng(0).normal(20, 1, (3000, 3))
    signal[[10, 11, 13, 500]] += 30
    signal[700] = 0
    rows = [("over", 11_999, 13_001), ("between", 12_000, 13_000), ("barred", 500_000, 500_900)]
    analysis = as_in_paper(
        signal=tiled(signal),
        genes=saved("".join(f"1\t{s}\t{e}\t{name}\t0\t+\n" for name, s, e in rows), "g.bed").path,
        blacklist=saved("1\t500999\t501000\n", "b.bed").path,
        peaks=saved("chr1\t9500\t11001\n", "p.bed").path,
    )
    assert analysis.domains["domain"].tolist() == ["chr1:10000-12000", "chr1:13000-14000"]
    assert analysis.genes[["gene", "n_bins"]].to_numpy().tolist() == [["over", 2]]
    assert analysis.agreement.iloc[0].tolist() == pytest.approx([3, 3, 2, 2 / 3, 2 / 3])
    assert analysis.notices[:2] == [
        "Left out 1 bin in the blacklist.",
        "Left out 1 bin with no signal in any track.",
    ]
    assert result_files(analysis)["domains.bed"].startswith("chr1\t10000\t12000\tenriched\t")


def test_the_demos_narrow_and_broad_marks_and_their_gene_sets(demo, demo_file):
    analysis = demo.region_selection
    analysis.conditions = ["ChIP"]  # the paper's method loses recall to the inputs' noise
    for mark, is_widened in (("H3K27ac", False), ("H3K27me3", True)):
        analysis.update(as_in_paper=True, mark=mark, peaks=demo_file.parent / f"planted_{mark}.bed")
        assert (analysis.snapshot().bins.size > 1000) == is_widened
        assert (analysis.agreement[["precision", "recall"]] > 0.85).all(axis=None)
        terms = analysis.enrichment.query("significant")
        assert terms[["term", "names_mark"]].to_numpy().tolist() == [
            [f"{mark} targets (planted)", True]
        ]
    two = analysis.mixture.query("n_gaussians == 2")
    assert two["n_selected"].iloc[1] > 0.95 * len(analysis.regions)
    analysis.control = "Input"
    assert analysis.agreement["recall"][0] > 0.7


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a"], "two or more tracks, and there is only a"),
        (["a", "b", "flat"], "'flat' is constant"),
        (["a:x", "a:y", "b:x"], "incomplete: there is no track for b in y"),
    ],
)
def test_a_faulty_design_gets_a_clear_message(names, message):
    table = tiled(np.random.default_rng(0).normal(size=(1000, len(names))), names)
    with pytest.raises(InputError, match=message):
        _ = as_in_paper(
            signal=table.assign(**{name: 3.0 for name in names if name == "flat"})
        ).regions


def test_a_lone_true_term_is_found_in_a_large_library(demo):
    analysis, random = demo.region_selection, np.random.default_rng(0)
    snapshot = analysis.snapshot()
    genes = snapshot.placed_genes["name"].to_numpy()
    decoys = {f"decoy {number}": random.choice(genes, 40) for number in range(1500)}
    analysis.gene_sets = snapshot.library | decoys
    assert analysis.enrichment.query("significant")["term"].tolist() == [
        "H3K27ac targets (planted)"
    ]


def test_coordinates_are_read_from_the_ids_of_rows():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 3))).add_prefix("s")
    table.iloc[7] += 20
    table.insert(0, "region", [f"chr2:{1000 * row}-{1000 * row + 1000}" for row in range(500)])
    assert as_in_paper(signal=table).domains["domain"].tolist() == ["chr2:7000-8000"]


def test_another_callers_peaks_get_the_same_test_of_gene_sets(demo, demo_file):
    analysis = demo.region_selection
    analysis.update(
        shifts=1000, peaks=analysis.regions.query("direction == 'enriched'").iloc[:, :3]
    )
    pd.testing.assert_frame_equal(analysis.peak_enrichment, analysis.enrichment)
    analysis.peaks = demo_file.with_name("planted_H3K27me3.bed")
    terms = analysis.peak_enrichment.query("significant")[["term", "names_mark"]]
    assert terms.to_numpy().tolist() == [["H3K27me3 targets (planted)", False]]
    analysis.peaks = None
    assert analysis.peak_enrichment.empty
