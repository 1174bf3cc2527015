"""A study's figures and page, from its stored findings alone."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ssfcm.config.figures import FigureStyle
from ssfcm.persistence.files import write_text
from ssfcm.report.common.blocks import Picture, Section
from ssfcm.report.common.latex import write_latex_tables
from ssfcm.report.common.page import write_page
from ssfcm.report.common.style import drawing, save_figure
from ssfcm.report.papers.ceccarelli2008 import ceccarelli_section
from ssfcm.report.papers.lai2014 import best_published_section, lai_section
from ssfcm.report.study import data_tables, paper_figures, score_tables
from ssfcm.report.study.answer import answer
from ssfcm.report.study.checking import checking_section
from ssfcm.report.study.contents import SECTION_FIGURES, ranked_conditions, sweeps
from ssfcm.report.study.curves import (
    curves_section,
    noise_section,
    reliability_section,
    sensitivity_section,
    time_section,
)
from ssfcm.report.study.findings import Findings
from ssfcm.report.study.ranking import ranking
from ssfcm.report.study.ranks import ranks_section

_OPTIONAL_SECTIONS: dict[str, Callable[[Findings], Section]] = {
    "lai2014": lai_section,
    "ceccarelli2008": ceccarelli_section,
    "best_published": best_published_section,
    "overall": score_tables.overall_section,
    "reliability": reliability_section,
    "datasets": data_tables.datasets_section,
    "distances": score_tables.distances_section,
    "sums_of_squares": data_tables.sums_section,
    "projections": paper_figures.projections_section,
    "projections_3d": partial(paper_figures.projections_section, n_dimensions=3),
    "memberships": paper_figures.memberships_section,
    "entropy": paper_figures.entropy_section,
}


def write_study_report(findings: str | Path, published: str | Path, folder: str | Path, figures: object) -> None:
    """Write the page, its answer as text, `figures/` and `tables/`. `published` holds the papers' numbers."""
    style = FigureStyle.parse(figures)
    found, folder = Findings(findings, Path(published)), Path(folder)
    builders = [
        *([checking_section] if found.study.is_checked else []),
        score_tables.scores_section,
        curves_section,
        score_tables.methods_section,
        *([noise_section] if found.study.sweeps_noise else []),
        *([score_tables.paper_section, ranks_section] if ranked_conditions(found.study) else []),
        *([sensitivity_section] if sweeps(found.study) else []),
        time_section,
        *(_OPTIONAL_SECTIONS[name] for name in SECTION_FIGURES if found.study.showing(name)),
        score_tables.tests_section,
        data_tables.method_section,
    ]
    with drawing(style):
        sections = [build(found) for build in builders]
        pictures = [block for section in sections for block in section.blocks if isinstance(block, Picture)]
        images = {each.name: save_figure(each.drawn, folder / "figures" / each.name, style) for each in pictures}
    first = ranking(found)
    write_page(
        Path(__file__).parent / "study/study.html",
        folder / "report.html",
        style,
        title=found.study.title,
        ranking=first,
        answer=answer(found),
        cautions=data_tables.cautions(found),
        sections=[section for section in sections if section.blocks],
        images=images,
    )
    write_text(folder / "answer.txt", "".join(f"{sentence}\n" for sentence in first.sentences))
    write_latex_tables(sections, folder / "tables")
