import numpy as np
import pandas as pd
import pytest

from regulens import load_project
from regulens.analyses.numerics.stats import benjamini_hochberg
from regulens.analyses.region_selection.enrichment import enrichment_table
from regulens.cli.main import main


@pytest.fixture
def mouse(shared):
    analysis = load_project(shared / "studies/mouse.toml").region_selection
    analysis.as_in_paper = True
    return analysis


def test_the_study_runs_and_agrees_with_the_peaks(shared, tmp_path):
    peaks = f"region_selection.peaks={shared}/data/mouse/*ChromTime*"
    assert (
        main(["run", str(shared / "studies/mouse.toml"), "--out", str(tmp_path), "--set", peaks])
        == 0
    )
    found = pd.read_csv(tmp_path / "region_selection/agreement.tsv", sep="\t").iloc[0]
    assert min(found["precision"], found["recall"]) > 0.75
    peak_file = pd.read_csv(tmp_path / "region_selection/domains.narrowPeak", sep="\t", header=None)
    assert np.ceil((peak_file[2] - peak_file[1]) / 1000).sum() == found["n_enriched"]
    assert (
        len(load_project(tmp_path / "project.toml").region_selection.regions) == found["n_enriched"]
    )


def test_the_papers_selection_agrees_with_macs2_and_enriches_fewer_terms(mouse, shared):
    assert len(mouse.regions) == pytest.approx(2342, abs=5)
    mouse.peaks = shared / "data/mouse/FLDN2a_macs2.broadPeak.gz"
    assert mouse.agreement[["precision", "recall"]].iloc[0].tolist() == pytest.approx(
        [0.91, 0.74], abs=0.005
    )
    terms = [table.query("significant") for table in (mouse.enrichment, mouse.peak_enrichment)]
    assert list(map(len, terms)) == pytest.approx([95, 114], abs=3)
    assert not pd.concat(terms)["names_mark"].any()


def test_the_tensor_with_the_inputs_is_conservative(mouse, shared):
    mouse.update(control="Input", peaks=f"{shared}/data/mouse/*ChromTime*")
    assert mouse.snapshot().decomposed.core.shape == (10, 5, 2)
    assert (mouse.regions["direction"] == "enriched").sum() == pytest.approx(317, abs=3)
    assert mouse.agreement[["precision", "recall"]].iloc[0].tolist() == pytest.approx(
        [1, 0.08], abs=0.005
    )


def test_the_inputs_alone_select_little(mouse):
    mouse.conditions = ["Input"]
    assert len(mouse.regions) == pytest.approx(61, abs=3)


def test_at_most_three_of_twenty_shifted_selections_enrich_a_term(mouse):
    snapshot = mouse.snapshot()
    random, total, tables = np.random.default_rng(0), len(snapshot.scores), []
    for seed in range(20):
        shifted = (snapshot.selected.rows + random.integers(1000, total - 1000)) % total
        tables.append(
            enrichment_table(snapshot.terms, snapshot.bins, shifted, "", 5000, 0.05, seed)
        )
    assert sum(table["significant"].any() for table in tables) <= 3
    assert sum((benjamini_hochberg(table["p_fisher"]) <= 0.05).any() for table in tables) > 0


def test_reads_as_bed_give_the_depth_of_their_bigwig(mouse, shared):
    folder = shared / "data/mouse"
    paths = [
        folder / "FLDN2a_H3K4me2.counts200.bw",
        folder / "reads/FLDN2a_H3K4me2.merged.chr19.bed.gz",
    ]
    mouse.update(tracks=paths, conditions=[])
    assert np.corrcoef(mouse.snapshot().finest.values.T)[0, 1] > 0.98
