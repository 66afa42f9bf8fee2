"""The stages of mark rules: what is computed, and from which settings."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from ...data.errors import counted
from ...data.genes.names import read_gene_names, read_names, with_names
from ...data.source import Source
from ...data.tables.matrices import Matrix, read_matrix
from ..core.settings import required
from ..core.stages import Choice, Stage, Value
from ..core.work import child_generator
from ..numerics.stats import Family
from ..rules.hypotheses import RuleSnapshot
from ..rules.measures import min_count, threshold_advice
from . import binding as bound
from . import coherence, listing, mining
from . import transactions as chosen
from .combinations import enumerate_states, find_combinations, targets
from .levels import read_levels
from .permutations import Null, draw_transactions, mine_draws
from .states import States, call_states

_LOWEST_SUPPORT = 5  # permutations are mined down to this, so that the slider need not repeat them


def _used_items(states: States, exclude: list[str]) -> np.ndarray:
    return ~np.isin(np.arange(len(states.labels)) // 2, list(map(states.mark, exclude)))


def _mine(
    transactions: chosen.Transactions, is_used: np.ndarray, least: int, max_items: int | None
) -> mining.Mined:
    return mining.mine(transactions.has_item & is_used, least, max_items)


def _optional_matrix(source: Source | None) -> Matrix | None:
    return None if source is None else read_matrix(source, "factor")


def _shuffled(levels: Matrix, is_on: bool, seed: int) -> Matrix:
    if not is_on:
        return levels
    own = levels.values
    values = child_generator(seed, "shuffle").permuted(own.to_numpy(), axis=0)
    return replace(levels, values=pd.DataFrame(values, own.index, own.columns))


class MarkRulesSnapshot(RuleSnapshot):
    """The settings of a `MarkRules` at one moment, and the stages that follow from them."""

    shuffle_effect = "each mark among the genes"
    choice_lists = dict.fromkeys(
        ("use_marks", "exclude", "body_marks"), lambda snapshot: snapshot.levels.values
    )

    # Once for the data
    true_levels = Stage(read_levels, "marks", "tracks", "genes", "body_marks")
    levels = Stage(_shuffled, "true_levels", "shuffle", "seed")
    expression_table = Stage(
        lambda source: read_matrix(required(source, "expression"), "condition"), "expression"
    )
    binding_table = Stage(_optional_matrix, "binding")
    modifier_names = Stage(read_names, "modifiers")
    names = Stage(read_gene_names, "gene_names")
    profiles = Stage(coherence.unit_profiles, "levels", "expression_table")
    factors = Stage(
        bound.prepare_binding,
        "binding_table",
        "levels",
        "profiles",
        "binding_values",
        "modifier_names",
    )

    # When a percentile or the minimum genes moves
    all_states = Stage(call_states, "levels", "use_marks", "low_percentile", "high_percentile")
    states = Stage(
        lambda states, profiles: states.of_genes(profiles.genes), "all_states", "profiles"
    )
    tree = Stage(enumerate_states, "states", "min_genes", "max_states")
    forced_limit = Value(lambda tree, most: None if tree else most, "tree", "max_items")
    found = Stage(find_combinations, "states", "tree", "min_genes", "forced_limit")
    ec = Stage(coherence.coherence, "found", "profiles")
    random_ec = Stage(coherence.random_coherence, "profiles", "min_genes", "random_sets", "seed")
    strongest = Stage(bound.strongest_factors, "found", "factors")

    # When the coherence moves
    ec_threshold = Stage(coherence.threshold, "random_ec", "min_ec")
    selection = Stage(
        chosen.select, "found", "ec", "ec_threshold", "factors", "strongest", "binding_alpha"
    )
    of_genes = Stage(chosen.from_genes, "all_states")
    of_combinations = Stage(chosen.from_combinations, "selection")
    source = Choice[chosen.Transactions](
        "transactions", genes="of_genes", combinations="of_combinations"
    )
    combinations = Stage(chosen.combinations_table, "source")
    states_by_coherence = Stage(chosen.states_by_coherence, "source")
    draws = Stage(draw_transactions, "selection", "profiles", "null", "permutations", "seed")

    # When support, confidence or lift moves
    is_used = Stage(_used_items, "all_states", "exclude")
    least = Value(
        lambda support, source: min_count(support, len(source.has_item)), "min_support", "source"
    )
    mined = Stage(_mine, "source", "is_used", "least", "max_items")
    passed = Stage(mining.Mined.passing, "mined", "min_confidence", "min_lift")
    shown = Stage(mining.unpruned, "mined", "passed", "prune")
    listed = Stage(listing.list_mined, "mined", "shown", "all_states")
    typed = Stage(listing.list_typed, "source", "hypotheses")

    genes_family = Stage(listing.gene_family, "mined", "is_used", "max_items")
    combinations_family = Stage(listing.combinations_family, "found", "is_used", "max_items")
    family = Choice[Family](
        "transactions", genes="genes_family", combinations="combinations_family"
    )
    uncorrected = Stage(listing.with_genes, "listed", "source", "family")

    lowest = Value(lambda least: min(least, _LOWEST_SUPPORT), "least")
    chance = Stage(mine_draws, "selection", "draws", "is_used", "lowest", "max_items")

    @property
    def needs_permutations(self) -> bool:
        has_rules = len(self.shown) or self.hypotheses
        return bool(self.transactions == "combinations" and self.permutations and has_rules)

    @property
    def rules(self) -> pd.DataFrame:
        return self.rules_so_far(wait=True)

    @property
    def hypotheses_table(self) -> pd.DataFrame:
        return self.hypotheses_so_far(wait=True)

    def hypotheses_so_far(self, wait: bool = False) -> pd.DataFrame:
        """Measure the pinned rules. Once any of them has a note, there is a column for it."""
        table = self.measures(self.typed, wait)
        notes = [self.hypothesis_notes.get(text, "") for text in self.hypotheses]
        if any(notes):
            return table.assign(note=notes)
        return table

    def rules_so_far(self, wait: bool = False) -> pd.DataFrame:
        """Without waiting, `p_corrected` is NaN until these settings' permutations are in."""
        return self._judged(self.listed, self.uncorrected, wait)

    def evaluate(self, text: str, wait: bool = True) -> pd.DataFrame:
        """The measures of any rule."""
        return self.measures(listing.list_typed(self.source, [text]), wait)

    def rule_identity(self, text: str) -> Hashable:
        return self.all_states.parse(text)

    def measures(self, listed: listing.Listed, wait: bool) -> pd.DataFrame:
        return self._judged(listed, listing.with_genes(listed, self.source, self.family), wait)

    def _judged(self, listed: listing.Listed, table: pd.DataFrame, wait: bool) -> pd.DataFrame:
        if self.transactions == "genes":
            return listing.judged(table, None, self.fdr)
        is_due = len(table) and self.permutations and (wait or self.is_computed("chance"))
        null: Null | None = self.chance if is_due else None
        thresholds = (self.least, self.min_confidence, self.min_lift)
        return listing.judged(table, listing.corrected(listed, null, *thresholds), self.fdr)

    def genes_of(self, items: tuple[int, ...]) -> pd.DataFrame:
        """The genes with all but the last of these states, and whether they have that too."""
        states = self.source.states
        rows = np.flatnonzero(targets(states, items[:-1] or items))
        genes = states.genes[rows].tolist()
        names = [self.names.get(gene, gene) for gene in genes]
        return pd.DataFrame(
            {"gene": genes, "name": names, "fits": states.has_item[rows, items[-1]]}
        )

    def picked(self, pick: str | None) -> pd.DataFrame:
        states = self.source.states
        fits = np.zeros(len(states.genes), dtype=bool)
        for text in [pick] if pick else self.rules.loc[self.rules["significant"], "rule"]:
            fits |= targets(states, states.parse(text))
        return pd.DataFrame({"gene": states.genes[fits]})

    @property
    def universe(self) -> dict[str, str]:
        return with_names(self.source.states.genes.tolist(), self.names)

    def funnel(self, wait: bool) -> str:
        steps = [counted(len(self.source.states.genes), "gene")]
        if selection := self.source.selection:
            steps.append(counted(len(selection.ec), "combination"))
            steps.append(f"{len(selection.coherent):,} coherent")
            if selection.binding:
                steps.append(f"{selection.count(bound.N1):,} N1 + {selection.count(bound.N2):,} N2")
        steps.append(counted(len(self.passed), "rule"))
        if len(self.shown) < len(self.passed):
            steps.append(f"{len(self.shown):,} not redundant")
        if self.needs_permutations and not (wait or self.is_computed("chance")):
            return " → ".join([*steps, "not yet tested"])
        return " → ".join([*steps, f"{self.rules['significant'].sum():,} significant"])

    @property
    def advice(self) -> str:
        return "" if len(self.shown) else advise(self)

    @property
    def notices(self) -> list[str]:
        notices = [*self.all_states.notices]
        if self.transactions == "combinations":
            skipped = (
                "There is no binding table, so every coherent combination is a transaction.",
            )
            notices += self.profiles.notices + self.found.notices
            notices += self.factors.notices if self.factors else skipped
        return notices

    def describe_inputs(self) -> list[str]:
        sizes = {"marks": (self.levels, "mark")}
        if self.transactions == "combinations":
            sizes["expression"] = (self.expression_table, "condition")
            sizes |= {"binding": (self.binding_table, "factor")} if self.binding_table else {}
        lines = [f"{name}: {matrix.size(noun)}" for name, (matrix, noun) in sizes.items()]
        if self.transactions == "combinations":
            modifiers = self.factors.is_modifier.sum() if self.factors else 0
            lines += [
                f"modifiers: {modifiers} matched",
                f"study: {len(self.profiles.genes):,} genes",
            ]
        rules = [self.all_states.parse(text) for text in self.hypotheses]
        return [*lines, f"hypotheses: {len(rules):,}"]


def advise(analysis: MarkRulesSnapshot) -> str:
    """Which setting left no rule, and the value that brings some back."""
    selection, mined = analysis.source.selection, analysis.mined
    if mined.is_rule.any():
        supported = mined.counts_of(np.flatnonzero(mined.is_rule))
        return threshold_advice(supported, analysis.min_confidence, analysis.min_lift)
    if selection and not len(selection.ec):
        most = selection.combinations.states.has_item.sum(axis=0).max()
        remedy = f"Lower min_genes below {most:,}" if most > 2 else "Move the percentiles inward"
        return f"No state has enough genes. {remedy}."
    if selection and not len(selection.coherent):
        return f"No combination is coherent enough. Lower min_ec below {selection.ec.max():.3f}."
    if selection and not len(selection.functional):
        return "A factor is bound to every coherent combination. Lower binding_alpha or min_ec."
    has_item = (analysis.source.has_item & analysis.is_used).astype(np.float32)
    if most := int(np.triu(has_item.T @ has_item, 1).max()):
        return f"No rule reaches the support. Lower it to {most:,}."
    return "No transaction has two states. Lower min_ec or min_genes, or exclude fewer marks."
