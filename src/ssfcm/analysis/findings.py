"""An analysis reduced to what the figures and the page show, at a size that does not grow with the table."""

from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import TypedDict

import numpy as np
from scipy.spatial.distance import pdist, squareform

from ssfcm.analysis.assessment import Assessment, Meaning
from ssfcm.analysis.clustered import Clustered
from ssfcm.analysis.embedding import Embedding
from ssfcm.analysis.methods_paragraph import methods_paragraph
from ssfcm.analysis.time_course import TimePoint, time_course
from ssfcm.benchmark.geometry import principal_components
from ssfcm.methods.model import weighted_centres
from ssfcm.methods.problem import part
from ssfcm.model_selection.typicality import ambiguous_rows
from ssfcm.persistence.tables import Columns
from ssfcm.report.analysis.contents import MOST_CLUSTERS_SHOWN
from ssfcm.report.analysis.findings import ClusterSummary, Findings, Listing, Survival
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.moments import Table, dense, means_and_spreads, standardised

_MOST_FEATURES, _MOST_TIMES = 40, 120
_MOST_ROWS = 4000
_FEWEST_PER_CLUSTER = 30
_MOST_MAP_COLUMNS = 2000
_MOST_ANNOTATIONS = 4
_FEWEST_TO_EMBED, _MOST_COMPARED, _N_COMPONENTS = 20, 1000, 30
_PURE, _CLEARER = 0.75, 0.15


class Shown(TypedDict):
    """The fields of `Findings` that hold features and rows."""

    feature_names: list[str]
    feature_weights: Vector
    time_course: list[TimePoint]
    standard_centres: Matrix
    profile_unit: str
    profile_centres: Matrix
    profiles: Matrix
    row_ids: list[str]
    row_clusters: Indices
    row_memberships: Vector
    row_stabilities: Vector
    row_is_labelled: Indices
    row_is_assigned: Indices
    row_annotations: dict[str, list[str]]
    map_before: Matrix
    map_after: Matrix
    map_shares: list[list[float]]
    own_map: Matrix
    own_map_axes: list[str]
    neighbour_space: Matrix
    row_refits: Indices
    marker_names: list[str]
    marker_values: Matrix


def shown_arrays(
    result: Clustered, assessment: Assessment, meaning: Meaning, embedding: Embedding | None, named: set[str]
) -> Shown:
    """The rows whose ids are `named` are among those shown."""
    table, fit, weights = result.table, result.fit, result.feature_weights
    wanted = np.flatnonzero([name in named for name in table.ids])
    rows = _sample(result.clusters, wanted, np.random.default_rng(result.options.seed))
    course = time_course(result.features) if len(result.features) <= _MOST_TIMES else []
    heaviest = np.sort(np.argsort(-weights, kind="stable")[:_MOST_FEATURES])
    columns = np.array([point["feature"] for point in course]) if course else heaviest
    measured = dense(result.X[:, columns])
    standard = standardised(measured)
    profiles, unit = _profiles(measured, standard, result)
    spaces = [_varying_part(result.X[rows])]
    batch = part(result.problem.batch, rows)
    if not assessment.is_void and (learned := result.model.coordinates(fit.seen[rows], batch)) is not None:
        spaces.append(learned)
    planes = [principal_components(space, 2) for space in spaces]
    no_columns, neighbour_space = np.empty((len(rows), 0)), None
    asked = "".join(result.options.embedding).casefold()
    if embedding is None and asked != "pca":
        is_wanted = asked == "tsne"
        neighbour_space = _neighbour_space(
            spaces[-1], planes[-1][0], result.clusters[rows], is_wanted, assessment.is_void
        )
    markers = _leading_markers(meaning, _largest(result.clusters))
    annotations = assessment.associations.query("measure != 'eta of ranks'")["annotation"][:_MOST_ANNOTATIONS]
    return {
        "feature_names": [table.title(result.features[column]) for column in columns],
        "feature_weights": weights[columns],
        "time_course": course,
        "standard_centres": weighted_centres(standard, fit),
        "profile_unit": unit,
        "profile_centres": weighted_centres(profiles, fit),
        "profiles": profiles[rows].astype(np.float32) if np.nanmax(np.abs(profiles)) < 1e30 else profiles[rows],
        "row_ids": [table.ids[row] for row in rows],
        "row_clusters": result.clusters[rows],
        "row_memberships": fit.memberships[rows].max(axis=1),
        "row_stabilities": assessment.stability.of_rows[rows],
        "row_is_labelled": result.problem.side.labelled[rows],
        "row_is_assigned": assessment.assigned[rows],
        "row_annotations": {name: [table.annotations[name][row] for row in rows] for name in annotations},
        "map_before": planes[0][0],
        "map_after": planes[1][0] if len(planes) > 1 else no_columns,
        "map_shares": [shares.tolist() for _, shares in planes],
        "own_map": embedding.points[rows] if embedding else no_columns,
        "own_map_axes": embedding.axes if embedding else [],
        "neighbour_space": no_columns if neighbour_space is None else neighbour_space,
        "row_refits": np.column_stack([no_columns, *(each[rows] for each in assessment.stability.refits)]).astype(
            np.int16
        ),
        "marker_names": [table.title(table.feature_names[column]) for column in markers],
        "marker_values": standardised(table.X[:, markers])[rows].astype(np.float32) if markers else np.empty((0, 0)),
    }


def _neighbour_space(space: Matrix, plane: Matrix, clusters: Indices, is_wanted: bool, is_void: bool) -> Matrix | None:
    """The leading components, if they hold apart the clusters that the first two mix."""
    if len(space) < _FEWEST_TO_EMBED:
        return None
    if not is_wanted and (is_void or (flat := _purity(plane, clusters)) > _PURE):
        return None
    components = principal_components(space, _N_COMPONENTS)[0].astype(np.float32)
    return components if is_wanted or _purity(components, clusters) > flat + _CLEARER else None


def _purity(points: Matrix, clusters: Indices) -> float:
    """The share of the rows whose nearest neighbour is in their own cluster."""
    distances = squareform(pdist(points[:_MOST_COMPARED]))
    np.fill_diagonal(distances, np.inf)
    return float(np.mean(clusters[distances.argmin(axis=1)] == clusters[:_MOST_COMPARED]))


def _largest(clusters: Indices) -> Indices:
    return np.argsort(-np.bincount(clusters), kind="stable")[:MOST_CLUSTERS_SHOWN]


def _sample(clusters: Indices, wanted: Indices, rng: np.random.Generator) -> Indices:
    order = rng.permutation(len(clusters))
    of_each = [order[clusters[order] == k][:_FEWEST_PER_CLUSTER] for k in _largest(clusters)]
    return rng.permutation(np.unique(np.concatenate([order[:_MOST_ROWS], wanted[:_MOST_ROWS], *of_each])))


def _profiles(measured: Matrix, standard: Matrix, result: Clustered) -> tuple[Matrix, str]:
    """The values that lines across the features can show, and their unit."""
    options = result.options
    means, spreads = means_and_spreads(measured)
    share_a_scale = spreads.max() <= 4 * np.median(spreads) and np.ptp(means) <= 3 * np.median(spreads)
    if options.scales_columns or (options.scale == "none" and not share_a_scale):
        return standard, "standard deviations from the feature's mean"
    if options.scale == "rows":
        return measured, "standard deviations from the row's mean"
    return measured, "value" if options.log is None else f"log{options.log} value".replace("loge", "ln")


def _varying_part(X: Table) -> Matrix:
    """The most variable columns, which are nearly all that principal components see."""
    return dense(X[:, np.sort(np.argsort(-means_and_spreads(X)[1], kind="stable")[:_MOST_MAP_COLUMNS])])


def _leading_markers(meaning: Meaning, clusters: Indices) -> list[int]:
    """Each cluster's best markers. Those that are up come first, since they make the heat map's blocks."""
    markers = meaning.markers[meaning.markers["cluster"].isin(clusters)]
    markers = markers.sort_values(["cluster", "direction"], ascending=[True, False], kind="stable")
    each = max(min(_MOST_FEATURES // len(clusters), 12), 1)
    leading = markers.groupby("cluster").head(each)
    up_first = leading.sort_values("direction", ascending=False, kind="stable")
    return list(dict.fromkeys(up_first["feature"].tolist()))


_SHOWN_ROWS, _MOST_NAMED = 10, 200
MOST_LINES = 120_000  # of the table of rows in the page
_MOST_ANNOTATED = 20_000  # rows, above which that table leaves out the annotations
_MOST_MARKERS = 10_000
_LONGEST_CELL = 200


def findings_of(
    result: Clustered,
    assessment: Assessment,
    meaning: Meaning,
    tables: Mapping[str, Columns],
    embedding: Embedding | None,
    survival: Survival | None,
) -> Findings:
    options, judgement = result.options, assessment.judgement
    doubtful, suggested = _lines(tables["doubtful_labels"][:4]), _lines(tables["label_next"][:5])
    named = {str(line[0]) for line in (*suggested, *doubtful[:_MOST_NAMED])}
    is_adjusted = any(np.isfinite(ratio) for ratio in dict(tables["survival"]).get("adjusted_hazard_ratio", []))
    return Findings(
        table_name=Path(options.table).name,
        method_name=options.method,
        options={"table": options.table} | options.model_dump(exclude_defaults=True),
        notes=result.notes,
        warnings=result.warnings,
        concerns=assessment.concerns,
        n_rows=len(result.clusters),
        n_features=len(result.features),
        n_ambiguous=int(ambiguous_rows(result.fit.memberships).sum()),
        n_outliers=int(result.placement.outliers.sum()),
        clusters=_cluster_summaries(result, assessment, meaning),
        count_reason=result.counted.reason,
        count_indices={name: np.asarray(row, dtype=float).tolist() for name, row in result.counted.indices.items()},
        comparisons=judgement.comparisons,
        why_not_compared=judgement.why_not_compared,
        expected=judgement.expected,
        labels_are_easier=judgement.labels_are_easier,
        confusion=judgement.confusion,
        error_rate=options.error_rate,
        n_assigned=int(assessment.assigned.sum()),
        n_assigned_unlabelled=int((assessment.assigned & ~result.problem.side.labelled).sum()),
        expected_error=assessment.expected_error,
        has_chances=result.fit.clusters.own.predict_assigned is not None,
        moved=None,
        n_doubtful=len(doubtful),
        doubtful=doubtful[:_SHOWN_ROWS],
        label_next=suggested[:_SHOWN_ROWS],
        listings=_listings(result, assessment, tables),
        methods_paragraph=methods_paragraph(result, assessment, is_adjusted),
        survival=survival,
        patient_tables={name: _whole(tables[name]) for name in ("survival", "survival_curves", "baseline")},
        **shown_arrays(result, assessment, meaning, embedding, named),
    )


def _lines(columns: Columns) -> list[list[object]]:
    return [list(line) for line in zip(*(values for _, values in columns), strict=True)]


def _cluster_summaries(result: Clustered, assessment: Assessment, meaning: Meaning) -> list[ClusterSummary]:
    table, fit = result.table, result.fit
    clear = ~ambiguous_rows(fit.memberships)
    centrality = result.placement.memberships[np.arange(len(clear)), result.clusters] * result.placement.typicality
    leading = meaning.markers.groupby(["cluster", "direction"]).head(3)
    markers = leading.groupby(["cluster", "direction"])["feature"].agg(list)
    summaries: list[ClusterSummary] = []
    for k, name in enumerate(result.names):
        rows = np.flatnonzero(result.clusters == k)
        stability = float(assessment.stability.of_clusters[k])
        summaries.append(
            {
                "name": name,
                "is_class": fit.grown_from_classes and bool(fit.cluster_classes[k] >= 0),
                "size": len(rows),
                "labelled": int(result.problem.side.labelled[rows].sum()),
                "n_clear": int(clear[rows].sum()),
                "n_assigned": int(assessment.assigned[rows].sum()),
                "n_core": None if np.isnan(stability) else int(assessment.core[rows].sum()),
                "stability": None if np.isnan(stability) else stability,
                "high": [table.title(table.feature_names[column]) for column in markers.get((k, "up"), [])],
                "low": [table.title(table.feature_names[column]) for column in markers.get((k, "down"), [])],
                "typical": [table.ids[row] for row in rows[np.argsort(-centrality[rows], kind="stable")[:3]]],
            }
        )
    return summaries


def _listings(result: Clustered, assessment: Assessment, tables: Mapping[str, Columns]) -> dict[str, Listing]:
    """The tables that a reader can search and sort."""
    table = result.table
    rows: Columns = [
        *tables["memberships"][:3],
        tables["memberships"][-1],
        ("typicality", result.placement.typicality),
        ("stability", assessment.stability.of_rows),
        ("core", assessment.core),
        ("ambiguous", ambiguous_rows(result.fit.memberships)),
        ("outlier", result.placement.outliers),
        *([("your label", table.labels)] if any(table.labels) else []),
        *(table.annotations.items() if len(table.ids) <= _MOST_ANNOTATED else []),
    ]
    labelled = np.flatnonzero(result.problem.side.labelled)
    markers = dict(reversed(tables["markers"]))  # of two columns with one name, ours is the first
    shown = ["cluster", "feature", *(["name"] if table.feature_titles else []), "effect", "direction", "difference"]
    strongest = np.sort(np.argsort(-np.abs(list(markers["effect"])), kind="stable")[:_MOST_MARKERS])
    return {
        "rows": listing_of(rows, MOST_LINES),
        "labels": _whole([("id", [table.ids[row] for row in labelled]), ("label", table.labels[labelled])]),
        "doubtful_labels": listing_of(tables["doubtful_labels"][:4], _MOST_MARKERS),
        "label_next": listing_of(tables["label_next"][:5], _MOST_MARKERS),
        "changes": listing_of(tables["changes"], MOST_LINES),
        "features": listing_of(_feature_columns(result), MOST_LINES),
        "classes": listing_of(tables["classes"], _MOST_MARKERS),
        "confusion": listing_of(tables["confusion"], _MOST_MARKERS),
        "groups": listing_of(tables["groups"][:5], _MOST_MARKERS),
        "markers": listing_of(
            [(name, np.array(markers[name], dtype=object)[strongest]) for name in shown], _MOST_MARKERS
        ),
        "enrichment": listing_of(_most_significant(tables["enrichment"]), _MOST_MARKERS),
        "associations": listing_of(tables["associations"], _MOST_MARKERS),
        "unmet_pairs": listing_of(tables["unmet_pairs"], _MOST_MARKERS),
    }


def _feature_columns(result: Clustered) -> Columns:
    """Every feature that was read, with its weight or the reason that it has none."""
    table, weights = result.table, dict(zip(result.features, result.feature_weights.tolist(), strict=True))
    reasons = dict.fromkeys(
        table.sources.values(), "dropped by --gene-filter: too few counts, or no change beyond noise"
    )
    reasons |= dict.fromkeys(table.feature_names, "not among the --top-features") | dict.fromkeys(weights, "clustered")
    names = sorted(reasons, key=lambda name: -weights.get(name, -1))
    titles = next((cells for cells in table.descriptions.values() if table.feature_titles.items() & cells.items()), {})
    return [
        ("feature", names),
        *([("name", [titles.get(name, "") for name in names])] if titles else []),
        ("weight", [weights.get(name) for name in names]),
        ("use", [reasons[name] for name in names]),
    ]


def _whole(columns: Columns) -> Listing:
    return {"headings": [name for name, _ in columns], "columns": [list(values) for _, values in columns]}


def _most_significant(enrichment: Columns) -> Columns:
    columns = {name: np.array(values, dtype=object) for name, values in enrichment}
    order = np.argsort(columns.pop("p_value").astype(float), kind="stable")[:1000]
    return [(name, values[order]) for name, values in columns.items()]


def listing_of(columns: Columns, most: int) -> Listing:
    return {"headings": [name for name, _ in columns], "columns": [_cells(values, most) for _, values in columns]}


def _cells(values: Iterable[object], most: int) -> list[object]:
    def plain(value: object) -> object:
        if isinstance(value, float):
            return None if np.isnan(value) else float(f"{value:.3g}")
        return value[:_LONGEST_CELL] if isinstance(value, str) else value

    return [plain(value) for value in islice(values.tolist() if isinstance(values, np.ndarray) else values, most)]
