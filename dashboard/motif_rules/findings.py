"""The findings are the page's first table. The one that holds the chosen rule is open below it."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...analyses.motif_rules.rule import parse_rule
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...analyses.rules.measures import share
from ...analyses.rules.text import quote
from ...data.errors import counted
from ..components.colours import BLUE, GREY
from ..components.html import Html, p_text
from ..components.page import stack
from ..components.result_table import MARKUP, ResultTable, Rows
from . import cells
from .columns import TIPS, TITLES
from .logo import rule_logos
from .wording import Wording

UNFILTERED = "Downloads of sites are not filtered."
_MEASURES = ("within_cell_support", "others_share", "lift", "q_value")
_NARROW = {"confidence": 78, "p_original": 80, "p_held_out": 76, "significant": 74}  # pixels


class Shown(NamedTuple):
    """These are the rows of a snapshot's rules and findings that pass the "Show only" filters."""

    rules: pd.DataFrame
    findings: pd.DataFrame

    @property
    def top_rule(self) -> str:
        """Return the best rule of the first finding, or else the first rule, or else nothing."""
        table = self.findings if len(self.findings) else self.rules
        return table["rule"].iloc[0] if len(table) else ""


def filtered(
    snapshot: MotifRulesSnapshot, motifs: Sequence[str], cell_types: Sequence[str]
) -> Shown:
    """Return the rules with any of these motifs and any of these cell types, and their findings.

    An empty list filters nothing out.
    """
    rules, findings = snapshot.rules, snapshot.findings
    if not motifs and not cell_types:
        return Shown(rules, findings)
    kept = np.ones(len(rules), dtype=bool)
    if motifs:
        library_rows = snapshot.motif_library.rows
        wanted = [library_rows[motif] for motif in motifs if motif in library_rows]
        kept &= np.isin(snapshot.rule_motifs, wanted).any(axis=1)
    if cell_types:
        kept &= rules["consequent"].isin(list(map(quote, cell_types))).to_numpy()
    rules = rules.loc[kept]
    return Shown(rules, findings.loc[findings["rule"].isin(rules["finding"].unique())])


def further_shares(rules: pd.DataFrame) -> dict[str, np.ndarray]:
    """Return the two shares that each rule's `within_cell_support` is to be compared with."""
    n_group = rules["n_consequent"].to_numpy()
    n_others_fitting = (rules["n_antecedent"] - rules["n_both"]).to_numpy()
    return {
        "others_share": share(n_others_fitting, rules["n"].to_numpy() - n_group),
        "chance_share": share(rules["n_expected"].to_numpy(), n_group),
    }


def hidden_columns(rules: pd.DataFrame, spare: str = "lift") -> list[str]:
    """Name the column to hide, which is `p_layout` unless one of these rules has a gap or a strand.

    Such rules are long, so it takes the place of a `spare` column, which the download still has.
    """
    return [spare] if rules["p_layout"].notna().any() else ["p_layout"]


def rule_table(name: str, columns: Sequence[str], wording: Wording, **options: Any) -> ResultTable:
    """Return a table of rules, whose titles and tooltips stay in the study's words."""
    titles = {column: title for column, title in TITLES.items() if column in columns}
    shares = dict.fromkeys(("within_cell_support", "others_share", "confidence"), "0.0%")
    formats = shares | options.pop("formats", {})
    titles |= options.pop("titles", {})
    options["widths"] = _NARROW | options.get("widths", {})
    options.setdefault("row_height", 40)  # for three lines of a long rule
    table = ResultTable(name, columns, titles=titles, tips=TIPS, formats=formats, **options)
    wording.keep(table.widget, "titles", "header_tooltips")
    return table


def telling_readings(findings: pd.DataFrame) -> list[str]:
    """Return each `reads_as`, or nothing where it only repeats the rule's left side."""

    def parts(text: str) -> list[str]:
        return sorted(text.replace('"', "").split(" & "))  # only a rule puts names in quotes

    return [
        "" if parts(reading) == parts(antecedent) else reading
        for reading, antecedent in zip(findings["reads_as"], findings["antecedent"], strict=True)
    ]


def no_finding(snapshot: MotifRulesSnapshot) -> str:
    """Return markup that says why a result has no finding."""
    hidden = [
        f"The {slider.capitalize()} slider hides {counted(count, 'significant rule')}."
        for slider, count in snapshot.listed.hidden_by.items()
        if count
    ]
    if hidden:
        return f"<b>No finding passes the sliders.</b> {' '.join(hidden)}"
    rules = snapshot.rules
    if rules.empty:
        return "<b>There is no finding,</b> since no rule is listed."
    if rules["significant"].any():
        reason = "Each significant rule has a motif or an order that adds nothing."
    else:
        reason = f"No rule is significant at an FDR of {snapshot.fdr:g}."
    best = rules.iloc[0]
    return (
        f"<b>There is no finding.</b> {reason} The strongest is <b>{escape(best['rule'])}</b>,"
        f" with p {p_text(best['p_value'])} and q {p_text(best['q_value'])}."
    )


class FindingData(NamedTuple):
    """FindingData holds the findings, the markup below them, and the open one's folded rules."""

    compared: str  # what each group is compared with, as markup
    findings: Rows
    message: str
    folded: Rows | None


class FindingList:
    """Shows the findings, and the rules that are folded under one. A click calls `on_pick`."""

    def __init__(
        self, on_pick: Callable[[str], object], extras: Sequence[Any], wording: Wording
    ) -> None:
        self._findings = rule_table(
            "findings",
            ("rule", "logos", *_MEASURES, "n_similar", "similar"),
            wording,
            on_pick=on_pick,
            rows=12,
            row_height=44,
            shrinks=True,
            titles={"rule": "Finding"},
            formats={
                "rule": cells.RULE,
                "logos": MARKUP,
                "within_cell_support": cells.share_bar(BLUE),
                "others_share": cells.share_bar(GREY),
                "lift": "0,0.0",
                "n_similar": cells.FOLDED,
            },
            widths={
                "logos": "23%",
                "within_cell_support": 62,
                "others_share": 58,
                "lift": 40,
                "n_similar": "15%",
            },
            sortable={"logos": False},
            extras=extras,
            css_classes=["findings"],
        )
        self._folded = rule_table(
            "folded_rules",
            ("rule", *_MEASURES, "p_layout"),
            wording,
            on_pick=on_pick,
            rows=4,
            row_height=27,
            shrinks=True,
            titles={"rule": "Similar rule"},
            formats={"rule": cells.RULE},
            css_classes=["folded"],
        )
        self._compared = Html(css_classes=["compared-with"])
        self._folded.layout.visible = False
        self._open = ""  # the best rule of the finding whose rules were last listed
        self._message = Html(css_classes=["finding-message"])
        self.layout = stack(
            self._compared, self._findings.layout, self._message, self._folded.layout
        )

    @staticmethod
    def compute(snapshot: MotifRulesSnapshot, shown: Shown, best: str, chosen: str) -> FindingData:
        """List the findings, open the one that `best` leads, and mark the chosen rule in it."""
        findings, n_findings = shown.findings, len(snapshot.findings)
        library, study = snapshot.motif_library, snapshot.study
        compared = (
            f'<p class="muted">Each row is a motif, or several (&amp;), that is enriched in the'
            f" {study.words.group} after the arrow. <b>Others</b> are"
            f" {escape(study.background)}. <b>Lift</b> sets the group against all"
            f" {study.words.row}s, its own too. Any factor with a similar motif may be the one that"
            " binds.</p>"
        )
        note = "Click a row to select its rule."
        if len(findings) < n_findings:
            note = f"The filters show {len(findings):,} of {counted(n_findings, 'finding')}."
            note += f" {UNFILTERED}"
        logos = [rule_logos(library, parse_rule(library, study, text)) for text in findings["rule"]]
        # As objects, the logos are not copied. Only those of the open page reach the browser.
        derived = {"logos": pd.Series(logos, findings.index, object), **further_shares(findings)}
        rows = Rows(findings, note, best, ["similar"], derived)
        if not findings.empty:
            return FindingData(compared, rows, *_opened(shown, best, chosen))
        text = f"<b>No finding passes “Show only”.</b> Clear it to see {n_findings:,}."
        text = text if n_findings else no_finding(snapshot)
        return FindingData(compared, rows, f'<div class="no-finding">{text}</div>', None)

    def draw(self, data: FindingData) -> None:
        self._compared.write(data.compared)
        self._findings.draw(data.findings)
        self._findings.layout.visible = not data.findings.table.empty
        self._message.write(data.message)
        self._folded.layout.visible = data.folded is not None
        if data.folded is None:
            return
        if data.findings.marked != self._open:  # a new finding's rules start at the top
            self._open, self._folded.widget.page = data.findings.marked, 1
        self._folded.draw(data.folded)


def _opened(shown: Shown, best: str, chosen: str) -> tuple[str, Rows | None]:
    """Return the heading of the finding that `best` leads, and the rules folded under it."""
    found = shown.findings.loc[shown.findings["rule"] == best]
    if found.empty:
        return "", None
    n_similar = int(found["n_similar"].iloc[0])
    folded = shown.rules.loc[(shown.rules["finding"] == best) & (shown.rules["rule"] != best)]
    count = counted(n_similar, "similar rule") if n_similar else "no other rule"
    (reading,) = telling_readings(found)
    reads_as = f" reads as {escape(reading)}, and" if reading else ""
    heading = f"<p><b>{escape(best)}</b>{reads_as} has {count} folded under it"
    if len(folded) < n_similar:
        heading += f", of which the filters show {len(folded):,}"
    heading += ".</p>"
    if folded.empty:
        return heading, None
    note = "& is “and”, > is “before”, 2 × is two copies, and :: joins the factors of a dimer."
    return heading, Rows(folded, note, chosen, hidden_columns(folded), further_shares(folded))
