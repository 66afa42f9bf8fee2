import numpy as np
import pandas as pd
import pytest
from bokeh.document import Document

from regulens.dashboard.components.html import with_floored_q
from regulens.dashboard.components.result_table import ResultTable, Rows
from regulens.dashboard.components.rule_measures import measures_table

GENES = pd.DataFrame(
    {
        "name": ["CD19", "ACTB", "cd3e", "A.B"],
        "gene": ["g1", "g2", None, "g4"],
        "p_value": [1e-300, 0.5, 1e-300, 1e-300],
        "log10_p": [-400, -0.3, -900, -350],
    },
    index=[7, 5, 3, 1],
)


@pytest.fixture
def table():
    table = ResultTable("genes", ["name", "p_value"], rows=2)
    table.layout.get_root(Document())
    table.show(GENES)
    return table


def names(table):
    return table.as_on_screen()["name"].tolist()


@pytest.mark.parametrize(
    ("text", "found"),
    [("Cd", ["CD19", "cd3e"]), ("G2", ["ACTB"]), (".", ["A.B"]), ("cd g1", ["CD19"]), ("(", [])],
)
def test_a_search_takes_plain_words_in_any_case_and_any_text_column(table, text, found):
    table.widget.page = 2
    table._search.text = text
    assert (names(table), table.widget.page) == (found, 1)
    assert f"finds {len(found)} of 4 rows" in table._remark.html


def test_ids_and_marks_follow_a_search_that_outlives_the_table(table):
    table._search.text = "cd"
    table.draw(Rows(GENES.iloc[1:], marked="cd3e"))
    assert (table.id_at(0), table.widget.selection) == ("cd3e", [0])


def test_a_search_finds_rows_that_are_not_listed(table):
    table.draw(Rows(GENES, is_listed=np.array([False, True, False, False])))
    assert names(table) == ["ACTB"]
    table._search.text = "CD19"
    assert names(table) == ["CD19"]


def test_the_smallest_p_values_sort_by_strength_and_download_unchanged(table):
    table.widget.sorters = [{"field": "p_value", "dir": "asc"}]
    pd.testing.assert_frame_equal(table.as_on_screen(), GENES.sort_values("log10_p"))
    table.widget.sorters = [{"field": "p_value", "dir": "desc"}]
    assert names(table) == ["ACTB", "A.B", "CD19", "cd3e"]


def test_a_q_lies_at_the_floor_only_if_its_own_p_does():
    rules = pd.DataFrame(
        {
            "n_both": 5,
            "n_antecedent": 9,
            "p_genes": [1e-300, 1e-299],
            "q_genes": [1.3e-300, 4e-299],
            "q_other": 2e-300,
        }
    )
    markup = measures_table(["a", "b"], rules, "genes", "q_genes", "q_other")
    assert markup.count("&lt; 10<sup>−300</sup>") == 1
    assert "1.3×" not in markup
    assert "4.0×10<sup>−299</sup>" in markup
    assert rules["q_genes"][0] == 1.3e-300


def test_a_q_stays_above_the_floor_where_the_true_p_is_just_below_it():
    rules = pd.DataFrame({"p_value": 1e-300, "q_value": 5e-297, "log10_p": [-900, -301]})
    assert with_floored_q(rules)["q_value"].tolist() == [1e-300, 5e-297]
