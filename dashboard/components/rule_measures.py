"""These functions write the measures of rules as small tables of markup."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import pandas as pd

from .html import number_text, p_text, table

_RATIO_TITLES = {
    "within_cell_support": '<span title="The share of the group that fits">In group</span>',
    "confidence": "Conf.",
    "lift": "Lift",
}


def measures_table(names: Sequence[str], rules: pd.DataFrame, rows: str, *tests: str) -> str:
    """Return a table with a line of counts, ratios and p-values for each rule.

    `names` are markup, `rows` is the word for what is counted, and `tests` are the columns of
    p-values to show.
    """
    ratios = {column: title for column, title in _RATIO_TITLES.items() if column in rules}
    header = ["", rows.capitalize(), *ratios.values()]
    header += [test.removesuffix("_value").replace("_", " ") for test in tests]
    lines = [
        [
            name,
            f"{rule['n_both']:,} of {rule['n_antecedent']:,}",
            *(number_text(rule[ratio]) for ratio in ratios),
            *(p_text(rule[test]) for test in tests),
        ]
        for name, rule in zip(names, rules.to_dict("records"), strict=True)
    ]
    return table(header, lines)


def two_by_two(rule: Mapping[Any, Any], yes: str, no: str) -> str:
    """Return a rule's contingency table. `yes` and `no` head the consequent's two columns."""
    both = rule["n_both"]
    antecedent_only = rule["n_antecedent"] - both
    consequent_only = rule["n_consequent"] - both
    neither = rule["n"] - both - antecedent_only - consequent_only
    rows = [
        ("Fit", f"{both:,}", f"{antecedent_only:,}"),
        ("Rest", f"{consequent_only:,}", f"{neither:,}"),
    ]
    return table(["", escape(yes), escape(no)], rows, "keyed")
