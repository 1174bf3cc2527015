"""Semi-supervised fuzzy c-means (Pedrycz and Waletzky 1997), as Lai, Garibaldi and Reps 2014 run it."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from ssfcm.clustering import base, kernels, pedrycz
from ssfcm.clustering.blocks import Blocks, RowBlocks, as_block, serial_blas
from ssfcm.clustering.cmeans import memberships_by_block, memberships_to_centres
from ssfcm.clustering.starts import random_generator, sample_size, spread_centres
from ssfcm.clustering.whitening import column_moments, whiten
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.errors import InputError
from ssfcm.utils.side_information import UNLABELLED, aligned_with, cluster_names, encode_labels

DISTANCES = ("euclidean", "mahalanobis", "fuzzy_mahalanobis", "kernel")
_ADVICE = "This method fixes m at 2. GuidedFCM and FuzzyCMeans can use a lower m."


class SemiSupervisedFCM(base.FuzzyClusterer):
    """Minimise sum_ij (u_ij² + alpha (u_ij - f_ij b_i)²) d²(x_i, v_j), where f holds the labels as memberships.

    The method is Pedrycz and Waletzky's (1997), and the defaults are those of Lai, Garibaldi and Reps 2014.

    Parameters
    ----------
    n_clusters : by default the number of labelled classes, or 2 without labels.
    distance : "euclidean", "mahalanobis" (one covariance of all the rows), "fuzzy_mahalanobis" (one per cluster)
        or "kernel" (Gaussian).
    alpha : the weight of the labels. By default the number of rows per labelled row.
    confidence : f for a labelled row's own class. The other clusters share the rest equally.
    anchor_unlabelled : True holds unlabelled rows to f = 1/c (b = 1, as Lai et al. do); False frees them (b = 0).
    center_update : "paper" weighs rows by u². "exact" uses the objective's weights, and so never raises it.
    max_iter, tol : stop when no distance-only membership moves by `tol`.
    random_state : seeds the centres of the clusters that have no labelled class. Nothing else is random.

    Attributes
    ----------
    memberships_ : with the pull of its label for a labelled row; from distances alone for the others.
    cluster_centers_, labels_, classes_, objective_, n_iter_, alpha_.
    kernel_width_, whitening_, cluster_whitenings_ : what the chosen distance needs.

    >>> SemiSupervisedFCM().fit([[0], [1], [8], [9]], ["low", None, None, "high"]).labels_.tolist()
    ['low', 'low', 'high', 'high']
    """

    uses_labels = True

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        distance: str = "euclidean",
        alpha: float | None = None,
        confidence: float = 0.9,
        anchor_unlabelled: bool = True,
        center_update: str = "paper",
        max_iter: int = 1000,
        tol: float = 1e-5,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.distance = distance
        self.alpha = alpha
        self.confidence = confidence
        self.anchor_unlabelled = anchor_unlabelled
        self.center_update = center_update
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Cluster the rows of X.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,), optional
            Classes, with -1, None or NaN for an unlabelled row.

        Returns
        -------
        self
        """
        self._check_parameters()
        rows = self._check_rows(X, reset=True)
        y = aligned_with(X, y)
        labelled_classes, codes = encode_labels(y, len(rows))
        c = base.check_n_clusters(self.n_clusters, rows, len(labelled_classes))
        classes = cluster_names(labelled_classes, c)
        labelled = np.flatnonzero(codes != UNLABELLED)
        self.alpha_ = 0.0  # without labels the method is plain fuzzy c-means
        if len(labelled):
            self.alpha_ = len(rows) / len(labelled) if self.alpha is None else float(self.alpha)
        data = Blocks(rows)
        with serial_blas():
            supervision, memberships, change = self._iterate(rows, data, codes, c)
            base.warn_if_cut_short(self, change)
            base.warn_if_degenerate(memberships, classes, 2, _ADVICE)
        for part in np.array_split(labelled, len(data.slices)):
            memberships[part] = supervision.memberships(memberships[part], codes[part])
        self._set_partition(classes, memberships)
        return self

    def _check_parameters(self) -> None:
        base.check_choice("distance", self.distance, DISTANCES)
        base.check_choice("center_update", self.center_update, ("paper", "exact"))
        base.check_choice("anchor_unlabelled", self.anchor_unlabelled, (True, False))
        base.check_number("alpha", 0 if self.alpha is None else self.alpha)
        base.check_number("confidence", self.confidence, 0, 1)
        base.check_count("max_iter", self.max_iter)
        base.check_number("tol", self.tol)

    def _label_memberships(self, n_classes: int, c: int) -> Matrix:
        """f: a row for each class, and a last one for the unlabelled rows."""
        table = np.full((n_classes + 1, c), 1 / c)
        if c > 1 and n_classes:
            if self.confidence <= 1 / c:
                raise InputError(f"confidence={self.confidence} must be above 1/{c}, or a label says nothing.")
            table[:-1] = np.where(np.eye(n_classes, c), self.confidence, (1 - self.confidence) / (c - 1))
        return table

    def _iterate(self, rows: Matrix, data: Blocks, codes: Indices, c: int) -> tuple[pedrycz.LabelTerm, Matrix, float]:
        """Fit the centres and the distance. Returns the distance-only memberships, and their last change."""
        n_classes = int(codes.max()) + 1
        first = self._label_memberships(n_classes, c)
        targets = first.copy()
        targets[-1] *= self.anchor_unlabelled
        supervision = pedrycz.LabelTerm(codes, targets, self.alpha_, self.center_update == "exact")
        whitening = whiten(data, float(np.finfo(rows.dtype).eps)) if "mahalanobis" in self.distance else None
        iteration: pedrycz.Supervised
        if self.distance == "kernel":
            sq_width = float(column_moments(data)[1].sum()) or 1.0
            self.kernel_width_ = sq_width**0.5 * data.unit
            iteration = pedrycz.KernelSupervised(data, supervision, sq_width)
        elif self.distance == "fuzzy_mahalanobis":
            iteration = pedrycz.GustafsonKessel(data, supervision)
        else:
            iteration = pedrycz.Supervised(data, supervision)

        centres = iteration.start(first)
        if c > n_classes:  # f is the same for every cluster without a class, so their centres would never part
            rng = random_generator(self.random_state)
            sample = data.sample(sample_size(c), rng)
            points = np.hstack(sample.map(sample.block)).T
            class_means = iteration.means(np.eye(n_classes + 1, c))[:n_classes]
            centres[n_classes:] = spread_centres(points, c, rng, class_means)[n_classes:]
        run = iteration.run(centres, self.max_iter - 1, self.tol)

        self.n_iter_, self.objective_, centres = run.n_iter + 1, run.objective, run.centres
        if whitening is not None:
            self.whitening_ = whitening.forward / data.unit
            centres = centres @ whitening.backward + whitening.mean
        elif self.distance == "euclidean":
            self.objective_ *= data.unit * data.unit
        if isinstance(iteration, pedrycz.GustafsonKessel):
            self.cluster_whitenings_ = iteration.factors
        self.cluster_centers_ = data.outward(centres)
        return supervision, iteration.take_memberships(), run.change

    def _memberships(self, X: Matrix) -> Matrix:
        centres = self.cluster_centers_
        if self.distance == "euclidean":
            return memberships_to_centres(X, centres, 2)

        def inward(rows: Matrix) -> Matrix:
            block = as_block(rows, centres[0])
            return block / self.kernel_width_ if self.distance == "kernel" else self.whitening_.T @ block

        def distances(rows: Matrix) -> Matrix:
            if self.distance == "fuzzy_mahalanobis":
                return pedrycz.factored_distances(inward(rows), mapped, self.cluster_whitenings_)
            sq = kernels.sq_distances(inward(rows), mapped, None)
            return kernels.kernel_distances(sq, 1.0) if self.distance == "kernel" else sq

        cuts = RowBlocks(*X.shape)  # before BLAS is held to one thread, which would read as our limit too
        with serial_blas():
            mapped = np.ascontiguousarray(inward(centres).T)
            return memberships_by_block(X, cuts, len(centres), 2, distances)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The cluster of the nearest centre.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)

        Returns
        -------
        labels : ndarray of shape (n_rows,)
            Values from `classes_`.
        """
        if self.distance != "kernel":
            return super().predict(X)
        # Far from every centre the kernel distances all round to 2, but they rank as the Euclidean ones do.
        check_is_fitted(self, "classes_")
        memberships = memberships_to_centres(self._check_rows(X, reset=False), self.cluster_centers_, 2)
        return self.classes_[memberships.argmax(axis=1)]
