import struct
from collections import Counter
from io import StringIO
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from regulens import InputError, MotifRules, load_project
from regulens.analyses.motif_rules.peak_study import shuffle_dinucleotides
from regulens.analyses.project.writing import result_files
from regulens.data.sequences.fasta import encode_promoters, reverse_complement
from regulens.data.sequences.matched_places import matched_places

WORD, OTHER = "TGACGCAT", "CCATTAGG"
SUMMITS = 700 + 1000 * np.arange(300)  # the first 100 are of "bound", and have the word


def two_bit(name, bases):
    """Write one chromosome in UCSC's format, with no unknown or masked stretch."""
    codes = np.array(["TCAG".index(base) for base in bases]).reshape(-1, 4)
    header = struct.pack("<4I", 0x1A412743, 0, 1, 0) + bytes([len(name)]) + name.encode()
    record = struct.pack("<5I", len(header) + 4, len(bases), 0, 0, 0)
    return header + record + bytes((codes @ [64, 16, 4, 1]).tolist())


def write_narrow_peak(path, summits, chrom="chr1"):
    """Each summit lies far from its peak's middle."""
    rows = [f"{chrom}\t{at - 50}\t{at + 550}\tpeak_{at}\t9\t.\t5\t6\t4\t50\n" for at in summits]
    path.write_text("".join(rows))
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("peaks"), np.random.default_rng(0)
    bases = random.choice(list("ACGT"), 301_000)
    for summit in SUMMITS[:100]:
        start = summit + random.integers(-30, 22)
        bases[start : start + 8] = list(random.choice([WORD, reverse_complement(WORD)]))
    (folder / "genome.fa").write_text(">chr1\n" + "".join(bases))
    (folder / "genome.2bit").write_bytes(two_bit("chr1", bases))
    write_narrow_peak(folder / "bound.narrowPeak", SUMMITS[:100])
    write_narrow_peak(folder / "free.narrowPeak", SUMMITS[100:], chrom="1")
    return folder


@pytest.fixture
def analysis(folder):
    files = [folder / "bound.narrowPeak", folder / "free.narrowPeak"]
    return MotifRules(peaks=files, genome=folder / "genome.fa", motifs=[WORD, OTHER])


def test_each_file_is_a_group_and_distances_are_from_the_summit(analysis):
    (finding,) = analysis.findings.to_dict("records")
    assert (finding["rule"], finding["n"], finding["n_both"]) == (f"{WORD} -> bound", 300, 100)
    assert analysis.evaluate(f"{WORD}[0:26] -> bound")["n_both"][0] == 100
    assert 20 < analysis.evaluate(f"{WORD}[0:10] -> bound")["n_both"][0] < 60
    assert analysis.funnel.startswith("300 peaks")
    assert "compared with: the peaks of the other files" in analysis.check()


def test_the_width_is_live_and_sites_keep_their_place_on_the_genome(analysis, folder):
    genome = (folder / "genome.fa").read_text().split()[1]
    for width in (None, 31, 1500):
        analysis.peak_width = width
        assert set(analysis.snapshot().sequences.lengths) == {width or 500}
        bed = pd.read_csv(StringIO(result_files(analysis)["sites.bed"]), sep="\t", header=None)
        for _, start, end, name, _, strand in bed.itertuples(index=False):
            bases = genome[start:end]
            assert name.startswith(bases if strand == "+" else reverse_complement(bases))
        sites = analysis.sites
        summits = sites["gene"].str.extract(r":(\d+)")[0].astype(int) + 50
        assert sorted(summits + sites["start"]) == sorted(bed[1])
        assert (len(bed) < 60) == (width == 31)


def test_a_2bit_genome_gives_the_same_and_a_truncated_one_is_refused(analysis, folder, saved):
    expected = analysis.sites
    analysis.genome = folder / "genome.2bit"
    assert analysis.sites.equals(expected)
    for size in (10, 30, 5000):
        analysis.genome = saved((folder / "genome.2bit").read_bytes()[:size], f"{size}.2bit").path
        with pytest.raises(InputError, match=r"\.2bit: the 2bit file is truncated"):
            analysis.check()


def test_a_peak_in_two_files_counts_once_in_both_groups(analysis, folder, tmp_path):
    other = write_narrow_peak(tmp_path / "other.bed", [*(SUMMITS[:40] + 20), *SUMMITS[100:]])
    analysis.peaks = [folder / "bound.narrowPeak", other]
    rules = analysis.evaluate(f"{WORD} -> *")
    assert rules[["n", "n_consequent"]].to_numpy().tolist() == [[300, 100], [300, 240]]
    assert any("several files" in notice and "40" in notice for notice in analysis.notices)


def test_one_file_of_sequences_is_compared_with_shuffles_that_keep_its_repeats(simulation):
    made = simulation(n_genes=300)
    made.plant(WORD, np.arange(300) < 100)
    made.plant("CA" * 30, np.arange(300) >= 200)
    peaks = {f"peak_{number}": "".join(letters) for number, letters in enumerate(made.promoters)}
    analysis = MotifRules(peaks=peaks, motifs=[WORD, "CACACACACACA"], grammar=[])
    assert analysis.findings[["rule", "n"]].to_numpy().tolist() == [[f"{WORD} -> peaks", 900]]
    assert any("shuffles of each peak" in line for line in analysis.check())


def test_intervals_that_fill_the_genome_are_compared_with_their_shuffles(analysis, tmp_path):
    analysis.peaks = write_narrow_peak(tmp_path / "all.narrowPeak", SUMMITS)
    assert analysis.findings[["rule", "n"]].to_numpy().tolist() == [[f"{WORD} -> all", 900]]
    assert "shuffle" not in result_files(analysis)["sites.bed"]


def test_matched_places_have_the_peaks_gc_and_touch_no_peak_or_unknown_base():
    random = np.random.default_rng(0)
    gc = np.repeat(random.choice([0.3, 0.7], 1000, p=[0.9, 0.1]), 1000)
    bases = np.where(random.random(len(gc)) < gc, "g", "A")
    bases[500_000:600_000:700] = "N"
    centres = 1000 * np.flatnonzero(gc[:100_000:1000] == 0.7) + 500
    spans = np.column_stack([centres - 100, centres + 5000])
    starts = matched_places("".join(bases), centres, spans, 1000)
    assert len(centres) < len(starts) <= 2 * len(centres)
    assert (gc[starts] == 0.7).all()
    assert not ((starts >= 500_000) & (starts < 600_000)).any()
    assert not ((starts[:, None] < spans[:, 1]) & (starts[:, None] + 1000 > centres - 500)).any()


def test_one_file_of_intervals_is_compared_with_the_genome_or_with_a_background(analysis, folder):
    analysis.peaks = folder / "bound.narrowPeak"
    assert analysis.findings[["rule", "n_consequent"]].to_numpy().tolist() == [
        [f"{WORD} -> bound", 100]
    ]
    assert any("other places in the genome" in line for line in analysis.check())
    analysis.peaks = folder / "free.narrowPeak"
    assert analysis.findings.empty
    analysis.update(peaks=folder / "bound.narrowPeak", background_peaks=folder / "free.narrowPeak")
    assert set(analysis.rules["consequent"]) == {"bound"}
    assert "compared with: the background peaks" in analysis.check()


def test_a_shuffle_keeps_dinucleotides_and_unknown_bases_and_draws_each_order_alike():
    text = "AACGTTGCANNACGATCAGTACA"
    encoded = encode_promoters("", {str(copy): text for copy in range(6000)})
    codes = shuffle_dinucleotides(encoded.codes, encoded.offsets, np.random.default_rng(0))
    shuffles = ["".join("ACGTN"[code] for code in row[:-1]) for row in codes.reshape(6000, -1)]
    assert all(Counter(pairwise(each)) == Counter(pairwise(text)) for each in set(shuffles))
    assert {each.index("NN") for each in shuffles} == {9}
    counts = np.array(list(Counter(each[11:] for each in shuffles).values()))
    assert len(counts) > 10
    assert np.abs(counts - counts.mean()).max() < 4 * np.sqrt(counts.mean())


def test_peaks_have_no_direction_so_an_order_goes_by_a_motifs_strand(simulation):
    made = simulation(n_genes=600)
    is_bound = np.arange(600) < 300
    made.plant(WORD, is_bound, (150, 200))
    made.plant(OTHER, is_bound, (0, 90))  # always to the right, which means nothing in a peak
    peaks = {"bound": {}, "free": {}}
    for number, letters in enumerate(made.promoters):
        peaks["bound" if is_bound[number] else "free"][f"peak_{number % 300}"] = "".join(letters)
    analysis = MotifRules(peaks=peaks, motifs=[WORD, OTHER], prune="none")
    assert not analysis.rules["antecedent"].str.contains(r">|\[").any()
    (typed,) = analysis.evaluate(f"{WORD} > {OTHER} -> bound").to_dict("records")
    assert typed["antecedent"] == f"{WORD}[fwd] > {OTHER}"
    assert 120 < typed["n_both"] < 180
    assert "bound:peak_0" in set(analysis.sites["gene"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"genome": None}, "bound.narrowPeak: gives intervals, so 'genome' must be set"),
        (
            {"peaks": pd.DataFrame({"chrom": ["chr9"], "start": [5], "end": [9]})},
            "No peak .on chr9",
        ),
        ({"peaks": {"chrom": ["chr1"] * 2, "start": [5, 9**9], "end": [9, 9**9 + 5]}}, "assembly"),
        ({"peaks": {"a": {"p": "ACGT"}, "b": {"q": "acgt"}}}, "Every peak is in 'a'"),
        ({"expression": pd.DataFrame({"x": [1]}, ["a"])}, "'expression' must be unset"),
    ],
)
def test_faults_are_explained(analysis, changes, message):
    analysis.update(**changes)
    with pytest.raises(InputError, match=message):
        analysis.check()


def test_regions_of_another_analysis_can_be_handed_over_as_peaks(folder, tmp_path):
    regions = [f"chr1:{summit - 200}-{summit + 200}" for summit in SUMMITS[:100]]
    (tmp_path / "study.toml").write_text(
        f"format = 1\n[sets.domains]\nregions = {regions}\n[motif_rules]\npeaks = 'set:domains'\n"
        f"genome = '{folder / 'genome.fa'}'\nmotifs = '{WORD}'"
    )
    findings = load_project(tmp_path / "study.toml").motif_rules.findings
    assert findings["rule"].tolist() == [f"{WORD} -> domains"]
