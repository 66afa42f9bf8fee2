"""This module writes the measures of a few motif rules as a small table of markup."""

from collections.abc import Sequence

import pandas as pd

from ...analyses.motif_rules.study import Words
from ..components.html import number_text, p_text, table, tipped, with_floored_q
from .columns import TIPS, TITLES
from .findings import further_shares
from .wording import reworded

_SHARES = ("within_cell_support", "others_share", "confidence")


def measures_table(names: Sequence[str], rules: pd.DataFrame, words: Words, *tests: str) -> str:
    """Return a line for each rule. `names` are markup, and `tests` are columns of p-values."""
    header = [""]
    for column in (*_SHARES, "lift", *tests):
        header.append(tipped(TITLES[column], reworded(TIPS[column], words)))
    records = with_floored_q(rules).assign(**further_shares(rules)).to_dict("records")
    lines = [
        [
            name,
            *("–" if pd.isna(rule[share]) else f"{rule[share]:.1%}" for share in _SHARES),
            number_text(rule["lift"]),
            *(p_text(rule[test]) for test in tests),
        ]
        for name, rule in zip(names, records, strict=True)
    ]
    return table(header, lines)
