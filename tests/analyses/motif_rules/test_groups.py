import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from regulens import InputError, MotifRules, load_project
from regulens.cli.main import main

WORD = "TGACGCAT"
GENES = [f"g{number}" for number in range(400)]
WITH_WORD = GENES[:40]


@pytest.fixture(scope="module")
def promoters():
    random = np.random.default_rng(0)
    sequences = {gene: "".join(random.choice(list("ACGT"), 120)) for gene in GENES}
    return sequences | {gene: sequences[gene][8:] + WORD for gene in WITH_WORD}


@pytest.fixture
def study(promoters):
    return lambda **inputs: MotifRules(promoters=promoters, motifs=WORD, grammar=[], **inputs)


def sizes(analysis):
    """Return the number of genes in all, and in each group."""
    table = analysis.evaluate(f"{WORD} -> *")
    return table["n"][0], dict(zip(table["consequent"], table["n_consequent"], strict=True))


def differential(n_tested=300):
    """The first 40 genes go up fourfold, the next 20 by half, and the next 30 go down."""
    change = np.append(np.repeat([2, 0.6, -3], [40, 20, 30]), np.zeros(n_tested - 90))
    padj = np.where(change, 1e-3, 0.9)
    columns = {"baseMean": 50.5, "log2FoldChange": change, "pvalue": padj / 2, "padj": padj}
    return pd.DataFrame(columns, GENES[:n_tested])


@pytest.mark.parametrize(
    "groups", [WITH_WORD, " ".join(WITH_WORD), ",\n".join(WITH_WORD), {"list": WITH_WORD}]
)
def test_a_list_is_compared_with_all_other_promoters(study, groups):
    analysis = study(groups=groups)
    assert analysis.findings["rule"].tolist() == [f"{WORD} -> list"]
    assert sizes(analysis) == (400, {"list": 40})
    assert "compared with: all other promoters" in analysis.check()


def test_files_are_named_by_their_stems_and_a_gmt_by_its_terms(study, saved):
    files = [
        saved("\n".join([*WITH_WORD, "unknown"]), "hits.txt").path,
        saved("gene\tnote\ng50\tone\ng51\tother\n", "two.tsv").path,
        saved("a\t-\tg1\tg2\tg3\nb\t-\tg3\tg4\n", "sets.gmt").path,
    ]
    analysis = study(groups=files)
    assert sizes(analysis) == (400, {"hits": 40, "two": 2, "a": 3, "b": 2})
    assert any("unknown" in notice for notice in analysis.notices)


@pytest.mark.parametrize("given_as", ["groups", "expression"])
def test_differential_expression_gives_up_and_down_with_live_cut_offs(study, saved, given_as):
    analysis = study(**{given_as: saved(differential().to_csv(), "deseq.csv").path})
    assert sizes(analysis) == (300, {"up": 40, "down": 30})
    assert "compared with: the other genes that the table tested" in analysis.check()
    assert any("read as 'groups'" in text for text in analysis.notices) == (given_as != "groups")
    index = analysis.snapshot().index
    analysis.min_log2_fold_change = 0.5
    assert sizes(analysis) == (300, {"up": 60, "down": 30})
    assert analysis.snapshot().index is index
    analysis.max_adjusted_p = 1e-4
    assert sizes(analysis) == (300, {"up": 0, "down": 0})
    assert analysis.findings.empty


def test_a_limit_on_a_genes_groups_keeps_the_background(study):
    analysis = study(groups={"a": GENES[:40], "b": GENES[30:60]}, max_cell_types=1)
    assert sizes(analysis) == (390, {"a": 30, "b": 20})


def test_a_table_of_only_the_changed_genes_is_no_background(study, saved):
    analysis = study(groups=saved(differential(90).to_csv(), "significant.csv").path)
    assert sizes(analysis) == (400, {"up": 40, "down": 30})
    analysis.background_genes = GENES[90:200]
    assert sizes(analysis) == (200, {"up": 40, "down": 30})


def test_markers_are_those_that_rise_in_their_cluster(study):
    markers = pd.DataFrame(
        {
            "p_val": 1e-9,
            "avg_log2FC": np.repeat([0.4, -1, 2], [40, 10, 20]),
            "pct.1": 0.9,
            "p_val_adj": np.repeat([1e-5, 1], [65, 5]),
            "cluster": np.repeat([0, 1], [50, 20]),
            "gene": GENES[:70],
        }
    )
    assert sizes(study(groups=markers)) == (400, {"0": 40, "1": 15})


@pytest.mark.parametrize("setting", ["groups", "extra_consequents"])
def test_a_set_can_be_the_only_group(promoters, saved, setting):
    saved("".join(f">{gene}\n{bases}\n" for gene, bases in promoters.items()), "promoters.fa")
    text = (
        f"format = 1\n[sets.hits]\ngenes = {WITH_WORD}\n[motif_rules]\npromoters = 'promoters.fa'\n"
        f"motifs = '{WORD}'\n{setting} = 'set:hits'"
    )
    assert sizes(load_project(saved(text, "study.toml").path).motif_rules) == (400, {"hits": 40})


def test_one_group_with_no_gene_outside_it_is_a_fault(study):
    for inputs in ({"groups": GENES}, {"expression": pd.DataFrame({"x": 1}, WITH_WORD)}):
        analysis = study(**inputs)
        for action in (analysis.check, lambda analysis=analysis: analysis.rules):
            with pytest.raises(InputError, match="nothing to compare"):
                action()


def test_a_saved_study_keeps_its_pasted_genes_and_its_release_of_jaspar(promoters, saved, tmp_path):
    saved("".join(f">{gene}\n{bases}\n" for gene, bases in promoters.items()), "promoters.fa")
    text = (
        "format = 1\n[motif_rules]\npromoters = 'promoters.fa'\nmotifs = 'jaspar:diatoms'\n"
        "groups = 'g1 g2 g3'"
    )
    project = saved(text, "study.toml").path
    assert main(["run", str(project), "--out", str(tmp_path / "out"), "--no-report"]) == 0
    assert '"jaspar2026:diatoms"' in (tmp_path / "out/project.toml").read_text()
    again = load_project(tmp_path / "out/project.toml").motif_rules
    assert sizes(again) == (400, {"list": 3})
    again.motifs = "jaspar2024:vertebrates"
    assert "motifs: 879" in again.check()


@pytest.fixture
def cells():
    """Of type a, 60% of the cells have the genes with the word, and 20% the next forty."""
    counts = np.zeros((30, 400), np.float32)
    counts[:6, :40], counts[:2, 40:80], counts[10:, 300:] = 3, 1, 2
    obs = pd.DataFrame({"type": ["a"] * 10 + ["b"] * 20}, list(map(str, range(30))))
    obs = obs.astype("category")
    return anndata.AnnData(counts, obs, pd.DataFrame(index=GENES))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
@pytest.mark.parametrize("kept_in", ["X", "raw", "layer"])
def test_single_cells_are_read_where_they_are_not_scaled(
    study, cells, tmp_path, monkeypatch, form, kept_in
):
    monkeypatch.setattr("regulens.data.tables.single_cells._VALUES_PER_BLOCK", 2800)
    scaled = cells.X - cells.X.mean(axis=0)
    cells.X = form(cells.X)
    if kept_in == "raw":
        cells.raw = cells.copy()
    if kept_in == "layer":
        cells.layers["counts"] = cells.X.copy()
    if kept_in != "X":
        cells.X = scaled
    cells.write_h5ad(tmp_path / "cells.h5ad")
    for expression in (cells, tmp_path / "cells.h5ad"):
        analysis = study(expression=expression)
        assert sizes(analysis) == (400, {"a": 80, "b": 100})
        analysis.min_cell_share = 0.6
        assert sizes(analysis) == (400, {"a": 40, "b": 100})


def test_faults_of_single_cells_are_explained(study, cells, tmp_path):
    cells.obs["batch"] = pd.Categorical(["x", "y"] * 15)
    with pytest.raises(InputError, match=r"set group_by.*type, batch"):
        study(expression=cells).check()
    with pytest.raises(InputError, match="Did you mean 'type'"):
        study(expression=cells, group_by="types").check()
    cells.X = cells.X - 1
    with pytest.raises(InputError, match="X is scaled"):
        study(expression=cells, group_by="type").check()
    cells.write_h5ad(path := tmp_path / "cut.h5ad")
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"cut\.h5ad: .*truncated"):
        study(expression=path, group_by="type").check()
