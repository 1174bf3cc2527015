"""The figures and the page of an analysis, from its stored findings."""

import gzip
import json
from base64 import b64encode
from importlib.resources import files
from pathlib import Path

from ssfcm.config.figures import FigureStyle
from ssfcm.report.analysis.contents import FIGURE_NAMES
from ssfcm.report.analysis.figures import features, maps, profiles, trust
from ssfcm.report.analysis.findings import Findings, read_findings
from ssfcm.report.analysis.wording import headline, verdict
from ssfcm.report.common.page import write_page
from ssfcm.report.common.style import colours, drawing, save_figure

_TEMPLATE = Path(__file__).parent / "analysis.html"
DRAWERS = {
    "map": maps.draw_map,
    "profiles": profiles.draw_profiles,
    "centres": features.draw_centres,
    "features": features.draw_features,
    "markers": features.draw_markers,
    "stability": trust.draw_stability,
    "cluster_number": trust.draw_cluster_number,
    "side_information": trust.draw_side_information,
}


def draw_analysis(results_folder: str | Path, out_folder: str | Path, style: FigureStyle) -> list[str]:
    """Write `figures/NAME.*` for each of `FIGURE_NAMES`, and `report.html`. Returns the answer in sentences."""
    findings, out_folder = read_findings(Path(results_folder)), Path(out_folder)
    with drawing(style):
        images = {
            name: save_figure(DRAWERS[name](findings), out_folder / "figures" / name, style) for name in FIGURE_NAMES
        }
    write_page(
        _TEMPLATE,
        out_folder / "report.html",
        style,
        found=findings,
        images=images,
        headline=headline(findings),
        verdict=verdict,
        data=_packed(json.dumps(_page_data(findings), separators=(",", ":")).encode()),
        plotly=_packed(files("plotly").joinpath("package_data/plotly.min.js").read_bytes()),
    )
    return headline(findings)


def _page_data(findings: Findings) -> dict[str, object]:
    """What explore.js draws and lists."""
    colour_of = dict(zip(findings.shown_clusters, colours(len(findings.shown_clusters)), strict=True))
    return {
        "listings": findings.listings,
        "clusters": [{"name": each["name"], "colour": colour_of.get(k)} for k, each in enumerate(findings.clusters)],
        "maps": [
            {"title": title, "axes": axes, "points": plane.T.astype(float).round(4).tolist()}
            for title, plane, axes in maps.planes(findings)
        ],
        "ids": findings.row_ids,
        "rowClusters": findings.row_clusters.tolist(),
        "memberships": findings.row_memberships.round(2).tolist(),
        "labelled": findings.row_is_labelled.tolist(),
        "assigned": findings.row_is_assigned.tolist(),
        "annotations": findings.row_annotations,
    }


def _packed(content: bytes) -> str:
    """Gzipped, in base64. It is small, and no text of a user's can end the script element that holds it."""
    return b64encode(gzip.compress(content, 6, mtime=0)).decode()
