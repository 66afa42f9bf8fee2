"""Whatever was read or changed before, a result equals that of a run with nothing remembered.

Two live projects share the process's memory. In each, the sets form a chain through all five
analyses: domains → biclusters → motif rules → tissue specificity, and mark rules → motif rules.
"""

import pickle
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, given, note, settings
from hypothesis import strategies as st

from regulens import InputError, load_project
from regulens.analyses.core.memory import MEMORY, Memory
from regulens.analyses.project.project import Project
from regulens.analyses.project.set_definition import Definition
from regulens.analyses.registry import ANALYSES

STUDY = Path(__file__).parents[2] / "format1/run/project.toml"
LINKS = {
    "motif_rules": {"extra_consequents": ["set:near_biclusters", "set:marked"]},
    "mark_rules": {"min_lift": 0.5},
    "biclusters": {"loci": "set:domains"},
    "region_selection": {},
    "tissue_specificity": {"specific_genes": "set:with_elm"},
}
UNCHANGED = {key: {} for key in ANALYSES}
SETS = {
    "marked": Definition("mark_rules", pick="H3K4me3[+] -> H3K27ac[+]"),
    "with_elm": Definition("motif_rules", pick="elm -> near_biclusters"),
}
VALUES = {
    "motif_rules": {
        "site_p_value": [1e-4, 1e-2],
        "window": [None, (0, 120)],
        "min_support": [4, 30],
        "test": ["fisher", "chi_square"],
        "cell_types": [[], ["neuron"]],
        "hypotheses": [["oak -> neuron"], ["elm[90:150] -> gut", "GGGCGG -> *"]],
        "shuffle": [False, True],
    },
    "mark_rules": {
        "high_percentile": [60, 70],
        "min_support": [2, 5],
        "exclude": [[], ["H3K9ac"]],
        "transactions": ["combinations", "genes"],
        "min_ec": [None, 0.0],
    },
    "biclusters": {
        "marks": [[], ["H3K4me3", "H3K27ac"]],
        "alpha": [0.6, 0.95],
        "beta": [0.625, 0.9],
        "normalise": ["sigmoid", "none"],
    },
    "region_selection": {
        "fdr": [0.05, 1e-60],
        "bin_size": [1000, 2000],
        "as_in_paper": [False, True],
    },
    "tissue_specificity": {
        "exclude": [[], ["H3K4me3"]],
        "features": [["promoter", "body", "control"], ["body"]],
        "threshold": [0.5, 0.7],
        "rounds": [5, 2],
        "n_housekeeping": [40, 20],
    },
}
RULES = {
    "motif_rules": ["elm -> gut", "oak -> neuron", "ash & oak -> *"],
    "mark_rules": ["H3K4me3[+] -> H3K27ac[+]"],
}


def linked_project(changes):
    """A new project, in which each setting is given once."""
    project = load_project(STUDY)
    for name, definition in SETS.items():
        project.sets.define(name, definition)
    for key, analysis in project.analyses.items():
        analysis.update(**LINKS[key] | changes[key])
    return project


def outcome(analysis, name):
    """A table, the funnel or a rule's measures; or the message, if the settings are refused."""
    try:
        return analysis.evaluate(name) if "->" in name else getattr(analysis, name)
    except InputError as error:
        return str(error)


def readable(key):
    return [*ANALYSES[key].tables, "funnel", *RULES.get(key, [])]


_EXPECTED = {}


def with_nothing_remembered(changes, key, name):
    """The result of a new project, which shares no memory with any other."""
    case = repr((changes, key, name))
    if case not in _EXPECTED:
        with patch("regulens.analyses.core.stages.MEMORY", Memory(1 << 30)):
            _EXPECTED[case] = outcome(linked_project(changes).analyses[key], name)
    return _EXPECTED[case]


class Visitor:
    """A live project, and a plain record of what was set in it."""

    def __init__(self, changes):
        self.changes = deepcopy(changes)
        self.project = linked_project(changes)

    def read(self, key, names):
        for name in names:
            result = outcome(self.project.analyses[key], name)
            expected = with_nothing_remembered(self.changes, key, name)
            assert type(result) is type(expected), (result, expected)
            if isinstance(expected, str):
                assert result == expected
            else:
                pd.testing.assert_frame_equal(result, expected, check_exact=True)
                spoil(result)

    def toggle(self, key, name, by_update=False):
        """Give the setting the other of its two values."""
        first, second = VALUES[key][name]
        value = first if self.changes[key].get(name) == second else second
        self.changes[key][name] = value
        if by_update:
            self.project.analyses[key].update(**{name: value})
        else:
            setattr(self.project.analyses[key], name, value)


def spoil(table):
    """Do to a returned table what a careless caller might."""
    for name in table.select_dtypes("number"):
        with suppress(ValueError):  # pandas may hand out a read-only view
            np.asarray(table[name].array)[:] = 0
    table["spoiled"] = True


@pytest.mark.slow
@pytest.mark.parametrize("key", ANALYSES)
@settings(max_examples=12, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(random=st.randoms(use_true_random=True))
def test_any_sequence_of_reads_and_changes(key, random):
    """Each round, one visitor reads some results and changes a setting, and then both read."""

    def some_results():
        return random.sample(readable(key), len(readable(key)) // 2)

    visitors = [Visitor(UNCHANGED), Visitor(UNCHANGED)]
    for _ in range(3):
        random.shuffle(visitors)
        one, other = visitors
        if random.random() < 0.7:
            # Objects can disturb each other only through results that they share.
            MEMORY.clear()
            one = Visitor(one.changes)
            other = Visitor(one.changes)
            visitors = [one, other]
        one.read(key, some_results())
        for changed in (key, key, random.choice(list(ANALYSES))):
            one.toggle(changed, random.choice(list(VALUES[changed])), random.random() < 0.5)
        note(f"One visitor has {one.changes}, and the other {other.changes}.")
        other.read(key, some_results())
        if random.random() < 0.3:
            one.project = random.choice([Project.copy, pickled])(one.project)
        one.read(key, some_results()[:2])


def pickled(project):
    return pickle.loads(pickle.dumps(project))


@pytest.mark.parametrize(
    ("key", "first_read", "setting", "second_read"),
    [
        ("motif_rules", "elm -> gut", "site_p_value", "oak -> neuron"),
        ("tissue_specificity", "transfer", "exclude", "transfer_performance"),
    ],
)
def test_a_change_in_one_object_does_not_reach_another(key, first_read, setting, second_read):
    MEMORY.clear()
    one = Visitor(UNCHANGED)
    one.read(key, [first_read])
    one.toggle(key, setting)
    Visitor(UNCHANGED).read(key, [second_read])


def test_the_linked_study_gives_rows_and_each_value_changes_them():
    """Otherwise the tests above could pass on empty tables, or on errors."""

    def results(key, changed):
        project = linked_project(UNCHANGED | {key: changed})
        return [getattr(project.analyses[key], name) for name in ANALYSES[key].tables]

    without_effect = []
    for key, values in VALUES.items():
        assert len(results(key, {})[0])
        for name, (first, second) in values.items():
            pairs = zip(results(key, {name: first}), results(key, {name: second}), strict=True)
            if all(one.equals(other) for one, other in pairs):
                without_effect.append((key, name))
    assert without_effect == []


def test_adding_to_a_list_setting_renews_a_linked_set():
    project = linked_project(UNCHANGED)
    project.biclusters.update(marks=["H3K4me3", "H3K27ac"], beta=0.9)
    before = project.motif_rules.evaluate("elm -> near_biclusters")["n_consequent"][0]
    project.biclusters.marks += ["H3K9ac"]
    after = project.motif_rules.evaluate("elm -> near_biclusters")["n_consequent"][0]
    assert before != after == len(project.sets["near_biclusters"])
    with pytest.raises(TypeError, match="cannot be changed in place"):
        project.biclusters.marks.remove("H3K9ac")
    with pytest.raises(TypeError, match="cannot be changed in place"):
        project.biclusters.kept["earlier"]["H3K9ac"] = 1


def test_a_link_that_is_refused_changes_nothing():
    project = linked_project(UNCHANGED)
    before = project.biclusters.members
    with pytest.raises(InputError, match="no set 'domain'"):
        project.biclusters.update(loci="set:domain", alpha=0.99)
    pd.testing.assert_frame_equal(project.biclusters.members, before)
