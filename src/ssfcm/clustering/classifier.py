"""A clusterer that uses labels, as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from ssfcm.clustering.guided import GuidedFCM
from ssfcm.utils.arrays import Matrix
from ssfcm.utils.errors import InputError
from ssfcm.utils.side_information import encode_labels


class ClusterClassifier(ClassifierMixin, BaseEstimator):
    """Predicts only the labelled classes. scikit-learn then stratifies its folds, and takes scores such as `roc_auc`.

    Parameters
    ----------
    estimator : GuidedFCM, SemiSupervisedFCM or ClusterMetricFCM, optional
        The default is `GuidedFCM()`.

    Attributes
    ----------
    estimator_ : the fitted copy of `estimator`
    classes_ : ndarray of shape (n_classes,)

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.model_selection import cross_val_score
    >>> scores = cross_val_score(ClusterClassifier(GuidedFCM()), *load_iris(return_X_y=True), scoring="roc_auc_ovr")
    >>> bool(scores.min() > 0.95)
    True
    """

    def __init__(self, estimator: Any = None) -> None:
        self.estimator = estimator

    def fit(self, X: ArrayLike, y: ArrayLike, **fit_params: Any) -> Self:
        """Fit a copy of the clusterer.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,)
            Classes, with -1, None or NaN for an unlabelled row.
        **fit_params
            Any further arguments of the clusterer's `fit`, such as `groups`.

        Returns
        -------
        self
        """
        estimator = GuidedFCM() if self.estimator is None else clone(self.estimator)
        if not getattr(estimator, "uses_labels", False):
            raise InputError(
                f"{type(estimator).__name__} does not name its clusters after labels. Use GuidedFCM, "
                "SemiSupervisedFCM or ClusterMetricFCM."
            )
        self.estimator_ = estimator.fit(X, y, **fit_params)
        self.classes_, _ = encode_labels(y, len(self.estimator_.labels_))
        if len(self.classes_) == 0:
            raise InputError("A classifier needs labelled rows, but y has none. Give the known classes of some rows.")
        return self

    def predict_proba(self, X: ArrayLike, batch: ArrayLike | None = None) -> Matrix:
        """Each row's memberships, given that it belongs to one of the labelled classes.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        batch : array-like of shape (n_rows,), optional
            Each row's batch, if `fit` was given one.

        Returns
        -------
        chances : ndarray of shape (n_rows, n_classes)
            A column for each of `classes_`. Each row sums to 1.
        """
        check_is_fitted(self)
        memberships = self.estimator_.predict_proba(X, **({} if batch is None else {"batch": batch}))
        of_classes = memberships[:, : len(self.classes_)] + np.finfo(np.float64).tiny
        return of_classes / of_classes.sum(axis=1, keepdims=True)

    def predict(self, X: ArrayLike, batch: ArrayLike | None = None) -> NDArray[Any]:
        """The labelled class in which each row has its highest membership.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        batch : array-like of shape (n_rows,), optional
            Each row's batch, if `fit` was given one.

        Returns
        -------
        labels : ndarray of shape (n_rows,)
        """
        best = self.predict_proba(X, batch).argmax(axis=1)
        return self.classes_[best]
