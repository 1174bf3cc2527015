"""What the figures and the page show beyond the result's tables, for a sample of the rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

from ssfcm.analysis.clustered import Clustered
from ssfcm.analysis.contents import MOST_CLUSTERS_SHOWN
from ssfcm.analysis.embedding import Embedding, principal_components
from ssfcm.analysis.time_course import time_course
from ssfcm.io.names import ColumnFinder
from ssfcm.methods.problem import part
from ssfcm.model_selection.stability import Stability
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.moments import Table, dense, means_and_spreads

_MOST_FEATURES, _MOST_TIMES = 40, 120
_MOST_ROWS, _MOST_DOUBTFUL = 4000, 200
_FEWEST_PER_CLUSTER = 30
_MOST_MAP_COLUMNS = 2000
_MOST_ANNOTATIONS, _MOST_LEVELS = 4, 12
_FEWEST_TO_EMBED, _MOST_COMPARED, _N_COMPONENTS = 20, 1000, 30
_PURE, _CLEARER = 0.75, 0.15


def figure_data(
    fitted: Clustered, tables: Mapping[str, pd.DataFrame], stability: Stability, embedding: Embedding | None
) -> dict[str, Any]:
    table, associated = fitted.table, tables["associations"]
    named = [tables["label_next"].index, tables["doubtful_labels"].index[:_MOST_DOUBTFUL]]
    rows = _sample(fitted.clusters, np.concatenate(named), np.random.default_rng(fitted.options.seed))
    sample = tables["memberships"].loc[rows, ["id", "cluster", "membership", "stability"]].reset_index(drop=True)
    shown_columns = _shown_columns(fitted, associated)
    categories = associated.query("measure != 'eta of ranks'")["annotation"]
    bars = [name for name in categories if name in shown_columns][:_MOST_ANNOTATIONS]
    return {
        "sample": sample.assign(
            cluster=fitted.clusters[rows], labelled=fitted.is_answered[rows], assigned=fitted.assigned[rows], row=rows
        ),
        "shown_columns": shown_columns,
        "annotations": pd.DataFrame({name: [table.annotations[name][row] for row in rows] for name in bars}),
        "dropped_cells": table.dropped_obs.filter(shown_columns).fillna(""),
        "refits": pd.DataFrame({k: each[rows].astype(np.int16) for k, each in enumerate(stability.refits)}),
        "marker_values": _marker_values(fitted, tables["markers"], rows),
        "features": _feature_table(fitted),
        **_profiles(fitted, rows),
        **_maps(fitted, rows, embedding),
    }


def rows_to_check(fitted: Clustered, markers: pd.DataFrame, rows: Indices) -> dict[str, pd.DataFrame]:
    """What the page shows of the drawn rows, which may be outside the sample."""
    return {
        "check_profiles": _profiles(fitted, rows)["profiles"],
        "check_marker_values": _marker_values(fitted, markers, rows),
    }


def _marker_values(fitted: Clustered, markers: pd.DataFrame, rows: Indices) -> pd.DataFrame:
    table = fitted.table
    place = {name: column for column, name in enumerate(table.feature_names)}
    leading = _leading_markers(markers, [fitted.names[k] for k in np.sort(_largest(fitted.clusters))])
    X = table.X[:, [place[name] for name in leading]]
    values = _standard(dense(X[rows]), *means_and_spreads(X)) if leading else None
    return pd.DataFrame(values, columns=list(map(table.title, leading)), dtype=np.float32)


def _standard(values: Matrix, means: Vector, spreads: Vector) -> Matrix:
    """A few rows on the scale of the whole table, which is too large to copy."""
    return np.nan_to_num((values - means) / np.where(spreads > 0, spreads, np.inf))


def _shown_columns(fitted: Clustered, associated: pd.DataFrame) -> list[str]:
    """The carried columns whose cells may go into the page: those that were asked for, and a few categories."""
    carried, finder = fitted.table.annotations, ColumnFinder(list(fitted.table.annotations), ())
    asked = finder.several(filter(finder.knows, finder.parts(fitted.options.annotation_columns)))
    summarised = {name for name in associated["annotation"] if len(set(carried[name])) <= _MOST_LEVELS}
    return [
        name for k, name in enumerate(carried) if k in asked or name in {*summarised, *fitted.table.design.values()}
    ]


def _largest(clusters: Indices) -> Indices:
    return np.argsort(-np.bincount(clusters), kind="stable")[:MOST_CLUSTERS_SHOWN]


def _sample(clusters: Indices, wanted: Indices, rng: np.random.Generator) -> Indices:
    order = rng.permutation(len(clusters))
    of_each = [order[clusters[order] == k][:_FEWEST_PER_CLUSTER] for k in _largest(clusters)]
    return rng.permutation(np.unique(np.concatenate([order[:_MOST_ROWS], wanted[:_MOST_ROWS], *of_each])))


def _profiles(fitted: Clustered, rows: Indices) -> dict[str, Any]:
    """The features that weigh most, in the file's order, or all times of a time course in their order."""
    options, weights = fitted.options, fitted.feature_weights
    course = time_course(fitted.features) if len(fitted.features) <= _MOST_TIMES else []
    heaviest = np.sort(np.argsort(-weights, kind="stable")[:_MOST_FEATURES])
    columns = np.array([point["feature"] for point in course]) if course else heaviest
    names = [fitted.table.title(fitted.features[column]) for column in columns]
    profiles, centres = dense(fitted.X[rows][:, columns]), fitted.centres[:, columns]
    means, spreads = (each[columns] for each in fitted.moments)
    standard_centres = fitted.standard_centres[:, columns]
    share_a_scale = spreads.max() <= 4 * np.median(spreads) and np.ptp(means) <= 3 * np.median(spreads)
    if options.scales_columns or (options.scale == "none" and not share_a_scale):
        profiles, centres = _standard(profiles, means, spreads), standard_centres
        unit = "standard deviations from the feature's mean"
    elif options.scale == "rows":
        unit = "standard deviations from the row's mean"
    else:
        unit = "value" if options.log is None else f"log{options.log} value".replace("loge", "ln")
    return {
        "time_course": course,
        "profile_unit": unit,
        "weights": pd.DataFrame({"feature": names, "weight": weights[columns]}),
        "profiles": pd.DataFrame(profiles, columns=names),
        "profile_centres": pd.DataFrame(centres, columns=names),
        "standard_centres": pd.DataFrame(standard_centres, columns=names),
    }


def _maps(fitted: Clustered, rows: Indices, embedding: Embedding | None) -> dict[str, Any]:
    spaces, model = {"measured_pc": _varying_part(fitted.X[rows])}, fitted.model
    learned = None if model.is_void else model.coordinates(fitted.fit.seen[rows], part(fitted.problem.batch, rows))
    spaces |= {} if learned is None else {"learned_pc": learned}
    components = {name: principal_components(space, 2) for name, space in spaces.items()}
    planes = {name: plane for name, (plane, _) in components.items()}
    asked, last, neighbour_space = "".join(fitted.options.embedding).casefold(), list(spaces)[-1], None
    if embedding:
        planes["own_"] = embedding.points[rows]
    elif asked != "pca" and len(rows) >= _FEWEST_TO_EMBED and (asked == "tsne" or not model.is_void):
        neighbour_space = _neighbour_space(spaces[last], planes[last], fitted.clusters[rows], asked == "tsne")
    axes = {f"{name}{k}": axis for name, plane in planes.items() for k, axis in enumerate(plane.T, 1)}
    return {
        "maps": pd.DataFrame(axes),
        "map_shares": [shares.tolist() for _, shares in components.values()],
        "own_map_axes": embedding.axes if embedding else [],
        "neighbour_space": pd.DataFrame(neighbour_space),
    }


def _varying_part(X: Table) -> Matrix:
    """The most variable columns, which are nearly all that principal components see."""
    return dense(X[:, np.sort(np.argsort(-means_and_spreads(X)[1], kind="stable")[:_MOST_MAP_COLUMNS])])


def _neighbour_space(space: Matrix, plane: Matrix, clusters: Indices, is_wanted: bool) -> Matrix | None:
    """The leading components, if they hold apart the clusters that the first two mix."""
    if not is_wanted and (flat := _purity(plane, clusters)) > _PURE:
        return None
    components = principal_components(space, _N_COMPONENTS)[0].astype(np.float32)
    return components if is_wanted or _purity(components, clusters) > flat + _CLEARER else None


def _purity(points: Matrix, clusters: Indices) -> float:
    """The share of the rows whose nearest neighbour is in their own cluster."""
    distances = squareform(pdist(points[:_MOST_COMPARED]))
    np.fill_diagonal(distances, np.inf)
    return float(np.mean(clusters[distances.argmin(axis=1)] == clusters[:_MOST_COMPARED]))


def _leading_markers(markers: pd.DataFrame, clusters: list[str]) -> list[str]:
    """Each cluster's best markers. Those that are up come first, since they make the heat map's blocks."""
    up_first = markers[markers["cluster"].isin(clusters)].sort_values("direction", ascending=False, kind="stable")
    each = max(min(_MOST_FEATURES // len(clusters), 12), 1)
    return list(dict.fromkeys(up_first.groupby("cluster").head(each)["feature"]))


def _feature_table(fitted: Clustered) -> pd.DataFrame:
    """Every feature that was read, with its weight or the reason that it has none."""
    table, weights = fitted.table, dict(zip(fitted.features, fitted.feature_weights, strict=True))
    uses = dict.fromkeys(table.sources.values(), "dropped by --gene-filter: too few counts, or no change beyond noise")
    uses |= dict.fromkeys(table.feature_names, "not among the --top-features") | dict.fromkeys(weights, "clustered")
    titles = next((cells for cells in table.descriptions.values() if table.feature_titles.items() & cells.items()), {})
    features = pd.DataFrame({"feature": list(uses)} | ({"name": [titles.get(k, "") for k in uses]} if titles else {}))
    features = features.assign(weight=features["feature"].map(weights), use=list(uses.values()))
    return features.sort_values("weight", ascending=False, kind="stable")
