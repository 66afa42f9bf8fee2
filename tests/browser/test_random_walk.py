"""Random use of a page's controls, with no waiting, must end with everything in agreement.

For other or longer walks, set REGULENS_WALK to a seed and a number of steps, such as `3,60`.
"""

import os
import random
import re
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from regulens import InputError
from regulens.analyses.core.settings import from_text
from regulens.dashboard.mark_rules.selection import best_first
from regulens.dashboard.registry import GUIDES
from regulens.dashboard.tissue_specificity.words import CLASSES

pytestmark = pytest.mark.slow
SEED, N_STEPS = map(int, os.environ.get("REGULENS_WALK", "0,14").split(","))
# For each page: settings that keep it quick, its controls, and a tab, its column and its table.
PAGES = {
    "motif_rules": (
        {"permutations": 20},
        ["min_support", "min_confidence", "min_lift", "fdr", "window", "prune", "shuffle"],
        ("All rules", "rule", "rules"),
    ),
    "mark_rules": (
        {"permutations": 0},
        ["min_support", "min_confidence", "high_percentile", "min_genes", "min_ec", "prune"],
        ("Rules", "rule", "rules"),
    ),
    "biclusters": (
        {"permutations": 0},
        ["alpha", "beta", "min_loci", "merge_overlap", "use_prior", "coherence"],
        ("Marks that co-occur", "bicluster", "biclusters"),
    ),
    "region_selection": (
        {"shifts": 20},
        ["fdr", "bin_size", "shuffle"],
        ("Domains", "domain", "ranked_domains"),
    ),
    "tissue_specificity": (
        {"replicates": 1, "rounds": 10},
        ["n_specific", "n_housekeeping", "threshold", "match_expression"],
        ("Genes and their scores", "name", "predictions"),
    ),
}
TYPED = {"bin_size": [1000, 2000, 5000]}


class Walker:
    """Uses controls at random, and notes the last value that it gave to each."""

    def __init__(self, visitor, analysis, seed):
        self.visitor, self.page, self.analysis = visitor, visitor.page, analysis
        self.random = random.Random(seed)
        self.given = {}
        self.words = GUIDES[analysis.key].page(analysis.copy()).controls.words

    def options(self, name):
        """Gives the values of a menu by the words that it shows."""
        words = self.words.get(name, {})
        return {words.get(value, value): value for value in self.analysis.declared[name].objects}

    def label(self, name):
        return self.analysis.declared[name].label

    def slider(self, name):
        return self.visitor.slider(re.escape(self.label(name).partition(" (")[0]))  # less its unit

    def read(self, name):
        """Gives the value that a setting's control shows."""
        declared, label = self.analysis.declared[name], self.label(name)
        if name == "window":
            far, near = (-int(thumb.input_value()) for thumb in self.slider(name).all())
            reach = -int(self.slider(name).first.get_attribute("min"))
            return None if (near, far) == (0, reach) else (near, far)
        if name in TYPED:
            text = self.page.get_by_role("textbox", name=label).input_value()
            return int(text.replace(",", "")) if text else None
        if isinstance(declared.default, bool):
            return self.page.get_by_label(label).first.is_checked()
        if isinstance(declared.default, str):
            control = self.page.locator(".MuiFormControl-root", has_text=label)
            return self.options(name)[control.get_by_role("combobox").last.inner_text()]
        return round(float(self.slider(name).first.input_value()), 9)

    def change(self, name):
        declared, label = self.analysis.declared[name], self.label(name)
        before = self.read(name)
        if name in TYPED:
            text = f"{self.random.choice(TYPED[name]):,}\n"
            self.visitor.type_over(self.page.get_by_role("textbox", name=label), text)
        elif isinstance(declared.default, bool):
            self.page.get_by_label(label).first.click()
        elif isinstance(declared.default, str):
            self.visitor.choose(label, self.random.choice(list(self.options(name))))
        elif self.random.random() < 0.5:
            share = self.random.uniform(0.1, 0.6)
            self.visitor.drag_slider(re.escape(label), share, steps=4, pause=70)
        else:
            for _ in range(self.random.randint(1, 4)):
                self.slider(name).first.press(self.random.choice(["ArrowLeft", "ArrowRight"]))
        # The slider of coherence also moves by itself, for as long as that setting is unset.
        is_own = name != "min_ec" or name in self.settings_in_address()
        if (after := self.read(name)) != before and is_own:
            self.given[name] = after

    def look_around(self):
        """Clicks where a tab or a row is, whether or not it is about to go."""
        targets = self.page.locator(".main [role=tab]:visible, .tabulator-row:visible")
        places = targets.evaluate_all("all => all.map(each => each.getBoundingClientRect())")
        in_sight = [each for each in places if each["top"] > 50 and each["bottom"] < 900]
        place = in_sight[int(self.random.random() * len(in_sight))]
        self.page.mouse.click(place["x"] + 20, place["y"] + 10)

    def settings_in_address(self):
        pairs = parse_qsl(urlsplit(self.page.url).query)
        declared = self.analysis.declared
        return {name: from_text(declared[name], text) for name, text in pairs if name in declared}


def first_ids(analysis, table, column, visitor):
    rows = getattr(analysis.snapshot(), table)
    if analysis.key == "mark_rules":
        rows = rows.iloc[best_first(rows)]
    if table == "predictions":
        menu = visitor.page.locator(".MuiFormControl-root", has_text=re.compile("^Promoters"))
        rows = rows.loc[
            rows["promoter_class"].map(CLASSES) == menu.get_by_role("combobox").inner_text()
        ]
    return rows[column][:8].tolist()


def first_page(visitor, column):
    """A table follows its selected row, so it may have to be turned back."""
    buttons = visitor.page.locator('.tabulator-page[data-page="first"]:enabled')
    buttons.evaluate_all("all => all.forEach(each => each.click())")
    return visitor.cells(column).all_text_contents()


@pytest.mark.parametrize("key", PAGES)
def test_a_random_walk_ends_in_agreement(key, visit, slow_demo_url, demo):
    quick, names, (tab, column, table) = PAGES[key]
    visitor, served = visit(slow_demo_url, page=key, **quick), demo.analyses[key]
    walker = Walker(visitor, served, f"{key} {SEED}")
    if key == "mark_rules":
        visitor.press("Marks to use, and rule length")
    for _ in range(N_STEPS):
        if walker.random.random() < 0.25:
            walker.look_around()
        else:
            walker.change(walker.random.choice(names))
    visitor.tab(tab)

    def from_address():
        fresh = served.copy()
        fresh.update(**walker.settings_in_address())
        return fresh

    visitor.page.wait_for_timeout(1500)
    visitor.until(lambda: walker.given.items() <= from_address().settings.items())
    fresh = from_address()
    try:
        funnel = fresh.snapshot().headline(wait=True)
    except InputError as error:
        expect(visitor.page.get_by_role("alert")).to_contain_text(str(error), timeout=60_000)
    else:
        expect(visitor.funnel).to_have_text(funnel, timeout=60_000)
        ids = first_ids(fresh, table, column, visitor)
        visitor.until(lambda: first_page(visitor, column)[:8] == ids)
    shown = {name: walker.read(name) for name in names}
    if fresh.settings.get("min_ec", 0) is None:
        shown["min_ec"] = None
    assert shown == {name: fresh.setting(name) for name in names}
    assert shown.items() >= walker.given.items()
    if key == "motif_rules":  # nobody gave the rule a window of its own
        assert "[" not in visitor.page.get_by_role("textbox", name="Rule").input_value()
