import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.datasets import load_wine
from sklearn.preprocessing import scale

from ssfcm.learners.itml import ITML
from ssfcm.learners.rca import RCA
from ssfcm.utils.errors import InputError

X, Y = load_wine(return_X_y=True)
each = pytest.mark.parametrize("kind", [ITML, RCA])


@pytest.mark.parametrize("gamma", [0.3, 1, 5])
def test_itml_reaches_the_optimum_of_the_papers_problem(gamma):
    rng = np.random.default_rng(0)
    rows, pairs = scale(rng.normal(size=(30, 2))), rng.permutation(30).reshape(2, -1)[:, :12].T
    model = ITML(gamma, tol=1e-12, max_iter=10_000).fit(rows, must_link=pairs[:6], cannot_link=pairs[6:])

    def objective(flat):
        factor = flat.reshape(2, 2)
        ratios = np.square(np.subtract(*rows[pairs.T]) @ factor.T).sum(axis=1) / np.repeat(model.bounds_, 6)
        slacks = np.concatenate([np.maximum(ratios[:6], 1), np.minimum(ratios[6:], 1)])
        logdet = np.square(factor).sum() - np.linalg.slogdet(factor.T @ factor)[1]
        return logdet + gamma * (slacks - np.log(slacks)).sum()

    assert objective(model.components_) == pytest.approx(minimize(objective, np.eye(2).ravel()).fun, rel=1e-6)


def test_rca_whitens_the_chunklets():
    points = RCA(shrink=False).fit(X, Y).transform(X)
    residuals = np.vstack([points[code == Y] - points[code == Y].mean(axis=0) for code in range(3)])
    np.testing.assert_allclose(residuals.T @ residuals / len(X), np.eye(13), atol=1e-8)
    with pytest.raises(InputError, match="shrink=True"):
        RCA(shrink=False).fit(X, must_link=[[0, 1]])


@each
@pytest.mark.parametrize("n_rows", [178, 9])
def test_units_change_no_distance_in_a_narrow_or_a_wide_table(kind, n_rows):
    rows = np.random.default_rng(0).permutation(178)[:n_rows]
    y = np.where(np.arange(n_rows) < 20, Y[rows], -1)
    first, second = (kind().fit(table, y).transform(table) for table in (X[rows], X[rows] * np.logspace(-3, 3, 13)))
    np.testing.assert_allclose(first @ first.T, second @ second.T, rtol=1e-5)


@each
def test_nothing_to_learn_from_is_refused(kind):
    with pytest.raises(InputError, match="needs"):
        kind().fit(X)
