"""A study's figures and page, from its stored findings alone."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ssfcm.report.common.page import write_page
from ssfcm.report.common.style import FigureStyle, drawing, save_figure
from ssfcm.report.papers.ceccarelli2008 import ceccarelli_section
from ssfcm.report.papers.lai2014 import best_published_section, lai_section
from ssfcm.report.study import crispness, data_tables, score_tables
from ssfcm.report.study.answer import answer
from ssfcm.report.study.blocks import Picture, Section
from ssfcm.report.study.contents import SECTION_FIGURES, showing
from ssfcm.report.study.curves import curves_section
from ssfcm.report.study.findings import Findings
from ssfcm.report.study.projections import projections_section

_OPTIONAL_SECTIONS: dict[str, Callable[[Findings], Section]] = {
    "lai2014": lai_section,
    "ceccarelli2008": ceccarelli_section,
    "best_published": best_published_section,
    "overall": score_tables.overall_section,
    "datasets": data_tables.datasets_section,
    "distances": score_tables.distances_section,
    "sums_of_squares": data_tables.sums_section,
    "projections": projections_section,
    "projections_3d": partial(projections_section, n_dimensions=3),
    "memberships": crispness.memberships_section,
    "entropy": crispness.entropy_section,
}


def write_study_report(findings: str | Path, published: Path, page: str | Path, style: FigureStyle) -> None:
    """Write `page`, and its figures into the folder `figures` beside it. `published` holds the papers' numbers."""
    found = Findings(findings, published)
    optional = [_OPTIONAL_SECTIONS[name] for name in SECTION_FIGURES if showing(found.study, name)]
    builders = [score_tables.scores_section, curves_section, *optional, score_tables.tests_section]
    with drawing(style):
        sections = [build(found) for build in (*builders, data_tables.method_section)]
        images = {
            block.name: save_figure(block.figure, Path(page).parent / "figures" / block.name, style)
            for section in sections
            for block in section.blocks
            if isinstance(block, Picture)
        }
    write_page(
        Path(__file__).parent / "study/study.html",
        page,
        title=found.study["title"],
        answer=answer(found),
        cautions=data_tables.cautions(found),
        sections=sections,
        images=images,
    )
