import re
from html import unescape

import pandas as pd
import pytest

from regulens.analyses.project.saving import loaded
from regulens.analyses.project.set_definition import Definition
from regulens.analyses.registry import ANALYSES
from regulens.dashboard.motif_rules.findings import telling_readings
from regulens.dashboard.registry import GUIDES
from regulens.dashboard.workbench.report import report


def test_an_unfinished_analysis_shows_its_fault_beside_the_others(demo):
    project = demo.copy(["motif_rules"]).copy(ANALYSES)
    project.sets.define("mine", Definition("motif_rules", pick="elm -> gut"))
    assert project.sets.hand_over("mine", "tissue_specificity", "specific_genes") == []
    text = report(loaded(project))
    assert '<h2>Tissue specificity</h2><div class="fault"' in text
    assert "birch &gt; cedar -&gt; muscle" in text
    assert "Live, from Motif rules: elm -&gt; gut." in text


def test_the_report_leads_with_each_groups_findings_and_states_the_test(demo):
    project = demo.copy(["motif_rules"])
    text = report(project)
    lead = text[text.index("<h3>Findings") : text.index('<div class="plots">')]
    assert re.findall(r'"group">(\w+).*?<tbody><tr><th>(.*?)<', lead) == [
        ("muscle", "birch &gt; cedar -&gt; muscle"),
        ("neuron", "alder -&gt; neuron"),
        ("gut", "elm -&gt; gut"),
    ]
    assert lead.count('class="logo"') == 4
    assert not re.search("<summary>(rules|sites):", text)
    assert "There is no finding for skin, glia, germline." in lead
    assert "regression on GC, CpG content and promoter length." in text
    assert "rules of one kind" in text
    for phrase in ("up to 600 bp", "as the gene start", "from motifs.jaspar (SHA", "own base freq"):
        assert phrase in text

    project.motif_rules.update(adjust_for=[], fdr_family="pooled", shuffle=True)
    text = report(project)
    assert "There is no finding." in text
    assert "exact test, with no adjustment" in text
    assert "all tested rules together" in text
    assert "strata" not in text[: text.index("<script>")]


def lead_of(demo, key):
    """The first column of the table that a report opens with, and its methods."""
    guide, snapshot = GUIDES[key], getattr(demo, key).snapshot()
    lead = unescape("".join(write(snapshot) for write in guide.leading_tables.values()))
    assert "_" not in lead
    names = re.findall("<tr><th>(.*?)</th><td>", lead.partition("<tbody>")[2])
    return names, guide.methods(snapshot)


@pytest.mark.slow
def test_the_other_reports_lead_with_their_strongest_results(demo):
    names, _ = lead_of(demo, "region_selection")
    assert names == demo.region_selection.domains.nlargest(10, "score")["domain"].tolist()

    demo.mark_rules.update(permutations=100, min_confidence=0.6)
    names, methods = lead_of(demo, "mark_rules")
    significant = demo.mark_rules.rules.query("significant")["rule"][:10].tolist()
    assert significant and names[: len(significant)] == significant
    assert "H3K9ac" in methods

    names, methods = lead_of(demo, "biclusters")
    assert sorted(names) == sorted(demo.biclusters.biclusters["bicluster"])
    assert "from 2,500 bp upstream to 2,500 bp downstream of the locus's summit" in methods

    demo.tissue_specificity.update(replicates=2, rounds=20)
    names, methods = lead_of(demo, "tissue_specificity")
    assert len(names) == len(demo.tissue_specificity.performance)
    assert names[0] == "Marks at the promoter"
    assert "expression alone" in methods


def test_a_reading_is_shown_only_where_it_says_more_than_the_rule():
    findings = pd.DataFrame(
        {
            "antecedent": ["a", "b & a", "a > b", "a & c", "c > b", '"d[1]"'],
            "reads_as": ["a", "a & b", "a > b", "2 copies of a", "a > b", "d[1]"],
        }
    )
    assert telling_readings(findings) == ["", "", "", "2 copies of a", "a > b", ""]


def test_the_methods_say_which_genes_and_cell_types_were_left_out(demo):
    analysis, methods = demo.motif_rules, GUIDES["motif_rules"].methods
    assert not re.search("were kept|were sought", methods(analysis.snapshot()))
    n_cell_types = len(analysis.composition)
    analysis.update(max_cell_types=2, cell_types=["gut"], adjust_for=[])
    text = methods(analysis.snapshot())
    assert "Only genes in 1 to 2 cell types were kept." in text
    assert f"Rules were sought for 1 of the {n_cell_types} cell types." in text
