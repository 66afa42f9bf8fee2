"""This module declares the stages of mark rules: what is computed, and from which settings."""

from collections.abc import Callable, Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from ...data.errors import counted
from ...data.genes.models import model_notices
from ...data.genes.names import extended_names, names_by_id, read_gene_names, read_names, with_names
from ...data.source import Source
from ...data.tables.matrices import Matrix, read_matrix
from ..core.settings import required
from ..core.stages import Choice, Query, Stage, Value
from ..core.track_analysis import TrackSnapshot
from ..core.track_set import optional_transcripts
from ..core.work import child_generator
from ..numerics.stats import Family
from ..rules.hypotheses import RuleSnapshot
from ..rules.measures import min_count
from . import coherence, listing, mining
from .advice import why_no_rules
from .binding import N1, N2, prepare_binding, strongest_factors
from .coexpression import compare_with_sides, draws_for
from .combinations import enumerate_states, find_combinations, targets
from .copies import copies_notices, repeated_rows, without_copies
from .family import combinations_family, gene_family
from .itemsets import Itemsets
from .levels import read_levels
from .permutations import draw_transactions, mine_draws
from .states import States, call_states
from .transactions import (
    Transactions,
    combinations_table,
    from_combinations,
    from_genes,
    select,
    states_by_coherence,
)

_LOWEST_SUPPORT = 5  # permutations are mined down to this, so that the slider need not repeat them


def _used_items(states: States, exclude: list[str]) -> np.ndarray:
    """Tell for each item whether rules may name it, which they may unless its mark is excluded."""
    mark_of_item = np.arange(len(states.labels)) // 2
    return ~np.isin(mark_of_item, [states.mark(name) for name in exclude])


def _states_with_profiles(states: States, profiles: coherence.Profiles) -> States:
    return states.of_genes(profiles.genes)


def _distinct_states(states: States, is_copy: np.ndarray) -> States:
    if not is_copy.any():
        return states
    notices = (*states.notices, *copies_notices(states.genes[is_copy]))
    return replace(states.of_genes(states.genes[~is_copy]), notices=notices)


def _forced_limit(tree: Itemsets | None, max_items: int | None) -> int | None:
    """Return `max_items` as the limit on a combination's size, but only if all are too many."""
    return max_items if tree is None else None


def _support_count(min_support: float, transactions: Transactions) -> int:
    return min_count(min_support, len(transactions.has_item))


def _permuted_support(support_count: int) -> int:
    return min(support_count, _LOWEST_SUPPORT)


def _mine(
    transactions: Transactions, is_used: np.ndarray, support_count: int, max_items: int | None
) -> mining.Mined:
    return mining.mine(transactions.has_item & is_used, support_count, max_items)


def _read_expression(source: Source | None) -> Matrix:
    return read_matrix(required(source, "expression"), "condition")


def _read_binding(source: Source | None) -> Matrix | None:
    return None if source is None else read_matrix(source, "factor")


def _gene_names(
    source: Source | None, transcripts: pd.DataFrame | None, levels: Matrix
) -> dict[str, str]:
    return extended_names(levels.values.index, names_by_id(transcripts) | read_gene_names(source))


def _shuffled(levels: Matrix, shuffle: bool, seed: int) -> Matrix:
    """Shuffle each mark among the genes on its own, if `shuffle` is set."""
    if not shuffle:
        return levels
    table = levels.values
    values = child_generator(seed, "shuffle").permuted(table.to_numpy(), axis=0)
    return replace(levels, values=pd.DataFrame(values, table.index, table.columns))


def _mark_choices(snapshot: "MarkRulesSnapshot") -> list[str]:
    return list(snapshot.levels.values.columns)


class MarkRulesSnapshot(TrackSnapshot, RuleSnapshot):
    """Holds the settings of a `MarkRules` at one moment, and the stages that follow from them."""

    shuffle_effect = "each mark among the genes"
    choice_lists = dict.fromkeys(("use_marks", "exclude", "body_marks"), _mark_choices)

    # Once for the data
    transcripts = Stage(optional_transcripts, "genes")
    true_levels = Stage(
        read_levels, "marks", "tracks", "genes", "transcripts", "body_marks", "read_rules"
    )
    levels = Stage(_shuffled, "true_levels", "shuffle", "seed")
    expression_table = Stage(_read_expression, "expression")
    binding_table = Stage(_read_binding, "binding")
    modifier_names = Stage(read_names, "modifiers")
    names = Stage(_gene_names, "gene_names", "transcripts", "true_levels")
    all_profiles = Stage(coherence.unit_profiles, "levels", "expression_table", "names")
    profiles = Stage(without_copies, "all_profiles", "levels")
    is_repeated = Stage(repeated_rows, "levels")
    factors = Stage(
        prepare_binding,
        "binding_table",
        "levels",
        "profiles",
        "binding_values",
        "modifier_names",
        "names",
    )

    # When a percentile or the minimum genes moves
    all_states = Stage(call_states, "levels", "use_marks", "low_percentile", "high_percentile")
    states = Stage(_states_with_profiles, "all_states", "profiles")
    distinct_states = Stage(_distinct_states, "all_states", "is_repeated")
    # Lists of genes keep the copies, which the two stages above count once.
    expressed_states = Stage(_states_with_profiles, "all_states", "all_profiles")
    listed_states = Choice[States](
        "transactions", genes="all_states", combinations="expressed_states"
    )
    tree = Stage(enumerate_states, "states", "min_genes", "max_states")
    forced_limit = Value(_forced_limit, "tree", "max_items")
    all_combinations = Stage(find_combinations, "states", "tree", "min_genes", "forced_limit")
    ec = Stage(coherence.coherence, "all_combinations", "profiles")
    random_ec = Stage(coherence.random_coherence, "profiles", "min_genes", "random_sets", "seed")
    strongest = Stage(strongest_factors, "all_combinations", "factors")

    # When the coherence moves
    ec_threshold = Stage(coherence.threshold, "random_ec", "min_ec")
    selection = Stage(
        select, "all_combinations", "ec", "ec_threshold", "factors", "strongest", "binding_alpha"
    )
    of_genes = Stage(from_genes, "distinct_states")
    of_combinations = Stage(from_combinations, "selection")
    source = Choice[Transactions]("transactions", genes="of_genes", combinations="of_combinations")
    combinations = Stage(combinations_table, "source")
    states_by_coherence = Stage(states_by_coherence, "source")
    draws = Stage(draw_transactions, "selection", "profiles", "null", "permutations", "seed")

    # When support, confidence or lift moves
    is_used = Stage(_used_items, "all_states", "exclude")
    support_count = Value(_support_count, "min_support", "source")
    mined = Stage(_mine, "source", "is_used", "support_count", "max_items")
    passed = Stage(mining.Mined.passing, "mined", "min_confidence", "min_lift")
    shown = Stage(mining.unpruned, "mined", "passed", "prune")
    listed = Stage(listing.list_mined, "mined", "shown", "all_states")
    typed = Stage(listing.list_typed, "source", "hypotheses")

    genes_family = Query(gene_family, "mined", "is_used", "max_items")
    combinations_family = Query(combinations_family, "all_combinations", "is_used", "max_items")
    family = Choice[Callable[[float], Family]](
        "transactions", genes="genes_family", combinations="combinations_family"
    )
    uncorrected = Stage(listing.with_genes, "listed", "source", "family")

    # Slow
    side_draws = Value(draws_for, "permutations")
    coexpression = Stage(
        compare_with_sides, "all_combinations", "ec", "profiles", "side_draws", "seed"
    )
    permuted_support = Value(_permuted_support, "support_count")
    chance = Stage(mine_draws, "selection", "draws", "is_used", "permuted_support", "max_items")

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
        """Return the rules. Without `wait`, a slow test is blank until it has run."""
        return self._judged(self.listed, self.uncorrected, wait)

    def evaluate(self, text: str, wait: bool = True) -> pd.DataFrame:
        """Return the measures of any rule, mined or not."""
        return self.measures(listing.list_typed(self.source, [text]), wait)

    def rule_identity(self, text: str) -> Hashable:
        return self.all_states.parse(text)

    def measures(self, listed: listing.Listed, wait: bool) -> pd.DataFrame:
        """Return the whole table of these rules, with both of their tests."""
        return self._judged(listed, listing.with_genes(listed, self.source, self.family), wait)

    def _judged(self, listed: listing.Listed, table: pd.DataFrame, wait: bool) -> pd.DataFrame:
        """Add the slow tests and the verdicts. Only `wait` starts those tests."""
        if self.transactions == "genes":
            return listing.judged_among_genes(table, self.fdr)
        is_wanted = bool(len(table) and self.permutations)
        null = coexpression = None
        if is_wanted and (wait or self.is_computed("chance")):
            null = self.chance
        if is_wanted and (wait or self.is_computed("coexpression")):
            coexpression = self.coexpression
        return listing.judged(listed, table, coexpression, null, self.fdr)

    def genes_of(self, items: tuple[int, ...]) -> pd.DataFrame:
        """List the genes with all but the last of these states, and whether they have that too."""
        states = self.listed_states
        rows = np.flatnonzero(targets(states, items[:-1] or items))
        genes = states.genes[rows].tolist()
        names = [self.names.get(gene, gene) for gene in genes]
        return pd.DataFrame(
            {"gene": genes, "name": names, "fits": states.has_item[rows, items[-1]]}
        )

    def picked(self, pick: str | None) -> pd.DataFrame:
        states = self.listed_states
        fits = np.zeros(len(states.genes), dtype=bool)
        texts = [pick] if pick else self.rules.loc[self.rules["significant"], "rule"]
        for text in texts:
            fits |= targets(states, states.parse(text))
        return pd.DataFrame({"gene": states.genes[fits]})

    @property
    def universe(self) -> dict[str, str]:
        return with_names(self.listed_states.genes.tolist(), self.names)

    def funnel(self, wait: bool) -> str:
        steps = [counted(len(self.source.states.genes), "gene")]
        if selection := self.source.selection:
            steps.append(f"{counted(len(selection.ec), 'combination')} of marks")
            steps.append(f"{len(selection.coherent):,} with co-expressed genes")
            if selection.binding:
                steps.append(f"{selection.count(N1, N2):,} bound by no transcription factor")
        steps.append(counted(len(self.passed), "rule"))
        if len(self.shown) < len(self.passed):
            steps.append(f"{len(self.shown):,} not redundant")
        return " → ".join([*steps, *self._verdict_steps(wait)])

    def _verdict_steps(self, wait: bool) -> list[str]:
        """Say how many rules pass each of the two tests, or that the second has not run."""
        if wait and self.needs_permutations:
            _ = self.coexpression
        rules = self.rules_so_far()
        significant = f"{rules['significant'].sum():,} significant"
        if self.transactions == "genes" or rules.empty:
            return [significant]
        holding = f"{rules['holds_in_genes'].sum():,} true among genes"
        if not self.permutations:
            return [holding, "co-expression not tested"]
        if rules["significant"].isna().all():
            return [holding, "co-expression not tested yet"]
        return [holding, f"{significant} in both tests"]

    @property
    def advice(self) -> str:
        if len(self.shown):
            return ""
        return why_no_rules(
            self.source, self.mined, self.is_used, self.min_confidence, self.min_lift
        )

    @property
    def notices(self) -> list[str]:
        notices = [*model_notices(self.transcripts)]
        if self.transactions == "genes":
            return [*notices, *self.distinct_states.notices]
        notices += self.all_states.notices + self.profiles.notices + self.all_combinations.notices
        if self.factors:
            notices += self.factors.notices
        else:
            notices.append("There is no binding table, so every co-expressed combination is kept.")
        return notices

    def describe_inputs(self) -> list[str]:
        lines = [f"marks: {self.levels.size('mark')}"]
        if self.transactions == "combinations":
            lines.append(f"expression: {self.expression_table.size('condition')}")
            if self.binding_table:
                lines.append(f"binding: {self.binding_table.size('factor')}")
            n_modifiers = self.factors.is_modifier.sum() if self.factors else 0
            lines.append(f"modifiers: {n_modifiers} matched")
            lines.append(f"study: {len(self.profiles.genes):,} genes")
        rules = [self.all_states.parse(text) for text in self.hypotheses]
        return [*lines, f"hypotheses: {len(rules):,}"]
