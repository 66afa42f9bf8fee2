"""The overview shows the mined rules in a scatter and a table, and the findings in a map."""

from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd
from bokeh.models import CustomJSTickFormatter, HoverTool

from ...analyses.motif_rules.analysis import MotifRules
from ...analyses.motif_rules.rule import Rule
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...analyses.numerics.bitsets import unpack
from ...data.export.text import to_bed, to_tsv
from ..components.downloads import download
from ..components.grid_map import GridMap, MapData
from ..components.result_table import ResultTable, Rows
from ..components.rule_scatter import RuleScatter
from .findings import UNFILTERED, FindingData, FindingList, Shown, hidden_columns
from .wording import Wording

_MAX_MOTIFS = 16
_MAX_CELL_TYPES = 12
_HEIGHT = 232
# A long name under the map would take the height that its rows need.
_SHORTENED = 'return tick.length > 15 ? tick.slice(0, 13) + "…" : tick'
_MEASURES = ("n_both", "confidence", "lift", "p_unadjusted", "p_value", "q_value", "p_layout")


class OverviewData(NamedTuple):
    """OverviewData holds all that the overview draws."""

    rules: Rows
    marked: pd.DataFrame | None  # the measures of the rule that is being refined
    map: MapData
    findings: FindingData
    has_genome: bool


class Overview:
    """Holds the views of all findings and rules. A click in one calls `on_pick` with the rule."""

    def __init__(
        self, analysis: MotifRules, on_pick: Callable[[str], object], wording: Wording
    ) -> None:
        self.scatter = RuleScatter("genes", on_pick, _HEIGHT)
        wording.keep(self.scatter.figure.xaxis[0], "axis_label")
        wording.keep(self.scatter.figure.select_one(HoverTool), "tooltips")
        self.map = GridMap("Findings", "", "", "−log₁₀ p", _HEIGHT, on_pick)
        self.map.figure.xaxis.major_label_orientation = 0.55
        self.map.figure.xaxis.formatter = CustomJSTickFormatter(code=_SHORTENED)
        sites = download("Sites", "sites.tsv", lambda: to_tsv(analysis.sites))
        self._bed = download("BED", "sites.bed", lambda: _bed(analysis.snapshot()), visible=False)
        self.findings = FindingList(on_pick, [sites, self._bed], wording)
        self.table = ResultTable(
            "rules",
            ("rule", *_MEASURES, "significant"),
            on_pick,
            titles={"n_both": "Genes", "p_unadjusted": "Plain p"},
            extras=[sites, self._bed],
        )
        wording.keep(self.table.widget, "titles")

    def compute(
        self, snapshot: MotifRulesSnapshot, shown: Shown, rule: Rule | None, origin: str
    ) -> OverviewData:
        """Mark a rule in the scatter, and its origin everywhere else."""
        rules = snapshot.rules
        finding = next(iter(rules.loc[rules["rule"] == origin, "finding"]), "")
        note = "Click a rule to refine it."
        if len(shown.rules) < len(rules):
            note = f"The filters show {len(shown.rules):,} of {len(rules):,} rules. {UNFILTERED}"
        return OverviewData(
            Rows(shown.rules, note, origin, hidden_columns(shown.rules, "p_unadjusted")),
            None if rule is None else snapshot.measures(rule),
            _finding_map(snapshot, shown.findings, finding),
            self.findings.compute(snapshot, shown, finding, origin),
            snapshot.sequences is not None and snapshot.sequences.loci is not None,
        )

    def draw(self, data: OverviewData) -> None:
        self.scatter.draw(data.rules.table, data.marked)
        self.map.draw(data.map)
        self.findings.draw(data.findings)
        self.table.draw(data.rules)
        self._bed.visible = data.has_genome


def _finding_map(snapshot: MotifRulesSnapshot, findings: pd.DataFrame, marked: str) -> MapData:
    """Lay out the strongest findings. A cell holds the best one with that motif and cell type.

    Look-alikes that lead in different cell types share the column of the strongest of them.
    """
    labels = snapshot.motif_library.labels
    motifs = snapshot.rule_motifs[snapshot.membership.best[findings.index]]  # padded with -1
    cell_types = set(findings["consequent"].unique()[:_MAX_CELL_TYPES])
    column_of: dict[int, str] = {}
    n_columns, n_drawn = 0, 0
    cells: list[tuple[Any, ...]] = []
    places = {}
    columns = (findings[name].tolist() for name in ("rule", "consequent", "log10_p"))
    for rule, cell_type, log10_p, padded in zip(*columns, motifs.tolist(), strict=True):
        if cell_type not in cell_types:
            continue
        own_motifs = [motif for motif in padded if motif >= 0]
        for motif in own_motifs:
            if motif not in column_of and n_columns < _MAX_MOTIFS:
                n_columns += 1
                (alike,) = unpack(snapshot.alike_motifs[motif], len(labels)).nonzero()
                for other in alike.tolist():
                    column_of.setdefault(other, labels[motif])
        places[rule] = [(column_of[motif], cell_type) for motif in own_motifs if motif in column_of]
        cells += [(x, y, -log10_p, rule) for x, y in places[rule]]
        n_drawn += bool(places[rule])
    title = "Findings: look-alikes share a column"
    if findings.empty:
        title = "Findings: none"
    elif n_drawn < len(findings):
        title = f"Findings ({n_drawn:,} of {len(findings):,}): look-alikes share a column"
    table = pd.DataFrame(cells, columns=["x", "y", "value", "id"]).drop_duplicates(["x", "y"])
    xs, ys = (table[axis].unique().tolist() for axis in "xy")
    return MapData(table, xs, ys, title=title, marked=places.get(marked, []))


def _bed(snapshot: MotifRulesSnapshot) -> str:
    regions = snapshot.site_regions
    return "" if regions is None else to_bed(regions)
