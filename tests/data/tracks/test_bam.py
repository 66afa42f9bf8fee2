import gzip
import shutil
import struct
import subprocess
from operator import attrgetter

import numpy as np
import pysam
import pytest

from regulens import Biclusters, InputError, MarkRules, TissueSpecificity
from regulens.analyses.core.track_set import open_tracks, read_means
from regulens.data.intervals.windows import runs
from regulens.data.tracks import bam, bam_records
from regulens.data.tracks.bam import ReadRules
from regulens.data.tracks.sheet import TrackSource

# Flag, start from 1, mapping quality and the pair's length. Each read has 50 bases.
READS = [
    (0, 1, 30, 0),  # midpoint 100
    (0, 1, 30, 0),  # the same place and strand
    (16, 1, 30, 0),  # the other strand, whose midpoint is before the chromosome
    (0, 951, 30, 0),  # midpoint 1,050
    (16, 1001, 30, 0),  # midpoint 950
    (99, 1801, 30, 500),  # midpoint 2,050
    (99, 1801, 30, 300),  # midpoint 1,950
    (147, 2051, 30, -300),
    (147, 2251, 30, -500),
    (65, 2301, 30, 0),
    (0, 2401, 9, 0),
    (512, 2402, 30, 0),
    (256, 2403, 30, 0),
    (2048, 2404, 30, 0),
    (1024, 2405, 30, 0),
    (4, 2406, 0, 0),
]


def write_bam(path, reads, order="coordinate"):
    header = pysam.AlignmentHeader.from_text(f"@HD\tVN:1.6\tSO:{order}\n@SQ\tSN:1\tLN:3000\n")
    with pysam.AlignmentFile(path, "wb", header=header) as file:
        for flag, start, quality, length in reads:
            cigar = "*" if flag & 4 else "50M"
            line = f"r\t{flag}\t1\t{start}\t{quality}\t{cigar}\t=\t1\t{length}\t*\t*"
            file.write(pysam.AlignedSegment.fromstring(line, header))
    return path


def read(path, windows=None, **rules):
    tracks = open_tracks(TrackSource([path]), None, ReadRules(**rules))
    windows = windows or runs(["chr1"], 0, 1000, 3, {})
    return read_means(tracks, windows)[0].tolist(), tracks.notices[-1]


@pytest.mark.parametrize("batch", [1, 50, 200, 10_000])
def test_fragments_are_counted_and_the_rest_is_reported(tmp_path, monkeypatch, batch):
    monkeypatch.setattr(bam_records, "_BYTES_PER_BATCH", batch)
    monkeypatch.setenv("REGULENS_CACHE", str(tmp_path))
    counts, notice = read(write_bam(tmp_path / "a.bam", READS))
    assert counts == [3, 2, 1]
    assert notice.endswith(
        "a.bam: 6 fragments from 16 reads. Left out: 1 unmapped, 2 secondary or supplementary,"
        " 2 of low quality, 1 not in a proper pair, 2 duplicates."
    )


def test_each_rule_changes_the_counts_in_spite_of_the_cache(tmp_path):
    path = write_bam(tmp_path / "a.bam", READS)
    assert read(path)[0] == [3, 2, 1]
    assert read(path, min_mapq=9)[0] == [3, 2, 2]
    assert read(path, keep_duplicates=True)[0] == [4, 2, 2]
    assert read(path, fragment_length=2100)[0] == [2, 2, 2]


def test_every_analysis_of_tracks_follows_the_rules(tmp_path, saved):
    tracks = {"H3K4me3": write_bam(tmp_path / "a.bam", READS)}
    genes = saved("1\t1500\t2500\tg\t0\t+\n", "genes.bed").path
    marks = MarkRules(tracks=tracks, genes=genes)
    assert marks.snapshot().levels.values.iloc[0, 0] == 2  # fragments per kb from 500 to 2,500
    marks.update(min_mapq=9, fragment_length=100)
    assert marks.snapshot().levels.values.iloc[0, 0] == 2.5
    for kind in (Biclusters, TissueSpecificity):
        snapshot = kind(tracks=tracks, extra_tracks=tracks, min_mapq=9).snapshot()
        for track_set in (snapshot.all_tracks, snapshot.extra_set):
            assert "7 fragments" in track_set.notices[-1]


def test_the_fields_equal_pysams_whatever_the_cigar(tmp_path):
    header = pysam.AlignmentHeader.from_text("@SQ\tSN:1\tLN:300000\n@SQ\tSN:2\tLN:300000\n")
    cigars = ["50M", "5S20M3I10M7D12M3H", "10=1X500N20M2P", "1M1I" * 40_000]
    with pysam.AlignmentFile(tmp_path / "a.bam", "wb", header=header) as file:
        for i, cigar in enumerate(cigars):
            line = f"{'r' * (i + 1)}\t16\t{1 + i % 2}\t{i + 1}\t{i}\t{cigar}\t=\t1\t{-i}\t*\t*"
            file.write(pysam.AlignedSegment.fromstring(f"{line}\tNM:i:1", header))
    fields = attrgetter(
        *("flag", "mapping_quality", "reference_id", "reference_start", "reference_end"),
        "template_length",
    )
    with pysam.AlignmentFile(tmp_path / "a.bam") as file:
        (reads,) = bam_records.read_batches(file)
        assert list(zip(*reads, strict=True)) == list(map(fields, file))


@pytest.mark.parametrize(("offset", "value"), [(0, 3), (0, 1 << 30), (0, 9999), (4, 1), (16, 999)])
def test_a_faulty_record_in_sound_blocks_is_refused(tmp_path, offset, value):
    data = bytearray(gzip.decompress(write_bam(tmp_path / "a.bam", READS[:1]).read_bytes()))
    struct.pack_into("<i", data, len(data) - 42 + offset, value)  # the record has 42 bytes
    with pysam.BGZFile(str(tmp_path / "b.bam"), "wb") as file:
        file.write(bytes(data))
    with pytest.raises(InputError, match="truncated or damaged"):
        read(tmp_path / "b.bam")


def test_an_unsorted_file_of_any_name_is_read_into_overlapping_windows(tmp_path):
    path = write_bam(tmp_path / "reads", READS[::-1], "unsorted")
    density, notice = read(path, runs(["chr1", "chr1"], [0, 100], [500, 2000], 1, {}))
    assert density == [6, 3]
    assert "only flagged duplicates" in notice


def test_a_cut_damaged_or_empty_file_is_refused(tmp_path):
    whole = write_bam(tmp_path / "whole.bam", READS * 2000).read_bytes()
    middle = len(whole) // 2
    damaged = whole[:middle] + bytes(20) + whole[middle + 20 :]
    for number, content in enumerate([whole[:-28], whole[:middle], damaged]):
        path = tmp_path / f"{number}.bam"
        path.write_bytes(content)
        with pytest.raises(InputError, match=rf"{number}\.bam: .* truncated or damaged"):
            read(path)
    with pytest.raises(InputError, match=r"0 fragments from 1 read\. Left out: 1 unmapped"):
        read(write_bam(tmp_path / "none.bam", READS[-1:]))


@pytest.mark.parametrize(
    ("name", "chrom", "options"),
    [("K562_H3K4me3", "chr1", ["-f2", "-e", "tlen > 0"]), ("chr21_H3K36me3", "chr21", [])],
)
def test_the_bins_equal_those_from_samtools(shared, lacking, name, chrom, options):
    if not shutil.which("samtools"):
        lacking("samtools is not installed.")
    path = shared / f"data/chip/{name}.bam"
    command = ["samtools", "view", "-F0xF04", "-q10", *options, path]
    midpoints = []
    for line in subprocess.check_output(command, text=True).splitlines():
        _, flag, _, position, _, cigar, _, _, length, *_ = line.split("\t")
        start = int(position) - 1
        if options:
            midpoints.append(start + int(length) // 2)
        elif int(flag) & 16:
            midpoints.append(start + int(cigar.removesuffix("M")) - 100)
        else:
            midpoints.append(start + 100)
    windows = runs([chrom], 0, 250, 200_000, {})
    (density,), _ = bam.fragment_density(
        bam.Bam(path, name), [windows], ReadRules(keep_duplicates=True)
    )
    assert len(midpoints) > 20_000
    np.testing.assert_array_equal(
        density / 4, np.bincount(np.array(midpoints) // 250, minlength=200_000)
    )
