"""What the scripts of the page draw. A row goes by a name of its own there, such as `id (2)` where its id repeats."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ssfcm.io.names import made_unique
from ssfcm.persistence.tables import side_by_side
from ssfcm.report.analysis.figures import maps, profiles
from ssfcm.report.analysis.figures.labels import cluster_colours
from ssfcm.report.analysis.listings import listings
from ssfcm.report.analysis.view import Findings, is_void, sampled
from ssfcm.report.common.style import GREY

_MOST_CARRIED = 4  # of the cells that are shown beside the id of a row to check


@dataclass(frozen=True)
class _Renamed:
    """A result with other tables."""

    frames: dict[str, pd.DataFrame]
    tables: dict[str, pd.DataFrame]
    summary: dict[str, Any]
    details: dict[str, Any]


def page_data(result: Findings, points: pd.DataFrame) -> dict[str, Any]:
    """`points` is the data of the map."""
    ids = result.frames["memberships"]["id"].tolist()
    given = result.details.get("row_names")  # where a dropped row has changed the numbers
    names = np.array(made_unique(ids) if given is None else given["name"], dtype=object)
    colour_of, sample = cluster_colours(result), result.details["sample"]
    sample_names = names[sample["row"]] if "row" in sample else sampled(result, "id")
    listed = listings(_with_names(result, names))
    labels = list(zip(*listed.pop("labels")["columns"], strict=True)) if "labels" in listed else []
    classes = [each["name"] for each in result.details["clusters"] if each["is_class"]]

    def on_unit_scale(values: pd.Series) -> list[float | None]:
        return _rounded((values - values.min()) / (values.max() - values.min() or 1))

    return {
        "clusters": [
            {"name": each["name"], "colour": colour_of.get(k, GREY)}
            for k, each in enumerate(result.details["clusters"])
        ],
        "maps": [
            view._asdict() | {"points": [on_unit_scale(points[column]) for column in view.columns]}
            for view in maps.views(result)
        ],
        "ids": sample_names.tolist(),
        "repeated": {name: bare for name, bare in zip(names.tolist(), ids, strict=True) if name != bare},
        "rowClusters": sampled(result, "cluster").tolist(),
        "memberships": sampled(result, "membership").round(2).tolist(),
        "outlined": maps.outlined_rows(result).tolist(),
        "coloured": maps.coloured_rows(result).tolist(),
        "annotations": result.details["annotations"].to_dict("list"),
        "listings": listed,
        "labels": labels,
        "classes": list(dict.fromkeys([*classes, *(label for _, label in labels)])),
        "check": _check(result, sample_names),
        "command": result.details.get("next_command", ""),
    }


def _rounded(values: Any) -> list[float | None]:
    return [float(f"{value:.4g}") if np.isfinite(value) else None for value in np.asarray(values, dtype=float)]


def _with_names(result: Findings, names: Any) -> Findings:
    """With the rows' own names for ids, and with what was carried along of the dropped rows."""
    tables, ids = dict(result.tables), result.frames["memberships"]["id"].reset_index(drop=True)
    tables["memberships"] = tables["memberships"].assign(id=names)
    for name in ("doubtful_labels", "label_next", "moved"):
        frame = result.frames[name]
        # A table that was read from its file no longer has the rows' places for an index.
        if len(frame) and ids.reindex(frame.index).tolist() == frame["id"].tolist():
            tables[name] = tables[name].assign(id=names[frame.index])
    if not (dropped := result.details.get("dropped_cells", pd.DataFrame())).empty:
        carried = dropped.reindex(range(len(tables["changes"])), fill_value="")
        tables["changes"] = side_by_side(tables["changes"], carried)
    return _Renamed(result.frames, tables, result.summary, result.details)


def _check(result: Findings, sample_names: Any) -> dict[str, Any]:
    """The drawn rows, and their values beside the quartiles of each cluster's other rows."""
    form, details = result.frames["check_next"], result.details
    if form.empty or is_void(result):
        return {"ids": [], "carried": []}
    ids, is_series = form["id"].tolist(), profiles.is_series(result)
    has_all = details["profiles"].shape[1] == result.summary["n_features"]
    kind = "profiles" if has_all or details["marker_values"].empty else "marker_values"
    sample = details[kind].set_axis(sample_names)
    drawn = details[f"check_{kind}"].set_axis(ids) if f"check_{kind}" in details else sample[sample.index.isin(ids)]
    if not is_series:
        drawn, sample = ((each - sample.mean()) / sample.std() for each in (drawn, sample))
    clusters = []
    for k, colour in cluster_colours(result).items():
        if len(own := sample[(sampled(result, "cluster") == k) & ~sample.index.isin(ids)]):
            low, middle, high = map(_rounded, own.quantile([0.25, 0.5, 0.75]).to_numpy())
            name = details["clusters"][k]["name"]
            clusters.append({"name": name, "colour": colour, "low": low, "middle": middle, "high": high})
    carried = form.iloc[:, 2:].filter(details["shown_columns"]).iloc[:, :_MOST_CARRIED].fillna("").astype(str)
    return {
        "ids": ids,
        "carried": [list(filter(None, cells)) for cells in carried.to_numpy()],
        "features": sample.columns.tolist(),
        "runs": [steps.tolist() for _, steps in profiles.runs_of_features(result)] if is_series else None,
        "values": [_rounded(drawn.loc[name]) if name in drawn.index else None for name in ids],
        "clusters": clusters,
    }
