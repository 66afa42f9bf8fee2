"""A table is written with the very bytes that pandas would write."""

import numpy as np
import pandas as pd
import pytest

from regulens.data.export.text import to_tsv

_NUMBERS = [0.0, -0.0, np.nan, np.inf, 1e-5, 1e-4, 1e15, 1e16, 0.1, 5e-324]


@pytest.mark.parametrize("label", ["β cell", "", " a, b ", 'a "b"', "a\tb", "a\nb", "a\rb", None])
@pytest.mark.parametrize("n_rows", [0, 10])
def test_tables_have_the_bytes_of_pandas(label, n_rows):
    table = pd.DataFrame(
        {
            "text": pd.Series(["a", label] * 5, dtype="str"),
            "category": pd.Categorical(["a", label] * 5),
            "object": pd.Series([3, label] * 5, dtype=object),
            "float64": _NUMBERS,
            "float32": np.float32(_NUMBERS),
            "optional float": pd.array(_NUMBERS, dtype="Float64"),
            'a "whole" number': np.arange(-5, 5) * 10**17,
            "optional number": pd.array([1, None] * 5, dtype="Int64"),
            "empty": None,
        }
    )[:n_rows]
    for part in (table, table[["text"]]):
        assert to_tsv(part) == part.to_csv(sep="\t", index=False, lineterminator="\n")


def test_booleans_are_words_and_labels_are_no_formulas():
    table = pd.DataFrame({"=a": ["=1", "-"], "b": pd.array([None, True]), "c": [False, True]})
    assert to_tsv(table) == "'=a\tb\tc\n'=1\t\tfalse\n-\ttrue\ttrue\n"
