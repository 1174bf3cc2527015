"""The solvers of Lai et al., held against the exact ones and against derivatives by finite differences."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import pdist, squareform
from scipy.special import log_softmax
from sklearn.datasets import load_iris
from sklearn.utils.estimator_checks import check_estimator

from ssfcm import GDML, MCML
from ssfcm.learners import paper_solvers as solvers
from ssfcm.learners.base import known_rows
from ssfcm.learners.paper import PaperGDML, PaperMCML
from ssfcm.utils.errors import InputError
from ssfcm.utils.side_information import check_side_information

X, Y = (part[::3] for part in load_iris(return_X_y=True))
SAME = pdist(Y[:, None]) == 0


def gdml_objective(points):
    distances = pdist(points)
    return (distances[SAME] ** 2).sum() - np.log(distances[~SAME].sum())


def mcml_objective(points, least_log=-np.inf):
    logs = log_softmax(-squareform(pdist(points, "sqeuclidean")) - np.diag(np.full(len(Y), np.inf)), axis=1)
    mates = squareform(SAME)
    return sum(
        -np.log(own.sum()) - np.maximum(row[own], least_log).mean() for row, own in zip(logs, mates, strict=True)
    )


@pytest.mark.parametrize(
    "learner", [PaperGDML(), PaperGDML(diagonal=False, max_iter=5), PaperMCML(max_iter=5)], ids=repr
)
def test_passes_the_estimator_checks(learner):
    results = check_estimator(learner, on_skip=None, on_fail=None)
    assert {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"} == {}


def test_newtons_derivatives_match_finite_differences():
    labels = np.where(np.arange(len(Y)) % 2, Y, -1)
    known = known_rows(X, check_side_information(len(X), labels, None, [[0, 20], [2, 48]]))
    rows, weights = known.standardised.rows, np.array([0.5, 1, 2, 3])
    squares = np.vstack(list(solvers._cannot_link_differences(rows, known))) ** 2
    assert len(squares) == known.n_cannot

    gradient, hessian = solvers._log_separation_derivatives(rows, known, weights)
    np.testing.assert_allclose(
        gradient, approx_fprime(weights, lambda a: np.log(np.sqrt(squares @ a).sum())), atol=1e-6
    )
    slopes = approx_fprime(weights, lambda a: solvers._log_separation_derivatives(rows, known, a)[0])
    np.testing.assert_allclose(hessian, slopes, atol=1e-6)


def test_newton_descends_from_the_identity_and_reports_its_objective():
    metric = PaperGDML().fit(X, Y)
    assert metric.objective_ == pytest.approx(gdml_objective(metric.transform(X)))
    assert GDML(ridge=0).fit(X, Y).objective_ - 1e-6 <= metric.objective_ < gdml_objective(X)


def test_newton_finds_the_optimum_that_one_feature_has():
    """There the must-link sum is 1/2."""
    points = PaperGDML().fit_transform(X[:, 2:3] / 20, Y)
    assert (pdist(points)[SAME] ** 2).sum() == pytest.approx(0.5, rel=0.02)


def test_the_full_form_keeps_its_bound_and_lies_between_the_identity_and_the_optimum():
    def at_best_scale(points):
        return gdml_objective(points / np.sqrt(2 * (pdist(points)[SAME] ** 2).sum()))

    metric = PaperGDML(diagonal=False).fit(X, Y)
    before, after = ((pdist(points)[SAME] ** 2).sum() for points in (X, metric.transform(X)))
    assert after <= solvers.BOUND_SHARE * (1 + solvers.PROJECTION_TOL) * before
    assert metric.objective_ == pytest.approx(at_best_scale(metric.transform(X)))
    assert GDML(diagonal=False, ridge=0).fit(X, Y).objective_ - 1e-6 <= metric.objective_ < at_best_scale(X)


def test_projected_gradient_steps_approach_the_optimum_of_mcml():
    metric = PaperMCML(toolbox=False, max_iter=2000).fit(X, Y)
    assert metric.objective_ == pytest.approx(mcml_objective(metric.transform(X)))
    assert metric.objective_ == pytest.approx(MCML().fit(X, Y).objective_, rel=0.02)


def test_the_toolboxs_divergence_is_that_of_probabilities_that_underflow():
    points = 100 * X
    lost = mcml_objective(points) - mcml_objective(points, np.log(np.finfo(float).tiny))
    assert solvers._underflowed_divergence(points, np.searchsorted(Y, range(4))) == pytest.approx(lost, rel=1e-3)


def test_the_toolbox_drops_the_eigenvalues():
    axes = PaperMCML(2).fit(X, Y).components_
    np.testing.assert_allclose(axes @ axes.T, np.eye(2), atol=1e-12)
    scaled = PaperMCML(2, toolbox=False).fit(X, Y).components_
    np.testing.assert_allclose(np.abs(axes), np.abs(scaled) / np.linalg.norm(scaled, axis=1)[:, None], atol=1e-6)


def test_the_projection_drops_negative_eigenvalues():
    factor = solvers.principal_factor(np.array([[1.0, 2], [2, 1]]))
    np.testing.assert_allclose(factor.T @ factor, np.full((2, 2), 1.5))


@pytest.mark.parametrize(
    ("learner", "table", "side", "message"),
    [
        (PaperGDML(), X, {"cannot_link": [[0, 20]]}, "needs must_link pairs"),
        (PaperMCML(), np.tile(X, 300), {"y": Y}, "at most 1000 features"),
        (PaperMCML(toolbox="yes"), X, {"y": Y}, "toolbox must be True or False"),
    ],
)
def test_bad_input_is_named(learner, table, side, message):
    with pytest.raises(InputError, match=message):
        learner.fit(table, **side)
