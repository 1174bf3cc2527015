"""Every table that an analysis writes."""

import numpy as np

from ssfcm.evaluation.concerns import unmet_pairs
from ssfcm.methods.model import weighted_centres
from ssfcm.pipeline.analysis import tables
from ssfcm.pipeline.analysis.assessing import Assessment
from ssfcm.pipeline.analysis.clustered import Clustered
from ssfcm.pipeline.analysis.diagnosis import doubtful_rows, mixture_shares, rows_to_label
from ssfcm.pipeline.analysis.interpreting import Meaning
from ssfcm.pipeline.analysis.tables import Columns
from ssfcm.preprocessing.values import Log


def result_tables(result: Clustered, assessment: Assessment, meaning: Meaning) -> dict[str, Columns]:
    """The columns of each CSV file, by its name."""
    table, names, fit = result.table, result.names, result.fit
    by_distance, kept = result.placement.memberships, result.model.selection.kept
    centres = weighted_centres(table.unscaled, fit)[:, kept]
    if log := table.encoding.values.find(Log):
        centres = log.inverse(centres)
    placed = result.placement._replace(memberships=fit.memberships)
    trust: Columns = [("stability", assessment.stability.of_rows.tolist()), ("core", assessment.core)]
    mixtures = mixture_shares(result)
    return {
        "memberships": tables.membership_columns(table, result.model, placed, trust),
        "mixtures": [("id", table.ids), *zip(names, mixtures.T.tolist(), strict=True)],
        "groups": tables.group_columns(table.groups or [], names, fit.memberships),
        "centres": [("cluster", names), *zip(result.features, centres.T.tolist(), strict=True)],
        "feature_weights": tables.weight_columns(table, result.features, result.feature_weights),
        "markers": _marker_columns(result, meaning),
        "enrichment": list(meaning.enrichment.to_dict("list").items()),
        "associations": list(assessment.associations.to_dict("list").items()),
        "doubtful_labels": tables.doubtful_columns(table, names, by_distance, doubtful_rows(result)),
        "label_next": tables.shortlist_columns(table, names, by_distance, rows_to_label(result)),
        "unmet_pairs": _unmet_pair_columns(result),
        "changes": tables.change_columns(table, kept),
    }


def _marker_columns(result: Clustered, meaning: Meaning) -> Columns:
    table, columns = result.table, meaning.markers.to_dict("list")
    columns["cluster"] = [result.names[k] for k in columns["cluster"]]
    columns["feature"] = features = [table.feature_names[column] for column in columns["feature"]]
    return [*columns.items(), ("name", [table.title(name) for name in features]), *tables.described(table, features)]


def _unmet_pair_columns(result: Clustered) -> Columns:
    unmet = unmet_pairs(result.problem.side, result.clusters)
    ends = dict(zip(("first", "second"), np.vstack(list(unmet.values())).T, strict=True))
    return [
        *((f"{end}_id", [result.table.ids[row] for row in rows]) for end, rows in ends.items()),
        ("kind", [kind for kind, pairs in unmet.items() for _ in pairs]),
        *((f"{end}_cluster", [result.names[k] for k in result.clusters[rows]]) for end, rows in ends.items()),
    ]
