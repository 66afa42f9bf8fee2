"""This module draws the paper's figures, each in a tab of the mark rules page."""

import math
from functools import partial

import numpy as np

from ...analyses.mark_rules.binding import BOUND, N1, N2, binding_profile
from ...analyses.mark_rules.combinations import targets
from ...analyses.mark_rules.stages import MarkRulesSnapshot
from ...analyses.mark_rules.transactions import Selection
from ..components.bars import Bars
from ..components.chart import Across, Chart, Columns, Layer, Points, Texts
from ..components.colours import AMOUNT, BLUE, DIVERGING, GREEN, GREY, HIGH, LOW, ORANGE, SKY
from ..components.image_plot import ImagePlot
from ..components.live import Updates
from ..components.page import stack
from ..components.plot import minus_log

HEIGHT = 300
_MOST_GENES = 150
_MOST_STATES = 22
_NAMED_FACTORS = 4
Items = tuple[int, ...]


class Funnel:
    """Shows how many combinations are left after each step."""

    def __init__(self) -> None:
        self._bars = Bars("From combinations to transactions", "Combinations", HEIGHT)
        self.layout = self._bars.pane

    def updates(self, snapshot: MarkRulesSnapshot, selection: Selection, chosen: Items) -> Updates:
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
        return [partial(self._bars.show, names, counts, colours)]


class ByCoherence:
    """Shows each state's share among the transactions, from low coherence to high."""

    def __init__(self) -> None:
        x = "Transactions, from low EC to high"
        self._image = ImagePlot("", x, "", "Share", AMOUNT, HEIGHT, named_rows=True)
        self.layout = self._image.pane

    def updates(self, snapshot: MarkRulesSnapshot, selection: Selection, chosen: Items) -> Updates:
        shares, ec = snapshot.states_by_coherence
        order = np.argsort(np.arange(len(shares)) % 2, kind="stable")  # the high states first
        names = [snapshot.all_states.labels[item] for item in order]
        title = "Each state in windows of 10 transactions"
        if len(ec):
            title += f", EC {ec[0]:.2f} to {ec[-1]:.2f}"
        drawn = shares[order, :: max(len(ec) // 1000, 1)]
        return [partial(self._image.show, drawn, (0, 1), names, (0, max(len(ec), 1)), title)]


class RandomSets:
    """Shows the coherence of the combinations against that of random sets of genes."""

    def __init__(self) -> None:
        self._chart = Chart("", "Expression coherence (EC)", "Share", HEIGHT)
        self.layout = self._chart.pane

    def updates(self, snapshot: MarkRulesSnapshot, selection: Selection, chosen: Items) -> Updates:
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
        return [partial(self._chart.show, [*layers, Across(x=selection.min_ec)], title)]


class Combination:
    """Shows each factor's binding at one combination, and the expression of its genes."""

    def __init__(self) -> None:
        self._binding = Chart("", "Factor (column of the table)", "−log₁₀ p", 190)
        self._expression = ImagePlot("", "Condition", "Gene", "z", DIVERGING, 220)
        self.layout = stack(self._binding.pane, self._expression.pane)

    def updates(self, snapshot: MarkRulesSnapshot, selection: Selection, chosen: Items) -> Updates:
        if not chosen:
            return []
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
        return [
            partial(self._binding.show, _binding_layers(selection, chosen, n_genes), binding_title),
            partial(self._expression.show, scores, (-3, 3), title=title),
        ]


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


class StateShares:
    """Shows the share of the rules that name each state. It needs no combinations."""

    def __init__(self) -> None:
        self._bars = Bars("Rules that name each state", "Share of the rules shown", HEIGHT)
        self.layout = self._bars.pane

    def updates(self, items: np.ndarray, labels: list[str]) -> Updates:
        shares = np.bincount(items[items >= 0], minlength=len(labels)) / max(len(items), 1)
        rows = np.sort(np.argsort(-shares, kind="stable")[:_MOST_STATES])
        colours = np.where(rows % 2, LOW, HIGH).tolist()
        return [partial(self._bars.show, [labels[row] for row in rows], shares[rows], colours)]
