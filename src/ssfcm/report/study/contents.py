"""The parts of a study's report that `show:` can name. The workflow reads this to know the files in advance."""

import re
from collections import defaultdict

from ssfcm.benchmark.study import Study

FAILURES_LOG = "failures.log"

# Each section, in page order, and whether it draws a figure for each data set.
SECTION_FIGURES = {
    "lai2014": False,
    "ceccarelli2008": False,
    "best_published": False,
    "overall": False,
    "reliability": False,
    "datasets": False,
    "distances": False,
    "sums_of_squares": False,
    "projections": True,
    "projections_3d": True,
    "memberships": True,
    "entropy": True,
}


def table_names(study: Study) -> list[str]:
    """The CSV files. Some sections save their numbers under their own name."""
    shown = [section for section in ("datasets", "sums_of_squares", "entropy") if study.showing(section)]
    return ["scores", "comparison", "summary", "details", "ranks", "pairwise", *shown, *["checking"] * study.is_checked]


def figure_names(study: Study) -> list[str]:
    drawn = [section for section, has_figures in SECTION_FIGURES.items() if has_figures]
    return [
        "curves",
        "time",
        *(["ranks"] if ranked_conditions(study) else []),
        *(["noise"] if study.sweeps_noise else []),
        *(["reliability"] if study.showing("reliability") else []),
        *(["checking"] if study.is_checked else []),
        *sweeps(study),
        *(f"{section}-{dataset}" for section in drawn for dataset in study.showing(section)),
    ]


def ranked_conditions(study: Study) -> list[tuple[float, float]]:
    """Each noise and amount at which methods can be compared across data sets."""
    return [condition for condition, (datasets, _) in study.rankings().items() if len(datasets) > 1]


def sweeps(study: Study) -> dict[str, tuple[str, str]]:
    """The name of each sensitivity figure, with its family of methods and the parameter that it varies."""
    parameters: dict[str, dict[str, object]] = defaultdict(dict)
    for methods in study.method_facts.values():
        for facts in methods.values():
            if facts.family:
                parameters[facts.family] |= facts.swept
    return {
        re.sub(r"[^\w+.-]", "_", f"sensitivity-{family}-{parameter}"): (family, parameter)
        for family, swept in parameters.items()
        for parameter in swept
    }
