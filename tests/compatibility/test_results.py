"""The results of every release open. `record.py` made the files."""

from pathlib import Path

import pytest

from ssfcm.config.figures import FigureStyle
from ssfcm.report.analysis.page import draw_analysis
from tests.analysis.cohort import read_csv

HERE = Path(__file__).parent
QUICK = FigureStyle(formats=["png"], dpi=40)


@pytest.mark.parametrize(
    ("release", "analysis"), [("0.1", "subtypes"), ("0.1", "plain"), ("0.2", "subtypes"), ("0.3", "subtypes")]
)
def test_stored_analyses_are_drawn_with_their_own_clusters(tmp_path, release, analysis):
    stored = HERE / release / "results" / analysis
    said = " ".join(draw_analysis(stored, tmp_path, QUICK))
    sizes = read_csv(stored / "memberships.csv").cluster.value_counts()
    assert all(f"{name} ({size})" in said for name, size in sizes.items())
    assert (tmp_path / "figures/map.png").exists()
