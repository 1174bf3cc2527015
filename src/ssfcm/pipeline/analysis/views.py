"""Reduce an analysis to its findings: what the figures and the page show."""

from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path

import numpy as np

from ssfcm.diagnostics.typicality import ambiguous_rows
from ssfcm.pipeline.analysis.assessing import Assessment
from ssfcm.pipeline.analysis.clustered import Clustered
from ssfcm.pipeline.analysis.interpreting import Meaning
from ssfcm.pipeline.analysis.paragraph import methods_paragraph
from ssfcm.pipeline.analysis.shown import shown_arrays
from ssfcm.pipeline.analysis.tables import Columns
from ssfcm.report.analysis.findings import ClusterSummary, Findings, Listing

_SHOWN_ROWS = 10
_MOST_LINES = 120_000  # of the table of rows in the page
_MOST_ANNOTATED = 20_000  # rows, above which that table leaves out the annotations
_MOST_MARKERS = 10_000
_LONGEST_CELL = 200


def findings_of(result: Clustered, assessment: Assessment, meaning: Meaning, tables: Mapping[str, Columns]) -> Findings:
    options, judgement = result.options, assessment.judgement
    doubtful = _lines(tables["doubtful_labels"][:4])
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
        n_doubtful=len(doubtful),
        doubtful=doubtful[:_SHOWN_ROWS],
        label_next=_lines(tables["label_next"][:5])[:_SHOWN_ROWS],
        listings=_listings(result, assessment, tables),
        methods_paragraph=methods_paragraph(result, assessment),
        **shown_arrays(result, assessment, meaning),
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
                "n_core": int(assessment.core[rows].sum()),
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
        ("typicality", result.placement.typicality),
        ("stability", assessment.stability.of_rows),
        ("core", assessment.core),
        ("outlier", result.placement.outliers),
        *([("your label", table.labels)] if any(table.labels) else []),
        *(table.annotations.items() if len(table.ids) <= _MOST_ANNOTATED else []),
    ]
    markers = dict(reversed(tables["markers"]))  # of two columns with one name, ours is the first
    shown = ["cluster", "feature", *(["name"] if table.feature_titles else []), "effect", "direction", "difference"]
    strongest = np.sort(np.argsort(-np.abs(list(markers["effect"])), kind="stable")[:_MOST_MARKERS])
    return {
        "rows": _listing(rows, _MOST_LINES),
        "groups": _listing(tables["groups"][:5], _MOST_MARKERS),
        "markers": _listing(
            [(name, np.array(markers[name], dtype=object)[strongest]) for name in shown], _MOST_MARKERS
        ),
        "enrichment": _listing(_most_significant(tables["enrichment"]), _MOST_MARKERS),
        "associations": _listing(tables["associations"], _MOST_MARKERS),
        "unmet_pairs": _listing(tables["unmet_pairs"], _MOST_MARKERS),
    }


def _most_significant(enrichment: Columns) -> Columns:
    columns = {name: np.array(values, dtype=object) for name, values in enrichment}
    order = np.argsort(columns.pop("p_value").astype(float), kind="stable")[:1000]
    return [(name, values[order]) for name, values in columns.items()]


def _listing(columns: Columns, most: int) -> Listing:
    return {"headings": [name for name, _ in columns], "columns": [_cells(values, most) for _, values in columns]}


def _cells(values: Iterable[object], most: int) -> list[object]:
    def plain(value: object) -> object:
        if isinstance(value, float):
            return None if np.isnan(value) else float(f"{value:.3g}")
        return value[:_LONGEST_CELL] if isinstance(value, str) else value

    return [plain(value) for value in islice(values.tolist() if isinstance(values, np.ndarray) else values, most)]
