from itertools import product

import numpy as np
import pandas as pd
import pytest

from regulens import InputError, MotifRules
from regulens.analyses.motif_rules import gap_search, spacing
from regulens.analyses.numerics.stats import log_factorials
from regulens.data.sequences.fasta import reverse_complement

ONE, OTHER = "TGACGCAT", "CCATTAGG"
WORDS = {"one": ONE, "other": OTHER}


def with_both_at_random(simulation):
    """Return promoters in which both motifs are commoner, often twice, in the labelled genes."""
    made = simulation(n_genes=1500, lengths=(250, 600))
    labels = made.some(0.3)
    for word, _ in product((ONE, OTHER), range(2)):
        made.plant(word, made.some(np.where(labels, 0.45, 0.15)), (0, 240))
    return made, labels


def arranged(table):
    return table.query("significant and p_layout.notna()")


@pytest.mark.parametrize(
    ("gaps", "second", "expected"),
    [
        ([0], OTHER, "one[fwd] >[0:0] other[fwd]"),
        ([17], reverse_complement(OTHER), "one[fwd] >[17:17] other[rev]"),
        ([8, 9, 10], OTHER, "one[fwd] >[8:10] other[fwd]"),
    ],
)
def test_a_planted_gap_is_found_with_its_relative_strand(simulation, gaps, second, expected):
    made, labels = with_both_at_random(simulation)
    chosen = np.where(labels & made.some(0.25), made.random.choice(gaps, len(labels)), -1)
    for gap in gaps:
        for gene in np.flatnonzero(chosen == gap):
            spacer = "".join(made.random.choice(list("ACGT"), gap))
            made.plant(ONE + spacer + second, np.arange(len(labels)) == gene)
    analysis = made.analysis(WORDS, expression=made.expression(x=labels))
    (found,) = arranged(analysis.findings).to_dict("records")
    # The same element can be written from either end, so the figures are compared.
    typed = analysis.evaluate(f"{expected} -> x").iloc[0]
    assert f"[{gaps[0]}:{gaps[-1]}]" in found["rule"]
    assert (found["n_antecedent"], found["p_layout"]) == (typed["n_antecedent"], typed["p_layout"])
    analysis.pin(found["rule"])
    pinned = analysis.hypotheses.iloc[0]
    assert (pinned["q_value"], pinned["significant"]) == (found["q_value"], True)


def test_a_gap_is_found_where_no_other_gene_has_the_pair(simulation):
    made = simulation(n_genes=600)
    labels = made.some(0.2)
    made.plant(f"{ONE}TACAG{OTHER}", labels & made.some(0.2))
    analysis = made.analysis(WORDS, expression=made.expression(x=labels))
    assert analysis.evaluate("one & other -> x")["confidence"][0] == 1
    assert "[5:5]" in analysis.findings["rule"][0]


@pytest.mark.parametrize("copies", [2, 3])
def test_planted_copies_are_found(simulation, copies):
    made = simulation()
    has_copy = [made.some(0.5) for _ in range(3)]
    for number, genes in enumerate(has_copy):
        made.plant(ONE, genes, (90 * number, 90 * number + 80))
    labels = made.some(0.1 + 0.6 * (np.sum(has_copy, axis=0) >= copies))
    analysis = made.analysis(WORDS, expression=made.expression(x=labels))
    assert analysis.findings["reads_as"][0] == f"{copies} copies of one"
    assert ("one & one & one -> x" in set(analysis.rules["rule"])) == (copies == 3)


@pytest.mark.parametrize("strand", "+-")
def test_a_planted_strand_is_found(simulation, strand):
    made = simulation()
    has_site, is_plus = made.some(0.4), made.some(0.5)
    made.plant(ONE, has_site & is_plus, strands="+")
    made.plant(ONE, has_site & ~is_plus, strands="-")
    labels = made.some(0.1 + 0.4 * (has_site & (is_plus == (strand == "+"))))
    analysis = made.analysis(WORDS, expression=made.expression(x=labels))
    assert analysis.findings["rule"].tolist() == [f"one[{strand}] -> x"]


def test_enriched_motifs_at_random_places_give_a_gap_or_strand_in_at_most_two_of_twenty(simulation):
    made = simulation(n_genes=1000, lengths=(250, 600))
    unplanted, n_called = made.promoters, 0
    for _ in range(20):
        made.promoters, labels = [letters.copy() for letters in unplanted], made.some(0.3)
        for word, _ in product((ONE, OTHER), range(2)):
            made.plant(word, made.some(np.where(labels, 0.5, 0.1)), (0, 240))
        rules = made.analysis(WORDS, expression=made.expression(x=labels)).rules
        assert {"one -> x", "other -> x"} <= set(rules.query("significant")["rule"])
        n_called += len(arranged(rules)) > 0
    assert n_called <= 2


@pytest.mark.parametrize("share", [0.4, 0.85])
def test_the_search_finds_the_best_of_all_the_rules_that_it_stands_for(share):
    random = np.random.default_rng(0)
    starts = random.integers(0, 120, 900)
    sites = pd.DataFrame(
        {
            "gene": random.integers(0, 200, 900).astype(str),
            "motif": random.choice(["a", "b"], 900),
            "start": starts,
            "end": starts + 6,
            "strand": random.choice(["+", "-"], 900),
        }
    )
    expression = pd.DataFrame({"x": random.random(200) < share}, np.arange(200).astype(str))
    now = MotifRules(sites=sites, expression=expression).snapshot()
    anchor, partner = now.motif_library.labels
    log_p = {
        (layout, gaps): now.evaluator.log_p_layout(
            spacing.spaced_rule(anchor, partner, layout, gaps, "x")
        )
        for layout, gaps in product(range(7), range(len(spacing.RANGES)))
    }
    (carriers,), cells = now.carriers.values(), now.adjustment.cells[0]
    found = gap_search.search_gaps(
        carriers, 0, np.array([1]), cells, np.ones(200), 7, 1, 0.0, -np.inf, log_factorials(200)
    )
    assert found.n_tests == len(log_p)
    assert found.log_p[0] == pytest.approx(min(log_p.values()))
    assert log_p[tuple(found.best[0, 1:])] == pytest.approx(found.log_p[0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("one[+]", "ac"),
        ("one[-,0:20]", "b"),
        ("one > other", "acd"),
        ("one[+] >[3:3] other[+]", "a"),
        ("one[fwd] >[3:3] other[fwd]", "ab"),
        ("other[rev] >[3:3] one[rev]", "ab"),
        ("one[fwd] > other[rev]", "c"),
        ("one[fwd] & other[rev]", "cd"),
    ],
)
def test_strands_go_by_the_gene_or_by_the_rule(text, expected):
    element = f"{ONE}AAA{OTHER}"
    promoters = {
        "a": element,
        "b": reverse_complement(element),
        "c": f"{ONE}AAA{reverse_complement(OTHER)}",
        "d": f"{reverse_complement(ONE)}{'A' * 30}{OTHER}",
    }
    motifs = {name: 100 * (np.array(list(w))[:, None] == list("ACGT")) for name, w in WORDS.items()}
    expression = pd.DataFrame({"x": [1, 1, 1, 0]}, list(promoters))
    now = MotifRules(promoters=promoters, motifs=motifs, expression=expression).snapshot()
    rule = now.parse(f"{text} -> x")
    assert rule.antecedent == text
    assert "".join(now.study.genes[now.matcher.genes(rule)]) == expected


def test_the_two_kinds_of_strand_do_not_mix(demo):
    with pytest.raises(InputError, match="either by the gene"):
        demo.motif_rules.evaluate("elm[+] > oak[fwd] -> gut")
