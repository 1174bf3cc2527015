import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ssfcm.benchmark.ranks import mean_ranks, pairwise_tests
from ssfcm.report.study.ranks import indistinct_runs

# On eight data sets: a always wins, and b beats c on five, ties one and loses two.
LEADS = np.array([5, 4, 3, 6, 7, 0, -1, -2]) / 100
MEANS = pd.DataFrame({"c": 0.7, "a": 0.8 + np.arange(8) / 97, "b": 0.7 + LEADS})


def test_ranks_and_friedmans_test_follow_the_textbook():
    table = mean_ranks(MEANS)
    assert dict(zip(table.method, table.mean_rank, strict=True)) == {"a": 1, "b": 18.5 / 8, "c": 21.5 / 8}
    statistic = (12 / (8 * 3 * 4) * (8**2 + 18.5**2 + 21.5**2) - 3 * 8 * 4) / (1 - 6 / (8 * 24))  # one tie of two
    assert table.p_friedman[0] == pytest.approx(stats.chi2.sf(statistic, 2))


def test_pairs_have_their_counts_and_exact_adjusted_tests():
    table = pairwise_tests(MEANS).set_index(["method", "other"])
    assert list(table.loc[("c", "b"), ["wins", "ties", "losses"]]) == [2, 1, 5]
    assert table.p_wilcoxon["c", "b"] == pytest.approx(2 * 5 / 2**7)  # five sets of ranks sum to 3 or less
    assert table.p_holm["a", "b"] == pytest.approx(3 * 2 / 2**8)
    assert indistinct_runs(["a", "b", "c"], table.reset_index()) == [(1, 2)]


def test_a_method_without_a_result_ranks_last_there():
    means = pd.DataFrame({"a": [0.9, np.nan], "b": [0.5, 0.1], "c": [0.6, -0.2]})
    table = mean_ranks(means).set_index("method")
    assert (table.mean_rank["a"], table.n_missing["a"], table.mean_score["a"]) == (2, 1, 0.9)


@given(st.lists(st.lists(st.sampled_from([0.1, 0.2, 0.3, np.nan]), min_size=4, max_size=4), min_size=2, max_size=6))
def test_ranks_sum_to_a_constant_and_every_test_has_a_p_value(rows):
    ranks, pairs = mean_ranks(pd.DataFrame(rows)), pairwise_tests(pd.DataFrame(rows))
    assert ranks.mean_rank.sum() == pytest.approx(10)
    assert ranks.p_friedman.between(0, 1).all() and pairs.p_holm.between(0, 1).all()
    assert (pairs.wins + pairs.ties + pairs.losses == len(rows)).all()
