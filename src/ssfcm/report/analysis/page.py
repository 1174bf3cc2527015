"""The figures and the page of an analysis, from its stored findings."""

import gzip
import json
from base64 import b64encode
from collections import defaultdict
from pathlib import Path

import pandas as pd

from ssfcm.config.figures import FigureStyle
from ssfcm.report.analysis import wording
from ssfcm.report.analysis.contents import figures_of
from ssfcm.report.analysis.figures import features, maps, profiles, survival, trust
from ssfcm.report.analysis.figures.labels import cluster_colours
from ssfcm.report.analysis.findings import Findings, read_findings
from ssfcm.report.analysis.tables import baseline_table, survival_table
from ssfcm.report.common.page import write_page
from ssfcm.report.common.style import GREY, drawing, save_figure
from ssfcm.utils.parallel import in_parallel

_TEMPLATE = Path(__file__).parent / "analysis.html"
DRAWERS = {
    "map": maps.draw_map,
    "profiles": profiles.draw_profiles,
    "centres": features.draw_centres,
    "features": features.draw_features,
    "markers": features.draw_markers,
    "stability": trust.draw_stability,
    "consensus": trust.draw_consensus,
    "cluster_number": trust.draw_cluster_number,
    "side_information": trust.draw_side_information,
    "survival": survival.draw_survival,
}
_SIGNIFICANT = 0.05
_ROWS_PER_GROUP = 1.5  # with fewer, a few ids merely repeat, and a table of groups would be that of the rows


def draw_analysis(results_folder: str | Path, out_folder: str | Path, style: FigureStyle) -> list[str]:
    """Write `figures/NAME.*` for each figure, and `report.html`. Returns the answer in sentences."""
    findings, out_folder = read_findings(Path(results_folder)), Path(out_folder)
    names, colour_of = figures_of(findings.survival is not None), cluster_colours(findings)

    def draw(name: str) -> tuple[bytes, pd.DataFrame | None]:
        drawn = DRAWERS[name](findings)
        return save_figure(drawn, out_folder / "figures" / name, style), drawn.data if name == "map" else None

    with drawing(style):
        saved = dict(zip(names, in_parallel(draw, names), strict=True))
    listed, baseline = _listed(findings), findings.patient_tables.get("baseline")
    data = _page_data(findings, listed, saved["map"][1])
    write_page(
        _TEMPLATE,
        out_folder / "report.html",
        style,
        title=f"Clusters in {findings.table_name}",
        found=findings,
        wording=wording,
        images={name: image for name, (image, _) in saved.items()},
        colours=colour_of,
        listed=listed,
        is_series=profiles.is_series(findings),
        gene_sets=_leading_gene_sets(findings),
        survival=findings.survival,
        survival_table=findings.survival and survival_table(findings.table("survival"), findings.survival),
        baseline=baseline_table(zip(baseline["headings"], baseline["columns"], strict=True))
        if baseline and baseline["columns"][0]
        else None,
        # Gzipped and in base64 it is small, and no text of a user's can end the script element that holds it.
        data=b64encode(gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 4, mtime=0)).decode(),
    )
    return wording.headline(findings)


def _listed(findings: Findings) -> list[str]:
    """The listings that have something to show."""
    names = [name for name in findings.listings if findings.table(name)]
    has_groups = _ROWS_PER_GROUP * len(findings.table("groups").get("group", ())) <= findings.n_rows
    return [name for name in names if has_groups or name != "groups"]


def _leading_gene_sets(findings: Findings) -> dict[str, list[str]]:
    table, leading = findings.table("enrichment"), defaultdict(list)
    columns = (table.get(name, ()) for name in ("cluster", "gene_set", "p_adjusted", "tested"))
    for cluster, name, p, tested in zip(*columns, strict=True):
        if p < _SIGNIFICANT:
            leading[cluster].append(name + " (lower)" * tested.startswith("down"))
    return {cluster: names[:3] for cluster, names in leading.items()}


def _page_data(findings: Findings, listed: list[str], points: pd.DataFrame) -> dict[str, object]:
    """What explore.js draws and lists. `points` is the data of the map."""
    colour_of = cluster_colours(findings)

    def on_unit_scale(values: pd.Series) -> list[float | None]:
        scaled = ((values - values.min()) / (values.max() - values.min() or 1)).astype(float).round(4)
        return scaled.astype(object).where(scaled.notna(), None).tolist()

    return {
        "listings": {name: findings.listings[name] for name in listed},
        "clusters": [
            {"name": each["name"], "colour": colour_of.get(k, GREY)} for k, each in enumerate(findings.clusters)
        ],
        "maps": [
            view._asdict() | {"points": [on_unit_scale(points[column]) for column in view.columns]}
            for view in maps.views(findings)
        ],
        "ids": findings.row_ids,
        "rowClusters": findings.row_clusters.tolist(),
        "memberships": findings.row_memberships.round(2).tolist(),
        "outlined": maps.outlined_rows(findings).tolist(),
        "coloured": maps.coloured_rows(findings).tolist(),
        "annotations": findings.row_annotations,
    }
