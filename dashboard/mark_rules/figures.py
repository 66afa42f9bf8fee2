"""The paper's figures, each in a tab."""

from functools import partial

import numpy as np

from ...analyses.mark_rules.binding import BOUND, N1, N2, binding_profile
from ...analyses.mark_rules.combinations import targets
from ...analyses.mark_rules.stages import MarkRulesSnapshot
from ...analyses.mark_rules.transactions import Selection
from ..components.bars import Bars
from ..components.chart import Across, Chart, Columns, Points, Texts
from ..components.colours import AMOUNT, BLUE, DIVERGING, GREEN, GREY, HIGH, LOW, ORANGE, SKY
from ..components.image_plot import ImagePlot
from ..components.live import Updates
from ..components.page import stack
from ..components.plot import minus_log

HEIGHT = 300
_MOST_GENES = 150
Items = tuple[int, ...]


class Funnel:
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
        return [partial(self._bars.show, names, *list(zip(*steps, strict=True))[1:])]


class ByCoherence:
    def __init__(self) -> None:
        x = "Transactions, from low EC to high"
        self._image = ImagePlot("", x, "", "Share", AMOUNT, HEIGHT, named_rows=True)
        self.layout = self._image.pane

    def updates(self, snapshot: MarkRulesSnapshot, selection: Selection, chosen: Items) -> Updates:
        shares, ec = snapshot.states_by_coherence
        order = np.argsort(np.arange(len(shares)) % 2, kind="stable")  # the high states first
        names = [snapshot.all_states.labels[item] for item in order]
        title = "Each state in windows of 10 transactions"
        title += f", EC {ec[0]:.2f} to {ec[-1]:.2f}" if len(ec) else ""
        drawn = shares[order, :: max(len(ec) // 1000, 1)]
        return [partial(self._image.show, drawn, (0, 1), names, (0, max(len(ec), 1)), title)]


class RandomSets:
    def __init__(self) -> None:
        self._chart = Chart("", "Expression coherence (EC)", "Share", HEIGHT)
        self.layout = self._chart.pane

    def updates(self, snapshot: MarkRulesSnapshot, selection: Selection, chosen: Items) -> Updates:
        random = snapshot.random_ec
        edges = np.linspace(random[0], max(random[-1], selection.ec.max(initial=0)), 70)
        layers = [
            Columns(edges, np.histogram(ec, edges)[0] / max(len(ec), 1), colour, label)
            for ec, colour, label in (
                (random, GREY, f"{len(random):,} random sets of {snapshot.min_genes}"),
                (selection.ec, BLUE, "Combinations"),
            )
        ]
        passing = np.mean(random >= selection.min_ec)
        title = f"{passing:.1%} of random sets reach the threshold of {selection.min_ec:.3f}"
        return [partial(self._chart.show, [*layers, Across(x=selection.min_ec)], title)]


class Combination:
    def __init__(self) -> None:
        self._binding = Chart("", "Factor (column of the table)", "−log₁₀ p", 190)
        self._expression = ImagePlot("", "Condition", "Gene", "z", DIVERGING, 220)
        self.layout = stack(self._binding.pane, self._expression.pane)

    def updates(self, snapshot: MarkRulesSnapshot, selection: Selection, chosen: Items) -> Updates:
        if not chosen:
            return []
        states, binding = selection.combinations.states, selection.binding
        z = snapshot.profiles.z[targets(states, chosen)]
        z = z[np.argsort(-z @ z.sum(axis=0))]
        step, name = (
            max(-(-len(z) // _MOST_GENES), 1),
            " & ".join(states.labels[i] for i in sorted(chosen)),
        )
        ec = (np.square(z.sum(axis=0)).sum() - len(z)) / max(len(z) * (len(z) - 1), 1)
        title = f"Expression of its {len(z):,} genes, EC {ec:.3f}" + f" (one in {step})" * (
            step > 1
        )
        layers = []
        if binding is not None and len(z):
            profile = binding_profile(selection.combinations, binding, chosen, len(z))
            at, height, factors = (
                np.arange(len(profile)) + 1,
                minus_log(profile["p_value"]),
                binding.factors,
            )
            limit, top = (
                minus_log(selection.alpha / max(selection.n_tests, 1)),
                height.argsort()[-4:],
            )
            layers = [
                Points(at[rows], height[rows], colour, label, factors[rows])
                for rows, colour, label in (
                    (~binding.is_modifier, GREY, "Other factors"),
                    (binding.is_modifier, GREEN, "Modifiers"),
                )
            ] + [Across(y=float(limit)), Texts(at[top], height[top], factors[top])]
        return [
            partial(self._binding.show, layers, f"Binding at {name}" if binding else name),
            partial(
                self._expression.show, z[::step] * np.sqrt(z.shape[1]), (-3, 3), None, None, title
            ),
        ]


class StateShares:
    """The one figure that needs only rules."""

    def __init__(self) -> None:
        self._bars = Bars("Rules that name each state", "Share of the rules shown", HEIGHT)
        self.layout = self._bars.pane

    def updates(self, items: np.ndarray, labels: list[str]) -> Updates:
        shares = np.bincount(items[items >= 0], minlength=len(labels)) / max(len(items), 1)
        rows = np.sort(np.argsort(-shares, kind="stable")[:22])
        colours = np.where(rows % 2, LOW, HIGH).tolist()
        return [partial(self._bars.show, [labels[row] for row in rows], shares[rows], colours)]
