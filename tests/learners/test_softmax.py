import numpy as np
import pytest

from ssfcm.learners.softmax import LEAST_LOG_ODDS, neighbour_odds


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_odds_are_exponentials_to_working_precision(precision):
    # On a grid of sixteenths the squared distances are exact, so any error is the exponential's.
    points = np.random.default_rng(0).integers(-64, 64, size=(300, 2)) / 16
    squares = ((points[:, None] - points) ** 2).sum(axis=2) + np.diag(np.full(300, np.inf))
    expected = np.exp(np.maximum(squares.min(axis=1, keepdims=True) - squares, LEAST_LOG_ODDS))
    ((_, odds, _),) = neighbour_odds(points.astype(precision), [slice(0, 300)])
    assert odds.dtype == precision
    np.testing.assert_allclose(odds, expected, rtol=8 * np.finfo(precision).eps)


def test_an_overflow_shows_as_nan_so_that_the_line_search_steps_back():
    with np.errstate(all="ignore"):
        ((_, odds, _),) = neighbour_odds(np.array([[1e30], [2e30], [0]], dtype=np.float32), [slice(0, 3)])
    assert np.isnan(odds).any()
