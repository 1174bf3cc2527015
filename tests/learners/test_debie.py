import numpy as np
import pytest
from scipy.linalg import eigh

from ssfcm import DeBie
from ssfcm.utils.errors import InputError
from tests.learners.literal import blobs, metric_of, pairs_of


@pytest.mark.parametrize("n_features", [4, 30])
def test_solves_the_generalised_eigenproblem(n_features):
    X, y = blobs((9, 6, 5), n_features, spread=2)
    pairs = pairs_of(y)[0][::3]
    first, second = (X[ends] - X[pairs.ravel()].mean(axis=0) for ends in pairs.T)
    gamma = 0.05 * pairs.size * np.diag(X[np.unique(pairs)].var(axis=0))
    values, vectors = eigh(first.T @ second + second.T @ first, first.T @ first + second.T @ second + gamma)
    fitted = DeBie(ridge=0.05).fit(X, must_link=pairs)
    np.testing.assert_allclose(metric_of(fitted), pairs.size * vectors * values.clip(0) @ vectors.T, atol=1e-9)
    assert fitted.objective_ == pytest.approx(values.clip(0).sum())
    assert DeBie(1, ridge=0.05).fit(X, must_link=pairs).objective_ == pytest.approx(values[-1])


def test_labels_imply_the_pairs_in_either_order():
    X, y = blobs()
    np.testing.assert_allclose(
        DeBie().fit(X, y).components_, DeBie().fit(X, must_link=pairs_of(y)[0][:, ::-1]).components_, atol=1e-10
    )


def test_without_agreement_the_metric_only_standardises():
    X, _ = blobs()
    fitted = DeBie().fit(X, np.arange(len(X)))
    np.testing.assert_allclose(metric_of(fitted), np.diag(1 / X.var(axis=0)), atol=1e-12)
    assert fitted.objective_ == 0


def test_no_side_information_is_refused():
    with pytest.raises(InputError, match="needs must_link pairs"):
        DeBie().fit(np.eye(3))
