"""The overview shows all mined rules in a scatter, a motif × cell type map and a table."""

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

_MAX_MOTIFS = 20
_MAX_CELL_TYPES = 12
_HEIGHT = 232
COLUMNS = ("rule", "n_both", "confidence", "lift", "p_value", "q_value", "significant")


class Overview:
    """Holds the three views of the mined rules. A click in one calls `on_pick` with the rule."""

    def __init__(self, analysis: MotifRules, on_pick: Callable[[str], object]) -> None:
        self.scatter = RuleScatter("genes", on_pick, _HEIGHT)
        self.map = GridMap("Best rule of each motif", "", "Cell type", "−log₁₀ q", _HEIGHT, on_pick)
        sites = download("Sites", "sites.tsv", lambda: to_tsv(analysis.sites))
        self._bed = download("BED", "sites.bed", lambda: _bed(analysis.snapshot()), visible=False)
        self.table = ResultTable(
            "rules", COLUMNS, on_pick, titles={"n_both": "Genes"}, extras=[sites, self._bed]
        )

    def updates(self, snapshot: MotifRulesSnapshot, rules: pd.DataFrame) -> Updates:
        """Return the updates that show `rules`, which are some rows of the snapshot's."""
        cells, title = _map_cells(snapshot, rules)
        motifs = cells["x"].unique()
        cell_types = cells["y"].unique()
        threshold = float(minus_log(snapshot.fdr))
        note = "Click a rule to refine it."
        if len(rules) < len(snapshot.rules):
            note = f"The filters show {len(rules):,} of {len(snapshot.rules):,} rules."
        has_genome = snapshot.sequences is not None and snapshot.sequences.loci is not None
        return [
            partial(self.scatter.show, rules),
            partial(self.map.show, cells, motifs, cell_types, threshold, None, title),
            partial(self.table.show, rules, note),
            partial(setattr, self._bed, "visible", has_genome),
        ]

    def marks(self, snapshot: MotifRulesSnapshot, rule: Rule, origin: str) -> Updates:
        """Return the updates that mark a rule in the plots, and its origin in the table."""
        return [
            partial(self.scatter.mark, snapshot.measures(rule)),
            partial(self.map.mark, [(motif, rule.consequent) for motif in rule.motifs]),
            partial(self.table.mark, origin),
        ]


def filtered(
    snapshot: MotifRulesSnapshot, motifs: Sequence[str], cell_types: Sequence[str]
) -> pd.DataFrame:
    """Return the rules with any of these motifs and any of these cell types.

    An empty list filters nothing out.
    """
    rules = snapshot.rules
    kept = np.ones(len(rules), dtype=bool)
    if motifs:
        library_rows = snapshot.motif_library.rows
        wanted = [library_rows[motif] for motif in motifs if motif in library_rows]
        kept &= np.isin(snapshot.rule_motifs, wanted).any(axis=1)
    if cell_types:
        kept &= rules["consequent"].isin(list(map(quote, cell_types))).to_numpy()
    return rules.loc[kept]


def _map_cells(snapshot: MotifRulesSnapshot, rules: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Return the map's cells and its title. A cell holds the best rule of a motif and cell type."""
    motifs = snapshot.rule_motifs[rules.index]  # rule × position, padded with negative numbers
    row, position = np.nonzero(motifs >= 0)
    cells = pd.DataFrame(
        {
            "x": np.array(snapshot.motif_library.labels, dtype=object)[motifs[row, position]],
            "y": rules["consequent"].to_numpy()[row],
            "value": minus_log(rules["q_value"])[row],
            "id": rules["rule"].to_numpy()[row],
        }
    ).drop_duplicates(["x", "y"])
    title = "Best rules (grey: not significant)"
    for axis, limit, noun in (("x", _MAX_MOTIFS, "motifs"), ("y", _MAX_CELL_TYPES, "types")):
        names = cells[axis].unique()
        if len(names) > limit:
            title += f", top {limit} {noun}"
            cells = cells.loc[cells[axis].isin(names[:limit])]
    return cells, title


def _bed(snapshot: MotifRulesSnapshot) -> str:
    regions = snapshot.site_regions
    return "" if regions is None else to_bed(regions)
