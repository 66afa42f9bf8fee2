import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as reference

from regulens.analyses.numerics import stats

cells = st.tuples(*[st.integers(0, 60)] * 4).filter(sum)


def margins(a, b, c, d):
    return a + b + c + d, a + b, a + c, a


@given(cells)
def test_fisher_equals_scipy(table):
    square = np.reshape(table, (2, 2))
    for test, side in (("fisher", "greater"), ("fisher_two_sided", "two-sided")):
        expected = reference.fisher_exact(square, side).pvalue
        assert stats.p_values(*margins(*table), test) == pytest.approx(expected, rel=1e-9)


@given(st.tuples(*[st.integers(1, 300)] * 4))
def test_chi_square_equals_scipy(table):
    expected = reference.chi2_contingency(np.reshape(table, (2, 2)), correction=False).pvalue
    assert stats.p_values(*margins(*table), "chi_square") == pytest.approx(expected, rel=1e-9)


def test_extreme_tables_keep_their_order_and_never_reach_zero():
    both = np.array([4000, 4500, 5000])
    expected = reference.hypergeom.logsf(both - 1, 20000, 5000, 5000)
    assert stats.log_p_values(20000, 5000, 5000, both) == pytest.approx(expected)
    assert (np.diff(stats.log_p_values(20000, 5000, 5000, both, "chi_square")) < 0).all()
    assert (stats.p_values(20000, 5000, 5000, both) > 0).all()


@given(
    st.lists(st.sampled_from([1e-9, 0.001, 0.01, 0.04, 0.3, 1.0]), min_size=1), st.integers(0, 5)
)
def test_benjamini_hochberg_equals_scipy_however_the_family_is_put_together(p, split):
    family = stats.Family.of(p[:split]).joined_by(p[split:])
    assert family.q(p) == pytest.approx(reference.false_discovery_control(p))


def test_a_permutation_p_counts_ties_and_is_never_zero():
    null = np.array([-3.0, -2.0, -2.0, -1.0])
    assert stats.permutation_p([-9, -2 - 1e-13, 0], null).tolist() == [0.2, 0.8, 1.0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("n_low", "n_high"), [(101, 1), (1, 101), (20_000, 3), (150, 100)])
def test_ks_is_exact_where_either_sample_is_small(n_low, n_high):
    values = np.arange(n_low + n_high)
    separated = 2 / math.comb(n_low + n_high, n_low)
    p = stats.ks_test(values[:n_low], values[n_low:])
    assert math.log(p) == pytest.approx(math.log(separated))
