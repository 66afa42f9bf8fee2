"""Inputs that trip similar tools, from the file to the result."""

import numpy as np
import pandas as pd
import pytest

from regulens import InputError, MarkRules, MotifRules, RegionSelection
from regulens.analyses.biclusters.tensor import build_tensor, read_loci
from regulens.analyses.core.track_set import open_tracks
from regulens.analyses.tissue_specificity.genes import study_genes
from regulens.cli.main import main
from regulens.data.tables.matrices import read_matrix
from regulens.data.tracks.sheet import TrackSource


def test_lower_case_bases_give_the_same_sites():
    analysis = MotifRules(
        promoters={"lower": "ttgataag", "upper": "TTGATAAG"},
        motifs="TGATAA",
        expression=pd.DataFrame({"x": [1, 0]}, index=["lower", "upper"]),
    )
    found = analysis.sites[["gene", "start", "end"]].to_numpy().tolist()
    assert found == [["lower", 1, 7], ["upper", 1, 7]]


def test_upstream_of_a_gene_on_the_minus_strand_lies_to_its_right(saved):
    loci = read_loci(saved("chr1 1000 2000 g 0 -\n", "loci.bed"), None, "tss")
    track = "chr1\t1900\t2000\t1\nchr1\t2000\t2100\t5\n"
    paths = [saved(track, f"{mark}.bedGraph").path for mark in ("H3K4me1", "H3K4me3")]
    tensor = build_tensor(
        None, open_tracks(TrackSource(paths), None), None, loci, [], 100, 500, 100
    )
    assert loci["summit"].tolist() == [1999]
    assert tensor.raw[0, 0].tolist() == [5, 1, 0, 0, 0, 0]


def test_two_rows_of_a_gene_are_one_before_any_fold_is_drawn(saved):
    table = read_matrix(saved("gene,a:1\nTP53,1\nALB,0\nTP53,3\n"), "feature")
    genes = study_genes(None, None, None, table)
    assert table.values.loc["TP53"].tolist() == [2]
    assert genes.table["gene"].tolist() == ["TP53", "ALB"]
    assert "(TP53) are merged by their mean" in genes.notices[0]


def test_a_hundred_thousand_rules_are_pruned_to_the_shortest():
    marks = pd.DataFrame(np.repeat([[1], [0]], [30, 100], axis=0) * np.ones(14)).add_prefix("m")
    analysis = MarkRules(marks=marks, transactions="genes", min_support=1, prune="none")
    assert len(analysis.rules) == 14 * (2**13 - 1)
    analysis.prune = "longer"
    assert len(analysis.rules) == 14 * 13


def test_the_command_reads_workbooks_and_parquet_and_keeps_names_as_text(saved, tmp_path, capsys):
    genes = ["<b>x</b>", "=1+1", "c"]
    sites = pd.DataFrame({"gene": genes[:2], "motif": "<b>x</b>", "start": 1, "end": 9})
    sites.to_parquet(tmp_path / "<b>sites.parquet")
    levels = pd.DataFrame({"gene": [*genes, "Total"], "<b>x</b>": [1, 1, 0, 2]})
    options = {"options": {"strings_to_formulas": False}}
    levels.to_excel(tmp_path / "x.xlsx", index=False, engine="xlsxwriter", engine_kwargs=options)
    study = saved(
        "format=1\n[motif_rules]\nsites='<b>sites.parquet'\nexpression='x.xlsx'", "p.toml"
    )
    assert main(["run", str(study.path), "--out", str(tmp_path / "out"), "--no-report"]) == 0
    assert "x.xlsx: left out 1 summary row (Total)" in capsys.readouterr().err
    written = tmp_path / "out/motif_rules/sites.tsv"
    assert pd.read_csv(written, sep="\t")["gene"].tolist() == ["<b>x</b>", "'=1+1"]
    again = MotifRules(sites=written, expression=tmp_path / "x.xlsx")
    assert again.evaluate('"<b>x</b>" -> "<b>x</b>"')["n_both"].tolist() == [2]


def test_one_input_serves_all_samples_even_under_the_name_of_one():
    random = np.random.default_rng(0)
    values = random.normal(size=(1000, 3)) + 2 * random.normal(size=(1000, 1))
    values[7, :2] += 20
    shared, apart = (
        RegionSelection(
            signal=pd.DataFrame(values, columns=["a:ChIP", "b:ChIP", name]).rename_axis("bin")
        )
        for name in ("a:Input", "c:Input")
    )
    assert shared.regions["start"].tolist() == [7]
    pd.testing.assert_frame_equal(shared.regions, apart.regions)


def test_one_of_two_conditions_of_the_transfer_tracks_can_be_picked(demo):
    analysis = demo.tissue_specificity
    analysis.update(replicates=2, features="promoter")
    other, expected = analysis.snapshot().other_tracks, analysis.transfer

    def sheet(first, second):
        tracks = [(t, first) for t in other.tracks] + [
            (t, second) for t in analysis.snapshot().track_set.tracks
        ]
        rows = [(str(track.source.path), track.mark, condition) for track, condition in tracks]
        return pd.DataFrame(rows, columns=["file", "mark", "condition"])

    analysis.transfer_tracks = sheet(analysis.snapshot().track_set.conditions[0], "treated")
    pd.testing.assert_frame_equal(analysis.transfer, expected)
    analysis.transfer_tracks = sheet("fed", "starved")
    with pytest.raises(InputError, match=r"fed, starved\. Pick one with `transfer_conditions`"):
        _ = analysis.transfer
    analysis.transfer_conditions = ["fed"]
    pd.testing.assert_frame_equal(analysis.transfer, expected)
