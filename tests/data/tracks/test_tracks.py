import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pybigtools
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regulens import InputError
from regulens.analyses.core import track_set as track_layer
from regulens.analyses.core.track_set import means_by_mark, open_tracks, read_means
from regulens.data import cache, source
from regulens.data.genes.nearest import nearest_genes
from regulens.data.intervals.reader import read_intervals
from regulens.data.intervals.windows import around, oriented, runs, tiles
from regulens.data.source import Source
from regulens.data.tables.atlas import read_atlas
from regulens.data.tracks.sheet import TrackSource, guess_track
from regulens.data.tracks.signal import track_means


def bigwig(path, rows, sizes=None):
    pybigtools.open(str(path), "w").write(
        sizes or {"chr1": 1000}, ((*row[:3], float(row[3])) for row in rows)
    )
    return path


def opened(*paths, sizes=None):
    return open_tracks(TrackSource(list(paths)), sizes and Source(sizes))


@pytest.fixture(params=["bw", "bedGraph", "bedGraph.gz", "wig", "narrowPeak", "no_suffix"])
def track(request, tmp_path):
    """Writes (start, end, value) rows on chr1, of 1,000 bp, in one format."""

    def write(rows):
        path = tmp_path / f"track.{request.param}"
        if request.param in ("bw", "no_suffix"):
            return opened(bigwig(tmp_path / "t.bw", [("chr1", *row) for row in rows]).rename(path))
        form = {
            "wig": "variableStep chrom=chr1 span={3}\n{4} {2}\n",
            "narrowPeak": "chr1\t{0}\t{1}\t.\t0\t.\t{2}\t-1\t-1\t0\n",
        }
        form = form.get(request.param, "chr1\t{0}\t{1}\t{2}\n")
        text = "track name=t\n" + "".join(form.format(s, e, v, e - s, s + 1) for s, e, v in rows)
        path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
        return opened(path, sizes={"chr1": 1000})

    return write


def test_uncovered_bases_count_as_zero_and_the_last_tile_is_short(track):
    tracks = track([(20, 30, 5), (950, 1000, 2)])
    assert read_means(tracks, runs(["chr1"], 0, 100, 2, tracks.sizes))[0].tolist() == [0.5, 0]
    assert read_means(tracks, tiles(tracks.sizes, 300))[0][3] == 1


def test_profiles_reverse_on_the_minus_strand_and_are_missing_past_an_end(track):
    tracks, is_minus = (
        track([(0, 50, 1), (200, 300, 3), (900, 1000, 7)]),
        np.array([False, True, False]),
    )
    windows = around(
        np.array(["1"] * 3), np.array([950, 199, 150]), is_minus, 200, 100, 4, tracks.sizes
    )
    expected = [[0, 3.5, 7, np.nan], [0, 3, 0, 0.5], [1, 0, 1.5, 1.5]]
    np.testing.assert_array_equal(oriented(read_means(tracks, windows)[0], is_minus), expected)


intervals = st.tuples(st.sampled_from(["chr1", "chr2"]), st.integers(0, 90), st.integers(0, 30))


@given(st.lists(intervals, min_size=1), st.lists(intervals, min_size=1, max_size=5))
def test_depth_equals_counting_each_base(tmp_path_factory, reads, windows):
    path = tmp_path_factory.mktemp("reads") / "reads.bed"
    path.write_text(
        "".join(f"{chrom}\t{start}\t{start + size}\t+\n" for chrom, start, size in reads)
    )
    depth = {"chr1": np.zeros(200), "chr2": np.zeros(200)}
    for chrom, start, size in reads:
        depth[chrom][start : start + size] += 1
    expected = [
        depth[c][s + i * (w + 1) :][: w + 1].mean() for c, s, w in windows for i in range(3)
    ]
    chrom, start, size = zip(*windows, strict=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source, "_BLOCK", 40)
        found = track_means(Source(path), runs(chrom, start, np.add(size, 1), 3, {}))
    np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_fixed_step_wig_goes_on_across_blocks(saved, monkeypatch):
    monkeypatch.setattr(source, "_BLOCK", 50)
    wig = saved(
        "fixedStep chrom=chr1 start=11 step=10 span=5\n" + "".join(f"{v}\n" for v in range(40))
    )
    assert track_means(wig, runs(["chr1"], 10, 10, 40, {})).tolist() == (np.arange(40) / 2).tolist()


@pytest.mark.parametrize("width", [3, 4, 6, 10, 14])
@pytest.mark.parametrize("delimiter", ["\t", " ", ","])
def test_any_width_of_bed_gives_the_same_coordinates(saved, width, delimiter):
    rest = ["n", "0", "-", "1.5", "-1", "-1", "-1", "a", "b", "c", "d"]
    rows = [
        delimiter.join(["chr1", *ends, *rest][:width]) for ends in (["10", "20"], ["1e+03", "2000"])
    ]
    text = "\r\n".join(
        ["browser position chr1", "track name=x", "# note", "", rows[0], "", rows[1]]
    )
    found = read_intervals(saved(text))
    assert found[["start", "end", "summit"]].to_numpy().tolist() == [
        [10, 20, 15],
        [1000, 2000, 1500],
    ]


def test_a_header_is_skipped_and_a_summit_is_used(saved):
    header = "chrom\tchromStart\tchromEnd\tname\tscore\tstrand\tsignal\tp\tq\tpeak\n"
    assert read_intervals(saved(f"{header}1\t10\t90\t.\t0\t.\t2.5\t-1\t-1\t7\n"))[
        "summit"
    ].tolist() == [17]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# x\nchr1\t1\t2\nchr1\t500\t100\n", "line 3: '100' .* is before the start"),
        ("chr1\t1\t2\nchr1\t1\n", "line 2: this row has 2 columns"),
        ("chr1\t1\t2\n\nchr1\t-5\t9\n", "line 3: '-5' .* is not a whole number from 0"),
        ("chr1\t1\t2\t0.5\nchr1\t3\t4\thigh\n", "line 2: 'high' .* is not a number"),
        ("variableStep chrom=chr1\n5 1\n7 x\n", "line 3: expected a position"),
        ("track name=x\n", "holds no interval"),
        (gzip.compress(b"BAM\1\0\0"), "the BAM file is truncated or damaged"),
        (b"CRAM\3\0", "samtools view -b -o input.bam input.txt"),
    ],
)
def test_a_faulty_track_names_the_line_and_cause(saved, text, message):
    with pytest.raises(InputError, match=f"input.txt.*{message}"):
        opened(saved(text).path)


def test_chromosome_names_are_matched_with_a_notice(tmp_path):
    tracks = opened(
        bigwig(
            tmp_path / "t.bw", [("chr1", 0, 10, 1), ("chrM", 0, 10, 2)], {"chr1": 99, "chrM": 99}
        )
    )
    assert read_means(tracks, runs(["1", "MT"], 0, 10, 1, tracks.sizes))[0].tolist() == [1, 2]
    assert "1 = chr1, MT = chrM" in tracks.matching("The loci", ["1", "MT"])[0]
    with pytest.raises(InputError, match=r"\(scaffold_1\) and .*t.bw \(chr1, chrM\) have no"):
        tracks.matching("The loci", ["scaffold_1"])


def test_mixed_assemblies_are_refused(tmp_path):
    paths = [
        bigwig(tmp_path / f"{size}.bw", [("chr1", 0, 9, 1)], {"chr1": size})
        for size in (1000, 1200)
    ]
    with pytest.raises(InputError, match=r"assemblies differ: chr1 has 1,000 bp in .*1,200"):
        opened(*paths)


@pytest.mark.parametrize("share", [0.2, 0.6, 0.99])
def test_a_truncated_bigwig_never_passes(tmp_path, share):
    path = bigwig(tmp_path / "t.bw", [("chr1", at, at + 1, at) for at in range(1000)])
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match="truncated"):
        opened(path)


def test_a_glob_guesses_marks_averages_replicates_and_leaves_out_inputs(tmp_path, monkeypatch):
    monkeypatch.setattr(track_layer, "_SECONDS_WORTH_PROCESSES", 0)
    for name, value in (("a_H3k04me1.bw", 2), ("b_h3k4ME1.bw", 4), ("a_input.bw", 99)):
        bigwig(tmp_path / name, [("chr1", 0, 1000, value)])
    tracks = open_tracks(TrackSource(tmp_path / "*.bw"), None).without_controls([])
    assert means_by_mark(tracks, tiles(tracks.sizes, 1000)) == {"H3K4me1": 3}
    assert "1 control track" in tracks.notices[-1]


def test_the_cache_is_rebuilt_if_damaged_never_stale_and_bounded(tmp_path, monkeypatch):
    monkeypatch.setenv("REGULENS_CACHE", str(tmp_path / "cache"))

    def mean(value=None):
        path = bigwig(tmp_path / "t.bw", [("chr1", 0, 1000, value)]) if value else tmp_path / "t.bw"
        return read_means(opened(path), tiles({"chr1": 1000}, 1))[0].mean()

    assert mean(1) == 1
    (entry,) = (tmp_path / "cache").iterdir()
    whole = entry.read_bytes()
    for damaged in (whole[:100], whole[:2000] + b"\7" * 8 + whole[2008:]):
        entry.write_bytes(damaged)
        assert mean() == 1
    monkeypatch.setattr(cache, "MAX_BYTES", 2.5 * len(whole))
    assert [mean(value) for value in (2, 3, 4)] == [2, 3, 4]
    assert len(list((tmp_path / "cache").iterdir())) == 2


def test_the_nearest_gene_goes_by_the_tss_on_its_strand():
    rows = [("plus", "chr1", "+", 100, 900), ("minus", "chr1", "-", 1000, 2000)]
    genes = pd.DataFrame(rows, columns=["gene", "chrom", "strand", "start", "end"]).assign(name="")
    found = nearest_genes(genes, ["1", "1", "2"], [1010, 2000, 100])
    assert found[["gene", "distance"]][:2].to_numpy().tolist() == [["plus", 910], ["minus", 1]]
    assert found.iloc[2].isna().all()


@pytest.mark.parametrize(
    ("name", "mark", "condition"),
    [
        ("wgEncodeBroadHistoneGm12878H3k04me1StdPk.bw", "H3K4me1", "ChIP"),
        ("H3R2me2a_1.bw", "H3R2me2a", "ChIP"),
        ("H3K9acS10ph.bw", "H3K9acS10ph", "ChIP"),
        ("H3K27ac_fc_over_control.bw", "H3K27ac", "ChIP"),
        ("control_H3K27ac_rep1.bw", "H3K27ac", "ChIP"),
        ("H3K27ac_input.bw", "H3K27ac", "Input"),
        ("CTCF_rep2.bw", "CTCF", "ChIP"),
    ],
)
def test_marks_are_told_from_file_names(name, mark, condition):
    track = guess_track(Path(name))
    assert (track.mark, track.condition) == (mark, condition)


def test_an_input_is_a_control_without_a_column_of_conditions(saved):
    saved("chr1\t0\t5\n", "a.bed")
    sheet = TrackSource(saved("file,mark\na.bed,H3K27ac\na.bed,Input\n").path)
    assert [track.is_control for track in sheet.tracks] == [False, True]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("chr1\t0\t10\t0\nchr1\t10\t20\t7.5\n", [0, 7.5]),
        ("chr1\t0\t10\t1\nchr1\t10\t20\t2\n", [1, 1]),
        ("chr1\t10\t20\t.\t0\t.\t55\t-1\t-1\t5\n", [0, 55]),
        ("chr1 10 20 n 0 + 10 20 255,0,0\n", [0, 1]),
        ("585\tchr1\t10\t20\tCpG: 116\t9\n", [0, 1]),
    ],
)
def test_what_people_call_bed(saved, text, expected):
    assert track_means(saved(text, "t.bed"), runs(["chr1"], 0, 10, 2, {})).tolist() == expected


def test_a_summit_in_memory_is_used():
    frame = pd.DataFrame({"chrom": ["1"], "start": [1000], "end": [2000], "summit": [1100]})
    assert read_intervals(Source(frame))["summit"].tolist() == [1100]


def test_an_atlas_keeps_numeric_ids_out_of_its_tissues(saved):
    atlas = read_atlas(saved("symbol,entrez,blood,liver,brain,note\nTP53,7157,1,2,3,seen\n"))
    assert list(atlas.values) == ["blood", "liver", "brain"]


def test_track_lines_tell_the_kind_and_two_tracks_are_not_added_up(saved):
    one, windows = "track type=bedGraph name=a\nchr1\t0\t10\t5\n", tiles({"chr1": 10}, 10)
    assert track_means(saved(one, "a.bed"), windows).tolist() == [5]
    with pytest.raises(InputError, match="holds several tracks"):
        track_means(saved(one + one.replace("=a", "=b"), "b.bed"), windows)


@pytest.mark.parametrize(
    ("rest", "summit"), [("0\t100\t0\t7", 50), ("5.5\t8.2\t6.1\t7", 7)], ids=["BED9+1", "peak"]
)
def test_only_a_peak_has_a_summit_in_its_tenth_column(saved, rest, summit):
    row = f"chr1\t0\t100\ta\t0\t+\t{rest}\n"
    assert read_intervals(saved(row, "a.bed"))["summit"].tolist() == [summit]


@pytest.mark.parametrize(("bases_worth", "bytes_worth"), [(2000, 0), (0, 0), (0, 10**6)])
def test_runs_that_touch_or_overlap_have_the_means_of_their_bases(
    tmp_path, monkeypatch, bases_worth, bytes_worth
):
    """The runs are read in clusters, one by one, and from the whole file."""
    monkeypatch.setenv("REGULENS_CACHE", str(tmp_path))
    monkeypatch.setattr("regulens.data.tracks.bigwig._BASES_WORTH_A_CALL", bases_worth)
    monkeypatch.setattr("regulens.data.tracks.bigwig._BYTES_WORTH_A_RUN", bytes_worth)
    random = np.random.default_rng(0)
    bases = np.repeat(random.choice([0, 1, 2.5, 7, np.nan], 1000), 5)
    rows = [("chr1", at, at + 5, bases[at]) for at in range(0, 5000, 5) if bases[at] != 0]
    tracks = opened(bigwig(tmp_path / "t.bw", rows, {"chr1": 5000}))
    starts = np.append(random.integers(0, 4880, 60), [0, 4880])
    sizes = np.append(random.integers(1, 40, 60), [40, 40])
    means = read_means(tracks, runs(["chr1"] * 62, starts, sizes, 3, tracks.sizes))[0]
    expected = [
        np.nan_to_num(bases[start : start + 3 * size]).reshape(3, size).mean(axis=1)
        for start, size in zip(starts, sizes, strict=True)
    ]
    np.testing.assert_allclose(means, np.concatenate(expected), rtol=1e-6)
