"""These tests use the five pages without a browser."""

from contextlib import contextmanager

import pytest
from bokeh.model import Model
from panel.viewable import Viewable

from regulens.dashboard.components.html import Html
from regulens.dashboard.components.live import inline
from regulens.dashboard.registry import GUIDES

QUICK = {
    "motif_rules": {"permutations": 20},
    "mark_rules": {"permutations": 0},
    "biclusters": {"permutations": 0},
    "region_selection": {"shifts": 20},
    "tissue_specificity": {"replicates": 1, "rounds": 10},
}


@contextmanager
def opened(demo, key, view_state=None, **settings):
    analysis = demo.analyses[key]
    analysis.update(**QUICK[key] | settings)
    with inline():
        page = GUIDES[key].page(analysis)
        page.set_view_state(view_state or {})
        page.start()
        yield page
        page.close()


def parts_of(record):
    yield record
    if isinstance(record, tuple | list):
        for part in record:
            yield from parts_of(part)


def markup(page):
    return " ".join(part.html for part in page.main.select(Html))


@pytest.mark.parametrize("key", GUIDES)
def test_computing_changes_nothing_on_the_page_and_gives_plain_data(demo, key):
    page = GUIDES[key].page(demo.analyses[key])
    page.analysis.update(**QUICK[key])
    before = markup(page)
    record = page.compute(page.analysis.snapshot(), page.looking_at())
    assert markup(page) == before
    assert not [p for p in parts_of(record) if callable(p) or isinstance(p, Viewable | Model)]
    page.draw(record)
    assert markup(page) != before


@pytest.mark.parametrize(
    ("key", "good", "bad"),
    [
        ("motif_rules", "elm -> gut", "oak2 -> gut"),
        ("motif_rules", "elm -> *", "elm -> spleen"),
        ("motif_rules", "elm -> gut", "oak2 -> *"),
        ("mark_rules", "H3K9ac[+] -> H4ac[+]", "H9[+] -> H4ac[+]"),
    ],
)
def test_a_faulty_pin_is_shown_apart_and_can_be_unpinned(demo, key, good, bad):
    with opened(demo, key, {"listing": "Pinned rules"}, hypotheses=[bad, good]) as page:
        faults = page._pin_faults.layout
        assert bad.replace(">", "&gt;") in faults.html
        assert page.shown.hypotheses == (good,)
        assert page.pick
        for _click in range(2):
            faults._handle_msg(bad)
        assert (list(page.analysis.setting("hypotheses")), faults.html) == ([good], "")


@pytest.mark.parametrize(
    ("key", "good", "typo"),
    [
        ("motif_rules", "aspen -> gut", "birsh -> gut"),
        ("mark_rules", "H3K9ac[+] -> H4ac[+]", "H3K9a[+] -> H4ac[+]"),
    ],
)
def test_a_typo_and_the_last_good_rule_outlive_a_reload(demo, key, good, typo):
    def rule_box(page):
        return getattr(page._panel, "editor", page._panel)._text.widget

    with opened(demo, key) as page:
        for text in (good, "another typo", typo):
            rule_box(page).value = text
        view_state = page.view_state
    with opened(demo, key, view_state) as page:
        assert (rule_box(page).value, rule_box(page).error_state, page.pick) == (typo, True, good)


def test_a_pin_and_an_edit_meet_the_typed_rule_before_it_is_drawn(demo):
    with opened(demo, "motif_rules") as page:
        page.stop()  # as if the server were slow
        for text in ("aspen -> gut", "birsh -> gut"):
            page.draft.type(text)
            page.draft.pin()
        page.draft.type("elm & aspen -> gut")
        for _click in range(2):
            page._panel.editor._conditions[0].drop.clicks += 1
    assert list(page.analysis.setting("hypotheses")) == ["aspen -> gut"]
    assert page.draft.text == "aspen -> gut"


def test_in_the_sidebars_window_the_panel_agrees_with_the_table(demo):
    with opened(demo, "motif_rules", window=(0, 450), permutations=100) as page:
        for rule in page.analysis.findings["rule"]:
            page.draft.choose(rule)
            assert "not significant" not in page._panel._verdict.html
        page.draft.type("alder -> neuron")
        assert "adds nothing" in page._panel._verdict.html
        page.draft.pin()
        assert page._panel.editor._pin.label == "Pinned"
    assert list(page.analysis.setting("hypotheses")) == ["alder[0:450] -> neuron"]


def test_keep_never_replaces_a_kept_result(demo):
    with opened(
        demo, "biclusters", {"figure": "Compare two runs"}, kept={"Result 2": {"a": 0.1}}
    ) as page:
        compare = page._figures["Compare two runs"]
        for name, min_loci in (("", 20), ("", 20), ("", 60), ("Result 2", 60)):
            page.analysis.min_loci = min_loci
            compare._name.value = name
            compare._keep()
    kept = page.analysis.kept
    assert list(kept) == ["Result 2", "Result 1", "Result 3", "Result 2 2"]
    assert kept["Result 2"] == {"a": 0.1}
