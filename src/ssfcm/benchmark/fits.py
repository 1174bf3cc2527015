"""The scores of one fit. This is the first place where predictions meet the true classes."""

import numpy as np
from numpy.typing import NDArray

from ssfcm.model_selection.sampling import Draw
from ssfcm.model_selection.scores import SCORES, class_f1
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.side_information import UNLABELLED


def scored_classes(truth: Indices, draw: Draw, clusters: Indices, cluster_classes: Indices) -> Indices | None:
    """The class of each cluster, or None with pairs alone. `clusters` are those of the draw's predicted rows.

    A new cluster stands for the hidden class, if there is one. With no side information at all, the clusters are
    matched to the true classes of the scored rows, as is usual for the accuracy of a clustering.
    """
    if draw.amount == 0:
        from ssfcm.methods.naming import match_clusters  # loads SciPy's optimisers, which other draws do without

        return match_clusters(clusters[draw.scored[draw.predicted]], truth[draw.scored], len(cluster_classes), True)
    if not draw.side.labelled.any():
        return None
    new = UNLABELLED if draw.hidden_class is None else draw.hidden_class
    return np.where(cluster_classes == UNLABELLED, new, cluster_classes)


def class_probabilities(
    truth: Indices, draw: Draw, clusters: Indices, classes: Indices, memberships: Matrix | None
) -> Matrix:
    """(scored rows, classes and one more for the clusters that stand for none). A crisp method is always sure."""
    kept, n_classes = draw.scored[draw.predicted], truth.max() + 1
    of_class = np.eye(n_classes + 1)[classes]
    if memberships is None:
        return of_class[clusters[kept]]
    return memberships[kept].astype(np.float64) @ of_class[: memberships.shape[1]]


def score_fit(
    truth: Indices,
    draw: Draw,
    clusters: Indices,
    classes: Indices | None,
    memberships: Matrix | None,
    assigned: NDArray[np.bool_] | None = None,
) -> dict[str, float]:
    """Each score that is defined. `clusters` and `memberships` are of the predicted rows, `assigned` of the scored."""
    kept, actual = draw.scored[draw.predicted], truth[draw.scored]
    found = _crisp_scores(actual, clusters[kept], classes)
    if assigned is not None:
        found["assigned_share"] = float(assigned.mean())
    if classes is None:
        return found
    predicted, probabilities = classes[clusters[kept]], class_probabilities(truth, draw, clusters, classes, memberships)
    found |= {
        name: score.measure(actual, probabilities) for name, score in SCORES.items() if score.of == "probabilities"
    }
    if memberships is None:
        del found["log_loss"]  # it would only measure the floor
    if draw.hidden_class is not None:
        found["hidden_f1"] = class_f1(actual, predicted, draw.hidden_class)
    if assigned is not None and assigned.any():
        found["assigned_error"] = float((predicted != actual)[assigned].mean())
    return found


def score_unlabelled(truth: Indices, draw: Draw, fitted_clusters: Indices, classes: Indices | None) -> dict[str, float]:
    """The scores of the training rows of which, and of whose groups, the methods were told nothing."""
    actual, informed = truth[draw.train], draw.side.informed
    if draw.groups is not None:
        informed = np.isin(draw.groups[draw.train], draw.groups[draw.train][informed])
    rows = (actual != UNLABELLED) & ~informed
    found = _crisp_scores(actual[rows], fitted_clusters[rows], classes) if rows.any() else {}
    return {f"unlabelled_{name}": value for name, value in found.items()}


def _crisp_scores(actual: Indices, clusters: Indices, classes: Indices | None) -> dict[str, float]:
    answers = {"clusters": clusters} if classes is None else {"clusters": clusters, "classes": classes[clusters]}
    return {name: score.measure(actual, answers[score.of]) for name, score in SCORES.items() if score.of in answers}


def guess_scores(truth: Indices) -> dict[str, float]:
    """The scores of always guessing the largest class, with the classes' shares as the probabilities."""
    known = truth[truth != UNLABELLED]
    shares = np.bincount(known) / len(known)
    guess, probabilities = np.full_like(known, shares.argmax()), np.tile(shares, (len(known), 1))
    return {
        name: score.measure(known, probabilities if score.of == "probabilities" else guess)
        for name, score in SCORES.items()
    }
