"""These tabs list the domains, their bins and their genes, and the gene sets among those."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from ...analyses.numerics.stats import SMALLEST_P
from ...analyses.region_selection import tables
from ...analyses.region_selection.stages import RegionSelectionSnapshot
from ...data.errors import counted
from ..components.frame import Needs
from ..components.html import Html, empty_view, hint
from ..components.page import stack
from ..components.report_table import leading_table
from ..components.result_table import ResultTable, Rows
from ..components.table_formats import column_title
from .places import strongest_place

_DOMAINS = (
    "These are your peaks: each domain is a run of selected bins. They are ranked by score, which"
    " is the height above the background in units of its noise."
)
ENRICHMENT_STAGES = {
    "Enriched gene sets": "enrichment",
    "The same for a peak file": "peak_enrichment",
}
HEIGHT = 496  # of a tab's contents, in pixels
_DOMAIN_COLUMNS = ("domain", "direction", "length", "fold_enrichment", "score", "q_value", "genes")
_TITLES = {
    "name": "Gene",
    "chrom": "Chromosome",
    "n_bins": "Selected bins",
    "length": "Size, kb",
    "fold_enrichment": "Fold",
    "term": "Gene set",
    "n_genes": "Genes",
    "n_selected": "Found",
}
_SCORE = "lies above the background, in standard deviations of the background."
_SHARED_TIPS = {
    "chrom": "The chromosome that the gene lies on.",
    "direction": "Whether the signal is above what it is compared with, or below it.",
    "fold_enrichment": "The domain's reads over those of the background or the other condition.",
    "expected": "How many would be found if as many genes were drawn at random.",
}
_GENE_SET_TIPS = {"q_value": "The false discovery rate of that p, over all the gene sets."}
_TIPS = {
    "domains": {
        "domain": "The domain's place, with its start counted from 0 as in a BED file.",
        "length": "The domain's length, in thousands of bases.",
        "score": f"How far the domain's strongest bin {_SCORE}",
    },
    "regions": {
        "bin": "The bin's place, with its start counted from 0 as in a BED file.",
        "score": f"How far the bin {_SCORE}",
    },
    "genes": {"score": f"How far the gene's strongest bin {_SCORE}"},
    "enrichment": _GENE_SET_TIPS,
    "peak_enrichment": _GENE_SET_TIPS,
}
_WIDTHS: dict[str, Any] = {"domain": 180, "length": 62, "fold_enrichment": 50, "score": 52}
_FORMATS = {
    "length": "0,0[.][00]",
    "fold_enrichment": "0,0.0",
    "score": "0,0.0",
    "expected": "0,0.0",
}
_TWO_LINES = """
.tabulator-cell:is([tabulator-field="term"], [tabulator-field="genes"]) > div {
  display: -webkit-box !important; -webkit-box-orient: vertical; -webkit-line-clamp: 2;
  white-space: normal !important; line-height: 12.5px !important; padding: 2px 0;
  overflow-wrap: anywhere;
}
"""
_CLICK = "Click a row to see its tracks."


def _tips(name: str, meanings: Mapping[str, str]) -> dict[str, str]:
    """Return what each of a table's columns means, without the names that only Python uses."""
    return {**meanings, **_SHARED_TIPS, **_TIPS[name]}


class Listed(NamedTuple):
    """Listed holds a table, or None while it is computed, and a sentence on what is in it."""

    rows: Rows | None
    caption: str


class Listing:
    """Shows a table below its caption, or else what the table needs."""

    def __init__(
        self,
        name: str,
        meanings: Mapping[str, str],
        columns: Sequence[str],
        on_pick: Callable[[str], object] | None = None,
        extras: Sequence[Any] = (),
    ) -> None:
        self._table = ResultTable(
            name,
            columns,
            on_pick,
            rows=14,
            titles=_TITLES,
            widths={column: _WIDTHS[column] for column in columns if column in _WIDTHS},
            formats=_FORMATS,
            tips=_tips(name, meanings),
            extras=extras,
        )
        self._table.widget.stylesheets = [*self._table.widget.stylesheets, _TWO_LINES]
        self._caption = Html(css_classes=["caption"])
        self._lack = Html(min_height=HEIGHT, visible=False)
        self._content = stack(self._caption, self._table.layout)
        self.layout = stack(self._content, self._lack)

    def draw(self, record: Listed | Needs) -> None:
        self._lack.visible = isinstance(record, Needs)
        self._content.visible = not self._lack.visible
        if isinstance(record, Needs):
            self._lack.write(empty_view(record.text))
        else:
            self._caption.write(hint(record.caption))
            self._table.draw(record.rows)


def make_listings(
    on_place: Callable[[str], object], download: Callable[[str, str], Any]
) -> dict[str, Listing]:
    """Make each tab, by its title. `download` makes the button with a label for a file's name."""
    peak_files = [download(kind, f"domains.{kind}") for kind in ("narrowPeak", "broadPeak")]
    listings = {
        "Domains": Listing(
            "domains",
            tables.DOMAINS.columns,
            _DOMAIN_COLUMNS,
            on_place,
            [download("BED", "domains.bed"), *peak_files],
        ),
        "Single bins": Listing(
            "regions",
            tables.REGIONS.columns,
            ["bin", "direction", "score", "q_value"],
            on_place,
            [download("BED", "regions.bed"), download("bedGraph", "scores.bedGraph")],
        ),
        "Genes": Listing(
            "genes",
            tables.GENES.columns,
            ["name", "chrom", "direction", "n_bins", "score"],
            on_place,
            [download("List", "genes.txt")],
        ),
    }
    columns = ["term", "n_genes", "n_selected", "expected", "p_value", "q_value"]
    for title, stage in ENRICHMENT_STAGES.items():
        listings[title] = Listing(stage, tables.ENRICHMENT.columns, columns)
    return listings


def listed(snapshot: RegionSelectionSnapshot, view: Any) -> Listed | Needs:
    """Return the table whose tab is open."""
    if view.listing in ENRICHMENT_STAGES:
        return _enrichment(snapshot, ENRICHMENT_STAGES[view.listing])
    marked = view.place or strongest_place(snapshot)
    hidden = _idle_columns(snapshot)
    if view.listing == "Genes":
        if snapshot.transcripts is None:
            return Needs("This table needs gene models. Add them under Inputs.")
        kind = "selected" if snapshot.direction == "both" else snapshot.direction
        rows = Rows(snapshot.genes_table, marked=marked, hidden_columns=hidden)
        return Listed(rows, f"These genes overlap {kind} bins. {_CLICK}")
    if view.listing == "Single bins":
        bins = snapshot.regions
        names = bins["chrom"] + ":" + bins["start"].astype(str) + "-" + bins["end"].astype(str)
        rows = Rows(bins, marked=marked, hidden_columns=hidden, derived={"bin": names})
        return Listed(rows, f"Each row is one selected bin, in the genome's order. {_CLICK}")
    return Listed(_domain_rows(snapshot)._replace(marked=marked), f"{_DOMAINS} {_CLICK}")


def _idle_columns(snapshot: RegionSelectionSnapshot) -> list[str]:
    """Return the column of directions if it would say the same in every row."""
    return ["direction"] if snapshot.selected.is_enriched.all() else []


def _domain_rows(snapshot: RegionSelectionSnapshot) -> Rows:
    domains, hidden = snapshot.ranked_domains, _idle_columns(snapshot)
    if snapshot.method == "paper":
        hidden.append("fold_enrichment")
    if snapshot.transcripts is None:
        hidden.append("genes")
    if not snapshot.bins.is_placed:
        hidden.append("length")
    derived = {
        "length": (domains["end"] - domains["start"]) / 1000,
        "genes": domains["genes"].str.replace(",", ", "),  # so that a long list can wrap
    }
    return Rows(domains, hidden_columns=hidden, derived=derived | {"q_value": _shown_q(snapshot)})


def _shown_q(snapshot: RegionSelectionSnapshot) -> pd.Series:
    """Return each domain's q, which lies at the floor of p if that of its best bin does."""
    q = snapshot.ranked_domains["q_value"]
    if snapshot.method != "paper":
        return q
    bins = snapshot.regions
    from_the_floor = bins.loc[bins["p_value"] <= SMALLEST_P, "q_value"].max()
    return q.mask(q <= from_the_floor, SMALLEST_P)


def reported_domains(snapshot: RegionSelectionSnapshot) -> str:
    """Write the top-scoring domains for a report."""
    rows = _domain_rows(snapshot)
    titles = {
        name: _TITLES.get(name, column_title(name))
        for name in _DOMAIN_COLUMNS
        if name not in rows.hidden_columns
    }
    meanings = _tips("domains", tables.DOMAINS.columns)
    patterns = {"length": ",g", "fold_enrichment": ",.1f", "score": ",.1f"}
    domains = rows.table.assign(**rows.derived or {})
    return leading_table("Domains, by score", domains, titles, meanings, patterns)


def lack_of(snapshot: RegionSelectionSnapshot, stage: str) -> Needs | None:
    """Return what a test of gene sets lacks, if anything."""
    wanted = {"gene models": snapshot.transcripts, "gene sets (a GMT file)": snapshot.library}
    if stage == "peak_enrichment":
        wanted["another caller's peaks"] = snapshot.peaks
    if missing := [name for name, value in wanted.items() if value is None]:
        return Needs(f"This test needs {' and '.join(missing)}. Add them under Inputs.")
    if stage == "enrichment" and snapshot.genes_table.empty:
        return Needs("This test needs selected bins that overlap genes, and there are none.")
    return None


def _enrichment(snapshot: RegionSelectionSnapshot, stage: str) -> Listed | Needs:
    if lack := lack_of(snapshot, stage):
        return lack
    if not snapshot.is_computed(stage):
        return Listed(None, "The gene sets are being tested.")
    table = getattr(snapshot, stage)
    enriched = table.query("significant")
    where = "the domains" if stage == "enrichment" else "the other caller's peaks"
    caption = (
        f"Of {counted(len(table), 'gene set')}, {len(enriched):,} had more genes in {where} than"
        f" chance gives (q ≤ {snapshot.enrichment_fdr:g})."
    )
    note = ""
    if snapshot.target_mark and len(enriched):
        note = (
            f"{snapshot.target_mark} is in the name of {enriched['names_mark'].sum():,} of those."
        )
    return Listed(Rows(table, note), caption)
