"""What the lessons say is what the demo shows."""

import pytest

from regulens import load_project
from regulens.analyses.core.settings import Input
from regulens.analyses.registry import ANALYSES
from regulens.dashboard.motif_rules.confounders import confounder_lines
from regulens.dashboard.registry import GUIDES
from regulens.dashboard.server.config import ServerConfig
from regulens.dashboard.workbench.formats import format_of
from regulens.data.demo.study import write_demo


@pytest.fixture
def lesson(demo):
    def steps(key):
        for step in GUIDES[key].lesson:
            analysis = demo.analyses[key].copy()
            analysis.update(**step.settings)
            yield analysis

    return steps


@pytest.fixture
def found(demo):
    def score(analysis):
        marks = GUIDES[analysis.key].score(
            analysis.snapshot(), ServerConfig(demo).planted(analysis)
        )
        return [bool(is_found) for is_found, _ in marks]

    return score


def test_each_analysis_has_a_lesson_and_a_format_for_each_input():
    for key, kind in ANALYSES.items():
        assert 4 <= len(GUIDES[key].lesson) <= 8
        assert all(format_of(key, n).text for n, d in kind.declared.items() if isinstance(d, Input))


def test_motif_lesson(lesson, found):
    first, strict, *_, shuffled = lesson("motif_rules")
    assert (found(first), found(shuffled)) == ([True] * 3, [False] * 3)
    assert len(first.findings) == 3
    assert first.findings.set_index("rule").loc["alder -> neuron", "similar"] == "aspen"
    assert shuffled.findings.empty
    assert strict.findings["rule"].tolist() == ["birch > cedar -> muscle"]
    assert set(strict.rules["finding"]) == {"birch > cedar -> muscle"}

    def measured(text):
        return first.evaluate(text).iloc[0]

    assert measured("cedar > birch -> muscle")["p_value"] > 0.05
    assert measured("cedar > birch -> muscle")["q_value"] > 0.5
    gain = measured("elm[100:250] -> gut")["confidence"] / measured("elm -> gut")["confidence"]
    assert gain == pytest.approx(2, abs=0.15)
    assert (
        first.snapshot().search_evidence(first.snapshot().parse("elm[100:250] -> gut"))[0]
        == 1 / 1001
    )
    assert round(measured("maple -> neuron")["p_value"], 2) == 0.09
    assert round(measured("maple[280:370] -> neuron")["p_value"], 3) == 0.002
    assert (
        first.snapshot().search_evidence(first.snapshot().parse("maple[280:370] -> neuron"))[0]
        > 0.1
    )
    assert shuffled.rules["p_value"].min() < 0.05
    assert not shuffled.rules["significant"].any()


def test_the_motif_lesson_shows_a_finding_that_is_only_gc(lesson, found):
    *_, plain, adjusted, _shuffled = lesson("motif_rules")
    rule = "willow -> germline"
    assert plain.findings["rule"].tolist() == [*adjusted.findings["rule"], rule]
    assert (len(adjusted.findings), found(adjusted)) == (3, [True] * 3)
    assert adjusted.evaluate(rule)["p_value"][0] > 0.05
    germline = adjusted.composition.set_index("consequent").loc["germline"]
    assert germline["gc"] > germline["gc_background"] + 0.02
    snapshot = adjusted.snapshot()
    assert snapshot.motif_library.motif("willow").probabilities[:, 1:3].sum(axis=1).mean() > 0.6
    assert "explained by GC" in confounder_lines(snapshot, snapshot.parse(rule))


@pytest.mark.parametrize("seed", [1, 2])  # the lesson's own test covers seed 0
def test_the_planted_motif_leads_its_look_alike_with_other_seeds(tmp_path, seed):
    findings = load_project(write_demo(tmp_path, seed)).motif_rules.findings
    assert findings.set_index("rule").loc["alder -> neuron", "similar"] == "aspen"


def test_mark_lesson(lesson, found):
    first, strict, lenient, _, shuffled = lesson("mark_rules")
    assert 0 < len(strict.snapshot().selection.coherent) < len(first.snapshot().selection.coherent)
    assert len(lenient.rules) > len(first.rules)
    assert found(lenient) == [True, True]
    rule = first.evaluate(GUIDES["mark_rules"].lesson[3].view_state["rule"]).iloc[0]
    assert rule["q_coexpressed"] < 0.05 < rule["q_genes"]
    assert (len(shuffled.rules), found(shuffled)) == (0, [False, False])


def test_bicluster_lesson(lesson, found):
    first, strict, lenient, plain, shuffled = lesson("biclusters")
    assert (found(first), found(strict)) == ([True] * 3, [True, True, False])
    assert len(lenient.biclusters.query("n_loci > 100 and not significant")) == 1
    faint = [
        a.snapshot().described.set_index("bicluster")["n_loci"]["H3K4me1+H3K4me2"]
        for a in (first, plain)
    ]
    assert faint[0] > 2 * faint[1]
    assert len(shuffled.biclusters) > 0
    assert not shuffled.biclusters["significant"].any()


def test_region_lesson(lesson, found):
    first, loose, narrow, broad, shuffled = lesson("region_selection")
    assert [found(each) for each in (first, broad, shuffled)] == [[True] * 2] * 2 + [[False] * 2]
    assert 0.5 < loose.agreement["precision"][0] < 0.75
    assert narrow.agreement["precision"][0] < 0.5
    assert shuffled.regions.empty


def test_tissue_lesson(lesson, found):
    first, strict, _, dropped, shuffled = lesson("tissue_specificity")
    base, *rest = (each.performance.iloc[0] for each in (first, strict, dropped, shuffled))
    assert (found(first), found(dropped)) == ([True, True], [False, True])
    assert (rest[0]["ppv"] > base["ppv"], rest[0]["auc"]) == (True, base["auc"])
    assert 0.6 < rest[1]["auc"] < base["auc"] - 0.1
    assert rest[2]["auc"] == pytest.approx(0.5, abs=0.08)
