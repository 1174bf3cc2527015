"""Whether a table has clusters at all, for methods that return some regardless."""

from dataclasses import replace
from typing import Literal

import numpy as np
from sklearn.utils.extmath import randomized_svd

from ssfcm.arrays import Matrix
from ssfcm.evaluation.refits import Recipe
from ssfcm.methods.method import Method, Step
from ssfcm.methods.problem import Problem
from ssfcm.moments import means_and_spreads, standardised
from ssfcm.registry import CLUSTERERS
from ssfcm.side_information import sample_rows

Structure = Literal["clusters", "continuum", "noise"]

_MOST_ROWS, _MOST_COLUMNS = 2000, 2000
_N_SHUFFLES = 5
_MARGIN = 1.05  # by which the leading axis must be longer than in any shuffled table


def find_structure(recipe: Recipe, problem: Problem) -> Structure:
    """Clusters if GuidedFCM finds several unaided; else a continuum if features vary together; else noise."""
    rng = np.random.default_rng(problem.seed)
    problem = replace(problem, side=problem.side.hide(), n_clusters="auto")
    problem = problem.of_rows(sample_rows(problem.side, rng, _MOST_ROWS, _MOST_ROWS))
    refit = replace(recipe, method=Method(clusterer=Step.parse({"class": CLUSTERERS["guided"]}))).fit(problem)
    if len(refit.fit.cluster_classes) > 1:
        return "clusters"
    # Horn's parallel analysis: shuffling each column on its own keeps its values and breaks its ties to the others.
    X = refit.fit.seen
    points = standardised(X[:, np.argsort(-means_and_spreads(X)[1], kind="stable")[:_MOST_COLUMNS]])
    by_chance = max(_leading_length(rng.permuted(points, axis=0)) for _ in range(_N_SHUFFLES))
    return "continuum" if _leading_length(points) > _MARGIN * by_chance else "noise"


def _leading_length(points: Matrix) -> float:
    return float(randomized_svd(points, 1, random_state=0)[1][0])
