"""GuidedFCM as a scikit-learn estimator."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from ssfcm.clustering import base
from ssfcm.clustering.blocks import serial_blas
from ssfcm.clustering.guided import cautions, description
from ssfcm.clustering.guided.arguments import check_batch, count_new_clusters, fewest_clusters, whole_sample
from ssfcm.clustering.guided.fitting import Fit, fit_model
from ssfcm.clustering.guided.model import GuidedModel
from ssfcm.clustering.guided.priors import in_no_class, log_of_prior
from ssfcm.clustering.guided.rows import Rows
from ssfcm.clustering.guided.sample import choose_columns, draw_rows
from ssfcm.clustering.starts import random_generator
from ssfcm.model_selection import suggestions
from ssfcm.model_selection.calls import FdrCurve, Placement, fitted_calls, make_calls
from ssfcm.preprocessing.categories import FrameEncoder, has_text_columns
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.errors import InputError
from ssfcm.utils.moments import Table
from ssfcm.utils.side_information import (
    SideInformation,
    aligned_with,
    check_side_information,
    cluster_names,
)


class GuidedFCM(OneToOneFeatureMixin, TransformerMixin, base.FuzzyClusterer):
    """Fuzzy c-means in a metric learned from labels, pairs, both or neither. It needs no scaling and no tuning.

    The clusters are Student t distributions that share one metric, fitted by EM with the labelled rows held in their
    classes. A kernel in that metric lets a class take any shape, as far as held-out labels bear that out. A row is
    assigned only if it is like its cluster and sure enough. docs/guided.md states the model in full.

    Parameters
    ----------
    n_clusters : int, "auto" or None
        Clusters beyond the labelled classes are new ones, which "auto" counts for itself.
        None means one per labelled class or, without labels, "auto".
    error_rate : float
        The most that the assigned rows are expected to be wrong, from 0 to 0.5.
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
    assigned_ : ndarray of shape (n_rows,)
        Whether each fitted row's cluster in `labels_` can be relied on. It is True for a labelled row.
    doubts_ : ndarray of shape (n_rows,)
        The chance that each fitted row's cluster is wrong, without its label or pairs. It is 1 outside the support.
    typicality_, outliers_ : ndarray of shape (n_rows,)
        How central each fitted row is in its cluster, from 0 to 1, and whether it is far from every cluster.
    doubtful_labels_, doubtful_memberships_ : ndarray
        The rows whose given label the data contradict, worst first, and their memberships when they were held out.
    feature_weights_ : ndarray of shape (n_features,)
        Each feature's share of the distances between the prototypes. They sum to 1.
    cluster_centers_, prototypes_ : ndarray of shape (n_clusters, n_columns)
        The membership-weighted means, and the robust centres that distances are measured to. A text column counts as
        a column per category, as `get_feature_names_out` lists them.
    is_calibrated_ : bool
        Whether any label could be held out, so that the memberships are fitted to be probabilities.
    selection_ : dict of ndarray
        For each number of clusters tried, the "criterion" that decides (lowest wins) and validity indices.
    preparation_sentences_ : list of str
        What was done to the table, for a methods section.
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
    chooses_n_clusters: ClassVar[bool] = True
    gives_probabilities: ClassVar[bool] = True
    model_: GuidedModel
    encoder_: FrameEncoder | None

    def __init__(
        self,
        n_clusters: int | str | None = None,
        *,
        error_rate: float = 0.05,
        max_iter: int = 300,
        tol: float = 1e-3,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.error_rate = error_rate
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
        prior: ArrayLike | None = None,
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
        prior : array-like or DataFrame of shape (n_rows, n_classes), optional
            How plausible each class is for each row, beside 1 for "none of these". A label is a 1 among zeros, a
            parent class is a 1 for each of its children, and a row of which nothing is known is all ones. A row of
            zeros is in no class. A DataFrame's columns name the classes. Otherwise they are the classes 0, 1, ...
            if y holds no others, or else those of y in sorted order.

        Returns
        -------
        self
        """
        base.check_number("error_rate", self.error_rate, most=0.5)
        base.check_count("max_iter", self.max_iter)
        base.check_number("tol", self.tol)
        table, rng = self._check_table(X, reset=True), random_generator(self.random_state)
        side = check_side_information(table.shape[0], aligned_with(X, y), must_link, cannot_link)
        whole = whole_sample(table, X, side, batch, groups, prior)
        n_classes = len(whole.side.classes)

        sample, columns = choose_columns(draw_rows(whole, fewest_clusters(self.n_clusters, n_classes), rng))
        n_new = count_new_clusters(self.n_clusters, sample.X, n_classes)
        with serial_blas():
            fit = fit_model(sample, columns.used, n_new, self.max_iter, self.tol, rng)
        self.model_ = fit.model
        encoded = [self.encoder_.sentence] if self.encoder_ and self.encoder_.sentence else []
        self.preparation_sentences_ = [*encoded, *columns.sentences, *fit.model.preparation.sentences]
        rows = Rows(table, fit.model, whole.batch)
        self._describe(rows, whole.side, fit)
        base.warn_if_cut_short(self, fit.mixture.change)
        cautions.warn_of_confounded_batches(fit.model)
        cautions.warn_of_unplaced_batches(rows.unplaced)
        cautions.warn_of_unused_columns(self.get_feature_names_out()[columns.only_with_labels])
        return self

    def predict_proba(self, X: ArrayLike, batch: ArrayLike | None = None) -> Matrix:
        """How sure each row's cluster is, from distances alone. Among labelled classes these are calibrated chances.

        Parameters
        ----------
        X : array-like, sparse matrix or DataFrame of shape (n_rows, n_features)
        batch : array-like of shape (n_rows,), optional
            A batch that the fit did not see is aligned to the classes, from all its rows here. If nothing identifies
            its shift, none of its rows is assigned. Without `batch`, no row is shifted.

        Returns
        -------
        memberships : ndarray of shape (n_rows, n_clusters)
            A column for each of `classes_`. Each row sums to 1.
        """
        rows = self._rows(X, batch)
        return rows.map(lambda Z: rows.model.of_clusters(rows.model.probabilities(Z)))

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

    def predict_assigned(self, X: ArrayLike, batch: ArrayLike | None = None) -> NDArray[np.bool_]:
        """Which rows are like their cluster, and sure enough for `error_rate`.

        Parameters
        ----------
        X, batch : as in `predict_proba`

        Returns
        -------
        is_assigned : ndarray of shape (n_rows,)
        """
        base.check_number("error_rate", self.error_rate, most=0.5)
        return make_calls(self.place(X, batch), self.fdr_curve_, self.error_rate).assigned

    def place(self, X: ArrayLike, batch: ArrayLike | None = None) -> Placement:
        """The answers of the other methods in one pass. The rows are not yet called.

        Parameters
        ----------
        X, batch : as in `predict_proba`

        Returns
        -------
        placement : named tuple of memberships, error_probabilities, outliers and typicality
        """
        return self._rows(X, batch).place()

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

    def predict_typicality(self, X: ArrayLike, batch: ArrayLike | None = None) -> Vector:
        """How central each row is in its cluster.

        Parameters
        ----------
        X, batch : as in `predict_proba`

        Returns
        -------
        typicality : ndarray of shape (n_rows,)
            From 0 to 1: about the share of rows like the fitted ones that lie farther out.
        """
        return self.place(X, batch).typicality

    def predict_outliers(self, X: ArrayLike, batch: ArrayLike | None = None) -> NDArray[np.bool_]:
        """Which rows are far from every cluster.

        Parameters
        ----------
        X, batch : as in `predict_proba`

        Returns
        -------
        is_outlier : ndarray of shape (n_rows,)
        """
        return self.place(X, batch).outliers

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
        table = self._check_table(X, reset=False)
        if table.shape[0] != len(self.labels_):
            raise InputError(
                f"X has {table.shape[0]} rows, but {len(self.labels_)} were fitted. Give the X of the fit."
            )
        rows, in_metric = Rows(table, self.model_, self._batch), self.model_.terms[0].network.points
        # A row that is unlike its cluster is in doubt, however high its membership.
        uncertainty = np.maximum(suggestions.class_uncertainty(self.memberships_[:, : self._n_classes]), self.doubts_)
        return suggestions.rows_to_label(self._labelled, uncertainty, lambda some: in_metric(rows.prepared(some)), n)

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
        names = super().get_feature_names_out(input_features)
        return names if self.encoder_ is None else np.array(self.encoder_.feature_names(names), dtype=object)

    def _points(self, X: ArrayLike, batch: ArrayLike | None) -> Matrix:
        """The distances of `transform` in the metric's own few coordinates."""
        rows = self._rows(X, batch)
        return rows.map(rows.model.terms[0].network.points)

    def _check_table(self, X: ArrayLike, *, reset: bool) -> Table:
        if reset:
            self.encoder_ = FrameEncoder().fit(X) if has_text_columns(X) else None
        if self.encoder_ is None:
            return self._check_rows(X, reset=reset, accept_sparse="csr", ensure_all_finite="allow-nan")
        try:
            validate_data(self, X, reset=reset, skip_check_array=True)
            return check_array(self.encoder_.transform(X), ensure_all_finite="allow-nan", input_name="X")
        except ValueError as error:
            raise InputError(str(error)) from error

    def _rows(self, X: ArrayLike, batch: ArrayLike | None) -> Rows:
        check_is_fitted(self, "classes_")
        table = self._check_table(X, reset=False)
        rows = Rows(table, self.model_, check_batch(X, batch, table.shape[0]))
        cautions.warn_of_unplaced_batches(rows.unplaced)
        return rows

    def _describe(self, rows: Rows, side: SideInformation, fit: Fit) -> None:
        """Set the fitted attributes."""
        model, prior = fit.model, side.prior

        def log_prior(block: slice) -> Matrix | float:
            # A row that is in no class, where there is no other cluster, keeps finite odds among the classes.
            return 0 if prior is None else log_of_prior(prior[block], model.n_clusters)[:, model.owners].clip(-700)

        self.placement_ = placed = rows.place(log_prior)
        memberships, self.doubts_, self.outliers_, self.typicality_, _ = placed
        self.doubtful_labels_, self.doubtful_memberships_ = description.doubtful_labels(fit, memberships, side.codes)
        self.m_, self.is_calibrated_ = description.fuzzifier(fit), len(fit.held_out_rows) > 0
        self.n_iter_, self.objective_ = len(fit.mixture.objectives), fit.mixture.objectives[-1]
        self.selection_ = fit.selection

        classes = cluster_names(side.classes, model.n_clusters)
        advice = "The features may not tell these clusters apart."
        base.warn_if_degenerate(memberships[:, model.owners], classes[model.owners], self.m_, advice)
        memberships = memberships.copy()
        description.impose_side_information(memberships, side, cautions.pairs_are_credible(fit.pair_reliability))
        self._set_partition(classes, memberships)
        self._labelled, self._n_classes, self._batch = side.labelled, len(side.classes), rows.batch

        # Held-out labels stand for the rows that `predict_assigned` may meet, in case few of these are unlabelled.
        self.fdr_curve_ = FdrCurve.of(self.doubts_[~side.labelled], 1 - fit.held_out_memberships.max(axis=1))
        self.doubts_[in_no_class(side) & (memberships.argmax(axis=1) < len(side.classes))] = 1
        placed = make_calls(placed, self.fdr_curve_, self.error_rate)
        self.assigned_ = fitted_calls(placed, memberships.argmax(axis=1), side.labelled)

        n_columns = rows.X.shape[1]
        sources = np.arange(n_columns) if self.encoder_ is None else self.encoder_.sources
        self.feature_weights_ = np.bincount(sources, description.column_weights(fit, n_columns))
        self.cluster_centers_ = rows.cluster_means(memberships)
        self.prototypes_ = description.prototypes(fit, self.cluster_centers_)
