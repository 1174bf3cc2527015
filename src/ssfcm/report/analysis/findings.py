"""The archive from which the figures and the page are drawn."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.evaluation.outcome import Comparison
from ssfcm.storage.files import read_archive, write_archive

_FILE, _KIND, _VERSION = "findings.npz", "findings", 1


class ClusterSummary(TypedDict):
    name: str
    is_class: bool
    size: int
    labelled: int
    n_clear: int
    high: list[str]  # the features in which it stands out
    low: list[str]
    typical: list[str]  # the ids of its most central rows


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
    # The features that weigh most, in the file's order:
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


def write_findings(folder: Path, findings: Findings) -> None:
    values = {field.name: getattr(findings, field.name) for field in fields(findings)}
    arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
    facts = {name: value for name, value in values.items() if name not in arrays}
    write_archive(folder / _FILE, _KIND, _VERSION, facts, arrays)


def read_findings(folder: Path) -> Findings:
    facts, arrays = read_archive(folder / _FILE, _KIND, _VERSION)
    return Findings(**(facts | arrays))
