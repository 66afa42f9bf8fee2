"""This module tests a set against the other sets, against a library, or on numbers for genes."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.errors import InputError
from ...data.genes.matching import Matches, find_genes, match_genes, match_sets
from ...data.genes.nearest import nearest_to_centres
from ..numerics.stats import benjamini_hochberg, ks_test, p_values
from .project import Project
from .region_tests import ShiftedRegions

_COUNTS = ["n_universe", "n_set", "n_other", "n_both"]
HYPERGEOMETRIC = "hypergeometric"
KOLMOGOROV_SMIRNOV = "Kolmogorov-Smirnov"
BY_SHIFTS = "circular shifts"


class _Universe(NamedTuple):
    """A _Universe holds the genes that a set could have held."""

    description: str
    ids: pd.Index
    names: dict[str, str]  # also of the genes that only some of its analyses have


class SetTests:
    """SetTests runs the statistical tests on a project's sets.

    Regions count by their nearest genes, and are tested against circular shifts.
    After a test, `notices` says how many genes matched.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self._definitions = project.sets.definitions
        self._universes: dict[str, dict[str, str]] = {}  # by analysis, as they are needed
        self.notices: list[str] = []

    def compare(self, name: str) -> pd.DataFrame:
        """Test a set's overlap with each other set, among the genes that both could have held.

        Where there is no p-value, the column `universe` says why.
        """
        self.notices = []
        self._members(name, self._universe_of(name))  # raises if no gene is known
        rows = []
        for other in self._definitions:
            if other != name:
                try:
                    rows.append((other, *self._overlap(name, other)))
                except InputError as error:
                    rows.append((other, str(error), 0, 0, 0, 0, "", np.nan))
        columns = ["set", "universe", *_COUNTS, "test", "p_value"]
        return _with_expected(pd.DataFrame(rows, columns=columns))

    def _overlap(self, name: str, other: str) -> tuple[object, ...]:
        """Return the universe of two sets in words, their `_COUNTS`, and their test and its p."""
        universe = self._universe_of(name, other)
        in_set, in_other = self._members(name, universe), self._members(other, universe)
        n_set, n_other, n_both = (int(each.sum()) for each in (in_set, in_other, in_set & in_other))
        counts = (len(universe.ids), n_set, n_other, n_both)
        for moved, in_fixed in ((name, in_other), (other, in_set)):
            if regions := self._shifted(moved, universe):
                p = regions.p_values(in_fixed[None], np.ones_like(in_fixed), self._project.seed)
                return universe.description, *counts, BY_SHIFTS, p.item()
        return universe.description, *counts, HYPERGEOMETRIC, p_values(*counts).item()

    def enrichment(self, name: str, library: Mapping[str, Iterable[str]]) -> pd.DataFrame:
        """Test a set's overlap with each term of a library.

        The universe is the genes that the set could have held, and that are in some term.
        """
        description, ids, names = universe = self._universe_of(name)
        membership, matches = match_sets(library, ids, names, sides=("The library", description))
        self.notices = [matches.notice]
        in_set = self._members(name, universe) & matches.is_listed
        table = pd.DataFrame(
            {
                "term": list(library),
                "universe": f"{description} in any term",
                "n_universe": matches.is_listed.sum(),
                "n_set": in_set.sum(),
                "n_other": membership.sum(axis=1),
                "n_both": membership @ in_set.astype(int),
            }
        )
        has_genes = (table["n_other"] > 0).to_numpy()
        table = table.loc[has_genes].astype(dict.fromkeys(_COUNTS, int))
        if regions := self._shifted(name, universe):
            is_member = membership[has_genes].astype(bool).toarray()
            p = regions.p_values(is_member, matches.is_listed, self._project.seed)
            return _with_expected(table.assign(test=BY_SHIFTS, p_value=p))
        p = p_values(*(table[count].to_numpy() for count in _COUNTS))
        return _with_expected(table.assign(test=HYPERGEOMETRIC, p_value=p))

    def traits(self, name: str, values: pd.DataFrame) -> pd.DataFrame:
        """Test each column of a table of genes × traits by Kolmogorov-Smirnov.

        The set's genes are compared with the other genes that it could have held. Those of regions
        are compared with the genes that circular shifts of the regions give.
        """
        description, ids, names = universe = self._universe_of(name)
        matches = match_genes(values.index, ids, names, sides=("The table", description))
        self.notices = [matches.notice]
        is_member = self._members(name, universe)
        rows = []
        aligned = matches.aligned(values)
        for trait, column in aligned.items():
            members = column[is_member].dropna()
            others = column[~is_member].dropna()
            medians = (members.median(), others.median())
            rows.append((trait, len(members), len(others), *medians, ks_test(members, others)))
        columns = ["trait", "n_set", "n_others", "median", "median_others", "p_value"]
        table = pd.DataFrame(rows, columns=columns)
        regions = self._shifted(name, universe)
        table.insert(len(columns) - 1, "test", BY_SHIFTS if regions else KOLMOGOROV_SMIRNOV)
        if regions:
            table["p_value"] = regions.trait_p_values(aligned, self._project.seed)
        return _with_q_values(table)

    def _members(self, name: str, universe: _Universe) -> np.ndarray:
        """Tell for each gene of the universe whether the set has it, and note how many matched."""
        genes = list(dict.fromkeys(self._genes(name)))
        origin = self._definitions[name].origin
        # Another analysis may have other ids for its genes, and the same names.
        own_names = self._universes.get(origin or "", {})
        words = _in_ids_of(universe, genes, own_names)
        sides = (f"'{name}'", universe.description)
        matches = match_genes(words, universe.ids, universe.names, sides=sides)
        if matches.notice not in self.notices:
            self.notices.append(matches.notice)
        return matches.is_listed

    def _universe_of(self, *names: str) -> _Universe:
        """Return the genes that all of these sets could have held."""
        for name in names:
            self._genes(name)  # its fault, if it has one, says more than an empty universe does
        return self._universe(self._origins(*names))

    def _origins(self, *names: str) -> list[str]:
        """Return the keys of the analyses that these sets came from.

        If they are all typed lists, it is the one analysis that knows most of their genes.
        """
        loaded = [key for key, analysis in self._project.analyses.items() if analysis.inputs]
        stated_origins = {self._definitions[name].origin for name in names}
        origins = [key for key in loaded if key in stated_origins]
        if origins:
            return origins
        genes = [gene for name in names for gene in self._genes(name)]
        n_known = {}
        for key in loaded:
            with suppress(InputError):  # its inputs are not complete yet
                n_known[key] = find_genes(genes, *self._universe([key])[1:]).n_matched
        if not n_known:
            return []
        return [max(n_known, key=lambda key: n_known[key])]

    def _universe(self, origins: list[str]) -> _Universe:
        """Return the genes that all of these analyses have, by their ids in the first."""
        titles = " and ".join(self._project.analyses[key].title for key in origins)
        description = f"the genes of {titles or 'no analysis'}"
        for key in origins:
            if key not in self._universes:
                self._universes[key] = self._project.analyses[key].snapshot().universe
        names = self._universes[origins[0]] if origins else {}
        universe = _Universe(description, pd.Index(list(names), dtype="str"), names)
        for key in origins[1:]:
            other = self._universes[key]
            matches = find_genes(_in_ids_of(universe, list(other), other), universe.ids, names)
            universe = universe._replace(ids=universe.ids[matches.is_listed])
        if universe.ids.empty:
            raise InputError(f"No gene is among {description}.")
        return universe

    def _genes(self, name: str) -> list[str]:
        """Return a set's genes, or for a set of regions, the gene that is nearest to each."""
        members = self._project.sets[name]
        if isinstance(members, list):
            return members
        return nearest_to_centres(self._transcripts(name), members).dropna().tolist()

    def _shifted(self, name: str, universe: _Universe) -> ShiftedRegions | None:
        """Prepare to shift a set's regions, or those that its genes are the nearest genes of."""
        definition = self._definitions[name]
        origin = self._project.analyses.get(definition.origin or "")
        snapshot = origin.snapshot() if origin else None
        regions = self._project.sets[name]
        if isinstance(regions, list):
            if not (snapshot and definition.live_origin and "regions" in snapshot.set_kinds):
                return None
            regions = snapshot.picked(definition.pick)
        own_names = self._universes.get(definition.origin or "", {})

        def match(genes: list[str]) -> Matches:
            return find_genes(_in_ids_of(universe, genes, own_names), universe.ids, universe.names)

        candidates = snapshot.possible_regions if snapshot else None
        return ShiftedRegions(regions, candidates, self._transcripts(name), match)

    def _transcripts(self, name: str) -> pd.DataFrame:
        """Return the gene models among which a set's regions find their nearest genes."""
        origin = self._project.analyses.get(self._definitions[name].origin or "")
        candidates = [origin] if origin else self._project.analyses.values()
        for analysis in candidates:
            transcripts = getattr(analysis.snapshot(), "transcripts", None)
            if transcripts is not None:
                return transcripts
        where = origin.title if origin else "some analysis"
        raise InputError(f"'{name}' holds regions, and comparing them needs 'genes' in {where}.")


def _in_ids_of(universe: _Universe, genes: list[str], names: Mapping[str, str]) -> list[str]:
    """Put each gene's name in place of its id, if the universe's analysis does not know the id."""
    if not names:
        return genes
    n_found = find_genes(genes, universe.names.keys(), universe.names).n_genes
    return [gene if n else names.get(gene, gene) for gene, n in zip(genes, n_found, strict=True)]


def _with_expected(table: pd.DataFrame) -> pd.DataFrame:
    """Add the overlap that random genes would give, and the q-values, to a table of tests."""
    table = table.astype(dict.fromkeys(_COUNTS, int) | {"p_value": float})
    table["expected"] = table["n_set"] * table["n_other"] / table["n_universe"].clip(lower=1)
    table = table[[*table.columns.drop(["test", "p_value"]), "test", "p_value"]]
    return _with_q_values(table)


def _with_q_values(table: pd.DataFrame) -> pd.DataFrame:
    """Add Benjamini-Hochberg q-values over the rows that were tested, and sort by p-value."""
    tested = table["p_value"].dropna()
    q_values = pd.Series(benjamini_hochberg(tested), tested.index, float)
    return table.assign(q_value=q_values).sort_values("p_value", kind="stable", ignore_index=True)
