import numpy as np
import pytest
from scipy import stats

from ssfcm.model_selection.significance import corrected_t_test, holm, mann_whitney


def test_mann_whitney_is_one_tailed():
    high, low = np.array([4.0, 5, 6]), np.array([1.0, 2, 3])
    assert mann_whitney(high, low) == pytest.approx((1 / 20, 1))  # one of the C(6, 3) orders
    assert mann_whitney(low, high) == pytest.approx((1, -1))
    assert mann_whitney(np.ones(3), np.ones(3)) == (1, 0)


def test_the_corrected_test_widens_the_paired_t_test():
    differences = np.random.default_rng(0).normal(0.5, 1, 30)
    plain = stats.ttest_1samp(differences, 0, alternative="greater")
    assert corrected_t_test(differences, 0, 50) == pytest.approx(plain.pvalue)
    # The variance grows by 1 + 30/2 = 4².
    assert corrected_t_test(differences, 1 / 2, 50) == pytest.approx(stats.t.sf(plain.statistic / 4, 29))
    assert corrected_t_test(np.zeros(5), 0.5, 50) == 1


def test_three_folds_that_agree_by_chance_prove_nothing():
    one_row_in_fifty = np.array([0.96, 0.9, 0.94]) - np.array([0.94, 0.88, 0.92])
    assert corrected_t_test(one_row_in_fifty, 1 / 2, 50) > 0.1
    assert corrected_t_test(np.full(15, 0.3), 1 / 2, 50) < 0.001


def test_holm():
    np.testing.assert_allclose(holm(np.array([0.04, np.nan, 0.01, 0.03, 0.6])), [0.09, np.nan, 0.04, 0.09, 0.6])
