"""This module tests a set against the other sets, against a library, or on numbers for genes."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

import pandas as pd

from ...data.errors import InputError, examples
from ...data.genes.nearest import nearest_to_centres
from ..numerics.stats import benjamini_hochberg, ks_test, p_values
from .project import Project

_COUNTS = ["n_universe", "n_set", "n_other", "n_both"]


class SetTests:
    """SetTests runs the statistical tests on a project's sets.

    Genes match by id or name, whatever the case. Regions count by their nearest genes.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self._definitions = project.sets.definitions
        self._universes: dict[str, dict[str, str]] = {}  # by analysis, as they are needed

    def compare(self, name: str) -> pd.DataFrame:
        """Test a set's overlap with each other set, among the genes that both could have held.

        Where there is no p-value, the column `universe` says why.
        """
        genes = self._genes(name)
        rows = []
        for other in self._definitions:
            if other != name:
                try:
                    rows.append((other, *self._overlap(name, genes, other)))
                except InputError as error:
                    rows.append((other, str(error), 0, 0, 0, 0))
        return _with_overlap_tests(pd.DataFrame(rows, columns=["set", "universe", *_COUNTS]))

    def _overlap(self, name: str, genes: list[str], other: str) -> tuple[str, int, int, int, int]:
        """Describe the universe of two sets, and give their counts in the order of `_COUNTS`."""
        origins = self._origins(name, other)
        ids = self._ids_by_alias(origins)
        description = self._describe_universe(origins)
        in_set = _known_ids(genes, ids)
        in_other = _known_ids(self._genes(other), ids)
        if not ids:
            raise InputError(f"No gene is among {description}.")
        n_universe = len(set(ids.values()))
        return description, n_universe, len(in_set), len(in_other), len(in_set & in_other)

    def enrichment(self, name: str, library: Mapping[str, Iterable[str]]) -> pd.DataFrame:
        """Test a set's overlap with each term of a library.

        The universe is the genes that the set could have held, and that are in some term.
        """
        origins = self._origins(name)
        ids = self._ids_by_alias(origins)
        terms = {term: _known_ids(genes, ids) for term, genes in library.items()}
        universe = set().union(*terms.values())
        if not universe:
            library_genes = (gene for genes in library.values() for gene in genes)
            raise self._nothing_shared_error("library", library_genes, origins)
        in_set = _known_ids(self._genes(name), ids) & universe
        description = f"{self._describe_universe(origins)} in any term"
        rows = [
            (term, description, len(universe), len(in_set), len(in_term), len(in_set & in_term))
            for term, in_term in terms.items()
            if in_term
        ]
        return _with_overlap_tests(pd.DataFrame(rows, columns=["term", "universe", *_COUNTS]))

    def traits(self, name: str, values: pd.DataFrame) -> pd.DataFrame:
        """Test each column of a table of genes × traits by Kolmogorov-Smirnov.

        The set's genes are compared with the other genes that it could have held.
        """
        origins = self._origins(name)
        ids = self._ids_by_alias(origins)
        genes = pd.Index([ids.get(str(gene).upper()) for gene in values.index])
        if genes.isna().all():
            raise self._nothing_shared_error("table", values.index, origins)
        is_member = genes.isin(_known_ids(self._genes(name), ids))
        is_other = genes.notna() & ~is_member
        rows = []
        for trait, column in values.items():
            members = column[is_member].dropna()
            others = column[is_other].dropna()
            medians = (members.median(), others.median())
            rows.append((trait, len(members), len(others), *medians, ks_test(members, others)))
        columns = ["trait", "n_set", "n_others", "median", "median_others", "p_value"]
        return _with_q_values(pd.DataFrame(rows, columns=columns))

    def _nothing_shared_error(
        self, kind: str, genes: Iterable[str], origins: list[str]
    ) -> InputError:
        return InputError(
            f"The {kind} ({examples(genes)}) and {self._describe_universe(origins)}"
            f" ({examples(self._ids_by_alias(origins).values())}) have no gene in common."
        )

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
                n_known[key] = len(_known_ids(genes, self._ids_by_alias([key])))
        if not n_known:
            return []
        return [max(n_known, key=lambda key: n_known[key])]

    def _describe_universe(self, origins: list[str]) -> str:
        titles = " and ".join(self._project.analyses[key].title for key in origins)
        return f"the genes of {titles or 'no analysis'}"

    def _ids_by_alias(self, origins: list[str]) -> dict[str, str]:
        """Map the aliases of each gene that all of these analyses have to its id in the first.

        A gene's aliases are its ids and names in upper case.
        """
        ids: dict[str, str] = {}
        for key in origins:
            if key not in self._universes:
                self._universes[key] = self._project.analyses[key].snapshot().universe
            shared = {}
            for gene, name in self._universes[key].items():
                if key == origins[0]:
                    first_id = gene
                else:
                    first_id = ids.get(gene.upper()) or ids.get(name.upper())
                if first_id:
                    shared[name.upper()] = shared[gene.upper()] = first_id
            shared_ids = set(shared.values())
            ids = shared | {alias: gene for alias, gene in ids.items() if gene in shared_ids}
        return ids

    def _genes(self, name: str) -> list[str]:
        """Return a set's genes, or for a set of regions, the gene that is nearest to each."""
        members = self._project.sets[name]
        if isinstance(members, list):
            return members
        origin = self._project.analyses.get(self._definitions[name].origin or "")
        candidates = [origin] if origin else self._project.analyses.values()
        for analysis in candidates:
            transcripts = getattr(analysis.snapshot(), "transcripts", None)
            if transcripts is not None:
                return nearest_to_centres(transcripts, members).dropna().tolist()
        where = origin.title if origin else "some analysis"
        raise InputError(f"'{name}' holds regions, and comparing them needs 'genes' in {where}.")


def _known_ids(genes: Iterable[str], ids_by_alias: Mapping[str, str]) -> set[str]:
    return {ids_by_alias[alias] for alias in map(str.upper, genes) if alias in ids_by_alias}


def _with_overlap_tests(table: pd.DataFrame) -> pd.DataFrame:
    """Add the expected overlap and the hypergeometric test to a table of `_COUNTS`."""
    table = table.astype(dict.fromkeys(_COUNTS, int))
    table["expected"] = table["n_set"] * table["n_other"] / table["n_universe"].clip(lower=1)
    table["p_value"] = p_values(*(table[count].to_numpy() for count in _COUNTS))
    table["p_value"] = table["p_value"].where(table["n_universe"] > 0)
    return _with_q_values(table)


def _with_q_values(table: pd.DataFrame) -> pd.DataFrame:
    """Add Benjamini-Hochberg q-values over the rows that were tested, and sort by p-value."""
    tested = table["p_value"].dropna()
    q_values = pd.Series(benjamini_hochberg(tested), tested.index, float)
    return table.assign(q_value=q_values).sort_values("p_value", kind="stable", ignore_index=True)
