"""Known answers: the motif paper's tables, and MAST's own output."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from regulens import MotifRules
from regulens.analyses.motif_rules.similarity import similarities, stacked_columns
from regulens.analyses.numerics.stats import benjamini_hochberg


def test_the_papers_tables(shared, from_sites):
    rows = pd.read_csv(shared / "reference/motif_rule_tables.tsv", sep="\t")
    assert (len(rows), (rows["consistent"] == "yes").sum()) == (57, 52)
    for row in rows.itertuples():
        first = row.n_antecedent - row.n_both
        expressed = [first <= gene < first + row.n_consequent for gene in range(row.n)]
        sites = [(gene, "m", 0, 5) for gene in range(row.n_antecedent)]
        rule = from_sites(sites, {"x": expressed}, test="chi_square").evaluate("m -> x").iloc[0]
        assert rule["p_value"] == pytest.approx(row.recomputed_p, rel=1e-5)
        if row.consistent == "yes":
            assert rule["p_value"] == pytest.approx(row.printed_p, rel=0.02)
            assert rule["confidence"] == pytest.approx(row.printed_confidence, abs=0.0051)
            assert rule["lift"] == pytest.approx(row.recomputed_lift, abs=1e-4)
            assert rule["support"] == pytest.approx(row.printed_support, abs=0.0051)


def test_the_papers_correction_selects_its_ten_rules(shared):
    rows = pd.read_csv(shared / "reference/motif_rule_bh.tsv", sep="\t")
    q = benjamini_hochberg([*rows["printed_p"], *[1] * (51 - len(rows))])
    assert (q[: len(rows)] <= 0.05).tolist() == (rows["selected"] == "yes").tolist()
    assert (q <= 0.05).sum() == 10


@pytest.fixture(scope="module")
def mast(shared):
    folder = shared / "reference/mast"
    output = ElementTree.parse(folder / "mast.INO_up800.tcm.xml").getroot()
    analysis = MotifRules(
        promoters=folder / "INO_up800.fasta",
        motifs=folder / "meme.INO_up800.tcm.txt",
        expression=pd.DataFrame({"x": 1}, index=[s.get("name") for s in output.iter("sequence")]),
        as_in_paper=True,
    )
    return analysis, output


def test_masts_combined_p_values(mast):
    analysis, output = mast
    expected = [float(score.get("combined_pvalue")) for score in output.iter("score")]
    assert [float(f"{p:.2e}") for p in np.exp(analysis.snapshot().log_combined_p())] == expected
    assert len(expected) == 7


def test_masts_sites(mast):
    analysis, output = mast
    expected = {
        (
            s.get("name"),
            int(h.get("idx")),
            801 - int(h.get("pos")),
            h.get("rc"),
            float(h.get("pvalue")),
        )
        for s in output.iter("sequence")
        for h in s.iter("hit")
    }
    rows = analysis.snapshot().motif_library.rows
    found = {
        (s.gene, rows[s.motif], s.end, "ny"[s.strand == "-"], float(f"{s.p_value:.1e}"))
        for s in analysis.sites.itertuples()
    }
    assert found == expected
    assert len(expected) == 27


def test_masts_motif_correlation(mast):
    analysis, output = mast
    first, second = analysis.snapshot().motif_library.matrices.values()
    expected = float(next(output.iter("correlation")).get("value"))
    assert similarities(stacked_columns([first, second]), 1)[0] == pytest.approx(
        expected, abs=0.005
    )
