"""Sets of regions on a simulated genome, whose genes have very unequal surroundings."""

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import uniform_filter1d

from regulens import Biclusters, TissueSpecificity
from regulens.analyses.numerics.stats import benjamini_hochberg, ks_test, p_values
from regulens.analyses.project.project import Project
from regulens.analyses.project.set_definition import Definition
from regulens.analyses.project.set_tests import SetTests

COUNTS = ["n_universe", "n_set", "n_other", "n_both"]


@pytest.fixture
def genes():
    room = np.random.default_rng(0).lognormal(10, 1.2, 1500).astype(int) + 1000
    table = pd.DataFrame({"chrom": np.repeat(["chr1", "chr2", "chr3"], 500), "room": room})
    table["start"] = table.groupby("chrom")["room"].cumsum() - room // 2
    return table.assign(end=table["start"] + 300, gene=[f"g{n}" for n in table.index], strand="+")


def with_models(genes):
    return genes[["chrom", "start", "end", "gene", "strand"]]


def biased_library(genes, weights):
    random = np.random.default_rng(1)
    draws = (random.choice(genes["gene"], 80, False, weights / weights.sum()) for _ in range(40))
    return {f"term{n}": list(draw) for n, draw in enumerate(draws)} | {"all": list(genes["gene"])}


def as_set(chroms, starts, origin=None):
    names = (f"{chrom}:{start}-{start + 200}" for chrom, start in zip(chroms, starts, strict=True))
    return Definition(origin, "regions", fixed=tuple(names))


def n_called(table):
    """Count the terms that the table calls, and those that a hypergeometric test would."""
    naive = benjamini_hochberg(p_values(*table[COUNTS].to_numpy().T))
    return (table["q_value"] <= 0.05).sum(), (naive <= 0.05).sum()


def test_random_regions_enrich_no_term_of_isolated_genes_but_planted_ones_do(genes):
    features = pd.DataFrame({"a": np.arange(1500) + 0.5}, genes["gene"].tolist())
    analysis = TissueSpecificity(genes=with_models(genes), feature_table=features)
    project = Project({analysis.key: analysis})
    library = biased_library(genes, genes["room"])
    random = np.random.default_rng(2)
    chroms = random.choice(["chr1", "chr2", "chr3"], 400)
    starts = random.integers(genes.groupby("chrom")["end"].max()[chroms])
    project.sets.define("random", as_set(chroms, starts))
    called, naive = n_called(SetTests(project).enrichment("random", library))
    assert (called, naive > 15) == (0, True)

    planted = genes.loc[genes["gene"].isin(library["term0"][:50])]
    project.sets.define(
        "planted", as_set([*chroms, *planted["chrom"]], [*starts, *planted["start"]])
    )
    terms = SetTests(project).enrichment("planted", library)
    assert terms.query("q_value <= 0.05")["term"].tolist() == ["term0"]

    project.sets.define("isolated", Definition(fixed=tuple(genes.nlargest(200, "room")["gene"])))
    row = SetTests(project).compare("isolated").set_index("set").loc["random"]
    assert row["p_value"] > 0.01 > 1e-8 > p_values(*row[COUNTS]).item()


def test_random_loci_of_biclusters_enrich_no_term_of_genes_with_many_loci(genes):
    random = np.random.default_rng(3)
    n_loci = pd.Series(random.choice([1, 8], 1500, p=[0.85, 0.15]))
    loci = genes.loc[genes.index.repeat(n_loci)]
    starts = loci["start"] - 300 + 50 * loci.groupby("gene").cumcount()
    names = as_set(loci["chrom"], starts).fixed
    signal = pd.DataFrame(random.random((2 * len(names), 6))).rename(columns=lambda n: str(100 * n))
    signal.insert(0, "mark", ["a", "b"] * len(names))
    signal.insert(0, "locus", np.repeat(names, 2))
    project = Project({"biclusters": Biclusters(signal=signal, genes=with_models(genes))})
    picked = tuple(random.choice(names, 500, replace=False))
    project.sets.define("random", Definition("biclusters", "regions", fixed=picked))
    called, naive = n_called(SetTests(project).enrichment("random", biased_library(genes, n_loci)))
    assert (called, naive > 15) == (0, True)


def test_random_regions_differ_in_no_trait_of_the_surroundings_but_planted_ones_do(genes):
    """Ten traits follow a gene's room, and ten drift along the chromosome. Regions cluster."""
    features = pd.DataFrame({"a": np.arange(1500) + 0.5}, genes["gene"].tolist())
    analysis = TissueSpecificity(genes=with_models(genes), feature_table=features)
    project = Project({analysis.key: analysis})
    random = np.random.default_rng(4)
    noise = random.normal(size=(1500, 20))
    values = pd.DataFrame(noise, genes["gene"].tolist()).add_prefix("trait")
    values.iloc[:, :10] += np.log(genes[["room"]].to_numpy())
    values.iloc[:, 10:] = uniform_filter1d(noise[:, 10:], 30, axis=0)
    values.iloc[::7, 0] = np.nan
    chroms = random.choice(["chr1", "chr2", "chr3"], 60).repeat(8)
    starts = random.integers(genes.groupby("chrom")["end"].max()[chroms[::8]]).repeat(8)
    starts += random.integers(400_000, size=len(starts))
    project.sets.define("random", as_set(chroms, starts))
    is_hit = genes["gene"].isin(SetTests(project)._genes("random")).to_numpy()
    values["planted"] = random.normal(size=1500) + is_hit / 2
    values["constant"] = 1.0
    found = SetTests(project).traits("random", values).set_index("trait")
    assert found.index[found["q_value"] <= 0.05].tolist() == ["planted"]
    assert found.loc["constant", "p_value"] == 1
    naive = [ks_test(trait[is_hit], trait[~is_hit]) for trait in values.to_numpy().T[1:20]]
    assert (benjamini_hochberg(np.array(naive)) <= 0.05).sum() > 5
