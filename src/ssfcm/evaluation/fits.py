"""The scores of one fit. This is the first place where predictions meet the true classes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ssfcm import scores
from ssfcm.arrays import Indices
from ssfcm.sampling.draws import UNKNOWN, Draw

SCORES = ("accuracy", "balanced_accuracy", "f_measure", "ari")


def cluster_classes(draw: Draw, fit: Mapping[str, Any]) -> Indices:
    """The class of each cluster. A new cluster stands for the hidden class, if there is one."""
    new = UNKNOWN if draw.hidden_class is None else draw.hidden_class
    return np.where(fit["cluster_classes"] == UNKNOWN, new, fit["cluster_classes"])


def score_fit(truth: Indices, draw: Draw, fit: Mapping[str, Any]) -> dict[str, float]:
    """Each score that is defined for this fit. Without labels a cluster has no class, so only the pairwise ones are."""
    if fit["status"] != "ok":
        return {}
    kept = draw.scored[draw.predicted]
    actual, clusters = truth[draw.scored], fit["clusters"][kept]
    found = dict(zip(("f_measure", "ari"), scores.pair_agreement(actual, clusters), strict=True))
    if (draw.labels == UNKNOWN).all():
        return found
    classes = cluster_classes(draw, fit)
    predicted = classes[clusters]
    found["accuracy"] = scores.accuracy(actual, predicted)
    found["balanced_accuracy"] = scores.balanced_accuracy(actual, predicted)
    if draw.hidden_class is not None:
        found["hidden_f1"] = scores.class_f1(actual, predicted, draw.hidden_class)
    if "memberships" in fit:
        of_class = classes[:, None] == np.arange(actual.max() + 1)
        found["log_loss"] = scores.log_loss(actual, fit["memberships"][kept].astype(np.float64) @ of_class)
    return found


def guess_scores(truth: Indices) -> dict[str, float]:
    """The scores of always guessing the largest class."""
    known = truth[truth != UNKNOWN]
    guess = np.full_like(known, np.bincount(known).argmax())
    values = scores.accuracy(known, guess), scores.balanced_accuracy(known, guess), *scores.pair_agreement(known, guess)
    return dict(zip(SCORES, values, strict=True))
