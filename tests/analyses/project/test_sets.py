import numpy as np
import pandas as pd
import pytest
from scipy.stats import hypergeom, ks_2samp

from regulens import InputError, load_project
from regulens.analyses.project.saving import script
from regulens.analyses.project.set_definition import Definition
from regulens.analyses.project.set_tests import SetTests
from regulens.analyses.registry import ANALYSES

SETS = """
[sets.domains]
from = "region_selection"
kind = "regions"

[sets.near_enhancers]
from = "biclusters"
pick = "H3K27ac,H3K4me1"
kind = "genes"

[sets.candidates]
genes = ["sim-1", "SIM00002", "nobody"]
"""
LINKS = [
    "biclusters.loci=set:domains",
    "biclusters.labels=none",
    "biclusters.values=none",
    "motif_rules.extra_consequents=set:near_enhancers",
]


@pytest.fixture
def with_sets(demo_file, tmp_path):
    def load(sets=SETS, changes=LINKS):
        path = tmp_path / "study.toml"
        path.write_text(load_project(demo_file).to_toml(tmp_path) + sets)
        return load_project(path, changes)

    return load


def test_regions_lead_to_biclusters_and_on_to_the_planted_motif(with_sets):
    project = with_sets()
    assert len(project.biclusters.snapshot().tensor.loci) == len(project.region_selection.domains)
    rules = project.motif_rules.rules.query("consequent == 'near_enhancers'")
    assert (rules["rule"].iloc[0], rules["significant"].iloc[0]) == (
        "hazel -> near_enhancers",
        True,
    )
    assert rules["n_consequent"].iloc[0] == len(project.sets["near_enhancers"])


def test_a_link_is_live_and_a_copy_has_its_own(with_sets):
    project = with_sets()
    other, before = project.copy(), project.motif_rules.snapshot().study.n_expressing[-1]
    project.region_selection.fdr = 1e-12
    assert project.motif_rules.snapshot().study.n_expressing[-1] < before
    assert other.motif_rules.snapshot().study.n_expressing[-1] == before


def test_a_fixed_list_matches_ids_and_names_and_counts_the_rest(with_sets):
    analysis = with_sets(changes=['motif_rules.extra_consequents=["set:candidates"]']).motif_rules
    assert analysis.snapshot().study.expressed[:, -1].nonzero()[0].tolist() == [0, 1]
    assert any("'candidates': matched 2 of 3 genes" in notice for notice in analysis.notices)


def test_a_run_of_one_analysis_saves_its_sets_and_runs_again(with_sets, tmp_path):
    project = with_sets()
    project.write_results(tmp_path / "out", ["motif_rules"])
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "motif_rules",
        "sets",
        "project.toml",
        "regulens.sha256",
    }
    assert (tmp_path / "out/sets/near_enhancers.txt").read_text().split() == project.sets[
        "near_enhancers"
    ]
    assert load_project(tmp_path / "out/project.toml").motif_rules.rules.equals(
        project.motif_rules.rules
    )


def test_the_genes_of_rules_and_of_predictions(with_sets):
    picks = {"motif_rules": "elm[100:250] -> gut", "mark_rules": "H3K9ac[+] -> H3K4me3[+]"}
    sets = "".join(
        f"\n[sets.{key}]\nfrom = '{key}'\npick = '{rule}'" for key, rule in picks.items()
    )
    project = with_sets(
        sets + "\n[sets.predicted]\nfrom = 'tissue_specificity'",
        ["tissue_specificity.replicates=1"],
    )
    assert (
        len(project.sets["motif_rules"])
        == project.motif_rules.evaluate(picks["motif_rules"])["n_both"][0]
    )
    assert (
        len(project.sets["mark_rules"])
        == project.mark_rules.snapshot().evaluate(picks["mark_rules"], False)["genes_both"][0]
    )
    assert (
        len(project.sets["predicted"]) == project.tissue_specificity.predictions["predicted"].sum()
    )


def test_tracks_and_gene_models_stand_in_for_a_table_of_marks(demo, demo_file):
    folder, analysis = demo_file.parent, demo.mark_rules
    analysis.update(
        marks=None,
        tracks=folder / "blood_tracks.tsv",
        genes=folder / "genes.gff3",
        transactions="genes",
    )
    analysis.update(min_confidence=0.5, max_items=2)
    assert analysis.snapshot().levels.values.shape == (2000, 5)
    assert "H3K27ac" in analysis.rules["rule"][0]
    assert not analysis.rules.query("significant")["rule"].str.contains("H3K9me3").any()


@pytest.mark.parametrize(
    ("sets", "changes", "message"),
    [
        (SETS, ["biclusters.loci=set:domain"], "Did you mean 'domains'"),
        ("\n[sets.a]\nfrom = 'bicluster'", [], "Did you mean 'biclusters'"),
        ("\n[sets.a]\nkind = 'genes'", [], r"line \d+: a set has either"),
        (
            "\n[sets.a]\nfrom = 'biclusters'\nkind = 'regions'",
            ["biclusters.loci=set:a"],
            "in a circle",
        ),
        (
            SETS.replace("H3K27ac,", "H3K9ac,"),
            LINKS,
            "In the set 'near_enhancers': There is no bicluster",
        ),
    ],
)
def test_a_faulty_set_is_explained(with_sets, sets, changes, message):
    with pytest.raises(InputError, match=message):
        _ = with_sets(sets, changes).motif_rules.rules


def test_sets_are_compared_among_the_genes_that_both_could_hold(with_sets):
    project = with_sets(changes=[])
    near, universe = set(project.sets["near_enhancers"]), project.biclusters.snapshot().universe
    listed = [*sorted(near)[:20], *sorted(universe.keys() - near)[:10]]
    names = [universe[gene].upper() for gene in listed]
    project.sets.define("typed", Definition(fixed=(*names, "sim-1", "nobody")))
    row = SetTests(project).compare("near_enhancers").set_index("set").loc["typed"]
    assert row[["n_universe", "n_other", "n_both"]].tolist() == [len(universe), 30, 20]
    assert (row["universe"], row["test"]) == ("the genes of Biclusters", "circular shifts")
    assert row["p_value"] < 0.01

    project.sets.define("genes", Definition("biclusters", fixed=tuple(near)))
    row = SetTests(project).compare("genes").set_index("set").loc["typed"]
    assert row["p_value"] == pytest.approx(hypergeom.sf(19, len(universe), len(near), 30))
    terms = SetTests(project).enrichment("genes", {"term": names, "all": universe})
    assert terms["p_value"].tolist() == pytest.approx([row["p_value"], 1])


def test_a_frozen_set_stays_and_is_saved(demo, tmp_path):
    live = Definition("region_selection", "regions")
    demo.sets.define("live", live)
    demo.sets.define("frozen", live.frozen(demo.sets["live"]))
    before = demo.sets["live"]
    demo.region_selection.fdr = 1e-12
    (tmp_path / "study.toml").write_text(demo.to_toml())
    sets = load_project(tmp_path / "study.toml").sets
    assert len(sets["live"]) < len(before)
    assert sets["frozen"].iloc[:, :3].to_numpy().tolist() == before.iloc[:, :3].to_numpy().tolist()


def test_a_hand_over_that_would_go_in_a_circle_changes_nothing(demo):
    demo.sets.define("own", Definition("biclusters", "regions"))
    before = demo.biclusters.settings
    with pytest.raises(InputError, match="in a circle"):
        demo.sets.hand_over("own", "biclusters", "loci")
    assert demo.biclusters.settings == before


@pytest.mark.parametrize("key", ANALYSES)
def test_the_script_reproduces_the_tables(with_sets, key):
    changes = ["tissue_specificity.replicates=2", "mark_rules.permutations=50", *LINKS]
    analysis = with_sets(changes=[*changes, "biclusters.permutations=5"]).analyses[key]
    if key == "motif_rules":
        analysis.update(hypotheses=["elm -> gut"], hypothesis_notes={"elm -> gut": "'\"\n)"})
    exec(script(analysis), variables := {})
    for name in analysis.tables:
        pd.testing.assert_frame_equal(variables[name], getattr(analysis, name))


def test_a_shuffle_is_declared_by_all_that_stands_on_it(with_sets):
    project = with_sets()
    project.region_selection.shuffle = True
    assert project.motif_rules.snapshot().shuffles == ["the data behind set:near_enhancers"]
    project.region_selection.shuffle = False
    assert project.motif_rules.snapshot().shuffles == []


def test_a_set_that_cannot_be_compared_gets_no_p_and_spares_the_others(with_sets):
    project = with_sets(changes=["region_selection.genes=none", "region_selection.gene_sets=none"])
    project.sets.define("some", Definition(fixed=tuple(project.sets["near_enhancers"][:5])))
    found = SetTests(project).compare("some").set_index("set")
    lacks_p = {"near_enhancers": False, "domains": True, "candidates": False}
    assert found["p_value"].isna().to_dict() == lacks_p
    outside = SetTests(project).compare("candidates").set_index("set").loc["near_enhancers"]
    assert np.isnan(outside["p_value"])
    assert "'candidates' and the genes of Biclusters have no gene" in outside["universe"]
    assert "needs 'genes' in Region selection" in found.loc["domains", "universe"]


def test_an_empty_set_does_not_pass_for_the_labels_of_the_atlas(with_sets):
    project = with_sets("[sets.none]\ngenes = []", ["tissue_specificity.specific_genes=set:none"])
    with pytest.raises(InputError, match="set:none: holds no gene"):
        project.tissue_specificity.check()


def test_a_list_of_unknown_genes_is_a_fault_and_matches_are_counted(demo):
    demo.sets.define("human", Definition(fixed=("TP53", "BRCA1")))
    demo.sets.define("gut", Definition("motif_rules", pick="elm -> gut"))
    demo.sets.define("some", Definition(fixed=(*demo.sets["gut"][:5], "TP53")))
    tests = SetTests(demo)
    with pytest.raises(InputError, match=r"'human' and .* have no gene in common"):
        tests.compare("human")
    found = tests.compare("some").set_index("set")
    assert found.loc["gut", "n_both"] == 5
    assert np.isnan(found.loc["human", "p_value"])
    assert "matched 5 of 6 genes" in tests.notices[0]


def test_a_set_is_tested_on_numbers_for_each_gene(demo):
    demo.sets.define("gut", Definition("motif_rules", pick="elm -> gut"))
    genes, random = demo.motif_rules.snapshot().study.genes, np.random.default_rng(0)
    is_own = genes.isin(demo.sets["gut"])
    noise = random.normal(size=len(genes))
    values = pd.DataFrame({"noise": noise, "planted": noise + is_own}, genes)
    values.loc["stranger"] = 9
    found = SetTests(demo).traits("gut", values).set_index("trait")
    exact = ks_2samp(noise[is_own], noise[~is_own]).pvalue
    assert found.loc["noise", "p_value"] == pytest.approx(exact, rel=0.01)
    assert (found["q_value"] < 0.05).to_dict() == {"planted": True, "noise": False}
