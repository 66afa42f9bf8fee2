"""This module explains the columns that every table of rules starts with."""


def rule_columns(rows: str) -> dict[str, str]:
    """Describe those columns for rules that are counted over `rows`, such as 'genes'."""
    return {
        "rule": "The rule as text, which can be typed back as a hypothesis.",
        "antecedent": "The left side of the rule.",
        "consequent": "The right side of the rule.",
        "n": f"The number of {rows} in all.",
        "n_antecedent": f"The number of {rows} that fit the left side.",
        "n_consequent": f"The number of {rows} that fit the right side.",
        "n_both": f"The number of {rows} that fit both sides.",
        "support": f"The share of all {rows} that fit both sides.",
        "confidence": f"Of the {rows} that fit the left side, the share that fit the right.",
        "lift": "The confidence as a multiple of the right side's own share. Chance gives 1.",
    }
