from itertools import product

import numpy as np
import pandas as pd
import pytest

from regulens import InputError, MotifRules
from regulens.data.sequences.fasta import reverse_complement


def sites_in(promoters, motifs, **settings):
    expression = pd.DataFrame({"cell": 1}, index=list(promoters))
    return MotifRules(promoters=promoters, motifs=motifs, expression=expression, **settings).sites


def places(sites):
    return set(sites[["gene", "start", "end", "strand"]].itertuples(index=False, name=None))


@pytest.mark.parametrize("width", [4, 5, 8, 9])
@pytest.mark.parametrize("background", [[0.3, 0.2, 0.2, 0.3], [0.4, 0.1, 0.2, 0.3]])
def test_sites_and_p_values_equal_those_from_listing_every_word(width, background):
    random = np.random.default_rng(width)
    counts = random.integers(0, 9, (width, 4)) ** 2 + np.eye(4)[0]
    promoters = {f"g{i}": "".join(random.choice(list("ACGT" * 9 + "N"), 300 + i)) for i in range(9)}
    found = sites_in(promoters, {"m": counts}, background=background, site_p_value=0.03)
    found = found.set_index(["gene", "start", "strand"])["p_value"].to_dict()

    smoothed = counts + 0.1 * np.array(background)
    scores = np.log(smoothed / smoothed.sum(axis=1, keepdims=True) / background)
    words = np.array(list(product(range(4), repeat=width)))
    chance, checked = np.array(background)[words].prod(axis=1), 0
    for strand, matrix in (("+", scores), ("-", scores[::-1, ::-1])):
        all_scores = matrix[np.arange(width), words].sum(axis=1)
        order = np.argsort(-all_scores)
        falling, tail = -all_scores[order], np.append(0, np.cumsum(chance[order]))
        for gene, sequence in promoters.items():
            for at in range(len(sequence) - width + 1):
                word = sequence[at : at + width]
                p = found.pop((gene, len(sequence) - at - width, strand), None)
                if "N" in word:
                    assert p is None
                    continue
                score = matrix[np.arange(width), ["ACGT".index(base) for base in word]].sum()
                rounding = width / 1000
                least, most = tail[falling.searchsorted([-score - rounding, -score + rounding])]
                assert most >= 0.03 if p is None else least <= p <= most * (1 + 1e-9) and p < 0.03
                checked += p is not None
    assert found == {}
    assert checked > 20


def test_start_is_the_distance_to_the_end_of_the_promoter():
    promoters = {"a": "CCCCTTGATAAG", "b": "ttgataagCCC", "c": reverse_complement("CTTGATAAGCC")}
    expected = {("a", 0, 8, "+"), ("b", 3, 11, "+"), ("c", 1, 9, "-")}
    assert places(sites_in(promoters, "TTGATAAG")) == expected


def test_no_site_covers_an_unknown_base_or_spans_two_promoters():
    promoters = {"a": "GATNAGCGATKAGCGATAAGC", "b": "CCGAT", "c": "AAGCC"}
    assert places(sites_in(promoters, "GATNAG")) == {("a", 1, 7, "+")}


def test_a_wide_motif_is_found_at_both_ends():
    word = "".join(np.random.default_rng(0).choice(list("ACGT"), 61))
    counts = np.array([[20 * (base == letter) + 1 for base in "ACGT"] for letter in word])
    sites = sites_in(
        {"a": word + "ACGT" + reverse_complement(word)}, {"m": counts}, site_p_value=1e-9
    )
    assert places(sites) == {("a", 65, 126, "+"), ("a", 0, 61, "-")}


def test_a_gc_box_is_judged_against_the_promoters_own_bases():
    counts = np.array([[100 * (base == letter) for base in "ACGT"] for letter in "GGGCGGG"])
    promoters = {"a": "GGGCGGG" + "GCGCGCGATA" * 100}
    analysis = MotifRules(
        promoters=promoters, motifs={"box": counts}, expression=pd.DataFrame({"c": 1}, index=["a"])
    )
    assert analysis.sites["p_value"].tolist() == pytest.approx([0.351**7], rel=0.02)
    assert any("C 35.1%" in notice for notice in analysis.notices)
    assert any("only their best word" in notice for notice in analysis.notices)
    analysis.background = [0.25] * 4
    assert analysis.sites["p_value"].tolist() == pytest.approx([0.25**7])


@pytest.mark.parametrize(
    ("threshold", "message"), [(0.05, "Set site_p_value to 0.02"), (0.01, "simple repeats")]
)
def test_a_scan_that_would_explode_is_refused(threshold, message):
    motifs = {f"m{i}": np.eye(4) + 1 for i in range(500)}
    with pytest.raises(InputError, match=message):
        sites_in({"a": "ACGT" * 249_000}, motifs, site_p_value=threshold)
