"""GuidedFCM as a scikit-learn estimator."""

import warnings
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike, NDArray
from sklearn.base import OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.clustering import base
from ssfcm.clustering.blocks import RowBlocks, serial_blas
from ssfcm.clustering.guided import advice
from ssfcm.clustering.guided.fitting import Fit, fit_model
from ssfcm.clustering.guided.links import Links
from ssfcm.clustering.guided.model import Metric, Model, one_hot, sq_distances
from ssfcm.clustering.guided.sample import choose_rows, make_guide, restrict
from ssfcm.clustering.guided.scaling import Scaling, fit_scaling
from ssfcm.clustering.starts import distinct_rows, random_generator
from ssfcm.errors import InputError
from ssfcm.side_information import SideInformation, check_side_information, cluster_names

DOUBTFUL = 0.2  # a label is doubtful if the distances give it less than this share of the leading membership


class GuidedFCM(OneToOneFeatureMixin, TransformerMixin, base.FuzzyClusterer):
    """Fuzzy c-means in a metric learned from labels, pairs, both or neither. It needs no scaling and no tuning.

    With squared distances d2 in the learned metric, a row's membership of prototype p is proportional to
    weight_p * (1 + d2_p / radius_p**2) ** (-1 / (m - 1)), and a cluster's is the sum over its prototypes. The fit
    minimises the entropy-regularised c-means objective, with labelled rows held in their class, and then lowers the
    labelled rows' log-loss. The metric's shrinkage, the number of prototypes and m are chosen by leave-one-out.

    Parameters
    ----------
    n_clusters : int, "auto" or None
        Clusters beyond the labelled classes are new ones, which "auto" counts for itself.
        None means one per labelled class or, without labels, "auto".
    max_iter : int
        The most steps of the final iteration, and of the refinement.
    tol : float
        The iteration stops when the mean share of a row's membership that moves in a step is at most this.
    random_state : int, RandomState or None
        Draws the starts, the axes of a wide table and the sample of a long one.

    Attributes
    ----------
    classes_ : the labelled classes, sorted, then the new clusters.
    memberships_, labels_ : of the fitted rows, side information included.
    cluster_centers_ : the membership-weighted mean of each cluster.
    prototypes_, prototype_clusters_ : the points that distances are measured to, and their columns of `classes_`.
    feature_weights_ : each feature's share of the distances between prototypes. They sum to 1.
    outliers_ : whether each fitted row is far from every cluster.
    doubtful_labels_ : the rows whose given label the data contradict, worst first.
    selection_ : for each number of clusters tried, the "criterion" that decides (lowest wins) and validity indices.
    m_, n_iter_, objective_ : the fuzzifier, and the steps and objective of the final iteration.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> y[np.arange(150) % 5 > 0] = y[y == 2] = -1  # ten labels for each of two species, and none for the third
    >>> GuidedFCM("auto", random_state=0).fit(X, y).classes_.tolist()
    [0, 1, 2]
    """

    uses_labels: ClassVar[bool] = True

    def __init__(
        self, n_clusters: int | str | None = None, *, max_iter: int = 300, tol: float = 1e-3, random_state: Any = None
    ) -> None:
        self.n_clusters = n_clusters
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        must_link: ArrayLike | None = None,
        cannot_link: ArrayLike | None = None,
    ) -> "GuidedFCM":
        """Cluster the rows of X. In `y`, -1, None or NaN marks an unlabelled row; pairs are (p, 2) row numbers."""
        base.check_count("max_iter", self.max_iter)
        base.check_number("tol", self.tol)
        table = self._check_rows(X, reset=True)
        side = check_side_information(len(table), y, must_link, cannot_link)
        n_clusters = self._count_clusters(table, len(side.classes))
        rng = random_generator(self.random_state)
        rows = choose_rows(table, side, n_clusters or 1, rng)
        sample, sample_side = table[rows], restrict(side, rows)
        fit = self._fit_sample(sample, sample_side, n_clusters, rng)
        self._describe(table, side, rows[sample_side.labelled], fit.own_shares)
        if sample.shape[1] >= len(sample):
            # The metric of so wide a table bends to the fitted rows, and says little of how far a new one is.
            self.outlier_limits_ *= [np.inf, self._optimism(sample, sample_side, rng)]
        base.warn_if_cut_short(self, fit.partition.change)
        if not fit.refined:
            message = f"GuidedFCM stopped refining on the labels at max_iter={self.max_iter}. Raise max_iter."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def transform(self, X: ArrayLike) -> Matrix:
        """Coordinates in which the learned distance is the Euclidean one. Column j stays closest to feature j."""
        check_is_fitted(self, "classes_")
        return self._coordinates(self._check_rows(X, reset=False))

    def predict_outliers(self, X: ArrayLike) -> NDArray[np.bool_]:
        """Which new rows are far from every cluster. For the fitted rows, see `outliers_`."""
        check_is_fitted(self, "classes_")
        return self._outliers(self._check_rows(X, reset=False))

    def suggest_labels(self, X: ArrayLike, n: int = 10) -> Indices:
        """Up to `n` unlabelled rows of the fitted X whose labels would help most, best first."""
        check_is_fitted(self, "classes_")
        base.check_count("n", n, least=0)
        table = self._check_rows(X, reset=False)
        if len(table) != len(self.labels_):
            raise InputError(f"X has {len(table)} rows, but {len(self.labels_)} were fitted. Give the X of the fit.")
        rows = np.flatnonzero(~self._labelled)
        if n == 0 or len(rows) == 0:
            return rows[:0]
        needs = advice.need_for_label(self.memberships_[rows], self._n_classes)
        order = np.argsort(-needs, kind="stable")
        pool = order[: advice.POOL]
        chosen = pool[advice.cover(self._coordinates(table[rows[pool]]), needs[pool], min(n, len(pool)))]
        return rows[np.concatenate([chosen, order[len(pool) : n]])]

    def _count_clusters(self, X: Matrix, n_classes: int) -> int | None:
        """The number of clusters, or None if the fit is to choose it."""
        if isinstance(self.n_clusters, str):
            base.check_choice("n_clusters", self.n_clusters, ["auto"])
            return None
        if self.n_clusters is None and n_classes == 0:
            return None
        n_clusters = base.check_n_clusters(self.n_clusters, X, n_classes)
        if n_clusters < n_classes:
            message = f"n_clusters={n_clusters} is fewer than the {n_classes} labelled classes. Each gets a cluster."
            warnings.warn(message, stacklevel=3)
        return max(n_clusters, n_classes)

    def _fit_sample(self, sample: Matrix, side: SideInformation, n_clusters: int | None, rng: RandomState) -> Fit:
        guide = make_guide(side)
        scaling, varying = fit_scaling(sample)
        varying[0] |= not varying.any()  # identical rows still get their one cluster
        standard = scaling.inward(sample)[:, varying]
        means, deviations = standard.mean(axis=0), standard.std(axis=0)
        deviations[deviations == 0] = 1
        with serial_blas():
            fit = fit_model((standard - means) / deviations, guide, n_clusters, self.max_iter, self.tol, rng)
        self._store(fit, scaling, varying, means, deviations)
        self.feature_weights_ = self._feature_weights(fit.partition.memberships.sum(axis=0) + 1e-300)
        plain = scaling.linear(sample).std(axis=0)
        self.plain_scales_ = np.divide(1, plain, out=np.zeros_like(plain), where=varying & (plain > 0))
        self.outlier_limits_: Vector = advice.outlier_limits(self._by_block(sample, self._distances_from_clusters, 2))
        return fit

    def _optimism(self, sample: Matrix, side: SideInformation, rng: RandomState) -> float:
        """How much farther new rows lie than fitted ones, in plain units, by a fit that holds a quarter out."""
        by_label = [np.flatnonzero(side.codes == code) for code in np.unique(side.codes)]
        held = np.concatenate([rng.permutation(rows)[3::4] for rows in by_label])
        if len(held) == 0:
            return 1.0
        kept = np.setdiff1d(np.arange(len(sample)), held)
        n_clusters = max(len(distinct_rows(sample, kept, len(self.classes_))), len(side.classes))
        again = clone(self)
        again._fit_sample(sample[kept], restrict(side, kept), n_clusters, rng)
        new, fitted = (np.median(again._distances_from_clusters(sample[rows])[:, 1]) for rows in (held, kept))
        return float(max(new / fitted, 1)) if fitted > 1e-3 else 1.0

    def _store(self, fit: Fit, scaling: Scaling, varying: Vector, means: Vector, deviations: Vector) -> None:
        """Keep the model as public arrays over all the features, with the standardisation folded into the metric."""

        def widened(values: Matrix) -> Matrix:
            full = np.zeros((*values.shape[:-1], len(varying)))
            full[..., varying] = values
            return full

        model = fit.model
        self.feature_locations_, self.feature_spreads_ = scaling
        self.feature_scales_ = widened(model.metric.scales / deviations)
        self.axes_, self.axis_stretches_ = widened(model.metric.axes), model.metric.stretches
        self.prototypes_ = scaling.outward(widened(model.prototypes * deviations + means))
        self.prototype_clusters_ = model.owners
        self.prototype_radii_, self.prototype_log_weights_ = np.sqrt(model.sq_radii), model.log_weights
        self.m_ = 1 + 1 / model.exponent
        self.n_iter_, self.objective_ = fit.partition.n_iter, fit.partition.objective
        self.selection_ = fit.selection

    def _describe(self, X: Matrix, side: SideInformation, left_out: Indices, own_shares: Vector) -> None:
        """Everything that is said of the fitted rows."""
        memberships = self._memberships(X)
        classes = cluster_names(side.classes, memberships.shape[1])
        base.warn_if_degenerate(memberships, classes, self.m_, "The features may not tell these clusters apart.")
        labelled = np.flatnonzero(side.labelled)
        support = np.ones(len(X))
        support[labelled] = memberships[labelled, side.codes[labelled]] / memberships.max(axis=1)[labelled]
        support[left_out] = np.minimum(support[left_out], own_shares / np.maximum(1 - own_shares, own_shares))
        doubtful = np.flatnonzero(support < DOUBTFUL)
        self.doubtful_labels_ = doubtful[np.argsort(support[doubtful], kind="stable")]
        links = Links(side.must_link, side.cannot_link)
        memberships[labelled] = one_hot(side.codes[labelled], len(classes))
        if len(links):
            memberships[links.rows] = links.enforce(memberships[links.rows], side.labelled[links.rows])
        self._set_partition(classes, memberships)
        self._labelled, self._n_classes = side.labelled, len(side.classes)
        self.outliers_ = self._outliers(X)
        scaling, masses = self._scaling(), memberships.sum(axis=0) + 1e-300
        sums = sum(memberships[rows].T @ scaling.linear(X[rows]) for rows in RowBlocks(*X.shape).slices)
        self.cluster_centers_ = sums / masses[:, None] * scaling.spreads + scaling.locations

    def _feature_weights(self, masses: Vector) -> Vector:
        """Each cluster counts once, and its prototypes by their `masses`: one for a few odd rows must not dominate."""
        owners, points = self.prototype_clusters_, self._coordinates(self.prototypes_)
        shares = masses / np.bincount(owners, masses)[owners]
        contrasts = shares @ (points - np.average(points, axis=0, weights=shares)) ** 2
        contrasts += 1e-12 * self.feature_scales_**2
        return contrasts / contrasts.sum()

    def _scaling(self) -> Scaling:
        return Scaling(self.feature_locations_, self.feature_spreads_)

    def _model(self) -> Model:
        return Model(
            Metric(self.feature_scales_, self.axes_, self.axis_stretches_),
            self._scaling().inward(self.prototypes_),
            self.prototype_clusters_,
            self.prototype_radii_**2,
            self.prototype_log_weights_,
            1 / (self.m_ - 1),
        )

    def _by_block(self, X: Matrix, work: Callable[[Matrix], Matrix], width: int) -> Matrix:
        blocks, result = RowBlocks(*X.shape), np.empty((len(X), width))

        def fill(k: int) -> None:
            result[blocks.slices[k]] = work(X[blocks.slices[k]])

        with serial_blas():
            blocks.map(fill)
        return result

    def _memberships(self, X: Matrix) -> Matrix:
        scaling, model = self._scaling(), self._model()
        width = model.owners.max() + 1
        return self._by_block(X, lambda rows: model.memberships(model.sq_distances(scaling.inward(rows))), width)

    def _coordinates(self, X: Matrix) -> Matrix:
        scaling, metric = self._scaling(), self._model().metric
        return self._by_block(X, lambda rows: metric.apply(scaling.inward(rows)), X.shape[1])

    def _distances_from_clusters(self, X: Matrix) -> Matrix:
        """(n, 2): to the nearest prototype in its radii, and in plain units, where no feature is played down."""
        scaling, model = self._scaling(), self._model()
        learned = model.sq_distances(scaling.inward(X)) / model.sq_radii
        plain = sq_distances(*(scaling.linear(rows) * self.plain_scales_ for rows in (X, self.prototypes_)))
        return np.sqrt(np.column_stack([learned.min(axis=1), plain.min(axis=1)]))

    def _outliers(self, X: Matrix) -> NDArray[np.bool_]:
        return np.logical_or(*(self._by_block(X, self._distances_from_clusters, 2) > self.outlier_limits_).T)
