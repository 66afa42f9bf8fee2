"""These figures show all findings or all rules at once."""

from collections.abc import Callable
from typing import Any, NamedTuple

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.models import NumeralTickFormatter

from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...analyses.numerics.bitsets import unpack
from ..components.colours import BLUE, GREY, STRENGTH
from ..components.figure import Figure, finished
from ..components.frame import Needs
from ..components.layers import heat_map, named_cells, named_rows
from ..components.rule_scatter import RuleScatter
from .comparisons import shortened
from .findings import filtered, further_shares

_MAX_MOTIFS = 20
_MAX_CELL_TYPES = 14
_MAX_FINDINGS = 12
_NEEDS_FINDING = Needs("This view needs a finding, and there is none at these settings.")


def _with_extent(title: str, n_drawn: int, n_findings: int) -> str:
    return title if n_drawn == n_findings else f"{title} ({n_drawn} of {n_findings:,})"


class AllRules(RuleScatter):
    """Plots all listed rules. The page gives it the rules that it has filtered already."""

    @classmethod
    def make(cls, snapshot: MotifRulesSnapshot, view: Any) -> Any:
        rules = filtered(snapshot, view.only_motifs, view.only_cell_types).rules
        if rules.empty:
            return Needs("This view needs a rule, and none is listed at these settings.")
        plot = cls(f"{snapshot.study.words.row}s")
        plot.draw(rules, snapshot.evaluate(view.rule) if view.rule else None)
        return plot.figure


class _Shares(NamedTuple):
    findings: pd.DataFrame
    title: str
    row: str  # the word for a gene
    others: str


class FindingShares(Figure[_Shares]):
    """Shows how common each of the strongest findings is in its group and in the others."""

    help = "Each pair of bars is one finding: its share of the group, and of the others."

    @staticmethod
    def compute(snapshot: MotifRulesSnapshot, view: Any) -> _Shares | Needs:
        findings = filtered(snapshot, view.only_motifs, view.only_cell_types).findings
        if findings.empty:
            return _NEEDS_FINDING
        top = findings[:_MAX_FINDINGS]
        title = _with_extent("How common each finding is", len(top), len(findings))
        study = snapshot.study
        return _Shares(top.assign(**further_shares(top)), title, study.words.row, study.others)

    @staticmethod
    def plot(record: _Shares) -> Any:
        rules = record.findings["rule"].tolist()
        rows = np.arange(len(rules))
        layers = []
        for column, label, colour, top in (
            ("within_cell_support", "In the group", BLUE, rows - 0.36),
            ("others_share", record.others, GREY, rows),
        ):
            shares = record.findings[column].to_numpy()
            corners = {"x0": 0.0, "y0": top, "x1": shares, "y1": top + 0.36}
            bars = hv.Rectangles(pd.DataFrame(corners), label=label)
            layers.append(bars.opts(color=colour, line_width=0, show_legend=True))
        return finished(
            layers,
            record.title,
            f"Share of {record.row}s with the motifs",
            "",
            xlim=(0, None),
            xformatter=NumeralTickFormatter(format="0[.]0%"),
            **named_rows(list(map(shortened, rules))),
        )


class _Map(NamedTuple):
    strengths: pd.DataFrame  # motif × cell type
    rules: pd.DataFrame  # the same cells, each with its finding's best rule or nothing
    title: str


class FindingMap(Figure[_Map]):
    """Shows the strongest findings by motif and cell type."""

    help = (
        "Each square is the best finding with that motif in that group. Look-alike motifs share"
        " the row of the strongest of them. Click a square to select its rule."
    )

    def __init__(self, on_pick: Callable[[str], object]) -> None:
        super().__init__(460, lambda rule: rule and on_pick(rule))

    @staticmethod
    def compute(snapshot: MotifRulesSnapshot, view: Any) -> _Map | Needs:
        findings = filtered(snapshot, view.only_motifs, view.only_cell_types).findings
        if findings.empty:
            return _NEEDS_FINDING
        cells = _cells(snapshot, findings)
        order = {"index": cells["motif"].unique(), "columns": cells["group"].unique()}
        strengths, rules = (
            cells.pivot(index="motif", columns="group", values=name).reindex(**order)
            for name in ("strength", "rule")
        )
        title = f"Findings by motif and {snapshot.study.words.group}"
        title = _with_extent(title, cells["rule"].nunique(), len(findings))
        return _Map(strengths, rules.fillna(""), title)

    @staticmethod
    def plot(record: _Map) -> Any:
        limits = (0, float(np.nanmax(record.strengths)))
        cells = heat_map(record.strengths, "−log₁₀ p", STRENGTH, limits, record.rules)
        return finished([cells], record.title, "", "", **named_cells(record.strengths))


def _cells(snapshot: MotifRulesSnapshot, findings: pd.DataFrame) -> pd.DataFrame:
    """List the best finding for each motif and cell type that the map has room for."""
    labels = snapshot.motif_library.labels
    motifs = snapshot.rule_motifs[snapshot.membership.best[findings.index]]  # padded with -1
    groups = set(findings["consequent"].unique()[:_MAX_CELL_TYPES])
    row_of: dict[int, str] = {}
    n_rows = 0
    cells = []
    columns = (findings[name].tolist() for name in ("rule", "consequent", "log10_p"))
    for rule, group, log10_p, padded in zip(*columns, motifs.tolist(), strict=True):
        if group not in groups:
            continue
        for motif in (motif for motif in padded if motif >= 0):
            if motif not in row_of and n_rows < _MAX_MOTIFS:
                n_rows += 1
                (alike,) = unpack(snapshot.alike_motifs[motif], len(labels)).nonzero()
                for other in alike.tolist():
                    row_of.setdefault(other, labels[motif])
            if motif in row_of:
                cells.append((row_of[motif], group, -log10_p, rule))
    table = pd.DataFrame(cells, columns=["motif", "group", "strength", "rule"])
    return table.drop_duplicates(["motif", "group"])
