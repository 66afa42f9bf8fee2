from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from regulens import InputError, MarkRules
from regulens.analyses.core.work import child_generator
from regulens.analyses.mark_rules.listing import list_mined
from regulens.analyses.mark_rules.mining import mine
from regulens.analyses.project.writing import result_files


@pytest.fixture
def analysis(demo):
    demo.mark_rules.update(permutations=39, random_sets=5000)
    return demo.mark_rules


def targets(analysis, combination):
    levels = analysis.snapshot().levels.values
    fits = [
        levels[state[:-3]] > levels[state[:-3]].quantile(0.6)
        if state[-2] == "+"
        else levels[state[:-3]] < levels[state[:-3]].quantile(0.4)
        for state in combination.split(" & ")
    ]
    return levels.index[np.all(fits, axis=0)]


def test_combinations_and_their_coherence_equal_the_definition(analysis):
    marks = ["H3K9ac", "H3K4me2", "H3K4me3", "H4ac", "H3K14ac"]
    profiles = analysis.snapshot().expression_table.values.fillna(0)
    analysis.update(use_marks=marks, expression=profiles)
    expected = {}
    for signs in product(" +-", repeat=len(marks)):
        text = " & ".join(f"{m}[{s}]" for m, s in zip(marks, signs, strict=True) if s != " ")
        if text and len(genes := targets(analysis, text)) >= 20:
            expected[text] = (
                len(genes),
                np.corrcoef(profiles.loc[genes])[np.triu_indices(len(genes), 1)].mean(),
            )
    found = analysis.combinations.set_index("combination")[["n_genes", "ec"]]
    assert set(found.index) == set(expected)
    np.testing.assert_allclose(found.loc[list(expected)], list(expected.values()), atol=1e-5)


def test_the_threshold_is_the_95th_percentile_of_random_sets(analysis):
    analysis.min_ec = None
    snapshot = analysis.snapshot()
    random, profiles = np.random.default_rng(0), snapshot.profiles.z
    draws = (profiles[random.choice(len(profiles), 20, replace=False)] for _ in range(3000))
    ec = np.array([np.corrcoef(draw)[np.triu_indices(20, 1)].mean() for draw in draws])
    assert 0.035 < np.mean(ec >= snapshot.ec_threshold) < 0.065


def test_genes_with_most_values_missing_are_left_out_and_counted(analysis):
    profiles = analysis.snapshot().expression_table.values.fillna(0)
    profiles.iloc[0, :31] = profiles.iloc[1, :30] = np.nan
    analysis.expression = profiles
    assert analysis.snapshot().profiles.genes.equals(profiles.index[1:])
    assert any("1 gene with over half" in notice for notice in analysis.notices)


@pytest.mark.parametrize("kind", ["ratios", "calls", "p_values"])
def test_binding_equals_scipys_tests(analysis, kind):
    ratios = analysis.snapshot().binding_table.values
    given = {
        "ratios": ratios,
        "calls": (ratios > 0.6).astype(int),
        "p_values": 10 ** -ratios.clip(lower=0),
    }[kind]
    analysis.update(binding=given, binding_values=kind)
    tested = -np.log10(given) if kind == "p_values" else given
    table = analysis.combinations
    for row in table.iloc[::150].itertuples():
        own = tested.loc[targets(analysis, row.combination)]
        if kind == "calls":
            p = stats.hypergeom.sf(own.sum() - 1, len(tested), tested.sum(), len(own))
        else:
            p = stats.ttest_1samp(own, tested.mean().to_numpy()[None], alternative="greater").pvalue
        assert np.log(row.p_binding) == pytest.approx(np.log(p.min()), rel=1e-3, abs=1e-3)
    coherent = table[table["kind"] != "incoherent"]
    assert ((coherent["p_binding"] * len(coherent) * 30 > 0.05) == (coherent["kind"] == "N1")).all()


def test_the_planted_groups_are_found_and_sorted_by_their_binding(analysis):
    analysis.min_ec = None
    kinds = analysis.combinations.set_index("combination")["kind"]
    planted = [
        "H3K9ac[+] & H3K4me2[-] & H3K4me3[+]",
        "H3K36me3[+] & H3K79me3[+]",
        "H3K14ac[-] & H4ac[-]",
    ]
    assert kinds[planted].tolist() == ["N1", "N2", "bound"]
    analysis.update(min_ec=0.09, prune="none")
    rule = analysis.rules.set_index("rule").loc["H3K9ac[+] & H3K4me3[+] -> H3K4me2[-]"]
    assert (rule["significant"], rule["p_corrected"]) == (True, 1 / 40)
    assert rule["genes_both"] == len(targets(analysis, planted[0]))


def test_a_permutation_is_the_pipeline_on_permuted_tables(analysis):
    analysis.update(min_ec=0.03, binding_alpha=1, min_support=7, min_confidence=0.6, prune="none")
    snapshot = analysis.snapshot()
    best = []
    for number in range(analysis.permutations):
        shuffle, permuted = child_generator(0, "genes", number).permutation(2000), analysis.copy()
        for name, matrix in (
            ("expression", snapshot.expression_table),
            ("binding", snapshot.binding_table),
        ):
            setattr(permuted, name, matrix.values.iloc[shuffle].set_axis(matrix.values.index))
        other = permuted.snapshot()
        assert other.selection.functional.tolist() == snapshot.draws[number].tolist()
        mined = mine(other.source.has_item, 5, None)
        best.append(list_mined(mined, mined.passing(0, 1), other.states).log_p.min(initial=0))
    expected = [(1 + np.sum(np.array(best) <= p + 1e-9)) / 40 for p in snapshot.listed.log_p]
    assert analysis.rules["p_corrected"].tolist() == expected
    assert len(set(expected)) > 5


@pytest.mark.parametrize("scrambled", ["expression", "all marks but one"])
def test_at_most_three_of_twenty_scrambled_runs_have_a_significant_rule(analysis, scrambled):
    marks = [mark for mark in analysis.snapshot().levels.values if mark != "H3K4me1"]
    analysis.update(min_ec=None, prune="none", use_marks=marks, permutations=19)
    snapshot = analysis.snapshot()
    levels, profiles, random = (
        snapshot.levels.values,
        snapshot.expression_table.values,
        np.random.default_rng(0),
    )
    called = with_rules = 0
    for _ in range(20):
        if scrambled == "expression":
            analysis.expression = profiles.set_axis(random.permutation(profiles.index))
        else:
            analysis.marks = levels.assign(
                **{m: random.permutation(levels[m]) for m in levels if m != "H3K36me3"}
            )
        called += analysis.rules["significant"].any()
        with_rules += len(analysis.rules) > 0
    assert called <= 3 < with_rules


def test_a_p_from_earlier_settings_is_not_given_as_current(analysis):
    analysis.seed = 4242
    assert analysis.rules["p_corrected"].notna().all()
    analysis.update(min_confidence=0.7, min_support=6)
    assert analysis.snapshot().rules_so_far()["p_corrected"].notna().all()
    analysis.min_ec = 0.0812
    assert analysis.snapshot().rules_so_far()["p_corrected"].isna().all()
    analysis.min_genes = 21
    assert analysis.snapshot().funnel(wait=False).endswith("not tested yet")


def test_the_papers_null_is_refused_when_binding_removed_nothing(analysis):
    analysis.null = "transactions"
    assert analysis.rules["p_corrected"].between(1 / 40, 1).all()
    analysis.binding = None
    assert any("no binding table" in notice for notice in analysis.notices)
    with pytest.raises(InputError, match="every draw is the same"):
        _ = analysis.rules


def test_exclude_only_takes_rules_away(analysis):
    analysis.prune = "none"
    rules = analysis.rules[["rule", "n", "n_both"]]
    analysis.exclude = ["H3K4me2"]
    kept = rules[~rules["rule"].str.contains("H3K4me2")]
    assert sorted(analysis.rules[list(rules)].itertuples(False)) == sorted(kept.itertuples(False))
    assert len(kept) < len(rules)


def test_a_mined_rule_pasted_as_a_hypothesis_has_the_same_figures(analysis):
    analysis.hypotheses = rules = analysis.rules
    pd.testing.assert_frame_equal(analysis.hypotheses, rules)


def test_binding_that_could_be_p_values_is_not_guessed(analysis):
    analysis.binding = analysis.snapshot().binding_table.values.rank(pct=True)
    with pytest.raises(InputError, match="could be p-values"):
        analysis.check()


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"min_ec": 0.9}, "min_ec"),
        ({"min_genes": 900}, "min_genes"),
        ({"min_support": 900}, "support"),
        ({"min_lift": 99}, "lift"),
    ],
)
def test_an_empty_result_names_its_cause(analysis, settings, named):
    analysis.update(**settings)
    assert result_files(analysis)["rules.tsv"].count("\n") == 1
    assert named in analysis.advice


def test_tracks_are_read_at_the_start_or_over_the_gene_as_in_the_paper(saved):
    signal = "chr1\t9000\t11000\t4\nchr1\t11000\t18000\t1\nchr1\t33999\t35999\t6\n"
    tracks = [saved(signal, f"{mark}.bedGraph").path for mark in ("H3K36me3", "H3K4me3")]
    genes = saved("chr1\t10000\t20000\ta\t0\t+\nchr1\t30000\t35000\tb\t0\t-\n", "genes.bed")
    analysis = MarkRules(tracks=tracks, genes=genes.path, transactions="genes")
    at_start, over_gene = [4, 6], [(4 + 7) / 10, 6 * 1001 / 5000]
    np.testing.assert_allclose(
        analysis.snapshot().levels.values.T, [over_gene, at_start], rtol=1e-6
    )
    assert "Read over the gene (body_marks): H3K36me3." in analysis.notices
    analysis.body_marks = ["h3k4me3"]
    np.testing.assert_allclose(
        analysis.snapshot().levels.values.T, [at_start, over_gene], rtol=1e-6
    )
    analysis.body_marks = ["H3K36me"]
    with pytest.raises(InputError, match="Did you mean 'H3K36me3'"):
        _ = analysis.snapshot().levels


def test_states_by_coherence_are_rolling_means_over_the_transactions(analysis):
    snapshot = analysis.snapshot()
    table = analysis.combinations.query("kind in ('N1', 'N2')").sort_values("ec")
    has_state = table["combination"].str.get_dummies(" & ")
    has_state = has_state.reindex(columns=snapshot.all_states.labels, fill_value=0)
    shares, ec = snapshot.states_by_coherence
    np.testing.assert_allclose(ec, table["ec"][9:])
    # Combinations of the same genes tie, and a window's edge may fall between them.
    is_tied = (table["ec"].diff() == 0).to_numpy()
    is_clear = ~is_tied[:-9] & ~np.append(is_tied[10:], False)
    assert is_clear.sum() > 50
    np.testing.assert_allclose(shares.T[is_clear], has_state.rolling(10).mean()[9:][is_clear])
