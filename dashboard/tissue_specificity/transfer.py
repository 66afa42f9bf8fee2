"""This tab applies the model to another cell type, or to other genes."""

from collections.abc import Callable
from html import escape

from ...analyses.tissue_specificity.stages import TissueSpecificitySnapshot
from ..components.downloads import download
from ..components.html import Html, hint, number_text, table
from ..components.page import stack
from ..components.result_table import ResultTable, Rows
from .headline import MEASURE_TITLES
from .view import View, describe_calls


class Transfer:
    """Shows how the model scores another cell type or other genes, and offers it for download."""

    stage = "transfer_performance"

    def __init__(self, model_text: Callable[[], str]) -> None:
        self._scores = Html(css_classes=["transfer"])
        self._save = download("Its model", "transfer_models.json", model_text, disabled=True)
        shown = ["name", "label", "score", "predicted", "withheld"]
        self._table = ResultTable("transfer", shown, extras=[self._save])
        self._calls = Html()
        self.layout = stack(self._scores, self._table.layout, self._calls)

    def compute(self, snapshot: TissueSpecificitySnapshot, view: View) -> tuple[str, Rows | None]:
        if not snapshot.is_computed(self.stage):
            return "", None
        rows = []
        for record in snapshot.transfer_performance.to_dict("records"):
            measures = [number_text(record[name]) for name in MEASURE_TITLES]
            rows.append([f"{record['promoter_class']}, {record['features']}", *measures])
        header = [escape(f"In {snapshot.transfer_tissue}"), *MEASURE_TITLES.values()]
        genes = snapshot.transfer
        models = snapshot.transfer_models(snapshot.main_kind)
        if models is None:
            about = "Set transfer_tracks or transfer_genes."
        elif genes.empty:
            about = "There is no model to apply."
        else:
            origin = "The saved model" if snapshot.model else "The model of the shared marks"
            about = f"{origin} uses {', '.join(models.marks)}."
        return hint(about) + (table(header, rows) if rows else ""), Rows(genes)

    def draw(self, record: tuple[str, Rows | None]) -> None:
        scores, genes = record
        self._scores.write(scores)
        self._table.draw(genes)
        has_genes = genes is not None and not genes.table.empty
        self._calls.write(hint(describe_calls(genes.table)) if genes and has_genes else "")
        self._save.disabled = not has_genes
