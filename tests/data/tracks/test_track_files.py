"""Tracks as other programs write and name them."""

import numpy as np
import pybigtools
import pytest

from regulens import InputError
from regulens.analyses.core.track_set import (
    UNNAMED_MARK,
    means_by_mark,
    open_extra_tracks,
    open_tracks,
    read_means,
)
from regulens.analyses.region_selection.design import pick_tracks
from regulens.data.intervals.windows import runs, tiles
from regulens.data.tracks import bigwig as bigwig_module
from regulens.data.tracks.file_names import guess_labels
from regulens.data.tracks.sheet import TrackSource


@pytest.fixture
def bigwig(tmp_path):
    def write(rows, name="t.bw", size=3000):
        draft = tmp_path / "draft.bw"
        records = (("chr1", start, end, float(value)) for start, end, value in rows)
        pybigtools.open(str(draft), "w").write({"chr1": size}, records)
        return draft.rename(tmp_path / name)

    return write


def opened(path):
    return open_tracks(TrackSource(path), None)


def means(path, start=0, n_bins=3):
    tracks = opened(path)
    return read_means(tracks, runs(["chr1"], start, 1000, n_bins, tracks.sizes))[0].tolist()


def test_a_base_that_is_nan_counts_as_zero_as_in_bedgraph(bigwig, saved):
    rows = [(0, 990, 10), (990, 1000, np.nan), (1000, 1500, 2), (2000, 3000, np.nan)]
    text = saved("".join(f"chr1\t{start}\t{end}\t{value}\n" for start, end, value in rows), "t.bg")
    assert means(bigwig(rows)) == means(text.path) == pytest.approx([9.9, 1, 0])


@pytest.mark.parametrize("other", [1, np.nan, -np.inf])
def test_an_infinite_value_is_refused_with_its_place(bigwig, other):
    with pytest.raises(InputError, match=r"t\.bw: a value in chr1:1000-2000 is infinite"):
        means(bigwig([(0, 10, 1), (1000, 1010, np.inf), (1010, 1020, other)]))


@pytest.mark.parametrize("name", ["t.BigWig", "t.BW", "t.bigWig", "t.signal"])
def test_a_bigwig_may_have_any_suffix(bigwig, name):
    assert means(bigwig([(0, 500, 4)], name)) == [2, 0, 0]


@pytest.mark.parametrize("name", ["reads.tagAlign", "reads.txt"])
def test_a_single_file_of_reads_is_no_sample_sheet(saved, name):
    assert means(saved("chr1\t0\t500\tN\t1000\t+\n", name).path) == [0.5, 0, 0]


def test_a_chromosome_may_be_longer_than_2_to_the_31(bigwig, monkeypatch):
    monkeypatch.setattr(bigwig_module, "_RECORDS_PER_BATCH", 2)
    far = 2**31 + 5000
    rows = [(0, 500, 4), (far + 500, far + 1500, 2), (far + 1500, far + 1600, np.nan)]
    path = bigwig([*rows, (far + 1600, far + 1700, 10)], size=3 * 10**9)
    assert means(path) == [2, 0, 0]
    assert means(path, far) == [1, 2, 0]


def test_a_track_that_is_zero_everywhere_is_a_fault(bigwig, saved):
    empty = bigwig([(0, 10, 1)], "empty.bw")
    whole = empty.read_bytes()
    empty.write_bytes(whole[:24] + bytes(8) + whole[32:])  # no index, as pyBigWig leaves it
    zeros = [bigwig([(0, 10, 0), (10, 20, np.nan)]), saved("chr1\t0\t10\t0\n", "t.bg").path]
    for path in (empty, *zeros, saved("chr1\t5\t5\nchr1\t9\t9\n", "t.bed").path):
        with pytest.raises(InputError, match=f"{path.name}: holds no signal"):
            opened(path)


@pytest.mark.parametrize(
    ("name", "condition"),
    [
        ("Input_coverage.bw", "Input"),
        ("IgG_rep1.coverage.bw", "Input"),
        ("liver_regeneration_input.bw", "Input"),
        ("minusDox_input.bw", "Input"),
        ("wgEncodeBroadHistoneGm12878ControlStdSig.bigWig", "Input"),
        ("mESinput.bw", "Input"),
        ("H3K27acinput.bw", "Input"),
        ("H3K9ac_control_lambda.bdg", "Input"),
        ("CTCF_control_lambda.bdg", "Input"),
        ("control_treat_pileup.bdg", "ChIP"),
        ("piggyBac_CTCF.bw", "ChIP"),
        ("low_input_H3K4me3.bw", "ChIP"),
        ("CTCF_minus_input.bw", "ChIP"),
        ("CTCFoverInput.bw", "ChIP"),
        ("CTCF_vs_K562_IgG.bw", "ChIP"),
        ("CTCF_input_log2ratio.bw", "ChIP"),
    ],
)
def test_controls_are_told_by_whole_words(name, condition):
    assert guess_labels(name).condition == condition


def test_the_two_files_of_macs_are_one_sample():
    treated, control = (f"CTCF_rep1_{kind}.bdg" for kind in ("treat_pileup", "control_lambda"))
    assert guess_labels(treated)[:2] == ("CTCF", guess_labels(control).sample)


def test_a_control_among_the_extra_tracks_joins_no_mean(saved, tmp_path):
    for name, value in (("H3K9ac_treat_pileup", 10), ("H3K9ac_control_lambda", 2), ("input", 1)):
        saved(f"chr1\t0\t10\t{value}\n", f"{name}.bdg")
    tracks = open_extra_tracks(TrackSource(tmp_path / "*.bdg"), None)
    assert means_by_mark(tracks, tiles(tracks.reach, 10)) == {"H3K9ac": 10, "Input": 1}
    assert "Left out 1 control track" in tracks.notices[-1]


@pytest.mark.parametrize(
    ("names", "marks"),
    [
        (["SRR101", "liverB", "input"], [UNNAMED_MARK, "Input"]),
        (["CTCF_liver", "CTCF_brain"], ["CTCF"]),
        (["CTCF_1", "RAD21_1"], None),
        (["H3K27ac", "liver"], None),
    ],
)
def test_names_that_show_no_mark_are_replicates_of_one(bigwig, names, marks):
    tracks = opened([bigwig([(0, 10, 1)], f"{name}.bw") for name in names])
    if marks is None:
        with pytest.raises(InputError, match="several marks"):
            pick_tracks(tracks, None, [], None)
    else:
        assert pick_tracks(tracks, None, [], None).marks == marks


def test_the_marks_of_a_sheet_are_never_pooled(bigwig):
    tracks = opened({mark: bigwig([(0, 10, 1)], f"{mark}.bw") for mark in ("Sox2", "Oct4")})
    with pytest.raises(InputError, match="several marks"):
        pick_tracks(tracks, None, [], None)
