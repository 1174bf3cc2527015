"""GuidedFCM as a scikit-learn estimator."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.clustering import base
from ssfcm.clustering.blocks import serial_blas
from ssfcm.clustering.guided import cautions, description
from ssfcm.clustering.guided.columns import Categories, Table, encode, find_categories
from ssfcm.clustering.guided.fitting import Fit, fit_model
from ssfcm.clustering.guided.model import from_attributes, to_attributes
from ssfcm.clustering.guided.released import PrototypeModel
from ssfcm.clustering.guided.rows import Rows
from ssfcm.clustering.guided.sample import draw_sample
from ssfcm.clustering.starts import random_generator
from ssfcm.diagnostics import suggestions as advice
from ssfcm.errors import InputError
from ssfcm.side_information import (
    SideInformation,
    check_side_information,
    cluster_names,
    encode_groups,
    names_per_row,
    warn_if_misaligned,
)


def _is_current(estimator: "GuidedFCM") -> bool:
    """False for a model restored from a file of version 0.1, which holds prototypes alone."""
    return hasattr(estimator, "model_axes_") or not hasattr(estimator, "prototypes_")


class GuidedFCM(OneToOneFeatureMixin, TransformerMixin, base.FuzzyClusterer):
    """Fuzzy c-means in a metric learned from labels, pairs, both or neither. It needs no scaling and no tuning.

    The clusters are a mixture of Student t distributions that share one metric, fitted by EM with the labelled rows
    held in their classes. What falls to the labelled classes is shared among them by a weighted sum of four
    distances, with the weights that best predict held-out labels. docs/guided.md states the model in full.

    Parameters
    ----------
    n_clusters : int, "auto" or None
        Clusters beyond the labelled classes are new ones, which "auto" counts for itself.
        None means one per labelled class or, without labels, "auto".
    max_iter : int
        The most steps of the final iteration.
    tol : float
        The iteration stops when the mean share of a row's membership that moves in a step is at most this.
    random_state : int, RandomState or None
        Draws the starts, and the sample of a long table.

    Attributes
    ----------
    classes_ : ndarray of shape (n_clusters,)
        The labelled classes, sorted, then the new clusters.
    memberships_ : ndarray of shape (n_rows, n_clusters)
        Of the fitted rows, labels and pairs included. `labels_` names the highest in each row.
    typicality_, outliers_ : ndarray of shape (n_rows,)
        How central each fitted row is in its cluster, from 0 to 1, and whether it is far from every cluster.
    doubtful_labels_ : ndarray
        The rows whose given label the data contradict, worst first.
    feature_weights_ : ndarray of shape (n_features,)
        Each feature's share of the distances between the prototypes. They sum to 1.
    cluster_centers_, prototypes_ : ndarray of shape (n_clusters, n_columns)
        The membership-weighted means, and the robust centres that distances are measured to. A text column counts as
        a column per category, as `get_feature_names_out` lists them.
    distance_weights_ : ndarray of shape (5,) or (0,)
        Of the four distances and the classes' shares. It is empty if the memberships could not be calibrated.
    selection_ : dict of ndarray
        For each number of clusters tried, the "criterion" that decides (lowest wins) and validity indices.
    m_, n_iter_, objective_ : float, int, float
        The fuzzifier, and the steps and objective of the final iteration.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> y[np.arange(150) % 5 > 0] = y[y == 2] = -1  # ten labels for each of two species, and none for the third
    >>> GuidedFCM("auto", random_state=0).fit(X, y).classes_.tolist()
    [0, 1, 2]
    """

    uses_labels: ClassVar[bool] = True
    outlier_limits_: Vector

    def __init__(
        self, n_clusters: int | str | None = None, *, max_iter: int = 300, tol: float = 1e-3, random_state: Any = None
    ) -> None:
        self.n_clusters = n_clusters
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.classifier_tags = ClassifierTags()  # scikit-learn reads these of whatever has predict_proba
        return tags

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        must_link: ArrayLike | None = None,
        cannot_link: ArrayLike | None = None,
        batch: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Cluster the rows of X.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_rows, n_features)
            NaN or a mask marks a gap. A DataFrame may have text and categorical columns.
        y : array-like of shape (n_rows,), optional
            Classes, with -1, None or NaN for an unlabelled row.
        must_link, cannot_link : array-like of shape (n_pairs, 2), optional
            Numbers of rows that belong together, or apart.
        batch : array-like of shape (n_rows,), optional
            Each row's site, plate or platform. A batch's own shift is taken off first.
        groups : array-like of shape (n_rows,), optional
            Each row's patient or animal. Rows of one group are held out together.

        Returns
        -------
        self
        """
        base.check_count("max_iter", self.max_iter)
        base.check_number("tol", self.tol)
        table = self._check_table(X, reset=True)
        n_rows = table.shape[0]
        warn_if_misaligned(X, y)
        warn_if_misaligned(X, groups, "groups")
        side = check_side_information(n_rows, y, must_link, cannot_link)
        batch_names = _check_batch(X, batch, n_rows)
        rng = random_generator(self.random_state)

        n_asked = self._check_n_clusters()
        sample = draw_sample(table, side, encode_groups(groups, n_rows), batch_names, n_asked or 1, rng)
        with serial_blas():
            fit = fit_model(sample, self._count_clusters(sample.X, len(side.classes)), self.max_iter, self.tol, rng)
        self._describe(Rows(table, fit.model, batch_names), side, fit)
        base.warn_if_cut_short(self, fit.mixture.change)
        cautions.warn_of_unused_columns(fit, self.get_feature_names_out())
        cautions.warn_of_skewed_labels(fit)
        return self

    def predict_proba(self, X: ArrayLike, batch: ArrayLike | None = None) -> Matrix:
        """How sure each row's cluster is, from distances alone. Among labelled classes these are calibrated chances.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_rows, n_features)
        batch : array-like of shape (n_rows,), optional
            A batch that the fit did not see gets its shift from these rows. Without it, no row is shifted.

        Returns
        -------
        memberships : ndarray of shape (n_rows, n_clusters)
            A column for each of `classes_`. Each row sums to 1.
        """
        rows = self._rows(X, batch)
        return rows.map(rows.model.memberships)

    def predict(self, X: ArrayLike, batch: ArrayLike | None = None) -> NDArray[Any]:
        """The cluster in which each row has its highest membership.

        Parameters
        ----------
        X, batch : as in `predict_proba`

        Returns
        -------
        labels : ndarray of shape (n_rows,)
            Values from `classes_`.
        """
        best = self.predict_proba(X, batch).argmax(axis=1)
        return self.classes_[best]

    def predict_mixture(self, X: ArrayLike, batch: ArrayLike | None = None) -> Matrix:
        """How much of each cluster a row is made of, taking the labelled rows of a class to be pure.

        Parameters
        ----------
        X, batch : as in `predict_proba`

        Returns
        -------
        shares : ndarray of shape (n_rows, n_clusters)
            A column for each of `classes_`. Each row sums to 1.
        """
        rows = self._rows(X, batch)
        return rows.map(rows.model.blend_shares)

    @available_if(_is_current)
    def predict_typicality(self, X: ArrayLike, batch: ArrayLike | None = None) -> Vector:
        """How central each row is in its cluster. A model restored from version 0.1 lacks this method.

        Parameters
        ----------
        X, batch : as in `predict_proba`

        Returns
        -------
        typicality : ndarray of shape (n_rows,)
            From 0 to 1: about the share of rows like the fitted ones that lie farther out.
        """
        rows = self._rows(X, batch)
        return from_attributes(self).typicality.levels(rows.map(rows.model.distances))

    def predict_outliers(self, X: ArrayLike, batch: ArrayLike | None = None) -> NDArray[np.bool_]:
        """Which rows are far from every cluster.

        Parameters
        ----------
        X, batch : as in `predict_proba`

        Returns
        -------
        is_outlier : ndarray of shape (n_rows,)
        """
        rows = self._rows(X, batch)
        return np.asarray((rows.map(rows.model.distances) > self.outlier_limits_).any(axis=1))

    def transform(self, X: ArrayLike, batch: ArrayLike | None = None) -> Matrix:
        """Coordinates in which the clusters' learned distance is the Euclidean one.

        Parameters
        ----------
        X, batch : as in `predict_proba`

        Returns
        -------
        coordinates : ndarray of shape (n_rows, n_columns)
            Column j stays closest to feature j. It is dense, even for a sparse X.
        """
        rows = self._rows(X, batch)
        model, n_columns = rows.model, rows.X.shape[1]
        return rows.map(lambda Z: description.widened(model.coordinates(Z), model.columns, n_columns))

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None, **fit_params: Any) -> Matrix:
        """Fit, and transform the fitted rows.

        Parameters
        ----------
        X, y, **fit_params : as in `fit`

        Returns
        -------
        coordinates : ndarray of shape (n_rows, n_columns)
        """
        return self.fit(X, y, **fit_params).transform(X, batch=fit_params.get("batch"))

    def suggest_labels(self, X: ArrayLike, n: int = 10) -> Indices:
        """The unlabelled rows whose labels would help most.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_rows, n_features)
            The table that was fitted.
        n : int
            The most rows to suggest.

        Returns
        -------
        rows : ndarray of shape (at most n,)
            Row numbers, best first.
        """
        check_is_fitted(self, "classes_")
        base.check_count("n", n, least=0)
        table, model = self._check_table(X, reset=False), from_attributes(self)
        if table.shape[0] != len(self.labels_):
            raise InputError(
                f"X has {table.shape[0]} rows, but {len(self.labels_)} were fitted. Give the X of the fit."
            )
        unlabelled = np.flatnonzero(~self._labelled)
        if n == 0 or len(unlabelled) == 0:
            return unlabelled[:0]
        uncertainty = advice.class_uncertainty(self.memberships_[unlabelled, : self._n_classes])
        order = np.argsort(-uncertainty, kind="stable")
        pool = order[: advice.POOL]
        points = Rows(table, model, self._batch).prepared(unlabelled[pool]) @ model.clusters.metric
        chosen = pool[advice.representatives(points, uncertainty[pool], min(n, len(pool)))]
        return unlabelled[np.concatenate([chosen, order[len(pool) : n]])]

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """The names of the columns of `transform` and `cluster_centers_`.

        Parameters
        ----------
        input_features : array-like of shape (n_features,), optional
            Names for the features, if X had none.

        Returns
        -------
        names : ndarray of shape (n_columns,)
            The features' own names. A text column gives `name=category` for each of its categories.
        """
        names, categories = super().get_feature_names_out(input_features), self._categories()
        if categories is None:
            return names
        suffixes = np.where(categories.is_category, np.char.add("=", categories.names), "")
        return names[categories.sources] + suffixes.astype(object)

    def _check_table(self, X: ArrayLike, *, reset: bool) -> Table:
        if reset:
            for name in [name for name in vars(self) if name.startswith(("model_", "categories_"))]:
                delattr(self, name)  # an earlier fit may have had parts that this one lacks
            self.__dict__.update(to_attributes(find_categories(X), "categories_"))
        categories = self._categories()
        if categories is None:
            return self._check_rows(X, reset=reset, accept_sparse="csr", ensure_all_finite="allow-nan")
        try:
            validate_data(self, X, reset=reset, skip_check_array=True)
            return check_array(encode(X, categories), ensure_all_finite="allow-nan", input_name="X")
        except ValueError as error:
            raise InputError(str(error)) from error

    def _categories(self) -> Categories | None:
        return from_attributes(self, Categories | None, "categories_")

    def _rows(self, X: ArrayLike, batch: ArrayLike | None) -> Rows:
        check_is_fitted(self, "classes_")
        table = self._check_table(X, reset=False)
        model = from_attributes(self) if _is_current(self) else PrototypeModel(self)
        if batch is not None and not hasattr(self, "model_batches_names_"):
            raise InputError(
                "The model was fitted without batch, so it has nothing to align to. Give batch to fit too."
            )
        return Rows(table, model, _check_batch(X, batch, table.shape[0]))

    def _check_n_clusters(self) -> int | None:
        """`n_clusters`, if it is a number."""
        if isinstance(self.n_clusters, str):
            base.check_choice("n_clusters", self.n_clusters, ["auto"])
        elif self.n_clusters is not None:
            base.check_count("n_clusters", self.n_clusters)
            return self.n_clusters
        return None

    def _count_clusters(self, X: Matrix, n_classes: int) -> int | None:
        """The number of clusters, or None if the fit is to choose it."""
        if self.n_clusters == "auto" or (self.n_clusters is None and n_classes == 0):
            return None
        n_clusters = base.check_n_clusters(self.n_clusters, X, n_classes)
        if n_clusters < n_classes:
            message = f"n_clusters={n_clusters} is fewer than the {n_classes} labelled classes. Each gets a cluster."
            warnings.warn(message, stacklevel=3)
        return max(n_clusters, n_classes)

    def _describe(self, rows: Rows, side: SideInformation, fit: Fit) -> None:
        """Set the fitted attributes."""
        model = fit.model
        results = rows.map(lambda Z: np.hstack([model.distances(Z), model.memberships(Z)]))
        distances, memberships = results[:, :2], np.ascontiguousarray(results[:, 2:])
        self.typicality_ = model.typicality.levels(distances)
        self.outliers_ = (distances > model.typicality.limits).any(axis=1)
        self.doubtful_labels_ = description.doubtful_labels(fit, memberships, side.codes)

        classes = cluster_names(side.classes, memberships.shape[1])
        advice_if_flat = "The features may not tell these clusters apart."
        base.warn_if_degenerate(memberships, classes, 1 + 1 / model.clusters.exponent, advice_if_flat)
        description.impose_side_information(memberships, side, with_pairs=cautions.pairs_are_credible(fit))
        self._set_partition(classes, memberships)
        self._labelled, self._n_classes, self._batch = side.labelled, len(side.classes), rows.batch

        shown = description.describe_model(fit, rows.cluster_means(memberships), self._categories())
        self.__dict__.update(to_attributes(model) | to_attributes(shown, prefix=""))


def _check_batch(X: ArrayLike, batch: ArrayLike | None, n_rows: int) -> NDArray[np.str_] | None:
    if batch is None:
        return None
    warn_if_misaligned(X, batch, "batch")
    names = names_per_row(batch, n_rows, "batch")
    if (names == "").any():
        raise InputError(f"batch has no value for {(names == '').sum()} rows. Name their batch, or drop those rows.")
    return names
