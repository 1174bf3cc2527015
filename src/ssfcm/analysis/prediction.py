"""New rows in a stored model's clusters: their calls, how they compare with its cohort, and their scores."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ssfcm.analysis import columns, patients
from ssfcm.analysis.contents import UNASSIGNED
from ssfcm.analysis.tables import named
from ssfcm.config.analysis import PredictionSettings
from ssfcm.io.dataset import Dataset
from ssfcm.io.formats import holds_matrix
from ssfcm.io.names import folded, natural_order
from ssfcm.io.table import read_new_table
from ssfcm.methods.model import Model, Placement
from ssfcm.methods.naming import match_clusters
from ssfcm.model_selection.scores import accuracy, adjusted_rand_index, balanced_accuracy
from ssfcm.preprocessing.columns import ColumnScale
from ssfcm.utils.arrays import Indices, Vector
from ssfcm.utils.errors import InputError, listing
from ssfcm.utils.moments import means_and_spreads, weighted_sums
from ssfcm.utils.progress import aligned

_FEWEST_ROWS = 3
_MARKERS_KEPT = 10  # of each cluster


def read_new_rows(model: Model, options: PredictionSettings) -> tuple[Dataset, PredictionSettings]:
    """The table, prepared as the model's own was, and the options with the model's in the place of those not given."""
    stored = {name: value for name, value in model.options.items() if name != "layer" or holds_matrix(options.table)}
    settings = PredictionSettings.parse({"table": "new", "error_rate": model.error_rate, **stored})
    settings = settings.model_copy(update={name: getattr(options, name) for name in options.model_fields_set})
    reading = columns.carrying(settings, patients.outcome_columns(settings))
    table = read_new_table(reading, model.sources, model.encoding)
    if unread := columns.unread_covariates(table, settings):
        table = read_new_table(columns.carrying(reading, unread), model.sources, model.encoding)
    if options.batch_column and table.batches is None:
        raise InputError(f"{options.table} has no column '{options.batch_column}'. Check --batch-column.")
    if options.batch_column and not model.aligns_batches:
        raise InputError(
            "This model cannot align a new batch. Fit it again with the method guided, or leave out --batch-column."
        )
    return table, settings


def cohort_summary(
    name: str, table: Dataset, clusters: Indices, assigned: NDArray[np.bool_], markers: pd.DataFrame
) -> dict[str, Any]:
    """What a model keeps of the rows that it was fitted to."""
    leading = markers.groupby("cluster").head(_MARKERS_KEPT)
    features = [table.feature_names[column] for column in leading["feature"]]
    kept = {"cluster": leading["cluster"].tolist(), "feature": features, "name": list(map(table.title, features))}
    return {
        "table": name,
        "n_rows": len(clusters),
        "n_assigned": np.bincount(clusters[assigned]).tolist(),
        "markers": kept | {"effect": _effects(kept, table, clusters, assigned)},
    }


def _effects(markers: Mapping[str, Any], table: Dataset, clusters: Indices, assigned: NDArray[np.bool_]) -> Vector:
    """For each marker, Cohen's d between the assigned rows of its cluster and the others. NaN if either are too few."""
    place = {name: column for column, name in enumerate(table.feature_names)}
    features, places = np.unique([place[name] for name in markers["feature"]], return_inverse=True)
    in_cluster = assigned[:, None] & (clusters[:, None] == np.arange(max([clusters.max(), *markers["cluster"]]) + 1))
    values = table.X[:, features.astype(np.intp)]
    of_clusters = np.array(weighted_sums(values, in_cluster, means_and_spreads(values)[0]))[..., places]
    inside = of_clusters[:, np.array(markers["cluster"], dtype=np.intp), np.arange(len(places))]
    counts, sums, squares = np.stack([inside, of_clusters.sum(axis=1) - inside], axis=1)  # each (2, markers)
    with np.errstate(divide="ignore", invalid="ignore"):
        means = sums / counts
        within = (squares - sums * means).sum(axis=0)
        effects = (means[0] - means[1]) / np.sqrt(within / (counts.sum(axis=0) - 2))
    varies = within > 1e-12 * squares.sum(axis=0)  # less is rounding
    return np.where((counts.min(axis=0) >= _FEWEST_ROWS) & varies, effects, np.nan)


def cohort_table(model: Model, counts: list[int]) -> pd.DataFrame:
    first = np.full(len(counts), np.nan)
    if model.cohort:
        assigned = model.cohort["n_assigned"]
        first = np.pad(assigned, (0, len(counts) - len(assigned)))
        first[-1] = model.cohort["n_rows"] - sum(assigned)
    before = {"call": [*model.cluster_names, UNASSIGNED], "n_first": first, "share_first": first / first.sum()}
    return pd.DataFrame(before | {"n_new": counts, "share_new": np.array(counts) / sum(counts)})


def shared_markers(model: Model, table: Dataset, clusters: Indices, assigned: NDArray[np.bool_]) -> pd.DataFrame:
    markers = model.cohort["markers"] if model.cohort else dict.fromkeys(("cluster", "feature", "name", "effect"), ())
    shared = pd.DataFrame({name: markers[name] for name in ("cluster", "feature", "name")})
    return shared.assign(
        cluster=named(model.cluster_names, markers["cluster"]),
        effect_first=markers["effect"],
        effect_new=_effects(markers, table, clusters, assigned),
    )


def _absence(model: Model, table: Dataset) -> list[str]:
    """How much the features that the table lacks mattered."""
    if not table.absent:
        return []
    selection, lacking = model.selection, set(table.absent)
    present = {feature for column, feature in model.sources.items() if column not in lacking}
    is_absent = np.array([table.feature_names[column] not in present for column in selection.kept])
    weights = np.asarray(model.clusters.own.feature_weights_)
    if model.components is not None or np.shape(weights) != is_absent.shape:
        stretch = 1 if model.components is None else (model.components**2).sum(axis=0)
        scale = model.preparation.find(ColumnScale)
        spreads = np.where(selection.spreads.any(), selection.spreads, 1) / (scale.spread if scale else 1)
        weights = stretch * spreads**2
    share = np.sum(weights, where=is_absent) / (np.sum(weights) or 1)
    return [
        f"{len(lacking):,} of the model's {len(model.sources):,} features are absent, and were taken as gaps: "
        f"{listing(table.absent, 5)}. They held {share:.1%} of the weight."
    ]


def prediction_warnings(model: Model, table: Dataset, placed: Placement, error_rate: float) -> list[str]:
    found = [*table.warnings, *_absence(model, table)]
    if model.cohort and error_rate != model.error_rate:
        found.append(
            f"The model's cohort was called at an error rate of {model.error_rate:g}, and these rows at "
            f"{error_rate:g}, so their shares of unassigned rows cannot be compared."
        )
    if placed.outliers.mean() > 0.5:
        found.append(
            f"Most rows are foreign to the model: {placed.outliers.sum():,} of {len(table.ids):,} lie far from every "
            "cluster. Each still has a nearest one, which says little."
        )
    return found


def score_labels(model: Model, memberships: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The scores of any given labels in sentences, and the lines of a confusion table."""
    if "given_label" not in memberships:
        return [], []
    is_coarse = memberships["given_label"].isin(model.parent_names)
    if not (scored := memberships[["given_label", "cluster"]][~is_coarse].dropna().to_numpy().tolist()):
        return [], []
    labels, clusters = sorted({label for label, _ in scored}, key=natural_order), model.cluster_names
    truth = np.array([labels.index(label) for label, _ in scored])
    found = np.array([clusters.index(cluster) for _, cluster in scored])
    counts = np.zeros((len(labels), len(clusters)), dtype=int)
    np.add.at(counts, (truth, found), 1)
    known = {folded(label): code for code, label in enumerate(labels)}
    meaning = np.array([known.get(folded(name), -1) for name in clusters])
    lines = []
    if not model.named_by_class or (meaning < 0).all():
        meaning = match_clusters(found, truth, len(clusters), expect_new=True)
        lines.append("The clusters do not bear these labels' names, so each label is scored by its best match.")
    elif unseen := [label for code, label in enumerate(labels) if code not in meaning]:
        lines.append(f"The model has no cluster for {listing(unseen)}, so those rows count as wrong.")
    guess = meaning[found]
    lines.append(
        f"Accuracy {accuracy(truth, guess):.3f} ({(truth == guess).sum():,} of {len(truth):,}), balanced accuracy "
        f"{balanced_accuracy(truth, guess):.3f}, adjusted Rand index {adjusted_rand_index(truth, found):.3f}."
    )
    cells = [["", *clusters], *([label, *map(str, row)] for label, row in zip(labels, counts, strict=True))]
    return lines, ["Confusion table (a row for each given label, a column for each cluster):", *aligned(cells)]
