"""The figures and the page of an analysis, from its result."""

import gzip
import json
from base64 import b64encode
from pathlib import Path

import pandas as pd

from ssfcm.analysis.contents import figures_of
from ssfcm.config.figures import FigureStyle
from ssfcm.report.analysis import wording
from ssfcm.report.analysis.figures import dots, features, maps, profiles, samples, survival, trust
from ssfcm.report.analysis.figures.labels import cluster_colours
from ssfcm.report.analysis.listings import listings
from ssfcm.report.analysis.tables import patient_sections
from ssfcm.report.analysis.view import Findings, is_void, sampled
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
    "dots": dots.draw_dots,
    "stability": trust.draw_stability,
    "consensus": trust.draw_consensus,
    "cluster_number": trust.draw_cluster_number,
    "side_information": trust.draw_side_information,
    "survival": survival.draw_survival,
    "abundance": samples.draw_abundance,
    "moved": samples.draw_moved,
}
_SIGNIFICANT = 0.05


def draw_report(result: Findings, folder: Path, style: FigureStyle) -> None:
    """Write `figures/NAME.*` for each figure, and `report.html`."""
    names = figures_of("survival" in result.summary)

    def draw(name: str) -> tuple[bytes, pd.DataFrame | None]:
        drawn = DRAWERS[name](result)
        return save_figure(drawn, folder / "figures" / name, style), drawn.data if name == "map" else None

    with drawing(style):
        saved = dict(zip(names, in_parallel(draw, names), strict=True))
    listed = listings(result)
    data = _page_data(result, saved["map"][1]) | {"listings": listed}
    write_page(
        _TEMPLATE,
        folder / "report.html",
        style,
        title=f"Clusters in {result.details['table_name']}",
        result=result,
        summary=result.summary,
        found=result.details,
        is_void=is_void(result),
        wording=wording,
        images={name: image for name, (image, _) in saved.items()},
        colours=cluster_colours(result),
        listed=listed,
        is_series=profiles.is_series(result),
        gene_sets=_leading_gene_sets(result.tables["enrichment"]),
        **patient_sections(result),
        # Gzipped and in base64 it is small, and no text of a user's can end the script element that holds it.
        data=b64encode(gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 4, mtime=0)).decode(),
    )


def _leading_gene_sets(enrichment: pd.DataFrame) -> dict[str, list[str]]:
    if enrichment.empty:
        return {}
    leading = enrichment[enrichment["p_adjusted"] < _SIGNIFICANT].groupby("cluster").head(3)
    names = leading["gene_set"].where(~leading["tested"].str.startswith("down"), leading["gene_set"] + " (lower)")
    return names.groupby(leading["cluster"]).agg(list).to_dict()


def _page_data(result: Findings, points: pd.DataFrame) -> dict[str, object]:
    """What explore.js draws. `points` is the data of the map."""
    colour_of = cluster_colours(result)

    def on_unit_scale(values: pd.Series) -> list[float | None]:
        scaled = ((values - values.min()) / (values.max() - values.min() or 1)).astype(float).round(4)
        return scaled.astype(object).where(scaled.notna(), None).tolist()

    return {
        "clusters": [
            {"name": each["name"], "colour": colour_of.get(k, GREY)}
            for k, each in enumerate(result.details["clusters"])
        ],
        "maps": [
            view._asdict() | {"points": [on_unit_scale(points[column]) for column in view.columns]}
            for view in maps.views(result)
        ],
        "ids": sampled(result, "id").tolist(),
        "rowClusters": sampled(result, "cluster").tolist(),
        "memberships": sampled(result, "membership").round(2).tolist(),
        "outlined": maps.outlined_rows(result).tolist(),
        "coloured": maps.coloured_rows(result).tolist(),
        "annotations": result.details["annotations"].to_dict("list"),
    }
