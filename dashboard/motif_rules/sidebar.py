"""The sidebar has the settings of motif rules, and shows only those that apply to the inputs."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from ...analyses.motif_rules.site_index import Window
from ...analyses.motif_rules.stages import MotifRulesSnapshot
from ...analyses.motif_rules.study import GENE_WORDS
from ...data.errors import InputError
from ..components.controls import Controls
from ..components.fields import Field, Menu, choices, explained, field_note, slider_note
from ..components.html import Html, heading
from ..components.page import stack
from .editor import as_distance
from .wording import Wording, words_of

_OF_GENES = ("min_expression", "max_cell_types", "promoter_length", "anchor")
_NOTES = {
    "min_support": "At least this many of the cell type's genes have the motifs.",
    "min_confidence": "At least this share of the genes with the motifs is in the cell type.",
    "min_lift": "The motifs are at least this many times as common there as in all genes.",
    "fdr": "A rule is significant if its q is below this false discovery rate.",
    "window": "Only sites this far from the gene start count, in all rules.",
    "max_motifs": "1 seeks single motifs, and 2 adds pairs.",
    "peak_width": "At most this much of a peak is searched, around its centre.",
    "adjust_for": "Tests compare like with like. Breadth is how many cell types a gene is in."
    " Copies count once.",
    "prune": "One of their motifs, or the order, adds nothing.",
}
_MENU_WORDS = {
    "grammar": {"spacing": "fixed gaps", "copies": "repeated sites", "strand": "one strand"},
    "adjust_for": {"gc": "GC", "duplicates": "duplicate sequences"},
    "prune": {"longer": "Hide them", "none": "Show them"},
    "anchor": {
        "automatic": "whichever suits the genes",
        "translation": "translation (ATG)",
        "transcription": "transcription (TSS)",
    },
    "test": {"fisher": "Fisher's exact", "chi_square": "Chi-square"},
    "fdr_family": {"tested": "of each kind", "pooled": "all together", "mined": "that are listed"},
    "scoring": {"exact": "Exact", "mast": "As in MAST"},
    "overlaps": {"keep": "Keep all", "mast": "As in MAST"},
}
_FOLDED = {
    "What is searched": ("cell_types", "grammar"),
    "Scanning": ("site_p_value", "pseudocount", "background"),
    "Statistics": ("test", "fdr_family", "window_step", "permutations", "seed"),
    "The method of 2013": (
        "as_in_paper",
        "scoring",
        "sequence_filter",
        "max_e_value",
        "overlaps",
        "max_similarity",
    ),
}


def idle_settings(snapshot: MotifRulesSnapshot) -> set[str]:
    """Name the settings that these inputs make no use of. A faulty input is passed over."""
    has_cells = has_changes = has_p_values = False
    with suppress(InputError):
        has_cells = snapshot.has_single_cells
        if (groups := snapshot.gene_groups) is not None:
            has_changes = groups.rows["log2_change"].notna().any()
            has_p_values = groups.rows["adjusted_p"].notna().any()
    has_levels = words_of(snapshot) == GENE_WORDS
    has_peaks = snapshot.peaks is not None
    applies = {
        "group_by": has_cells,
        "min_cell_share": has_cells,
        "min_log2_fold_change": has_changes,
        "max_adjusted_p": has_p_values,
        "min_expression": has_levels and not has_cells,
        "max_cell_types": has_levels or snapshot.max_cell_types is not None,
        "peak_width": has_peaks,
        "promoter_length": not has_peaks,
        "anchor": not has_peaks,
    }
    return {name for name, is_used in applies.items() if not is_used}


class SidebarData(NamedTuple):
    """SidebarData holds what fits the filters' menus and the sliders to the data."""

    window: Window | None
    reach: int
    are_peaks: bool
    motifs: Menu
    cell_types: Menu
    automatic: dict[str, float]  # what the analysis chooses for each setting that is unset


class Sidebar:
    """Holds the settings' widgets and the two filters. `on_filter` takes a name and a choice."""

    def __init__(
        self, controls: Controls, wording: Wording, on_filter: Callable[[str, Any], object]
    ) -> None:
        self._controls = controls
        self._wording = wording
        self._idle: Collection[str] = ()
        self._window = controls.range("window")
        self._window.widget.format = as_distance()
        controls.words |= _MENU_WORDS
        self._motifs = Field(choices(label="Motifs"), partial(on_filter, "only_motifs"))
        self._cell_types = Field(choices(label="Cell types"), partial(on_filter, "only_cell_types"))
        wording.keep(self._window.widget, "label", "description")
        wording.keep(self._cell_types.widget, "label")
        self._of_inputs = {
            "group_by": controls.field("group_by"),
            "min_cell_share": controls.slider("min_cell_share"),
            "min_log2_fold_change": controls.optional_slider("min_log2_fold_change"),
            "max_adjusted_p": controls.slider("max_adjusted_p"),
            "peak_width": self._explained(controls.optional_slider("peak_width"), "peak_width"),
        }
        self._input_section = stack()
        self._headings = heading("Define the groups"), heading("Trim the peaks")
        self._of_genes = controls.folded({"Genes": _OF_GENES})
        rare = controls.folded(_FOLDED)
        for accordion in (self._of_genes, rare):
            accordion.margin = 0
            accordion.param.watch(self._fit_fields, "active")  # it makes its widgets as it opens
        folded = stack(self._of_genes, rare)
        folded.margin = (8, 0)
        self.parts = [
            self._input_section,
            heading("Find rules"),
            self._explained(controls.support_slider(), "min_support"),
            self._explained(controls.slider("min_confidence"), "min_confidence"),
            self._explained(controls.slider("min_lift"), "min_lift"),
            self._explained(controls.slider("fdr"), "fdr"),
            self._explained(self._window.widget, "window"),
            self._explained(controls.slider("max_motifs"), "max_motifs"),
            controls.field("adjust_for"),
            self._reworded_note("adjust_for"),
            heading("Filter the rules"),
            self._motifs.widget,
            self._cell_types.widget,
            controls.field("prune"),
            field_note(_NOTES["prune"]),
            folded,
        ]
        self._fit_fields()

    def hide(self, idle: Collection[str]) -> None:
        """Show all settings but these."""
        self._idle = idle
        shown = [widget for name, widget in self._of_inputs.items() if name not in idle]
        of_groups, of_peaks = self._headings
        title = of_groups if "peak_width" in idle else of_peaks
        self._input_section.objects = [title, *shown] if shown else []
        self._of_genes.visible = "promoter_length" not in idle
        self._fit_fields()

    @staticmethod
    def compute(snapshot: MotifRulesSnapshot, motifs: Sequence[str], view: Any) -> SidebarData:
        study = snapshot.study
        automatic = {}
        if study.peak_widths is not None:
            automatic["peak_width"] = int(study.peak_widths.max())
        if (groups := snapshot.gene_groups) is not None and groups.has_cut_offs:
            automatic["min_log2_fold_change"] = float(groups.rows["usual_change"].max())
        return SidebarData(
            snapshot.window,
            snapshot.reach,
            study.are_peaks,
            Menu.of_several(motifs, view.only_motifs),
            Menu.of_several(study.consequents, view.only_cell_types),
            automatic,
        )

    def draw(self, data: SidebarData) -> None:
        self._window.show_range(data.window, data.reach, is_upstream=not data.are_peaks)
        self._motifs.draw(data.motifs)
        self._cell_types.draw(data.cell_types)
        for name, value in data.automatic.items():
            self._controls.show_unset(name, value)

    def _reworded_note(self, name: str) -> Html:
        note = field_note(_NOTES[name])
        self._wording.keep(note, "html")
        return note

    def _explained(self, slider: Any, name: str) -> Any:
        note = Html(html=slider_note(_NOTES[name]))
        self._wording.keep(note, "html")
        column = explained(slider, note)
        column.margin = (0, 0, 5, 0)
        return column

    def _fit_fields(self, *_events: object) -> None:
        for name, field in self._controls.fields.items():
            self._wording.keep(field.widget, "label", "description")
            field.widget.visible = name not in self._idle
