"""These parts show how a group's genes differ from the others, and when that explains a rule."""

from collections.abc import Mapping, Sequence
from html import escape
from itertools import compress
from typing import NamedTuple

import numpy as np

from ...analyses.motif_rules.adjustment import LEFT_OUT
from ...analyses.motif_rules.rule import Rule
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...analyses.motif_rules.tables import COMPOSITION
from ..components.html import p_text
from ..components.result_table import ResultTable, Rows
from .wording import Wording, reworded

_NAMES = {"gc": "GC", "duplicates": "near-identical sequences"}
_WORTH_NAMING = 0.1  # a share of the genes that a rule has beyond plain chance
_BESIDE_THE_LARGEST = 1 / 3  # a trait that explains less may only be following the main one
_MOSTLY = 0.5
_TITLES = {
    "consequent": "Group",
    "n_consequent": "Genes",
    "gc": "GC",
    "gc_background": "Others",
    "length": "Length",
    "length_background": "Others",
    "breadth": "Breadth",
    "breadth_background": "Others",
}
_FORMATS = {
    f"{trait}{side}": pattern
    for trait, pattern in (("gc", "0.0%"), ("length", "0,0"), ("breadth", "0.0"))
    for side in ("", "_background")
}


class _Trait(NamedTuple):
    """A _Trait is a number that each gene of the study has."""

    setting: str  # the choice in `adjust_for` that holds it equal
    name: str
    values: np.ndarray
    pattern: str

    def compared(self, in_group: np.ndarray) -> str:
        """Write the group's mean, and then that of the other genes."""
        inside, outside = (self.values[side].mean() for side in (in_group, ~in_group))
        return f"{self.name} {self.pattern.format(inside)} against {self.pattern.format(outside)}"

    def genes_explained(self, fits: np.ndarray, in_group: np.ndarray) -> float:
        """Estimate how many more of the group's genes fit a rule because both follow this trait."""
        centred = self.values - self.values.mean()
        return centred[fits].sum() * centred[in_group].sum() / max((centred**2).sum(), 1e-9)


class Groups(ResultTable):
    """Shows the GC, length and breadth of each group beside those of the other genes."""

    def __init__(self, wording: Wording) -> None:
        super().__init__(
            "composition",
            list(_TITLES),
            rows=12,
            titles=_TITLES,
            formats=_FORMATS,
            widths=dict.fromkeys(["n_consequent", *_FORMATS], "11%"),
            tips=COMPOSITION.columns,
            shrinks=True,
        )
        wording.keep(self.widget, "titles", "header_tooltips")

    @staticmethod
    def compute(snapshot: MotifRulesSnapshot, cell_types: Sequence[str]) -> Rows:
        """List the groups, or only `cell_types` if there are any."""
        table, held_equal = snapshot.composition_table, snapshot.adjustment.held_equal
        if cell_types:
            table = table.loc[np.isin(snapshot.study.consequents, cell_types)]
        note = "The tests correct for nothing."
        if held_equal:
            note = f"The tests correct for {in_words(held_equal)}."
        hidden_columns = ["breadth", "breadth_background"]
        if "breadth" in held_equal:
            note += reworded(" Breadth is how many cell types a gene is in.", snapshot.study.words)
            hidden_columns = []
        return Rows(table, note, hidden_columns=hidden_columns)


def in_words(items: Sequence[str], names: Mapping[str, str] = _NAMES) -> str:
    """List confounders as a sentence would, such as 'GC, length and breadth'."""
    *others, last = (names.get(item, item) for item in items)
    return f"{', '.join(others)} and {last}" if others else last


def confounder_lines(snapshot: MotifRulesSnapshot, rule: Rule) -> str:
    """Return markup on what chance gives a rule, and on how its group differs from the others."""
    (measures,) = snapshot.measures(rule).to_dict("records")
    in_group = snapshot.evaluator.expressed(rule)
    if in_group.all() or not in_group.any():
        return ""
    held_equal = snapshot.adjustment.held_equal
    row = snapshot.study.words.row
    n_group, n_both = measures["n_consequent"], measures["n_both"]
    counts = (
        f"<b>{n_both:,} of {n_group:,}</b> {row}s in {escape(str(rule.cell_type))} fit, and"
        f" {measures['n_antecedent'] - n_both:,} of {measures['n'] - n_group:,} others. Chance"
        f" alone would give <b>{measures['n_expected']:,.1f}</b> in the group."
    )
    if held_equal:
        plain = p_text(measures["p_unadjusted"])
        lines = [f"{counts} Above, p compares like with like; the unadjusted p is {plain}."]
    else:
        lines = [f"{counts} The test corrects for nothing."]
    traits = [trait for trait in _traits(snapshot) if trait.name != "CpG ratio"]
    if traits:
        compared = "; ".join(trait.compared(in_group) for trait in traits)
        lines.append(f"Group against others: {compared}.")
    html = f'<p class="muted">{" ".join(lines)}</p>'
    q_unadjusted = snapshot.families.q_of_rules([rule], snapshot.measures(rule)["p_unadjusted"])[0]
    if held_equal and q_unadjusted <= snapshot.fdr < measures["q_value"]:
        html = f'<div class="explained">{_explanation(snapshot, rule)}</div>{html}'
    return html


def _traits(snapshot: MotifRulesSnapshot) -> list[_Trait]:
    traits = []
    if (composition := snapshot.composition) is not None:
        traits += [
            _Trait("gc", "GC", composition.gc, "{:.1%}"),
            _Trait("gc", "CpG ratio", composition.cpg, "{:.2f}"),
            _Trait("length", "length", composition.length, "{:,.0f} bp"),
        ]
    if "breadth" in snapshot.adjustment.held_equal:
        name = reworded("cell types per gene", snapshot.study.words)
        traits.append(_Trait("breadth", name, snapshot.study.breadth, "{:.1f}"))
    return traits


def _explanation(snapshot: MotifRulesSnapshot, rule: Rule) -> str:
    """Say what makes a rule significant in the plain test, given that it is not in the adjusted.

    A trait is named only if it goes both with the group and with the rule's motifs.
    """
    (measures,) = snapshot.measures(rule).to_dict("records")
    held_equal, column = snapshot.adjustment.held_equal, snapshot.study.column(str(rule.cell_type))
    fits, in_group = snapshot.matcher.genes(rule), snapshot.evaluator.expressed(rule)
    row = snapshot.study.words.row
    plain_expected = fits.sum() * in_group.mean()
    plain_excess = measures["n_both"] - plain_expected
    least = _WORTH_NAMING * plain_excess
    if column == snapshot.study.broad_column:
        held_equal = [name for name in held_equal if name != "breadth"]
    traits = [trait for trait in _traits(snapshot) if trait.setting in held_equal]
    n_explained = np.array([trait.genes_explained(fits, in_group) for trait in traits])
    is_named = n_explained > max(least, _BESIDE_THE_LARGEST * n_explained.max(initial=0))
    differences = {trait.name: trait.compared(in_group) for trait in compress(traits, is_named)}
    n_copies = int((fits & in_group & (snapshot.evaluator.cells(rule) == LEFT_OUT)).sum())
    if n_copies > least:
        differences["duplicates"] = f"{n_copies:,} near-identical copies among the rule's {row}s"
    if not differences:
        return (
            "<b>This rule is borderline.</b> The plain test would call it significant, and the test"
            f" among similar {row}s does not."
        )
    is_mostly = measures["n_expected"] - plain_expected >= _MOSTLY * plain_excess
    explained = "explained" if is_mostly else "partly explained"
    return (
        f"<b>This rule is {explained} by {in_words(list(differences))}.</b> The plain test would"
        f" call it significant, but {escape(str(rule.cell_type))} differs from the other {row}s:"
        f" {'; '.join(differences.values())}."
    )
