"""All mined rules at a glance: the scatter, the motif × cell type map and the table."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from ...analyses.motif_rules.analysis import MotifRules
from ...analyses.motif_rules.rule import Rule
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...analyses.rules.text import quote
from ...data.export.text import to_bed, to_tsv
from ..components.downloads import download
from ..components.grid_map import GridMap
from ..components.live import Updates
from ..components.plot import minus_log
from ..components.result_table import ResultTable
from ..components.rule_scatter import RuleScatter

_MOST_MOTIFS, _MOST_CELL_TYPES = 20, 12
_HEIGHT = 232
COLUMNS = ("rule", "n_both", "confidence", "lift", "p_value", "q_value", "significant")


class Overview:
    def __init__(self, analysis: MotifRules, on_pick: Callable[[str], object]) -> None:
        self.scatter = RuleScatter("genes", on_pick, _HEIGHT)
        self.map = GridMap("Best rule of each motif", "", "Cell type", "−log₁₀ q", _HEIGHT, on_pick)
        sites = download("Sites", "sites.tsv", lambda: to_tsv(analysis.sites))
        self._bed = download("BED", "sites.bed", lambda: _bed(analysis.snapshot()), visible=False)
        self.table = ResultTable(
            "rules", COLUMNS, on_pick, titles={"n_both": "Genes"}, extras=[sites, self._bed]
        )

    def updates(self, snapshot: MotifRulesSnapshot, rules: pd.DataFrame) -> Updates:
        """`rules` are some rows of the analysis's."""
        cells, title = _cells(snapshot, rules)
        low = float(minus_log(snapshot.fdr))
        total = len(snapshot.rules)
        note = f"The filters show {len(rules):,} of {total:,} rules." if len(rules) < total else ""
        has_genome = snapshot.sequences is not None and snapshot.sequences.loci is not None
        return [
            partial(self.scatter.show, rules),
            partial(
                self.map.show, cells, cells["x"].unique(), cells["y"].unique(), low, None, title
            ),
            partial(self.table.show, rules, note or "Click a rule to refine it."),
            partial(setattr, self._bed, "visible", has_genome),
        ]

    def marks(self, snapshot: MotifRulesSnapshot, rule: Rule, origin: str) -> Updates:
        return [
            partial(self.scatter.mark, snapshot.measures(rule)),
            partial(self.map.mark, [(motif, rule.consequent) for motif in rule.motifs]),
            partial(self.table.mark, origin),
        ]


def filtered(
    snapshot: MotifRulesSnapshot, motifs: Sequence[str], cell_types: Sequence[str]
) -> pd.DataFrame:
    """The rules with any of these motifs and any of these cell types; empty means no filter."""
    rules, rows = snapshot.rules, snapshot.motif_library.rows
    kept = np.ones(len(rules), dtype=bool)
    if motifs:
        kept &= np.isin(snapshot.rule_motifs, [rows[m] for m in motifs if m in rows]).any(axis=1)
    if cell_types:
        kept &= rules["consequent"].isin(list(map(quote, cell_types))).to_numpy()
    return rules.loc[kept]


def _cells(snapshot: MotifRulesSnapshot, rules: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    motifs = snapshot.rule_motifs[rules.index]
    row, place = np.nonzero(motifs >= 0)
    cells = pd.DataFrame(
        {
            "x": np.array(snapshot.motif_library.labels, dtype=object)[motifs[row, place]],
            "y": rules["consequent"].to_numpy()[row],
            "value": minus_log(rules["q_value"])[row],
            "id": rules["rule"].to_numpy()[row],
        }
    ).drop_duplicates(["x", "y"])
    title = "Best rules (grey: not significant)"
    for axis, most, kind in (("x", _MOST_MOTIFS, "motifs"), ("y", _MOST_CELL_TYPES, "types")):
        if len(names := cells[axis].unique()) > most:
            title += f", top {most} {kind}"
            cells = cells.loc[cells[axis].isin(names[:most])]
    return cells, title


def _bed(snapshot: MotifRulesSnapshot) -> str:
    regions = snapshot.site_regions
    return "" if regions is None else to_bed(regions)
