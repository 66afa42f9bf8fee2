"""The overview shows the findings in a table, and all rules in a scatter and a table."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd
from bokeh.models import HoverTool

from ...analyses.motif_rules.analysis import MotifRules
from ...analyses.motif_rules.rule import Rule
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...data.export.text import to_bed, to_tsv
from ..components.downloads import download
from ..components.result_table import Rows
from .finding_figures import AllRules
from .findings import UNFILTERED, FindingData, FindingList, Shown, hidden_columns, rule_table
from .wording import Wording

_MEASURES = ("n_both", "confidence", "lift", "p_value", "q_value", "p_layout")


class OverviewData(NamedTuple):
    """OverviewData holds all that the overview draws."""

    rules: Rows
    marked: pd.DataFrame | None  # the measures of the rule that is being refined
    findings: FindingData
    has_genome: bool


class Overview:
    """Holds the views of all findings and rules. A click in one calls `on_pick` with the rule."""

    def __init__(
        self, analysis: MotifRules, on_pick: Callable[[str], object], wording: Wording
    ) -> None:
        self.scatter = AllRules("genes", on_pick, 270)
        wording.keep(self.scatter.figure.xaxis[0], "axis_label")
        wording.keep(self.scatter.figure.select_one(HoverTool), "tooltips")
        sites = download("All motif sites", "sites.tsv", lambda: to_tsv(analysis.sites))
        self._bed = download("BED", "sites.bed", lambda: _bed(analysis.snapshot()), visible=False)
        extras = [sites, self._bed]
        self.findings = FindingList(on_pick, extras, wording)
        columns = ("rule", *_MEASURES, "significant")
        self.table = rule_table("rules", columns, wording, on_pick=on_pick, rows=16, extras=extras)

    def compute(
        self, snapshot: MotifRulesSnapshot, shown: Shown, rule: Rule | None, origin: str
    ) -> OverviewData:
        """Mark a rule in the scatter, and its origin everywhere else."""
        rules = snapshot.rules
        finding = next(iter(rules.loc[rules["rule"] == origin, "finding"]), "")
        note = "Click a rule to select it."
        if len(shown.rules) < len(rules):
            note = f"The filters show {len(shown.rules):,} of {len(rules):,} rules. {UNFILTERED}"
        return OverviewData(
            Rows(shown.rules, note, origin, hidden_columns(shown.rules, "p_value")),
            None if rule is None else snapshot.measures(rule),
            self.findings.compute(snapshot, shown, finding, origin),
            snapshot.sequences is not None and snapshot.sequences.loci is not None,
        )

    def draw(self, data: OverviewData) -> None:
        self.scatter.draw(data.rules.table, data.marked)
        self.findings.draw(data.findings)
        self.table.draw(data.rules)
        self._bed.visible = data.has_genome


def _bed(snapshot: MotifRulesSnapshot) -> str:
    regions = snapshot.site_regions
    return "" if regions is None else to_bed(regions)
