from regulens.analyses.project.saving import loaded
from regulens.analyses.project.sets import Definition
from regulens.analyses.registry import ANALYSES
from regulens.dashboard.workbench.report import report


def test_an_unfinished_analysis_shows_its_fault_beside_the_others(demo):
    project = demo.copy(["motif_rules"]).copy(ANALYSES)
    project.sets.define("mine", Definition("motif_rules", pick="elm -> gut"))
    assert project.sets.hand_over("mine", "tissue_specificity", "specific_genes") == []
    text = report(loaded(project))
    assert '<h2>Tissue specificity</h2><div class="fault"' in text
    assert "birch &gt; cedar -&gt; muscle" in text
    assert "Live, from Motif rules: elm -&gt; gut." in text
