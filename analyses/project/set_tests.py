"""A set against the project's other sets, against a library, or on numbers for each gene."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import pandas as pd

from ...data.errors import InputError, examples
from ...data.genes.nearest import nearest_to_centres
from ..numerics.stats import benjamini_hochberg, ks_test, p_values
from .project import Project

_COUNTS = ["n_universe", "n_set", "n_other", "n_both"]


class SetTests:
    """Genes match by id or name, whatever the case. Regions count by their nearest genes."""

    def __init__(self, project: Project) -> None:
        self._project, self._definitions = project, project.sets.definitions
        self._universes: dict[str, dict[str, str]] = {}

    def compare(self, name: str) -> pd.DataFrame:
        """Among the genes that both could have held. Where there is no p, `universe` says why."""
        genes, rows = self._genes(name), []
        for other in self._definitions:
            if other != name:
                try:
                    rows.append((other, *self._overlap(name, genes, other)))
                except InputError as error:
                    rows.append((other, str(error), 0, 0, 0, 0))
        return _tested(pd.DataFrame(rows, columns=["set", "universe", *_COUNTS]))

    def _overlap(self, name: str, genes: list[str], other: str) -> tuple[str, int, int, int, int]:
        origins = self._origins(name, other)
        ids, stated = self._ids(origins), self._described(origins)
        own, theirs = _among(genes, ids), _among(self._genes(other), ids)
        if not ids:
            raise InputError(f"No gene is among {stated}.")
        return stated, len({*ids.values()}), len(own), len(theirs), len(own & theirs)

    def enrichment(self, name: str, library: Mapping[str, Iterable[str]]) -> pd.DataFrame:
        """Among the genes that the set could have held, and that are in some term."""
        origins = self._origins(name)
        ids = self._ids(origins)
        terms = {term: _among(genes, ids) for term, genes in library.items()}
        universe = set().union(*terms.values())
        if not universe:
            listed = (gene for genes in library.values() for gene in genes)
            raise self._nothing_shared("library", listed, origins)
        own, stated = _among(self._genes(name), ids) & universe, self._described(origins)
        rows = [
            (term, f"{stated} in any term", len(universe), len(own), len(genes), len(own & genes))
            for term, genes in terms.items()
            if genes
        ]
        return _tested(pd.DataFrame(rows, columns=["term", "universe", *_COUNTS]))

    def traits(self, name: str, values: pd.DataFrame) -> pd.DataFrame:
        """Kolmogorov-Smirnov on each column, against the other genes that the set could hold."""
        origins = self._origins(name)
        ids = self._ids(origins)
        genes = pd.Index([ids.get(str(gene).upper()) for gene in values.index])
        if genes.isna().all():
            raise self._nothing_shared("table", values.index, origins)
        is_own, rows = genes.isin(_among(self._genes(name), ids)), []
        for trait, column in values.items():
            own, others = (column[side].dropna() for side in (is_own, genes.notna() & ~is_own))
            medians = (own.median(), others.median())
            rows.append((trait, len(own), len(others), *medians, ks_test(own, others)))
        names = ["trait", "n_set", "n_others", "median", "median_others", "p_value"]
        return _corrected(pd.DataFrame(rows, columns=names))

    def _nothing_shared(self, what: str, genes: Iterable[str], origins: list[str]) -> InputError:
        return InputError(
            f"The {what} ({examples(genes)}) and {self._described(origins)}"
            f" ({examples(self._ids(origins).values())}) have no gene in common."
        )

    def _origins(self, *names: str) -> list[str]:
        """The analyses that the sets came from, or for typed lists, the one that knows most."""
        loaded = [key for key, each in self._project.analyses.items() if each.inputs]
        origins = {self._definitions[name].origin for name in names}
        if known := [key for key in loaded if key in origins]:
            return known
        genes = [gene for name in names for gene in self._genes(name)]
        counts = {}
        for key in loaded:
            with suppress(InputError):  # its inputs are not complete yet
                counts[key] = len(_among(genes, self._ids([key])))
        return sorted(counts, key=lambda key: -counts[key])[:1]

    def _described(self, origins: list[str]) -> str:
        titles = " and ".join(self._project.analyses[key].title for key in origins)
        return f"the genes of {titles or 'no analysis'}"

    def _ids(self, origins: list[str]) -> dict[str, str]:
        """Each spelling of a gene that all of these analyses have, with its id in the first."""
        ids: dict[str, str] = {}
        for key in origins:
            if key not in self._universes:
                self._universes[key] = self._project.analyses[key].snapshot().universe
            shared = {}
            for gene, name in self._universes[key].items():
                words = (name.upper(), gene.upper())
                own = gene if key == origins[0] else ids.get(words[1]) or ids.get(words[0])
                shared |= dict.fromkeys(words, own) if own else {}
            kept = {*shared.values()}
            ids = shared | {word: gene for word, gene in ids.items() if gene in kept}
        return ids

    def _genes(self, name: str) -> list[str]:
        members, analyses = self._project.sets[name], self._project.analyses
        if isinstance(members, list):
            return members
        origin: Any = analyses.get(self._definitions[name].origin or "")
        for analysis in [origin] if origin else analyses.values():
            if (transcripts := getattr(analysis.snapshot(), "transcripts", None)) is not None:
                return nearest_to_centres(transcripts, members).dropna().tolist()
        where = origin.title if origin else "some analysis"
        raise InputError(f"'{name}' holds regions, and comparing them needs 'genes' in {where}.")


def _among(genes: Iterable[str], ids: Mapping[str, str]) -> set[str]:
    return {ids[word] for word in map(str.upper, genes) if word in ids}


def _tested(table: pd.DataFrame) -> pd.DataFrame:
    table = table.astype(dict.fromkeys(_COUNTS, int))
    table["expected"] = table["n_set"] * table["n_other"] / table["n_universe"].clip(lower=1)
    table["p_value"] = p_values(*(table[count].to_numpy() for count in _COUNTS))
    return _corrected(table.assign(p_value=table["p_value"].where(table["n_universe"] > 0)))


def _corrected(table: pd.DataFrame) -> pd.DataFrame:
    tested = table["p_value"].dropna()
    q_values = pd.Series(benjamini_hochberg(tested), tested.index, float)
    return table.assign(q_value=q_values).sort_values("p_value", kind="stable", ignore_index=True)
