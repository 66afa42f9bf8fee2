"""These functions write each group's findings for a report."""

from collections.abc import Mapping
from html import escape
from typing import Any

from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...data.errors import counted, examples
from ..components.html import hint, number_text, p_text, prose, table, tipped, with_floored_q
from .columns import TIPS, TITLES
from .findings import further_shares, no_finding, telling_readings
from .logo import rule_logos
from .wording import reworded

_MOST_IN_A_GROUP = 10
_SHARES = ("within_cell_support", "others_share", "chance_share")


def findings_by_group(snapshot: MotifRulesSnapshot) -> str:
    """Return the markup of each group's findings. The group with the strongest comes first."""
    findings, words = with_floored_q(snapshot.findings), snapshot.study.words
    if findings.empty:
        return f"<h3>Findings</h3><p>{no_finding(snapshot)}</p>"
    findings = findings.assign(reads_as=telling_readings(findings), **further_shares(findings))
    tests = ["q_value", "p_layout"] if findings["p_layout"].notna().any() else ["q_value"]
    measures = ["n_both", *_SHARES, "lift", *tests]
    header = [
        tipped(reworded(TITLES[name], words), reworded(TIPS[name], words))
        for name in ("rule", "logos", *measures, "n_similar")
    ]
    compared = f"<p>Each {words.group} is compared with {escape(snapshot.study.background)}.</p>"
    parts = [f"<h3>Findings</h3>{compared}"]
    for group, own in findings.groupby("consequent", sort=False):
        extent = counted(len(own), "finding")
        if len(own) > _MOST_IN_A_GROUP:
            extent = f"the first {_MOST_IN_A_GROUP} of {extent}"
        first = own.head(_MOST_IN_A_GROUP).to_dict("records")
        rows = [_row(snapshot, finding, tests) for finding in first]
        parts.append(
            f'<h3 class="group">{escape(str(group))}'
            f" ({counted(int(own['n_consequent'].iloc[0]), words.row)}): {extent}</h3>"
            f'<div class="wide">{table(header, rows, "findings")}</div>'
        )
    groups = snapshot.composition_table["consequent"]
    if without := groups[~groups.isin(findings["consequent"])].tolist():
        parts.append(f"<p>There is no finding for {escape(examples(without, 30))}.</p>")
    key = "".join(
        f"<span><b>{TITLES[name]}.</b> {prose(TIPS[name])}</span>" for name in ("rule", *measures)
    )
    return "".join([*parts, f'<p class="muted key">{reworded(key, words)}</p>'])


def _row(snapshot: MotifRulesSnapshot, finding: Mapping[Any, Any], tests: list[str]) -> list[str]:
    name = escape(finding["rule"])
    if finding["reads_as"]:
        name += hint(f"Reads as {finding['reads_as']}")
    similar = escape(finding["similar"])
    return [
        name,
        rule_logos(snapshot.motif_library, snapshot.parse(finding["rule"])),
        f"{finding['n_both']:,}",
        *(f"{finding[name]:.1%}" for name in _SHARES),
        number_text(finding["lift"]),
        *(p_text(finding[test]) for test in tests),
        f"{counted(finding['n_similar'], 'rule')}, led by {similar}" if similar else "–",
    ]
