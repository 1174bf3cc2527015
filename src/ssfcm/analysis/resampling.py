"""How well the clusters survive refits."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

import numpy as np

from ssfcm.analysis.refits import N_PARTS, Refitter, refit_rows
from ssfcm.methods.fitting import FittedMethod
from ssfcm.model_selection.folds import all_folds
from ssfcm.model_selection.held_out import cross_fit
from ssfcm.model_selection.stability import Stability, stability
from ssfcm.utils.arrays import Indices, Mask
from ssfcm.utils.side_information import sample_rows

_MOST_KEPT = 100  # refits, for the consensus map


def measure_stability(
    refitter: Refitter, fit: FittedMethod, n_refits: int, made: Sequence[Indices], tick: Callable[[], object]
) -> Stability:
    """Refit without a fifth of the groups, and place all rows by distance alone.

    `made` holds the clusters of such refits that are at hand, which count among `n_refits`.
    """
    clusters, n_clusters = fit.memberships.argmax(axis=1), fit.memberships.shape[1]
    if n_clusters == 1:
        return Stability(np.ones(len(clusters)), np.ones(1))
    further = _refitted_clusters(refitter, fit, n_refits - len(made), tick) if n_refits > len(made) else ()
    refits = chain(made[:n_refits], further)
    kept = list(islice(refits, _MOST_KEPT))
    return stability(clusters, n_clusters, chain(kept, refits))._replace(refits=kept)


def _refitted_clusters(
    refitter: Refitter, fit: FittedMethod, n_refits: int, tick: Callable[[], object]
) -> Iterator[Indices]:
    problem, X, most_rows = refitter.problem, refitter.X, refit_rows(refitter.problem)
    rng = np.random.default_rng([problem.seed, 1])  # other parts than the folds'
    left_out: list[Mask] = []
    for number in range(n_refits):
        if number % N_PARTS == 0:
            part_of = all_folds(problem.side, N_PARTS, rng, problem.units)
        left_out.append((part_of == number % N_PARTS) | ~sample_rows(problem.side, rng, most_rows, most_rows))
    seeds = {id(rows): problem.seed ^ number for number, rows in enumerate(left_out, 1)}

    params = None
    if refitter.recipe.can_be_split(problem) and fit.clusters.own.is_calibrated_:  # no label is scored here
        params = {"weights": np.array([term.weight for term in fit.clusters.estimator.model_.terms])}

    def refitted(rows: Mask) -> Indices | None:
        try:
            refit = refitter.fit(~rows, params, seed=seeds[id(rows)])
        except (ValueError, TypeError):
            return None  # too few rows or labels are left for this method
        return refit.clusters(X, problem.batch)

    for _, clusters in cross_fit(refitted, left_out, parallel=True):
        tick()
        if clusters is not None:
            yield clusters
