"""This module declares the settings that both rule analyses have."""

import param


def min_support(default: float, rows: str) -> param.Number:
    """Declare the least support of a rule. `rows` names what is counted, such as "genes"."""
    return param.Number(
        default,
        bounds=(0, None),
        inclusive_bounds=(False, True),
        label=f"Support ({rows})",
        doc=f"The fewest {rows} that fit both sides of a rule: a count, or a share if below 1.",
    )


def min_confidence(default: float) -> param.Number:
    """Declare the least confidence of a rule."""
    return param.Number(
        default,
        bounds=(0, 1),
        step=0.01,
        label="Confidence",
        doc="Of all that fit a rule's left side, at least this share must also fit the right.",
    )


def min_lift(default: float) -> param.Number:
    """Declare the least lift of a rule."""
    return param.Number(
        default,
        bounds=(0, None),
        softbounds=(0, 10),
        step=0.05,
        label="Lift",
        doc="The least confidence, as a multiple of the right side's own share. 1 is chance.",
    )


def fdr(default: float = 0.05) -> param.Number:
    """Declare the false discovery rate at which a rule is called significant."""
    return param.Number(
        default,
        bounds=(0, 1),
        inclusive_bounds=(False, True),
        softbounds=(0.001, 0.25),
        step=0.001,
        label="FDR",
        doc="The share of false calls that is accepted among the significant ones.",
    )


def hypothesis_notes() -> param.Dict:
    """Declare the notes that a user keeps on pinned rules."""
    return param.Dict({}, label="Notes", doc="A note for each hypothesis, by its text.")
