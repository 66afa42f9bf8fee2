import numpy as np
import pandas as pd
import pytest

from regulens import InputError, MarkRules, load_project
from regulens.analyses.mark_rules.combinations import targets
from regulens.cli.main import main

DEFAULTS = {name: MarkRules.param[name].default for name in ("min_confidence", "min_lift", "prune")}


@pytest.fixture
def yeast(shared):
    settings = ["mark_rules.permutations=39", "mark_rules.prune=both"]  # the paper's pruning
    return load_project(shared / "studies/yeast.toml", settings).mark_rules


def test_the_study_runs(shared, tmp_path, capsys):
    options = ["--out", str(tmp_path), "--set", "mark_rules.permutations=100"]
    options += ["--set", "mark_rules.prune=both"]
    assert main(["run", str(shared / "studies/yeast.toml"), *options]) == 0
    table = pd.read_csv(tmp_path / "mark_rules/combinations.tsv", sep="\t")
    assert len(table) == 2845
    assert (table["ec"] >= 0.08).sum() == pytest.approx(1720, abs=40)
    assert table["kind"].value_counts()[["N1", "N2"]].tolist() == pytest.approx(
        [1409, 169], rel=0.01
    )
    assert table.loc[table["kind"] != "incoherent", "ec"].min() == pytest.approx(0.070, abs=0.001)
    rules = pd.read_csv(tmp_path / "mark_rules/rules.tsv", sep="\t")
    verdicts = rules[["holds_in_genes", "significant"]]
    assert (len(rules), *verdicts.sum()) == (23, 8, 0)
    printed = capsys.readouterr()
    assert "8 true among genes → 0 significant" in printed.out
    assert "matches 8 modifiers: IME1" in printed.err


def test_the_default_thresholds_keep_significant_rules(yeast):
    yeast.update(**DEFAULTS)
    assert yeast.rules["significant"].sum() > 100


def test_known_copies_are_counted_once(yeast):
    """These are genes of the PAU family, and HXT6 with HXT7."""
    snapshot = yeast.snapshot()
    for family in (["YIL176C", "YKL224C", "YDR542W", "YLR461W"], ["YDR342C", "YDR343C"]):
        assert snapshot.profiles.genes.isin(family).sum() == 1
        assert set(family) <= set(snapshot.universe)
    assert len(snapshot.profiles.genes) > 0.99 * len(snapshot.universe)


def test_no_slider_changes_the_tests_of_a_rule(yeast):
    yeast.update(min_support=8, min_confidence=0.6, min_lift=2)
    rule = "H3K9ac[+] & H4ac[+] & H3K4me2[+] & H3K79me3[+] -> H3K36me3[+]"
    before = yeast.evaluate(rule)
    assert not before["significant"].item()
    for name, value in (("min_lift", 5), ("min_confidence", 1), ("min_support", 50)):
        setattr(yeast, name, value)
        pd.testing.assert_frame_equal(yeast.evaluate(rule), before)
    assert yeast.rules.empty


def test_coexpression_that_is_planted_in_a_rules_genes_is_found(yeast):
    rule = "H3K9ac[+] & H4ac[+] & H3K4me2[+] & H3K79me3[+] -> H3K36me3[+]"
    real = yeast.snapshot()
    z, fits = real.profiles.z.copy(), targets(real.states, real.states.parse(rule))
    z[fits] += 0.5 * np.random.default_rng(0).normal(size=z.shape[1]) / np.sqrt(z.shape[1])
    yeast.expression = pd.DataFrame(z, real.profiles.genes)
    assert yeast.evaluate(rule)["significant"].item()


def test_two_of_the_papers_twenty_one_rules_come_out(yeast, shared):
    yeast.update(prune="none", permutations=0)
    marks, ours = (
        list(yeast.snapshot().levels.values),
        set(yeast.rules["rule"]),
    )  # in the paper's order
    rows = pd.read_csv(shared / "reference/mark_rule_tables.tsv", sep="\t").query("table == 2")
    found = []
    for name, _, codes in rows["rule"].str.partition(":").to_numpy():
        *left, right = ((int(code[0]), code[1]) for code in codes.replace("->", "").split())
        *left, right = (f"{marks[n - 1]}[{'-+'[s == '3']}]" for n, s in (*sorted(left), right))
        if f"{' & '.join(left)} -> {right}" in ours:
            found.append(name)
    assert (len(rows), len(ours), found) == (21, 38, ["Rule5", "Rule13"])


def test_eleven_marks(yeast, shared):
    yeast.marks = shared / "data/yeast/marks_11.tsv.gz"
    assert len(yeast.combinations) == pytest.approx(13218, rel=0.01)
    assert yeast.rules["p_corrected"].between(0.025, 1).all()


@pytest.mark.parametrize("transactions", ["combinations", "genes"])
def test_twenty_six_marks_need_a_limit_on_items(yeast, shared, transactions):
    yeast.update(marks=shared / "data/yeast/marks_26.tsv.gz", transactions=transactions)
    with pytest.raises(InputError, match="max_items"):
        _ = yeast.rules
    yeast.max_items = 3
    assert len(yeast.rules if transactions == "genes" else yeast.combinations) > 100
    assert (yeast.rules["antecedent"].str.count("&") <= 1).all()


@pytest.mark.parametrize("name", ["binding_lee_pvalues", "binding_harbison_calls"])
def test_shuffled_binding_removes_next_to_nothing(yeast, shared, name):
    kind = "calls" if "calls" in name else "p_values"
    yeast.update(binding=shared / f"data/yeast/{name}.tsv.gz", binding_values=kind)
    snapshot = yeast.snapshot()
    assert 50 < snapshot.selection.count("bound") < 0.9 * len(snapshot.selection.coherent)
    values = snapshot.binding_table.values
    yeast.binding = values.set_axis(np.random.default_rng(0).permutation(values.index))
    snapshot = yeast.snapshot()
    assert snapshot.selection.count("bound") < 0.005 * len(snapshot.selection.coherent)


@pytest.mark.slow
@pytest.mark.parametrize("scrambled", ["expression", "all marks but one", "the others together"])
def test_at_most_three_of_twenty_scrambled_runs_have_a_significant_rule(yeast, scrambled):
    yeast.update(min_ec=yeast.snapshot().ec_threshold, random_sets=100, permutations=19, **DEFAULTS)
    marks, random, called = yeast.snapshot().levels.values, np.random.default_rng(0), 0
    for _ in range(20):
        if scrambled == "expression":  # the same as moving the expression and binding
            yeast.marks = marks.set_axis(random.permutation(marks.index))
        elif scrambled == "the others together":  # their rules hold, and H3K9ac keeps its genes
            moved = marks.set_axis(random.permutation(marks.index))
            yeast.marks = moved.assign(H3K9ac=marks["H3K9ac"])
        else:
            yeast.marks = marks.assign(
                **{m: random.permutation(marks[m]) for m in marks if m != "H3K9ac"}
            )
        called += yeast.rules["significant"].any()
    assert called <= 3


def test_the_papers_tables(shared):
    rows = pd.read_csv(shared / "reference/mark_rule_tables.tsv", sep="\t")
    assert len(rows) == 53
    for row in rows.itertuples():
        gene, first = np.arange(row.n), row.n_antecedent - row.n_both
        states = {
            "a": gene < row.n_antecedent,
            "c": (first <= gene) & (gene < first + row.n_consequent),
        }
        marks = pd.DataFrame(states, index=gene.astype(str), dtype=float)
        analysis = MarkRules(marks=marks, transactions="genes", high_percentile=0, low_percentile=0)
        rule = analysis.evaluate("a[+] -> c[+]").iloc[0]
        assert rule["p_value"] == pytest.approx(row.recomputed_p, rel=1e-5)
        measures = 100 * rule[["support", "confidence", "lift"]].astype(float)
        printed = [row.printed_support, row.printed_confidence, row.printed_lift]
        assert measures.tolist() == pytest.approx(printed, abs=0.051)
