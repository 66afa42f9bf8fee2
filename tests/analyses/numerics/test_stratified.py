import numpy as np
import pytest
from scipy.special import expit, logsumexp
from scipy.stats import hypergeom

from regulens.analyses.numerics.propensity import information_kept, model_terms, propensity_strata
from regulens.analyses.numerics.stratified import cells_of, log_p_interaction, stratified_test


def exact_log_p(strata, has, labels):
    """Convolve the strata's hypergeometric distributions, in logarithms."""
    total = np.zeros(1)
    for stratum in np.unique(strata):
        inside = strata == stratum
        n_a, n_c = has[inside].sum(), labels[inside].sum()
        own = hypergeom.logpmf(np.arange(min(n_a, n_c) + 1), inside.sum(), n_c, n_a)
        shifted = np.full((len(own), len(total) + len(own) - 1), -np.inf)
        for count, log_mass in enumerate(own):
            shifted[count, count : count + len(total)] = total + log_mass
        total = logsumexp(shifted, axis=0)
    return logsumexp(total[(has & labels).sum() :])


@pytest.mark.parametrize("n", [30, 300, 3000])
def test_the_tail_is_that_of_the_exact_test_from_the_smallest_counts_up(n):
    random, errors, smallest = np.random.default_rng(n), [], 0
    for _ in range(40):
        strata = random.integers(0, random.integers(2, 12), n)
        has = random.random(n) < random.choice([0.02, 0.1, 0.5]) * (1 + strata % 2 / 2)
        logit = random.choice([-4, -1, 3]) + strata / 5 + random.choice([0, 1, 4]) * has
        labels = random.random(n) < expit(logit)
        expected = exact_log_p(strata, has, labels)
        errors.append(stratified_test(cells_of(strata, labels), has)[0] - expected)
        smallest = min(smallest, expected)
    assert np.abs(errors).max() < 0.1  # so p is within about 10%
    assert np.median(np.abs(errors)) < 0.01
    assert smallest < -n / 15


def test_one_stratum_gives_fishers_test_and_two_see_through_a_confounder():
    strata = np.repeat([0, 1], 100)
    has = np.concatenate([np.arange(100) < 20, np.arange(100) < 80])
    labels = np.concatenate([np.arange(100) % 5 == 0, np.arange(100) % 5 != 0])
    pooled, excess = stratified_test(labels.astype(int), has)
    assert pooled == pytest.approx(hypergeom.logsf((has & labels).sum() - 1, 200, 100, 100))
    assert excess == 18
    adjusted, excess = stratified_test(cells_of(strata, labels), has)
    assert np.exp(pooled) < 1e-6 < 0.3 < np.exp(adjusted)
    assert excess == pytest.approx(0)


def test_two_effects_that_only_multiply_are_no_interaction():
    random = np.random.default_rng(0)
    one, other = random.random((2, 20_000)) < 0.3
    apart = random.random(20_000) < expit(-1 + 0.5 * one + 0.5 * other)
    together = random.random(20_000) < expit(-1 + 0.8 * (one & other))
    assert log_p_interaction(apart.astype(int), one, other) > np.log(0.01)
    assert log_p_interaction(together.astype(int), one, other) < np.log(1e-10)


@pytest.mark.parametrize("shape", ["straight", "bent", "product", "step"])
def test_strata_of_propensity_leave_a_trait_of_the_covariates_unrelated_to_the_label(shape):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(2, 20_000))
    signal = {"straight": x + y, "bent": abs(x), "product": x * y, "step": 9 * np.sign(x)}[shape]
    labels = random.random(len(x)) < expit(signal - 1)
    trait = random.random(len(x)) < expit(signal / signal.std() - 1)
    strata = propensity_strata(model_terms([x, y], len(x)), labels)
    assert stratified_test(labels.astype(int), trait)[0] < -30
    assert stratified_test(cells_of(strata, labels), trait)[0] > np.log(0.001)


def test_covariates_that_say_nothing_cost_next_to_no_information():
    random = np.random.default_rng(0)
    labels = random.random(2000) < 0.05
    strata = propensity_strata(model_terms(list(random.normal(size=(4, 2000))), 2000), labels)
    assert information_kept(strata, labels) > 0.97
