"""The figures and the page of an analysis, from its result."""

import gzip
import json
from base64 import b64encode
from hashlib import sha256
from pathlib import Path

import pandas as pd

from ssfcm.analysis.contents import figures_of
from ssfcm.config.figures import FigureStyle
from ssfcm.report.analysis import first_screen, wording
from ssfcm.report.analysis.figures import dots, features, maps, profiles, samples, survival, trust
from ssfcm.report.analysis.figures.labels import cluster_colours
from ssfcm.report.analysis.page_data import page_data
from ssfcm.report.analysis.tables import patient_sections
from ssfcm.report.analysis.view import Findings, is_void
from ssfcm.report.common.page import write_page
from ssfcm.report.common.style import drawing, save_figure
from ssfcm.utils.parallel import in_parallel
from ssfcm.utils.progress import progress_bar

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
        saved = dict(zip(names, progress_bar(len(names), "figure", in_parallel(draw, names)), strict=True))
    data = page_data(result, saved["map"][1])
    # Gzipped and in base64 it is small, and no text of a user's can end the script element that holds it.
    packed = gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 4, mtime=0)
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
        listed=data["listings"],
        check=data["check"],
        drawn_ids={data["repeated"].get(name, name) for name in data["check"]["ids"]},
        first_screen=first_screen,
        is_series=profiles.is_series(result),
        gene_sets=_leading_gene_sets(result.tables["enrichment"]),
        **patient_sections(result),
        data=b64encode(packed).decode(),
        digest=sha256(packed).hexdigest()[:16],
    )


def _leading_gene_sets(enrichment: pd.DataFrame) -> dict[str, list[str]]:
    if enrichment.empty:
        return {}
    leading = enrichment[enrichment["p_adjusted"] < _SIGNIFICANT].groupby("cluster").head(3)
    names = leading["gene_set"].where(~leading["tested"].str.startswith("down"), leading["gene_set"] + " (lower)")
    return names.groupby(leading["cluster"]).agg(list).to_dict()
