"""This tab applies the model to another cell type, or to other genes."""

from collections.abc import Callable

from ...analyses.tissue_specificity.stages import TissueSpecificitySnapshot
from ...analyses.tissue_specificity.tables import TRANSFER, TRANSFER_PERFORMANCE
from ..components.downloads import download
from ..components.html import Html, empty_view, hint, number_text, table, tipped
from ..components.page import stack
from ..components.result_table import Rows
from .gene_list import describe_calls, gene_rows, gene_table
from .view import View
from .words import CLASSES, KINDS, MEASURES


class Transfer:
    """Shows how the model scores another cell type or other genes, and offers it for download."""

    stage = "transfer_performance"

    def __init__(self, model_text: Callable[[], str]) -> None:
        self._scores = Html(css_classes=["transfer"], margin=(0, 0, 8, 0))
        save = download("This model", "transfer_models.json", model_text)
        self._table = gene_table("transfer", TRANSFER.columns, None, [save])
        self.layout = stack(self._scores, self._table.layout)

    def compute(self, snapshot: TissueSpecificitySnapshot, view: View) -> tuple[str, Rows | None]:
        if not (snapshot.transfer_tracks or snapshot.transfer_genes):
            lack = (
                "This view needs another cell type's tracks, or other genes. Add them under Inputs."
            )
            return empty_view(lack), None
        if not view.is_ready(self.stage):
            return empty_view("The model is being applied."), None
        genes = snapshot.transfer
        models = snapshot.transfer_models(snapshot.main_kind)
        if models is None or genes.empty:
            return empty_view("This view needs a model to apply, and there is none."), None
        origin = "The saved model" if snapshot.model else "The model of the shared marks"
        about = hint(f"{origin} uses {', '.join(models.marks)}. {describe_calls(genes)}")
        return about + _performance_html(snapshot), gene_rows(genes)

    def draw(self, record: tuple[str, Rows | None]) -> None:
        scores, genes = record
        self._scores.write(scores)
        self._table.layout.visible = genes is not None
        self._table.draw(genes)


def _performance_html(snapshot: TissueSpecificitySnapshot) -> str:
    rows = []
    for record in snapshot.transfer_performance.to_dict("records"):
        measures = [number_text(record[name]) for name in MEASURES]
        rows.append([KINDS[record["features"]], CLASSES[record["promoter_class"]], *measures])
    header = [
        tipped(f"Model, tested in {snapshot.transfer_tissue}", "What the model is given."),
        tipped("Promoter", "The class of promoter that the model is for."),
        *(tipped(title, TRANSFER_PERFORMANCE.columns[name]) for name, title in MEASURES.items()),
    ]
    return table(header, rows) if rows else ""
