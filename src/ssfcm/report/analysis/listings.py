"""The tables that a reader can search and sort. They hold no carried column but those in `shown_columns`."""

from typing import Any

import pandas as pd

from ssfcm.persistence.tables import side_by_side
from ssfcm.report.analysis.view import Findings

_MOST_LINES, _MOST_MARKERS, _MOST_GENE_SETS = 120_000, 10_000, 1000
_MOST_ANNOTATED = 20_000  # rows, above which the table of rows leaves out the carried columns
_LONGEST_CELL = 200
_ROWS_PER_GROUP = 1.5  # with fewer, a few ids merely repeat, and a table of groups would be that of the rows
_OF_ROW = ["id", "cluster", "membership", "call", "typicality", "stability", "core", "ambiguous", "outlier"]
_OF_MARKER = ["cluster", "feature", "name", "effect", "direction", "difference"]


def listings(result: Findings) -> dict[str, dict[str, list[Any]]]:
    """The headings and columns of each table that has lines."""
    tables, memberships = result.tables, result.tables["memberships"]
    has_groups = _ROWS_PER_GROUP * len(tables["groups"]) <= len(memberships)
    listed = {name: tables[name] for name in ("changes", "classes", "confusion", "unmet_pairs", "moved", "checked")} | {
        "rows": _rows(result),
        "marker_signs": tables["marker_signs"],
        "doubtful_labels": tables["doubtful_labels"].iloc[:, :4],
        "label_next": tables["label_next"].iloc[:, :5],
        "features": result.details["features"],
        "groups": tables["groups"].iloc[: None if has_groups else 0, :5],
        "markers": _markers(tables["markers"]),
        "enrichment": _gene_sets(tables["enrichment"]),
        "associations": _associations(tables["associations"], result.details["shown_columns"]),
    }
    found = {name: _listing(table[:_MOST_LINES]) for name, table in listed.items() if len(table)}
    if "given_label" in memberships:  # whole and unrounded, since the page saves them again
        labels = memberships[["id", "given_label"]].dropna()
        found["labels"] = {"headings": ["id", "label"], "columns": labels.to_numpy().T.tolist()}
    return found


def _rows(result: Findings) -> pd.DataFrame:
    memberships = result.tables["memberships"][:_MOST_LINES]
    ours = dict(memberships.filter(_OF_ROW).items())
    if result.details["clusters"][0]["stability"] is None:
        ours.pop("core", None)
    ours |= {"your label": memberships["given_label"]} if "given_label" in memberships else {}
    shown = result.details["shown_columns"] if len(memberships) <= _MOST_ANNOTATED else []
    # Of our column and a carried one with the same name, the carried one has a number.
    carried = result.frames["memberships"][:_MOST_LINES].filter(
        [f"{name} (2)" if name in ours else name for name in shown]
    )
    return side_by_side(ours, carried)


def _markers(markers: pd.DataFrame) -> pd.DataFrame:
    if markers.empty:
        return markers
    shown = markers.filter(_OF_MARKER).loc[markers["effect"].abs().nlargest(_MOST_MARKERS).sort_index().index]
    return shown.drop(columns="name") if "name" in shown and shown["name"].equals(shown["feature"]) else shown


def _gene_sets(enrichment: pd.DataFrame) -> pd.DataFrame:
    return enrichment if enrichment.empty else enrichment.nsmallest(_MOST_GENE_SETS, "p_value").drop(columns="p_value")


def _associations(associations: pd.DataFrame, shown_columns: list[str]) -> pd.DataFrame:
    """The detail of a column of categories quotes one of its cells."""
    if associations.empty:
        return associations
    may_quote = associations["annotation"].astype(str).isin(shown_columns) | (associations["measure"] == "eta of ranks")
    return associations.assign(detail=associations["detail"].where(may_quote))


def _listing(table: pd.DataFrame) -> dict[str, list[Any]]:
    def plain(value: object) -> object:
        if isinstance(value, float):
            return None if value != value else float(f"{value:.3g}")
        return value[:_LONGEST_CELL] if isinstance(value, str) else value

    return {"headings": list(table), "columns": [list(map(plain, cells.tolist())) for _, cells in table.items()]}
