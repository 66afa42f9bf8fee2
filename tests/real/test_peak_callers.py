"""Region selection under its defaults, against the calls of other programs on real data."""

import numpy as np
import pandas as pd
import pysam
import pytest

from regulens import RegionSelection

STAGES = ["FLDN1", "FLDN2a", "FLDN2b", "ThyDN3", "ThyDP"]


@pytest.fixture
def data(shared):
    return shared / "data"


def spans(path):
    return pd.read_csv(path, sep="\t", header=None, comment="#", usecols=[0, 1, 2])


def f1(analysis, peaks):
    analysis.peaks = peaks
    row = analysis.agreement.iloc[0]
    return 2 * row["n_both"] / (row["n_enriched"] + row["n_in_peaks"])


def found_and_confirmed(analysis, path):
    """Return the share of the peaks that a domain overlaps, and of the domains on a peak."""
    peaks, domains = spans(path).to_numpy(), analysis.domains[["start", "end"]].to_numpy()
    overlaps = (domains[:, :1] < peaks[:, 2]) & (domains[:, 1:] > peaks[:, 1])
    return overlaps.any(axis=0).mean(), overlaps.any(axis=1).mean()


def mouse_sheet(data, kind, conditions):
    return {
        "file": [data / f"mouse/{stage}_{kind}.counts200.bw" for stage in conditions],
        "mark": ["H3K4me2"] * len(conditions),
        "sample": list(conditions),
        "condition": list(conditions.values()),
    }


def test_replicates_with_a_shared_input_agree_with_macs2(data):
    analysis = RegionSelection(tracks=data / "mouse/shared_input.tsv")
    assert f1(analysis, data / "mouse/FLDN2a_macs2.broadPeak.gz") >= 0.8
    assert set(analysis.regions["direction"]) == {"enriched"}


@pytest.mark.parametrize("conditions", [[], ["ChIP"]])
def test_five_tracks_agree_with_chromtime(data, conditions):
    analysis = RegionSelection(tracks=data / "mouse/tracks.tsv", conditions=conditions)
    assert f1(analysis, f"{data}/mouse/*ChromTime*") >= 0.83


def test_a_broad_mark_without_an_input_agrees_with_encode(data):
    analysis = RegionSelection(signal=data / "hela/H3K36me3.counts.tsv.gz")
    assert f1(analysis, f"{data}/hela/*H3k36me3StdPk*") >= 0.75


@pytest.mark.parametrize("calls", ["macs2.broadPeak.gz", "epic2.tsv.gz"])
def test_a_broad_mark_from_bam_agrees_with_each_caller_as_they_do(data, calls):
    analysis = RegionSelection(tracks=data / "chip/k562.tsv", mark="H3K36me3")
    peaks = spans(data / f"chip/K562_H3K36me3.{calls}").set_axis(["chrom", "start", "end"], axis=1)
    score = f1(analysis, peaks)
    assert score / (2 - score) >= 0.74  # Jaccard's index


def test_a_narrow_mark_from_bam_agrees_with_macs2(data):
    analysis = RegionSelection(tracks=data / "chip/k562.tsv", mark="H3K4me3")
    path = data / "chip/K562_H3K4me3.macs2.narrowPeak.gz"
    found, confirmed = found_and_confirmed(analysis, path)
    assert found >= 0.9
    assert confirmed >= 0.85


def share_of_fragments(path, domains):
    with pysam.AlignmentFile(path) as reads:
        fragments = {
            (read.reference_start, read.template_length)
            for read in reads
            if read.is_proper_pair and read.template_length > 0 and read.mapping_quality >= 10
        }
    centres = np.sort([start + length // 2 for start, length in fragments])
    return np.diff(centres.searchsorted(domains[["start", "end"]])).ravel() / len(centres)


@pytest.mark.parametrize("mark", ["H3K36me3", "H3K4me3"])
def test_the_fold_is_that_of_a_plain_count_at_equal_depth(data, mark):
    domains = RegionSelection(tracks=data / "chip/k562.tsv", mark=mark).domains.query("n_bins > 2")
    chip, control = (
        share_of_fragments(data / f"chip/K562_{name}.bam", domains) for name in (mark, "Input")
    )
    ratios = domains["fold_enrichment"] / (chip / control)
    assert ratios.median() == pytest.approx(1, abs=0.07)
    assert ratios.between(1 / 1.5, 1.5).all()  # the plain count has as few as 30 reads of input


def test_the_fold_of_broad_domains_is_near_that_of_macs2(data):
    """MACS2 adds a read to both sides, which lowers its highest folds."""
    domains = RegionSelection(tracks=data / "chip/k562.tsv", mark="H3K36me3").domains
    peaks = pd.read_csv(data / "chip/K562_H3K36me3.macs2.broadPeak.gz", sep="\t", header=None)
    left = np.maximum(domains[["start"]].to_numpy(), peaks[1].to_numpy())
    shared_bases = (np.minimum(domains[["end"]].to_numpy(), peaks[2].to_numpy()) - left).clip(0)
    is_shared = shared_bases.any(axis=1)
    theirs = shared_bases[is_shared] @ peaks[6] / shared_bases[is_shared].sum(axis=1)
    own = domains["fold_enrichment"][is_shared]
    assert np.median(own / theirs) == pytest.approx(1, abs=0.15)
    assert np.corrcoef(own, theirs)[0, 1] > 0.9


def test_sparse_reads_of_a_factor_agree_with_macs3(data):
    tracks = {
        "CTCF": data / "chip/CTCF_SE_ChIP_chr22_50k.bed.gz",
        "Input": data / "chip/CTCF_SE_CTRL_chr22_50k.bed.gz",
    }
    path = data / "chip/CTCF_SE.macs3.narrowPeak.gz"
    analysis = RegionSelection(tracks=tracks)
    found, confirmed = found_and_confirmed(analysis, path)
    assert found >= 0.9
    assert confirmed >= 0.85
    peaks = pd.read_csv(path, sep="\t", header=None)
    distances = np.abs(analysis.domains[["summit"]].to_numpy() - (peaks[1] + peaks[9]).to_numpy())
    assert np.median(distances.min(axis=1)) < 40


@pytest.mark.parametrize("control", STAGES)
def test_inputs_against_an_input_give_almost_nothing(data, control):
    conditions = dict.fromkeys(STAGES, "ChIP") | {control: "Input"}
    analysis = RegionSelection(tracks=mouse_sheet(data, "Input", conditions))
    assert len(analysis.regions) < 0.001 * len(analysis.snapshot().bins)


def test_early_and_late_stages_differ_where_chromtime_says(data):
    conditions = {"FLDN1": "early", "FLDN2a": "early", "ThyDN3": "late", "ThyDP": "late"}
    analysis = RegionSelection(tracks=mouse_sheet(data, "H3K4me2", conditions), control="early")
    domains = analysis.domains

    def bases_in_peaks(stage):
        peaks = spans(data / f"mouse/{stage}_ChromTime_peaks.bed.gz").to_numpy()
        left = np.maximum(domains[["start"]].to_numpy(), peaks[:, 1])
        right = np.minimum(domains[["end"]].to_numpy(), peaks[:, 2])
        return np.maximum(right - left, 0).sum(axis=1)

    change = np.sign(bases_in_peaks("ThyDP") - bases_in_peaks("FLDN1"))
    for direction, sign in (("enriched", 1), ("depleted", -1)):
        changes = change[(domains["direction"] == direction) & (change != 0)]
        assert len(changes) > 20
        assert (changes == sign).mean() > 0.9
    analysis.tracks = mouse_sheet(data, "Input", conditions)
    assert analysis.regions.empty
