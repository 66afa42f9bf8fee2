"""These functions write the measures of rules as small tables of markup."""

from collections.abc import Sequence

import pandas as pd

from .html import number_text, p_text, table, tipped, with_floored_q

# Each column's title, and its tooltip.
_RATIOS = {
    "within_cell_support": ("In group", "The share of the group that fits the rule."),
    "confidence": ("Confidence", "Of those that fit the left side, the share that fit the right."),
    "lift": ("Lift", "The confidence as a multiple of what chance gives."),
}
_COUNTS_TIP = "Those that fit both sides of the rule, of those that fit its left side."
_TEST_TIP = "How often chance gives so strong an association. A q allows for all rules tried."


def _ratio_text(column: str, value: float) -> str:
    return number_text(value) if column == "lift" or pd.isna(value) else f"{value:.0%}"


def measures_table(names: Sequence[str], rules: pd.DataFrame, rows: str, *tests: str) -> str:
    """Return a table with a line of counts, ratios and p-values for each rule.

    `names` are markup, `rows` is the word for what is counted, and `tests` are the columns of
    p-values to show.
    """
    ratios = [column for column in _RATIOS if column in rules]
    header = ["", tipped(rows.capitalize(), _COUNTS_TIP)]
    header += [tipped(*_RATIOS[ratio]) for ratio in ratios]
    header += [tipped(test.removesuffix("_value").replace("_", " "), _TEST_TIP) for test in tests]
    lines = [
        [
            name,
            f"{rule['n_both']:,} of {rule['n_antecedent']:,}",
            *(_ratio_text(ratio, rule[ratio]) for ratio in ratios),
            *(p_text(rule[test]) for test in tests),
        ]
        for name, rule in zip(names, with_floored_q(rules).to_dict("records"), strict=True)
    ]
    return table(header, lines)
