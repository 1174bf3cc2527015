"""Move the metric and prototypes, on springs, to lower the log-loss of the labelled rows."""

import numpy as np
from scipy.optimize import minimize

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.clustering.guided.model import Model, normalise, remoteness, sq_distances
from ssfcm.clustering.guided.tuning import LABEL_DOUBT

# How far each kind of parameter is expected to move: the standard deviations of a Gaussian prior.
SCALE_SLACK, CENTRE_SLACK, RADIUS_SLACK, WEIGHT_SLACK = 0.3, 0.5, 0.2, 0.4
USUAL_LABELS, SLACK_GROWTH = 150, 0.3


class Refinement:
    """The log-loss of `rows` with classes `codes`, plus half the squared length of the move from `start`."""

    def __init__(self, start: Model, rows: Matrix, codes: Indices, radius_power: float) -> None:
        self.start, self.rows = start, rows
        self.radius_power = radius_power  # a wider cluster is less dense, by this power of its squared radius
        # A labelled row is known to be in some labelled class, so the new clusters do not compete for it.
        self.barred = np.where(start.owners <= codes.max(), 0.0, -np.inf)
        self.is_own = np.asfortranarray(codes[:, None] == start.owners)
        p, d = start.prototypes.shape
        self.cuts = np.cumsum([d, p * d, p])
        self.slacks = np.repeat([SCALE_SLACK, CENTRE_SLACK, RADIUS_SLACK, WEIGHT_SLACK], [d, p * d, p, p])
        # The start has already used these labels, so a few of them have little more to say.
        self.slacks *= (len(rows) / USUAL_LABELS) ** SLACK_GROWTH

    def moved(self, move: Vector) -> Model:
        start = self.start
        log_scales, shifts, log_radii, log_weights = np.split(move * self.slacks, self.cuts)
        metric = start.metric._replace(scales=start.metric.scales * np.exp(log_scales))
        return start._replace(
            metric=metric,
            prototypes=start.prototypes + metric.stretch(shifts.reshape(start.prototypes.shape), -1) / metric.scales,
            sq_radii=start.sq_radii * np.exp(log_radii),
            log_weights=start.log_weights + log_weights - self.radius_power * log_radii,
        )

    def loss(self, move: Vector) -> tuple[float, Vector]:
        model = self.moved(move)
        metric = model.metric
        points, centres = metric.apply(self.rows), metric.apply(model.prototypes)  # (n, d), (p, d)
        sq = sq_distances(points, centres)
        shares = normalise(model.log_weights + self.barred - model.exponent * remoteness(sq, model.sq_radii))[0]
        own = (shares * self.is_own).sum(axis=1, keepdims=True)
        by_score = shares * (own - self.is_own) / (own + LABEL_DOUBT)  # (n, p)
        by_sq = -model.exponent * by_score / (model.sq_radii + sq)
        by_point = 2 * (by_sq.sum(axis=1)[:, None] * points - by_sq @ centres)
        by_centre = 2 * (by_sq.sum(axis=0)[:, None] * centres - by_sq.T @ points)
        by_scale = np.einsum("ij,ij->j", metric.stretch(by_point), self.rows)
        by_scale += np.einsum("ij,ij->j", metric.stretch(by_centre), self.start.prototypes)
        by_weight = by_score.sum(axis=0)
        by_radius = -self.radius_power * by_weight - (by_sq * sq).sum(axis=0)
        gradient = np.concatenate([by_scale * metric.scales, by_centre.ravel(), by_radius, by_weight])
        return float(move @ move / 2 - np.log(own + LABEL_DOUBT).sum()), move + gradient * self.slacks


def refine(start: Model, rows: Matrix, codes: Indices, radius_power: float, max_iter: int) -> tuple[Model, bool]:
    """The refined model, and whether the descent ended within `max_iter`."""
    problem = Refinement(start, rows, codes, radius_power)
    options = {"maxiter": max_iter, "ftol": 1e-4}
    result = minimize(problem.loss, np.zeros(len(problem.slacks)), jac=True, method="L-BFGS-B", options=options)
    return problem.moved(result.x), result.status != 1
