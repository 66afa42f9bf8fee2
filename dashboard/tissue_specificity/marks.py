"""These parts show which marks the model relies on, where, and how it does without them."""

from typing import Any, NamedTuple

import pandas as pd

from ...analyses.tissue_specificity.ablation import REPLICATES
from ...analyses.tissue_specificity.features import NUCLEOSOMES
from ...analyses.tissue_specificity.stages import TissueSpecificitySnapshot
from ..components.colours import AMOUNT, BLUE, GREY, mark_colour
from ..components.figure import Figure, finished
from ..components.frame import Needs
from ..components.html import card_title, hint
from ..components.layers import bars, heat_map, named_cells, named_rows
from .tab import NO_MODEL, Words
from .view import View
from .words import KINDS, SHORT_POSITIONS

_MOST_MARKS = 14
_MOST_LEFT_OUT_ALONE = 11


class _Titled(NamedTuple):
    """_Titled holds a figure's table and its title."""

    table: pd.DataFrame
    title: str


def _leading(n_marks: int) -> str:
    """Return the end of a title that says how many marks are shown, if some are not."""
    return f" (top {_MOST_MARKS} of {n_marks})" if n_marks > _MOST_MARKS else ""


class MarkShares(Figure[_Titled]):
    """Shows each mark's share of what the models gain."""

    help = (
        "A model asks a series of yes-or-no questions about the marks. A bar is the share of the"
        " improvement that comes from questions about that mark. Click one to see its profile."
    )

    @staticmethod
    def compute(snapshot: TissueSpecificitySnapshot, view: Any) -> _Titled | Needs:
        gains = View.of(snapshot, view).marks_by_gain
        if gains.empty:
            return NO_MODEL
        title = f"Marks that the model relies on{_leading(len(gains))}"
        return _Titled(100 * gains.iloc[:_MOST_MARKS].to_frame(), title)

    @staticmethod
    def plot(record: _Titled) -> Any:
        names = list(record.table.index)
        layer = bars(names, record.table["gain"], list(map(mark_colour, names)))
        return finished([layer], record.title, "Share of the model (%)", "", **named_rows(names))


class Positions(Figure[_Titled]):
    """Shows at which positions each mark's gain lies."""

    help = (
        "A dark cell is a mark at a position that the model relies on. Nucleosome +1 covers the"
        " transcription start site (TSS), and +20 lies about 3 kb into the gene. Click a cell to"
        " see that mark's profile."
    )

    @staticmethod
    def compute(snapshot: TissueSpecificitySnapshot, view: Any) -> _Titled | Needs:
        view = View.of(snapshot, view)
        marks = view.marks_by_gain.index
        if marks.empty:
            return NO_MODEL
        gains = view.importance.pivot_table("gain", "mark", "position", "sum")
        positions = list(dict.fromkeys(snapshot.features_of(view.kind).positions))
        matrix = 100 * gains.reindex(index=marks[:_MOST_MARKS], columns=positions)
        return _Titled(matrix, view.titled(f"Where the marks matter{_leading(len(marks))}"))

    @staticmethod
    def plot(record: _Titled) -> Any:
        matrix = record.table
        ids = pd.DataFrame([[f"{mark} at {place}" for place in matrix] for mark in matrix.index])
        cells = heat_map(matrix, "Share (%)", AMOUNT, (0, max(matrix.max().max(), 1)), ids)
        options, x = named_cells(matrix.rename(columns=SHORT_POSITIONS)), ""
        if list(matrix) == NUCLEOSOMES:
            x = "Nucleosome, counted from the gene's start"
            named = ("-5", "+1", "+5", "+10", "+15", "+20")
            options["xticks"] = [(NUCLEOSOMES.index(name), name) for name in named]
        return finished([cells], record.title, x, "", **options)


class LeftOut(Figure[_Titled]):
    """Shows the AUC with all marks, without each of the strongest, and without several."""

    help = "Each bar is the AUC of a model that was trained again without those marks."

    @staticmethod
    def compute(snapshot: TissueSpecificitySnapshot, view: Any) -> _Titled | Needs:
        view = View.of(snapshot, view)
        if snapshot.model:
            return Needs("This view needs to train the model again, and a saved one cannot be.")
        if not view.is_ready("ablated"):
            return Needs("The model is being trained again without each mark.")
        rows = view.rows_of_class(snapshot.ablation)
        if rows.empty:
            return NO_MODEL
        title = view.titled("AUC when marks are left out")
        alone = rows.index[rows["n_dropped"] == 1]  # the strongest come first
        if len(alone) > _MOST_LEFT_OUT_ALONE:
            title += f" (top {_MOST_LEFT_OUT_ALONE} of {len(snapshot.used_marks)})"
        return _Titled(rows.drop(alone[_MOST_LEFT_OUT_ALONE:]), title)

    @staticmethod
    def plot(record: _Titled) -> Any:
        names, colours = [], []
        for row in record.table.to_dict("records"):
            if row["n_dropped"] == 0:
                name, colour = "With all marks", GREY
            elif row["n_dropped"] == 1:
                name, colour = f"Without {row['dropped']}", mark_colour(row["dropped"])
            else:
                name, colour = f"Without the top {row['n_dropped']}", BLUE
            names.append(f"{name}: {row['auc']:.2f}")
            colours.append(colour)
        layer = bars(names, record.table["auc"], colours).opts(xlim=(0, 1))
        return finished([layer], record.title, "AUC (0.5 is chance)", "", **named_rows(names))


class LeftOutWords(Words):
    """Says how to read the AUCs without marks."""

    @staticmethod
    def compute(snapshot: TissueSpecificitySnapshot, view: View) -> str:
        text = (
            "A short bar is a mark that the model cannot do without. If no bar falls, other marks"
            " carry the same information, and stand in for the one that is left out."
        )
        return (
            card_title("Is any one mark needed?")
            + f"<p>{text}</p>"
            + hint(
                f"Each bar is the mean of {REPLICATES} tests of the"
                f" {KINDS[snapshot.main_kind].lower()}."
            )
        )
