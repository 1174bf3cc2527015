"""Whether new rows are on a model's scale. Other units, or a scaling or PCA of their own, would give wrong calls."""

from typing import Any

import numpy as np

from ssfcm.analysis.clustered import Clustered
from ssfcm.io.dataset import Dataset
from ssfcm.methods.model import Model, Placement
from ssfcm.preprocessing.alignment import are_centred, are_own_components
from ssfcm.preprocessing.values import Log
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.errors import InputError, listing
from ssfcm.utils.geometry import FEWEST_ROWS, TINY
from ssfcm.utils.moments import Table, dense, means_and_spreads

_FAR = 3  # standard deviations, or a factor on them
_FEWEST_ROWS = 3
_ROWS_FOR_UNITS = 10
_LEAST_WEIGHT = 0.05  # of a feature that matters
_OTHER_UNITS, _OTHER_UNITS_IN_A_BATCH = 1.5, 5  # factors beyond every cluster's mean
_FIRST_COLUMNS = 20


def scale_summary(fitted: Clustered) -> dict[str, Any]:
    """What a model keeps for these checks: the clusters' means and spreads in the features that matter."""
    X, kept = fitted.table.X, fitted.model.selection.kept
    columns = kept[fitted.feature_weights >= _LEAST_WEIGHT]
    values, large = X[:, columns], np.flatnonzero(np.bincount(fitted.clusters) >= FEWEST_ROWS)
    of_clusters = np.array([means_and_spreads(values[fitted.clusters == k]) for k in large if len(columns)])
    return {
        "columns": columns,
        "of_clusters": of_clusters,
        "n_rows": X.shape[0],
        "third_moment": _third_moment(X, kept),
    }


def check_scale(model: Model, table: Dataset, placed: Placement) -> list[str]:
    """Refuse a table on another scale. If it may just as well hold another kind of row, say why none is called."""
    summary, is_aligned = (model.cohort or {}).get("scale"), table.batches is not None and model.aligns_batches
    if not is_aligned:
        _check_whole_table(model, table, placed)
    if summary is None or len(table.ids) < _ROWS_FOR_UNITS:
        return []
    is_alike = np.isclose(_third_moment(table.X, model.selection.kept), summary["third_moment"], rtol=1e-3)
    if is_alike and len(table.ids) == summary["n_rows"]:
        return []  # the fitted table itself
    _check_own_scaling(model, table, summary["n_rows"], is_aligned)
    return _check_units(model, table, summary, _OTHER_UNITS_IN_A_BATCH if is_aligned else _OTHER_UNITS)


def _third_moment(X: Table, kept: Indices) -> float:
    """It tells the fitted table from another, even if both were standardised."""
    moments, first = [], X[:, kept[:_FIRST_COLUMNS]]
    for column in range(first.shape[1]):  # one at a time, since a million rows in double precision are large
        values = dense(first[:, [column]])
        mean, spread = means_and_spreads(values)
        lengths = np.abs(np.nan_to_num((values - mean) / (spread + TINY)))
        moments.append(np.mean(lengths**2 * lengths))
    return float(np.mean(moments))


def _check_whole_table(model: Model, table: Dataset, placed: Placement) -> None:
    selection = model.selection
    means, spreads = (values[selection.kept] for values in means_and_spreads(table.X))
    scatter = selection.spreads if selection.spreads.any() else spreads  # a model need not know its own
    varies = (scatter > 0) & ((spreads > 0) | (means != 0))
    if varies.any() and len(table.ids) >= _FEWEST_ROWS:
        shift = np.median(np.abs(means - selection.centres)[varies] / scatter[varies])
        stretch = np.median(spreads[varies] / scatter[varies])
        is_changed = shift > _FAR or (shift > 1 and not 1 / _FAR < stretch < _FAR)
        if is_changed and np.mean(placed.outliers) > 0.5:
            takes_logs = model.encoding.values.find(Log)
            cause = "The model takes logarithms itself: was this table logged already? " if takes_logs else ""
            raise InputError(
                f"The whole table is on another scale than the model's: as prepared, a typical feature is at "
                f"{np.median(means):.3g} here, and was at {np.median(selection.centres):.3g}. {cause}"
                "Give it in the units of the table that was fitted."
            )


def _check_own_scaling(model: Model, table: Dataset, n_fitted: int, is_aligned: bool) -> None:
    selection, n_rows = model.selection, len(table.ids)
    means, spreads = (values[selection.kept] for values in means_and_spreads(table.X))
    if not are_centred(means, spreads, n_rows):
        return
    # The model may have been fitted to a part of this very table.
    was_centred = are_centred(selection.centres, selection.spreads, n_fitted)
    if not was_centred and np.median(np.abs(selection.centres) - selection.spreads) < 0:
        return
    if are_own_components(table.X, selection.kept):
        raise InputError(
            "The columns are centred and uncorrelated, so they are principal components of these rows alone, and not "
            "the model's axes. Fit and predict on the features themselves, or project these rows on the first PCA."
        )
    if not is_aligned:
        raise InputError(
            "The columns were centred or scaled on these rows alone, so their values depend on which classes the rows "
            "hold. Give the values before scaling, and fit with --scale columns; or name these rows' cohort in a "
            "column, and give that as --batch-column."
        )


def _check_units(model: Model, table: Dataset, summary: dict[str, Any], factor: float) -> list[str]:
    if not len(summary["of_clusters"]):
        return []
    values, fitted = dense(table.X[:, summary["columns"]]), np.searchsorted(model.selection.kept, summary["columns"])
    overall = np.array([[model.selection.centres[fitted], model.selection.spreads[fitted]]])
    known = np.concatenate([summary["of_clusters"], overall])
    suspects = [
        j for j, column in enumerate(values.T) if _is_multiple(column[~np.isnan(column)], known[:, :, j], factor)
    ]
    if not suspects:
        return []
    names = listing(
        f"'{table.feature_names[summary['columns'][j]]}' (mean {np.nanmean(values[:, j]):.3g}, against "
        f"{overall[0, 0, j]:.3g} in the fit)"
        for j in suspects
    )
    if _holds_known_mix(model, table, summary["columns"][suspects]):
        raise InputError(f"These columns seem to be in other units than the model's: {names}. Convert them.")
    return [f"No row is called. These columns are in other units, or the rows are of a kind of their own: {names}."]


def _is_multiple(values: Vector, known: Matrix, factor: float) -> bool:
    """Whether amounts lie beyond every cluster's, with a coefficient of variation like theirs, as units leave it."""
    means, spreads = known.T
    if len(values) < _ROWS_FOR_UNITS or values.min() < 0 or not values.any() or not means.min() > 0:
        return False
    mean, error, (low, high) = values.mean(), 2 * values.std() / np.sqrt(len(values)), np.quantile(values, [0.1, 0.9])
    is_above = mean - error > factor * means.max() and low > factor * means.min()
    is_below = mean + error < means.min() / factor and high < means.max() / factor
    variation, of_known = values.std() / mean, spreads / means
    return bool((is_above or is_below) and of_known.min() / _OTHER_UNITS < variation < of_known.max() * _OTHER_UNITS)


def _holds_known_mix(model: Model, table: Dataset, suspects: Indices) -> bool:
    """Whether the rows are like those of several clusters, once these columns are scaled to their fitted means."""
    X = dense(table.X[:: len(table.ids) // 1000 + 1]).astype(float)
    fitted_means = model.selection.centres[np.searchsorted(model.selection.kept, suspects)]
    restored = X.copy()
    restored[:, suspects] *= fitted_means / np.nanmean(X[:, suspects], axis=0)
    X[:, suspects] = np.nan
    with_them, without = (model.place(model.see(each)) for each in (restored, X))
    first, second = with_them.memberships.argmax(axis=1), without.memberships.argmax(axis=1)
    shares = np.sort(np.bincount(first[(first == second) & with_them.assigned], minlength=2)) / len(X)
    return bool(shares.sum() > 0.75 and shares[:-1].sum() > 0.1)
