"""The tables that `cluster` and `predict` write. One with a line for a row is indexed by that row's position."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ssfcm.analysis.clustered import Clustered
from ssfcm.analysis.concerns import unmet_pairs
from ssfcm.analysis.diagnosis import doubtful_rows, mixture_shares, rows_to_label
from ssfcm.io.dataset import Dataset
from ssfcm.methods.model import Model, Placement, weighted_centres
from ssfcm.model_selection.stability import CORE_STABILITY
from ssfcm.model_selection.typicality import ambiguous_rows
from ssfcm.persistence.tables import side_by_side
from ssfcm.preprocessing.values import Log
from ssfcm.utils.arrays import Indices, Matrix, Vector


def named(names: Sequence[str], numbers: Any) -> Any:
    return np.array(names, dtype=object)[np.asarray(numbers, dtype=np.intp)]


def membership_table(
    table: Dataset, model: Model, placed: Placement, calls: Any, of_fit: Mapping[str, Any]
) -> pd.DataFrame:
    """`of_fit` holds the columns that only a fit can give."""
    names, memberships, clusters = model.cluster_names, placed.memberships, placed.memberships.argmax(axis=1)
    of_groups = {}
    if table.groups is not None:
        clusters_of_groups = group_table(table.groups, names, memberships).set_index("group")["cluster"]
        of_groups["group_cluster"] = clusters_of_groups[table.groups]
    return side_by_side(
        {"id": table.ids, "cluster": named(names, clusters), "membership": memberships.max(axis=1)},
        pd.DataFrame(memberships, columns=names),
        {"ambiguous": ambiguous_rows(memberships), "outlier": placed.outliers},
        {"given_label": table.labels} if any(table.labels) else {},
        pd.DataFrame(table.annotations),
        {"nearest_class": model.nearest_classes(memberships), "typicality": placed.typicality, **of_fit, **of_groups},
        {"call": calls},
    )


def fitted_memberships(fitted: Clustered, stability: Vector) -> pd.DataFrame:
    placed = fitted.placement._replace(memberships=fitted.fit.memberships, assigned=fitted.assigned)
    is_clear = ~(ambiguous_rows(placed.memberships) | placed.outliers)
    core = fitted.assigned & is_clear & (stability >= CORE_STABILITY)
    return membership_table(fitted.table, fitted.model, placed, fitted.calls, {"stability": stability, "core": core})


def group_table(groups: Sequence[str], names: Sequence[str], memberships: Matrix) -> pd.DataFrame:
    """One call for each group, from the mean memberships of its rows, and the share of them that agree with it."""
    numbers, distinct = pd.factorize(np.array(groups, dtype=object))
    means = pd.DataFrame(memberships, columns=names).groupby(numbers).mean()
    calls, sizes = means.to_numpy().argmax(axis=1), np.bincount(numbers)
    agreement = np.bincount(numbers, memberships.argmax(axis=1) == calls[numbers]) / sizes
    about = {"group": distinct, "cluster": named(names, calls), "membership": means.max(axis=1)}
    return side_by_side(about, {"n_rows": sizes, "agreement": agreement}, means)


def marker_table(table: Dataset, names: Sequence[str], markers: pd.DataFrame) -> pd.DataFrame:
    features = named(table.feature_names, markers["feature"])
    columns = dict(markers.items()) | {"cluster": named(names, markers["cluster"]), "feature": features}
    return side_by_side(columns, {"name": list(map(table.title, features))}, _descriptions(table, features))


def check_form(table: Dataset, rows: Indices) -> pd.DataFrame:
    """It shows no call, which would sway the answers. An id that repeats is numbered, so that it names one row."""
    return _of_rows(table, rows, {"id": named(table.row_names, rows), "label": [""] * len(rows)})


def fit_tables(fitted: Clustered, confusion: Indices | None) -> dict[str, pd.DataFrame]:
    """The tables that follow from the fit and from the `confusion` of its held-out labels."""
    table, names, fit, kept = fitted.table, fitted.names, fitted.fit, fitted.model.selection.kept
    centres = fitted.centres if table.unscaled is fitted.X else weighted_centres(table.unscaled, fit)[:, kept]
    if log := table.encoding.values.find(Log):
        centres = log.inverse(centres)
    order = np.argsort(-fitted.feature_weights, kind="stable")
    weights = {"feature": named(fitted.features, order), "weight": fitted.feature_weights[order]}
    classes = fitted.problem.side.classes
    counts = pd.DataFrame() if confusion is None else pd.DataFrame(confusion, columns=[*classes, "elsewhere"])
    return {
        "classes": _class_table(fitted, confusion),
        "confusion": side_by_side({"class": classes[: len(counts)]}, counts),
        "mixtures": side_by_side({"id": table.ids}, pd.DataFrame(mixture_shares(fitted), columns=names)),
        "groups": group_table(table.groups or [], names, fit.memberships[: len(table.groups or [])]),
        "centres": side_by_side({"cluster": names}, pd.DataFrame(centres, columns=fitted.features)),
        "feature_weights": side_by_side(weights, _descriptions(table, weights["feature"])),
        "doubtful_labels": _doubtful_table(table, names, *doubtful_rows(fitted)),
        "label_next": _shortlist(table, names, fitted.placement.memberships, rows_to_label(fitted)),
        "unmet_pairs": _unmet_pair_table(fitted),
        "changes": _change_table(table, kept),
    }


def _of_rows(table: Dataset, rows: Indices, columns: Mapping[str, Any]) -> pd.DataFrame:
    carried = pd.DataFrame({name: [cells[row] for row in rows] for name, cells in table.annotations.items()})
    return side_by_side({"id": named(table.ids, rows), **columns}, carried).set_axis(rows)


def _descriptions(table: Dataset, features: Sequence[str]) -> pd.DataFrame:
    described = table.descriptions.items()
    return pd.DataFrame({heading: [cells.get(name, "") for name in features] for heading, cells in described})


def _doubtful_table(table: Dataset, names: Sequence[str], rows: Indices, memberships: Matrix) -> pd.DataFrame:
    """Labelled rows, whose `memberships` these are, each with the likeliest cluster other than its label's."""
    is_own = table.labels[rows, None] == np.array(names, dtype=object)
    rival = np.where(is_own, -1, memberships).argmax(axis=1)
    other = {"other_cluster": named(names, rival), "other_membership": memberships[np.arange(len(rows)), rival]}
    return _of_rows(table, rows, {"given_label": table.labels[rows], **other})


def _shortlist(table: Dataset, names: Sequence[str], memberships: Matrix, rows: Indices) -> pd.DataFrame:
    """Some rows with their two leading clusters."""
    order = np.argsort(-memberships[rows], axis=1, kind="stable")
    first, second = order[:, 0], order[:, min(1, len(names) - 1)]
    columns = {"nearest_cluster": named(names, first), "membership": memberships[rows, first]}
    columns |= {"second_cluster": named(names, second), "second_membership": memberships[rows, second]}
    return _of_rows(table, rows, columns)


def _change_table(table: Dataset, kept: Indices) -> pd.DataFrame:
    """Every row that was dropped, and every row in which values were filled."""
    names = named(table.feature_names, kept)
    gaps = np.isnan(table.X).take(kept, axis=1) if isinstance(table.X, np.ndarray) else np.zeros((0, 0), dtype=bool)
    changes = [(name, "dropped", reason) for name, reason in table.dropped]
    changes += [(table.ids[row], "filled", "; ".join(names[gaps[row]])) for row in np.flatnonzero(gaps.any(axis=1))]
    return pd.DataFrame(changes, columns=["id", "change", "detail"])


def _class_table(fitted: Clustered, confusion: Indices | None) -> pd.DataFrame:
    """Precision and recall are of the held-out labels. They are blank where there is nothing to count."""
    side, n = fitted.problem.side, len(fitted.problem.side.classes)
    counts = np.zeros((n, n + 1)) if confusion is None else confusion
    with np.errstate(invalid="ignore"):
        precision, recall = (np.diag(counts) / totals for totals in (counts.sum(axis=0)[:n], counts.sum(axis=1)))
    called = fitted.fit.cluster_classes[fitted.clusters[fitted.assigned]]
    n_labels, n_assigned = (np.bincount(codes[codes >= 0], minlength=n) for codes in (side.codes, called))
    scores = {"precision": precision, "recall": recall}
    return pd.DataFrame({"class": side.classes, "n_labels": n_labels, **scores, "n_assigned": n_assigned})


def _unmet_pair_table(fitted: Clustered) -> pd.DataFrame:
    unmet = unmet_pairs(fitted.problem.side, fitted.clusters)
    ends = dict(zip(("first", "second"), np.vstack(list(unmet.values())).T, strict=True))
    return side_by_side(
        {f"{end}_id": named(fitted.table.ids, rows) for end, rows in ends.items()},
        {"kind": [kind for kind, pairs in unmet.items() for _ in pairs]},
        {f"{end}_cluster": named(fitted.names, fitted.clusters[rows]) for end, rows in ends.items()},
    )
