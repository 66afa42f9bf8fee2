"""Features are passed over in a round of boosting only where they could not have won."""

import numpy as np
import pytest

from regulens.analyses.tissue_specificity import splits
from regulens.analyses.tissue_specificity.boosting import bin_features, fit


def study(random, effect):
    """Features that go together, some with few values, some constant and some repeated."""
    labels = random.integers(0, 2, 151)
    values = random.normal(size=(151, 300)) + random.normal(size=(151, 1))
    values += effect * labels[:, None] * random.exponential(size=300)
    values[:, :60] = values[:, :60].clip(1).round()
    values[:, 60:70] = 0
    values[:, 70:100] = values[:, 100:130]
    weights = random.uniform(0.2, 1, (11, 151)) * (random.random((11, 151)) < 0.8)
    return bin_features(values).codes, labels, weights


@pytest.mark.parametrize("effect", [0, 0.3, 3])
@pytest.mark.parametrize("shrinkage", [0.02, 0.1, 1])
def test_stumps_are_those_of_a_search_that_tries_every_feature(monkeypatch, effect, shrinkage):
    codes, labels, weights = study(np.random.default_rng(0), effect)
    stumps = fit(codes, labels, weights, 80, shrinkage)
    monkeypatch.setattr(splits, "_MOST_ROUNDS_KEPT", 0)
    np.testing.assert_equal(stumps, fit(codes, labels, weights, 80, shrinkage))


def test_models_with_labels_of_their_own_are_as_if_fitted_alone():
    random = np.random.default_rng(0)
    codes, labels, weights = study(random, 0.3)
    all_labels = np.array([random.permutation(labels) for _ in weights])
    together = fit(codes, all_labels, weights, 20, 0.1).log_odds(codes)
    for model, own in enumerate(all_labels):
        alone = fit(codes, own, weights[model : model + 1], 20, 0.1)
        np.testing.assert_allclose(together[model], alone.steps(codes, 0).sum(axis=0), atol=1e-6)
