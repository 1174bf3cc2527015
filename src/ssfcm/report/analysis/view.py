"""What the report reads of a result."""

from typing import Any, Protocol

import numpy as np
import pandas as pd

from ssfcm.analysis.contents import MOST_CLUSTERS_SHOWN
from ssfcm.utils.arrays import Indices


class Findings(Protocol):
    """A `Result`, which is defined above the report since it offers to draw itself."""

    @property
    def frames(self) -> dict[str, pd.DataFrame]: ...
    @property
    def tables(self) -> dict[str, pd.DataFrame]: ...
    @property
    def summary(self) -> dict[str, Any]: ...
    @property
    def details(self) -> dict[str, Any]: ...


def is_void(result: Findings) -> bool:
    """Whether the clusters are no better than noise, so that nothing may be shown that dresses them up."""
    return any(concern["voids_clusters"] for concern in result.details["concerns"])


def present_clusters(result: Findings) -> list[dict[str, Any]]:
    """The facts of each cluster, but for the classes that seem absent."""
    absent = result.summary.get("absent_classes", ())
    return [cluster for cluster in result.details["clusters"] if cluster["name"] not in absent]


def shown_clusters(result: Findings) -> list[int]:
    """The numbers of the clusters that figures have room for: the largest, in their own order."""
    clusters, absent = result.summary["clusters"], result.summary.get("absent_classes", ())
    present = [k for k, cluster in enumerate(clusters) if cluster["name"] not in absent]
    return sorted(sorted(present, key=lambda k: -clusters[k]["size"])[:MOST_CLUSTERS_SHOWN])


def sampled(result: Findings, column: str) -> Any:
    """For the sample of the rows that figures show. A row's `cluster` is a number here."""
    return result.details["sample"][column].to_numpy()


def feature_names(result: Findings) -> list[str]:
    """Of the features that figures show."""
    return result.details["weights"]["feature"].tolist()


def features_by_weight(result: Findings) -> Indices:
    """Positions in `feature_names`, the heaviest first."""
    return np.argsort(-result.details["weights"]["weight"].to_numpy(), kind="stable")
