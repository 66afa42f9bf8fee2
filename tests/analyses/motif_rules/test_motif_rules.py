import re
from io import StringIO

import numpy as np
import pandas as pd
import pytest

from regulens import InputError, MotifRules, load_project
from regulens.analyses.project.writing import result_files
from regulens.data.demo.study import write_demo
from regulens.data.export.text import to_tsv
from regulens.data.sequences.fasta import reverse_complement


@pytest.fixture
def analysis(demo):
    return demo.motif_rules


def significant(table):
    return set(table.loc[table["significant"], "rule"])


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_the_planted_rules_order_and_window_are_found(tmp_path, seed):
    analysis = load_project(write_demo(tmp_path, seed)).motif_rules
    found = significant(analysis.rules)
    assert {"alder -> neuron", "birch > cedar -> muscle", "elm -> gut"} <= found
    assert "cedar > birch -> muscle" not in found
    assert analysis.rules.set_index("rule").loc["birch > cedar -> muscle", "p_order"] < 1e-8
    window = analysis.windows.set_index("original").loc["elm -> gut"]
    assert abs(window["window_start"] - 100) <= 20 >= abs(window["window_end"] - 250)
    assert window["significant"]
    assert window["p_search"] == 1 / 1001
    assert window["p_original"] == analysis.evaluate("elm -> gut")["p_value"][0]
    assert analysis.windows.query("consequent == 'neuron'")["significant"].tolist() == [False]


@pytest.mark.slow
def test_shuffled_labels_give_nothing_by_default_and_much_the_papers_way(analysis):
    levels, random = analysis.snapshot().levels.values, np.random.default_rng(0)
    by_default = papers_way = 0
    for _ in range(20):
        analysis.expression = levels.set_axis(random.permutation(levels.index))
        by_default += analysis.rules["significant"].any()
        bold = analysis.copy()
        bold.update(test="chi_square", fdr_family="mined", prune="none", min_confidence=0.35)
        papers_way += bold.rules["significant"].any()
    assert by_default <= 2
    assert papers_way >= 10


def test_q_stays_when_confidence_and_lift_move(analysis):
    before = analysis.rules.set_index("rule")["q_value"]
    analysis.update(min_confidence=0.3, min_lift=1.5)
    after = analysis.rules.set_index("rule")["q_value"]
    assert 0 < len(after) < len(before)
    assert after.equals(before[after.index])


def test_passengers_are_hidden_and_are_no_findings(analysis):
    shown, findings = analysis.rules, analysis.findings
    analysis.prune = "none"
    hidden = analysis.rules[~analysis.rules["rule"].isin(shown["rule"])]
    assert hidden["significant"].any()
    assert (hidden[["q_added", "q_order"]].max(axis=1) > 0.05).all()
    assert analysis.findings["rule"].equals(findings["rule"])


def test_picking_a_consequent_equals_filtering(analysis):
    analysis.update(prune="none", grammar=["copies"])  # gaps are searched as far as room allows
    everything = analysis.rules
    analysis.cell_types = ["gut"]
    columns = [name for name in everything if name[:2] != "q_"][:-3]
    expected = everything.loc[everything["consequent"] == "gut", columns].reset_index(drop=True)
    assert analysis.rules[columns].equals(expected)


@pytest.mark.parametrize("family", ["tested", "pooled", "mined"])
def test_a_mined_rule_pasted_as_a_hypothesis_has_the_same_figures(analysis, family):
    analysis.update(window=(50, 500), max_motifs=3, prune="none", fdr_family=family)
    rules = analysis.rules.iloc[::97].reset_index(drop=True)
    analysis.hypotheses = rules
    columns = list(rules.loc[:, :"p_layout"].drop(columns=["q_added", "q_order"]))
    pd.testing.assert_frame_equal(analysis.hypotheses[columns], rules[columns], check_dtype=False)


def test_new_hypotheses_join_the_family_once(analysis):
    def count_tests():
        families = analysis.snapshot().families.by_kind.values()
        return sum(len(family.p_values) + family.untested for family in families)

    size = count_tests()
    analysis.hypotheses = ["elm[0:50] & oak -> gut", "oak & elm[0:50] -> gut", "TGACTCA -> *"]
    assert count_tests() == size + 1 + 6
    assert len(analysis.hypotheses) == 8


def test_a_window_chosen_by_eye_must_pass_its_search(analysis):
    analysis.hypotheses = ["alder[200:500] -> neuron", "elm[100:250] -> gut"]
    assert (analysis.hypotheses["q_value"] < 1e-4).all()
    assert analysis.hypotheses["significant"].tolist() == [False, True]
    plain = analysis.settings | {"as_in_paper": True}
    assert MotifRules(**plain).hypotheses["significant"].tolist() == [True, True]


def test_the_window_on_all_sites_must_pass_the_search_too(analysis):
    analysis.hypotheses = ["alder[300:600] -> neuron"]
    own = analysis.hypotheses[["p_value", "p_search", "significant"]]
    analysis.update(window=(300, 600), hypotheses=["alder -> neuron"])
    assert analysis.hypotheses[list(own)].equals(own)
    assert not own["significant"].any()


def test_an_unbounded_hypothesis_gets_its_best_window(analysis):
    analysis.hypotheses = ["oak -> glia", "oak[0:90] -> skin", "oak & fir -> skin"]
    assert set(analysis.windows["original"]) - significant(analysis.rules) == {"oak -> glia"}


def test_the_combined_effect_lists_the_rule_without_each_motif(analysis):
    effect = analysis.snapshot().combined_effect(
        analysis.snapshot().parse("birch[0:500] > cedar -> muscle")
    )
    assert effect["antecedent"].tolist() == ["birch[0:500] > cedar", "cedar", "birch[0:500]"]
    assert effect["p_value"].idxmin() == 0


def test_the_sites_table_in_place_of_promoters_gives_the_same_rules(analysis, saved):
    sites = saved(to_tsv(analysis.sites), "sites.tsv").path
    again = MotifRules(**analysis.settings | {"sites": sites, "promoters": None, "motifs": None})
    assert any("without the sequences" in notice for notice in again.notices)
    analysis.adjust_for = []
    columns = ["n", "n_antecedent", "n_both", "p_value", "q_value"]
    assert again.rules[columns].equals(analysis.rules[columns])


def test_promoters_from_the_genome_give_the_same_rules_and_a_bed_of_the_sites(analysis, demo_file):
    expected, folder = analysis.rules, demo_file.parent
    analysis.update(
        promoters=None,
        genome=folder / "genome.fa",
        genes=folder / "genes.gff3",
        promoter_length=600,
    )
    assert analysis.rules.equals(expected)
    analysis.motifs = "TTGACGA"
    records = (
        record.split("\n", 1) for record in (folder / "genome.fa").read_text().split(">")[1:]
    )
    genome = {header.split()[0]: bases.replace("\n", "") for header, bases in records}
    bed = pd.read_csv(StringIO(result_files(analysis)["sites.bed"]), sep="\t", header=None)
    assert len(bed) == len(analysis.sites) > 50
    for chrom, start, end, _, _, strand in bed.itertuples(index=False):
        bases = genome[chrom][start:end]
        assert (bases if strand == "+" else reverse_complement(bases)) == "TTGACGA"


def test_look_alikes_are_listed_and_dropped_only_on_request(analysis):
    assert analysis.snapshot().look_alikes("alder")["motif"].tolist() == ["aspen"]
    counts = analysis.evaluate("aspen -> neuron")["n_antecedent"]
    analysis.max_similarity = 0.6
    assert "aspen" not in set(analysis.sites["motif"])
    assert any("1 motif with a similarity above 0.6" in notice for notice in analysis.notices)
    assert analysis.evaluate("aspen -> neuron")["n_antecedent"].equals(counts)


@pytest.mark.parametrize("name", ["min_support", "min_confidence", "min_lift"])
def test_an_empty_result_names_a_value_that_brings_rules_back(analysis, name):
    setattr(analysis, name, {"min_support": 400, "min_confidence": 1, "min_lift": 50}[name])
    assert analysis.rules.empty
    assert name.removeprefix("min_") in analysis.advice
    analysis.update(
        prune="none", **{name: float(re.findall(r"to ([\d.]+)\.$", analysis.advice)[0])}
    )
    assert not analysis.rules.empty


def test_a_support_that_no_pattern_reaches_gives_empty_tables(analysis):
    analysis.min_support = 1900
    files = result_files(analysis)
    for name in ("rules", "hypotheses", "windows"):
        assert len(files[f"{name}.tsv"].splitlines()) == 1
    assert "support" in analysis.advice


def test_max_cell_types_counts_all_of_the_tables_types(from_sites):
    expressed = {"x": [1, 1, 0, 0], "y": [0, 1, 1, 0]}
    analysis = from_sites([(0, "a", 0, 5)], expressed, max_cell_types=1, cell_types=["x"])
    assert analysis.snapshot().study.genes.tolist() == ["g0", "g2"]
    assert any("Left out 2 genes" in notice for notice in analysis.notices)


def test_tables_with_no_gene_in_common_show_ids_from_each(analysis):
    analysis.expression = pd.DataFrame({"x": [1]}, index=["TP53"])
    with pytest.raises(InputError, match=r"promoters\.fa.*no gene in common.*TP53.*SIM00001"):
        _ = analysis.rules


def test_a_jaspar_group_needs_no_file(analysis):
    analysis.motifs = "jaspar:nematodes"
    assert "pha-4" in analysis.snapshot().motif_library.names
    assert len(analysis.sites) > 1000
