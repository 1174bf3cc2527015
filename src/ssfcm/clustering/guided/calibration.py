"""The distance to each labelled class: a weighted sum of four, with weights that best predict held-out labels."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.clustering.guided.discriminants import KernelMap, LinearMap, fit_kernel_map, fit_linear_map
from ssfcm.clustering.guided.geometry import TINY, one_hot, softmax, softmax_and_log_total
from ssfcm.clustering.guided.mixture import Clusters, Supervision, fit_mixture
from ssfcm.clustering.guided.relevance import feature_relevance
from ssfcm.clustering.guided.table import PreparedTable

N_FOLDS = 5
EM_STEPS = 5
SATURATION = 10.0  # nats beyond which a log-density ratio grows only logarithmically
# The prior on the weights is log-normal, in their total and in their shares of it.
USUAL_TOTAL, TOTAL_DEVIATION, SHARE_DEVIATION = 5.0, 1.5, 1.3
USUAL_SPREAD = 0.3  # of the coordinates of a good linear map; log-densities are brought to this before the prior
USUAL_PRIOR_WEIGHT = 0.2  # low, since the two ridge maps already lean towards the larger classes
N_TERMS = 5


class ClassDistances(NamedTuple):
    """Four measures of how near a row is to each class, and the classes' shares of the labels."""

    principal: Clusters  # c-means on the table's principal axes
    relevant: Clusters  # c-means on the features that tell the classes apart
    linear: LinearMap
    kernel: KernelMap
    log_shares: Vector

    def terms(self, Z: Matrix) -> Matrix:
        """Minus each distance, (5, n, classes), up to a constant per row.

        Minus half the squared distance from a point to the corner of class c is its c-th coordinate plus a constant.
        """
        n_classes = len(self.log_shares)
        terms = np.empty((N_TERMS, len(Z), n_classes))
        for term, clusters in zip(terms, (self.principal, self.relevant), strict=False):
            log_densities = clusters.log_densities(clusters.sq_distances(Z))[:, :n_classes]
            shortfalls = log_densities.max(axis=1, keepdims=True) - log_densities
            term[:] = -SATURATION * np.log1p(shortfalls / SATURATION)
        terms[2], terms[3], terms[4] = self.linear.apply(Z), self.kernel.apply(Z), self.log_shares
        return terms - terms.mean(axis=2, keepdims=True)


def fit_class_distances(table: PreparedTable, known: Supervision) -> ClassDistances:
    """Fit to a table in which every row is taken to belong to one of the labelled classes."""
    codes, n_classes = known.codes, known.n_classes
    relevance = feature_relevance(table.Z, table.variances, codes)
    start = one_hot(codes, n_classes)
    return ClassDistances(
        fit_mixture(table.principal, known, start, EM_STEPS).of_prepared_rows(),
        fit_mixture(table.weighted_space(relevance), known, start, EM_STEPS).of_prepared_rows(),
        fit_linear_map(table, codes, n_classes),
        fit_kernel_map(table, codes, n_classes, relevance),
        np.log(start.sum(axis=0) + 0.5),
    )


def deal_folds(codes: Indices, groups: Indices) -> Indices:
    """A fold for each row that has a code, and -1 for the rest. Whole groups are dealt like cards, class by class."""
    labelled = np.flatnonzero(codes >= 0)
    _, first_rows, group_of_row = np.unique(groups[labelled], return_index=True, return_inverse=True)
    order = np.lexsort((first_rows, codes[labelled[first_rows]]))
    fold_of_group = np.empty(len(order), dtype=np.intp)
    fold_of_group[order] = np.arange(len(order)) % N_FOLDS
    folds = np.full(len(codes), -1)
    folds[labelled] = fold_of_group[group_of_row]
    return folds


def held_out_terms(table: PreparedTable, known: Supervision, groups: Indices) -> tuple[Indices, Matrix]:
    """Labelled rows, and their terms (5, rows, classes) from fits that were told nothing of their groups."""
    folds = deal_folds(known.codes, groups)
    rows, terms = [np.empty(0, dtype=np.intp)], [np.empty((N_TERMS, 0, known.n_classes))]
    shares = np.log(np.bincount(known.codes[known.labelled]) + 0.5)
    for fold in range(folds.max() + 1):
        held_out = np.flatnonzero(folds == fold)
        rest = known.without(np.flatnonzero(np.isin(groups, groups[held_out])))
        # A row says nothing about the weights if its class has no label left.
        held_out = held_out[np.isin(known.codes[held_out], rest.codes)]
        if len(held_out):
            # A fold lacks most the classes that it is asked about, so its own shares would point away from them.
            distances = fit_class_distances(table, rest)._replace(log_shares=shares)
            rows.append(held_out)
            terms.append(distances.terms(table.Z[held_out]))
    return np.concatenate(rows), np.concatenate(terms, axis=1)


def penalised_log_loss(log_weights: Vector, terms: Matrix, targets: Matrix) -> tuple[float, Vector]:
    """Minus the log-posterior of the weights, and its gradient. Each row of `targets` is one-hot, times its count."""
    weights = np.exp(log_weights)
    scores = np.tensordot(weights, terms, 1)  # (n, classes)
    memberships, log_totals = softmax_and_log_total(scores)
    counts = targets.sum(axis=1)
    loss = counts @ log_totals - np.vdot(targets, scores)
    gradient = weights * np.tensordot(terms, counts[:, None] * memberships - targets, 2)

    total = np.log(weights.sum() / USUAL_TOTAL) / TOTAL_DEVIATION
    shares = (log_weights - log_weights.mean()) / SHARE_DEVIATION
    loss += (total**2 + shares @ shares) / 2
    gradient += total / TOTAL_DEVIATION * weights / weights.sum() + shares / SHARE_DEVIATION
    return float(loss), gradient


def fit_weights(terms: Matrix, codes: Indices, counts: Vector) -> Vector:
    """The most probable weights (5,), given held-out terms and those rows' classes. A row weighs its count."""
    units = np.ones(N_TERMS)
    units[:2] = np.sqrt(np.mean(terms[:2] ** 2, axis=(1, 2))) / USUAL_SPREAD + TINY
    units[4] = 1 / USUAL_PRIOR_WEIGHT
    targets = one_hot(codes, terms.shape[2]) * counts[:, None]
    start = np.full(N_TERMS, np.log(USUAL_TOTAL / N_TERMS))
    arguments = terms / units[:, None, None], targets
    best = minimize(penalised_log_loss, start, arguments, "L-BFGS-B", jac=True, bounds=[(-20, 20)] * N_TERMS)
    return np.exp(best.x) / units


def class_memberships(terms: Matrix, weights: Vector) -> Matrix:
    return softmax(np.tensordot(weights, terms, 1))
