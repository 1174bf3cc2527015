"""The scores of one fit. This is the first place where predictions meet the true classes."""

import numpy as np

from ssfcm.arrays import Indices, Matrix
from ssfcm.sampling import UNKNOWN, Draw
from ssfcm.scores import SCORES, class_f1, log_loss


def with_hidden_class(cluster_classes: Indices, draw: Draw) -> Indices:
    """The class of each cluster. A new cluster stands for the hidden class, if there is one."""
    new = UNKNOWN if draw.hidden_class is None else draw.hidden_class
    return np.where(cluster_classes == UNKNOWN, new, cluster_classes)


def score_fit(
    truth: Indices, draw: Draw, clusters: Indices, cluster_classes: Indices, memberships: Matrix | None
) -> dict[str, float]:
    """Each score that is defined. `clusters` and `memberships` are those of the draw's predicted rows."""
    kept = draw.scored[draw.predicted]
    actual, clusters = truth[draw.scored], clusters[kept]
    found = {name: score.measure(actual, clusters) for name, score in SCORES.items() if not score.needs_classes}
    if (draw.labels == UNKNOWN).all():
        return found  # without labels a cluster has no class
    classes = with_hidden_class(cluster_classes, draw)
    predicted = classes[clusters]
    found |= {name: score.measure(actual, predicted) for name, score in SCORES.items() if score.needs_classes}
    if draw.hidden_class is not None:
        found["hidden_f1"] = class_f1(actual, predicted, draw.hidden_class)
    if memberships is not None:
        of_class = classes[:, None] == np.arange(actual.max() + 1)
        found["log_loss"] = log_loss(actual, memberships[kept].astype(np.float64) @ of_class)
    return found


def guess_scores(truth: Indices) -> dict[str, float]:
    """The scores of always guessing the largest class."""
    known = truth[truth != UNKNOWN]
    guess = np.full_like(known, np.bincount(known).argmax())
    return {name: score.measure(known, guess) for name, score in SCORES.items()}
