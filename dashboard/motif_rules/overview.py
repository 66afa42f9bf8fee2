"""The overview shows the mined rules in a scatter and a table, and the findings in a map."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
from bokeh.models import CustomJSTickFormatter, HoverTool

from ...analyses.motif_rules.analysis import MotifRules
from ...analyses.motif_rules.rule import Rule
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...analyses.numerics.bitsets import unpack
from ...data.export.text import to_bed, to_tsv
from ..components.downloads import download
from ..components.grid_map import GridMap
from ..components.live import Updates
from ..components.result_table import ResultTable
from ..components.rule_scatter import RuleScatter
from .findings import FindingList, Shown, layout_column
from .wording import Wording

_MAX_MOTIFS = 16
_MAX_CELL_TYPES = 12
_HEIGHT = 232
# A long name under the map would take the height that its rows need.
_SHORTENED = 'return tick.length > 15 ? tick.slice(0, 13) + "…" : tick'
_MEASURES = ("n_both", "confidence", "lift", "p_unadjusted", "p_value", "q_value", "p_layout")


class _FindingMap(NamedTuple):
    """A _FindingMap holds what the map draws."""

    cells: pd.DataFrame
    title: str
    places: dict[str, list[tuple[str, str]]]  # the cells of each finding, by its best rule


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
        self._places: dict[str, list[tuple[str, str]]] = {}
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

    def updates(self, snapshot: MotifRulesSnapshot, shown: Shown) -> Updates:
        """Return the updates that show some rows of the snapshot's rules and findings."""
        cells, title, places = _finding_map(snapshot, shown.findings)
        motifs = cells["x"].unique()
        cell_types = cells["y"].unique()
        note = "Click a rule to refine it."
        if len(shown.rules) < len(snapshot.rules):
            note = f"The filters show {len(shown.rules):,} of {len(snapshot.rules):,} rules."
        has_genome = snapshot.sequences is not None and snapshot.sequences.loci is not None
        return [
            partial(self.scatter.show, shown.rules),
            partial(self.map.show, cells, motifs, cell_types, title=title),
            partial(setattr, self, "_places", places),
            *self.findings.updates(snapshot, shown),
            layout_column(self.table, shown.rules, "p_unadjusted"),
            partial(self.table.show, shown.rules, note),
            partial(setattr, self._bed, "visible", has_genome),
        ]

    def marks(self, snapshot: MotifRulesSnapshot, shown: Shown, rule: Rule, origin: str) -> Updates:
        """Return the updates that mark a rule in the scatter, and its origin everywhere else."""
        rules = snapshot.rules
        finding = next(iter(rules.loc[rules["rule"] == origin, "finding"]), "")
        return [
            partial(self.scatter.mark, snapshot.measures(rule)),
            lambda: self.map.mark(self._places.get(finding, [])),
            *self.findings.opening(shown, finding, origin),
            partial(self.table.mark, origin),
        ]


def _finding_map(snapshot: MotifRulesSnapshot, findings: pd.DataFrame) -> _FindingMap:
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
    return _FindingMap(table, title, places)


def _bed(snapshot: MotifRulesSnapshot) -> str:
    regions = snapshot.site_regions
    return "" if regions is None else to_bed(regions)
