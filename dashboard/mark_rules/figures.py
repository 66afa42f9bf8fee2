"""This module draws the paper's figures, each in a tab of the mark rules page."""

import math

import numpy as np

from ...analyses.mark_rules.binding import BOUND, N1, N2, binding_profile
from ...analyses.mark_rules.combinations import targets
from ...analyses.mark_rules.stages import MarkRulesSnapshot
from ...analyses.mark_rules.transactions import Selection
from ..components.bars import BarData, Bars
from ..components.chart import Across, Chart, ChartData, Columns, Layer, Points, Texts
from ..components.colours import AMOUNT, BLUE, DIVERGING, GREEN, GREY, HIGH, LOW, ORANGE, SKY
from ..components.image_plot import ImageData, ImagePlot
from ..components.page import stack
from ..components.plot import minus_log

HEIGHT = 300
_MOST_GENES = 150
_MOST_STATES = 22
_NAMED_FACTORS = 4
Items = tuple[int, ...]


class Funnel(Bars):
    """Shows how many combinations are left after each step."""

    def __init__(self) -> None:
        super().__init__("From combinations to transactions", "Combinations", HEIGHT)

    @staticmethod
    def compute(snapshot: MarkRulesSnapshot, selection: Selection, chosen: Items) -> BarData:
        steps = [
            ("Enough genes", len(selection.ec), GREY),
            ("Coherent", len(selection.coherent), SKY),
        ]
        if selection.binding:
            steps += [
                ("N1: no factor bound", selection.count(N1), BLUE),
                ("N2: only modifiers", selection.count(N2), GREEN),
                ("Removed: other factors", selection.count(BOUND), ORANGE),
            ]
        names = [f"{name} ({count:,})" for name, count, _ in steps]
        counts = [count for _, count, _ in steps]
        colours = [colour for _, _, colour in steps]
        return BarData(names, counts, colours)


class ByCoherence(ImagePlot):
    """Shows each state's share among the transactions, from low coherence to high."""

    def __init__(self) -> None:
        x = "Transactions, from low EC to high"
        super().__init__("", x, "", "Share", AMOUNT, HEIGHT, named_rows=True)

    @staticmethod
    def compute(snapshot: MarkRulesSnapshot, selection: Selection, chosen: Items) -> ImageData:
        shares, ec = snapshot.states_by_coherence
        order = np.argsort(np.arange(len(shares)) % 2, kind="stable")  # the high states first
        names = [snapshot.all_states.labels[item] for item in order]
        title = "Each state in windows of 10 transactions"
        if len(ec):
            title += f", EC {ec[0]:.2f} to {ec[-1]:.2f}"
        drawn = shares[order, :: max(len(ec) // 1000, 1)]
        return ImageData(drawn, (0, 1), names, (0, max(len(ec), 1)), title)


class RandomSets(Chart):
    """Shows the coherence of the combinations against that of random sets of genes."""

    def __init__(self) -> None:
        super().__init__("", "Expression coherence (EC)", "Share", HEIGHT)

    @staticmethod
    def compute(snapshot: MarkRulesSnapshot, selection: Selection, chosen: Items) -> ChartData:
        random_ec = snapshot.random_ec
        edges = np.linspace(random_ec[0], max(random_ec[-1], selection.ec.max(initial=0)), 70)
        layers = [
            Columns(edges, np.histogram(ec, edges)[0] / max(len(ec), 1), colour, label)
            for ec, colour, label in (
                (random_ec, GREY, f"{len(random_ec):,} random sets of {snapshot.min_genes}"),
                (selection.ec, BLUE, "Combinations"),
            )
        ]
        passing = np.mean(random_ec >= selection.min_ec)
        title = f"{passing:.1%} of random sets reach the threshold of {selection.min_ec:.3f}"
        return ChartData([*layers, Across(x=selection.min_ec)], title)


class Combination:
    """Shows each factor's binding at one combination, and the expression of its genes."""

    def __init__(self) -> None:
        self._binding = Chart("", "Factor (column of the table)", "−log₁₀ p", 190)
        self._expression = ImagePlot("", "Condition", "Gene", "z", DIVERGING, 220)
        self.layout = stack(self._binding.pane, self._expression.pane)

    @staticmethod
    def compute(
        snapshot: MarkRulesSnapshot, selection: Selection, chosen: Items
    ) -> tuple[ChartData, ImageData]:
        if not chosen:
            return ChartData([], ""), ImageData(np.empty((0, 0)), (-3, 3), title="")
        states = selection.combinations.states
        z = snapshot.profiles.z[targets(states, chosen)]
        z = z[np.argsort(-z @ z.sum(axis=0))]  # the genes that are most like the mean first
        n_genes, n_conditions = z.shape
        ec = (np.square(z.sum(axis=0)).sum() - n_genes) / max(n_genes * (n_genes - 1), 1)
        step = max(math.ceil(n_genes / _MOST_GENES), 1)
        scores = z[::step] * np.sqrt(n_conditions)  # from unit length to unit variance
        title = f"Expression of its {n_genes:,} genes, EC {ec:.3f}"
        if step > 1:
            title += f" (one in {step})"
        name = " & ".join(states.labels[item] for item in sorted(chosen))
        binding_title = f"Binding at {name}" if selection.binding else name
        binding = ChartData(_binding_layers(selection, chosen, n_genes), binding_title)
        return binding, ImageData(scores, (-3, 3), title=title)

    def draw(self, record: tuple[ChartData, ImageData]) -> None:
        binding, expression = record
        self._binding.draw(binding)
        self._expression.draw(expression)


def _binding_layers(selection: Selection, chosen: Items, n_genes: int) -> list[Layer]:
    """Return a point for each factor, the line of significance, and the strongest ones' names."""
    binding = selection.binding
    if binding is None or not n_genes:
        return []
    profile = binding_profile(selection.combinations, binding, chosen, n_genes)
    x = np.arange(len(profile)) + 1
    y = minus_log(profile["p_value"])
    points = [
        Points(x[rows], y[rows], colour, label, binding.factors[rows])
        for rows, colour, label in (
            (~binding.is_modifier, GREY, "Other factors"),
            (binding.is_modifier, GREEN, "Modifiers"),
        )
    ]
    limit = minus_log(selection.alpha / max(selection.n_tests, 1))
    top = y.argsort()[-_NAMED_FACTORS:]
    return [*points, Across(y=float(limit)), Texts(x[top], y[top], binding.factors[top])]


class StateShares(Bars):
    """Shows the share of the rules that name each state. It needs no combinations."""

    def __init__(self) -> None:
        super().__init__("Rules that name each state", "Share of the rules shown", HEIGHT)

    @staticmethod
    def compute(items: np.ndarray, labels: list[str]) -> BarData:
        shares = np.bincount(items[items >= 0], minlength=len(labels)) / max(len(items), 1)
        rows = np.sort(np.argsort(-shares, kind="stable")[:_MOST_STATES])
        colours = np.where(rows % 2, LOW, HIGH).tolist()
        return BarData([labels[row] for row in rows], shares[rows], colours)
