"""This module makes the tables of the mark rules page, and the rows that each one shows."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from panel.io import JSCode

from ...analyses.mark_rules.binding import BOUND, COHERENT, INCOHERENT, N1, N2
from ...analyses.mark_rules.stages import MarkRulesSnapshot
from ...analyses.mark_rules.tables import COMBINATIONS, RULES
from ..components.colours import HIGH, LOW
from ..components.pins import Pins, pins_note
from ..components.report_table import leading_table
from ..components.result_table import ResultTable, Rows
from .selection import Shown, best_first
from .wording import caption

KINDS = {
    INCOHERENT: "Not co-expressed",
    BOUND: "Set aside: a factor binds",
    N2: "Kept: only modifiers bind",
    N1: "Kept: no factor binds",
    COHERENT: "Kept",
}
_N_ROWS = 12
_STATES = JSCode((Path(__file__).parent / "states.js").read_text(encoding="utf-8"))
_STYLE = f"""
.state {{ display: inline-block; padding: 1px 4px 0; border-radius: 8px; line-height: 17px; }}
.state {{ white-space: nowrap; font-size: 11.5px; margin: 1px 0; }}
.state.high {{ background: {HIGH}38; }}
.state.low {{ background: {LOW}40; }}
.state.high::after {{ content: " high"; }}
.state.low::after {{ content: " low"; }}
.and {{ padding: 0 1px; }}
.then::after {{ content: "→"; padding: 0 3px; font-weight: 600; }}
.syntax {{ font-size: 0; line-height: 0; }}
.tabulator-cell[tabulator-field="combination"] {{ white-space: normal !important; }}
.tabulator-row, .tabulator-cell {{
  height: auto !important; min-height: calc(var(--pmui-row-height) - 1px);
}}
.tabulator-row {{ display: flex; }}
"""
_RULE_COLUMNS = {
    "rule": "Rule: if these marks → then this mark",
    "n_both": "Support",
    "confidence": "Confidence",
    "lift": "Lift",
    "holds_in_genes": "True in genes",
    "q_genes": "q, genes",
    "q_coexpressed": "q, co-expression",
    "significant": "Significant",
}
# These are tight, so that a rule of five marks takes one line on a laptop's screen.
_RULE_WIDTHS = {
    "n_both": 60,
    "confidence": 78,
    "lift": 44,
    "holds_in_genes": 90,
    "q_genes": 70,
    "q_coexpressed": 104,
    "significant": 74,
}
_PIN_COLUMNS = ("rule", "n_both", "confidence", "lift", "q_genes", "q_coexpressed", "significant")
_AMONG_GENES = {"genes_confidence": "Confidence in genes", "genes_lift": "Lift in genes"}
_RULE_TIPS = {
    "rule": "Where all the marks before the arrow are as stated, the last one tends to be too.",
    "n_both": "The number of kept combinations, or of genes, that have all of the rule's marks.",
    "confidence": "Of those that fit the rule's left side, the share that fit its right side.",
    "lift": RULES.columns["lift"],
    "genes_confidence": "The confidence when single genes are counted, and not combinations.",
    "genes_lift": "The lift among single genes. Near or below 1, the rule is not true of them.",
    "holds_in_genes": "Whether the two sides go together among the genes themselves.",
    "q_genes": "The false discovery rate of the test that the two sides go together among genes.",
    "q_coexpressed": "The false discovery rate of the test that the genes which fit both sides are"
    " more co-expressed than genes which fit either.",
    "significant": "Whether the rule is true among the genes and, if it was found among"
    " combinations, whether its genes are unusually co-expressed too.",
    "note": "Your note on the rule. Click the row to write one.",
}
_COMBINATION_COLUMNS = {
    "combination": "Combination of marks",
    "n_genes": "Genes",
    "ec": "Coherence",
    "outcome": "Outcome",
}
_COMBINATION_TIPS = {
    "combination": "High and low marks that enough genes have all at once.",
    "n_genes": COMBINATIONS.columns["n_genes"],
    "ec": COMBINATIONS.columns["ec"],
    "outcome": "Rules are looked for among the combinations that are kept: those whose genes are"
    " co-expressed, and bound by no transcription factor other than a chromatin modifier.",
}
_GENE_COLUMNS = {"name": "Gene", "gene": "Identifier", "fits": "Fits the rule"}
_GENE_TIPS = {
    "name": "A gene that has all the marks on the selected rule's left side.",
    "gene": "The gene's identifier in the table of marks.",
    "fits": "Whether the gene has the mark on the rule's right side too.",
}


def _with_states(name: str, columns: Any, **options: Any) -> ResultTable:
    """Return a table whose first column is drawn as coloured states."""
    formats = {next(iter(columns)): _STATES, "confidence": "0%", "ec": "0.000"}
    table = ResultTable(name, columns, rows=_N_ROWS, formats=formats, **options)
    table.widget.stylesheets = [*table.widget.stylesheets, _STYLE]
    return table


def rules_table(on_pick: Callable[[str], object]) -> ResultTable:
    options = {"titles": _RULE_COLUMNS, "tips": _RULE_TIPS, "widths": _RULE_WIDTHS}
    return _with_states("rules", _RULE_COLUMNS, on_pick=on_pick, **options)


def pins_table(on_pick: Callable[[str], object]) -> ResultTable:
    columns = (*_PIN_COLUMNS, "note")
    options = {"titles": _RULE_COLUMNS, "tips": _RULE_TIPS, "widths": {"note": "22%"}}
    return _with_states(
        "hypotheses", columns, on_pick=on_pick, shrinks=True, row_height=46, **options
    )


def combinations_table(on_pick: Callable[[str], object]) -> ResultTable:
    options = {"titles": _COMBINATION_COLUMNS, "tips": _COMBINATION_TIPS}
    widths = {"outcome": 170}
    return _with_states(
        "combinations", _COMBINATION_COLUMNS, on_pick=on_pick, widths=widths, **options
    )


def genes_table() -> ResultTable:
    return ResultTable(
        "genes", list(_GENE_COLUMNS), rows=_N_ROWS, titles=_GENE_COLUMNS, tips=_GENE_TIPS
    )


def reported_rules(snapshot: MarkRulesSnapshot) -> str:
    """Write the best rules for a report."""
    rules = snapshot.rules
    if snapshot.transactions == "genes":
        titles = {name: _RULE_COLUMNS[name] for name in _RULE_COLUMNS if name != "holds_in_genes"}
    else:
        columns = list(_RULE_COLUMNS.items())
        titles = dict([*columns[:4], *_AMONG_GENES.items(), *columns[4:]])
    heading = "Rules, the best first, where [+] is high and [-] is low"
    patterns: dict[str, str] = dict.fromkeys(("confidence", "genes_confidence"), ".0%")
    patterns |= dict.fromkeys(("lift", "genes_lift"), ".2f")
    table = leading_table(heading, rules.iloc[best_first(rules)], titles, _RULE_TIPS, patterns)
    return f"{table}<p>{caption(snapshot, rules)}</p>" if table else ""


def listed(snapshot: MarkRulesSnapshot, view: Any, shown: Shown, rule: str) -> Rows | Pins:
    """Return the table whose tab is open, with its selected row marked."""
    if view.listing == "Combinations":
        table = snapshot.combinations
        note = "Click one to see its genes' expression."
        if snapshot.transactions == "genes":
            note = "This table needs “Look for rules among” to be set to combinations."
        return Rows(table, note, view.combination, derived={"outcome": table["kind"].map(KINDS)})
    if view.listing == "Pinned rules":
        table = snapshot.hypotheses_so_far()
        hidden_columns = [] if "note" in table else ["note"]
        blank = dict.fromkeys(hidden_columns, "")
        rows = Rows(table, pins_note(len(table)), None, hidden_columns, blank)
        return Pins(rows, dict(zip(table["rule"], snapshot.hypotheses, strict=True)))
    if view.listing == "Genes of the rule":
        return _genes(snapshot, shown.chosen)
    is_among_genes = snapshot.transactions == "genes"
    note = ""
    if view.only_states:
        n_rules = len(snapshot.listed.consequents)
        note = shown.lack or f"The filter shows {len(shown.rules):,} of {n_rules:,} rules."
    # Among genes there is one test, so these would only repeat it or be blank.
    hidden_columns = ["holds_in_genes", "q_coexpressed"] if is_among_genes else []
    return Rows(shown.rules, note, rule, hidden_columns)


def _genes(snapshot: MarkRulesSnapshot, rule: tuple[int, ...]) -> Rows:
    if not rule:
        return Rows(snapshot.genes_of((0,)).iloc[:0], "This table needs a selected rule.")
    genes = snapshot.genes_of(rule).sort_values("fits", ascending=False, kind="stable")
    note = f"{len(genes):,} genes fit the rule's left side, and {genes['fits'].sum():,} fit both."
    hidden_columns = ["gene"] if (genes["gene"] == genes["name"]).all() else []
    return Rows(genes, note, hidden_columns=hidden_columns)
