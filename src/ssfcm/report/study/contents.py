"""The parts of a study's report that `show:` can name. The workflow reads this to know the files in advance."""

from collections.abc import Mapping
from typing import Any

# Each section, in page order, and whether it draws a figure for each data set.
SECTION_FIGURES = {
    "lai2014": False,
    "ceccarelli2008": False,
    "best_published": False,
    "overall": False,
    "datasets": False,
    "distances": False,
    "sums_of_squares": False,
    "projections": True,
    "projections_3d": True,
    "memberships": True,
    "entropy": True,
}


def showing(study: Mapping[str, Any], section: str) -> list[str]:
    """The data sets for which a study shows this section."""
    return [dataset for dataset, settings in study["datasets"].items() if section in settings["show"]]


def table_names(study: Mapping[str, Any]) -> list[str]:
    """The sections whose numbers are also saved as a CSV file of that name."""
    return [section for section in ("datasets", "sums_of_squares", "entropy") if showing(study, section)]


def figure_names(study: Mapping[str, Any]) -> list[str]:
    drawn = [section for section, has_figures in SECTION_FIGURES.items() if has_figures]
    return ["curves", *(f"{section}-{dataset}" for section in drawn for dataset in showing(study, section))]
