"""ShrunkMetric: its arguments, the steps of its fit, and what it says of its choice."""

import warnings
from dataclasses import replace
from typing import Any, ClassVar, Self, get_args

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from ssfcm.clustering.base import FuzzyClusterer, check_choice, check_count
from ssfcm.clustering.kmeans import KMeans
from ssfcm.clustering.ssfcm import SemiSupervisedFCM
from ssfcm.clustering.starts import distinct_rows
from ssfcm.config.base import Scaling
from ssfcm.learners.base import LinearMetric
from ssfcm.learners.coordinates import Standardised, standardise
from ssfcm.learners.gdml import GDML
from ssfcm.learners.lmnn import LMNN
from ssfcm.learners.mcml import MCML
from ssfcm.learners.nca import NCA
from ssfcm.methods.clusters import finite
from ssfcm.methods.estimators import pair_arguments, requires_labels
from ssfcm.methods.shrinkage import metrics
from ssfcm.methods.shrinkage.blending import (
    FOLD_TOL,
    NOTHING_HELD_OUT,
    RAW,
    STANDARDISED,
    choose_blend,
    describe,
    learn_by_fold,
)
from ssfcm.methods.shrinkage.evidence import Fold, Judge, fit_told, split
from ssfcm.methods.shrinkage.metrics import NonLinear
from ssfcm.utils.arrays import Matrix
from ssfcm.utils.errors import InputError
from ssfcm.utils.side_information import (
    SideInformation,
    aligned_with,
    check_side_information,
    encode_groups,
    sample_rows,
)

LEAST_ROWS, ROWS_PER_INFORMED = 1500, 20  # a longer table is sampled down to the larger of these
MOST_CLUSTERS = 10  # that are tried when pairs come with no clusterer


class ShrunkMetric(LinearMetric):
    """A learned metric, blended with the raw and the standardised Euclidean one as far as held-out evidence allows.

    The squared distance is `sum_k share_k d_k²`, where every d_k gives the rows the same total variance. The learner is
    fitted in each fold of the side information, and its d_k² is the mean over those fits. Blends are scored by the
    clusterer on the hidden labels and pairs, and averaged with weights that fall with each standard error by which
    they trail the best. With few labels for each class, the plain metrics keep most of the weight.

    Parameters
    ----------
    learner : an unfitted transformer. By default GDML, NCA, MCML and LMNN all take part; with pairs alone, GDML.
    clusterer : the unfitted clusterer that will follow. By default `SemiSupervisedFCM` or, with pairs alone, k-means
        with the number of clusters that suits the pairs best.
    scaling : "standard" or "minmax" if the transformed columns will be scaled before that clusterer sees them.
    n_folds : the number of folds of the labels and pairs.
    random_state : seeds the folds, and an estimator whose own `random_state` is None.

    Attributes
    ----------
    components_ : (d, d), such that `transform(X)` is `X @ components_.T`. Above 1,000 features it is a sparse array,
        and may have more rows. There is none if a learner that is not linear has a share.
    shares_ : the share of each metric by name. They sum to 1.
    choice_ : the same in a sentence.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> metric = ShrunkMetric(NCA()).fit(X, y)
    >>> metric.shares_["raw Euclidean"] < 0.01
    True
    """

    uses_labels: ClassVar[bool] = True

    def __init__(
        self,
        learner: Any = None,
        clusterer: Any = None,
        *,
        scaling: Scaling = "none",
        n_folds: int = 4,
        random_state: Any = 0,
    ) -> None:
        self.learner = learner
        self.clusterer = clusterer
        self.scaling = scaling
        self.n_folds = n_folds
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        must_link: ArrayLike | None = None,
        cannot_link: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn the metrics and choose their blend.

        Parameters
        ----------
        X : (n, d) all the rows that will be clustered, the unlabelled ones included.
        y : (n,) classes, with -1, None or NaN for an unlabelled row.
        must_link, cannot_link : (p, 2) row numbers.
        groups : (n,) such as each row's patient. The rows of a group are held out together.

        Returns
        -------
        The fitted metric.
        """
        self._check_parameters()
        y = aligned_with(X, y)
        groups = aligned_with(X, groups, "groups")
        rows = self._check_table(X, reset=True).astype(float, copy=False)
        side = check_side_information(len(rows), y, must_link, cannot_link)
        group_of = encode_groups(groups, len(rows))
        learners = self._learners(side)
        if len(distinct_rows(rows, range(len(rows)), 2)) < 2:
            raise InputError(f"X has no two rows that differ (n_samples={len(rows)}), so it defines no metric.")
        table = standardise(rows)
        seed = int(check_random_state(self.random_state).randint(2**31))
        rng = np.random.default_rng(seed)
        n_informed = int(side.informed.sum())
        sample = sample_rows(side, rng, None, max(LEAST_ROWS, ROWS_PER_INFORMED * n_informed) - n_informed)
        if not sample.all():
            side, rows, scores = side.take(sample), rows[sample], table.rows[sample]
            table = replace(table, rows=scores - scores.mean(axis=0))
        folds = split(side, group_of[sample], self.n_folds, rng)
        if not folds:
            self._set_blend([(1.0, metrics.standardised_metric(table))], table)
            self.shares_ = {RAW: 0.0, STANDARDISED: 1.0}
            self.choice_ = NOTHING_HELD_OUT
            return self

        with warnings.catch_warnings(action="ignore"):  # such warnings are about a fold, not about the user's data
            learned = [learn_by_fold(_for_folds(learner, seed), rows, table, folds) for learner in learners]
            judge = self._judge(side, table, folds, seed)
            self.shares_, blend = choose_blend(judge, table, [one for one in learned if any(one.by_fold)])
        failed = [one.name for one in learned if not any(one.by_fold)]
        if failed and self.learner is not None:
            # If it fails on all the side information too, the folds are not at fault, and its error is the answer.
            metrics.learned_metric(fit_told(self.learner, rows, side), rows, table)
        self._set_blend(blend, table)
        self.choice_ = describe(self.shares_, folds, failed)
        return self

    def transform(self, X: ArrayLike) -> Matrix:
        """Map rows so that Euclidean distances between them are those of the blend.

        Parameters
        ----------
        X : (n, d) rows in the units of the fitted table.

        Returns
        -------
        (n, k), which is `X @ components_.T` if every learner is linear.
        """
        check_is_fitted(self, "choice_")
        rows = self._check_table(X, reset=False)
        if hasattr(self, "components_"):
            return metrics.apply_components(self.components_, rows)
        curved = [scale * finite(fitted.transform(rows.copy()), "transformed rows") for scale, fitted in self._curved]
        return np.hstack([metrics.apply_components(self._linear_part, rows), *curved])

    @property
    def _n_features_out(self) -> int:
        return self._width

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_count("n_folds", self.n_folds, least=2)
        check_choice("scaling", self.scaling, get_args(Scaling))
        for name, needs, example in (("learner", "transform", "LMNN()"), ("clusterer", "fit", "FuzzyCMeans(3)")):
            value = getattr(self, name)
            if value is not None and (isinstance(value, type) or not (hasattr(value, "fit") and hasattr(value, needs))):
                raise InputError(f"{name} must be an estimator object such as {example}, but is {value!r}.")

    def _learners(self, side: SideInformation) -> list[Any]:
        has_labels = side.labelled.any()
        if not has_labels and not side.has_pairs:
            raise InputError(
                "ShrunkMetric requires y to be passed, but the target y is None or labels no row. "
                "Give some labels, or must_link and cannot_link pairs."
            )
        if self.learner is None:
            return [GDML(), NCA(), MCML(), LMNN()] if has_labels else [GDML()]
        if not has_labels and requires_labels(self.learner) and not pair_arguments(self.learner):
            name = type(self.learner).__name__
            raise InputError(f"{name} learns from labels, and there are none. With pairs alone, use GDML or DeBie.")
        return [self.learner]

    def _judge(self, side: SideInformation, table: Standardised, folds: list[Fold], seed: int) -> Judge:
        size = len(table.columns) ** 0.5
        if self.clusterer is not None:
            clusterer = _for_folds(self.clusterer, seed)
            if getattr(clusterer, "n_clusters", 0) is None and len(side.classes) > 1:
                clusterer.n_clusters = len(side.classes)
            return Judge(clusterer, folds, size, self.scaling)
        if side.labelled.any():
            return Judge(_for_folds(SemiSupervisedFCM(), seed), folds, size, self.scaling)
        # Pairs do not say how many clusters there are.
        most = len(distinct_rows(table.rows, range(len(table.rows)), MOST_CLUSTERS))
        judges = [Judge(KMeans(c, random_state=seed), folds, size, self.scaling) for c in range(2, most + 1)]
        return max(judges, key=lambda judge: judge.try_plain(table.rows / size).scores.mean())

    def _set_blend(self, blend: metrics.Blend, table: Standardised) -> None:
        """Store the blend at the total variance of the standardised table."""
        blend = [(share * len(table.columns), metric) for share, metric in blend]
        linear_part = metrics.blended_components(blend, table)
        curved = [(share, metric) for share, metric in blend if isinstance(metric, NonLinear)]
        self._width = linear_part.shape[0] + sum(metric.points.shape[1] for _, metric in curved)
        if curved:
            self.__dict__.pop("components_", None)  # of an earlier fit
            self._linear_part = linear_part
            self._curved = [(share**0.5 * metric.scale, metric.transformer) for share, metric in curved]
        else:
            self.components_ = linear_part


def _for_folds(estimator: Any, seed: int) -> Any:
    """A copy that is reproducible and, if it is one of ours, stops early."""
    copy = clone(estimator, safe=False)
    if getattr(copy, "random_state", 0) is None:
        copy.random_state = seed
    if isinstance(copy, LinearMetric | FuzzyClusterer) and isinstance(tol := getattr(copy, "tol", None), float):
        copy.set_params(tol=max(tol, FOLD_TOL) if tol >= 0 else tol)
    return copy
