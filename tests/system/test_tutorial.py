"""The tutorial's sections on published files."""

import os
import re
from pathlib import Path

import pandas as pd
import pytest

from tests.cli.test_tutorial import PUBLISHED, follow

pytestmark = pytest.mark.slow


@pytest.mark.skipif("SSFCM_MIRROR" not in os.environ, reason="SSFCM_MIRROR does not name the folder of data files")
@pytest.mark.parametrize("section", PUBLISHED, ids=lambda section: section.split(":")[0])
def test_published_files_run_as_they_come(tmp_path, section):
    for file in Path(os.environ["SSFCM_MIRROR"]).resolve().iterdir():
        (tmp_path / file.name).symlink_to(file)
    output = follow(section, tmp_path)
    assert all(float(accuracy) > 0.9 for accuracy in re.findall(r"(?:Accuracy|Agreement) (\S+)", output))
    (markers,) = tmp_path.glob("*/markers.csv")
    if "hyperLOPIT" in section:
        calls = pd.read_csv(markers.with_name("memberships.csv")).query("given_label.isna()").call
        assert "Agreement" in output and 0.3 < (calls == "unassigned").mean() < 0.8
        assert (calls == "Actin cytoskeleton").sum() < 100  # the authors have 46
    leading = pd.read_csv(markers).groupby(["cluster", "direction"]).head(10)
    assert [gene for gene in re.findall(r"\*(\w+)\*", section) if gene not in " ".join(leading["name"])] == []
