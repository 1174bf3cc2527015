"""The figures and the page of an analysis, from its stored findings."""

from pathlib import Path

from ssfcm.config.figures import FigureStyle
from ssfcm.report.analysis import figures
from ssfcm.report.analysis.contents import FIGURE_NAMES
from ssfcm.report.analysis.findings import read_findings
from ssfcm.report.analysis.wording import headline, verdict
from ssfcm.report.common.page import write_page
from ssfcm.report.common.style import drawing, save_figure

_TEMPLATE = Path(__file__).parent / "analysis.html"


def draw_analysis(results_folder: str | Path, out_folder: str | Path, style: FigureStyle) -> list[str]:
    """Write `figures/NAME.FORMAT` for each of `FIGURE_NAMES`, and `report.html`. Returns the answer in sentences."""
    findings, out_folder = read_findings(Path(results_folder)), Path(out_folder)
    with drawing(style):
        images = {
            name: save_figure(getattr(figures, f"draw_{name}")(findings), out_folder / "figures" / name, style)
            for name in FIGURE_NAMES
        }
    values = {"found": findings, "images": images, "headline": headline(findings), "verdict": verdict}
    write_page(_TEMPLATE, out_folder / "report.html", **values)
    return headline(findings)
