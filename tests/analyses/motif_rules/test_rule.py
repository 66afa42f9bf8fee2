import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regulens import InputError
from regulens.analyses.motif_rules.library import Library
from regulens.analyses.motif_rules.rule import Condition, Link, Rule, parse_rule
from regulens.analyses.motif_rules.study import Study


def parse(text, ids=("M1", "M2", "M3", "M4"), names=("pha-4", "cnd-1", "twin", "twin"), cell="ASE"):
    library = Library(list(ids), list(names), {}, np.zeros(len(ids), bool))
    study = Study(pd.Index(["g"]), [cell], np.ones((1, 1), bool), np.arange(1), None, ())
    return parse_rule(library, study, text)


names = st.text('ab-> &[]:"*→=.', min_size=1, max_size=6)
ranges = st.none() | st.tuples(st.integers(0, 99), st.integers(99, 9999))


@given(
    st.lists(st.builds(Condition, names, ranges), min_size=1, max_size=4),
    st.lists(st.builds(Link, st.booleans(), ranges), min_size=3, max_size=3),
    names,
)
def test_any_printed_rule_reads_back(conditions, links, cell):
    rule = Rule(tuple(conditions), tuple(links[: len(conditions) - 1]), cell)
    motifs = list(set(rule.motifs))
    assert parse(str(rule), motifs, motifs, cell) == rule


@given(st.text('M1 ASE->&[]:"09', max_size=25))
def test_any_text_is_a_rule_or_gets_a_message(text):
    try:
        assert parse(str(parse(text))) == parse(text)
    except InputError as error:
        assert str(error)


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("M1[ 1 : 20 ]>[8:10]cnd-1→ASE", "pha-4[1:20] >[8:10] cnd-1 -> ASE"),
        ("  M3&TGASTCA => * ", "twin (M3) & TGASTCA -> *"),
    ],
)
def test_spellings(typed, printed):
    assert str(parse(typed)) == printed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pha4 -> ASE", "Did you mean 'pha-4'"),
        ("pha-4 -> ase", "Did you mean 'ASE'"),
        ("twin -> ASE", "Use an id: M3, M4"),
        ("pha-4", "Expected '&', '>' or '->' at the end"),
        ("pha-4 & -> ASE", "Expected a name at '-> ASE'"),
        ("pha-4[9:1] -> ASE", "smaller first"),
        ("pha-4 -> ASE & ASE", "nothing after the consequent"),
        (" & ".join(["M1"] * 7) + " -> ASE", "up to 6 motifs"),
    ],
)
def test_faults_are_explained(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


def test_edits():
    rule = parse("pha-4[0:9] >[1:2] cnd-1 > M3 -> ASE")
    assert rule.without(1).antecedent == "pha-4[0:9] > twin (M3)"
    assert rule.without(0).antecedent == "cnd-1 > twin (M3)"
    assert rule.with_order(1, False).without(1).antecedent == "pha-4[0:9] & twin (M3)"
    assert rule.swapped(0).antecedent == "cnd-1 >[1:2] pha-4[0:9] > twin (M3)"
    assert rule.unbounded().with_motif("M4").antecedent == "pha-4 > cnd-1 > twin (M3) & M4"


def test_identity_ignores_only_the_order_that_means_nothing():
    def same(one, other):
        return parse(f"{one} -> ASE").identity == parse(f"{other} -> ASE").identity

    assert same("M1 & M2 > M3", "M2 > M3 & M1")
    assert same("M1 &[1:5] M2", "M2 &[1:5] M1")
    assert not same("M1 > M2", "M2 > M1")
