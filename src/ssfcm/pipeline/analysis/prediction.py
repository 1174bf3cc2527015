"""Memberships of new rows from a stored model, scored if their labels are known."""

from collections import Counter
from pathlib import Path

import numpy as np

from ssfcm.config.table import TableSettings
from ssfcm.data.reading.formats import holds_matrix
from ssfcm.data.reading.names import folded, natural_order
from ssfcm.data.table import UserTable, read_new_table
from ssfcm.errors import listing
from ssfcm.methods.model import Model, Placement
from ssfcm.methods.naming import match_clusters
from ssfcm.moments import means_and_spreads
from ssfcm.pipeline.analysis.model_file import read_model
from ssfcm.pipeline.analysis.progress import aligned, say
from ssfcm.pipeline.analysis.tables import membership_columns, write_csv
from ssfcm.preprocessing.columns import ColumnScale
from ssfcm.preprocessing.values import Log
from ssfcm.scores import accuracy, adjusted_rand_index, balanced_accuracy

_FAR = 3  # standard deviations, or a factor on them
_FEWEST_ROWS = 3


def predict_table(model_path: str | Path, options: TableSettings, destination: Path) -> None:
    """`options` say how to read the new table; it is prepared as the model's own was."""
    model = read_model(model_path)
    given = options.model_dump(exclude_unset=True)
    stored = {name: value for name, value in model.options.items() if name != "layer" or holds_matrix(options.table)}
    table = read_new_table(TableSettings.parse({**stored, **given}), model.sources, model.encoding)
    say(table.notes)
    placed = model.place(model.see(table.X), None if table.batches is None else np.array(table.batches))
    write_csv(destination, membership_columns(table, model, placed, []))
    say(f"Warning: {warning}" for warning in _warnings(model, table, placed))
    memberships, outliers = placed.memberships, placed.outliers
    predicted = [model.cluster_names[k] for k in memberships.argmax(axis=1)]
    sizes = Counter(predicted)
    say([f"Rows in each cluster: {listing((f'{name}: {sizes[name]:,}' for name in model.cluster_names), 50)}."])
    if outliers.any():
        say([f"Outliers, far from every cluster: {listing(table.ids[row] for row in np.flatnonzero(outliers))}."])
    scored = [(label, cluster) for label, cluster in zip(table.labels, predicted, strict=True) if label is not None]
    if scored:
        say(_scores(model, scored))


def _absence(model: Model, table: UserTable) -> list[str]:
    """How much the features that the table lacks mattered."""
    if not table.absent:
        return []
    selection, lacking = model.selection, set(table.absent)
    present = {feature for column, feature in model.sources.items() if column not in lacking}
    is_absent = np.array([table.feature_names[column] not in present for column in selection.kept])
    weights = getattr(model.clusters.estimator, "feature_weights_", np.empty(0))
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


def _warnings(model: Model, table: UserTable, placed: Placement) -> list[str]:
    found = [*table.warnings, *_absence(model, table)]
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
            found.append(
                f"The whole table is on another scale than the model's: as prepared, a typical feature is at "
                f"{np.median(means):.3g} here, and was at {np.median(selection.centres):.3g}. {cause}"
                "Give it in the units of the table that was fitted; until then these memberships mean little."
            )
    if placed.outliers.mean() > 0.5:
        found.append(
            f"Most rows are foreign to the model: {placed.outliers.sum():,} of {len(table.ids):,} lie far from every "
            "cluster. Each still has a nearest one, which says little."
        )
    return found


def _scores(model: Model, scored: list[tuple[str, str]]) -> list[str]:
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
    return [*lines, "Confusion table (a row for each given label, a column for each cluster):", *aligned(cells)]
