"""A support vector machine that tunes itself, as a rival in studies."""

from itertools import product
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import euclidean_distances
from sklearn.svm import SVC

from ssfcm.model_selection.folds import informed_folds
from ssfcm.model_selection.scores import balanced_accuracy
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.side_information import check_side_information

COSTS, WIDTHS = (8, 1, 64), (0.3, 0.1, 1)  # C, and gamma times the number of features. The first wins a tie
N_FOLDS = 3


class TunedSVM(ClassifierMixin, BaseEstimator):
    """An RBF SVM for standardised features, with balanced classes, and C and gamma chosen by cross-validation.

    Unlike scikit-learn's grid search, it takes classes of any size, down to one row.
    """

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, X: Matrix, y: ArrayLike, groups: Indices | None = None) -> Self:
        side = check_side_information(len(X), y)
        codes, folds = side.codes, informed_folds(side, N_FOLDS, np.random.default_rng(self.random_state), groups)
        for code in range(len(side.classes)):
            if len(set(folds[codes == code])) == 1:  # held out, its class could not be named
                folds[codes == code] = -1
        squares, scores = euclidean_distances(X, squared=True) / X.shape[1], {}
        for width, cost in product(WIDTHS, COSTS):
            kernel, found = np.exp(-width * squares), codes.copy()
            for fold in np.unique(folds[folds >= 0]):
                train = folds != fold
                machine = SVC(C=cost, kernel="precomputed", class_weight="balanced")
                found[~train] = machine.fit(kernel[train][:, train], codes[train]).predict(kernel[~train][:, train])
            scores[width, cost] = balanced_accuracy(codes, found)
        width, cost = max(scores, key=scores.__getitem__)
        self.machine_ = SVC(C=cost, gamma=width / X.shape[1], class_weight="balanced").fit(X, codes)
        self.classes_, self.choice_ = side.classes, f"Tuning chose C={cost},gamma={width / X.shape[1]:.3g}."
        return self

    def predict(self, X: Matrix) -> NDArray[Any]:
        return self.classes_[self.machine_.predict(X)]
