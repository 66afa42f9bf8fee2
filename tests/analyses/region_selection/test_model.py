"""The default method, on simulated counts and reads."""

import itertools
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from regulens import InputError, RegionSelection
from regulens.analyses.project.writing import result_files
from regulens.analyses.region_selection.calling import q_values
from regulens.analyses.region_selection.cells import LOG_FOLDS, Cells
from regulens.analyses.region_selection.counts import read_unit
from regulens.analyses.region_selection.states import Model, posteriors

N = 20_000


def analysed(chips, inputs=(), conditions=None, **settings):
    start = np.arange(len(chips[0])) * 1000
    columns = {"chrom": "chr1", "start": start, "end": start + 1000}
    for number, values in enumerate(chips):
        columns[f"s{number}:{conditions[number] if conditions else 'ChIP'}"] = values
    columns |= {f"s{number}:Input": values for number, values in enumerate(inputs)}
    return RegionSelection(signal=pd.DataFrame(columns), **settings)


def counts(random, mean, dispersion=0.0, tracks=1):
    shape = (tracks, len(mean))
    noise = random.gamma(1 / dispersion, dispersion, shape) if dispersion else np.ones(shape)
    return list(random.poisson(mean * noise))


def planted(random, share, shortest, longest):
    is_inside = np.zeros(N, bool)
    while is_inside.mean() < share:
        is_inside[random.integers(N) :][: random.integers(shortest, longest + 1)] = True
    return is_inside


def assert_found(analysis, truth, recall=0.9):
    rows = analysis.regions["start"] // 1000
    assert truth[rows].mean() > 0.97
    assert truth[rows].sum() > recall * truth.sum()


def test_the_posteriors_equal_a_sum_over_every_path():
    random = np.random.default_rng(0)
    moves, shares = random.dirichlet(np.ones(3), 3), random.dirichlet(np.ones(3))
    model = Model(np.array([-1.0, 0, 1]), np.full(3, 0.1), shares, moves)
    starts = np.array([True, False, False, False, True, False])
    cells = Cells(np.arange(6, dtype=np.int32), random.random((6, len(LOG_FOLDS))), starts, 1, 0)
    emissions = cells.likelihood @ model.priors
    expected = np.zeros((6, 3))
    for path in itertools.product(range(3), repeat=6):
        steps = [shares[to] if starts[i] else moves[path[i - 1], to] for i, to in enumerate(path)]
        expected[range(6), path] += np.prod(steps * emissions[range(6), path])
    np.testing.assert_allclose(posteriors(cells, model), expected / expected[0].sum())


def test_a_q_value_is_the_mean_of_all_that_are_as_sure():
    assert q_values(np.array([0.3, 0, 0.3, 0.9])) == pytest.approx([0.2, 0, 0.2, 0.375])


@pytest.mark.parametrize("depth", [0.1, 5, 100])
def test_reads_are_recovered_from_scaled_counts(depth):
    (reads,) = counts(np.random.default_rng(0), np.full(N, depth), 0.1)
    assert read_unit(np.float32(0.037) * reads) == pytest.approx(0.037, rel=0.01)


def null_study(kind, seed, n_bins):
    random = np.random.default_rng(seed)
    mean = np.full(n_bins, 15.0)
    tracks = 1 + seed % 3
    dispersion = 0.3 if kind.startswith("overdispersed") else 0
    if kind == "bias":
        mean *= random.lognormal(0, 0.5, n_bins)
    if kind.startswith("amplicon"):
        mean[5000:5200] *= 8
    depth = 1 / 15 if kind == "amplicon, shallow input" else 1
    inputs = counts(random, depth * mean, dispersion, tracks) if kind != "overdispersed" else []
    return analysed(counts(random, mean, dispersion, tracks), inputs)


NULLS = ["overdispersed", "overdispersed with inputs", "bias", "amplicon"]


@pytest.mark.parametrize("kind", [*NULLS, "amplicon, shallow input"])
def test_a_null_gives_nothing_and_says_so(kind):
    analysis = null_study(kind, 0, N)
    assert analysis.regions.empty
    assert "No bin stands out" in analysis.advice


@pytest.mark.slow
@pytest.mark.parametrize("kind", NULLS)
def test_a_null_gives_a_call_in_at_most_two_of_twenty_seeds(kind):
    n_calls = [len(null_study(kind, seed, 100_000).regions) for seed in range(20)]
    assert np.count_nonzero(n_calls) <= 2


@pytest.mark.parametrize("share", [0.02, 0.3])
@pytest.mark.parametrize(("fold", "shortest", "longest"), [(2.5, 1, 8), (1.3, 20, 200)])
def test_narrow_and_weak_broad_domains_are_found(share, fold, shortest, longest):
    random = np.random.default_rng(1)
    truth = planted(random, share, shortest, longest)
    assert_found(analysed(counts(random, np.where(truth, 15 * fold, 15), tracks=3)), truth)


@pytest.mark.parametrize("share", [0.6, 0.75])
@pytest.mark.parametrize(("fold", "shortest", "longest"), [(2.5, 1, 8), (3, 20, 200)])
def test_most_of_a_genome_may_be_enriched_over_an_input(share, fold, shortest, longest):
    random = np.random.default_rng(2)
    truth = planted(random, share, shortest, longest)
    chips = counts(random, np.where(truth, 15 * fold, 15), 0.02, 3)
    assert_found(analysed(chips, counts(random, np.full(N, 15), 0.02)), truth)


def test_two_levels_that_cannot_be_told_apart_are_a_fault():
    random = np.random.default_rng(2)
    chips = counts(random, np.where(planted(random, 0.6, 1, 8), 40, 15), tracks=3)
    with pytest.raises(InputError, match=r"two levels, and 60% of the bins .* Give an input"):
        _ = analysed(chips).regions
    chips = counts(random, np.where(planted(random, 0.9, 20, 200), 60, 15), tracks=3)
    with pytest.raises(InputError, match="only 10% of the bins share a level of background"):
        _ = analysed(chips, counts(random, np.full(N, 15))).regions


@pytest.mark.parametrize("depth", [0.5, 0.1])
def test_stretches_that_are_as_low_in_the_input_do_not_make_the_rest_enriched(depth):
    random = np.random.default_rng(0)
    mean = np.where(planted(random, 0.3, 20, 200), 30 * depth, 30)
    analysis = analysed(counts(random, mean, 0.02, 2), counts(random, mean, 0.02))
    assert len(analysis.regions) < 0.005 * N  # a few lie at the steps, which smoothing blurs


def test_peaks_on_an_almost_empty_background_are_found_in_one_track():
    random = np.random.default_rng(0)
    truth = planted(random, 0.02, 1, 4)
    assert_found(analysed(counts(random, np.where(truth, 30, 0.03))), truth)


@pytest.mark.parametrize("n_inputs", [1, 3])
def test_shallow_inputs_cost_nothing_and_cancel_an_amplicon(n_inputs):
    random = np.random.default_rng(0)
    truth = planted(random, 0.03, 2, 30)
    copies = np.where(np.arange(N) // 300 == 20, 8, 1)
    chips = counts(random, copies * np.where(truth, 30, 10), 0.05, 3)
    analysis = analysed(chips, counts(random, copies, tracks=n_inputs))
    assert_found(analysis, truth)
    assert set(analysis.regions["direction"]) == {"enriched"}
    assert analysis.domains["fold_enrichment"].median() == pytest.approx(3 / 1.06, rel=0.1)


@pytest.mark.parametrize("has_input", [True, False])
def test_the_fold_is_at_equal_depth_however_much_is_enriched(has_input):
    random = np.random.default_rng(0)
    truth = planted(random, 0.3, 20, 200)
    (chip,) = counts(random, np.where(truth, 100, 5))
    domains = analysed([chip], counts(random, np.full(N, 10)) if has_input else []).domains
    bounds = domains[["start", "end"]].to_numpy() // 1000
    plain = [chip[first:last].mean() / chip.mean() for first, last in bounds]
    assert domains["fold_enrichment"].tolist() == pytest.approx(plain, rel=0.15)


def test_the_fold_between_conditions_is_not_shrunk_with_the_counts():
    random = np.random.default_rng(0)
    mean = np.full(N, 50.0)
    changed = np.where(np.arange(N) % 200 < 2, 30 * mean, mean)
    analysis = analysed(counts(random, changed) + counts(random, mean), conditions=["KO", "WT"])
    assert analysis.domains.query("n_bins == 2")["fold_enrichment"].median() == pytest.approx(
        30, rel=0.1
    )


@pytest.mark.parametrize(("n_piles", "efficiency"), [(200, 1), (0, 0.3)])
def test_piles_in_one_replicate_are_not_called_but_peaks_with_weak_support_are(n_piles, efficiency):
    random = np.random.default_rng(0)
    heights = np.where(random.random(N) < 0.02, random.uniform(3, 10, N), 0)
    chips = [counts(random, 6 * (1 + each * heights), 0.05)[0] for each in (1, efficiency)]
    for chip in chips:
        chip[random.integers(N, size=n_piles)] += random.integers(18, 90, n_piles)
    analysis = analysed(chips)
    assert_found(analysis, heights > 0)
    assert not n_piles or "a narrow pile of reads" in analysis.notices[-1]


def test_duplicates_in_a_bed_file_of_reads_are_counted_and_not_called(saved):
    random = np.random.default_rng(0)
    peaks = [random.integers(at, at + 900, 100) for at in range(50_000, 1_000_000, 100_000)]
    piles = np.repeat(np.arange(20_300, 1_000_000, 100_000), 100)
    starts = random.permutation(
        np.concatenate([random.integers(10**6, size=10_000), *peaks, piles])
    )
    path = saved("".join(f"chr1\t{at}\t{at + 50}\n" for at in starts), "reads.bed").path
    analysis = RegionSelection(tracks=[path])
    assert (analysis.domains["summit"] // 10_000).tolist() == list(range(5, 100, 10))
    n_copies = (np.unique(starts, return_counts=True)[1] - 2).clip(0).sum()
    assert any(f"left out {n_copies} duplicate reads" in notice for notice in analysis.notices)
    analysis.keep_duplicates = True
    assert len(analysis.domains) == 20


def test_an_amplicon_in_one_sample_is_cancelled_by_its_own_input():
    random = np.random.default_rng(0)
    copies = np.where(np.arange(N) // 300 == 20, 8, 1)
    chips = counts(random, 30 * copies) + counts(random, np.full(N, 5))
    inputs = counts(random, 3 * copies) + counts(random, np.full(N, 30))
    assert analysed(chips, inputs).regions.empty


def test_stretches_without_data_are_not_background():
    random = np.random.default_rng(0)
    (chip,), (control,) = (counts(random, np.full(N, 4)) for _ in range(2))
    chip[2000:15_000] = control[2000:17_000] = 0
    analysis = analysed([chip], [control])
    assert analysis.regions.empty
    assert "Left out 13,000 bins in stretches with no signal in any track." in analysis.notices


def test_shuffled_replicates_agree_on_nothing():
    random = np.random.default_rng(0)
    truth = planted(random, 0.02, 1, 4)
    analysis = analysed(counts(random, np.where(truth, 100, 10), tracks=2))
    assert_found(analysis, truth)
    analysis.shuffle = True
    assert analysis.regions.empty
    assert "agree on nothing" in analysis.advice


def two_conditions(change):
    """Peaks vary between replicates, and the second condition's antibody worked half as well."""
    random = np.random.default_rng(0)
    heights = np.where(random.random(N // 4) < 0.05, random.lognormal(2.5, 0.4, N // 4), 0)
    gained, lost = (np.where(np.arange(N // 4) % 10 == k, change, 1) for k in (0, 1))
    tracks = []
    for depth, factor in ((10, 1 / lost), (6, 1 / lost), (20, 0.5 / gained), (8, 0.5 / gained)):
        signal = heights * factor * random.lognormal(0, 0.25, N // 4)
        tracks += counts(random, depth * (1 + np.repeat(signal, 4)))
    truth = np.repeat(np.sign(gained - lost) * (heights > 0), 4)
    return analysed(tracks, conditions=["KO", "KO", "WT", "WT"]), truth


def test_two_conditions_differ_only_where_they_were_made_to():
    assert two_conditions(1)[0].regions.empty
    analysis, truth = two_conditions(20)
    assert_found(analysis, truth != 0, recall=0.7)
    signs = np.where(analysis.regions["direction"] == "enriched", 1, -1)
    assert (signs * truth[analysis.regions["start"] // 1000] >= 0).all()

    start = np.flatnonzero(truth) * 1000
    analysis.genes = pd.DataFrame(
        {"gene": [f"g{x}" for x in start], "chrom": "chr1", "start": start, "end": start + 500}
    ).assign(strand="+")
    for direction in ("enriched", "depleted"):
        analysis.direction = direction
        assert set(analysis.genes["direction"]) == {direction}


def test_a_domain_has_a_summit_a_fold_and_genes_and_is_written_as_peaks(saved):
    mean = np.full(3000, 100.0)
    mean[10:13] = [400, 1000, 1000]
    mean[500] = 500
    rows = [("a", 9000, 10_001), ("b", 12_000, 500_100), ("between", 13_000, 14_000)]
    genes = saved("".join(f"1\t{s}\t{e}\t{name}\t0\t+\n" for name, s, e in rows), "g.bed").path
    analysis = analysed(counts(np.random.default_rng(0), mean, tracks=2), genes=genes)
    domains = analysis.domains
    assert domains["domain"].tolist() == ["chr1:10000-13000", "chr1:500000-501000"]
    assert domains["genes"].tolist() == ["a,b", "b"]
    assert domains["summit"].tolist() == pytest.approx([11_900, 500_500], abs=150)
    assert domains["fold_enrichment"].tolist() == pytest.approx([8, 5], rel=0.1)
    files = result_files(analysis)
    narrow, broad = (
        files[f"domains.{kind}Peak"].splitlines()[1].split("\t") for kind in ("narrow", "broad")
    )
    assert narrow == [*broad, str(domains["summit"][1] - 500_000)]
    assert (len(broad), float(broad[6])) == (9, round(domains["fold_enrichment"][1], 3))


def test_what_is_not_reads_is_refused_or_goes_to_the_papers_method():
    random = np.random.default_rng(0)
    with pytest.raises(InputError, match=r"repeat each other.*Raise bin_size"):
        _ = analysed([np.repeat(random.poisson(5, 2000), 5)]).regions
    with pytest.raises(InputError, match="A fit needs 100 reads"):
        _ = analysed([random.poisson(0.05, 1000)]).regions
    with pytest.raises(InputError, match="'s1' is constant"):
        _ = analysed([random.poisson(5, 1000), np.zeros(1000)]).regions
    ratios = analysed(list(random.normal(size=(2, 1000))))
    assert "paper's method is used, because some values are negative" in ratios.notices[-1]


def test_the_demos_marks_are_found_with_and_without_the_inputs(demo, demo_file):
    analysis = demo.region_selection
    for mark, conditions in itertools.product(("H3K27ac", "H3K27me3"), (["ChIP"], [])):
        peaks = demo_file.parent / f"planted_{mark}.bed"
        analysis.update(mark=mark, conditions=conditions, peaks=peaks)
        assert (analysis.agreement[["precision", "recall"]] > 0.85).all(axis=None)


def planted_reads(random, folder):
    """Write 20 Mb of overdispersed reads with peaks, domains and an amplicon. Return the truth."""
    step = 100
    fold = np.ones(N * 1000 // step)
    for slot, start in enumerate(range(0, len(fold), 1000)):
        start += random.integers(300)
        if slot % 4:
            fold[start : start + random.integers(3, 11)] = random.uniform(8, 30)
        else:
            fold[start : start + random.integers(100, 500)] = random.uniform(3, 6)
    copies = np.where(np.arange(len(fold)) // 5000 == 20, 8, 1)
    for name, rate in (("chip", fold * copies), ("input", copies)):
        noise = np.repeat(random.gamma(1 / 0.1, 0.1, N), 1000 // step)
        centre = step * np.repeat(np.arange(len(rate)), random.poisson(0.6 * rate * noise))
        centre += random.integers(step, size=len(centre))
        is_minus = random.random(len(centre)) < 0.5
        start = np.maximum(np.where(is_minus, centre + 50, centre - 100), 0)
        reads = pd.DataFrame({"chrom": "chr1", "start": start, "end": start + 50, "name": "."})
        reads = reads.assign(score=0, strand=np.where(is_minus, "-", "+"))
        reads.to_csv(folder / f"{name}.bed", sep="\t", header=False, index=False)
    return (fold > 1).reshape(N, -1).any(axis=1)


def errors(spans, truth):
    """Return 1 − F1 and the share of false calls, by bins of 1 kb."""
    is_called = np.zeros(N, bool)
    for start, end in spans:
        is_called[start // 1000 : (end - 1) // 1000 + 1] = True
    n_true = (is_called & truth).sum()
    return 1 - 2 * n_true / (is_called.sum() + truth.sum()), 1 - n_true / is_called.sum()


@pytest.mark.slow
def test_planted_reads_give_half_the_errors_of_macs2(tmp_path, lacking):
    if not shutil.which("macs2"):
        lacking("MACS2 is not installed.")
    truth = planted_reads(np.random.default_rng(0), tmp_path)
    command = "macs2 callpeak -t chip.bed -c input.bed -g 2e7 --nomodel --extsize 200 -n m"
    theirs = []
    for kind, options in (("narrow", []), ("broad", ["--broad"])):
        subprocess.run([*command.split(), *options], cwd=tmp_path, check=True, capture_output=True)
        peaks = pd.read_csv(tmp_path / f"m_peaks.{kind}Peak", sep="\t", header=None)
        theirs.append(errors(peaks[[1, 2]].to_numpy(), truth)[0])
    own, _ = own_errors(tmp_path, truth)
    assert own <= min(theirs) / 2


def own_errors(folder, truth):
    analysis = RegionSelection(tracks=[folder / "chip.bed", folder / "input.bed"])
    return errors(analysis.domains[["start", "end"]].to_numpy(), truth)


@pytest.mark.slow
def test_the_mean_share_of_false_bins_in_planted_reads_is_within_the_fdr(tmp_path):
    shares = []
    for seed in range(5):
        truth = planted_reads(np.random.default_rng(seed), tmp_path)
        shares.append(own_errors(tmp_path, truth)[1])
    assert np.mean(shares) <= 0.01
