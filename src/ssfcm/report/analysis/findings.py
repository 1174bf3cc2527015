"""The archive from which the figures and the page are drawn."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from ssfcm.analysis.conclusions import Comparison, Concern, Confusion, Expectation, leading
from ssfcm.analysis.time_course import TimePoint
from ssfcm.analysis.upgrades import migrated_analysis
from ssfcm.persistence.files import read_versioned, write_archive
from ssfcm.report.analysis.contents import MOST_CLUSTERS_SHOWN
from ssfcm.utils.arrays import Indices, Matrix, Vector

_FILE, _KIND, _VERSION = "findings.npz", "findings", 3
SUMMARY_VERSION = 1

_SUMMARISED = ("name", "size", "n_assigned", "n_core", "stability")


class ClusterSummary(TypedDict):
    name: str
    is_class: bool
    size: int
    labelled: int
    n_clear: int
    n_assigned: int | None  # None in a release that made no calls
    n_core: int | None  # None if stability was not measured
    stability: float | None
    high: list[str]  # its leading markers
    low: list[str]
    typical: list[str]  # the ids of its most central rows


class Moved(TypedDict):
    """The calls beside those of an earlier result."""

    n_shared: int  # rows that both have
    n_moved: int
    n_gained: int  # that were unassigned before
    n_lost: int  # that are unassigned now
    renamed: dict[str, str]  # clusters that no label names, and their names now


class Survival(TypedDict):
    time: str  # the column's name
    p_logrank: float | None  # None with one cluster, or no event
    reference: str  # the cluster whose hazard ratio is 1
    covariates: list[str]
    notes: list[str]  # who was counted


class Listing(TypedDict):
    """A table in the page."""

    headings: list[str]
    columns: list[list[Any]]


@dataclass(frozen=True)
class Findings:
    table_name: str
    method_name: str
    options: dict[str, object]  # those that differ from the defaults
    notes: list[str]
    warnings: list[str]
    n_rows: int
    n_features: int
    n_ambiguous: int
    n_outliers: int
    clusters: list[ClusterSummary]
    count_reason: str
    count_indices: dict[str, list[float]]
    comparisons: list[Comparison]
    why_not_compared: str
    n_doubtful: int
    doubtful: list[list[Any]]  # the first rows and columns of doubtful_labels.csv
    label_next: list[list[Any]]
    # The features that weigh most, in the file's order, or all times of a time course in their order:
    feature_names: list[str]
    feature_weights: Vector
    standard_centres: Matrix  # in standard deviations from each feature's mean
    profile_unit: str
    profile_centres: Matrix
    # A sample of the rows:
    profiles: Matrix
    row_clusters: Indices
    row_memberships: Vector
    row_is_labelled: Indices
    map_before: Matrix
    map_after: Matrix  # without columns if the method learns no single metric
    map_shares: list[list[float]]  # of the variance, on each axis of each map
    row_ids: list[str]
    row_stabilities: Vector
    row_annotations: dict[str, list[str]]
    marker_names: list[str]
    marker_values: Matrix  # standardised, for the sampled rows
    time_course: list[TimePoint]
    concerns: list[Concern]
    expected: Expectation | None
    listings: dict[str, Listing]
    methods_paragraph: str
    labels_are_easier: bool  # than the other rows, so that `expected` holds only for rows like them
    confusion: Confusion | None
    error_rate: float | None  # None, with the next two, in a release that made no calls
    n_assigned: int | None
    n_assigned_unlabelled: int | None
    expected_error: float | None  # among the latter
    row_is_assigned: Indices
    moved: Moved | None
    row_refits: Indices  # the sampled rows' clusters, with a column for each refit
    own_map: Matrix  # the user's embedding of the sampled rows, without columns if there is none
    own_map_axes: list[str]
    neighbour_space: Matrix  # to embed, where two principal axes show one blob; otherwise without columns
    survival: Survival | None
    patient_tables: dict[str, Listing]  # survival, survival_curves and baseline, unrounded
    has_chances: bool = True  # whether the calls rest on the clusterer's own chances of being wrong

    @property
    def is_void(self) -> bool:
        """Whether the clusters are no better than noise, so that nothing may be shown that dresses them up."""
        return any(concern["voids_clusters"] for concern in self.concerns)

    def table(self, name: str) -> dict[str, list[Any]]:
        """The columns of a listing by their headings, the first of any that share one. Empty if it has no lines."""
        found = (self.listings | self.patient_tables).get(name)
        if not (found and found["columns"] and found["columns"][0]):
            return {}
        return dict(reversed(list(zip(found["headings"], found["columns"], strict=True))))

    @property
    def shown_clusters(self) -> list[int]:
        """The numbers of the clusters that figures have room for: the largest, in their own order."""
        largest_first = sorted(range(len(self.clusters)), key=lambda k: -self.clusters[k]["size"])
        return sorted(largest_first[:MOST_CLUSTERS_SHOWN])


def summary(findings: Findings) -> dict[str, object]:
    """The answer for programs, as `summary.json` holds it."""
    decisive, expected = leading(findings.comparisons), None if findings.labels_are_easier else findings.expected
    return {
        "format_version": SUMMARY_VERSION,
        "n_rows": findings.n_rows,
        "n_features": findings.n_features,
        "n_clusters": len(findings.clusters),
        "verdict": decisive["verdict"] if decisive else "not_tested",
        "expected_accuracy": expected and expected["accuracy"],
        "expected_accuracy_interval": expected and [expected["low"], expected["high"]],
        "labels_are_easier": findings.labels_are_easier,
        "error_rate": findings.error_rate,
        "n_assigned": findings.n_assigned,
        "expected_error_assigned": findings.expected_error,
        "n_moved": findings.moved and findings.moved["n_moved"],
        "warnings": [*(concern["text"] for concern in findings.concerns), *findings.warnings],
        "concerns": [concern["kind"] for concern in findings.concerns],
        "comparisons": findings.comparisons,
        "clusters": [{key: dict(cluster)[key] for key in _SUMMARISED} for cluster in findings.clusters],
    } | survival_summary(findings.survival)


def survival_summary(survival: Survival | None) -> dict[str, object]:
    return {} if survival is None else {"p_logrank": survival["p_logrank"], "survival": survival}


def write_findings(folder: Path, findings: Findings) -> None:
    values = {each.name: getattr(findings, each.name) for each in fields(findings)}
    arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
    facts = {name: value for name, value in values.items() if name not in arrays}
    write_archive(folder / _FILE, _KIND, _VERSION, facts, arrays)


def read_findings(folder: Path) -> Findings:
    version, facts, arrays = read_versioned(folder / _FILE, _KIND, _VERSION)
    return Findings(**migrated_analysis(version, facts | arrays))
