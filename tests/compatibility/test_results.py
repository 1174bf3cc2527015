"""The results of every release open. `record.py` made the files."""

import json
from pathlib import Path

import pytest

from ssfcm import read_result
from ssfcm.config.figures import FigureStyle
from tests.analysis.cohort import read_csv

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
QUICK = FigureStyle(formats=["png"], dpi=40)


@pytest.mark.parametrize(
    ("release", "analysis"), [("0.1", "subtypes"), ("0.1", "plain"), ("0.2", "subtypes"), ("0.3", "subtypes")]
)
def test_stored_analyses_are_drawn_with_their_own_clusters(tmp_path, release, analysis):
    stored = HERE / release / "results" / analysis
    result = read_result(stored)
    result.write_report(tmp_path, QUICK)
    said = " ".join(result.answer)
    sizes = read_csv(stored / "memberships.csv").cluster.value_counts()
    assert all(f"{name} ({size})" in said for name, size in sizes.items())
    assert (tmp_path / "figures/map.png").exists()
    if (stored / "summary.json").exists():
        summary = json.loads((stored / "summary.json").read_text())
        assert summary.pop("clusters")[0].items() <= result.summary["clusters"][0].items()
        assert summary.items() <= result.summary.items()
