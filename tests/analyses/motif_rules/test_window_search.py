import numpy as np
import pytest
from scipy.stats import hypergeom

from regulens.analyses.motif_rules import window_search
from regulens.analyses.motif_rules.window_search import grid_edges, search_windows


def random_sites(random, n_sites):
    keys = np.repeat(np.arange(len(n_sites)), n_sites) * 1000 + random.integers(
        0, 500, n_sites.sum()
    )
    return np.divmod(np.unique(keys), 1000)


def search(random, gene, start, expressed, shuffles=99):
    return search_windows(
        gene,
        start,
        (2 + expressed).astype(np.uint8),
        grid_edges(500, 20),
        5,
        "fisher",
        shuffles,
        random,
    )


def test_the_map_equals_testing_each_window_alone():
    random = np.random.default_rng(0)
    gene, start = random_sites(random, random.poisson(1.2, 150))
    expressed = random.random(150) < 0.4
    found = search(random, gene, start, expressed)
    expected = np.full(found.log_p.shape, np.nan)
    for i, j in zip(*np.triu_indices(len(found.edges)), strict=True):
        inside = np.unique(gene[(start >= found.edges[i]) & (start <= found.edges[j])])
        if (both := expressed[inside].sum()) >= 5:
            log_p = hypergeom.logsf(both - 1, 150, expressed.sum(), len(inside))
            expected[i, j] = log_p if both / len(inside) > expressed.mean() else 0
    np.testing.assert_allclose(found.log_p, expected, atol=1e-9)
    assert found.log_p[found.best[0] // 20, found.best[1] // 20] == np.nanmin(found.log_p)


@pytest.mark.parametrize("effect", ["presence", "dose"])
def test_a_real_motif_at_random_positions_passes_about_one_search_in_twenty(effect):
    random = np.random.default_rng(1)
    p_search, p_held_out, p_plain = [], [], []
    for _ in range(200):
        n_sites = random.poisson(0.5 if effect == "presence" else 1.5, 600)
        chance = 0.15 + (0.2 * (n_sites > 0) if effect == "presence" else 0.1 * n_sites)
        found = search(random, *random_sites(random, n_sites), random.random(600) < chance)
        p_search.append(found.p_search())
        p_held_out.append(found.p_held_out)
        p_plain.append(np.exp(np.nanmin(found.log_p)))
    assert 0.015 <= np.mean(np.array(p_search) <= 0.05) <= 0.085
    assert np.mean(np.array(p_held_out) <= 0.05) <= 0.085
    assert np.mean(np.array(p_plain) <= 0.05) > 0.95


def test_a_planted_window_passes_and_a_poor_choice_by_eye_does_not():
    random = np.random.default_rng(2)
    gene, start = random_sites(random, random.poisson(0.6, 1500))
    inside = np.isin(np.arange(1500), gene[(start >= 200) & (start <= 300)])
    found = search(random, gene, start, random.random(1500) < np.where(inside, 0.8, 0.15))
    assert found.best == (200, 300)
    assert found.p_search() == 0.01
    assert found.p_held_out < 1e-6
    assert found.p_search(found.log_p[0, -1]) == 1


def test_the_best_p_of_each_shuffle_is_that_of_its_whole_map(monkeypatch):
    """The search passes over most windows, so the shuffles' counts are tested here in full."""
    random = np.random.default_rng(3)
    gene, start = random_sites(random, random.poisson(1.0, 400))
    strata = random.integers(1, 5, 400)
    cells = (2 * strata + (random.random(400) < 0.12 * strata)).astype(np.uint8)
    calls, least_log_p = [], window_search._least_log_p
    monkeypatch.setattr(
        window_search, "_least_log_p", lambda *a: calls.append(a) or least_log_p(*a)
    )
    found = search_windows(gene, start, cells, grid_edges(500, 50), 5, "fisher", 30, random)
    ((windows, _, n_both),) = calls
    observed = windows.tables[..., 1::2].sum(axis=2)
    expected = [
        min(
            window_search._log_p_of(windows, i, j, n_both[i, j, shuffle] - observed[i, j])
            for i, j in np.argwhere(n_both[..., shuffle] >= 5)
        )
        for shuffle in range(30)
    ]
    assert found.null == pytest.approx(expected)
    assert len(set(expected)) > 10


def test_no_window_with_the_support_gives_p_one():
    found = search(np.random.default_rng(0), np.array([0]), np.array([7]), np.ones(9, bool))
    assert (found.best, found.p_search()) == (None, 1)
