"""What the clusters of an analysis mean: their markers and their gene sets."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ssfcm.data.groups import group_numbers
from ssfcm.interpretation import enrichment, markers
from ssfcm.pipeline.analysis.assessing import Assessment
from ssfcm.pipeline.analysis.clustered import Clustered
from ssfcm.pipeline.analysis.gene_sets import GeneSets


class Meaning(NamedTuple):
    markers: pd.DataFrame  # its clusters and features are numbers; the features count among all that were read
    enrichment: pd.DataFrame


def interpret(result: Clustered, assessment: Assessment, gene_sets: GeneSets | None) -> Meaning:
    found, enriched = pd.DataFrame(columns=markers.COLUMNS), pd.DataFrame(columns=enrichment.COLUMNS)
    if assessment.is_void:
        return Meaning(found, enriched)
    found = markers.find_markers(
        result.table.X, result.clusters, group_numbers(result.table.batches), result.problem.groups
    )
    if gene_sets is None:
        return Meaning(found, enriched)
    lists = {}
    for k, name in enumerate(result.names):
        if gene_sets.of_rows:
            lists[name, "core"] = gene_sets.among(np.flatnonzero(assessment.core & (result.clusters == k)))
            continue
        # Of two clusters, what is down in one is up in the other, and would be tested twice.
        for direction in ("up", "down") if len(result.names) > 2 else ("up",):
            own = found[(found["cluster"] == k) & (found["direction"] == direction)]
            lists[name, f"{direction} markers"] = gene_sets.among(own["feature"].to_numpy())
    return Meaning(found, enrichment.enrichment(lists, gene_sets.members, gene_sets.background))
