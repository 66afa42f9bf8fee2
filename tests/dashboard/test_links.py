"""A link gives its maker's state, whatever the tab that opens it held."""

from dataclasses import replace

import pytest

from regulens.analyses.project.set_definition import Definition
from regulens.dashboard.registry import GUIDES
from regulens.dashboard.server.config import ServerConfig
from regulens.dashboard.workbench.following import follow
from regulens.dashboard.workbench.links import Address, link_to
from regulens.dashboard.workbench.view_state import show_view
from regulens.dashboard.workbench.workspace import Workspace


@pytest.fixture
def tabs(demo):
    config = ServerConfig(demo)
    return Workspace(config), Workspace(config)


def link(workspace, page, **view_state):
    address, left_out = link_to(workspace.project, workspace.config.project, page, view_state)
    return Address.read(address.query), left_out


@pytest.mark.parametrize(
    ("key", "settings"),
    [
        ("motif_rules", {}),
        ("motif_rules", {"window": (10, 200), "hypotheses": ["elm & alder -> gut"]}),
        ("motif_rules", {"as_in_paper": True, "test": "fisher", "cell_types": ["gut"]}),
        ("motif_rules", {"cell_types": ["a,b", "1"]}),
        ("mark_rules", {"min_ec": None, "prune": "none"}),
        ("tissue_specificity", {"tissue": "none", "transfer_tissue": "1.50", "features": []}),
    ],
)
def test_a_link_replaces_the_settings_of_a_used_tab_and_can_be_undone(tabs, key, settings):
    teacher, student = tabs
    teacher.project.analyses[key].update(**settings)
    student.project.analyses[key].update(shuffle=True, seed=7)
    if key == "motif_rules":
        student.project.motif_rules.as_in_paper = "as_in_paper" not in settings
    before = student.project.content()
    (offer,) = follow(student, link(teacher, key)[0])
    assert student.project.content() == teacher.project.content()
    assert "Shuffle the data" in offer.text
    offer.accept()
    assert student.project.content() == before


def test_pins_are_merged_and_those_on_a_set_stay_behind(tabs):
    teacher, student = tabs
    teacher.project.sets.define("near", Definition(fixed=("SIM00001", "SIM00002")))
    teacher.project.sets.hand_over("near", "motif_rules", "extra_consequents")
    teacher.project.motif_rules.hypotheses = ["hazel -> near", "elm -> gut"]
    student.project.motif_rules.pin("alder -> neuron", note="mine")
    address, left_out = link(teacher, "motif_rules", text="hazel -> near", tab="Gaps")
    assert "extra groups" in left_out[0] and "hazel -> near" in left_out[1]
    assert "near" not in address.query and address.view_state == {"tab": "Gaps"}

    from_address_bar = replace(address, settings={"hypotheses": '["hazel -> near", "elm -> gut"]'})
    notices = " ".join(follow(student, from_address_bar))
    assert "'hazel -> near' is left out" in notices and "You keep 1 pinned rule" in notices
    pinned = student.project.motif_rules.hypotheses
    assert dict(zip(pinned["rule"], pinned["note"], strict=True)) == {
        "elm -> gut": "",
        "alder -> neuron": "mine",
    }


def test_own_inputs_make_way_only_when_asked(tabs, saved):
    teacher, student = tabs
    teacher.project.motif_rules.min_lift = 2
    student.project.motif_rules.gene_names = saved("gene\tname\nSIM00001\tmine\n").path
    before = student.project.content()
    (question,) = follow(student, link(teacher, "motif_rules")[0])
    assert student.project.content() == before
    (undo,) = question.accept()
    assert student.project.content() == teacher.project.content()
    undo.accept()
    assert student.project.content() == before


def test_a_link_carries_the_analyses_that_a_served_set_follows(demo):
    demo.sets.define("domains", Definition("region_selection", "regions"))
    demo.sets.hand_over("domains", "biclusters", "loci")
    config = ServerConfig(demo)
    teacher, student = Workspace(config), Workspace(config)
    teacher.project.region_selection.fdr = 0.2
    student.project.region_selection.shuffle = True
    follow(student, link(teacher, "biclusters")[0])
    assert student.project.content() == teacher.project.content()
    assert not student.project.biclusters.snapshot().shuffles


@pytest.mark.parametrize("view", ['{"tab":"No such tab"}', '{"name":"x"}', "[1]", "{", "[" * 9999])
def test_a_mangled_view_changes_nothing(demo, view):
    page = GUIDES["motif_rules"].page(demo.motif_rules)
    first = page.view_state
    show_view(page, Address.read(f"page=motif_rules&lesson=x&view={view}").view_state)
    assert page.view_state == first
