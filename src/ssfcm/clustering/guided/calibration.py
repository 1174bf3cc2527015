"""The weights of the density, the kernel and the sizes in the memberships, fitted to held-out labels."""

import numpy as np
from scipy.optimize import minimize

from ssfcm.utils.arrays import Matrix, Vector
from ssfcm.utils.geometry import softmax_and_log_total

USUAL_WEIGHTS = np.array([0.25, 2.0, 0.5])  # the weights are log-normal about these
PRIOR_PRECISION = np.linalg.inv(np.eye(3) / 2 + 1.0)  # they rise and fall together, so that on noise all can vanish
SHARPNESS = 0.5  # a density or a prior counts to this power, since features are less independent than they assume
UNCALIBRATED_WEIGHTS = np.array([SHARPNESS, 0.0, SHARPNESS])  # where no label can be held out


def penalised_log_loss(log_weights: Vector, terms: Matrix, offsets: Matrix, targets: Matrix) -> tuple[float, Vector]:
    """Minus the log-posterior of the weights, and its gradient. Each row of `targets` is one-hot, times its count."""
    weights = np.exp(log_weights)
    scores = np.tensordot(weights, terms, 1) + offsets  # (n, k)
    memberships, log_totals = softmax_and_log_total(scores)
    counts, departures = targets.sum(axis=1), log_weights - np.log(USUAL_WEIGHTS)
    loss = counts @ log_totals - np.vdot(targets, scores) + departures @ PRIOR_PRECISION @ departures / 2
    gradient = weights * np.tensordot(terms, counts[:, None] * memberships - targets, 2) + PRIOR_PRECISION @ departures
    return float(loss), gradient


def fit_weights(terms: Matrix, offsets: Matrix, targets: Matrix) -> Vector:
    """The most probable weights (3,), given the held-out rows' terms (3, n, k), log-priors and classes."""
    if len(targets) == 0:
        return UNCALIBRATED_WEIGHTS.copy()
    arguments = terms - terms.max(axis=2, keepdims=True), offsets, targets
    bounds = [(-20, 20), (-20, 20), (-20, 0)]  # sizes count at most as Bayes' rule counts them
    best = minimize(penalised_log_loss, np.log(USUAL_WEIGHTS), arguments, "L-BFGS-B", jac=True, bounds=bounds)
    return np.exp(best.x)
