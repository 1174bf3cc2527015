"""The number of clusters, for methods that do not choose it themselves."""

import warnings

import numpy as np

from ssfcm.arrays import Matrix, Vector
from ssfcm.clustering.validity import fuzzy_silhouette, partition_entropy
from ssfcm.errors import InputError
from ssfcm.methods.estimators import build_estimator
from ssfcm.methods.fitting import FittedMethod, Method, fit_method, names_clusters_by_class
from ssfcm.registry import CLUSTERERS, defining_path
from ssfcm.side_information import SideInformation

_MOST_TRIED = 12


def fit_with_count(
    method: Method, X: Matrix, side: SideInformation, clusters: int | str, seed: int
) -> tuple[FittedMethod, dict[str, Vector], str]:
    """The fit, the indices of each number of clusters that was tried, and a sentence on how it was chosen."""
    n_classes, spec = len(side.classes), method["clusterer"]
    fixed = {"n_clusters", "n_components"} & set(spec.get("params") or {})
    if fixed and clusters != "auto":
        raise InputError(f"The method's params set {fixed.pop()}, and so does `clusters`. Keep one of the two.")
    if clusters != "auto" and int(clusters) < n_classes and names_clusters_by_class(build_estimator(spec)):
        raise InputError(
            f"--clusters {clusters} is fewer than the {n_classes} labelled classes, and each class needs a cluster. "
            "Ask for more, or merge some labels."
        )
    if clusters != "auto" or fixed or defining_path(spec["class"]) == CLUSTERERS["guided"]:
        fit = fit_method(method, X, side, clusters, seed)
        tried = dict(getattr(fit.clusterer, "selection_", {}))
        if len(tried.get("n_clusters", [])) == 1:
            return fit, {}, "There are too few unlabelled rows to look for further clusters."
        how = "The method chose the number of clusters." if tried else "The number of clusters was given."
        return fit, tried, how
    if n_classes > 1:
        return fit_method(method, X, side, n_classes, seed), {}, "There is one cluster for each labelled class."
    counts = np.arange(2, max(min(_MOST_TRIED, len(np.unique(X[:1000], axis=0)) // 2), 2) + 1)
    scores = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # only the chosen fit's warnings concern the user
        for count in counts:
            fit = fit_method(method, X, side, int(count), seed)
            scores.append((fuzzy_silhouette(fit.seen, fit.memberships), partition_entropy(fit.memberships)))
    silhouettes, entropies = np.transpose(scores)
    best = int(counts[np.argmax(np.nan_to_num(silhouettes, nan=-1))])
    tried = {"n_clusters": counts, "fuzzy_silhouette": silhouettes, "partition_entropy": entropies}
    how = f"Of 2 to {counts[-1]} clusters, {best} had the highest fuzzy silhouette."
    return fit_method(method, X, side, best, seed), tried, how
