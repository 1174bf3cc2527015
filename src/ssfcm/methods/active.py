"""Active learning: a method is fitted in rounds, and the rows that it suggests are labelled."""

import logging
import warnings
from dataclasses import replace
from math import ceil

import numpy as np

from ssfcm.methods.fitting import fit_method
from ssfcm.methods.method import Method
from ssfcm.methods.problem import Problem
from ssfcm.model_selection.sampling import stratified_rows
from ssfcm.model_selection.suggestions import class_uncertainty, rows_to_label
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.side_information import check_side_information

N_ROUNDS = 4


class ActiveSampler:
    """One random label a class, and the rest of the labels where the method asks for them."""

    def __init__(self, method: object) -> None:
        self.method = Method.parse(method)

    def sample(self, X: Matrix, y: Indices, counts: Indices, rng: np.random.Generator) -> Indices:
        told = np.isin(np.arange(len(y)), stratified_rows(y, 1, rng, "per_class"))
        known = check_side_information(len(y), y)
        problem = Problem(X, known.hide(), len(known.classes), int(rng.integers(2**31)))
        for rounds_left in range(N_ROUNDS, 0, -1):
            n_more = ceil((counts.sum() - told.sum()) / rounds_left)
            if n_more > 0:
                askable = known.labelled & ~told
                suggested = self._suggestions(replace(problem, side=known.hide(~told)), n_more)
                # A suggested row whose class is unknown or hidden gets no answer, and a random row takes its place.
                told[suggested[askable[suggested]]] = True
                n_left = n_more - int((askable & told).sum())
                told[rng.permutation(np.flatnonzero(askable & ~told))[:n_left]] = True
        return np.flatnonzero(told)

    def _suggestions(self, problem: Problem, n: int) -> Indices:
        try:
            with warnings.catch_warnings(action="ignore"):
                fit = fit_method(self.method, problem)
        except MemoryError:
            raise
        except Exception as error:  # some methods need more labels than the first rounds have
            logging.getLogger(__name__).info("A round was drawn at random, since its fit failed: %s", error)
            return np.empty(0, dtype=np.intp)
        if hasattr(fit.clusters.estimator, "suggest_labels"):
            return np.asarray(fit.clusters.estimator.suggest_labels(fit.seen, n), dtype=np.intp)[:n]
        uncertainty = class_uncertainty(fit.clusters.memberships(fit.seen))
        return rows_to_label(problem.side.labelled, uncertainty, fit.seen.__getitem__, n)
